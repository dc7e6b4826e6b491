"""`chromaloop curves`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from chromaloop.console.commands.grade import AimOption, Measured
from chromaloop.console.option_groups import with_option_groups
from chromaloop.console.options import ForceFlag, SideOption
from chromaloop.console.output import JsonFlag, show_result
from chromaloop.console.table_options import Reading
from chromaloop.drivers.files.options import ReadOptions


@with_option_groups
def curves(
    charts: Annotated[
        list[Path],
        typer.Argument(
            metavar="CHART...", help="Measurement files, folders of them, or a station.toml."
        ),
    ],
    aim: AimOption = None,
    job: Annotated[
        str | None,
        typer.Option(
            "--job",
            metavar="JOB",
            help="A job.toml. With a station, the name of a job; by default the last.",
        ),
    ] = None,
    method: Annotated[
        Literal["tvi", "g7", "sctv", "optimal"] | None,
        typer.Option(case_sensitive=False, help="Default: chosen by what the chart has."),
    ] = None,
    plated: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The curves that made the chart's plates.")
    ] = None,
    correct_for_paper: Annotated[
        bool, typer.Option(help="Move the aim's colours to the chart's paper.")
    ] = True,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Curves as .csv, .xml or .xjdf, or a report as .html. Repeatable."
        ),
    ] = None,
    side: SideOption = None,
    *,
    measured: Measured,
    reading: Reading,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Make plate curves that bring tone value and grey balance to an aim."""
    from chromaloop.workflows.curves.result import output_kinds, plate_curves
    from chromaloop.workflows.curves.sources import read_source
    from chromaloop.workflows.reports.job import refuse_measured_folder

    options, paths = ReadOptions(**reading), out or []
    for path, _ in output_kinds(paths):
        refuse_measured_folder(path.parent, charts)
    source = read_source(charts, aim, job, side, options, measured)
    new = plate_curves(
        source, method, correct_for_paper, plated, ReadOptions(encoding=options.encoding)
    )
    new.save(paths, force)
    files = list(map(str, paths))
    text = "\n".join([new.text(with_curves=not paths), *[""] * bool(files), *files])
    show_result(text, new.fields | {"files": files} if as_json else {}, as_json)
