"""SIGKILL at 200 seeded points. A kill is no power cut: what the system was given, it keeps."""

import json
import random
import shutil
import signal
from collections import Counter
from itertools import count, groupby

import pytest

from chromaloop.colorimetry.draft import named_weave
from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.loom.replay import replay as replay_loom
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.model_store import LearntModels
from tests.firmware_bridge.press.rig import mount, wait_for
from tests.firmware_bridge.station.forked import ask

UNFINISHED = "stopped during a move"


def lives(forks, station, kills, work, *, after, job):
    """Yields what each killed station journalled, and the first view of the one that follows it.

    The first life counts the steps of `work`. Each later one dies at one of them, or just after;
    if its work takes fewer steps, at the end of that.
    """
    rng, points, newest, at_their_step = random.Random(9), [], 0, 0
    forks.run_station(station, *job(0), after=after)
    for life in range(kills + 1):
        work(life)
        wait_for(lambda: forks.is_dead() or ask(station))
        code, steps = forks.kill()
        assert code == -signal.SIGKILL
        at_their_step += bool(life and steps >= points[life - 1])
        points = points or [1 + index * steps // kills for index in rng.sample(range(kills), kills)]
        with open_journal(station.parent / "data") as journal:
            assert journal.checked_count()
            entries = list(journal.entries(after=newest))
        newest = entries[-1].id
        death = {"step": points[life % kills], "delay_s": rng.choice([0, rng.uniform(0, 0.001)])}
        view = forks.run_station(station, *job(life + 1), after=after, **death)
        assert view["mode"] == "advise"
        yield [json.loads(entry.body) for entry in entries], view
    assert at_their_step >= 0.8 * kills


def of_kind(records, kind):
    return [record for record in records if record["kind"] == kind]


def is_reported(view):
    return any(UNFINISHED in alarm for alarm in view["alarms"])


@pytest.mark.fault(24, "press")
def test_a_press_station_killed_in_presets_and_corrections(forks, rig):
    console, station = rig.console, rig.station_file

    def job(life):
        mount(rig, life % 2)
        return "--job", rig.job_file

    def work(life):
        if not (ask(station, "mode", mode="auto") and ask(station, "preset")):
            return
        sheet = console.print_sheets(75)[-1]
        rig.scanner.drop(rig.scans, sheet, rig.bar)
        wait_for(lambda: console.finished_scan == rig.press.impression or forks.is_dead())

    found, was_reported = Counter(), False
    for records, view in lives(forks, station, 80, work, after="command", job=job):
        decisions, read = of_kind(records, "decision"), of_kind(records, "seen")[-1]
        sent = [each for each in decisions if each["outcome"] == "sent"]
        meant = [
            (1000 + 200 * int(unit) + int(offset), round(10 * pct))
            for each in sent
            for offsets in (each["keys_pct"], {u: {128: p} for u, p in each["sweeps_pct"].items()})
            for unit, own in offsets.items()
            for offset, pct in own.items()
        ]
        with console.lock:
            writes, console.writes = console.writes, []
        arrived = [
            (address, value)
            for write in writes
            for address, value in enumerate(write.values, write.address)
            if address >= 1000 and address % 200 <= 128
        ]
        assert not Counter(arrived) - Counter(meant)
        assert list(view["keys_pct"].values()) == rig.keys_pct.round(1).tolist()
        if len(arrived) < len(meant):
            state = "written in part, or not at all"
        elif sent and records.index(sent[-1]) > len(records) - 1 - records[::-1].index(read):
            state = "not read back"
        elif sent and not any("keys are in place" in each["reason"] for each in decisions):
            state = "between a preset's steps"
        else:
            state = "at rest"
        unheeded = was_reported and not of_kind(records, "command")  # the first is `mode`
        was_reported = is_reported(view)
        assert was_reported == (state != "at rest" or unheeded), state
        found[state] += 1
        found["in a correction"] += state != "at rest" and bool(sent[-1]["inks"])
    assert len(found) == 5
    assert min(found.values()) >= 3
    assert not replay(rig.folder / "data").differences


@pytest.mark.fault(24, "loom")
def test_a_loom_station_killed_while_it_sends_settings(forks, mill):
    shop, plc = mill

    def work(life):
        ask(shop.station, "resume")
        ask(shop.station, "density", picks_per_cm=28 + life / 10)
        ask(shop.station, "send")

    def job(life):
        return () if life else ("--job", shop.folder / "job.toml")

    reports = 0
    for records, view in lives(forks, shop.station, 70, work, after="loom_command", job=job):
        sent = [each["settings"] for each in of_kind(records, "loom_decision") if each["settings"]]
        arrived, plc.writes = plc.setting_writes, []
        meant = [(each["weft_selector"], round(10 * each["picks_per_cm"])) for each in sent]
        assert [write.values for write in arrived] in ([], meant)
        read = [each["settings"] for each in of_kind(records, "loom_seen")]
        is_still_held = UNFINISHED in (of_kind(records, "loom_latch")[-1]["reason"] or "")
        is_unread = any(each not in read for each in sent)
        assert is_reported(view) == (is_unread or is_still_held)
        reports += is_unread
    assert reports >= 5
    assert not replay_loom(shop.folder / "data").differences


@pytest.mark.fault(24, "loom")
def test_a_dobby_station_killed_while_it_answers_picks(forks, studio):
    (shop, dobby), lifts = studio, named_weave("satin_face", 8).lifts
    job_file = shop.folder / "job.toml"
    job_file.write_text(job_file.read_text().replace("plain", "satin_face"))

    def work(life):
        ask(shop.station, "pick" if life else "send")
        for _ in range(3):
            dobby.pedal()
            wait_for(lambda: not dobby.wants_pick or forks.is_dead())

    def job(life):
        return "--job", job_file

    unsent = 0
    for records, view in lives(forks, shop.station, 50, work, after="loom_command", job=job):
        places = [each["pick"] for each in of_kind(records, "loom_pick")]
        meant = [lifts[pick - 1] for pick, _ in groupby(places)][1:]
        with dobby.lock:
            arrived, dobby.lifts = dobby.lifts, []
        assert arrived in (meant, meant[:-1])
        assert view["pick_unconfirmed"]
        assert view["last_pick"] == places[-1]
        unsent += arrived != meant
    assert unsent >= 3


def test_a_kill_at_any_step_of_the_first_start_leaves_a_station_that_starts(forks, rig):
    for step in range(1, 5):
        shutil.rmtree(rig.folder / "data", ignore_errors=True)
        forks.start("run", rig.station_file, "--job", rig.job_file, step=step)
        assert forks.wait() == [-signal.SIGKILL, step]
        if step == 1:
            with pytest.raises(InputError, match="no journal yet"):
                replay(rig.folder / "data")
        assert forks.run_station(rig.station_file, "--job", rig.job_file)["alarms"] == []
        forks.kill()


@pytest.mark.fault(26, "press")
def test_a_torn_or_garbled_last_commit_is_dropped_whole(forks, rig, tmp_path):
    """What a power cut may leave of the commit that was under way."""
    log = rig.folder / "data" / f"{FILE_NAME}-wal"
    forks.run_station(rig.station_file, "--job", rig.job_file)
    ask(rig.station_file, "lock", ink="K")
    before = log.stat().st_size
    ask(rig.station_file, "lock", ink="C")
    forks.kill()
    whole, kept = log.read_bytes(), shutil.copytree(log.parent, tmp_path / "kept")
    cuts = [whole[:end] for end in (before + 10, (before + len(whole)) // 2, len(whole) - 1)]
    for left in (*cuts, whole[:-600] + b"\xaa" * 600, whole):
        shutil.copytree(kept, log.parent, dirs_exist_ok=True)
        log.write_bytes(left)
        view = forks.run_station(rig.station_file)
        assert list(view["locks"]) == (["0", "1"] if left is whole else ["0"])
        forks.kill()
        assert not replay(log.parent).differences


@pytest.mark.fault(26, "loom")
def test_a_looms_torn_last_commit_is_dropped_whole(forks, mill, tmp_path):
    shop, _ = mill
    log = shop.folder / "data" / f"{FILE_NAME}-wal"
    forks.run_station(shop.station, "--job", shop.folder / "job.toml")
    shop.do("loom density", 28)
    before = log.stat().st_size
    shop.do("loom density", 26)
    forks.kill()
    whole, kept = log.read_bytes(), shutil.copytree(log.parent, tmp_path / "kept")
    for left, picks_per_cm in ((whole[: before + 10], 28), (whole[:-1], 28), (whole, 26)):
        shutil.copytree(kept, log.parent, dirs_exist_ok=True)
        log.write_bytes(left)
        assert forks.run_station(shop.station)["plan"]["picks_per_cm"] == picks_per_cm
        forks.kill()
        assert shop.replay_agrees()


@pytest.mark.fault(26, "press")
def test_an_interrupted_save_leaves_the_old_versions_or_the_new(forks, rig):
    store, left = LearntModels(rig.folder / "data"), set()
    for step in count(1):
        number = store.publish({"press.json": b"%d" % step}, "learnt").number
        forks.start("rollback", rig.station_file, step=step)
        if forks.wait()[0] == 0:
            break
        assert len(store.versions()) == number
        left.add(store.versions()[-1].rolled_back)
    assert left == {False, True}
    assert not any(name.endswith(".tmp") for name, _ in store.contents())
