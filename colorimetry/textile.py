"""Grading cloth against its standard, beyond the colour difference."""

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.conditions import Illuminant, Observer
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab


def shade_code(standard: ArrayLike, sample: ArrayLike, block: float) -> str:
    """The 555 code: a digit each for L*, a* and b*, in blocks of this width around the standard.

    A sample on the edge of a block belongs to the outer one; 1 and 9 take all that lie beyond.
    """
    return shade_codes(np.atleast_2d(standard), np.atleast_2d(sample), block)[0]


def shade_codes(standards: ArrayLike, samples: ArrayLike, block: float) -> list[str]:
    """`shade_code` for each row."""
    blocks = np.round(np.subtract(samples, standards) / block, 9)  # so that 50.3 - 50.1 is 0.2
    steps = np.sign(blocks) * np.minimum(np.floor(np.abs(blocks) + 0.5), 4)
    return [str(int(code)) for code in (5 + steps) @ (100, 10, 1)]


def metamerism_index(
    standard: Spectra,
    sample: Spectra,
    reference: Illuminant = "D65",
    test: Illuminant = "A",
    observer: Observer = 10,
) -> float:
    """The CIEDE2000 of one pair under the test light, less its mismatch under the reference."""
    return float(metamerism_indices(standard, sample, reference, test, observer).item())


def metamerism_indices(
    standard: Spectra, sample: Spectra, reference: Illuminant, test: Illuminant, observer: Observer
) -> Floats:
    """`metamerism_index` for each row."""
    mismatch = spectra_to_lab(sample, reference, observer) - spectra_to_lab(
        standard, reference, observer
    )
    corrected = spectra_to_lab(sample, test, observer) - mismatch
    return np.asarray(ciede2000(spectra_to_lab(standard, test, observer), corrected))
