"""A job's aim and its inks' standards, once their files are read, and what a journal keeps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from chromaloop.colorimetry.chart import Chart
from chromaloop.config.aims import Aim, Lab, as_lab

Tones = tuple[tuple[str, float], ...]
AimPatches = tuple[tuple[Tones, Lab], ...]

_RAMP_PCT = (2, *range(5, 100, 5), 98)
_GREYS_PCT = (
    (10, 6, 6), (20, 12, 12), (25, 18, 18), (25, 19, 19), (30, 22, 22), (40, 27, 27), (40, 30, 30),
    (50, 40, 40), (60, 45, 45), (70, 60, 60), (75, 64, 64), (75, 66, 66), (80, 65, 65),
    (80, 70, 70),
)  # fmt: skip
_OVERPRINTS = [inks for count in (2, 3, 4) for inks in combinations("CMYK", count)]


def tones_of(tones_pct: Mapping[str, float]) -> Tones:
    """One spelling for a patch."""
    return tuple(sorted((ink, round(float(pct), 2)) for ink, pct in tones_pct.items() if pct))


@dataclass(frozen=True)
class JobAims:
    aim: Aim | None = None
    standards: Mapping[str, Chart] = field(default_factory=dict)
    """By ink."""

    def solid(self, ink: str) -> Lab | None:
        """From the ink's standard alone."""
        return _on_ramp(self.standards[ink], 100) if ink in self.standards else None

    def patches(self, inks: Sequence[str], on_bar: Iterable[Tones]) -> AimPatches:
        """The bar's patches and the usual ones, for the standards and for `inks` of the aim."""
        found: dict[Tones, Lab | None] = {}
        if self.aim:
            wanted: list[Mapping[str, float]] = [
                *({ink: pct} for ink in inks for pct in _RAMP_PCT),
                *(dict.fromkeys(overprint, 100) for overprint in _OVERPRINTS),
                *(dict(zip("CMY", grey, strict=True)) for grey in _GREYS_PCT),
                *map(dict, set(on_bar)),
            ]
            own = [tones for tones in wanted if tones and tones.keys() <= set(inks)]
            found = dict(zip(map(tones_of, own), self.aim.labs_of(own), strict=True))
        for ink, ramp in self.standards.items():
            # A standard of very many steps is thinned.
            steps = ramp.tones_pct[:, 0] if len(ramp.lab) < 30 else (0, *_RAMP_PCT)
            found |= {((ink, float(pct)),): _on_ramp(ramp, pct) for pct in steps}
        return tuple(sorted((tones, lab) for tones, lab in found.items() if lab))


def tint_between(patches: AimPatches, ink: str, tone_pct: float, solid: Lab | None) -> Lab | None:
    """A tint that is not among the patches, from those of the same ink that are."""
    ramp = {tones[0][1]: lab for tones, lab in patches if [name for name, _ in tones] == [ink]}
    if not ramp:
        return None
    ramp |= {100: solid} if solid else {}
    tones = np.array(list(ramp), dtype=float)[:, None]
    return _on_ramp(Chart((ink,), tones, np.array(list(ramp.values()))), tone_pct)


def _on_ramp(ramp: Chart, tone_pct: float) -> Lab | None:
    return as_lab(ramp.lab_at(np.array([[tone_pct]], dtype=float))[0])
