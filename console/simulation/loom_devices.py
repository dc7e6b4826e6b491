"""Serves a simulated loom and instrument where a station file looks for them."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from urllib.parse import urlsplit

from chromaloop.colorimetry.readings import Spectra
from chromaloop.config.loading import DriverSection
from chromaloop.config.loom import LoomSection
from chromaloop.config.network import LOOPBACK_NAMES
from chromaloop.console.commands.simulate import INSTRUMENTS
from chromaloop.console.output import tell
from chromaloop.console.simulation.opcua_server import server_for
from chromaloop.console.simulation.press_crew import saving_in
from chromaloop.drivers.instruments.folder import FolderOptions
from chromaloop.drivers.machines.modbus.link import TCP_PORT
from chromaloop.drivers.machines.modbus.loom import ModbusLoomOptions
from chromaloop.simulators.loom_plc import LoomPanel, SimulatedLoomPlc
from chromaloop.simulators.looms.cloth_files import ClothFiles
from chromaloop.simulators.looms.dobby import SimulatedDobby
from chromaloop.simulators.looms.seguin import SimulatedSeguin
from chromaloop.simulators.looms.toika import SimulatedToika
from chromaloop.simulators.serial_link import SerialDevice, SerialLink

_DOBBIES = {"seguin": SimulatedSeguin, "toika": SimulatedToika}
_CLOTH_READERS = ("ce7000a", "cm700d", "color-i5", "color-i7", "spectrolino")
_USUAL_SHAFTS = 16


def serve_loom(section: LoomSection, stack: ExitStack) -> LoomPanel | SimulatedDobby | None:
    """Serves the loom until the stack closes. A manual loom has no link to serve."""
    if section.is_manual:
        return None
    if section.driver in _DOBBIES:
        dobby = _DOBBIES[section.driver](section.shafts or _USUAL_SHAFTS)
        _plug_in(dobby, section, stack)
        return dobby
    if section.driver == "opcua":
        server = stack.enter_context(server_for(section))
        from chromaloop.simulators.opcua.loom import OpcuaLoom

        return stack.enter_context(OpcuaLoom(server))
    if section.driver != "modbus":
        drivers = "manual, modbus, opcua, seguin or toika"
        raise section.error("driver", f"it has no simulator. Use {drivers}.")
    options = section.options(ModbusLoomOptions)
    url = urlsplit(options.url)
    if options.is_rtu:
        return stack.enter_context(SimulatedLoomPlc(rtu=True, symlink=Path(url.netloc + url.path)))
    if url.hostname not in LOOPBACK_NAMES:
        raise section.error("url", 'a simulator is on this computer. Use "tcp://127.0.0.1:5021".')
    return stack.enter_context(SimulatedLoomPlc(port=url.port or TCP_PORT))


def serve_instrument(section: DriverSection, stack: ExitStack) -> Callable[[Spectra], None]:
    """Serves the instrument until the stack closes, and returns what puts a sample on it."""
    if section.driver == "folder":
        folder = section.options(FolderOptions).path
        stack.enter_context(saving_in(folder))
        folder.mkdir(parents=True, exist_ok=True)
        return ClothFiles(folder).place
    if section.driver not in _CLOTH_READERS:
        drivers = ", ".join(_CLOTH_READERS)
        raise section.error("driver", f"to read simulated cloth, use folder or one of {drivers}.")
    device = resolve_name(f"chromaloop.simulators.{INSTRUMENTS[section.driver][1]}")()
    _plug_in(device, section, stack)
    place: Callable[[Spectra], None] = device.place
    return place


def _plug_in(device: SerialDevice, section: DriverSection, stack: ExitStack) -> None:
    port = (section.model_extra or {}).get("port")
    if sys.platform == "win32":
        cable = stack.enter_context(SerialLink(device))
        tell(f'Set port = "{cable.port}" under [{section.heading}], then start the station.')
    elif isinstance(port, str) and Path(port).is_absolute() and not port.startswith("/dev/"):
        stack.enter_context(SerialLink(device, symlink=Path(port)))
    else:
        example = f'"/tmp/{section.heading}"'
        raise section.error("port", f"a simulator makes a link here. Use a path like {example}.")
