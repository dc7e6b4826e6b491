"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from chromaloop.config.errors import InputError

StationFile = Annotated[Path, typer.Argument(metavar="STATION", help="The station.toml file.")]
JobFile = Annotated[Path | None, typer.Option("--job", metavar="JOB", help="The job.toml file.")]
JobName = Annotated[
    str | None, typer.Option("--job", metavar="NAME", help="Only the job of this name.")
]
SinceOption = Annotated[
    str | None,
    typer.Option(metavar="DATE", help="Only from this day on: 2026-03-31, 2026-03 or yesterday."),
]
UntilOption = Annotated[
    str | None, typer.Option(metavar="DATE", help="Only up to the end of this day or month.")
]
ForceFlag = Annotated[
    bool, typer.Option("--force", help="Replace an existing file, even if what it holds is lost.")
]
SideOption = Annotated[
    Literal["front", "back"] | None,
    typer.Option(case_sensitive=False, help="Only this side, of a job that has two."),
]


def refuse_together(**options: object) -> None:
    """Refuses options given together when one would make the other mean nothing."""
    given = [
        f"--{name}" for name, each in options.items() if each is not None and each is not False
    ]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} do not go together. Leave one out.")
