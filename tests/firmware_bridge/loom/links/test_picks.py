import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.loom.links.picks import Place
from chromaloop.firmware_bridge.station.journal.entries import JournalError
from chromaloop.simulators.serial_link import SerialLink
from tests.drivers.machines.dobbies import SIMULATORS, serving
from tests.firmware_bridge.loom.shop import pedal_is_ignored
from tests.firmware_bridge.press.rig import wait_for

LIFTS = (0x0D, 0x3D0002, 0x000100, 0xFFFFFF, 0x11)
pytestmark = pytest.mark.parametrize("driver", SIMULATORS)


class Shed(SimpleNamespace):
    def weave(self):
        return self.lift_after(self.loom.pedal)

    def lift_after(self, action):
        count, saves = len(self.loom.lifts), len(self.saved)
        action()
        wait_for(lambda: len(self.loom.lifts) > count and len(self.saved) > saves)
        return self.loom.lifts[count]

    def pedal_in_vain(self):
        assert pedal_is_ignored(self.loom)
        assert self.loom.dropped == []


@contextmanager
def weaving(driver, save=lambda place: None):
    loom, saved, told = SIMULATORS[driver](24), [], []

    def record(place):
        saved.append(place)
        save(place)

    with SerialLink(loom) as link, serving(driver, link.port, record, told.append) as server:
        time.sleep(0.02)  # a Seguin is told its direction first
        yield Shed(loom=loom, link=link, server=server, saved=saved, told=told)


@pytest.mark.fault(3, "loom")
@settings(max_examples=10)
@given(
    st.lists(st.integers(0, 2**24 - 1), min_size=1, max_size=5),
    st.lists(st.booleans(), min_size=6, max_size=12),
    st.integers(1, 7),
)
def test_no_pick_is_lost_or_doubled_under_split_bytes(driver, lifts, directions, chunk_bytes):
    with weaving(driver) as shed:
        shed.link.chunk_bytes = chunk_bytes
        shed.server.load(lifts, pick=1)
        index, expected = 0, []
        for count, forward in enumerate(directions, start=1):
            index = (index + (1 if forward else -1)) % len(lifts)
            expected.append(Place(index + 1, forward, count))
            shed.loom.set_direction(forward)
            shed.weave()
    assert shed.saved == expected
    assert (shed.loom.lifts, shed.loom.dropped) == ([lifts[p.pick - 1] for p in expected], [])


@pytest.mark.parametrize(("forward", "first"), [(True, LIFTS[0]), (False, LIFTS[-1])])
def test_a_request_waits_for_a_draft(driver, forward, first):
    with weaving(driver) as shed:
        shed.loom.set_direction(forward)
        shed.pedal_in_vain()
        assert shed.lift_after(lambda: shed.server.load(LIFTS)) == first


def test_presses_during_a_pause_get_one_answer_in_the_last_direction(driver):
    with weaving(driver) as shed:
        shed.server.load(LIFTS, pick=3)
        shed.server.pause()
        shed.pedal_in_vain()
        shed.loom.set_direction(False)
        shed.pedal_in_vain()
        shed.pedal_in_vain()
        assert shed.lift_after(shed.server.resume) == LIFTS[1]
        assert shed.weave() == LIFTS[0]
    assert (shed.server.place, shed.loom.dropped) == (Place(1, False, 2), [])


@pytest.mark.parametrize(("jump", "following"), [(None, LIFTS[2]), (4, LIFTS[4]), (0, LIFTS[0])])
def test_a_restored_place_waits_for_the_weaver(driver, jump, following):
    with weaving(driver) as shed:
        shed.server.load(LIFTS, pick=2, confirmed=False)
        shed.server.resume()
        for outside in (-1, 6):
            with pytest.raises(InputError, match="the draft has 5"):
                shed.server.confirm(outside)
        shed.pedal_in_vain()
        assert shed.lift_after(lambda: shed.server.confirm(jump)) == following


def test_a_lost_link_needs_confirmation_and_is_told_once(driver):
    with weaving(driver) as shed:
        shed.server.load(LIFTS)
        shed.weave()
        shed.link.unplug()
        wait_for(lambda: "cannot open" in (shed.server.fault or ""))
        time.sleep(0.25)
        shed.link.replug()
        wait_for(lambda: shed.server.connected)
        assert (shed.server.needs_confirmation, shed.server.fault) == (True, None)
        shed.pedal_in_vain()
        assert shed.lift_after(shed.server.confirm) == LIFTS[1]
    assert sum("cannot open" in text for text in shed.told) == 1


def test_a_failed_save_pauses_and_keeps_the_place(driver):
    faults = [JournalError("disk is full")]

    def save(place):
        if faults:
            raise faults.pop()

    with weaving(driver, save) as shed:
        shed.server.load(LIFTS)
        shed.pedal_in_vain()
        assert "disk is full" in wait_for(lambda: shed.told and shed.server.fault)
        assert shed.told[-1] == shed.server.fault
        shed.server.resume()
        shed.pedal_in_vain()
        assert shed.lift_after(lambda: shed.server.resume(shed.told[-1])) == LIFTS[0]
        assert shed.server.fault is None


def test_threads_switch_quickly_only_while_it_runs(driver):
    usual_s = sys.getswitchinterval()
    with weaving(driver):
        assert sys.getswitchinterval() < 0.001
    assert sys.getswitchinterval() == pytest.approx(usual_s, abs=2e-6)
