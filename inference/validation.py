"""The figures by which predictions of held-out rows are judged, and bounds on their errors."""

import math

import numpy as np

from chromaloop.colorimetry.difference import de76
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.card import OutputScore, Spread, Validation
from chromaloop.inference.dataset import Dataset, Ints

COVERAGE = 0.9


def spread(errors: Floats) -> Spread:
    median, p90, p95 = np.percentile(errors, [50, 90, 95])
    sd = errors.std(ddof=1) if len(errors) > 1 else 0.0
    return Spread(mean=errors.mean(), sd=sd, median=median, max=errors.max(), p90=p90, p95=p95)


def error_spreads(held_out: Dataset, predicted: Floats) -> dict[str, Spread]:
    errors = held_out.errors(predicted).T
    if held_out.is_colour:
        return {"dE00": spread(errors[0]), "dEab": spread(de76(held_out.outputs, predicted))}
    return dict(zip(held_out.output_names, map(spread, errors), strict=True))


def output_scores(held_out: Dataset, predicted: Floats) -> dict[str, OutputScore]:
    scores = {}
    for name, measured, found in zip(
        held_out.output_names, held_out.outputs.T, predicted.T, strict=True
    ):
        mean_square = np.square(found - measured).mean()
        scores[name] = OutputScore(
            rmse=np.sqrt(mean_square),
            mae=np.abs(found - measured).mean(),
            r2=1 - mean_square / measured.var() if np.ptp(measured) else None,
        )
    return scores


def validation(held_out: Dataset, predicted: Floats, bound: Floats, folds: int) -> Validation:
    return Validation(
        folds=folds,
        rows=len(held_out),
        errors=error_spreads(held_out, predicted),
        outputs=output_scores(held_out, predicted),
        coverage=(held_out.errors(predicted) <= bound).mean(),
    )


def error_bound(held_out_errors: Floats) -> float:
    """The conformal quantile: a new row's error is no larger nine times in ten."""
    ranked = np.sort(np.abs(held_out_errors))
    rank = math.ceil(COVERAGE * (len(ranked) + 1))
    return float(ranked[min(rank, len(ranked)) - 1])


def group_bound(held_out_errors: Floats, groups: Ints) -> float:
    """Rows of one group err together, so a few groups understate what the next may bring.

    The bound takes a higher quantile, and widens by the standard error that comes from groups
    differing more than their rows explain. `groups` numbers the rows' groups from 0, without gaps.
    """
    sizes, plain = np.bincount(groups), error_bound(held_out_errors)
    count = len(sizes)
    if count < 2 or not held_out_errors.any():
        return plain
    share = 1 - (1 - COVERAGE) * (count - 1) / (count + 1)
    means = np.bincount(groups, held_out_errors) / sizes
    between = means.var(ddof=1) - held_out_errors.var(ddof=1) * np.mean(1 / sizes)
    allowance = math.sqrt(max(between, 0) / count) / means.mean()
    return float(max(plain, np.quantile(held_out_errors, share)) * (1 + allowance))
