"""Cloths, weavers and faults in any order, on a loom that audits what it is sent."""

from contextlib import ExitStack

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.loom.links import instrument_watch
from chromaloop.firmware_bridge.loom.records import Command
from chromaloop.firmware_bridge.station import backoff
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from tests.firmware_bridge.audit import AuditedLoom
from tests.firmware_bridge.loom.shop import Shop, colour
from tests.firmware_bridge.mishaps import WRITE_FAULTS, full_disk
from tests.firmware_bridge.press.rig import wait_for
from tests.firmware_bridge.shifts import Shift
from tests.firmware_bridge.station.damage import DAMAGES, damage

densities = st.sampled_from([28, 31, 25, 21.5, 39, 19, 41])
selectors = st.sampled_from([None, None, None, 3, 0, 9])
modes = st.sampled_from(["auto", "approve", "advise"])
troubles = st.sampled_from([None, None, None, *WRITE_FAULTS, "full disk", "remote off", "fault"])
EVENTS = ["hold", "target", "weft", "link", "reboot", "restart", "set by hand"]
SLIPS = [{"picks_per_cm": 2410}, {"picks_per_cm": 2.4}, {"name": "\udcff"}]
TAKEN_UP = ["loom_plan", "loom_pick", "loom_latch"]


class LoomShift(Shift):
    @initialize(step=st.sampled_from([4, 2]), mode=modes)
    def start(self, step, mode):
        self.machine = loom = self.stack.enter_context(AuditedLoom((20, 40), step))
        keys = f'url = "{loom.url}"\ntimeout_s = 0.1\n[limits]\nmax_step_picks_per_cm = {step}'
        self.shop = Shop(self.stack, self.folder, f'driver = "modbus"\n{keys}')
        self.station = self.stack.enter_context(ExitStack())
        self.loop = self.station.enter_context(self.shop.running(mode=mode))
        self.offered = False
        self.do("target", colour=colour(22))
        for picks in (30, 28):
            self.send(picks, selector=None, trouble=None, resume=False)
            self.measure(misread=False)
        self.ask_to_move("approve")

    @rule(picks=densities, selector=selectors, trouble=troubles, resume=st.booleans())
    def send(self, picks, selector, trouble, resume):
        if resume:
            self.resume("auto")
        if self.do("density", picks_per_cm=picks).outcome != "refused":
            self.offered = False
        self.ask_to_move("send", trouble, number=selector)

    @rule(misread=st.booleans())
    def measure(self, misread):
        picks = 60 if misread else max(self.machine.picks_per_cm, 5)
        self.offered |= self.do("cloth", colour=colour(picks)).outcome == "proposed"

    @rule(trouble=troubles, mode=modes, picks=st.sampled_from([28, 31]))
    def correct(self, trouble, mode, picks):
        self.resume(mode)
        self.machine.picks_per_cm = picks
        self.measure(misread=False)
        self.ask_to_move("approve", trouble)
        self.ask_to_move("approve")

    @rule(event=st.sampled_from(EVENTS), picks=densities, mode=modes)
    def meet(self, event, picks, mode):
        loom = self.machine
        before = loom.selector, loom.picks_per_cm
        match event:
            case "hold":
                self.do("hold")
                loom.held = True
            case "target":
                self.do("target", colour=colour(picks))
            case "weft":
                self.do("weft", name="sky" if picks > 21 else "navy")
            case "link":
                loom.drop_link()
            case "reboot":
                loom.selector, loom.picks_per_cm = 1, 0
                loom.drop_link()
            case "restart":
                self.station.close()
                self.loop = self.station.enter_context(self.shop.running(job=False, mode=mode))
            case "set by hand":
                loom.picks_per_cm = picks
        if event in ("target", "weft") or before != (loom.selector, loom.picks_per_cm):
            self.offered = False
        self.settle()
        self.ask_to_move("approve")

    @rule(slip=st.sampled_from(SLIPS))
    def mistype(self, slip):
        plan = self.loop.ask().view.plan
        assert self.do(**{"action": "cloth", "colour": colour(28)} | slip).outcome == "refused"
        assert self.loop.ask().view.plan == plan

    @rule(how=st.sampled_from(list(DAMAGES)), kind=st.sampled_from(TAKEN_UP))
    def restart_on_a_damaged_entry(self, how, kind):
        self.station.close()
        with open_journal(self.folder / "data") as journal:
            number = journal.last(kind).id
        damage(self.folder / "data", number, how)
        self.loop = self.station.enter_context(self.shop.running())
        assert "damaged" in self.loop.ask().view.latched
        self.offered, self.machine.held = False, True
        self.settle()
        self.ask_to_move("send")

    @rule()
    def unplug_the_instrument(self):
        def is_alarmed():
            return any("instrument" in alarm for alarm in self.loop.ask().view.alarms)

        self.shop.cable.unplug()
        wait_for(is_alarmed)
        self.shop.cable.replug()
        wait_for(lambda: not is_alarmed())

    @rule()
    def prune(self):
        """As retention does: from another thread, through the station's one writer."""
        with (
            pytest.raises(InputError, match="is writing"),
            open_journal(self.folder / "data", writable=True),
        ):
            pass
        journal = self.loop._recorder.journal
        journal.remove_oldest(16, before=journal.last("loom_started").id)

    def resume(self, mode):
        self.do("mode", mode=mode)
        self.machine.held = False

    def ask_to_move(self, action, trouble=None, **fields):
        loom, allowed = self.machine, action == "send" or self.offered
        with loom.allowing(allowed and trouble != "full disk" and action), ExitStack() as during:
            if trouble in WRITE_FAULTS:
                loom.fail_next_setting_write(trouble)
            elif trouble == "full disk":
                during.enter_context(full_disk(self.folder))
            loom.remote_allowed = trouble != "remote off"
            loom.state = "fault" if trouble == "fault" else "weaving"
            if self.do(action, **fields).outcome != "refused":
                self.offered = False
            self.settle()
        loom.remote_allowed, loom.state = True, "weaving"

    def do(self, action, **fields):
        return self.loop.ask(Command(action=action, **fields)).decision

    def settle(self):
        """Poll now, not in a tenth of a second, until the station has seen everything."""
        loop = self.loop
        wait_for(lambda: loop._mailbox.post(loop._poll) or loop.ask().view.loom)


@pytest.mark.fault(12, "loom")
def test_limits_hold_and_nothing_is_sent_unasked_whatever_happens(monkeypatch):
    monkeypatch.setattr(backoff, "_FIRST_S", 0.001)
    monkeypatch.setattr(instrument_watch, "_LOOK_EVERY_S", 0.01)
    assert set(LoomShift.play(shifts=3)) == {"send", "approve"}
