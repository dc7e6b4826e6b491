"""A job's figures from its runs' tallies, which must be those of its report."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chromaloop.config.station import load_station
from chromaloop.firmware_bridge.press.job_history import read_sides
from chromaloop.firmware_bridge.press.records import Decision, Fault
from chromaloop.firmware_bridge.press.tallies import TALLIES
from chromaloop.firmware_bridge.station.journal import retention
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.tallies import share_pct
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.workflows.reports.press.report import journal_report
from tests.firmware_bridge.press.past_work import PastWork
from tests.firmware_bridge.press.rig import light_press, mount, wait_for
from tests.firmware_bridge.station.damage import damage

STEPS = st.tuples(st.sampled_from([40, 75, 75, 0, -2000]), st.booleans()) | st.sampled_from(
    ["ok_sheet", "clear_ok_sheet", "print"]
)
RUNS = st.tuples(
    st.sampled_from("AAB"),
    st.sampled_from([None, None, "1", "2"]),
    st.sampled_from(["FOGRA51", "FOGRA51", "FOGRA52"]),
    st.lists(STEPS, max_size=4),
)


def last_job(journal, name):
    return max(
        TALLIES.jobs(TALLIES.read(journal, name)), key=lambda job: job.runs[-1].span, default=None
    )


def figures(data_dir, name):
    with open_journal(data_dir) as journal:
        return last_job(journal, name)


def passed_pct(job):
    return share_pct(sum(job.passes), len(job.passes))


def assert_as_reported(station_file, name):
    station = load_station(station_file)
    own, report = figures(station.data_dir, name), journal_report(station, name, None)[0].figures
    assert (own.measured, own.scans_to_colour, own.sheets_to_colour, passed_pct(own)) == tuple(
        report[key] for key in ("scans", "scans_to_colour", "sheets_to_colour", "in_colour_pct")
    )
    return own


@settings(max_examples=20)
@given(st.lists(RUNS, min_size=2, max_size=6))
def test_whatever_was_done_the_figures_are_the_reports(tmp_path_factory, runs):
    work, sheets = PastWork(tmp_path_factory.mktemp("press")), [0]
    for name, job_id, aim, steps in runs:
        work.count += 7
        work.start(name, job_id=job_id, aim_name=aim)
        for step in steps:
            if step == "print":
                work.look(300)
            elif isinstance(step, str):
                work.command(step, sheets[-2:][0])
            else:
                work.scan(*step)
                sheets.append(work.count)
    work.scan(10, in_colour=True)
    assert_as_reported(work.save(), runs[-1][0])


def test_a_restart_goes_on_counting_and_a_rush_job_does_not_count(tmp_path):
    work = PastWork(tmp_path)
    work.start("Brochure")
    work.scan(100, in_colour=False)
    work.count += 20  # printed while the station was off
    work.start("Brochure")
    work.scan(30, in_colour=False)
    work.job("Rush", 900)
    work.start("Brochure")
    for in_colour in (True, True, False, True):
        work.scan(60, in_colour)
    own = assert_as_reported(work.save(), "Brochure")
    assert (own.sheets_to_colour, passed_pct(own), len(own.runs)) == (210, 75, 3)


def test_another_id_under_the_same_name_is_another_job(tmp_path):
    work = PastWork(tmp_path)
    work.job("Weekly", 400, job_id="1")
    work.job("Weekly", 250, job_id="2")
    assert assert_as_reported(work.save(), "Weekly").sheets_to_colour == 250
    with open_journal(work.data_dir) as journal:
        assert [job.sheets_to_colour for job in TALLIES.jobs(TALLIES.read(journal))] == [400, 250]


def test_a_sheet_is_in_colour_when_both_sides_are(rigs):
    rig = rigs.idle(light_press(builtin_inks("KC"), 0.85), coverage=False)
    rig.job_file.write_text('name = "Job"\naim = "FOGRA51"\nside = "both"\nback_units = [2]\n')
    with rig.running():
        for turn in range(6):
            rig.console.print_sheets(150)
            sheet = rig.console.pull()
            for unit, side in enumerate(("front", "back")[: 1 + (turn > 1)]):
                bar = [patch for patch in rig.bar if patch[0] != rig.names[1 - unit]]
                text = rig.scanner.cgats(sheet, bar)
                rig.drop(text.replace("NUMBER_OF_FIELDS", f'SIDE "{side}"\nNUMBER_OF_FIELDS'))
    own = figures(rig.folder / "data", "Job")
    front, back = read_sides(rig.folder / "data").values()
    assert own.sheets_to_colour == back.sheets_to_colour > front.sheets_to_colour
    assert (own.sides, own.measured) == (["front", "back"], 10)


def test_a_running_station_counts_overrides_and_alarms_and_keeps_them(rigs, monkeypatch):
    monkeypatch.setattr(retention, "_TALLY_EVERY_S", 0.02)
    rig = rigs.idle(light_press(builtin_inks("KC")), station="[presets]\nlearn = false")
    data_dir = rig.folder / "data"
    with rig.running():
        rig.pull()
        rig.command("nudge", ink="K", density=0.05)
        assert rig.command("lock", ink="Teal").outcome == "refused"
        rig.press.ducts.setpoints_pct[0, 3] += 5
        wait_for(lambda: rig.view.locks)
        rig.press.ducts.setpoints_pct[:] = 0  # the press resets its keys
        wait_for(lambda: rig.view.latched)
    with rig.running(mode=None):  # that it starts held is no new alarm
        rig.command("hold")
    before = assert_as_reported(rig.station_file, "Job")
    assert (len(before.overrides_s), len(before.alarms_s), before.is_simulated) == (3, 1, True)

    mount(rig, 2)
    with rig.running(), open_journal(data_dir) as reader:
        wait_for(lambda: len(reader.tallied()) == 2)
        second = reader.spans(TALLIES.started)[-1].first
    with open_journal(data_dir, writable=True) as journal:
        journal.remove_oldest(10_000, before=second)
    after = figures(data_dir, "Job")
    assert (after[1:], after.overrides_s) == (before[1:], before.overrides_s)


@pytest.mark.parametrize("is_kept", [False, True])
def test_a_damaged_entry_is_named_even_once_its_run_is_tallied(tmp_path, is_kept):
    work = PastWork(tmp_path)
    work.job("A", 100)
    work.add(Fault(reason="Lost."), Decision(outcome="noted", reason="Lost."))
    work.job("B", 100)
    work.save()
    damage(work.data_dir, 5, "cut short")
    if is_kept:
        with open_journal(work.data_dir, writable=True) as journal:
            TALLIES.keep(journal, journal, lambda: None)
    with open_journal(work.data_dir) as journal:
        own = last_job(journal, "A")
        assert (own.measured, len(own.alarms_s), journal.damaged) == (0, 1, {5})
