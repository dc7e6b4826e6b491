"""`chromaloop grade`."""

from pathlib import Path
from typing import Annotated, TypedDict

import typer

from chromaloop.colorimetry.conditions import Backing, DensityBase, DensityStatus, Geometry
from chromaloop.console.commands.grade_cloth import Cloth, grade_cloth, is_cloth
from chromaloop.console.option_groups import with_option_groups
from chromaloop.console.options import ForceFlag, JobFile, SideOption
from chromaloop.console.output import JsonFlag, show_result
from chromaloop.console.table_options import Reading
from chromaloop.drivers.files.options import ReadOptions

AimOption = Annotated[
    str | None,
    typer.Option(
        "--aim", metavar="AIM", help="FOGRA51 or the like, a characterisation file or a profile."
    ),
]


def _measured(what: str, default: str) -> object:
    return typer.Option(case_sensitive=False, help=f"{what} Default: the file's, else {default}.")


class Measured(TypedDict):
    """How the sheets were measured."""

    status: Annotated[DensityStatus | None, _measured("Density status.", "T")]
    density_base: Annotated[DensityBase | None, _measured("Density's zero.", "absolute")]
    backing: Annotated[Backing | None, _measured("What lay under the sheet.", "white")]
    geometry: Annotated[Geometry | None, _measured("A sphere with the gloss is di:8.", "45:0")]


@with_option_groups
def grade(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Measurement files, or folders of them.")
    ],
    aim: AimOption = None,
    job: JobFile = None,
    station: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A press's station file, for its zones and colour bar."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the report in this folder.")
    ] = None,
    side: SideOption = None,
    *,
    measured: Measured,
    cloth: Cloth,
    reading: Reading,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Judge measured sheets or cloth with no station. Exit 1 means a fail."""
    if is_cloth(cloth, aim=aim, station=station, side=side, **measured):
        raise typer.Exit(0 if grade_cloth(files, job, out, cloth, reading, force, as_json) else 1)

    from chromaloop.workflows.grading.sheets import grade_sheets

    grades = grade_sheets(files, aim, job, ReadOptions(**reading), measured, station, side)
    written = list(map(str, grades.save(out, force, *files))) if out else []
    fields = grades.fields | {"files": written} if as_json else {}
    show_result("\n".join([grades.text, *written]), fields, as_json)
    raise typer.Exit(0 if grades.passed else 1)
