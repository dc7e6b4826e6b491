"""Plate curves from a measured chart: its sources, the method, and the files."""
