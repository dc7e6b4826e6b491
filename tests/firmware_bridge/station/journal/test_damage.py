"""A damaged entry is passed over and named."""

import random
from typing import get_args

import pytest

from chromaloop.config.job import load_job
from chromaloop.config.loom import load_loom_job, load_loom_station
from chromaloop.config.station import load_station
from chromaloop.firmware_bridge.loom import job_history as loom_history
from chromaloop.firmware_bridge.loom import records as loom
from chromaloop.firmware_bridge.loom.assembly import open_loom_station
from chromaloop.firmware_bridge.loom.replay import replay as replay_loom
from chromaloop.firmware_bridge.press import job_history as press_history
from chromaloop.firmware_bridge.press import records as press
from chromaloop.firmware_bridge.press.assembly import open_station
from chromaloop.firmware_bridge.press.replay import replay as replay_press
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, KINDS, kind_of
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Recorder
from chromaloop.workflows.learning.presets import learn
from tests.console.commands.running import call
from tests.firmware_bridge.loom.shop import colour
from tests.firmware_bridge.station.damage import DAMAGES, damage


def test_the_journal_knows_the_kind_of_every_record():
    assert {kind_of(each) for each in get_args(press.AnyRecord | loom.AnyRecord)} == KINDS


@pytest.mark.parametrize("how", DAMAGES)
def test_a_damaged_entry_is_passed_over_and_named(tmp_path, how):
    with open_journal(tmp_path, writable=True) as journal:
        Recorder(journal).begin(*(loom.Picked(pick=pick) for pick in (1, 2, 3)), press.Due())
    damage(tmp_path, 3, how)
    with open_journal(tmp_path) as journal:
        assert journal.damage() is None
        assert journal.newest(loom.Picked).record.pick == 2
        assert [each.id for each in journal.records(loom.Picked, press.Due)] == [1, 2, 4]
        assert journal.damage(after=2) == "Entry 3 of the journal is damaged, and was passed over."
        assert journal.damage(after=3) is None


def each_damage(data_dir, seed):
    """Damages each entry in turn, in a fresh copy of the journal, and gives its number and kind."""
    path, ways = data_dir / FILE_NAME, random.Random(seed)
    with open_journal(data_dir) as journal:
        entries = list(journal.entries())
    whole = path.read_bytes()
    for entry in entries:
        for file in data_dir.glob(f"{FILE_NAME}-*"):
            file.unlink()
        path.write_bytes(whole)
        damage(data_dir, entry.id, ways.choice(list(DAMAGES)))
        yield entry.id, entry.kind


def names(number, text):
    return f"Entry {number} of the journal is damaged" in (text or "")


@pytest.mark.fault(46, "loom")
def test_a_held_loom_starts_held_whichever_entry_is_damaged(mill):
    (shop, plc), data_dir = mill, mill[0].folder / "data"
    with shop.running() as loop:
        for action in ("send", "cloth", "cloth", "hold"):
            loop.ask(loom.Command(action=action, colour=colour(30)))
    files = load_loom_station(shop.station), load_loom_job(shop.folder / "job.toml")
    for number, kind in each_damage(data_dir, seed=1):
        assert names(number, replay_loom(data_dir).damage)
        if number > 1:
            told = loom_history.read_job_history(data_dir)
            assert told.rolls
            assert names(number, told.damage) or kind in ("loom_seen", "loom_pick", "loom_latch")
        with open_loom_station(*files) as loop:
            view = loop._view()
        assert "An operator holds" in view.latched or names(number, view.latched)
        assert len(view.plan.swatches) == 2 or names(number, view.latched)
    assert len(plc.setting_writes) == 1
    with shop.running():  # the last was the hold itself
        assert names(number, shop.do("status")["view"]["alarms"][0])
        shop.do("loom resume")
    with shop.running():
        assert not shop.do("status")["view"]["alarms"]
    assert names(number, call("replay", shop.station).stdout)


@pytest.mark.fault(46, "press")
def test_a_press_starts_held_reports_and_learns_whichever_entry_is_damaged(rig):
    data_dir = rig.folder / "data"
    with rig.running():
        rig.pull(90)
        rig.pull(90)
        rig.command("hold")
    station = load_station(rig.station_file)
    job = load_job(rig.job_file)
    for number, kind in each_damage(data_dir, seed=2):
        assert names(number, replay_press(data_dir).damage)
        if number > 1:
            told = press_history.read_job_history(data_dir)
            assert told.sheets
            assert names(number, told.damage) or kind != "decision"
        assert names(number, next(learn(station))) or kind not in ("started", "lesson")
        with open_station(station, job) as loop:
            latched = loop._view().latched
        assert "An operator holds" in latched or names(number, latched)
    assert names(number, call("report", rig.station_file, "--out", rig.folder / "out").stdout)
    assert names(number, (rig.folder / "out" / "report.html").read_text())


def test_a_record_that_would_not_read_back_is_left_out_and_fails_its_commit(tmp_path):
    with open_journal(tmp_path, writable=True) as journal:
        recorder = Recorder(journal)
        for bad in (
            press.Decision(outcome="sent", reason="", keys_pct={0: {0: float("nan")}}),
            press.Decision(outcome="sent", reason="\udcff"),
            press.Decision(outcome="sent", reason="").model_copy(update={"outcome": "gone"}),
        ):
            recorder.add(bad)
            assert not recorder.commit()
            assert recorder.commit()
            assert "A decision record was left out" in recorder.fault
        recorder.add(press.Decision(outcome="noted", reason=""))
        assert (recorder.commit(), recorder.fault) == (True, None)
        assert [entry.kind for entry in journal.entries()] == ["gap"] * 3 + ["decision"]
