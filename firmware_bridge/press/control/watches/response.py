"""Checks that moving keys moves colour. It shares nothing with the estimator that it polices."""

import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask

_UNANSWERED_TRAVEL_PCT = 30.0
# Light zones take longer to answer. A zone of unknown coverage may be one.
_COVERAGES, _PATIENCE_SHEETS = (0.005, 0.02, 0.15), (1000, 600, 250)
_UNKNOWN_COVERAGE = 0.02  # with more patience, drift would pass for an answer
_ANSWER_DENSITY = 0.04
# Doubling a sound key adds well over this. A smaller answer accounts for only a part of the push.
_LEAST_DENSITY_PER_SHARE = 0.2
_SMOOTHING_SHEETS = 40  # among frequent scans, noise alone would pass for an answer
# A push counts when it is large in itself and against the opening that it started from.
_LEAST_PUSH_PCT = 2.0
_LEAST_PUSH_SHARE = 0.15
_UNRESPONSIVE_SHARE = 1 / 3


class ResponseWatch:
    """Measures each zone's response from where it was last in tolerance, or last followed."""

    def __init__(self, keys_pct: Floats, coverage: Floats | None) -> None:
        known = _UNKNOWN_COVERAGE if coverage is None else coverage
        self._patience_sheets = np.interp(known, _COVERAGES, _PATIENCE_SHEETS)
        self.anchor_pct = keys_pct
        self._anchor_density = self._density = np.full(len(keys_pct), np.nan)
        self._last_sheet = 0
        self._pushed_at = np.full(len(keys_pct), np.inf)
        self.unresponsive: Mask = np.zeros(len(keys_pct), bool)

    @property
    def budget_pct(self) -> tuple[Floats, Floats]:
        """How far the keys may go before the colour has to answer."""
        return self.anchor_pct - _UNANSWERED_TRAVEL_PCT, self.anchor_pct + _UNANSWERED_TRAVEL_PCT

    def moved(self, impression: int, keys_pct: Floats) -> None:
        enough = np.maximum(_LEAST_PUSH_PCT, _LEAST_PUSH_SHARE * _with_spill(self.anchor_pct))
        pushed = np.abs(_with_spill(keys_pct - self.anchor_pct)) >= enough
        self._pushed_at = np.where(pushed, np.minimum(self._pushed_at, impression), np.inf)

    def unit_is_unresponsive(
        self, sheet: int, keys_pct: Floats, density: Floats, target: Floats, tolerance: float
    ) -> bool:
        """Whether too many zones have not followed their keys.

        `density` is NaN where not judged.
        """
        judged = np.isfinite(density)
        if not judged.any():
            return False
        density = self._smoothed(sheet, density)
        push_pct = _with_spill(keys_pct - self.anchor_pct)
        push = np.sign(push_pct)
        answer = push * (density - self._anchor_density)
        opening_pct = np.maximum(_with_spill(np.maximum(keys_pct, self.anchor_pct)), 1)
        share = np.abs(push_pct) / opening_pct
        owed = np.maximum(_LEAST_DENSITY_PER_SHARE * share, _ANSWER_DENSITY)
        followed = np.where(answer > _ANSWER_DENSITY, np.minimum(answer / owed, 1), 0)
        followed[(np.abs(density - target) <= tolerance) | np.isnan(self._anchor_density)] = 1
        # A zone with no reading goes as those beside it that have one.
        zones = np.arange(len(density))
        followed = np.interp(zones, zones[judged], followed[judged])
        self.anchor_pct = self.anchor_pct + followed * (keys_pct - self.anchor_pct)
        # Ink already on its way may carry the colour further off before the push shows.
        renew = (followed > 0) | (answer < -1.5 * _ANSWER_DENSITY)
        self._anchor_density = np.where(renew & judged, density, self._anchor_density)
        self._pushed_at[followed > 0] = np.inf
        self.moved(sheet, keys_pct)
        overdue = sheet - self._pushed_at >= self._patience_sheets
        self.unresponsive = overdue & (push * (target - density) > 0)
        return bool(self.unresponsive.sum() > _UNRESPONSIVE_SHARE * judged.sum())

    def _smoothed(self, sheet: int, density: Floats) -> Floats:
        kept = np.exp((self._last_sheet - sheet) / _SMOOTHING_SHEETS)
        lag = np.nan_to_num(self._density - density)
        smoothed: Floats = density + kept * lag
        self._last_sheet, self._density = sheet, smoothed
        return smoothed


def _with_spill(keys_pct: Floats) -> Floats:
    padded = np.concatenate([keys_pct[:1], keys_pct, keys_pct[-1:]])
    return np.asarray((padded[:-2] + 2 * keys_pct + padded[2:]) / 4)
