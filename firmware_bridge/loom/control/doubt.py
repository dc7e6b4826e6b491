"""Tells a reading that may be a slip from one that the lot can learn from unasked."""

import numpy as np

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.loom.colour.lot import Swatch
from chromaloop.firmware_bridge.loom.control import guard
from chromaloop.firmware_bridge.loom.control.state import LoomState

_FAR_BOUNDS = 3
_LEAST_FAR_DE00 = 6.0  # a new dye lot can miss by several units, however good the model is
_FAR_WITHOUT_BOUND_DE00 = 15.0


def doubt_about(state: LoomState, swatch: Swatch) -> str | None:
    """Why the weaver must say that this reading is right before anything is learnt from it."""
    woven, (low, high) = swatch.construction, state.job.picks_range
    if guard.density_refusal(woven.picks, (low, high)):
        return f"{woven.picks:g} picks per cm is outside the job's {low:g} to {high:g}."
    try:
        expected = state.shade_model.predict(woven, state.plan.swatches)
    except InputError:  # no prediction, so nothing to be far from
        return None
    miss = float(ciede2000(np.array(expected.lab), np.array(swatch.colour.lab)))
    bound = expected.error_bound
    least = _LEAST_FAR_DE00 if bound and expected.in_domain else _FAR_WITHOUT_BOUND_DE00
    if miss <= max(least, _FAR_BOUNDS * (bound or 0)):
        return None
    whose = f", whose bound is {bound:.1f}" if bound else ""
    return f"It is {miss:.1f} dE00 from the prediction{whose}."
