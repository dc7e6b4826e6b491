"""The station file's `[presets]`: a technician's first guess at the keys for a form."""

from itertools import pairwise
from typing import Annotated

from pydantic import AfterValidator, Field

from chromaloop.config.inks import InkName, find_ink
from chromaloop.config.schema import Percent, Table

Curve = tuple[tuple[float, float], ...]  # coverage and key opening, both in percent


def _rising(curve: Curve) -> Curve:
    if not all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(curve)):
        raise ValueError("coverage and key must both rise from each [coverage, key] to the next.")
    if max(curve[-1]) <= 1:
        raise ValueError("these look like fractions. Write percentages: 30, not 0.3.")
    return curve


_Curve = Annotated[
    tuple[tuple[Percent, Percent], ...], Field(min_length=2, max_length=32), AfterValidator(_rising)
]


class Presets(Table):
    curve: _Curve | None = None
    ink_curves: dict[InkName, _Curve] = Field(default_factory=dict)
    sweep_pct: float = Field(50, ge=1, le=100)
    learn: bool = True

    def curve_for(self, ink: str) -> Curve | None:
        return self.ink_curves.get(find_ink(ink, self.ink_curves) or "", self.curve)
