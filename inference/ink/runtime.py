"""Density targets, out of onnxruntime: from a trained model, or from the law alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.density import density_weights
from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.config.errors import InputError
from chromaloop.config.inks import find_ink
from chromaloop.inference.ink.card import InkCard
from chromaloop.inference.ink.law import TYPICAL_INNER, Ink, Viewing, typical_surface
from chromaloop.inference.model_file import Graph, ModelFile, content_name

LAW_FILE = files("chromaloop.inference.ink") / "law.onnx"
DEFAULT_REACH_DENSITY = 0.5
MIN_DENSITY_ABOVE_PAPER = 0.05  # any paler, and a solid says nothing of its ink

_BATCH_ROWS = 512  # the graph is many small steps, each with a cost of its own
_MAX_FILM_RATIO = 2.0
# The law alone has no held-out rows. These cover over 90 % of its errors on other optical models.
_LAW_BOUND, _LAW_BOUND_PER_DENSITY, _LAW_BOUND_PER_DE = 0.002, 0.25, 0.002


@dataclass(frozen=True, eq=False)
class InkAnswer:
    """One entry per row. A row with a non-finite input is NaN and false throughout."""

    density: Floats
    de_left: Floats  # CIEDE2000 between the aim and `lab`: keys cannot remove it
    error_bound: Floats  # of `density`, at 90 %
    in_domain: NDArray[np.bool_]
    lab: Floats  # (rows, 3): the colour at `density`
    at_window: NDArray[np.bool_]  # the window, not the colour, decided
    flat: NDArray[np.bool_]  # stopped where more ink barely helps


class InkLaw:
    """The law alone, anchored on one measured solid: it needs no training."""

    def __init__(self, *, optimise: bool = True) -> None:
        self.name, self._graph = _law_graph(optimise)

    def best(
        self,
        paper: Spectra,
        solids: Spectra,
        filters: Sequence[int],
        aim_lab: ArrayLike,
        window: ArrayLike,
        conditions: Conditions,
        which: ArrayLike | None = None,
    ) -> InkAnswer:
        """Each solid's best density in `window`, both absolute. `paper` has one row or one each.

        With `which`, there is a row for each solid that it names, however often it does.
        """
        bands, solid = solids.wavelengths_nm, np.asarray(solids.reflectance, dtype=float)
        if paper.wavelengths_nm != bands:
            raise ValueError("paper and solids must have the same wavelengths")
        count = len(solid)
        which = np.asarray(range(count) if which is None else which, dtype=np.int64)
        rows = len(which)
        ink = Ink(
            paper=_rows(paper.reflectance, count, len(bands)),
            solid=solid,
            surface=np.full((count, 1), typical_surface(conditions)),
            inner=np.full((count, 1), TYPICAL_INNER),
            density_weights=density_weights(bands, conditions.density_status).T[list(filters)],
        )
        asked = {
            "which": which,
            "aim": _rows(aim_lab, rows, 3),
            "window": _rows(window, rows, 2),
            "shift": np.zeros((rows, 3)),
        }
        found = self._graph.run(ink._asdict() | Viewing.of(bands, conditions)._asdict() | asked)

        with np.errstate(invalid="ignore", divide="ignore"):
            bare, measured = -np.log10(np.vecdot([ink.paper, solid], ink.density_weights))[:, which]
            inked = measured - bare >= MIN_DENSITY_ABOVE_PAPER
        return InkAnswer(
            density=found["density"],
            de_left=found["de_left"],
            error_bound=_LAW_BOUND
            + _LAW_BOUND_PER_DENSITY * np.abs(found["density"] - measured)
            + _LAW_BOUND_PER_DE * found["de_left"],
            in_domain=inked & (np.abs(found["film"]) <= np.log(_MAX_FILM_RATIO)),
            lab=found["lab"],
            at_window=found["at_window"],
            flat=found["flat"],
        )


class InkModel:
    """A file from `chromaloop train ink`. Its densities are in its own density base."""

    def __init__(self, file: ModelFile[InkCard]) -> None:
        self.name, self.card, self._graph = file.name, file.card, file.graph
        self.conditions = file.card.conditions
        self.inks = tuple(ink.name for ink in file.card.inks)
        self._windows = np.array([default_window(ink.density_range) for ink in file.card.inks])

    @classmethod
    def load(cls, path: Path, conditions: Conditions | None = None) -> Self:
        return cls(ModelFile.load(path, InkCard, conditions))

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "ink.onnx") -> Self:
        return cls(ModelFile.from_bytes(content, Path(name), InkCard))

    def predict(
        self, inks: Sequence[str], lab: ArrayLike, window: ArrayLike | None = None
    ) -> InkAnswer:
        known = {name: find_ink(name, self.inks) for name in dict.fromkeys(inks)}
        if unknown := [name for name, ink in known.items() if ink is None]:
            raise InputError(
                f"{self.name}: knows the inks {', '.join(self.inks)}, but not {unknown[0]!r}. "
                "Use one of those names, or train a model with this ink."
            )
        numbers = {name: self.inks.index(ink) for name, ink in known.items()}
        index = np.array([numbers[name] for name in inks], dtype=np.int64)
        inputs = {
            "ink": index,
            "lab": _rows(lab, len(index), 3),
            "window": self._windows[index] if window is None else _rows(window, len(index), 2),
        }
        found = self._graph.run_in_batches(inputs, _BATCH_ROWS)
        return InkAnswer(
            density=found["pred_density"],
            de_left=found["pred_de"],
            error_bound=found["error_bound"],
            in_domain=found["in_domain"],
            lab=found["pred_lab"],
            at_window=found["at_window"],
            flat=found["flat"],
        )


@cache
def _law_graph(optimise: bool) -> tuple[str, Graph]:
    content = LAW_FILE.read_bytes()
    return content_name(LAW_FILE.name, content), Graph(content, optimise=optimise)


def default_window(density_range: tuple[float, float]) -> Floats:
    low, high = density_range
    return np.array([max(low - DEFAULT_REACH_DENSITY, 0.0), high + DEFAULT_REACH_DENSITY])


def _rows(values: ArrayLike, rows: int, columns: int) -> Floats:
    return np.full((rows, columns), values, dtype=float)
