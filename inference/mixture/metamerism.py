"""How far a formula parts from its target under a second light.

A model's graph gives Lab under one light only. So a model that was trained on spectra keeps its
law's constants in its card, from which the law can be built again for any light.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from chromaloop.colorimetry.conditions import Illuminant
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.inference.card import ModelCard
from chromaloop.inference.mixture.law import Constants, MixtureLaw

_KEY = "spectral_constants"


def spectral_details(law: MixtureLaw) -> dict[str, Any]:
    """Gives what a card needs for `metamerism`."""
    return {_KEY: {name: np.array(x).tolist() for name, x in law.constants._asdict().items()}}


def knows_spectra(card: ModelCard) -> bool:
    return _KEY in card.details


def metamerism(card: ModelCard, target: Spectra, second: Illuminant, inputs: Floats) -> Floats:
    """Each row's CIEDE2000 under the second light, less its mismatch under the model's own."""
    stored = card.details[_KEY].items()
    arrays: dict[str, Any] = {name: np.array(x) if isinstance(x, list) else x for name, x in stored}
    constants, settings = Constants(**arrays), len(card.details["settings"])
    lights = card.conditions, replace(card.conditions, illuminant=second)
    own, other = (MixtureLaw.of(constants, settings, under).predict(inputs) for under in lights)
    aim, other_aim = (spectra_to_lab(target, under.illuminant, under.observer) for under in lights)
    return np.asarray(ciede2000(other_aim, other - (own - aim)))
