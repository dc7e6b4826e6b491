"""Kinds of inking unit: which rollers touch, and the ranges of the constants that go with them."""

from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Rollers:
    """Names are separated by spaces. Ink enters at `ductor`, and the formes touch the plate."""

    oscillators: str
    others: str
    formes: str
    paths: tuple[str, ...]  # each roller touches the next, which is nearer the paper

    @property
    def names(self) -> list[str]:
        """Each roller once, with the oscillators first."""
        return list(dict.fromkeys(f"{self.oscillators} {self.others} {self.formes}".split()))

    @property
    def nips(self) -> list[tuple[str, str]]:
        return [nip for path in self.paths for nip in pairwise(path.split())]


@dataclass(frozen=True)
class Structure:
    rollers: Rollers
    ranges: dict[str, tuple[float, float]]  # in place of those of `Build`


USUAL_ROLLERS = Rollers(
    oscillators="A B C D",
    others="ductor spreader carrier front rear",
    formes="1 2 3 4",
    paths=("ductor A spreader carrier B front C 1", "C 2", "B rear D 3", "D 4"),
)

_WIDE_RANGES = {
    "key_backlash_pct": (0.3, 3.0),
    "gap_exponent": (0.9, 1.3),
    "blade_coupling": (0.02, 0.2),
    "full_feed_um": (1.3, 2.8),
}

BY_NAME = {
    # The first two formes are next to the main oscillator, and lay most of the ink.
    "short": Structure(
        Rollers(
            oscillators="A B C",
            others="ductor carrier rear",
            formes="1 2 3",
            paths=("ductor A carrier B 1", "B 2", "B rear C 3"),
        ),
        _WIDE_RANGES
        | {
            "duct_delay_sheets": (2, 12),
            "ductor_contact": (0.015, 0.06),
            "roller_size": (0.16, 0.34),
            "oscillation": (0.0005, 0.02),
        },
    ),
    # Two paths lead from A to B, and three from B to the formes.
    "long": Structure(
        Rollers(
            oscillators="A B C D E",
            others="ductor spreader upper lower left right front middle rear",
            formes="1 2 3 4 5",
            paths=(
                *("ductor spreader A upper lower B", "A left right B"),
                *("B front C 1", "C 2", "B middle D 3", "B rear E 4", "E 5"),
            ),
        ),
        _WIDE_RANGES
        | {
            "duct_delay_sheets": (8, 30),
            "ductor_contact": (0.012, 0.045),
            "roller_size": (0.24, 0.44),
            "oscillation": (0.0004, 0.014),
        },
    ),
    # A film roller skims the duct roller and gives little back. The rear formes get their ink
    # only over a bridge from the front ones, riders store ink, and the last forme oscillates.
    "third": Structure(
        Rollers(
            oscillators="A B C 4",
            others="ductor transfer drum carrier bridge drum_rider forme_rider",
            formes="1 2 3 4",
            paths=(
                *("ductor transfer A drum carrier B 1", "B 2 bridge 3 C 4"),
                *("drum drum_rider", "1 forme_rider"),
            ),
        ),
        _WIDE_RANGES
        | {
            "duct_delay_sheets": (3, 22),
            "ductor_contact": (0.005, 0.016),
            "roller_size": (0.16, 0.36),
            "oscillation": (0.0003, 0.006),
            "far_oscillation": (0.2, 0.6),
            "sweep_exponent": (1.1, 1.35),
        },
    ),
}
