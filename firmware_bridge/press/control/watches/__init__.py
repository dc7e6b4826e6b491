"""Checks that the press does what it was told, each apart from the filter."""
