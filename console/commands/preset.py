"""`chromaloop preset`"""

from pathlib import Path
from typing import Annotated

import typer

from chromaloop.config.errors import InputError
from chromaloop.console.options import ForceFlag, JobFile, StationFile
from chromaloop.console.output import JsonFlag, show_result, tell

_OUT_HELP = "Only write a file: .csv has keys and sweeps, .jdf and .xjdf have zone coverage."
_INSIST_HELP = "Preset the units that are in colour too."


def preset(
    station: StationFile,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=_OUT_HELP)] = None,
    insist: Annotated[bool, typer.Option("--insist", help=_INSIST_HELP)] = False,
    job: JobFile = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Set the keys and sweeps for the job's form. In advise mode, `status` only shows them."""
    from chromaloop.config.station import load_station

    if out:
        from chromaloop.workflows.preset_files import write_preset

        name = write_preset(load_station(station), job, out, force, tell)
        show_result(f"The preset of {name} is in {out}.", {"job": name, "out": str(out)}, as_json)
    elif job or force:
        raise InputError("--job and --force are for writing a file. Name one with --out.")
    else:
        from chromaloop.console.operator import operate

        operate(load_station(station), as_json, action="preset", insist=insist)
