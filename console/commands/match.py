"""`chromaloop match`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from chromaloop.console.option_groups import with_option_groups
from chromaloop.console.output import JsonFlag, show_result, tell
from chromaloop.console.table_options import ModelArgument, SeedOption, StockReading

PerCmOption = Annotated[
    list[float] | None, typer.Option(metavar="PER_CM", help="fabric, yarn. Repeat to try several.")
]


@with_option_groups
def match(
    model: ModelArgument,
    target: Annotated[
        list[str],
        typer.Option(
            metavar="COLOUR|FILE|NAME=VALUE",
            help="Lab like 52,10,-4; hex like 8A5A44; a measurement file; "
            "or properties like upf=max,loading=900:.",
        ),
    ],
    sample: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which sample in the target's file.")
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=LOW:HIGH",
            help="mixture, process: an input's range, or one value. Default: as in training.",
        ),
    ] = None,
    total: Annotated[
        str | None, typer.Option(metavar="LOW:HIGH", help="mixture: the sum of the amounts.")
    ] = None,
    max_ingredients: Annotated[int | None, typer.Option(min=1, help="mixture.")] = None,
    least_dose: Annotated[
        float | None, typer.Option(help="mixture: the least amount. Default: as in training.")
    ] = None,
    step: Annotated[float | None, typer.Option(help="mixture: dose in multiples of this.")] = None,
    cost: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=COST", help="mixture: the cost of a unit of each ingredient."),
    ] = None,
    batch: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=AMOUNT", help="mixture: say what to add to this batch."),
    ] = None,
    measured: Annotated[
        str | None, typer.Option(metavar="COLOUR|FILE", help="mixture: the batch's colour.")
    ] = None,
    measured_sample: Annotated[
        str | None, typer.Option(metavar="NAME", help="mixture: which sample in that file.")
    ] = None,
    stock: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="fabric, yarn: the yarns to choose from.")
    ] = None,
    warp: Annotated[
        str | None, typer.Option(metavar="ID", help="fabric, yarn: the stocked yarn on the loom.")
    ] = None,
    weave: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="fabric, yarn: such as twill_face.")
    ] = None,
    reed: PerCmOption = None,
    picks: PerCmOption = None,
    tolerance: Annotated[float, typer.Option(help="The CIEDE2000 that counts as reached.")] = 1.0,
    top: Annotated[int, typer.Option(min=1, max=100, help="How many answers to list.")] = 5,
    *,
    reading: StockReading,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """Find the formula, yarns, density or settings that reach a target."""
    from chromaloop.console import api
    from chromaloop.workflows.models.summary import printable
    from chromaloop.workflows.recipes.recipe import find_recipe

    loaded = api.load(model)
    found = api.match(
        loaded,
        ",".join(target),
        progress=tell,
        limit=",".join(limit) if limit else None,
        total=total,
        max_ingredients=max_ingredients,
        least_dose=least_dose,
        step=step,
        cost=",".join(cost) if cost else None,
        batch=",".join(batch) if batch else None,
        measured=measured,
        measured_sample=measured_sample,
        sample=sample,
        stock=stock,
        warp=warp,
        weave=weave,
        reed=reed,
        picks=picks,
        tolerance=tolerance,
        top=top,
        seed=seed,
        **reading,
    )
    verdict = (
        "The model puts the target within reach."
        if found.reached
        else "The target is OUT OF REACH. This is the nearest that was found."
    )
    lines = find_recipe(loaded.card.recipe).match_lines(found)
    show_result(printable([verdict, *lines]), asdict(found), as_json)
