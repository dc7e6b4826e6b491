"""`chromaloop backup`"""

from pathlib import Path
from typing import Annotated

import typer

from chromaloop.console.options import ForceFlag, JobName, SinceOption, StationFile, UntilOption
from chromaloop.console.output import JsonFlag, show_result


def backup(
    station: StationFile,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The ZIP file to write.")],
    job: JobName = None,
    since: SinceOption = None,
    until: UntilOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Save the journal, models, jobs and all that they name. The station may be running."""
    from rich.filesize import decimal

    from chromaloop.firmware_bridge.station.journal.selection import Selection
    from chromaloop.workflows.backup import back_up
    from chromaloop.workflows.machines import load_machine
    from chromaloop.workflows.models.summary import printable

    made = back_up(load_machine(station), out, force, Selection.typed(job, since, until))
    text = (
        f"{out}: {made.entries} journal entries, {len(made.files)} files, "
        f"{decimal(made.size_bytes)}, read back and checked.\n"
    )
    text += (
        f"It is a partial backup, with only the {made.partial}. It serves `report` and `replay`, "
        "but cannot restore the station."
        if made.partial
        else "To restore it, unpack it into an empty folder."
    )
    text += "".join(f"\nLeft out: {printable([each])}" for each in made.left_out)
    show_result(text, {"out": str(out), **made._asdict()}, as_json)
