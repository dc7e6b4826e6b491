"""`chromaloop summary`"""

import shutil
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from chromaloop.console.options import ForceFlag, JobName, SinceOption, UntilOption
from chromaloop.console.output import JsonFlag, show_result


def summary(
    stations: Annotated[
        list[Path],
        typer.Argument(metavar="STATION...", help="station.toml files, or their folders."),
    ],
    by: Annotated[
        Literal["job", "day", "shift", "press", "paper"] | None,
        typer.Option(case_sensitive=False, help="Show only this table, or write it as the CSV."),
    ] = None,
    job: JobName = None,
    since: SinceOption = None,
    until: UntilOption = None,
    shifts: Annotated[
        str | None,
        typer.Option(metavar="TIMES", help="When each shift starts. Default: 6:00,14:00,22:00."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also write a page with plots (.html) or a table (.csv)."
        ),
    ] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """List past jobs, and say whether waste is falling: by day, shift, press and paper."""
    from chromaloop.console.terminal.summary_view import summary_text
    from chromaloop.firmware_bridge.station.journal.selection import Selection
    from chromaloop.workflows.machines import refuse_scan_folder
    from chromaloop.workflows.summary.result import Summary
    from chromaloop.workflows.summary.shifts import Shifts
    from chromaloop.workflows.summary.stations import load_machines, read_stations

    selection, starts = Selection.typed(job, since, until), Shifts.typed(shifts)
    machines = load_machines(stations)
    made = Summary(*read_stations(machines, job), starts, selection)
    if out:
        for machine in machines:
            refuse_scan_folder(machine, out.parent)
        made.save(out, by, force, [machine.station.path for machine in machines])
    files = [str(out)] if out else []
    if as_json:
        show_result("", made.fields() | {"files": files}, as_json)
    else:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        show_result("\n\n".join([summary_text(made, by, width), *files]), {}, as_json)
