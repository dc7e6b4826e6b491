"""CGATS.17 and its relatives."""
