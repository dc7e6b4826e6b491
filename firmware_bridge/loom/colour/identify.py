"""Names the stocked weft of an unknown cloth, and says how sure that is."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.loom.colour.forecast import MOST_LISTED, Forecast, model_for
from chromaloop.firmware_bridge.loom.colour.lot import Construction, Swatch
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Yarn
from chromaloop.inference.cloth.layout import WARP
from chromaloop.inference.cloth.matching import match_yarn
from chromaloop.inference.runtime import Model

_DYE_LOT_DE00 = 1.0  # a cloth need not be woven from the very cone in the stock table
_MOST_NAMED = 3

Certainty = Literal["sure", "unsure", "no_fit"]


class Identified(NamedTuple):
    nearest: dict[str, float]  # CIEDE2000 by yarn, least first
    certainty: Certainty
    note: str


class _Candidate(NamedTuple):
    id: str
    difference: float
    margin: float  # by how much the prediction itself may miss, in CIEDE2000
    doubt: str  # why that margin cannot be relied on, if so


def identify_weft(
    models: tuple[Model | None, Model | None],
    cloth: Colour,
    current: Construction,
    stock: Sequence[Yarn],
    swatches: Sequence[Swatch],
) -> Identified:
    """Takes the cloth to be woven as `current`. `models` are the fabric and the yarn model.

    Predicting each stocked weft's cloth is better than working back from the cloth, which
    magnifies every error. So the yarn model serves only where no fabric model does.
    """
    if not stock:
        raise InputError("there are no yarns to choose from. Add some to the stock.")
    fabric, yarn_model = models[0], model_for(models[1], current)
    if yarn_model and not model_for(fabric, current):
        found = _backward(yarn_model, cloth, current, stock)
    else:
        found = _forward(fabric, cloth, current, stock, swatches)
    found.sort(key=lambda each: each.difference)
    return Identified({each.id: each.difference for each in found[:MOST_LISTED]}, *_verdict(found))


def _forward(
    model: Model | None,
    cloth: Colour,
    current: Construction,
    stock: Sequence[Yarn],
    swatches: Sequence[Swatch],
) -> list[_Candidate]:
    forecast = Forecast(model, [current.model_copy(update={"weft": y}) for y in stock], swatches)
    differences = ciede2000(np.array(cloth.lab), forecast.labs).tolist()
    return [
        _Candidate(yarn.id, differences[row], forecast.margin(row), forecast.doubt(row))
        for row, yarn in enumerate(stock)
    ]


def _backward(
    model: Model, cloth: Colour, current: Construction, stock: Sequence[Yarn]
) -> list[_Candidate]:
    match = match_yarn(
        model,
        cloth.lab,
        {yarn.id: yarn.colour.lab for yarn in stock},
        warp=current.warp.colour.lab if WARP[0] in model.card.input_columns else None,
        warp_share=current.warp_share,
        reed=current.reed,
        picks=current.picks,
    )
    doubt = "" if match.in_domain else "This cloth is outside the yarn model's training."
    return [_Candidate(*pair, match.error_bound, doubt) for pair in match.differences.items()]


def _verdict(found: list[_Candidate]) -> tuple[Certainty, str]:
    best = found[0]
    fitting = [each for each in found if each.difference <= each.margin + _DYE_LOT_DE00]
    away = f"{best.difference:.1f} dE00 away, where up to {best.margin + _DYE_LOT_DE00:.1f} fits"
    if not fitting:
        check = "Check that the cloth has the planned warp, weave and density."
        note = f"No stocked yarn fits. The nearest, {best.id}, is {away}. {check} {best.doubt}"
        return "no_fit", note.strip()
    if fitting == [best] and not best.doubt:
        return "sure", f"The weft is {best.id}: it is {away}, and no other stocked yarn fits."
    names = ", ".join(each.id for each in fitting[:_MOST_NAMED])
    more = f" and {len(fitting) - _MOST_NAMED} more" if len(fitting) > _MOST_NAMED else ""
    which = f"any of {names}{more}" if fitting[1:] else names
    check = "Weave and measure a swatch to be sure."
    parts = f"Not sure: the weft may be {which}.", f"The nearest, {best.id}, is {away}."
    return "unsure", " ".join(filter(None, (*parts, fitting[0].doubt, check)))
