"""`chromaloop simulate loom`, `seguin`, `toika` and `modbus-loom`."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from chromaloop.console.commands.simulate import LinkOption, PortOption, until_stopped
from chromaloop.console.options import StationFile
from chromaloop.console.output import JsonFlag, show_result, tell

if TYPE_CHECKING:
    from chromaloop.simulators.loom_plc import SimulatedLoomPlc
    from chromaloop.simulators.looms.dobby import SimulatedDobby

looms = typer.Typer(rich_markup_mode=None)

_PLC_PICK_S = _FOLLOW_S = 0.1

ShaftsOption = Annotated[int, typer.Option(min=2, max=32)]
PedalOption = Annotated[
    float, typer.Option(min=0.01, max=3600, metavar="SECONDS", help="Between presses of the pedal.")
]


@looms.command()
def loom(station: StationFile, every: PedalOption = 1, as_json: JsonFlag = False) -> None:
    """A station's loom and its instrument, which reads the cloth that the loom is set to weave."""
    from chromaloop.config.loom import load_loom_station
    from chromaloop.console.simulation.loom_devices import serve_instrument, serve_loom
    from chromaloop.console.simulation.weaver import Weaver
    from chromaloop.simulators.loom_plc import LoomPanel
    from chromaloop.simulators.looms.dobby import SimulatedDobby

    settings = load_loom_station(station)
    drivers = {"loom": settings.loom.driver, "instrument": settings.instrument.driver}
    with until_stopped(), ExitStack() as stack:
        machine = serve_loom(settings.loom, stack)
        place = serve_instrument(settings.instrument, stack)
        plc = machine if isinstance(machine, LoomPanel) else None
        pedal = _pedal(machine) if isinstance(machine, SimulatedDobby) else None
        weaver, spectrum, pedal_s = Weaver(settings, plc), None, 0.0
        title = "Simulated {loom} loom and {instrument} instrument".format_map(drivers)
        show_result(title, {"simulated": True, **drivers}, as_json)
        while True:
            name, spectrum = weaver.new_cloth() or (None, spectrum)
            if spectrum:
                place(spectrum)
            if name:
                tell(f"In place: {name}")
            if plc:
                plc.weave(1)
            if pedal and time.monotonic() > pedal_s:
                pedal_s = time.monotonic() + every
                next(pedal)
            time.sleep(min(_FOLLOW_S, every))


@looms.command()
def seguin(
    link: LinkOption = None,
    shafts: ShaftsOption = 16,
    every: PedalOption = 1,
    as_json: JsonFlag = False,
) -> None:
    """A Seguin dobby loom, with a weaver at its pedal."""
    from chromaloop.simulators.looms.seguin import SimulatedSeguin

    _weave("Seguin loom", SimulatedSeguin(shafts), link, every, as_json)


@looms.command()
def toika(
    link: LinkOption = None,
    shafts: ShaftsOption = 16,
    every: PedalOption = 1,
    as_json: JsonFlag = False,
) -> None:
    """A Toika ES dobby loom, with a weaver at its pedal."""
    from chromaloop.simulators.looms.toika import SimulatedToika

    _weave("Toika ES loom", SimulatedToika(shafts), link, every, as_json)


@looms.command()
def modbus_loom(
    port: PortOption = 5021, link: LinkOption = None, as_json: JsonFlag = False
) -> None:
    """A loom's PLC, on Modbus TCP or, with --link, RTU."""
    from chromaloop.simulators.loom_plc import SimulatedLoomPlc

    plc, said = SimulatedLoomPlc(port=port, rtu=link is not None, symlink=link), ""
    with until_stopped(), plc:
        show_result(f"Simulated loom at {plc.url}", {"simulated": True, "url": plc.url}, as_json)
        while True:
            if (panel := _panel(plc)) != said:
                tell(said := panel)
            time.sleep(_PLC_PICK_S)
            plc.weave(1)


def _weave(
    title: str, loom: "SimulatedDobby", link: LinkOption, every_s: float, as_json: bool
) -> None:
    from chromaloop.simulators.serial_link import SerialLink

    with until_stopped(), SerialLink(loom, symlink=link) as cable:
        found = {"simulated": True, "port": cable.port, "shafts": loom.shafts}
        show_result(f"Simulated {title} with {loom.shafts} shafts at {cable.port}", found, as_json)
        for _press in _pedal(loom):
            time.sleep(every_s)


def _pedal(loom: "SimulatedDobby") -> Iterator[None]:
    """At each step, tells of the lifts since the last one and presses the pedal."""
    told = 0
    while True:
        for lift in loom.lifts[told:]:
            told += 1
            raised = [str(shaft + 1) for shaft in range(loom.shafts) if lift >> shaft & 1]
            tell(f"Lift {told}: shafts {' '.join(raised) or 'none'}")
        loom.pedal()
        yield


def _panel(plc: "SimulatedLoomPlc") -> str:
    with plc.lock:
        settings, report = f"Selector {plc.selector}, {plc.picks_per_cm:g} picks per cm", plc.report
    if not report:
        return f"{settings}. No prediction."
    colour = " ".join(f"{value:.2f}" for value in report.lab)
    if report.difference is None:
        return f"{settings}. Lab {colour}, no target."
    verdict = "pass" if report.passed else "fail"
    return f"{settings}. Lab {colour}, difference {report.difference:.2f}, {verdict}."
