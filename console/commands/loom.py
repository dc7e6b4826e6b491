"""`chromaloop loom`: the weaver's steps, on a running station."""

from pathlib import Path
from typing import Annotated, Literal, TypedDict

import typer

from chromaloop.config.errors import InputError
from chromaloop.console.option_groups import with_option_groups
from chromaloop.console.options import ForceFlag, StationFile, refuse_together
from chromaloop.console.output import JsonFlag
from chromaloop.console.table_options import EncodingOption, Reading

loom = typer.Typer(help="The weaver's steps, on a running loom station.", no_args_is_help=True)

Number = Annotated[int, typer.Argument(metavar="N")]


class Source(TypedDict):
    """Where a colour comes from, if not from the instrument."""

    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A file that holds the colour.")
    ]
    lab: Annotated[str | None, typer.Option(metavar="L,a,b", help="The colour, or its hex.")]
    sample: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which sample, if the file holds several.")
    ]


@loom.command()
@with_option_groups
def yarn(
    station: StationFile,
    role: Annotated[Literal["warp", "weft"], typer.Argument(case_sensitive=False)],
    stock: Annotated[str | None, typer.Option(metavar="ID", help="Take it from the stock.")] = None,
    name: Annotated[str | None, typer.Option(help="For the cone that is measured.")] = None,
    colour: Annotated[int | None, typer.Option(help="Which of a draft's colours it is.")] = None,
    *,
    source: Source,
    reading: Reading,
    as_json: JsonFlag = False,
) -> None:
    """Step 1: measure the warp or weft cone, or pick it from the stock."""
    refuse_together(stock=stock, name=name)
    for key, value in {**source, **reading}.items():
        refuse_together(stock=stock, **{key: value})
    found = None if stock else _colour(station, f"the {role} cone", source, reading)
    name = stock or name or source["sample"]
    _step(station, as_json, action=role, name=name, number=colour, colour=found)


@loom.command()
def draft(
    station: StationFile,
    source: Annotated[
        str, typer.Argument(metavar="WIF|WEAVE", help="A file, or plain, twill_face...")
    ],
    picture: Annotated[Path | None, typer.Option(help="Save the cloth as a PNG.")] = None,
    save: Annotated[Path | None, typer.Option(help="Save a WIF with the measured colours.")] = None,
    force: ForceFlag = False,
    encoding: EncodingOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Step 2: load a draft or name a weave, and predict the cloth."""
    from chromaloop.console.draft_files import load_draft

    load_draft(station, source, picture, save, force, encoding, as_json)


@loom.command()
@with_option_groups
def target(
    station: StationFile,
    measure: Annotated[bool, typer.Option("--measure", help="Measure the standard.")] = False,
    *,
    source: Source,
    reading: Reading,
    as_json: JsonFlag = False,
) -> None:
    """Step 3: rank stocked wefts, weaves and densities against a target, by default the last."""
    refuse_together(lab=source["lab"], measure=measure)
    if measure and source["file"]:
        raise InputError("A file and --measure do not go together. Leave one out.")
    colour = None
    if measure or source["file"] or source["lab"] is not None:
        colour = _colour(station, "the standard", source, reading, is_standard=True)
    elif given := [key for key, value in {**source, **reading}.items() if value]:
        raise InputError(f"--{given[0]} is for a file. Name one, or leave it out.")
    _step(station, as_json, action="target", colour=colour)


@loom.command()
def choose(station: StationFile, option: Number, as_json: JsonFlag = False) -> None:
    """Take one of the ranked options."""
    _step(station, as_json, action="choose", number=option)


@loom.command()
def density(
    station: StationFile,
    picks: Annotated[float, typer.Argument(min=0.5, max=300, metavar="PICKS_PER_CM")],
    as_json: JsonFlag = False,
) -> None:
    """Set the pick density, within the job's limits."""
    _step(station, as_json, action="density", picks_per_cm=picks)


@loom.command()
def send(
    station: StationFile,
    selector: Annotated[
        int | None, typer.Option(help="A PLC loom's selector for the weft.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Save a manual loom's ticket, as an .html page to print.")
    ] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Step 4: send the draft to a dobby or the settings to a PLC, or get a manual loom's ticket."""
    from chromaloop.config.loom import load_loom_station
    from chromaloop.console.loom_ticket import issue_ticket

    if (settings := load_loom_station(station)).loom.is_manual:
        if selector is not None:
            raise InputError(f"--selector is for a PLC loom, and {station} has none. Leave it out.")
        issue_ticket(settings, out, force, as_json)
    elif out:
        raise InputError(f"--out is for a manual loom, and {station} has a link. Leave it out.")
    else:
        _step(station, as_json, action="send", number=selector)


@loom.command()
def confirm(station: StationFile, as_json: JsonFlag = False) -> None:
    """Say that you have made the changes that the loom cannot be sent."""
    _step(station, as_json, action="confirm")


@loom.command()
def pick(
    station: StationFile,
    last: Annotated[int | None, typer.Argument(metavar="N", help="The last pick woven.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Confirm a dobby's last pick, or jump to another."""
    _step(station, as_json, action="pick", number=last)


@loom.command()
def resume(station: StationFile, as_json: JsonFlag = False) -> None:
    """Lift a hold. A dobby that is waiting for a pick gets it at once."""
    _step(station, as_json, action="resume")


@loom.command()
@with_option_groups
def cloth(
    station: StationFile,
    name: Annotated[str | None, typer.Option(help="Of the roll or swatch.")] = None,
    picks: Annotated[
        float | None, typer.Option(min=0.5, max=300, help="Its density, if not the present one.")
    ] = None,
    *,
    source: Source,
    reading: Reading,
    as_json: JsonFlag = False,
) -> None:
    """Step 5: measure the woven cloth: grade it, learn the lot, and propose a correction."""
    colour, name = _colour(station, "the cloth", source, reading), name or source["sample"]
    _step(station, as_json, action="cloth", name=name, picks_per_cm=picks, colour=colour)


@loom.command()
def keep(station: StationFile, as_json: JsonFlag = False) -> None:
    """Say that a doubtful reading is right, so that it is learnt from."""
    _step(station, as_json, action="keep")


@loom.command()
def withdraw(
    station: StationFile,
    number: Annotated[int | None, typer.Argument(metavar="N", help="The cloth's number.")] = None,
    name: Annotated[str | None, typer.Option(help="The name that you gave its roll.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Take back a measurement of this lot, by default the last, and all that it taught."""
    _step(station, as_json, action="withdraw", number=number, name=name)


@loom.command()
@with_option_groups
def identify(
    station: StationFile, *, source: Source, reading: Reading, as_json: JsonFlag = False
) -> None:
    """Measure an unknown cloth of this warp and weave, and name the nearest stocked wefts."""
    colour = _colour(station, "the unknown cloth", source, reading)
    _step(station, as_json, action="identify", colour=colour)


def _step(station: Path, as_json: bool, **fields: object) -> None:
    from chromaloop.config.loom import load_loom_station
    from chromaloop.console.operator import operate
    from chromaloop.workflows.weaving import checked_fields

    operate(load_loom_station(station), as_json, **checked_fields(**fields))


def _colour(
    path: Path, what: str, source: Source, reading: Reading, *, is_standard: bool = False
) -> object:
    """Gives the colour that is typed or in a file, or else measures it."""
    from chromaloop.config.loom import load_loom_station
    from chromaloop.console.terminal.keyboard import Keyboard
    from chromaloop.workflows import operating, weaving
    from chromaloop.workflows.typed_colour import typed_lab

    station, lab, file, sample = (
        load_loom_station(path),
        source["lab"],
        source["file"],
        source["sample"],
    )
    conditions = station.measurement.conditions
    if file and lab is not None:
        raise InputError("A file and --lab do not go together. Leave one out.")
    refuse_together(lab=lab, sample=sample)
    if file:
        from chromaloop.drivers.files.options import ReadOptions
        from chromaloop.drivers.files.read import read_table
        from chromaloop.workflows.measuring.filed_colour import colour_in

        table = read_table(file, ReadOptions(**reading))
        return colour_in(table, conditions, sample, is_standard)
    if given := [key for key, value in reading.items() if value]:
        raise InputError(f"--{given[0]} says how to read a file. Name one, or leave it out.")
    if lab is not None:
        return {"lab": typed_lab(lab, conditions, "lab", most_ab=150).tolist()}
    if sample is not None and station.instrument_kind != "folder":
        raise InputError("--sample chooses from a file. Name one, or leave it out.")
    operating.send(station.data_dir)  # a station that is off should not cost a measurement
    keyboard = Keyboard.of_standard_input()
    try:
        return weaving.measure(station, what, keyboard, name=sample, is_standard=is_standard)
    except EOFError:
        raise typer.Exit(1) from None
    finally:
        keyboard.end_line()
