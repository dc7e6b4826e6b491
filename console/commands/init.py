"""`chromaloop init`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from chromaloop.config.saving import make_folder
from chromaloop.config.scaffold import EXAMPLES, station_files, write_files
from chromaloop.console.options import ForceFlag
from chromaloop.console.output import JsonFlag, show_result, tell

_USER_HELP = "The unit's account. By default yours; for root, chromaloop."
_UDEV_HELP = "Write a udev rule for this USB serial port, or VENDOR:PRODUCT[:SERIAL]. Repeatable."
_JSON_KEYS = {".service": "systemd", ".rules": "udev"}


class Machine(StrEnum):
    PRESS = "press"
    LOOM = "loom"


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def init(
    machine: Annotated[
        Machine | None, typer.Argument(case_sensitive=False, help="The kind of machine.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Made if it does not exist.")
    ] = None,
    manual: Annotated[bool, typer.Option("--manual", help="The machine has no link.")] = False,
    driver: Annotated[
        str | None, _option("NAME", "The link: modbus, opcua, seguin or toika.")
    ] = None,
    address: Annotated[str | None, _option("TEXT", "The link's URL or serial port.")] = None,
    instrument: Annotated[str | None, _option("NAME", "Its driver, such as folder.")] = None,
    port: Annotated[str | None, _option("TEXT", "The instrument's serial port.")] = None,
    inks: Annotated[str | None, _option("K,C,M,Y", "The ink in each unit, in order.")] = None,
    densities: Annotated[str | None, _option("INK=D,...", "The spot inks' targets.")] = None,
    zones: Annotated[str | None, _option("N", "The ink keys in each unit.")] = None,
    zone_width_mm: Annotated[str | None, _option("MM", "The width of a zone.")] = None,
    aim: Annotated[str | None, _option("NAME", "The job's aim, such as FOGRA51.")] = None,
    key_scale: Annotated[str | None, _option("N", "A manual console's fully open key.")] = None,
    sweep_scale: Annotated[str | None, _option("N", "A manual console's full sweep.")] = None,
    shafts: Annotated[str | None, _option("N", "A dobby's shafts.")] = None,
    systemd: Annotated[bool, typer.Option("--systemd", help="Write a systemd unit.")] = False,
    user: Annotated[str | None, typer.Option(help=_USER_HELP)] = None,
    udev: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]DEVICE", help=_UDEV_HELP)
    ] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a commented station.toml and job.toml, and a loom's yarns.csv.

    Unless both the machine and DIR are named, it asks for whatever the options leave open.
    Where a station.toml stands already, --systemd and --udev add only their own files.
    """
    from chromaloop.console.starting.next_steps import next_steps
    from chromaloop.console.starting.questions import Interview, ask_folder, ask_station

    if user and not systemd:
        raise typer.BadParameter("it is for the unit. Add --systemd.", param_hint="--user")
    if manual and driver:
        raise typer.BadParameter("it means no link. Leave out --driver.", param_hint="--manual")
    options = {
        "driver": "manual" if manual else driver,
        "address": address,
        "instrument": instrument,
        "port": port,
        "inks": inks,
        "densities": densities,
        "zones": zones,
        "zone_width_mm": zone_width_mm,
        "aim": aim,
        "key_scale": key_scale,
        "sweep_scale": sweep_scale,
        "shafts": shafts,
    }
    interview = Interview(options, asks=folder is None)
    describes_station = interview.asks or bool(interview.options)
    if interview.asks:
        tell("Enter takes the answer in brackets. You can change any of them in the files later.")
    kind = machine.value if machine else interview.choice("machine", "Machine", "press", EXAMPLES)
    answers = ask_station(interview, kind)
    folder = folder or ask_folder(interview, kind, force)
    station_file = folder / "station.toml"
    is_new = describes_station or not ((systemd or udev) and station_file.exists())
    files = station_files(answers) if is_new else {}
    if systemd or udev:
        from chromaloop.workflows.installing import rules_file, unit_file

        files |= unit_file(kind, station_file, user, files.get("station.toml")) if systemd else {}
        files |= rules_file(folder, udev) if udev else {}
    paths = write_files(folder, files, force)
    if is_new and answers.instrument == "folder":
        make_folder(folder / "scans")
    written = {_JSON_KEYS.get(path.suffix, path.stem): str(path) for path in paths}
    show_result("\n".join(written.values()), written, as_json)
    if systemd:
        tell("As root, copy the unit to /etc/systemd/system, then `systemctl enable --now` it.")
    if udev:
        tell("As root, copy the rules to /etc/udev/rules.d, then plug each adapter in again.")
    if is_new:
        tell(next_steps(answers, folder))
