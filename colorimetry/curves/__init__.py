"""Plate curves: a model of the print from its chart, and the curves that bring it to an aim."""
