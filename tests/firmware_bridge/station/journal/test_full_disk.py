"""The system really refuses the station's writes: its process has a limit on the size of files."""

import json
import resource
import signal

import pytest

from chromaloop.firmware_bridge.loom.replay import replay as replay_loom
from chromaloop.firmware_bridge.press.job_history import read_job_history
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.firmware_bridge.station.journal import recorder
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, Journal, JournalError
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from tests.console.commands.running import call
from tests.firmware_bridge.loom.shop import cloth
from tests.firmware_bridge.press.rig import wait_for
from tests.firmware_bridge.station.forked import ask

NO_LIMIT = resource.RLIM_INFINITY


def limit_files(forks, size_bytes):
    resource.prlimit(forks.pid, resource.RLIMIT_FSIZE, (size_bytes, NO_LIMIT))


def scan(rig):
    rig.scanner.drop(rig.scans, rig.console.print_sheets(75)[-1], rig.bar)
    assert rig.console.await_finished_scan(rig.press.impression)


def alarms(station):
    return " ".join(ask(station)["view"]["alarms"])


@pytest.mark.fault(27, "press", "latches")
@pytest.mark.parametrize("disk", ["full", "read-only"])
def test_a_press_holds_with_an_alarm_and_recovers(forks, rig, disk):
    station, data_dir = rig.station_file, rig.folder / "data"
    forks.run_station(station, "--job", rig.job_file, "--mode", "auto")
    assert rig.console.await_heartbeat()
    log_bytes = (data_dir / f"{FILE_NAME}-wal").stat().st_size
    limit_files(forks, log_bytes + 2_000 if disk == "full" else 0)  # full in mid-commit
    scan(rig)
    assert "Free some disk space" in alarms(station)
    ask(station, "mode", mode="auto")
    assert ask(station, "preset")["decision"]["outcome"] == "held"
    ask(station, "mode", mode="auto")
    assert "An operator holds" in ask(station, "hold")["view"]["latched"]
    assert rig.console.await_heartbeat()

    limit_files(forks, NO_LIMIT)
    wait_for(lambda: "disk" not in alarms(station))
    scan(rig)
    assert not rig.console.key_writes
    ask(station, "mode", mode="auto")
    scan(rig)
    assert rig.console.key_writes
    assert forks.kill(signal.SIGTERM)[0] == 0
    result = replay(data_dir)
    assert (result.unchecked, result.differences) == (0, [])
    assert len(read_job_history(data_dir).sheets) == 3


@pytest.mark.fault(27, "loom", "latches")
def test_a_loom_sends_nothing_and_recovers(forks, mill):
    shop, plc = mill
    forks.run_station(shop.station, "--job", shop.folder / "job.toml")
    limit_files(forks, 0)
    assert ask(shop.station, "send")["decision"]["outcome"] == "held"
    assert ask(shop.station, "resume")["decision"]["outcome"] == "held"
    assert "An operator holds" in ask(shop.station, "hold")["decision"]["reason"]
    assert "Free some disk space" in alarms(shop.station)
    assert not plc.setting_writes
    limit_files(forks, NO_LIMIT)
    assert ask(shop.station, "resume")["view"]["alarms"] == []
    assert ask(shop.station, "send")["decision"]["outcome"] == "sent"
    assert shop.replay_agrees()


@pytest.mark.fault(27, "loom", "latches")
def test_a_dobby_gets_no_lift_until_there_is_room(forks, studio):
    shop, dobby = studio
    forks.run_station(shop.station, "--job", shop.folder / "job.toml")
    ask(shop.station, "send")
    limit_files(forks, 0)
    dobby.pedal()
    wait_for(lambda: "could not be saved" in (ask(shop.station)["view"]["latched"] or ""))
    limit_files(forks, NO_LIMIT)
    assert not dobby.lifts
    ask(shop.station, "resume")
    assert wait_for(lambda: dobby.lifts) == ask(shop.station)["view"]["plan"]["sent_lifts"][:1]


@pytest.fixture
def fill_disk(monkeypatch):
    """With a queue so short that it soon overflows. It returns the way to make room again."""
    monkeypatch.setattr(recorder, "_MOST_BATCHES", 16)
    monkeypatch.setattr(recorder, "_OLDEST_KEPT", 2)
    append = Journal.append

    def refuse(journal, entries):
        raise JournalError("database or disk is full")

    def fill():
        monkeypatch.setattr(Journal, "append", refuse)
        return lambda: monkeypatch.setattr(Journal, "append", append)

    return fill


def test_an_overflow_leaves_gaps_but_keeps_job_changes_and_what_a_restart_needs(rig, fill_disk):
    data_dir = rig.folder / "data"
    (rig.folder / "next.toml").write_text(rig.job_file.read_text().replace('"Job"', '"Next"'))
    with rig.running():
        rig.pull()
        make_room, told = fill_disk(), len(rig.decisions)
        for _ in range(4):
            rig.pull()
        rig.command("job", job="Next")
        # Until the scan folder has been opened again, a scan is taken for the last job's.
        counted = next(each for _ in range(20) if (each := rig.pull()).outcome != "ignored")
        rig.command("lock", ink="C", zones=(2,))
        for _ in range(40):
            rig.command("hold")
        make_room()
    with open_journal(data_dir) as journal:
        lost = sum(json.loads(entry.body)["lost"] for entry in journal.entries("gap"))
        kept = len(list(journal.entries("decision")))
    assert 40 < lost <= 3 * (len(rig.decisions) - told)
    result = replay(data_dir)
    assert result.unchecked
    assert (result.decisions + result.unchecked, result.differences) == (kept, [])
    assert [sheet.impression for sheet in read_job_history(data_dir).sheets] == [counted.impression]
    assert "gap" in [change.action for change in read_job_history(data_dir, "Job").changes]
    with rig.running(job=False):
        assert (rig.view.job, rig.view.locks) == ("Next", {1: {2: "operator"}})


def test_a_loom_keeps_its_plan_and_its_hold_through_an_overflow(mill, fill_disk):
    shop, _ = mill
    with shop.running():
        shop.do("loom send")
        make_room = fill_disk()
        ask(shop.station, "density", picks_per_cm=30)
        shop.do("loom cloth", sample=cloth(30))
        shop.do("hold")
        for tenth in range(40):
            ask(shop.station, "density", picks_per_cm=25 + tenth / 10)
        make_room()
    result = replay_loom(shop.folder / "data")
    assert result.unchecked
    assert not result.differences
    assert call("report", shop.station, "--out", shop.folder / "report").exit_code == 0
    with shop.running(job=False) as loop:
        view = loop.ask().view
    assert (view.plan.picks_per_cm, len(view.plan.swatches)) == (28.9, 1)
    assert "An operator holds" in view.latched
