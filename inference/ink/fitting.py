"""Fits the ink law to an inking series: the colours of one ink at several densities."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from chromaloop.colorimetry.cielab import lab_to_xyz
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.ink.law import DARKEST_REFLECTANCE, TYPICAL_INNER, Ink, InkPath, Viewing

if TYPE_CHECKING:
    from sklearn.ensemble import RandomForestRegressor

_MAX_ROWS = 200  # more add time, not accuracy
_LEAST_LAB_NOISE, _DENSITY_NOISE = 0.03, 0.01
_OUTLIER_SIGMAS = 2.5  # further out, a row counts less and less
_INK_KNOTS_NM, _PAPER_KNOTS_NM = np.linspace(400, 700, 13), np.linspace(420, 660, 4)
_NUDGE = 1e-5


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    filter: int
    lab: Floats  # (rows, 3)
    density: Floats  # (rows,)
    reflectance: Floats | None  # (rows, bands)

    def __len__(self) -> int:
        return len(self.density)

    def take(self, rows: NDArray[np.intp]) -> Self:
        reflectance = None if self.reflectance is None else self.reflectance[rows]
        return replace(
            self, lab=self.lab[rows], density=self.density[rows], reflectance=reflectance
        )


@dataclass(frozen=True, eq=False)
class Bench:
    """What all the inks of a table share."""

    wavelengths_nm: tuple[float, ...]
    viewing: Viewing
    density_weights: Floats  # (bands, 4), scaled so that they give the model's density base
    paper: Floats  # (bands,)
    paper_is_measured: bool
    surface: float


@dataclass(frozen=True, eq=False)
class FittedInk:
    law: Ink
    # hybrid: from the law's density to the Lab that the law misses. forest: from Lab to density.
    forest: "RandomForestRegressor | None"


def spectrum_like(lab: Floats, wavelengths_nm: tuple[float, ...], viewing: Viewing) -> Floats:
    """A plain blue, green and red spectrum of about this colour, for a table that has none."""
    thirds = np.repeat(np.eye(3), [1, 2, 1], axis=1)
    basis = np.stack([np.interp(wavelengths_nm, [470, 510, 570, 610], row) for row in thirds])
    levels = np.linalg.solve((basis @ viewing.xyz_weights).T, lab_to_xyz(lab, viewing.white))
    return np.asarray(np.maximum(levels, 0.02) @ basis)


def fit_law(series: Series, bench: Bench) -> Ink:
    """The law, as one row, whose colour at each measured density is nearest the measured colour."""
    ranks = np.linspace(0, len(series) - 1, min(len(series), _MAX_ROWS)).round().astype(int)
    series = series.take(np.argsort(series.density, kind="stable")[ranks])
    family = _Family(series, bench)
    whitening = _whitening(series)

    def misses(parameters: Floats) -> Floats:
        path = InkPath(family.inks(parameters), bench.viewing)
        lab, density = path.colour(path.film_at(series.density[None]))
        colour = ((lab - series.lab) @ whitening).reshape(len(parameters), -1)
        return np.hstack([colour, (density - series.density) / _DENSITY_NOISE, parameters])

    def jacobian(parameters: Floats) -> Floats:
        nudged = misses(parameters + _NUDGE * np.eye(family.size + 1, family.size, k=-1))
        return np.asarray((nudged[1:] - nudged[0]).T / _NUDGE)

    def residuals(parameters: Floats) -> Floats:
        return np.asarray(misses(parameters[None])[0])

    # A plain fit first: from far away, every row would look like an outlier.
    fitted = np.zeros(family.size)
    for robust, tolerance in ((False, 1e-2), (True, 1e-3)):
        fitted = least_squares(
            residuals,
            fitted,
            jacobian,
            loss="soft_l1" if robust else "linear",
            f_scale=_OUTLIER_SIGMAS,
            ftol=tolerance,
            max_nfev=30,
        ).x
    return family.inks(fitted[None])


class _Family:
    """The laws near a first guess. Each parameter counts standard deviations from that guess."""

    def __init__(self, series: Series, bench: Bench) -> None:
        self._bench, self._weights = bench, bench.density_weights[None, :, series.filter]
        middle = slice(len(series) // 3, len(series) - len(series) // 3)
        if series.reflectance is None:
            lab = series.lab[middle].mean(axis=0)
            solid = spectrum_like(lab, bench.wavelengths_nm, bench.viewing)
            solid, ink_doubt = np.minimum(solid, 0.95 * bench.paper), 0.4
        else:
            solid, ink_doubt = np.median(series.reflectance[middle], axis=0), 0.05
        self._absorbance = np.log(bench.paper / np.maximum(solid, DARKEST_REFLECTANCE))
        self._ink_shapes = ink_doubt * _humps(bench.wavelengths_nm, _INK_KNOTS_NM)
        paper_doubt = 0.03 if bench.paper_is_measured else 0.1
        self._paper_shapes = paper_doubt * _humps(bench.wavelengths_nm, _PAPER_KNOTS_NM)
        self.size = 2 + len(_PAPER_KNOTS_NM) + len(_INK_KNOTS_NM)

    def inks(self, parameters: Floats) -> Ink:
        bench = self._bench
        surface, inner, paper, ink = np.split(parameters, [1, 2, 2 + len(_PAPER_KNOTS_NM)], axis=1)
        return Ink(
            paper=bench.paper * np.exp(paper @ self._paper_shapes),
            solid=bench.paper * np.exp(-self._absorbance * np.exp(ink @ self._ink_shapes)),
            surface=max(bench.surface, 0.001) * np.exp(surface),
            inner=TYPICAL_INNER * (1 + np.tanh(inner)),
            density_weights=self._weights,
        )


def _humps(wavelengths_nm: tuple[float, ...], knots_nm: Floats) -> Floats:
    return np.stack([np.interp(wavelengths_nm, knots_nm, row) for row in np.eye(len(knots_nm))])


def _whitening(series: Series) -> Floats:
    """Turns Lab misses into standard deviations: readings scatter most along the path."""
    powers = np.vander(series.density - series.density.mean(), 3)
    scatter = series.lab - powers @ np.linalg.lstsq(powers, series.lab)[0]
    size = np.linalg.norm(scatter, axis=1)
    usual = scatter[size <= 4 * np.median(size)]
    covariance = usual.T @ usual / max(len(usual) - 3, 1) + _LEAST_LAB_NOISE**2 * np.eye(3)
    return np.asarray(np.linalg.cholesky(np.linalg.inv(covariance)))
