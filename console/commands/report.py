"""`chromaloop report`"""

from pathlib import Path
from typing import Annotated

import typer

from chromaloop.console.options import ForceFlag, SideOption, StationFile
from chromaloop.console.output import JsonFlag, show_result


def report(
    station: StationFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the files in.")],
    job: Annotated[
        str | None, typer.Option(metavar="NAME", help="The job's name. Default: the last job.")
    ] = None,
    side: SideOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a job's colour report from the journal: a page to print, and CSV, CGATS, CxF, XJDF."""
    from chromaloop.workflows.machines import load_machine, refuse_scan_folder
    from chromaloop.workflows.reports.job import for_json

    machine = load_machine(station)
    refuse_scan_folder(machine, out)
    made, damage = machine.report(job, side)
    files = list(map(str, made.save(out, force, station)))
    fields = {name: for_json(value) for name, value in made.figures.items()}
    text = "\n".join(filter(None, [made.summary, damage, *files]))
    show_result(text, fields | {"damage": damage, "files": files}, as_json)
