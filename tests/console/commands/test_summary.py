import csv
import html
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.press.assembly import STARTS
from chromaloop.firmware_bridge.press.tallies import TALLIES
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Recorder
from chromaloop.firmware_bridge.station.journal.retention import pruning
from tests.console.commands.running import call, run
from tests.firmware_bridge.press.past_work import STORED, PastWork
from tests.firmware_bridge.press.rig import wait_for
from tests.firmware_bridge.station.damage import damage

LOOM = 'name = "Loom"\ninstrument = {driver = "folder", path = "x"}\nloom = {driver = "manual"}'


@pytest.fixture(autouse=True)
def _berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def improving(folder, name="Press", simulated=False, hour=7):
    work = PastWork(folder, name, datetime(2026, 3, 2, hour, tzinfo=UTC))
    for number in range(12):
        work.job(f"Job {number}", 800 - 50 * number, simulated, paper_name="Silk")
        work.at += timedelta(hours=8)
    return work


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_the_first_sentence_answers_in_every_form(tmp_path):
    work = improving(tmp_path)
    work.job("=1+1 <b>\x1b[2J", None, customer="@x")
    work.job("Still making ready", None)
    station = work.save()
    text = call("summary", station, "--since", "2026-03", "--out", tmp_path / "x.html").stdout
    assert text.startswith("Waste is falling: later jobs took 41 % fewer sheets")
    assert "1 of the later never came into colour" in text
    assert "\x1b" not in text
    page = (tmp_path / "x.html").read_text()
    assert text.partition("\n")[0] in html.unescape(page).replace("\xa0", " ")
    assert (page.count("<img"), "<b>" in page) == (2, False)
    found = run("summary", station, "--out", tmp_path / "x.csv")
    with (tmp_path / "x.csv").open(newline="") as file:
        *_, good, never, latest = csv.DictReader(file)
    assert (good["sheets_to_colour"], latest["result"]) == ("250", "not yet")
    assert (never["job"][:5], never["customer"], never["result"]) == ("'=1+1", "'@x", "never")
    assert columns(found["by_press"], "jobs", "never_in_colour", "sheets_to_colour") == [
        (14, 1, 550)
    ]
    assert run("summary", station, "--until", "2026-03-05")["trend"]["never_in_colour"] == [0, 0]
    assert "too few jobs" in run("summary", station, "--job", "Job 3")["answer"]
    assert "There are no jobs from 2030" in run("summary", station, "--since", "2030")["answer"]


def test_the_answer_owns_up_to_worse_production_after_a_quicker_make_ready(tmp_path):
    work = PastWork(tmp_path)
    for number in range(12):
        work.job(f"Job {number}", 800 - 50 * number)
        for _ in range(3):
            work.scan(500, in_colour=number < 6)
    said = run("summary", work.save())["answer"]
    assert said.startswith("Waste is falling")
    assert said.endswith(
        "100.0 % of the earlier jobs' scans were in colour, and 25.0 % of the later."
    )


def test_two_presses_that_start_at_one_moment_share_no_job(tmp_path):
    for name in "AB":
        work = PastWork(tmp_path / name, name)
        work.job(f"Job of {name}", 100)
        work.save()
    found = run("summary", tmp_path / "A", tmp_path / "B")
    assert (len(found["jobs"]), found["notes"]) == (2, [])


def test_a_night_shift_stays_whole_through_midnight_and_a_change_of_clocks(tmp_path):
    work = PastWork(tmp_path, at=datetime(2026, 3, 28, 20, 40, tzinfo=UTC))
    work.job("Long", 300)  # first scanned at 21:50
    for _ in range(43):  # the night has 7 hours, or 42 scans
        work.scan(100, in_colour=work.at.hour != 3)
    work.command("hold")
    found = run("summary", work.save())
    names = "jobs", "production_scans", "in_colour_pct", "overrides"
    assert columns(found["by_shift"], "shift", *names) == [
        ("06:00-14:00", 0, 1, 0, 1),
        ("14:00-22:00", 1, 1, 100, 0),
        ("22:00-06:00", 0, 42, 88.1, 0),
    ]
    days = columns(found["by_day"], "day", "production_scans")
    assert days == [("2026-03-28", 43), ("2026-03-29", 1)]
    assert found["jobs"][0]["began"] == "2026-03-28 21:50:00+01:00"
    found = run("summary", tmp_path, "--shifts", "19, 7.30", "--since", "28.3.2026")
    assert columns(found["by_shift"], "shift", "production_scans") == [("19:00-07:30", 44)]


def test_each_job_counts_once_and_namesakes_and_simulations_stay_apart(tmp_path):
    work = improving(tmp_path / "a")
    work.save()
    shutil.copytree(tmp_path / "a", tmp_path / "backup")
    work.job("Later", 200)
    work.save()
    improving(tmp_path / "b", hour=8).save()
    improving(tmp_path / "trial", "Trial", simulated=True, hour=9).save()
    PastWork(tmp_path / "new")
    folders = [tmp_path / name for name in ("backup", "a", "b", "trial", "new")]
    found = run("summary", *folders, work.station)
    assert columns(found["by_press"], "station", "jobs") == [
        (f"Press ({work.station})", 13),
        (f"Press ({tmp_path / 'b' / 'station.toml'})", 12),
        ("Trial (simulated)", 12),
    ]
    assert found["trend"]["jobs"] == found["by_paper"][1]["jobs"] + 1 == 25
    for note in ("counted once", "no job yet", "Simulated jobs"):
        assert note in " ".join(found["notes"])
    assert "falling on the simulated press" in run("summary", tmp_path / "trial")["answer"]


def test_a_manual_press_counts_in_scans(tmp_path):
    work = PastWork(tmp_path)
    work.start("By hand", is_manual=True)
    for in_colour in (False, False, True):
        work.scan(75, in_colour)
    (row,) = run("summary", work.save())["by_press"]
    assert (row["scans_to_colour"], row["sheets_to_colour"]) == (3, None)


def test_the_first_releases_journals_give_their_reports_figures(tmp_path):
    press = PastWork(tmp_path / "press").station
    shutil.copytree(STORED / "format-1", tmp_path, dirs_exist_ok=True)
    (loom := tmp_path / "loom" / "station.toml").write_text(LOOM)
    *printed, woven = run("summary", press, loom, "--out", tmp_path / "both.html")["jobs"]
    assert len(printed) == 3
    for job in printed:
        report = run("report", press, "--job", job["job"], "--out", tmp_path / job["job"])
        names = "scans", "sheets_to_colour", "in_colour_pct"
        assert columns([job], *names) == columns([report], *names)
    rolls = [roll["passed"] for roll in run("report", loom, "--out", tmp_path / "rolls")["rolls"]]
    assert (woven["rolls_graded"], woven["rolls_passed"], woven["alarms"]) == (2, sum(rolls), 1)
    assert "of 2 graded rolls passed" in call("summary", loom).stdout
    damage(tmp_path / "press" / "data", 1, "bytes")
    assert "Entry 1 of the journal is damaged" in call("summary", press).stdout


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("--shifts 6,25", "no list of times"),
        ("--job Job", "no.* job named"),
        ("--out x.pdf", "in .html or .csv"),
        ("--out scans/x.csv", "takes files in this folder for scans"),
        ("--out mine.csv", "would be lost"),
        ("backup.zip", "unpack this backup"),
    ],
)
def test_a_mistake_is_explained(tmp_path, monkeypatch, words, told):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=f"(?i){told}"):
        call("summary", PastWork(tmp_path).station, *words.split())


def test_jobs_outlive_the_removal_of_their_runs(tmp_path):
    station = improving(tmp_path).save()
    before = run("summary", station)
    with (
        open_journal(tmp_path / "data", writable=True) as journal,
        pruning(Recorder(journal), 1, STARTS, TALLIES, pytest.fail),
    ):
        wait_for(lambda: len(journal.spans(STARTS.record)) == 2)
    assert run("summary", station) == before
