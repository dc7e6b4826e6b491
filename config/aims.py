"""The paper and solids of the standard printing conditions, in Lab for D50 and 2 degrees.

FOGRA figures on white are from Fogra's characterisation data (www.fogra.org); those on black, and
FOGRA47, from bvdm's MediaStandard Print 2016. CRPC figures are from the ISO/PAS 15339-2 data sets.
"""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from chromaloop.colorimetry.chart import Printing
from chromaloop.colorimetry.conditions import Backing, Conditions
from chromaloop.colorimetry.readings import Floats
from chromaloop.colorimetry.substrate import substrate_corrected
from chromaloop.config.mistakes import did_you_mean, shown

Lab = tuple[float, float, float]
AimName = Literal[
    "FOGRA51", "FOGRA52", "FOGRA39", "FOGRA47",
    "CRPC1", "CRPC2", "CRPC3", "CRPC4", "CRPC5", "CRPC6", "CRPC7",
]  # fmt: skip

DARKEST_PAPER_L = 50
_SAME_AIM_DE76 = 0.15
# The 50 % tints of C, M, Y and K, of the aims whose tone values are judged.
_MID_TONES = {
    "FOGRA51": (
        (75.02, -16.20, -29.84), (70.47, 36.07, -9.54), (91.62, -3.44, 39.94), (62.72, 0.31, -4.44),
    ),
    "FOGRA52": (
        (72.89, -12.97, -33.07), (69.73, 36.19, -9.91), (90.00, -2.61, 37.42), (60.65, 1.55, -5.23),
    ),
}  # fmt: skip


@dataclass(frozen=True)
class _OnPaper:
    """A printing condition, moved to another paper."""

    original: Printing
    old_paper: Lab
    new_paper: Lab
    darkest: tuple[Lab, ...]

    @property
    def inks(self) -> tuple[str, ...]:
        return self.original.inks

    def lab_at(self, tones_pct: Floats) -> Floats:
        lab = self.original.lab_at(tones_pct)
        return substrate_corrected(lab, self.old_paper, self.new_paper, self.darkest)


@dataclass(frozen=True)
class Aim:
    paper: Lab
    solids: Mapping[str, Lab]
    name: str = ""
    """A built-in aim's name, also for a file that equals it. Otherwise the file's."""
    printing: Printing | None = field(default=None, compare=False)
    """Every other colour, if the aim is from a file."""

    def labs_of(self, patches: Sequence[Mapping[str, float]]) -> list[Lab | None]:
        """For patches given as tones by ink. None for one that this aim does not give."""
        inks = self.printing.inks if self.printing else tuple(self.solids)
        tones = np.array([[patch.get(ink, 0) for ink in inks] for patch in patches], dtype=float)
        if self.printing and patches:
            labs = list(map(as_lab, self.printing.lab_at(tones)))
        else:
            solids = zip(map(tuple, 100 * np.eye(len(inks))), self.solids.values(), strict=False)
            known = {(0,) * len(inks): self.paper, **dict(solids)}
            labs = [known.get(tuple(row)) for row in tones]
        return [
            None if any(pct and ink not in inks for ink, pct in patch.items()) else lab
            for patch, lab in zip(patches, labs, strict=True)
        ]

    def on_paper(self, paper: Lab) -> Self:
        """This aim, corrected for the paper in use."""
        overprint = self.labs_of([dict.fromkeys(self.solids, 100)])
        darkest = (*self.solids.values(), *filter(None, overprint))
        solids = {
            ink: as_lab(substrate_corrected(lab, self.paper, paper, darkest)) or lab
            for ink, lab in self.solids.items()
        }
        printing = self.printing and _OnPaper(self.printing, self.paper, paper, darkest)
        return replace(self, paper=paper, solids=solids, printing=printing)

    def recognised(self, backing: Backing) -> Self:
        """Under the name of the built-in aim that has the same colours, if there is one."""
        name = nearest_aim(self.paper, self.solids, backing)
        other = AIMS[name][backing]
        theirs = [other.paper, *other.solids.values(), *_MID_TONES.get(name, ())]
        own = self.labs_of([{}, *({ink: pct} for pct in (100, 50) for ink in other.solids)])
        is_same = all(
            lab and math.dist(lab, their) <= _SAME_AIM_DE76
            for lab, their in zip(own, theirs, strict=False)
        )
        return replace(self, name=name) if is_same else self


def as_lab(lab: Floats) -> Lab | None:
    """None for NaN."""
    light, a, b = lab.round(4).tolist()
    return (light, a, b) if np.isfinite(lab).all() else None


def _aim(paper: Lab, *cmyk: Lab) -> Aim:
    return Aim(paper, dict(zip("CMYK", cmyk, strict=True)))


AIMS: Mapping[str, Mapping[Backing, Aim]] = {
    "FOGRA51": {
        "white": _aim(
            (95, 1.5, -6),
            (56.12, -34.90, -52.52),
            (48.06, 75.29, -5.18),
            (88.94, -4.04, 92.37),
            (16, 0.07, -0.33),
        ),
        "black": _aim((93, 1, -7), (55, -34, -52), (47, 74, -5), (87, -4, 90), (16, 0, 0)),
    },
    "FOGRA52": {
        "white": _aim(
            (93.5, 2.5, -10),
            (58.70, -22.35, -48.12),
            (54.54, 60.07, -4.30),
            (87.66, -2.65, 72.38),
            (32.69, 1.24, 0.11),
        ),
        "black": _aim((92, 2, -10), (58, -22, -47), (54, 58, -4), (86, -3, 70), (32, 1, 0)),
    },
    "FOGRA39": {
        "white": _aim((95, 0, -2), (55, -37, -50), (48, 74, -3), (89, -5, 93), (16, 0, 0)),
        "black": _aim((93, 0, -3), (54, -36, -49), (46, 72, -5), (87, -6, 90), (16, 0, 0)),
    },
    "FOGRA47": {
        "white": _aim((95, 0, -2), (60, -26, -44), (56, 61, -1), (89, -4, 78), (31, 1, 1)),
        "black": _aim((92, 0, -3), (58, -25, -43), (54, 58, -2), (86, -4, 75), (31, 1, 1)),
    },
    "CRPC1": {"white": _aim((85, 1, 5), (59, -24, -26), (56, 48, 0), (80, -2, 60), (37, 1, 4))},
    "CRPC2": {"white": _aim((87, 0, 3), (57, -28, -34), (52, 58, -2), (82, -2, 72), (30, 1, 2))},
    "CRPC3": {"white": _aim((95, 1, -4), (60, -26, -44), (56, 61, -2), (89, -3, 76), (32, 1, 1))},
    "CRPC4": {"white": _aim((89, 0, 3), (55, -36, -38), (47, 66, -3), (83, -3, 83), (23, 1, 2))},
    "CRPC5": {"white": _aim((92, 0, 0), (57, -37, -44), (48, 71, -4), (87, -4, 88), (19, 0, 1))},
    "CRPC6": {"white": _aim((95, 1, -4), (56, -37, -50), (48, 75, -4), (89, -4, 93), (16, 0, 0))},
    "CRPC7": {"white": _aim((97, 1, -4), (54, -42, -54), (47, 78, -10), (90, -4, 103), (14, 0, 0))},
}


def built_in_name(text: str) -> str | None:
    """Whatever its letter case and spacing."""
    name = "".join(filter(str.isalnum, text)).upper()
    return name if name in AIMS and "/" not in text else None


def aim_choice(text: str, folder: Path = Path()) -> str | Path:
    """A built-in aim's name, or the path of a file. Raises `ValueError` for a mistyped name."""
    if name := built_in_name(text):
        return name
    path = Path(text)
    is_there = os.path.exists(folder / path)  # noqa: PTH110 - Path's own raises for a long name
    if path.name and (path.suffix or path.name != text or is_there):
        return path
    raise ValueError(
        f"{shown(text)} is neither a built-in aim nor a file.{did_you_mean(text, AIMS)} Use "
        f"{', '.join(AIMS)}, or the name of a characterisation file or ICC profile."
    )


def built_in_aim(name: str, conditions: Conditions) -> Aim:
    """Raises `ValueError` if it is not published for these conditions."""
    if conditions.backing not in AIMS[name]:
        cause = 'published for white backing only, and the sheets have backing = "black"'
        remedy = "Measure on white, choose a FOGRA aim"
    elif conditions.geometry != "45:0":
        cause = "for 45:0 readings, and the sheets have a sphere's geometry"
        remedy = "Use a 45:0 instrument"
    elif conditions.condition == "M3":
        cause = 'for unpolarised readings, and the sheets have condition = "M3"'
        remedy = "Measure with M1"
    else:
        return replace(AIMS[name][conditions.backing], name=name)
    raise ValueError(f"{name} is {cause}. {remedy}, or aim at colours measured as the sheets are.")


def nearest_aim(paper_lab: Lab, solids_lab: Mapping[str, Lab], backing: Backing) -> str:
    """The aim with the least summed dE76 to the paper and the process solids given."""

    def distance(name: str) -> float:
        aim = AIMS[name][backing]
        return math.dist(paper_lab, aim.paper) + sum(
            math.dist(lab, aim.solids[ink]) for ink, lab in solids_lab.items() if ink in aim.solids
        )

    return min((name for name in AIMS if backing in AIMS[name]), key=distance)
