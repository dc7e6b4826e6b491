"""Smooth, rising curves that keep 0 and 100, and the search for those of least error."""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb

import numpy as np
from scipy.optimize import least_squares

from chromaloop.colorimetry.readings import Floats

_DEGREE = 7
_MOST_LOG_STEP = np.log(5)  # so that no part of a curve is flat
_NUDGE_PCT = 0.01
# Second differences keep a curve smooth, and a little of the steps themselves keeps it straight.
_BENDS = np.vstack([np.diff(np.eye(_DEGREE), 2, axis=0), 0.2 * np.eye(_DEGREE)])


def bernstein(tones_pct: Floats, degree: int) -> Floats:
    """The basis polynomials, on a new last axis."""
    power, tone = np.arange(degree + 1), tones_pct[..., None] / 100
    binomials = [comb(degree, each) for each in range(degree + 1)]
    return np.asarray(binomials * tone**power * (1 - tone) ** (degree - power))


@dataclass(frozen=True, eq=False)
class Curves:
    """One polynomial for each ink, from file tone to plate tone."""

    log_steps: Floats  # a row for each ink: the rises between its Bernstein coefficients

    @property
    def steps(self) -> Floats:
        steps = np.exp(self.log_steps)
        return np.asarray(steps / steps.sum(axis=1, keepdims=True))

    def plate_pct(self, tones_pct: Floats) -> Floats:
        """For rows of the inks' tones, or for one column of tones that all inks share."""
        return np.asarray((_climbed_pct(tones_pct) * self.steps).sum(axis=-1).clip(0, 100))


def _climbed_pct(tones_pct: Floats) -> Floats:
    """How much of each step lies below each tone."""
    from_top = bernstein(tones_pct, _DEGREE)[..., :0:-1].cumsum(axis=-1)
    return np.asarray(100 * from_top[..., ::-1])


class CurveSearch:
    """Looks for the curves with the least sum of squared errors, and of bends times `stiffness`.

    `errors` gives one row for each row of plate tones, from that row alone. `whitening` is a
    matrix by which those rows are multiplied.
    """

    def __init__(
        self,
        tones_pct: Floats,
        errors: Callable[[Floats], Floats],
        stiffness: float,
        whitening: Floats | None = None,
    ) -> None:
        self._climbed_pct, self._inks = _climbed_pct(tones_pct), tones_pct.shape[1]
        self._errors, self._whitening = errors, whitening
        self._bends = np.kron(np.eye(self._inks), stiffness * _BENDS)

    def best(self, start: Curves | None = None) -> Curves:
        first = start.log_steps.ravel() if start else np.zeros(self._inks * _DEGREE)
        limits = -_MOST_LOG_STEP, _MOST_LOG_STEP
        found = least_squares(self._residuals, first, self.jacobian, limits, ftol=1e-3, max_nfev=25)
        return Curves(found.x.reshape(self._inks, -1))

    def jacobian(self, log_steps: Floats) -> Floats:
        """Of the whitened errors, row after row, and then of the bends."""
        steps, plate = self._plated(log_steps)
        nudged = [self._errors(plate + _NUDGE_PCT * ink) for ink in np.eye(self._inks)]
        by_tone = np.moveaxis(nudged - self._errors(plate), 0, -1) / _NUDGE_PCT
        by_step = by_tone[..., None] * (steps * (self._climbed_pct - plate[..., None]))[:, None]
        return np.vstack([self._whitened(by_step).reshape(-1, log_steps.size), self._bends])

    def _residuals(self, log_steps: Floats) -> Floats:
        errors = self._errors(self._plated(log_steps)[1])
        return np.append(self._whitened(errors), self._bends @ log_steps)

    def _plated(self, log_steps: Floats) -> tuple[Floats, Floats]:
        steps = Curves(log_steps.reshape(self._inks, -1)).steps
        return steps, (self._climbed_pct * steps).sum(axis=-1)

    def _whitened(self, rows: Floats) -> Floats:
        return rows if self._whitening is None else self._whitening @ rows.reshape(len(rows), -1)
