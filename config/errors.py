"""The error that people read."""


class InputError(Exception):
    """Something a person gave us is wrong. The message names the file, the place and the remedy.

    For example: `station.toml, [limits] max_step_pct: 140 is above the maximum of 100. Lower it.`
    Several mistakes take a line each. Commands print it and exit with 2.
    """


class NoJobError(InputError):
    """No job was named, and the station has none to take up."""
