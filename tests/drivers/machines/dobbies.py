from contextlib import closing, contextmanager

from chromaloop.config.loom import LoomSection
from chromaloop.drivers.registry import make_loom
from chromaloop.firmware_bridge.loom.links.picks import PickServer
from chromaloop.simulators.looms.seguin import SimulatedSeguin
from chromaloop.simulators.looms.toika import SimulatedToika
from chromaloop.simulators.serial_link import SerialLink
from tests.firmware_bridge.press.rig import wait_for

SIMULATORS = {"seguin": SimulatedSeguin, "toika": SimulatedToika}


def dobby(driver, port, shafts=24):
    return make_loom(LoomSection(driver=driver, port=port, shafts=shafts))


@contextmanager
def opened(driver, device, shafts=24):
    with SerialLink(device) as link, closing(dobby(driver, link.port, shafts)) as loom:
        loom.open()
        yield loom


@contextmanager
def serving(driver, port, save=lambda place: None, tell=lambda text: None):
    server = PickServer(dobby(driver, port), save, tell)
    try:
        wait_for(lambda: server.connected)
        yield server
    finally:
        server.stop()
