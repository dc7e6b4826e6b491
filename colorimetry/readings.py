"""Measured samples, as an instrument or a file gave them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from chromaloop.colorimetry.conditions import Declared

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Spectra:
    wavelengths_nm: tuple[float, ...]
    reflectance: Floats  # (samples, bands); 1.0 is the perfect white


@dataclass(frozen=True, eq=False)
class Readings:
    """One row per sample, in at least one of three forms. A missing value is NaN, never zero."""

    spectra: Spectra | None = None
    lab: Floats | None = None  # (samples, 3)
    density: Floats | None = None  # (samples, 4): through the C, M, Y and K (visual) filters
    declared: Declared = field(default_factory=Declared)

    def __len__(self) -> int:
        forms = (self.spectra.reflectance if self.spectra else None, self.lab, self.density)
        return next((len(form) for form in forms if form is not None), 0)
