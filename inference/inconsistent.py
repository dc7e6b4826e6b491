"""Training rows with near-equal inputs and very different outputs, by the fuzzy neighbour rule."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from chromaloop.colorimetry import neighbours
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.dataset import Dataset
from chromaloop.inference.recipe import fitted_law, fitting

if TYPE_CHECKING:
    from chromaloop.inference.ink.fitting import Bench, Series

# A gap of 1 is halfway to very different: these two, or a property's standard deviation.
_DIFFERENT_DE, _DIFFERENT_DENSITY = 6.0, 0.2
_DIFFERENT = neighbours.Term(0.5, 1.5)
# What is as near as one CIELAB unit.
_NEAR_DENSITY, _NEAR_AMOUNT_RATIO, _NEAR_SHARE_OF_RANGE = 0.01, 0.02, 0.01
_USUAL_MISSES = 4  # a row that the law misses by fewer medians is only noisy


class Conflict(NamedTuple):
    row: int
    other: int
    degree: float


def conflicts(recipe: str, data: Dataset, seed: int) -> list[Conflict]:
    unit = _DIFFERENT_DE if data.is_colour else data.error_scale()

    def gaps(rows: neighbours.Rows, others: neighbours.Rows) -> Floats:
        return np.asarray((data.take(rows).errors(data.outputs[others]) / unit).max(axis=1))

    def misses() -> Floats:
        predicted = fitted_law(fitting(recipe), data, seed).predict(data.inputs)
        return np.asarray((data.errors(predicted) / unit).max(axis=1))

    return _conflicts(_positions(data, fitting(recipe).lab_inputs), gaps, misses)


def ink_conflicts(inks: Sequence[str], every: Sequence["Series"], bench: "Bench") -> list[Conflict]:
    """Finds conflicting readings of each ink. `inks` is as it was for `sort_into_series`."""
    found = {}
    for series in every:
        rows = [row for row, name in enumerate(inks) if name == series.name]
        for row, other, degree in _within_ink(series, bench):
            found[rows[row]] = Conflict(rows[row], rows[other], degree)
    return sorted(found.values())


def _within_ink(series: "Series", bench: "Bench") -> Iterator[Conflict]:
    """Colour and density each follow from the other, and either may be the wrong one."""
    lab, density = series.lab, series.density

    def density_gaps(rows: neighbours.Rows, others: neighbours.Rows) -> Floats:
        return np.abs(density[rows] - density[others]) / _DIFFERENT_DENSITY

    def colour_gaps(rows: neighbours.Rows, others: neighbours.Rows) -> Floats:
        return ciede2000(lab[rows], lab[others]) / _DIFFERENT_DE

    misses = cache(partial(_ink_misses, series, bench))
    yield from _conflicts(lab, density_gaps, misses)
    yield from _conflicts(density[:, None] / _NEAR_DENSITY, colour_gaps, misses)


def _ink_misses(series: "Series", bench: "Bench") -> Floats:
    from chromaloop.inference.ink.training import fit_series, locate

    found = locate(fit_series(series, bench, "law", 0), series, bench, series.lab)
    off = np.abs(found["density"] - series.density)
    return np.asarray(off / _DIFFERENT_DENSITY + found["de_left"] / _DIFFERENT_DE)


def _conflicts(
    points: Floats,
    gaps: Callable[[neighbours.Rows, neighbours.Rows], Floats],
    law_misses: Callable[[], Floats],
) -> list[Conflict]:
    """Finds close rows that disagree. Only then is the law fitted, to blame the worse of each."""
    others, closeness = neighbours.nearest_couples(points, neighbours.CLOSE)
    near, degrees = closeness > neighbours.USUAL_THRESHOLD, np.zeros(others.shape)
    gap = gaps(np.nonzero(near)[0], others[near])
    degrees[near] = neighbours.inconsistency(closeness[near], gap, _DIFFERENT)
    if degrees.max() <= neighbours.USUAL_THRESHOLD:
        return []
    blame, rank = neighbours.Blame(len(points)), neighbours.ranks(misses := law_misses())
    blame.note(np.arange(len(points)), others, degrees * (rank[:, None] > rank[others]))
    is_odd = (blame.degree > neighbours.USUAL_THRESHOLD) & (
        misses > _USUAL_MISSES * np.median(misses)
    )
    return [
        Conflict(row, int(blame.partner[row]), float(blame.degree[row]))
        for row in np.flatnonzero(is_odd).tolist()
    ]


def _positions(data: Dataset, colours: Sequence[str]) -> Floats:
    """The inputs, each in a unit as fine as CIELAB's."""
    amounts = data.details.get("ingredients", ())
    return np.column_stack(
        [
            values if name in colours else _by_ratio(values) if name in amounts else _spread(values)
            for name, values in zip(data.input_names, data.inputs.T, strict=True)
        ]
    )


def _by_ratio(amounts: Floats) -> Floats:
    """Puts amounts on a log scale, since a trace of black is far from none."""
    return np.log(np.maximum(amounts, 1e-12)) / _NEAR_AMOUNT_RATIO


def _spread(settings: Floats) -> Floats:
    """Scales settings by the range of the bulk, lest one wild value make all others near."""
    low, high = np.percentile(settings, [10, 90], method="nearest")
    return np.asarray(settings / ((high - low or np.ptp(settings) or 1) * _NEAR_SHARE_OF_RANGE))
