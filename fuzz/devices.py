"""Real drivers against a device that plays back fuzzed replies. No port or socket is opened.

An input's first byte chooses the driver. The rest is the replies, recorded from its simulator.
"""

import sys
from contextlib import closing, contextmanager, suppress
from functools import partial
from importlib.metadata import EntryPoint
from types import SimpleNamespace

import numpy as np
import pytest
import serial
from pymodbus.framer.base import FramerRTU, FramerSocket

from chromaloop.config.loom import LoomSection
from chromaloop.config.station import DriverSection
from chromaloop.drivers import registry
from chromaloop.drivers.errors import DeviceError
from chromaloop.drivers.instruments import spotread_codec
from chromaloop.drivers.machines.modbus import link as modbus_link
from chromaloop.drivers.serial_port import SerialPort
from chromaloop.simulators.instruments import spotread
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.looms.seguin import SimulatedSeguin
from chromaloop.simulators.looms.toika import SimulatedToika
from fuzz.files import assert_finite
from tests.drivers.instruments.bench import sample
from tests.drivers.instruments.models import MODELS, loaded
from tests.drivers.instruments.virtual_line import VirtualLine

NEXT_REPLY = b"\xfe\xfd"

# Drivers are instrumented only if they are loaded now.
for _driver in (*registry._INSTRUMENTS.values(), *registry._LOOMS.values()):
    EntryPoint("", _driver, "").load()
_CLOCKS = [
    (module, name)
    for title, module in sys.modules.items()
    if title.startswith("chromaloop.drivers.")
    for name in vars(module).keys() & {"time", "monotonic", "sleep"}
]


@contextmanager
def _connected(device):
    line = VirtualLine(device, (4096,))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(serial, "serial_for_url", lambda *url, **settings: line)
        patch.setattr(modbus_link, "TcpPort", lambda name, *_: SerialPort(name, "virtual", 9600))
        for module, name in _CLOCKS:
            patch.setattr(module, name, line if name == "time" else getattr(line, name))
        yield


class _Tape:
    """Each request, and each thing that the operator does, brings the next reply."""

    def __init__(self, data):
        self._replies = iter(data.split(NEXT_REPLY))

    def receive(self, request=b""):
        self.send(next(self._replies, b""))

    press_button = pedal = receive


class _Recorder:
    def __init__(self, simulator):
        self.replies = []
        self._simulator = simulator
        simulator.send = self._pass_on

    def __getattr__(self, event):
        def happen(*arguments):
            self.replies.append(b"")
            getattr(self._simulator, event)(*arguments)

        return happen

    def _pass_on(self, data):
        self.replies[-1] += data
        self.send(data)


def _measure(driver, device):
    with closing(registry.make_instrument(DriverSection(driver=driver, port="virtual"))) as reader:
        reader.open()
        if reader.has_trigger:
            _check(reader.measure())
        if reader.has_button:
            device.press_button()
            _check(reader.next_spot(1))
        reader.calibrate(lambda instruction: None)


def _check(readings):
    if readings is not None and readings.spectra:
        assert_finite(readings.spectra.wavelengths_nm, readings.spectra.reflectance)
    elif readings is not None:  # a filter that was not sent is NaN
        assert np.isfinite(np.nanmax(np.abs(readings.density))), "not finite"


def _weave(driver, device):
    with closing(registry.make_loom(LoomSection(driver=driver, port="virtual", shafts=8))) as loom:
        loom.open()
        for lift in (1, 2, 3):
            device.pedal()
            if loom.next_request(0.3):
                loom.send_lift(lift)


def _poll(url, device):
    """The press and the loom share all that parses Modbus. It goes on after a failure."""
    with closing(registry.make_loom(LoomSection(driver="modbus", url=url))) as loom:
        for _ in range(3):
            with suppress(DeviceError):
                loom.open()
                loom.read_status()
                assert_finite(loom.read_settings().picks_per_cm)
                loom.write_heartbeat(1)


def _plc(framer_type):
    plc, framer, end = SimulatedLoomPlc(), framer_type(True, None), SimpleNamespace()
    end.receive = lambda request: end.send(plc.answer(framer, request)[0])
    return end


def _spotread():
    device = spotread.SimulatedSpotread()
    device.place(sample())
    return device


def _read_spotread(device):
    """Its codec alone: the driver would start a program."""
    printed = bytearray()
    device.send = printed.extend
    for typed in (spotread.START + b"-?", spotread.START + b"-v -s -N", b" ", b"k", b" "):
        device.receive(typed + b"\n")
    parsers = [parse for name, parse in vars(spotread_codec).items() if name.startswith("parse_")]
    while (cut := spotread_codec.cut_turn(bytes(printed)))[1]:
        used, turn = cut
        del printed[:used]
        for parse in (*parsers, spotread_codec.explain, spotread_codec.last_message):
            parse(turn.text)
        if spectra := spotread_codec.parse_spectrum(turn.text):
            assert_finite(spectra.wavelengths_nm, spectra.reflectance)


def _target(conversations):
    """Each is what makes a simulator, and what talks to it."""

    def seeds(scratch):
        for number, (make, talk) in enumerate(conversations):
            with _connected(recorder := _Recorder(make())):
                talk(recorder)
            yield bytes([number]) + NEXT_REPLY.join(recorder.replies)

    def play(data, scratch):
        _, talk = conversations[sum(data[:1]) % len(conversations)]
        with _connected(tape := _Tape(data[1:])):
            talk(tape)

    return seeds, play


TARGETS = {
    "instruments": _target(
        [
            *((partial(loaded, model), partial(_measure, model.driver)) for model in MODELS),
            (_spotread, _read_spotread),
        ]
    ),
    "machines": _target(
        [
            (partial(SimulatedSeguin, 8), partial(_weave, "seguin")),
            (partial(SimulatedToika, 8), partial(_weave, "toika")),
            (partial(_plc, FramerRTU), partial(_poll, "rtu://virtual")),
            (partial(_plc, FramerSocket), partial(_poll, "tcp://127.0.0.1:5021")),
        ]
    ),
}
