"""The options of `chromaloop grade` that are for cloth, and what it does with them."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import typer

from chromaloop.colorimetry.conditions import Illuminant
from chromaloop.config.errors import InputError
from chromaloop.config.messages import named
from chromaloop.console.output import show_result
from chromaloop.console.table_options import Reading


def _cloth(help_text: str, metavar: str | None = None) -> object:
    return typer.Option(metavar=metavar, case_sensitive=False, help=f"Cloth: {help_text}")


class Cloth(TypedDict):
    standard: Annotated[Path | None, _cloth("the file of its standards.", "FILE")]
    sample: Annotated[str | None, _cloth("which standard, if the file has several.", "NAME")]
    formula: Annotated[Literal["CMC", "CIEDE2000"] | None, _cloth("the job's, else CMC.")]
    lc: Annotated[str | None, _cloth("CMC's weights. Default: the job's, else 2:1.", "L:C")]
    tolerance: Annotated[float | None, _cloth("the limit. Default: the job's, else 1.", "DE")]
    block: Annotated[float | None, _cloth("a 555 step. Default: the job's, else 0.5.", "WIDTH")]
    illuminant: Annotated[Illuminant | None, _cloth("that of a file's Lab, else D65.")]
    observer: Annotated[Literal["2", "10"] | None, _cloth("that of a file's Lab, else 10.")]


def is_cloth(cloth: Cloth, **for_sheets: object) -> bool:
    """Whether cloth is to be graded. An option of the other kind is refused."""
    has_standard = cloth["standard"] is not None
    for name, value in (for_sheets if has_standard else cloth).items():
        if value is not None:
            kind, remedy = ("sheets", "Leave out") if has_standard else ("cloth", "Give")
            raise InputError(named(name) + f" is for {kind}. {remedy} --standard, or drop it.")
    return has_standard


def grade_cloth(
    files: list[Path],
    job: Path | None,
    out: Path | None,
    cloth: Cloth,
    reading: Reading,
    force: bool,
    as_json: bool,
) -> bool:
    """Shows the grades, and tells whether all pass."""
    from chromaloop.console.terminal.cloth_grades import cloth_text
    from chromaloop.workflows.grading.cloth import ClothOptions, grade_cloth_files

    given: dict[str, Any] = {**cloth, **reading}
    given["observer"] = given["observer"] and int(given["observer"])
    standard = given.pop("standard")
    grading = grade_cloth_files(files, standard, job, ClothOptions(**given))
    written: list[str] = []
    if out is not None:
        from chromaloop.workflows.reports.loom_job import cloth_report

        written = list(map(str, cloth_report(grading).save(out, force, *files, *grading.inputs)))
    if as_json:
        show_result("", grading.fields() | {"files": written}, as_json)
    else:
        typer.echo("\n".join([cloth_text(grading, sys.stdout.isatty()), *written]))
    return grading.passed
