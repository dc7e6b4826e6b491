"""Checks that each key moves its own zone's colour, and not that of a zone beside it.

Like the response watch, it shares nothing with the estimator. It follows the keys with a rough
lag, and asks under which shift of the zones their changes best explain those of the density.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.readings import Floats

_SHIFTS = (0, -1, 1, -2, 2, -3, 3)
_DELAY_SHEETS, _STORAGE, _BACKFLOW, _USUAL_COVERAGE = 22, 20, 0.06, 0.15
_LEAST_OPENING_PCT = 3.0
_SPAN_SHEETS = 60  # scans are averaged over this many, so that a change stands out from the noise
_MEMORY_SPANS = 8
_LEAST_ZONES = 6
_MOST_STEP_DENSITY = 0.12  # so that one blemish decides nothing
# How much better a shift must explain the changes, as a log of the odds: on one unit, or on all.
_LEAST_LOG_ODDS = 18.0


class Shift(NamedTuple):
    units: list[int]  # places among the watches that were asked
    zones: int | None  # by which the colour answers further up; None if the order is reversed

    @property
    def where(self) -> str:
        if self.zones is None:
            return "on the other side of the sheet"
        count = f"{abs(self.zones)} zone{'s' * (abs(self.zones) > 1)}"
        return f"{count} {'higher' if self.zones > 0 else 'lower'}"


class ShiftWatch:
    def __init__(self, keys_pct: Floats, coverage: Floats | None) -> None:
        known = _USUAL_COVERAGE if coverage is None else coverage
        self._lag_sheets = _STORAGE / (known + _BACKFLOW)
        self._moves: deque[tuple[int, Floats]] = deque()
        self._keys_pct = self._ink = _spread(keys_pct)
        self._sheet: int | None = None
        self._span: list[Floats] = []  # scans: the log of the ink, and the density
        self._last_span: Floats | None = None
        self._span_ended = -_SPAN_SHEETS
        self._sums = np.zeros((4, len(_SHIFTS) + 1))
        zones = np.arange(len(keys_pct))
        self._orders = np.array([*(zones - shift for shift in _SHIFTS), zones[::-1]])
        self._orders = self._orders.clip(0, zones[-1])

    @property
    def log_odds(self) -> Floats:
        """The log of the odds for each shift, and then the reversed order, against no shift."""
        ink, shared, density, readings = self._sums
        explained = np.maximum(shared, 0) ** 2 / np.maximum(ink * density, 1e-12)
        left = np.log(1 - explained.clip(0, 0.99))
        return np.asarray(readings / 2 * (left[0] - left))

    def moved(self, impression: int, keys_pct: Floats) -> None:
        self._moves.append((impression + _DELAY_SHEETS, _spread(keys_pct)))

    def scanned(self, sheet: int, density: Floats) -> None:
        """Adds a scan. `density` is NaN in zones that cannot be judged."""
        while self._moves and self._moves[0][0] <= sheet:
            self._advance(self._moves[0][0])
            self._keys_pct = self._moves.popleft()[1]
        self._advance(sheet)
        self._span.append(np.array([np.log(self._ink), density]))
        if sheet - self._span_ended >= _SPAN_SHEETS:
            span, before = np.add.reduce(self._span) / len(self._span), self._last_span
            self._span, self._last_span, self._span_ended = [], span, sheet
            if before is not None:
                self._add(*(span - before))

    def _advance(self, sheet: int) -> None:
        kept = np.exp(min((self._sheet or sheet) - sheet, 0) / self._lag_sheets)
        self._ink = self._keys_pct + kept * (self._ink - self._keys_pct)
        self._sheet = sheet

    def _add(self, ink: Floats, density: Floats) -> None:
        """Steps from zone to zone are compared, since drift moves a unit's zones together."""
        if (read := np.isfinite(density)).sum() >= _LEAST_ZONES:
            ink = np.diff(ink[self._orders[:, read]])
            density = np.diff(density[read]).clip(-_MOST_STEP_DENSITY, _MOST_STEP_DENSITY)
            self._sums *= 1 - 1 / _MEMORY_SPANS
            self._sums[:2] += (ink**2).sum(axis=1), ink @ density
            self._sums[2:] += np.array([[density @ density], [len(density)]])


def find_shift(watches: Sequence[ShiftWatch]) -> Shift | None:
    """A bar that is shifted shows on every unit, and wrong wiring on one."""
    odds = np.array([watch.log_odds for watch in watches]).reshape(-1, len(_SHIFTS) + 1)
    groups = [list(range(len(odds))), *([place] for place in range(len(odds)))]
    for group, summed in zip(groups, [odds.sum(axis=0), *odds], strict=True):
        if summed.max() > _LEAST_LOG_ODDS:
            return Shift(group, (*_SHIFTS, None)[summed.argmax()])
    return None


def _spread(keys_pct: Floats) -> Floats:
    opening = np.maximum(keys_pct, 0) + _LEAST_OPENING_PCT
    padded = np.concatenate([opening[:1], opening, opening[-1:]])
    return np.asarray((padded[:-2] + 3 * padded[1:-1] + padded[2:]) / 5)
