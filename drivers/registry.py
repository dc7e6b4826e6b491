"""From a driver's name in the station file to the driver. Only that one is imported."""

from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import cast

from chromaloop.config.errors import InputError
from chromaloop.config.loom import NO_INSTRUMENT, LoomSection
from chromaloop.config.mistakes import did_you_mean, shown
from chromaloop.config.station import DriverSection, PressSection
from chromaloop.drivers.instruments.contract import Instrument, Scanner, SpotReader, StripReader
from chromaloop.drivers.machines.contract import Press
from chromaloop.drivers.machines.loom_contract import Dobby, Loom, PlcLoom

_INSTRUMENTS = {
    "ce7000a": "chromaloop.drivers.instruments.ce7000a:ColorEye7000A",
    "cm700d": "chromaloop.drivers.instruments.cm700d:Cm700d",
    "color-i5": "chromaloop.drivers.instruments.color_i:ColorI",
    "color-i7": "chromaloop.drivers.instruments.color_i:ColorI",
    "dtp41": "chromaloop.drivers.instruments.dtp41:Dtp41",
    "folder": "chromaloop.drivers.instruments.folder:Folder",
    "spectrolino": "chromaloop.drivers.instruments.spectrolino:Spectrolino",
    "spotread": "chromaloop.drivers.instruments.spotread:Spotread",
    "xrite528": "chromaloop.drivers.instruments.xrite500:Xrite528",
    "xrite530": "chromaloop.drivers.instruments.xrite500:Xrite530",
}
_PRESSES = {
    "manual": "chromaloop.drivers.machines.manual_press:ManualPress",
    "modbus": "chromaloop.drivers.machines.modbus.press:ModbusPress",
    "opcua": "chromaloop.drivers.machines.opcua.press:OpcuaPress",
}
_LOOMS = {
    "manual": "chromaloop.drivers.machines.manual_loom:ManualLoom",
    "modbus": "chromaloop.drivers.machines.modbus.loom:ModbusLoom",
    "opcua": "chromaloop.drivers.machines.opcua.loom:OpcuaLoom",
    "seguin": "chromaloop.drivers.machines.seguin:Seguin",
    "toika": "chromaloop.drivers.machines.toika:Toika",
}


def make_instrument(section: DriverSection) -> Instrument:
    """Check the driver's keys. Nothing is connected until `open`."""
    instrument = _make(section, _INSTRUMENTS, "chromaloop.instruments")
    if not isinstance(instrument, Scanner | SpotReader | StripReader):
        raise _incomplete(section, "no way to measure", "Scanner, SpotReader or StripReader")
    return instrument


def make_spot_reader(section: DriverSection) -> SpotReader:
    """Makes the instrument of a loom or a bench, which measures samples one at a time."""
    if section.driver == NO_INSTRUMENT:
        raise InputError(
            "The station has no instrument. Type the colour's Lab, give a measurement file, or "
            "name an instrument under [instrument] in the station file."
        )
    instrument = make_instrument(section)
    if not isinstance(instrument, SpotReader):
        raise section.error(
            "driver",
            f"{shown(section.driver)} cannot be told to calibrate or to measure a sample. "
            "Use the scanner's own software, or name a spot instrument.",
        )
    return instrument


def make_press(section: PressSection) -> Press:
    """Check the driver's keys. Nothing is connected until `open`."""
    return cast(Press, _make(section, _PRESSES, "chromaloop.presses"))


def make_loom(section: LoomSection) -> Loom:
    """Check the driver's keys. Nothing is connected until `open`."""
    loom = _make(section, _LOOMS, "chromaloop.looms")
    if not (section.is_manual or isinstance(loom, Dobby | PlcLoom)):
        raise _incomplete(section, "no way to drive a loom", "Dobby or PlcLoom")
    return cast(Loom, loom)


def missing_extra(driver: str) -> str | None:
    """What to install, if the driver's library is an extra that is absent."""
    if driver == "opcua" and not find_spec("asyncua"):
        return "OPC UA needs the extra opcua. Install it with pip install 'chromaloop[opcua]'."
    return None


def require_extra(section: DriverSection) -> None:
    if lack := missing_extra(section.driver):
        raise section.error("driver", lack)


def _incomplete(section: DriverSection, lack: str, contracts: str) -> InputError:
    return section.error(
        "driver",
        f"{shown(section.driver)} has {lack}. Name another driver, or have its maker give it "
        f"all of {contracts}: see docs/how-to/adding-a-driver.md.",
    )


def _make(section: DriverSection, built_in: Mapping[str, str], group: str) -> object:
    name = section.driver
    require_extra(section)
    if name in built_in:  # first, so that no installed package can take its place
        return EntryPoint(name, built_in[name], group).load()(section)
    outside = {point.name.lower(): point for point in entry_points(group=group)}
    if name not in outside:
        known = sorted({*built_in, *outside})
        raise section.error(
            "driver",
            f"there is no driver {shown(name)}.{did_you_mean(name, known)} "
            f"Use {', '.join(map(shown, known))}, or install the package that provides it.",
        )
    try:
        factory = outside[name].load()
    except (ImportError, AttributeError) as error:
        raise section.error(
            "driver", f"{shown(name)} does not load ({error}). Install its package again."
        ) from error
    return factory(section)
