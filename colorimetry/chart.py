"""A printed chart: the colours of its patches, and of the tones between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from chromaloop.colorimetry.readings import Floats

FARTHEST_PATCH_PCT = 15.0  # in any one ink
_NEIGHBOURS = 80


class Printing(Protocol):
    """A chart, a profile or a model of a print."""

    @property
    def inks(self) -> tuple[str, ...]: ...

    def lab_at(self, tones_pct: Floats) -> Floats:
        """For rows of the inks' tones. NaN where the colour is not known."""


@dataclass(frozen=True, eq=False)
class Chart:
    inks: tuple[str, ...]
    tones_pct: Floats  # (patches, inks); no two rows are alike
    lab: Floats  # (patches, 3)

    @classmethod
    def averaged(cls, inks: tuple[str, ...], tones_pct: Floats, lab: Floats) -> Self:
        """Patches of the same tones become one, with their mean Lab."""
        tones, group = np.unique(tones_pct.round(2) + 0.0, axis=0, return_inverse=True)
        sums = np.zeros((len(tones), 3))
        np.add.at(sums, group, lab)
        return cls(inks, tones, sums / np.bincount(group)[:, None])

    @classmethod
    def medians(cls, inks: tuple[str, ...], tones_pct: Floats, lab: Floats) -> Self:
        """Patches of the same tones become one, with their median L, a and b."""
        tones, group = np.unique(tones_pct.round(2) + 0.0, axis=0, return_inverse=True)
        ranked = np.column_stack([each[np.lexsort((each, group))] for each in lab.T])
        counts = np.bincount(group)
        first = counts.cumsum() - counts
        middle = ranked[first + (counts - 1) // 2] + ranked[first + counts // 2]
        return cls(inks, tones, middle / 2)

    def of(self, inks: Sequence[str]) -> "Chart":
        """The patches of these inks alone, and the paper."""
        own = [self.inks.index(ink) for ink in inks]
        rows = ~np.delete(self.tones_pct, own, axis=1).any(axis=1)
        return Chart(tuple(inks), self.tones_pct[rows][:, own], self.lab[rows])

    def ramp(self, ink: str) -> "Chart":
        return self.of([ink])

    def without_tints(self) -> list[str]:
        """The inks that have no patch of their own from 20 to 80 %."""
        return [ink for ink in self.inks if not (abs(self.ramp(ink).tones_pct - 50) <= 30).any()]

    def lab_at(self, tones_pct: Floats) -> Floats:
        """For rows of tones. NaN beyond the chart, or where it has no patch nearby."""
        return np.array([self._lab_at(tones) for tones in tones_pct]).reshape(-1, 3)

    def _lab_at(self, tones_pct: Floats) -> Floats:
        # A tint is found from its own ramp, and a grey from the patches without black.
        is_used = tones_pct > 0
        rows = ~self.tones_pct[:, ~is_used].any(axis=1)
        offsets, lab = (self.tones_pct[rows] - tones_pct)[:, is_used], self.lab[rows]
        gaps = np.abs(offsets).max(axis=1, initial=0)
        if (gaps < 0.01).any():
            return np.asarray(lab[gaps.argmin()])
        is_near = (gaps <= FARTHEST_PATCH_PCT).any()
        if not (is_near and (offsets >= 0).all(axis=1).any() and (offsets <= 0).all(axis=1).any()):
            return np.full(3, np.nan)
        nearest = np.argsort(np.linalg.norm(offsets, axis=1), kind="stable")[:_NEIGHBOURS]
        return _spline_at_origin(offsets[nearest] / 100, lab[nearest])


def _spline_at_origin(points: Floats, values: Floats) -> Floats:
    """A cubic polyharmonic spline. Importing SciPy's would take longer than grading a sheet."""
    plane = np.column_stack([np.ones(len(points)), points])
    terms = plane.shape[1]
    kernel = np.linalg.norm(points[:, None] - points, axis=-1) ** 3
    system = np.block([[kernel, plane], [plane.T, np.zeros((terms, terms))]])
    at_origin = np.concatenate([np.linalg.norm(points, axis=1) ** 3, np.eye(terms)[0]])
    weights = np.linalg.lstsq(system, at_origin)[0]
    return np.asarray(weights[: len(points)] @ values)
