"""What an operator set outlasts a restart, and an edit of the job."""

import pytest

from chromaloop.drivers.machines.modbus.press_map import PressMap
from chromaloop.firmware_bridge.press.records import Fault
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.simulators.press.builtin_inks import builtin_inks
from tests.firmware_bridge.press.rig import light_press, wait_for
from tests.firmware_bridge.station.damage import alter_json


@pytest.fixture
def rig(rigs):
    return rigs.idle(light_press(builtin_inks("KC")))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def hold(rig):
    rig.command("hold")


def reset_keys(rig):
    rig.press.ducts.setpoints_pct[:] = 20


def set_everything(rig):
    rig.pull()
    rig.command("ok_sheet")
    for ink in "KC":
        rig.command("lock", ink=ink, zones=(2,))
        rig.command("nudge", ink=ink, density=0.03)


@pytest.mark.fault(41, "press", "latches")
@pytest.mark.parametrize("is_format_1", [False, True])
@pytest.mark.parametrize("latch", [hold, reset_keys])
def test_a_latch_outlasts_restarts_until_a_mode_is_named(rig, latch, is_format_1):
    with rig.running():
        rig.command("hold")
        rig.command("mode", mode="auto")
        latch(rig)
        reason = wait_for(lambda: rig.view.latched)
        rig.command("lock", ink="K")
    if is_format_1:
        older = "json_remove(body, '$.latched') WHERE kind = 'decision'"
        alter_json(rig.folder / "data", f"UPDATE entries SET body = {older}")
    with rig.running("advise", trial=True):
        assert not rig.view.latched
    with rig.running(None, job=False):
        assert rig.view.latched == reason
    with rig.running("advise"):
        assert not rig.view.latched
    with open_journal(rig.folder / "data") as journal:
        told = [each.record for each in journal.records(Fault)][-1].reason
    assert told == f'Starting with --mode advise has ended this hold: "{reason}"'
    assert told in [decision.reason for decision in rig.decisions]
    with rig.running(None):
        assert not rig.view.latched


def test_a_hold_during_a_wiring_test_outlasts_it(rig):
    with rig.running("advise", trial=True):
        rig.command("hold")
    with rig.running(None):
        assert "An operator holds" in rig.view.latched


@pytest.mark.fault(42, "press")
def test_an_edited_job_keeps_its_locks_nudges_and_ok_sheet(rig):
    def settings():
        scan = rig.pull()
        return scan.locks, scan.adjustments.ok_sheet, scan.adjustments.nudges, rig.view.latched

    with rig.running():
        set_everything(rig)
        before, locked_pct = settings(), rig.keys_pct[:, 2]
        edit(rig.job_file, "[14.0,", "[15.0,")
        assert rig.command("job", job="Job").reason == "The job is now Job."
        assert settings() == before
    edit(rig.job_file, "[inks.K]", "[inks.K]\ndensity = 1.6\ntolerance_density = 0.04")
    with rig.running(job=False):
        assert settings() == before
    assert (rig.keys_pct[:, 2] == locked_pct).all()


@pytest.mark.fault(42, "press", "latches")
@pytest.mark.parametrize("restarts", [False, True])
def test_another_ink_costs_only_its_unit_and_holds_the_keys(rig, restarts):
    with rig.running():
        set_everything(rig)
        edit(rig.job_file, "[inks.C]", "[inks.M]")
        edit(rig.job_file, "aim =", 'units = ["K", "M"]\naim =')
        told = None if restarts else rig.command("job", job="Job").reason
    with rig.running("auto" if restarts else None):
        view, kept = rig.view, rig.command("reject").adjustments
    assert view.latched in (told or "".join(decision.reason for decision in rig.decisions))
    assert view.latched.startswith(
        "Unit 2 no longer prints C on the front. "
        "Dropped: the locks of C; the nudge of C; the OK sheet's colour of C."
    )
    assert (list(view.locks), list(kept.nudges), list(kept.ok_sheet.density)) == ([0], [0], [0])
    assert not replay(rig.folder / "data").differences


def test_other_measuring_conditions_cost_the_densities_but_not_the_locks(rig):
    with rig.running():
        set_everything(rig)
    edit(rig.station_file, "[web]", '[measurement]\ndensity_status = "E"\n[web]')
    with rig.running():
        view = rig.view
    assert "Dropped: the nudge of K, C; the OK sheet's colour of K, C." in view.latched
    assert (list(view.locks), view.ok_sheet) == ([0, 1], None)


def test_another_job_says_that_the_locks_have_ended(rig):
    (rig.folder / "next.toml").write_text('name = "Next"\naim = "FOGRA51"')
    with rig.running():
        rig.command("lock", ink="C")
        assert "end with the last job: the locks of C." in rig.command("job", job="Next").reason
        assert not (rig.view.locks)
        assert not (rig.view.latched)


@pytest.mark.parametrize("kind", ["started", "decision", "seen", "command", "scanned"])
def test_a_damaged_entry_that_may_hide_a_lock_starts_the_station_held(rig, kind):
    with rig.running():
        rig.pull()
        rig.command("lock", ink="K")
    newest = f"(SELECT max(id) FROM entries WHERE kind = '{kind}')"
    alter_json(rig.folder / "data", f"UPDATE entries SET body = '{{' WHERE id = {newest}")
    with rig.running():
        view = rig.view
    if kind in ("started", "decision"):
        assert "of the journal is damaged" in view.latched
    else:
        assert (view.latched, list(view.locks)) == (None, [0])
    with rig.running():
        assert not rig.view.latched


def test_a_sweep_lock_outlasts_an_edit_and_a_restart(rig):
    def locked_sweeps():
        return rig.pull().adjustments.locked_sweeps

    with rig.running("advise"):
        rig.console._write(PressMap().sweep_setpoint, [400])
        wait_for(lambda: rig.view.sweeps_pct[0] == 40)
        edit(rig.job_file, "[14.0,", "[15.0,")
        rig.command("job", job="Job")
        assert locked_sweeps() == (0,)
    with rig.running(job=False):
        assert locked_sweeps() == (0,)
