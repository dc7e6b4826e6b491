"""Runs every method of some studies on the same folds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.dataset import Dataset
from chromaloop.inference.parallel import started
from chromaloop.inference.study.baselines import Guess
from chromaloop.inference.study.protocols import Split, Study
from chromaloop.inference.study.scores import Scores, score
from chromaloop.inference.training import Progress


@dataclass(frozen=True, eq=False)
class Outcome:
    predicted: Floats  # for the held-out rows of each fold in turn
    scores: Scores  # of all those rows together
    chosen: dict[str, Any]  # the settings that most folds picked


@dataclass(frozen=True, eq=False)
class SplitResult:
    split: Split
    held_out: Dataset
    outcomes: dict[str, Outcome]  # by method

    def ranking(self) -> list[str]:
        """The best method first."""
        return sorted(self.outcomes, key=lambda method: self.outcomes[method].scores.error)


@dataclass(frozen=True, eq=False)
class Comparison:
    study: Study
    contests: Sequence[SplitResult]

    def fields(self) -> dict[str, Any]:
        splits = {
            contest.split.name: {
                "folds": len(contest.split.folds),
                "predictions": len(contest.held_out),
                "best": contest.ranking()[0],
                "methods": {
                    method: outcome.scores.model_dump() | {"chosen": outcome.chosen}
                    for method, outcome in contest.outcomes.items()
                },
            }
            for contest in self.contests
        }
        study = self.study
        rows = {"rows": study.table_rows, "rows_used": len(study.data)}
        return {"name": study.name, **rows, "splits": splits}


def compare(
    studies: Sequence[Study], progress: Progress = lambda stage, done, total: None
) -> list[Comparison]:
    """Scores each method on each study."""
    fits = [
        (f"{study.name}, {split.title.lower()}: {method}", partial(contender, fold))
        for study in studies
        for split in study.splits
        for method, contender in study.methods.items()
        for fold in split.folds
    ]
    progress("Starting", 0, len(fits))
    finished: list[Guess] = []
    with started([job for _, job in fits]) as results:
        for (stage, _), guess in zip(fits, results, strict=True):
            finished.append(guess)
            progress(stage, len(finished), len(fits))
    guesses = iter(finished)
    return [
        Comparison(study, [_contest(study, split, guesses) for split in study.splits])
        for study in studies
    ]


def _contest(study: Study, split: Split, guesses: Iterator[Guess]) -> SplitResult:
    held_out = study.data.take(np.concatenate([fold.held_out for fold in split.folds]))
    outcomes = {}
    for method in study.methods:
        own = [next(guesses) for _ in split.folds]
        predicted = np.concatenate([guess.predicted for guess in own])
        ((usual, _),) = Counter(tuple(guess.chosen.items()) for guess in own).most_common(1)
        outcomes[method] = Outcome(predicted, score(held_out, predicted), dict(usual))
    return SplitResult(split, held_out, outcomes)
