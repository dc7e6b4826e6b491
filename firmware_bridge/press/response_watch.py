"""Checks that moving keys moves colour. It shares nothing with the estimator that it polices."""

import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask

_UNANSWERED_TRAVEL_PCT = 30.0
# Light zones take longer to answer. A zone of unknown coverage may be one.
_COVERAGES, _PATIENCE_SHEETS, _UNKNOWN_PATIENCE_SHEETS = (0.02, 0.15), (600, 250), 400
_ANSWER_DENSITY = 0.04
# A push counts when it is large in itself and against the opening that it started from.
_LEAST_PUSH_PCT = 2.0
_LEAST_PUSH_SHARE = 0.15
_DEAF_SHARE = 1 / 3


class ResponseWatch:
    """Each zone is anchored where it was last in tolerance or last followed its key."""

    def __init__(self, keys_pct: Floats, coverage: Floats | None) -> None:
        self._patience_sheets: Floats | int = _UNKNOWN_PATIENCE_SHEETS
        if coverage is not None:
            self._patience_sheets = np.interp(coverage, _COVERAGES, _PATIENCE_SHEETS)
        self._anchor_pct = keys_pct
        self._anchor_density = np.full(len(keys_pct), np.nan)
        self._pushed_at = np.full(len(keys_pct), np.inf)
        self.deaf: Mask = np.zeros(len(keys_pct), bool)

    @property
    def budget_pct(self) -> tuple[Floats, Floats]:
        """How far the keys may go before the colour has to answer."""
        return self._anchor_pct - _UNANSWERED_TRAVEL_PCT, self._anchor_pct + _UNANSWERED_TRAVEL_PCT

    def moved(self, impression: int, keys_pct: Floats) -> None:
        enough = np.maximum(_LEAST_PUSH_PCT, _LEAST_PUSH_SHARE * _with_spill(self._anchor_pct))
        pushed = np.abs(_with_spill(keys_pct - self._anchor_pct)) >= enough
        self._pushed_at = np.where(pushed, np.minimum(self._pushed_at, impression), np.inf)

    def unit_is_deaf(
        self, sheet: int, keys_pct: Floats, density: Floats, target: Floats, tolerance: float
    ) -> bool:
        """`density` is NaN in zones that are not ours to judge."""
        push = np.sign(_with_spill(keys_pct - self._anchor_pct))
        answered = push * (density - self._anchor_density) > _ANSWER_DENSITY
        settled = np.abs(density - target) <= tolerance
        judged = np.isfinite(density)
        if not judged.any():
            return False
        renew = judged & (answered | settled | np.isnan(self._anchor_density))
        # A zone with no reading goes as the nearest one that has one.
        zones = np.arange(len(density))
        renew = np.interp(zones, zones[judged], renew[judged]) >= 0.5
        self._anchor_pct = np.where(renew, keys_pct, self._anchor_pct)
        # Ink already on its way may carry the colour further off before the push shows.
        slipped = push * (self._anchor_density - density) > 1.5 * _ANSWER_DENSITY
        self._anchor_density = np.where(renew | slipped, density, self._anchor_density)
        self._pushed_at[renew] = np.inf
        overdue = sheet - self._pushed_at >= self._patience_sheets
        self.deaf = overdue & (push * (target - density) > 0)
        return bool(self.deaf.sum() > _DEAF_SHARE * judged.sum())


def _with_spill(keys_pct: Floats) -> Floats:
    padded = np.concatenate([keys_pct[:1], keys_pct, keys_pct[-1:]])
    return np.asarray((padded[:-2] + 2 * keys_pct + padded[2:]) / 4)
