"""`chromaloop simulate manual`, `modbus`, `opcua` and `sheet`."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chromaloop.config.errors import InputError
from chromaloop.console.commands.simulate import (
    LinkOption,
    PortOption,
    SeedOption,
    SpectraOption,
    listed_inks,
    named_inks,
    until_stopped,
)
from chromaloop.console.options import ForceFlag, StationFile
from chromaloop.console.output import JsonFlag, show_result, tell
from chromaloop.console.table_options import EncodingOption

if TYPE_CHECKING:
    from chromaloop.config.station import Station
    from chromaloop.simulators.opcua.press import OpcuaPress
    from chromaloop.simulators.press.inks import Ink
    from chromaloop.simulators.press.machine import SimulatedPress
    from chromaloop.simulators.press.modbus import ModbusPress

presses = typer.Typer(rich_markup_mode=None)

_TICK_S = 0.05
_FOLLOW_S = 0.1
_STATION_HELP = "Take the size, inks and scans' folder from this file, and follow its station."

SpeedOption = Annotated[int, typer.Option(min=1000, max=25_000, help="Sheets per hour.")]
TimeLapseOption = Annotated[
    int, typer.Option(min=1, max=1000, help="Run this many times faster than real time.")
]
ScansOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save scans here, for the folder instrument.")
]
ScanEveryOption = Annotated[int, typer.Option(min=1, metavar="SHEETS")]


@presses.command()
def manual(
    station: StationFile,
    every: Annotated[
        float, typer.Option(min=0, max=3600, metavar="SECONDS", help="Time to print and scan.")
    ] = 3,
    spectra: SpectraOption = None,
    encoding: EncodingOption = None,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """A press with no link, and an operator who makes the moves that you approve."""
    from chromaloop.config.station import load_station
    from chromaloop.console.simulation.press_crew import ManualCrew

    settings = load_station(station)
    if not settings.press.is_manual:
        other = "opcua" if settings.press.driver == "opcua" else "modbus"
        raise InputError(
            f'{station}: this press has a link. Set driver = "manual", or use `simulate {other}`.'
        )
    if not (folder := _scan_folder(settings)):
        raise InputError(
            f'{station}: the simulated scanner saves files. Set [instrument] driver = "folder".'
        )
    inks, zones = partial(named_inks, chart=spectra, encoding=encoding), settings.press.zones
    press = _press_out_of_colour(inks(settings.press.inks), zones, seed)
    crew = ManualCrew(settings, press, inks, folder, seed)
    with until_stopped():
        show_result(
            f"Simulated manual press with {' '.join(settings.press.inks)} and {zones} zones. "
            "It prints while the station runs.",
            {"simulated": True, "zones": zones, "scans": str(folder)},
            as_json,
        )
        while True:
            crew.work(every)
            time.sleep(_FOLLOW_S)


@presses.command()
def modbus(
    station: Annotated[Path | None, typer.Argument(metavar="[STATION]", help=_STATION_HELP)] = None,
    port: PortOption = 5020,
    link: LinkOption = None,
    zones: Annotated[int | None, typer.Option(min=1, max=64, help="Default: 4.")] = None,
    inks: Annotated[
        str | None, typer.Option(help="In unit order. Default: K,C,M,Y. Any other is a spot ink.")
    ] = None,
    spectra: SpectraOption = None,
    encoding: EncodingOption = None,
    speed: SpeedOption = 12_000,
    time_lapse: TimeLapseOption = 1,
    scans: ScansOption = None,
    scan_every: ScanEveryOption = 25,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """A press that starts out of colour, on Modbus TCP or, with --link, RTU."""
    from chromaloop.config.station import load_station
    from chromaloop.simulators.press.modbus import ModbusPress

    inks_named = partial(named_inks, chart=spectra, encoding=encoding)
    if settings := station and load_station(station):
        if zones or inks is not None:
            raise InputError(f"{station} gives the zones and inks. Leave out --zones and --inks.")
        if settings.press.driver == "opcua":
            raise InputError(f"{station}: this press is on OPC UA. Use `simulate opcua`.")
        units, zones = inks_named(settings.press.inks), settings.press.zones
    else:
        units = listed_inks("K,C,M,Y" if inks is None else inks, spectra, encoding)
    press = _press_out_of_colour(units, zones or 4, seed, speed)
    console = ModbusPress(press, port=port, rtu=link is not None, symlink=link)
    _print_on(console, settings or None, inks_named, scans, time_lapse, scan_every, seed, as_json)


@presses.command()
def opcua(
    station: StationFile,
    spectra: SpectraOption = None,
    encoding: EncodingOption = None,
    speed: SpeedOption = 12_000,
    time_lapse: TimeLapseOption = 1,
    scans: ScansOption = None,
    scan_every: ScanEveryOption = 25,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """A press that starts out of colour, on OPC UA at the station file's url."""
    from chromaloop.config.station import load_station
    from chromaloop.console.simulation.opcua_server import server_for

    settings = load_station(station)
    if settings.press.driver != "opcua":
        raise settings.press.error(
            "driver", 'this simulator is for "opcua". Set that, or use another.'
        )
    server = server_for(settings.press)
    from chromaloop.simulators.opcua.press import OpcuaPress

    inks_named = partial(named_inks, chart=spectra, encoding=encoding)
    press = _press_out_of_colour(inks_named(settings.press.inks), settings.press.zones, seed, speed)
    with until_stopped(), server:
        console = OpcuaPress(press, server)
        _print_on(console, settings, inks_named, scans, time_lapse, scan_every, seed, as_json)


def _print_on(
    console: "ModbusPress | OpcuaPress",
    settings: "Station | None",
    inks_named: "Callable[[Sequence[str]], list[Ink]]",
    scans: Path | None,
    time_lapse: int,
    scan_every: int,
    seed: int,
    as_json: bool,
) -> None:
    """Serves the press, and prints and scans until it is stopped."""
    from chromaloop.console.simulation.press_crew import PressCrew, saving_in, tell_scanned
    from chromaloop.simulators.press.scanner import Scanner, colour_bar, fits_cmyk

    press = console.press
    names, zones = [ink.name for ink in press.inks], press.zones
    # A scan that cannot name its patches has to follow the station's default bar.
    bar = colour_bar(names, zones, full=fits_cmyk(colour_bar(names, zones)))
    scanner = Scanner(press.inks, seed=seed)
    if scans := scans or (_scan_folder(settings) if settings else None):
        with saving_in(scans):
            scans.mkdir(parents=True, exist_ok=True)

    console.has_ductor = bool(settings and settings.press.ductor.pre_inking)
    crew = settings and PressCrew(settings, press, inks_named, scans, seed, console.lock)
    with until_stopped(), console:
        url, coverage = console.url, dict(zip(names, press.coverage_pct.tolist(), strict=True))
        show_result(
            f"Simulated press with {' '.join(names)} and {zones} zones, at {url}",
            {"simulated": True, "url": url, "zones": zones, "coverage_pct": coverage},
            as_json,
        )
        for name, plate in () if crew else coverage.items():
            tell(f"{name}: coverage_pct = {plate}")
        follow_s = 0.0
        for count in _paced(press.sheets_per_hour / 3600 * time_lapse, scan_every):
            if crew and time.monotonic() > follow_s:
                crew.follow()
                follow_s = time.monotonic() + _FOLLOW_S
            console.print_sheets(count)
            if not scans or press.impression % scan_every:
                continue
            if crew:
                crew.scan(console.pull())
            else:
                with saving_in(scans):
                    scanner.drop(scans, console.pull(), bar)
                tell_scanned(press)


@presses.command()
def sheet(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CGATS file to write.")],
    zones: Annotated[int, typer.Option(min=1, max=64)] = 4,
    seed: SeedOption = 0,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """The scanned colour bar of one CMYK sheet, from a press that is not yet in colour."""
    from chromaloop.config.saving import Kind, save_bytes, saving
    from chromaloop.simulators.press.scanner import Scanner, colour_bar

    names = list("KCMY")
    inks = named_inks(names, chart=None, encoding=None)
    press = _press_out_of_colour(inks, zones, seed)
    printed = press.print_sheets(1)[-1]
    text = Scanner(inks, seed=seed).cgats(printed, colour_bar(names, zones, full=True))
    with saving([(out, Kind())], force) as drafts:
        save_bytes(drafts[out], text.encode())
    show_result(
        f"{out}: a simulated sheet with {zones} zones, not a measurement",
        {"simulated": True, "out": str(out), "zones": zones},
        as_json,
    )


def _press_out_of_colour(
    inks: "list[Ink]", zones: int, seed: int, sheets_per_hour: int = 12_000
) -> "SimulatedPress":
    import numpy as np

    from chromaloop.simulators.press.forms import mount_printable_form
    from chromaloop.simulators.press.machine import SimulatedPress

    blank = np.zeros((len(inks), zones))
    press = SimulatedPress(inks, blank, seed=seed, sheets_per_hour=sheets_per_hour)
    mount_printable_form(press, np.ones(len(inks)), seed)
    press.start_badly(1.0, np.random.default_rng(seed))
    return press


def _scan_folder(station: "Station") -> Path | None:
    from chromaloop.drivers.instruments.folder import FolderOptions

    section = station.instrument
    return section.options(FolderOptions).path if section.driver == "folder" else None


def _paced(sheets_per_s: float, scan_every: int) -> Iterator[int]:
    """Counts of sheets to print, by the clock. None runs past a sheet that is to be scanned."""
    start_s, printed = time.monotonic(), 0
    while True:
        due = int((time.monotonic() - start_s) * sheets_per_s) - printed
        if count := min(due, scan_every - printed % scan_every, 100):
            printed += count
            yield count
        else:
            time.sleep(_TICK_S)
