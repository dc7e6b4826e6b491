"""The ink recipe: finds the solid density at which an ink comes nearest a colour."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, cast, get_args

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.inks import PAPER, find_ink
from chromaloop.inference.colours import lab_of
from chromaloop.inference.dataset import Dataset
from chromaloop.inference.ink.card import InkCard, Method
from chromaloop.inference.ink.runtime import InkAnswer, InkModel
from chromaloop.simulators.tables import ink as simulated_inks
from chromaloop.workflows.models import ink_table
from chromaloop.workflows.models.choices import Choices, Wishes
from chromaloop.workflows.models.odd_rows import Screening
from chromaloop.workflows.models.prediction import DECIMALS, Arrays, Part, own_columns
from chromaloop.workflows.models.summary import (
    TRUST_HEADINGS,
    aligned,
    assumptions,
    conditions_text,
    trust_cells,
)
from chromaloop.workflows.models.table_conditions import tolerated_differences
from chromaloop.workflows.models.tables import TableSource, naming
from chromaloop.workflows.models.target_colour import target_colour
from chromaloop.workflows.models.targets import Target
from chromaloop.workflows.progress import Progress
from chromaloop.workflows.recipes.recipe import Origin, Recipe

if TYPE_CHECKING:
    from chromaloop.inference.ink.fitting import Bench, Series
    from chromaloop.inference.study.explanation import Explanation
    from chromaloop.inference.study.protocols import Study

_PARTS_AT_ONCE = 2


@dataclass(frozen=True)
class InkChoice:
    ink: str
    density: float
    de00: float  # left at that density
    error_bound: float  # of the density
    in_domain: bool


@dataclass(frozen=True)
class InkMatch:
    choices: list[InkChoice]  # nearest first
    reached: bool


class InkRecipe(Recipe):
    name = "ink"
    model_type = InkModel
    table_options = ("status", "density_base")
    studied_by = "Ink"
    measures = ("MSE", "RMSE", "MAE", "R²")
    example = staticmethod(simulated_inks.table)

    def methods(self) -> Sequence[str]:
        return get_args(Method)

    def train(
        self, source: TableSource, choices: Choices, method: str, seed: int, screening: Screening
    ) -> bytes:
        from chromaloop.inference.ink.training import train_ink

        solids = _screened(ink_table.read_ink_solids(source, choices, screening.tell), screening)
        screening.tell(f"Fitting and validating each ink, on {len(solids.inks)} readings")
        with naming(solids.table.error):
            return train_ink(
                solids.inks,
                solids.readings,
                solids.conditions,
                density=solids.density,
                assumed=solids.assumed,
                method=cast(Method, method),
                seed=seed,
            ).onnx

    def summary(self, title: str, card: InkCard) -> list[str]:
        under = card.conditions
        density = f"Status {under.density_status} ({under.density_base})"
        head = f"{title} for {conditions_text(under)}, {density}"
        rows = [["ink", "rows", "densities", "held out", "R2", "RMSE", "MAE", "90 % bound"]]
        for ink in card.inks:
            (low, high), check = ink.density_range, ink.validation
            errors = (f"{value:.4f}" for value in (check.rmse, check.mae, check.error_bound))
            span = f"{low:.2f}-{high:.2f}"
            rows.append(
                [ink.name, str(ink.rows), span, str(check.rows), f"{check.r2:.3f}", *errors]
            )
        return [head, *assumptions(under, card.assumed), *aligned(rows)]

    def predict(
        self, model: InkModel, source: TableSource, choices: Choices, tell: Progress
    ) -> Iterator[Part]:
        only_ink, solids = model.inks[0] if len(model.inks) == 1 else None, 0
        running: deque[tuple[ink_table.InkTable, list[int], Future[InkAnswer]]] = deque()
        # onnxruntime frees the interpreter, which reads and writes other parts meanwhile.
        with ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
            for table in ink_table.ink_table_parts(source, choices.reading(), only_ink):
                inks = _solids(model, table, tell)
                solids += len(rows := list(inks))
                lab = lab_of(table.take(rows), model.conditions) if rows else np.empty((0, 3))
                running.append((table, rows, pool.submit(model.predict, [*inks.values()], lab)))
                if len(running) > _PARTS_AT_ONCE:
                    yield _part(model, *running.popleft(), tell)
            yield from (_part(model, *each, tell) for each in running)
        if not solids:
            raise table.error("has no solids to predict for. Check its ink or CMYK columns.")

    def match(self, model: InkModel, target: Target, wishes: Wishes, tell: Progress) -> InkMatch:
        lab = target_colour(target, model.card.conditions, wishes).lab
        found = model.predict(model.inks, lab)
        columns = found.density, found.de_left, found.error_bound, found.in_domain
        rows = zip(model.inks, *(column.tolist() for column in columns), strict=True)
        choices = sorted((InkChoice(*row) for row in rows), key=lambda choice: choice.de00)
        reached = choices[0].in_domain and choices[0].de00 <= wishes.tolerance
        return InkMatch(choices[: wishes.top], reached)

    def match_lines(self, found: InkMatch) -> list[str]:
        rows = [
            [
                c.ink,
                f"{c.de00:.2f}",
                f"{c.density:.3f}",
                *trust_cells(c.error_bound, c.in_domain, 3),
            ]
            for c in found.choices
        ]
        return aligned([["ink", "dE00", "density", *TRUST_HEADINGS], *rows])

    def studies(
        self, source: TableSource, choices: Choices, seed: int, max_rows: int | None, tell: Progress
    ) -> tuple[Origin, list["Study"]]:
        from chromaloop.inference.study.protocols import ink_study

        solids = ink_table.read_ink_solids(source, choices, tell)
        every, bench = _series(solids)
        studies = [ink_study(each, bench, solids.conditions, seed, max_rows) for each in every]
        return Origin(solids.table.source, solids.table.file, solids.table.error), studies

    def study_notes(self, data: Dataset) -> list[str]:
        from chromaloop.inference.study.protocols import END_SHARE

        return [
            "Each ink is studied alone, from Lab to density. A random fold holds out a quarter of "
            "the solids, and the methods without a law are tuned by 10-fold cross-validation on "
            f"the rest. The ends of the range are the lightest {END_SHARE:.0%} and the darkest "
            f"{END_SHARE:.0%}, held out together.",
            "Hybrid and law give the density whose colour is nearest in CIEDE2000; the others are "
            "fitted to a solid's own density. The two differ slightly for a reading that lies off "
            "the ink's path. Hybrid and law also stop where more ink barely helps, as it may with "
            "a deep black. This test counts both against them.",
        ]

    def explanations(
        self, model: InkModel, source: TableSource, choices: Choices, seed: int, tell: Progress
    ) -> tuple[Origin, list["Explanation"]]:
        under = model.conditions
        choices = replace(choices, illuminant=under.illuminant, observer=under.observer)
        choices = replace(choices, status=under.density_status, density_base=under.density_base)
        solids = ink_table.read_ink_solids(source, choices, tell)
        found = list(_explained(model, solids, seed, tell))
        return Origin(solids.table.source, solids.table.file, solids.table.error), found

    def condition_facts(self, data: Dataset) -> dict[str, str]:
        under = data.conditions
        density = f"Status {under.density_status}, {under.density_base}"
        return {"Colour": f"{under.illuminant}/{under.observer}", "Density": density}


def _screened(solids: ink_table.InkSolids, screening: Screening) -> ink_table.InkSolids:
    from chromaloop.inference.inconsistent import ink_conflicts

    table, inks, density = solids.table, solids.inks, solids.density
    series = _series(solids)
    with naming(table.error):
        found = ink_conflicts(inks, *series)
    rows = [row for row, ink in enumerate(table.inks) if ink is not None]
    kept = screening.kept(found, table.file, rows)
    return replace(
        solids,
        inks=[inks[at] for at in kept],
        readings=table.take([rows[at] for at in kept]),
        density=None if density is None else density[kept],
    )


def _solids(model: InkModel, table: ink_table.InkTable, tell: Progress) -> dict[int, str]:
    """The ink of each solid, by row, if the model suits them."""
    fixed, geometry = table.fixed_conditions(), model.conditions.geometry
    if "geometry" not in fixed and geometry != "45:0":
        raise table.error(
            f"names no sphere, so it is taken to have geometry 45:0, but the model is for "
            f"{geometry}. If it was measured so, add the column geometry, with {geometry}."
        )
    for note in tolerated_differences(fixed, model.conditions, model.card.assumed, table.error):
        tell(f"{table.source}: {note}")
    solids = {row: ink for row, ink in enumerate(table.inks) if ink and ink != PAPER}
    for ink in dict.fromkeys(solids.values()):
        if find_ink(ink, model.inks) is None:
            raise table.error(
                f"the model knows the inks {', '.join(model.inks)}, but not {ink!r}. "
                "Use one of those names, or train a model with this ink.",
                table.inks.index(ink),
            )
    return solids


def _part(
    model: InkModel,
    table: ink_table.InkTable,
    rows: list[int],
    coming: Future[InkAnswer],
    tell: Progress,
) -> Part:
    answer, count = coming.result(), len(table.inks)
    added: Arrays = {
        **{name: np.full(count, np.nan) for name in ("pred_density", "pred_de", "error_bound")},
        "in_domain": np.full(count, False),
    }
    added["pred_density"][rows] = answer.density.round(DECIMALS)
    added["pred_de"][rows] = answer.de_left.round(DECIMALS)
    added["error_bound"][rows] = answer.error_bound.round(DECIMALS)
    added["in_domain"][rows] = answer.in_domain
    if (answer.at_window | answer.flat).any():
        tell("Some predictions stop short: far beyond the training, or more ink barely helps.")
    if table.file is not None:
        return Part(own_columns(table.file), added, len(rows))
    lab = lab_of(table.readings, model.conditions).round(DECIMALS)
    return Part({"ink": table.inks, **dict(zip("Lab", lab.T, strict=True))}, added, len(rows))


def _explained(
    model: InkModel, solids: ink_table.InkSolids, seed: int, tell: Progress
) -> Iterator["Explanation"]:
    from chromaloop.inference.study.explanation import explain
    from chromaloop.inference.study.protocols import ink_dataset

    def densities(ink: str, lab: Floats) -> Floats:
        return model.predict([ink] * len(lab), lab).density[:, None]

    every, _ = _series(solids)
    if unknown := [each.name for each in every if find_ink(each.name, model.inks) is None]:
        raise solids.table.error(
            f"the model knows the inks {', '.join(model.inks)}, but not {unknown[0]!r}. "
            "Give the table that it was trained on."
        )
    for series in every:
        tell(f"Explaining ink {series.name}")
        data = ink_dataset(series, solids.conditions)
        yield explain(series.name, data, partial(densities, series.name), seed)


def _series(solids: ink_table.InkSolids) -> tuple[list["Series"], "Bench"]:
    from chromaloop.inference.ink.series import sort_into_series

    with naming(solids.table.error):
        return sort_into_series(solids.inks, solids.readings, solids.conditions, solids.density)


RECIPE = InkRecipe()
