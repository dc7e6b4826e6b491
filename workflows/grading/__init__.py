"""Judges measured sheets and cloth with no station."""
