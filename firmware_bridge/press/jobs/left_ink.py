"""The ink that a job leaves on the rollers, as its filter knows it, for the next job's priors."""

import numpy as np

from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.inking.unit_prior import LeftInk

# Beyond this, the film is a forecast that nothing has checked.
_MOST_UNSCANNED_SHEETS = 1000


def left_ink(state: State) -> dict[int, LeftInk]:
    """By unit. One that was washed, or set by hand since its last scan, is left out."""
    return {index: ink for side in state.sides for index, ink in _left_on(state, side).items()}


def _left_on(state: State, side: Side) -> dict[int, LeftInk]:
    now, scanned, left = state.status.impression, side.clock.last_scan, {}
    if state.setup.is_manual or scanned is None or now - scanned > _MOST_UNSCANNED_SHEETS:
        return {}
    for index, target in side.job_targets.items():
        unit = state.units[index]
        is_set_by_hand = bool(unit.locks) and unit.last_move_shows_at > scanned
        if not (estimator := unit.estimator) or target.hold or not target.density or is_set_by_hand:
            continue
        film = estimator.forecast(now)
        variance = estimator.forecast_covariance(unit.history.now, now).diagonal()
        left[index] = LeftInk(
            density=estimator.density_of(film).round(3).tolist(),
            target_density=round(target.density - unit.bare, 3),
            sigma=np.sqrt(np.maximum(variance, 0)).round(3).tolist(),
        )
    return left
