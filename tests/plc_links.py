"""The links to a simulated PLC, so that one test can run on each."""

from contextlib import closing, contextmanager
from hashlib import sha256

import pytest
import tomlkit

from chromaloop.config.loom import LoomSection
from chromaloop.config.station import PressSection
from chromaloop.drivers.registry import make_loom, make_press
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.press.modbus import ModbusPress

PASSWORD = "correct horse"


def on_links(*names):
    links = pytest.mark.parametrize("plc_link", names, indirect=True)
    return lambda test: links(pytest.mark.usefixtures("plc_link")(test))


on_both_links = on_links("modbus", "opcua")


class ModbusLink:
    def __init__(self, rtu=False):
        self._rtu = rtu

    def press(self, press):
        return ModbusPress(press, rtu=self._rtu)

    def loom(self):
        return SimulatedLoomPlc(rtu=self._rtu)


class OpcuaLink:
    """Encrypted and pinned, with a login."""

    def __init__(self, server, keys):
        self.server, self._keys = server, keys

    def press(self, press):
        from chromaloop.simulators.opcua.press import OpcuaPress

        return self._with_keys(OpcuaPress(press, self.server))

    def loom(self):
        from chromaloop.simulators.opcua.loom import OpcuaLoom

        return self._with_keys(OpcuaLoom(self.server))

    def _with_keys(self, plc):
        plc.link_keys = self._keys
        return plc


@contextmanager
def opcua_link(folder):
    from chromaloop.drivers.machines.opcua.certificates import make_identity
    from chromaloop.drivers.machines.opcua.options import OpcuaOptions
    from chromaloop.simulators.opcua.server import OpcuaServer

    keys = {key: str(folder / key) for key in ("cert_file", "key_file", "password_file")}
    keys["username"] = "colour"
    (folder / "password_file").write_text(f"{PASSWORD}\n")
    make_identity(OpcuaOptions(url="opc.tcp://127.0.0.1", **keys))
    with OpcuaServer(folder, trusted=[folder / "cert_file"], login=("colour", PASSWORD)) as server:
        pin = sha256(server.cert_file.read_bytes()).hexdigest()
        yield OpcuaLink(server, {"driver": "opcua", "server_fingerprint": pin, **keys})


def link_keys(plc, **changes):
    """What a station file says of this PLC. A change to None leaves a key out."""
    keys = {"driver": "modbus", "url": plc.url, **getattr(plc, "link_keys", {}), **changes}
    return {key: value for key, value in keys.items() if value is not None}


def link_text(plc, **changes):
    return tomlkit.dumps(link_keys(plc, **changes))


def press_driver(plc, **changes):
    inks = [ink.name for ink in plc.press.inks]
    size = {"inks": inks, "zones": plc.press.zones, "zone_width_mm": 32.5}
    return closing(make_press(PressSection(**link_keys(plc, **size | changes))))


def loom_driver(plc, **changes):
    return closing(make_loom(LoomSection(**link_keys(plc, **changes))))
