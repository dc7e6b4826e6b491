"""The Python API. The commands of the same names are thin layers over it.

A table is a file's path, or a dict of columns. Further keywords are the commands' options.
Bad input raises `InputError`. Only training, matching, audits and the reports import
scikit-learn or scipy, and only when they are called.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from chromaloop.colorimetry.conditions import Backing, DensityBase, DensityStatus, Geometry
from chromaloop.config.saving import MODEL, REPORT, save_bytes, saving
from chromaloop.drivers.files.names import normalise
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.inference.ink.runtime import InkModel
from chromaloop.inference.model_file import card_recipe
from chromaloop.inference.recipe_names import RECIPES
from chromaloop.inference.runtime import Model
from chromaloop.inference.usefulness import UselessModelWarning, model_warnings
from chromaloop.workflows.keywords import Seed, checked, options_of
from chromaloop.workflows.models.choices import Choices, Wishes
from chromaloop.workflows.models.odd_rows import Screening
from chromaloop.workflows.models.prediction import Arrays, Part, Tally, write_parts
from chromaloop.workflows.models.tables import FileName, TableSource
from chromaloop.workflows.progress import Progress, quietly
from chromaloop.workflows.recipes.recipe import Match, check_method, check_wishes, find_recipe

if TYPE_CHECKING:
    from chromaloop.workflows.audit.result import Audit
    from chromaloop.workflows.grading.cloth import ClothGrading
    from chromaloop.workflows.grading.sheet_grades import SheetGrades, SideGrades
    from chromaloop.workflows.models.odd_rows import OddRow
    from chromaloop.workflows.models.studies import Findings
    from chromaloop.workflows.models.targets import Target
else:  # `checked` needs these names, and importing them would be slow
    Audit = ClothGrading = Findings = OddRow = SheetGrades = SideGrades = Target = Any

AnyModel = Model | InkModel


@checked
def train(
    recipe: str,
    table: TableSource,
    out: FileName | None = None,
    *,
    method: str = "hybrid",
    seed: Seed = 0,
    force: bool = False,
    drop_inconsistent: bool = False,
    on_inconsistent: Callable[[Sequence["OddRow"]], None] = lambda rows: None,
    progress: Progress = quietly,
    **choices: Any,
) -> AnyModel:
    """Fits and validates a model, and saves it if `out` is given. Its `card` has the errors.

    `on_inconsistent` gets the rows, if any, that contradict others with near-equal inputs.
    A model that is no better than the table's mean comes with a `UselessModelWarning`.
    """
    screening = Screening(drop_inconsistent, on_inconsistent, progress)
    chosen = options_of(Choices, choices)
    outputs = [] if out is None else [(Path(out), MODEL)]
    with saving(outputs, force, [table, choices.get("stock")]) as drafts, _one_thread():
        found = find_recipe(recipe, chosen)
        check_method(found, method)
        content = found.train(table, chosen, method, seed, screening)
        name = Path(out or f"{recipe}.onnx").name
        model = found.model_type.from_bytes(content, name)
        for text in model_warnings(model.card):
            warnings.warn(text, UselessModelWarning, stacklevel=5)  # past `checked`
        for draft in drafts.values():
            save_bytes(draft, content)
    return model


@checked
def load(model: FileName | AnyModel) -> AnyModel:
    if not isinstance(model, str | PathLike):
        return model
    recipe = card_recipe(Path(model))  # `Model` refuses one that is not in the registry
    return (find_recipe(recipe).model_type if recipe in RECIPES else Model).load(Path(model))


@checked
def predict(
    model: FileName | AnyModel,
    table: TableSource,
    *,
    stock: TableSource | None = None,
    progress: Progress = quietly,
    **reading: Any,
) -> Arrays:
    """The table's `id`, if it has one, and the columns that the command adds."""
    options = options_of(ReadOptions, reading)
    parts = [
        {name: cells for name, cells in part.given.items() if normalise(name) == "SAMPLE_ID"}
        | part.added
        for part in _predicted(load(model), table, stock, options, progress)
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@checked
def predict_to_csv(
    model: FileName | AnyModel,
    table: TableSource,
    out: FileName,
    *,
    stock: TableSource | None = None,
    force: bool = False,
    progress: Progress = quietly,
    **reading: Any,
) -> Tally:
    """Copies the table with the added columns, in constant memory."""
    options = options_of(ReadOptions, reading)
    return write_parts(
        Path(out),
        lambda: _predicted(load(model), table, stock, options, progress),
        progress,
        force,
        model,
        table,
        stock,
    )


@checked
def match(
    model: FileName | AnyModel, target: "Target", *, progress: Progress = quietly, **wishes: Any
) -> Match:
    """The inputs that come nearest a colour or some properties. See its `reached`."""
    loaded, wished = load(model), options_of(Wishes, wishes)
    recipe = find_recipe(loaded.card.recipe)
    check_wishes(recipe, wished)
    return recipe.match(loaded, target, wished, progress)


@checked
def compare(
    recipe: str,
    table: TableSource,
    out: FileName | None = None,
    *,
    max_rows: Annotated[int, Field(ge=20)] | None = None,
    seed: Seed = 0,
    force: bool = False,
    progress: Progress = quietly,
    **choices: Any,
) -> "Findings":
    """Tests our methods and the published ones on the same folds. `out` is an HTML report."""
    from chromaloop.workflows.models.studies import compared

    chosen = options_of(Choices, choices)
    with _one_thread():
        return _reported(
            lambda: compared(recipe, table, chosen, seed, max_rows, progress),
            out,
            force,
            table,
            chosen.stock,
        )


@checked
def explain(
    model: FileName | AnyModel,
    table: TableSource,
    out: FileName | None = None,
    *,
    stock: TableSource | None = None,
    seed: Seed = 0,
    force: bool = False,
    progress: Progress = quietly,
    **reading: Any,
) -> "Findings":
    """Correlations, SHAP values and a mixture's gamut. `out` is an HTML report."""
    from chromaloop.workflows.models.studies import explained

    chosen = Choices(stock=stock, **asdict(options_of(ReadOptions, reading)))
    return _reported(
        lambda: explained(load(model), table, chosen, seed, progress),
        out,
        force,
        model,
        table,
        stock,
    )


@checked
def audit(
    pairs: TableSource,
    out: FileName | None = None,
    *,
    cleaned: FileName | None = None,
    removed: FileName | None = None,
    neighbours: FileName | None = None,
    force: bool = False,
    progress: Progress = quietly,
    **settings: Any,
) -> "Audit":
    """STRESS and inconsistent judgements; or a tolerance, from passes and fails.

    `out` is an HTML report, and the other three files are CSV.
    """
    from chromaloop.workflows.audit.auditing import Settings, audited

    named = {"out": out, "cleaned": cleaned, "removed": removed, "neighbours": neighbours}
    outputs = {option: Path(name) for option, name in named.items() if name is not None}
    return audited(pairs, options_of(Settings, settings), outputs, progress, force)


@checked
def grade(
    files: FileName | Sequence[FileName],
    out: FileName | None = None,
    *,
    aim: FileName | None = None,
    job: FileName | None = None,
    station: FileName | None = None,
    side: Literal["front", "back"] | None = None,
    status: DensityStatus | None = None,
    density_base: DensityBase | None = None,
    backing: Backing | None = None,
    geometry: Geometry | None = None,
    force: bool = False,
    **reading: Any,
) -> "SheetGrades | SideGrades":
    """Judges measured sheets against an aim or a job. See its `passed`. `out` is a folder."""
    from chromaloop.workflows.grading.sheets import grade_sheets

    places = _paths(files)
    measured = {
        "status": status,
        "density_base": density_base,
        "backing": backing,
        "geometry": geometry,
    }
    grades = grade_sheets(
        places,
        None if aim is None else str(aim),
        None if job is None else Path(job),
        options_of(ReadOptions, reading),
        measured,
        None if station is None else Path(station),
        side,
    )
    if out is not None:
        grades.save(Path(out), force, *places)
    return grades


@checked
def grade_cloth(
    files: FileName | Sequence[FileName],
    standard: FileName,
    out: FileName | None = None,
    *,
    job: FileName | None = None,
    force: bool = False,
    **options: Any,
) -> "ClothGrading":
    """Grades measured cloth against its standards. See its `passed`. `out` is a folder."""
    from chromaloop.workflows.grading.cloth import ClothOptions, grade_cloth_files
    from chromaloop.workflows.reports.loom_job import cloth_report

    job_file, chosen = None if job is None else Path(job), options_of(ClothOptions, options)
    grading = grade_cloth_files(_paths(files), Path(standard), job_file, chosen)
    if out is not None:
        cloth_report(grading).save(Path(out), force, *_paths(files), *grading.inputs)
    return grading


@checked
def simulate_table(
    recipe: str, rows: Annotated[int, Field(ge=1, le=1_000_000)] | None = None, seed: Seed = 0
) -> Arrays:
    """An example to try a recipe on. Each row's `id` says that it is simulated."""
    from chromaloop.workflows.models.examples import example_table

    return example_table(recipe, rows, seed)


def _paths(files: FileName | Sequence[FileName]) -> list[Path]:
    return list(map(Path, [files] if isinstance(files, str | PathLike) else files))


def _predicted(
    model: AnyModel,
    table: TableSource,
    stock: TableSource | None,
    options: ReadOptions,
    progress: Progress,
) -> Iterator[Part]:
    chosen, tell_once = Choices(stock=stock, **asdict(options)), cache(progress)
    return find_recipe(model.card.recipe, chosen).predict(model, table, chosen, tell_once)


def _one_thread() -> AbstractContextManager[object]:
    """Limits BLAS to one thread: on small matrices, numpy's and scipy's only block each other."""
    from threadpoolctl import threadpool_limits

    limits: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limits


def _reported(
    study: Callable[[], "Findings"], out: FileName | None, force: bool, *inputs: object
) -> "Findings":
    with saving([] if out is None else [(Path(out), REPORT)], force, inputs) as drafts:
        found = study()
        for draft in drafts.values():
            save_bytes(draft, found.page.html())
    return found
