"""Fuzzes our parsers with atheris, outside CI: `python -m fuzz TARGET --seconds N`."""
