"""Faults of the loom, its instrument and the box, under a running loom station."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from chromaloop.config.errors import InputError
from chromaloop.drivers.errors import DeviceError
from chromaloop.drivers.instruments import cm700d
from chromaloop.firmware_bridge.loom.records import Command
from chromaloop.firmware_bridge.station import backoff
from chromaloop.simulators.instruments.cm700d import SimulatedCm700d
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.looms.seguin import SimulatedSeguin
from chromaloop.simulators.serial_link import SerialLink
from chromaloop.workflows.measuring import bench
from tests.firmware_bridge.loom.shop import (
    JOB,
    Shop,
    cloth,
    pedal_is_ignored,
    two_swatches,
    weave_picks,
)
from tests.firmware_bridge.mishaps import INK_MODEL, jump_wall_clock
from tests.firmware_bridge.press.rig import wait_for
from tests.inference.cloth.swatches import lab
from tests.plc_links import link_text, on_both_links


@pytest.fixture
def shop(stack, tmp_path, plc):
    return Shop(stack, tmp_path, link_text(plc))


@pytest.fixture
def loop(stack, shop):
    return stack.enter_context(shop.running(mode="auto"))


def swatches(loop):
    return loop.ask().view.plan.swatches


@pytest.mark.fault(1, "loom")
@pytest.mark.parametrize("fault", ["cable pulled", "byte lost", "late"])
def test_a_broken_reading_is_taken_again_and_filed_once(shop, loop, plc, fault, monkeypatch):
    monkeypatch.setattr(cm700d, "REPLY_S", 0.3)
    link, broken = shop.cable, threading.Event()

    def break_the_first_spectrum(data):
        if len(data) < 100 or broken.is_set():
            return data
        broken.set()
        if fault == "byte lost":
            return data[:50] + data[51:]
        link.stall() if fault == "late" else link.unplug_after(50)
        threading.Timer(0.4, link.resume if fault == "late" else link.replug).start()
        return data

    link.distort = break_the_first_spectrum
    shop.do("loom send")
    shop.do("loom cloth", sample=cloth(30))
    (swatch,) = swatches(loop)
    assert broken.is_set()
    assert swatch.colour.lab == pytest.approx(lab(cloth(30)[None])[0], abs=0.05)
    assert len(plc.setting_writes) == 1


@pytest.mark.fault(2, "loom")
@pytest.mark.fault(10, "loom")
@pytest.mark.fault(14, "loom")
@pytest.mark.parametrize(
    ("fault", "why"),
    [("other model", "answers"), ("uncalibrated", "alibrat"), ("impossible", "CM-700d")],
)
def test_a_reading_that_cannot_be_trusted_files_nothing(shop, loop, plc, fault, why, monkeypatch):
    monkeypatch.setattr(bench, "UNATTENDED_PATIENCE_S", 0)
    shop.do("loom send")
    shop.reader.calibrated = fault != "uncalibrated"
    if fault == "other model":
        shop.cable.replug(SimulatedCm700d(model="0999"))
    with pytest.raises(DeviceError, match=why):
        shop.do("loom cloth", sample=cloth(30) + 2 * (fault == "impossible"))
    assert (swatches(loop), len(plc.setting_writes)) == ((), 1)


@pytest.mark.fault(1, "loom")
def test_a_dobby_whose_cable_is_pulled_waits_for_the_weaver(stack, tmp_path):
    dobby = SimulatedSeguin(8)
    link = stack.enter_context(SerialLink(dobby))
    shop = Shop(stack, tmp_path, f'driver = "seguin"\nport = "{link.port}"\nshafts = 8')
    with shop.running() as loop:
        shop.do("loom draft", "satin_face")
        shop.do("loom send")
        wait_for(lambda: not loop.ask().view.alarms)
        weave_picks(dobby, 2)
        wait_for(lambda: loop.ask().view.last_pick == 2)
        link.replug()
        wait_for(lambda: loop.ask().view.pick_unconfirmed)
        assert pedal_is_ignored(dobby)
        shop.do("loom pick")
        wait_for(lambda: dobby.pedal() or len(dobby.lifts) > 2)
        assert dobby.lifts[:3] == list(loop.ask().view.plan.sent_lifts[:3])


@pytest.mark.fault(4, "loom")
def test_a_late_reply_is_not_taken_for_the_next(stack, tmp_path):
    plc = stack.enter_context(SimulatedLoomPlc(rtu=True))
    keys = f'driver = "modbus"\nurl = "{plc.url}"\nparity = "none"\ntimeout_s = 0.2'
    shop = Shop(stack, tmp_path, keys)
    with shop.running() as loop:
        wait_for(lambda: plc.heartbeat)
        plc.link.stall()
        wait_for(lambda: not loop.ask().view.loom)
        plc.picks_per_cm = 27
        plc.link.resume()
        assert wait_for(lambda: loop.ask().view.loom).settings.picks_per_cm == 27
    assert not plc.setting_writes


@pytest.mark.fault(5, "loom", "latches")
@on_both_links
def test_a_loom_that_keeps_dropping_latches_with_one_alarm(shop, loop, plc, monkeypatch):
    monkeypatch.setattr(backoff, "_FIRST_S", 0.001)
    for _ in range(5):
        beat = plc.heartbeat
        wait_for(lambda beat=beat: plc.heartbeat > beat)
        plc.drop_link()
        loop.ask()
    wait_for(lambda: (view := loop.ask().view).latched and view.loom)
    (alarm,) = loop.ask().view.alarms
    assert "keeps dropping" in alarm
    assert (shop.do("loom send")["outcome"], plc.setting_writes) == ("refused", [])


@pytest.mark.fault(7, "loom", "latches")
@on_both_links
def test_half_a_write_latches_and_is_shown_as_it_is(shop, loop, plc):
    plc.fail_next_setting_write("partial")
    assert shop.do("loom send")["outcome"] == "held"
    settings = wait_for(lambda: loop.ask().view.loom).settings
    assert (settings.weft_selector, settings.picks_per_cm) == (2, 22)
    assert (shop.do("loom send")["outcome"], len(plc.setting_writes)) == ("refused", 1)


@pytest.mark.fault(6, "loom")
@pytest.mark.parametrize(("picks", "news"), [(30, "The loom has taken"), (29, "Set at the loom")])
def test_settings_that_arrive_late_are_told_from_the_weavers(shop, loop, plc, picks, news):
    told = []
    loop._on_decision = told.append
    plc._adjust = lambda words: setattr(plc, "_withhold_reply", True)
    assert shop.do("loom send")["outcome"] == "held"
    wait_for(lambda: loop.ask().view.loom)
    with plc.lock:
        plc.selector, plc.picks_per_cm = 2, picks
    wait_for(lambda: loop.ask().view.loom.settings.picks_per_cm == picks)
    assert told[-1].reason.startswith(news)
    assert (len(plc.setting_writes), loop.ask().view.latched) == (1, None)
    assert shop.replay_agrees()


@pytest.mark.fault(8, "loom")
@pytest.mark.fault(21, "loom")
@pytest.mark.parametrize("meanwhile", ["reboot", "target", "weft"])
def test_an_overtaken_proposal_is_never_sent(shop, loop, plc, meanwhile):
    assert two_swatches(shop)[1]["outcome"] == "proposed"
    if meanwhile == "reboot":
        plc.selector, plc.picks_per_cm = 1, 0
        plc.drop_link()
        wait_for(lambda: (seen := loop.ask().view.loom) and not seen.settings.picks_per_cm)
    elif meanwhile == "target":
        shop.do("loom target", "--lab", "60,0,0")
    else:
        shop.do("loom yarn", "weft", "--stock", "navy")
    assert "No proposal" in shop.do("approve")["reason"]
    assert len(plc.setting_writes) == 2


@pytest.mark.fault(9, "loom")
def test_a_wrong_scale_is_refused_before_a_setting_is_written(stack, tmp_path, plc):
    keys = f'driver = "modbus"\nurl = "{plc.url}"\n[loom.map]\ndensity_step_per_cm = 1'
    shop = Shop(stack, tmp_path, keys)
    with shop.running():
        assert "reports 220 picks per cm" in shop.do("loom send")["reason"]
    assert not plc.setting_writes


@pytest.mark.fault(22, "loom")
@pytest.mark.fault(30, "loom")
@pytest.mark.parametrize(
    ("line", "why"),
    [
        ('model = "none.onnx"', "cannot read the model"),
        ('model = "cut.onnx"', "damaged"),
        ('model = "ink.onnx"', "recipe 'ink'"),
        ("pics = 30", r"job.toml, pics.*picks"),
    ],
)
def test_a_bad_job_or_model_is_refused_before_anything_is_written(shop, plc, line, why):
    (shop.folder / "ink.onnx").write_bytes(INK_MODEL.read_bytes())
    (shop.folder / "cut.onnx").write_bytes(INK_MODEL.read_bytes()[:-99])
    (shop.folder / "job.toml").write_text(f"{line}\n{JOB}")
    with pytest.raises(InputError, match=why), shop.running():
        pass
    assert not plc.writes


@pytest.mark.fault(25, "loom")
@on_both_links
def test_the_looms_heartbeat_stops_with_the_loop(loop, plc):
    hung, freed = threading.Event(), threading.Event()
    loop._mailbox.send(lambda: hung.set() or freed.wait(10))
    assert hung.wait(10)
    beat = plc.heartbeat
    time.sleep(0.3)
    assert plc.heartbeat == beat
    freed.set()
    wait_for(lambda: plc.heartbeat > beat)


@pytest.mark.fault(28, "loom")
def test_jumps_of_the_wall_clock_change_nothing(shop, loop, plc, monkeypatch):
    jump_wall_clock(monkeypatch)
    two_swatches(shop)
    assert shop.do("approve")["outcome"] == "sent"
    assert (len(plc.setting_writes), loop.ask().view.alarms) == (3, [])


@pytest.mark.fault(29, "loom")
def test_a_second_loom_station_is_refused(shop, loop):
    with pytest.raises(InputError, match="already running"), shop.running():
        pass


@pytest.mark.fault(31, "loom")
def test_two_approvals_at_once_send_the_settings_once(shop, loop, plc):
    proposal, writes = two_swatches(shop)[1]["proposal"], len(plc.setting_writes)
    approval = Command(action="approve", proposal=proposal)
    with ThreadPoolExecutor(2) as taps:
        outcomes = sorted(reply.decision.outcome for reply in taps.map(loop.ask, [approval] * 2))
    assert (outcomes, len(plc.setting_writes)) == (["refused", "sent"], writes + 1)
