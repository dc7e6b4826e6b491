"""The forest on what a press's law misses when it presets a form."""
