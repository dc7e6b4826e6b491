import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chromaloop.config.errors import InputError
from chromaloop.config.station import load_station
from chromaloop.firmware_bridge.loom.records import Picked
from chromaloop.firmware_bridge.press.job_history import read_job_history
from chromaloop.firmware_bridge.press.jobs.past_runs import runs
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Record, entry_of
from chromaloop.firmware_bridge.station.journal.retention import Starts, first_kept
from chromaloop.workflows.learning.presets import learn
from tests.console.commands.running import call
from tests.firmware_bridge.loom.shop import JOB, weave_picks
from tests.firmware_bridge.press.rig import mount, wait_for
from tests.firmware_bridge.station.damage import damage


class Begun(Record):
    kind: str = "started"
    name: str


def age(data_dir):
    with closing(sqlite3.connect(data_dir / FILE_NAME)) as connection, connection:
        connection.execute("UPDATE entries SET at = '2001' || substr(at, 5)")


def keep_30_days(station):
    station.write_text(f"{station.read_text()}\n[journal]\nkeep_days = 30\n")


def first_entry(data_dir):
    with open_journal(data_dir) as journal:
        return next(journal.entries())


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from("ABC-"), st.integers(0, 9)), min_size=1, max_size=8))
def test_only_old_runs_before_the_last_two_jobs_go(tmp_path_factory, made):
    """Each run is a job's name, or "-" for a wiring test, and the day that it ended on."""
    epoch = datetime(2001, 1, 1, tzinfo=UTC)
    with open_journal(tmp_path_factory.mktemp("data"), writable=True) as journal:
        journal.append(
            [
                entry_of(Begun(kind=kind, name=name))._replace(
                    at=(epoch + timedelta(days)).isoformat()
                )
                for name, end in made
                for days, kind in ((0, "started"), (end, "seen"))
            ]
        )
        starts = Starts(Begun, lambda start: None if start.name == "-" else start.name)
        kept = first_kept(journal, starts, epoch + timedelta(5))

    def must_stay(at):
        jobs = list(groupby(name for name, _ in made[at:] if name != "-"))
        return len(jobs) <= 2 or made[at][1] >= 5

    assert kept == 1 + 2 * next(filter(must_stay, range(len(made))))


def test_a_press_keeps_all_unless_told_and_works_on_after_a_removal(rig):
    data_dir = rig.folder / "data"
    for number in range(4):
        mount(rig, number)
        with rig.running():
            for _ in range(25 if number == 0 else 2):
                rig.pull(90)
        age(data_dir)
    assert first_entry(data_dir).id == 1
    size_bytes = (data_dir / FILE_NAME).stat().st_size
    with open_journal(data_dir, writable=True) as journal:  # a removal that was cut short
        journal.remove_oldest(3, before=9)
        third = list(runs(journal))[1][1]
    result = replay(data_dir)
    assert (result.runs, result.differences) == (3, [])
    assert result.unchecked >= 10

    keep_30_days(rig.station_file)
    with open_journal(data_dir) as reader:
        reader.freeze()
        newest = reader.last()
        with rig.running(job=False):
            assert rig.pull(90).outcome == "sent"
            wait_for(lambda: first_entry(data_dir).id == third)
        assert (next(reader.entries()).id, reader.last()) == (4, newest)
    with rig.running(job=False):  # the removed scans' files are still in the folder
        rig.pull(90)
        assert not rig.view.alarms
    with open_journal(data_dir) as journal:
        assert len(list(journal.entries("scanned"))) == 6
    assert (data_dir / FILE_NAME).stat().st_size < 0.7 * size_bytes
    result = replay(data_dir)
    assert (result.runs, result.unchecked, result.differences) == (4, 0, [])
    assert len(read_job_history(data_dir, "Job 2").sheets) == 2
    assert next(learn(load_station(rig.station_file))).startswith("Presets")


def test_a_loom_keeps_a_hold_from_a_run_that_was_removed(mill):
    (shop, _), data_dir = mill, mill[0].folder / "data"
    keep_30_days(shop.station)
    with shop.running():
        shop.do("hold")
    age(data_dir)
    for name in "AB":
        assert first_entry(data_dir).id == 1
        (shop.folder / "job.toml").write_text(JOB.replace("Shirting", name))
        with shop.running():
            wait_for(lambda name=name: name == "A" or '"name":"A"' in first_entry(data_dir).body)
    with shop.running(job=False) as loop:
        assert "An operator holds" in loop.ask().view.latched
    assert shop.replay_agrees()


def test_picks_commands_and_retention_share_one_writer(studio, monkeypatch):
    (shop, dobby), data_dir = studio, studio[0].folder / "data"
    keep_30_days(shop.station)
    with shop.running() as loop:
        loop._recorder.journal.append([entry_of(Picked(pick=0))] * 200)
    (shop.folder / "job.toml").write_text(JOB.replace("Shirting", "A"))
    with shop.running():
        pass
    (shop.folder / "job.toml").write_text(JOB.replace("Shirting", "B"))
    age(data_dir)
    damage(data_dir, 204, "no date")
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda uri, /, **keys: opened.append(uri) or connect(uri, **keys)
    )
    with shop.running():
        shop.do("loom send")
        weave_picks(dobby, 10)
        wait_for(lambda: '"name":"A"' in first_entry(data_dir).body)
        call("backup", shop.station, "--out", shop.folder / "backup.zip")
        with pytest.raises(InputError, match="is writing"), open_journal(data_dir, writable=True):
            pass
    assert sum("mode=ro" not in uri for uri in opened) == 1
    assert shop.replay_agrees()
