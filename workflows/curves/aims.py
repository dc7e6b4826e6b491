"""What curves aim at: a printing condition, and what a job says of single inks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.chart import Chart
from chromaloop.colorimetry.curves.methods import RAMP_PCT
from chromaloop.colorimetry.print_quality import Tolerance, solid_tolerance
from chromaloop.config.aims import Aim, Lab
from chromaloop.config.inks import find_ink

_FINE_PCT, _COARSE_PCT = (0, 10, 20, 35, 55, 75, 100), (0, 20, 55, 100)


class SolidAim(NamedTuple):
    lab: Lab | None  # None: that of the printing condition
    tolerance_de00: float | None


@dataclass(frozen=True, eq=False)
class CurveAims:
    aim: Aim | None = None
    paper: Lab | None = None  # for which a job corrects the aim
    solids: Mapping[str, SolidAim] = field(default_factory=dict)
    standards: Mapping[str, Chart] = field(default_factory=dict)  # ramps, which may lack paper

    @property
    def name(self) -> str:
        return self.aim.name if self.aim else ""

    def solid(self, ink: str) -> tuple[Lab | None, Tolerance]:
        """The colour and the limit by which a sheet is graded."""
        lab, de00 = self.solids.get(find_ink(ink, self.solids) or ink, (None, None))
        if not lab and self.aim:
            lab = self.aim.solids.get(find_ink(ink, self.aim.solids) or ink)
        return lab, solid_tolerance(ink, de00)

    def standard(self, ink: str) -> Chart | None:
        """The ink's own ramp, if it has tints."""
        ramp = self.standards.get(find_ink(ink, self.standards) or ink)
        return ramp if ramp and not ramp.without_tints() else None

    def patches(self, inks: Sequence[str]) -> Chart | None:
        """Those of the printing condition, if it gives the solid and tints of all these inks."""
        if not self.aim or not (printing := self.aim.printing):
            return None
        spelt = tuple(find_ink(ink, self.aim.solids) or "" for ink in inks)
        if not all(spelt):
            return None
        if not isinstance(printing, Chart):
            tones = np.array(_spread_of_tones(printing.inks))
            printing = Chart(printing.inks, tones, printing.lab_at(tones))
        own = printing.of(spelt)
        return None if own.without_tints() else Chart(tuple(inks), own.tones_pct, own.lab)


def _spread_of_tones(inks: Sequence[str]) -> list[tuple[float, ...]]:
    """Each ink alone, and a grid that is finer without black, as a characterisation's is."""
    fine = product(*((0,) if ink == "K" else _FINE_PCT for ink in inks))
    coarse = product(*(_FINE_PCT if ink == "K" else _COARSE_PCT for ink in inks))
    ramps = (tuple(pct * alone) for alone in np.eye(len(inks)) for pct in RAMP_PCT[:, 0])
    return sorted({*fine, *coarse, *ramps})
