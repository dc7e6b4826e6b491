"""Past jobs of any number of stations, and whether waste is falling."""
