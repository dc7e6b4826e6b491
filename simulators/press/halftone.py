"""Tints and overprints: Neugebauer's mixture of stacked ink layers, after Yule and Nielsen."""

from collections.abc import Sequence

import numpy as np

from chromaloop.colorimetry.density import spectra_to_density
from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.simulators.press.inks import Ink

# Chosen so that a film of 1 µm prints much like FOGRA51.
_YULE_NIELSEN_N = 1.5  # light that enters between the dots and leaves through one
_SPREAD_PER_UM = 0.06  # the area that a 50 % dot gains as its film is squeezed
_TRAP = 0.85  # the share of a film that holds on wet ink


def halftones(inks: Sequence[Ink], tone_pct: Floats, film_um: Floats) -> Floats:
    """Reflectance, (patches, bands). Tones and films are (patches, inks), in printing order."""
    tone = tone_pct / 100
    covered = np.minimum(tone + 4 * tone * (1 - tone) * _SPREAD_PER_UM * film_um, 1)
    # One entry for each combination of inks so far; the first is bare paper.
    colours = np.tile(inks[0].paper, (1, len(tone), 1))
    shares = np.ones((1, len(tone), 1))
    for unit in np.flatnonzero(tone.any(axis=0)).tolist():
        ink, dots = inks[unit], covered[:, unit, None]
        held = np.where(np.arange(len(colours)) == 0, 1, _TRAP)[:, None, None]
        inked = ink.optics.reflectance(
            ink.wavelengths_nm, colours, ink.absorption_per_um, held * film_um[:, unit, None]
        )
        colours = np.concatenate([colours, inked])
        # Screens at different angles overlap as if by chance.
        shares = np.concatenate([shares * (1 - dots), shares * dots])
    mixed: Floats = (shares * colours ** (1 / _YULE_NIELSEN_N)).sum(axis=0) ** _YULE_NIELSEN_N
    return mixed


def double_hit_density(ink: Ink, first_um: Floats, second_um: Floats) -> Floats:
    """The absolute Status T density of solids that have one film of an ink on top of another."""
    films = np.column_stack([first_um, second_um])
    solids = Spectra(ink.wavelengths_nm, halftones([ink, ink], np.full_like(films, 100), films))
    return spectra_to_density(solids, "T")[:, ink.filter]
