"""Tells a reading that may be a slip from one that the lot can learn from unasked."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.loom.colour.lot import Construction, Swatch
from chromaloop.firmware_bridge.loom.control import guard
from chromaloop.firmware_bridge.loom.control.cloth import constructions
from chromaloop.firmware_bridge.loom.control.state import LoomState

_FAR_BOUNDS = 3
_LEAST_FAR_DE00 = 6.0  # a new dye lot can miss by several units, however good the model is
_MOST_FAR_DE00 = 15.0  # even the uncalibrated law seldom misses by more
_APERTURE_CM = 0.8  # of a usual hand-held instrument


def doubt_about(state: LoomState, swatch: Swatch) -> str | None:
    """Why the weaver must say that this reading is right before anything is learnt from it."""
    woven, (low, high) = swatch.construction, state.job.picks_range
    if guard.density_refusal(woven.picks, (low, high)):
        return f"{woven.picks:g} picks per cm is outside the job's {low:g} to {high:g}."
    if _is_too_fine(state, woven):
        return "The draft's colours change so often that an instrument sees several at once."
    try:
        expected = state.shade_model.predict(woven, state.plan.swatches)
    except InputError:  # no prediction, so nothing to be far from
        return None
    miss = float(ciede2000(np.array(expected.lab), np.array(swatch.colour.lab)))
    bound = expected.error_bound if expected.in_domain else None
    if miss <= far_de00(bound):
        return None
    whose = f", whose bound is {bound:.1f}" if bound else ""
    return f"It is {miss:.1f} dE00 from the prediction{whose}."


def far_de00(bound: float | None) -> float:
    """The largest miss that is learnt from unasked."""
    return (
        min(max(_FAR_BOUNDS * bound, _LEAST_FAR_DE00), _MOST_FAR_DE00) if bound else _MOST_FAR_DE00
    )


def _is_too_fine(state: LoomState, woven: Construction) -> bool:
    """Whether no stripe of the graded warp, or none of its weft, fills an aperture."""
    assert state.plan.draft
    draft, cloths = state.plan.draft, constructions(state.plan, woven.reed)
    alike = [a for a, c in cloths if c and (c.warp, c.weft) == (woven.warp, woven.weft)]
    return not (
        _has_stripe(draft.warp_colours, {area.warp_colour for area in alike}, woven.reed)
        and _has_stripe(draft.weft_colours, {area.weft_colour for area in alike}, woven.picks)
    )


def _has_stripe(colours: Sequence[int], wanted: set[int], threads_per_cm: float) -> bool:
    is_wanted = [colour in wanted for colour in colours]
    runs = (len(list(run)) for inside, run in groupby(is_wanted * 2) if inside)  # it repeats
    return all(is_wanted) or max(runs, default=0) >= _APERTURE_CM * threads_per_cm
