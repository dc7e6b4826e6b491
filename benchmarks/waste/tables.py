"""Scores gathered over seeds, and their Markdown tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from chromaloop.colorimetry.readings import Floats

Scores = dict[str, Floats]  # by measure: (presses,), or (presses, jobs on each)
Row = dict[str, str]  # by column


def stacked(each: Iterable[Mapping[Any, Any]]) -> dict[Any, Any]:
    """Like-shaped dictionaries, however nested, as one whose numbers have become arrays."""
    rows = list(each)
    gathered = {name: [row[name] for row in rows] for name in rows[0]}
    return {
        name: stacked(values) if isinstance(values[0], Mapping) else np.array(values)
        for name, values in gathered.items()
    }


def ratio_with_interval(own: Floats, base: Floats) -> str:
    """The ratio of sums. Jobs that share a press are not independent, so it resamples presses."""
    own, base = (each.reshape(len(each), -1).sum(axis=1) for each in (own, base))
    resampled = np.random.default_rng(0).integers(len(base), size=(2000, len(base)))
    low, high = np.percentile(own[resampled].sum(1) / base[resampled].sum(1), [2.5, 97.5])
    return f"{own.sum() / base.sum():.2f} ({low:.2f}-{high:.2f})"


def print_table(title: str, rows: Iterable[Row], labels: int) -> None:
    """Prints each row as it comes. The first `labels` columns are words, and the rest figures."""
    for number, row in enumerate(rows):
        if number == 0:
            rule = "|" + "---|" * labels + "--:|" * (len(row) - labels)
            print(title, "", f"| {' | '.join(row)} |", rule, sep="\n")
        print(f"| {' | '.join(row.values())} |", flush=True)
    print()
