"""Refuses a weaver's command whose colours cannot be meant, whichever way it came.

`Command` itself cannot: journals hold commands with any values, and it must go on reading them.
"""

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Readings
from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.firmware_bridge.loom.records import Command
from chromaloop.inference.colours import lab_of

_MOST_AB = 150
# Noise takes a black below 0, and a brightener takes a white above 1.
_LEAST_REFLECTANCE, _MOST_REFLECTANCE = -0.1, 4.0
_SHORTEST_NM, _LONGEST_NM = 100, 3000
_MEASURED_L = -5, 170


def command_refusal(command: Command) -> str | None:
    labs = command.draft.measured_lab.values() if command.draft else ()
    colours = filter(None, [command.colour, *(Colour(lab=lab) for lab in labs)])
    return next(filter(None, map(_colour_refusal, colours)), None)


def _colour_refusal(colour: Colour) -> str | None:
    lightness, *chroma = colour.lab
    low, high = _MEASURED_L if colour.reflectance else (0, 100)
    if not (low <= lightness <= high and max(map(abs, chroma)) <= _MOST_AB):
        return (
            "Lab {:g}, {:g}, {:g} is not a colour. ".format(*colour.lab)
            + f"Give L from 0 to 100 and a and b within ±{_MOST_AB}, or measure it again."
        )
    if not (colour.reflectance or colour.wavelengths_nm):
        return None
    if not all(_LEAST_REFLECTANCE <= each <= _MOST_REFLECTANCE for each in colour.reflectance):
        return "The colour's reflectance is impossible. Give it from 0 to 1, or measure it again."
    bands_nm = (_SHORTEST_NM, *colour.wavelengths_nm, _LONGEST_NM)
    if len(colour.reflectance) != len(colour.wavelengths_nm) or min(np.diff(bands_nm)) <= 0:
        return "The colour needs one reflectance for each of its rising wavelengths, in nm."
    try:
        lab_of(Readings(colour.spectra), Conditions())
    except (InputError, ValueError) as error:
        return f"The colour's spectrum cannot be used: {error}"
    return None
