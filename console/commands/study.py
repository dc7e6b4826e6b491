"""`chromaloop compare` and `chromaloop explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chromaloop.console import table_options
from chromaloop.console.option_groups import with_option_groups
from chromaloop.console.options import ForceFlag
from chromaloop.console.output import JsonFlag, show_result, tell

if TYPE_CHECKING:
    from chromaloop.workflows.models.studies import Findings

ReportOption = Annotated[Path, typer.Option(metavar="REPORT", help="The HTML file to write.")]


@with_option_groups
def compare(
    recipe: table_options.RecipeArgument,
    table: table_options.TableArgument,
    out: ReportOption,
    max_rows: Annotated[
        int | None,
        typer.Option(min=20, help="A longer table is sampled. Default: 2000; for each ink, 150."),
    ] = None,
    *,
    training: table_options.Training,
    reading: table_options.Reading,
    seed: table_options.SeedOption = 0,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Test our methods and the published ones on the same folds."""
    from joblib import parallel_config

    from chromaloop.console import api

    with parallel_config(n_jobs=-1):
        found = api.compare(
            recipe,
            table,
            out,
            max_rows=max_rows,
            seed=seed,
            force=force,
            progress=tell,
            **training,
            **reading,
        )
    _show(found, out, as_json)


@with_option_groups
def explain(
    model: table_options.ModelArgument,
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="Measurements, such as it was trained on.")
    ],
    out: ReportOption,
    stock: table_options.StockOption = None,
    *,
    reading: table_options.Reading,
    seed: table_options.SeedOption = 0,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what a model's answers depend on: correlations, SHAP values and a mixture's gamut."""
    from chromaloop.console import api

    found = api.explain(
        model, table, out, stock=stock, seed=seed, force=force, progress=tell, **reading
    )
    _show(found, out, as_json)


def _show(found: "Findings", out: Path, as_json: bool) -> None:
    show_result(f"{found.text}\nReport: {out}", {"report": str(out), **found.fields}, as_json)


COMMANDS = (compare, explain)
