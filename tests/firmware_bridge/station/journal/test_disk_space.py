import shutil
from datetime import UTC, datetime, timedelta
from random import Random
from types import SimpleNamespace

import pytest

from chromaloop.firmware_bridge.station.journal.disk_space import DiskSpace, measure_growth
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, NewEntry
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.workflows.machines import check_station
from tests.firmware_bridge.press.rig import wait_for


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    """Thirty days, each with a hundred entries, and what a day added to the file."""
    data_dir, began = tmp_path_factory.mktemp("data"), datetime(2026, 1, 1, tzinfo=UTC)
    noise = Random(0)
    with open_journal(data_dir, writable=True) as journal:
        journal.append(
            [
                NewEntry(
                    (began + timedelta(n / 100)).isoformat(), "seen", noise.randbytes(size).hex()
                )
                for n, size in enumerate([300, 6000, 1500, 300] * 750)
            ]
        )
    with open_journal(data_dir) as journal:
        yield journal, (data_dir / FILE_NAME).stat().st_size / 30


@pytest.mark.parametrize(
    ("keep_days", "days_left"),
    [(None, 40), (365, 40), (60, None), (28, None), (10, 40)],  # at 10, one run outlasts it
)
def test_the_days_left_follow_the_files_growth_and_allow_for_removal(month, keep_days, days_left):
    journal, day_bytes = month
    disk = DiskSpace(round(50e6 + 40 * day_bytes), measure_growth(journal, keep_days))
    assert disk.days_left == (days_left and pytest.approx(days_left, rel=0.15))
    assert bool(disk.warning) == bool(days_left)


def leave_room(monkeypatch, loop, days):
    wait_for(lambda: loop._recorder.growth.bytes_per_day)
    free = round(50e6 + (days + 0.5) * loop._recorder.growth.bytes_per_day)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    return loop.ask().view


def disk_finding(station_file):
    return next(each for each in check_station(station_file, None) if each.part == "disk")


def test_a_press_gives_notice_then_an_alarm_and_holds_nothing(rig, monkeypatch):
    with rig.running():
        view = leave_room(monkeypatch, rig.loop, 400)
        assert (view.disk_days_left, view.alarms) == (400, [])
        assert "disk" not in (view.prompt or "")
        assert disk_finding(rig.station_file).verdict == "ok"
        view = leave_room(monkeypatch, rig.loop, 30)
        assert "full in about 30 days" in view.prompt
        assert disk_finding(rig.station_file).verdict == "note"
        view = leave_room(monkeypatch, rig.loop, 3)
        assert "full in about 3 days" in view.alarms[0]
        assert disk_finding(rig.station_file).verdict == "FAILED"
        assert rig.pull().outcome == "sent"


def test_a_loom_warns_too(mill, monkeypatch):
    shop, _ = mill
    with shop.running() as loop:
        view = leave_room(monkeypatch, loop, 30)
        assert (view.disk_days_left, view.latched) == (30, None)
        assert "full in about 30 days" in view.alarms[-1]
        assert "The disk will be full" in disk_finding(shop.station).text
