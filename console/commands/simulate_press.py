"""`chromaloop simulate manual`, `modbus` and `sheet`."""

import time
from collections.abc import Iterator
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
    from chromaloop.simulators.press.inks import Ink
    from chromaloop.simulators.press.machine import SimulatedPress

presses = typer.Typer(rich_markup_mode=None)

_TICK_S = 0.05
_FOLLOW_S = 0.1
_STATION_HELP = "Take the size, inks and scans' folder from this file, and follow its station."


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
        raise InputError(
            f'{station}: this press has a link. Set driver = "manual", or use `simulate modbus`.'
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
    speed: Annotated[int, typer.Option(min=1000, max=25_000, help="Sheets per hour.")] = 12_000,
    time_lapse: Annotated[
        int, typer.Option(min=1, max=1000, help="Run this many times faster than real time.")
    ] = 1,
    scans: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save scans here, for the folder instrument.")
    ] = None,
    scan_every: Annotated[int, typer.Option(min=1, metavar="SHEETS")] = 25,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """A press that starts out of colour, on Modbus TCP or, with --link, RTU."""
    from chromaloop.config.station import load_station
    from chromaloop.console.simulation.press_crew import PressCrew, saving_in, tell_scanned
    from chromaloop.simulators.press.modbus import ModbusPress
    from chromaloop.simulators.press.scanner import Scanner, colour_bar, fits_cmyk

    inks_named = partial(named_inks, chart=spectra, encoding=encoding)
    if settings := station and load_station(station):
        if zones or inks is not None:
            raise InputError(f"{station} gives the zones and inks. Leave out --zones and --inks.")
        units, zones = inks_named(settings.press.inks), settings.press.zones
        scans = scans or _scan_folder(settings)
    else:
        units = listed_inks("K,C,M,Y" if inks is None else inks, spectra, encoding)
    names, zones = [ink.name for ink in units], zones or 4
    press = _press_out_of_colour(units, zones, seed, speed)
    # A scan that cannot name its patches has to follow the station's default bar.
    bar = colour_bar(names, zones, full=fits_cmyk(colour_bar(names, zones)))
    scanner = Scanner(units, seed=seed)
    if scans:
        with saving_in(scans):
            scans.mkdir(parents=True, exist_ok=True)

    server = ModbusPress(press, port=port, rtu=link is not None, symlink=link)
    server.has_ductor = bool(settings and settings.press.ductor.pre_inking)
    crew = settings and PressCrew(settings, press, inks_named, scans, seed, server.lock)
    with until_stopped(), server:
        coverage_by_ink = dict(zip(names, press.coverage_pct.tolist(), strict=True))
        show_result(
            f"Simulated press with {' '.join(names)} and {zones} zones, at {server.url}",
            {"simulated": True, "url": server.url, "zones": zones, "coverage_pct": coverage_by_ink},
            as_json,
        )
        for name, plate in () if crew else coverage_by_ink.items():
            tell(f"{name}: coverage_pct = {plate}")
        follow_s = 0.0
        for count in _paced(speed / 3600 * time_lapse, scan_every):
            if crew and time.monotonic() > follow_s:
                crew.follow()
                follow_s = time.monotonic() + _FOLLOW_S
            server.print_sheets(count)
            if not scans or press.impression % scan_every:
                continue
            if crew:
                crew.scan(server.pull())
            else:
                with saving_in(scans):
                    scanner.drop(scans, server.pull(), bar)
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
