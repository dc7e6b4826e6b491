"""What a station tells the plant's systems: its metrics, and its messages to a broker."""
