"""Presets, the sweep and learning, on a real station and a simulated press."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from chromaloop.config.station import load_station
from chromaloop.console.cli import app
from chromaloop.console.commands.learn import background_command
from chromaloop.firmware_bridge.press.learning import background, trial
from chromaloop.firmware_bridge.press.learning.past_jobs import read_jobs
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.firmware_bridge.station import commands
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.model_store import LearntModels
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.console import State
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.workflows.learning import presets
from chromaloop.workflows.learning.presets import fit_ahead, learn
from tests.firmware_bridge.press.rig import (
    COVERAGE_PCT,
    best_films_um,
    light_press,
    mount,
    odd_press,
    wait_for,
)

CURVE = "[presets]\ncurve = [[0, 7], [10, 21], [25, 41], [40, 60]]"


def print_job(rig, number, keys="", **options):
    """Returns the preset's answer, and the worst true error at the first scan."""
    mount(rig, number, keys)
    with rig.running(**options):
        answer = rig.command("preset")
        rig.console.wait(10)
        rig.console.print_sheets(150)
        error = np.abs(rig.error_density).max()
        rig.scan(rig.console.pull())
        for _ in range(7):
            rig.pull(90)
    return answer, error


def test_a_preset_from_the_curve_goes_in_guarded_steps(rigs):
    press = light_press(key_factor=1)
    press.ducts.place(5, 90)
    station = f"{CURVE}\n[limits]\nmax_key_pct = 80\n[press.map]\nkey_step_pct = 0.1"
    rig = rigs.running("approve", press, station=station)
    rig.command("lock", ink="Y")
    answer = rig.command("preset")
    assert answer.outcome == "sent"
    assert "station's curve" in answer.reason
    assert "without coverage: Y" in answer.reason
    path = [5] + [w.opening_pct for w in rig.console.key_writes if (w.unit, w.zone) == (1, 7)]
    assert len(path) > 3
    assert np.abs(np.diff(path)).max() <= 15
    assert 40 < rig.keys_pct.max() <= 80
    assert 3 not in {write.unit for write in rig.console.key_writes}
    assert (press.ducts.sweep_setpoints_pct < 70).tolist() == [True, True, True, False]
    rig.console.print_sheets(600)
    assert np.abs(rig.error_density[:3]).mean() < 0.12
    assert not replay(rig.folder / "data").differences


def test_nothing_is_preset_unasked_in_advise_on_hold_or_once_in_colour(rigs):
    rig = rigs.running("advise", light_press(key_factor=1))
    assert rig.command("preset").outcome == "advised"
    assert rig.view.proposed_pct
    rig.command("mode", mode="auto")
    rig.console.remote_allowed = False
    assert "remote" in rig.command("preset").reason
    rig.console.remote_allowed = True
    rig.command("hold")
    assert rig.command("preset").outcome == "refused"
    assert rig.pull().in_colour
    rig.command("mode", mode="auto")
    rig.command("nudge", ink="C", density=0.1)
    assert "would undo" in rig.command("preset").reason
    assert not rig.console.key_writes


@pytest.mark.parametrize("insist", [False, True])
def test_a_sheet_of_the_old_form_does_not_bar_the_preset(rigs, insist):
    rig = rigs.running("approve", light_press(key_factor=1), station=CURVE)
    assert rig.pull().in_colour
    assert rig.view.preset_skips == (0, 1, 2, 3)
    assert "--insist" in rig.command("preset").reason
    if not insist:
        rig.press.mount_plates(1.5 * rig.press.coverage_pct)
        assert not rig.pull(200).in_colour
    answer = rig.command("preset", insist=insist)
    assert answer.outcome == "sent"
    assert "Left alone" not in answer.reason
    wait = rig.view.pull_in_sheets
    assert f"worth pulling is {rig.press.impression + wait}." in answer.reason
    rig.console.print_sheets(10)
    wait_for(lambda: rig.view.pull_in_sheets == wait - 10)
    rig.pull(5)
    assert rig.view.pull_in_sheets is None
    assert not replay(rig.folder / "data").differences


def test_a_preset_needs_coverage(rigs):
    assert "coverage" in rigs.running(coverage=False).command("preset").reason


def test_a_preset_stops_at_the_step_that_the_press_refuses(rigs):
    press = light_press()
    press.ducts.place(5, 90)
    rig = rigs.running(press=press)
    rig.console.fail_next_key_write("partial")
    assert rig.command("preset").outcome == "held"
    wait_for(lambda: rig.view.press)
    assert rig.console.await_heartbeat()
    assert rig.view.latched
    assert rig.keys_pct.max() <= 20


def starved_press():
    press = light_press(key_factor=1.5)
    press.ducts.place(press.ducts.setpoints_pct, press.ducts.sweep_pct * 0.5)
    press.settle()
    return press


def test_the_sweep_rises_when_the_keys_run_out(rigs):
    rig = rigs.running(press=starved_press())
    before = rig.press.ducts.sweep_pct.copy()
    assert [rig.pull() for _ in range(9)][-1].in_colour
    assert (rig.press.ducts.sweep_pct > 1.15 * before).all()
    assert not rig.view.alarms


def test_a_sweep_that_the_operator_moved_is_locked(rigs):
    rig = rigs.running(press=starved_press())
    rig.press.ducts.sweep_setpoints_pct[1] = own = rig.press.ducts.sweep_pct[1] - 1
    wait_for(lambda: rig.view.locked_sweeps == (1,))
    for _ in range(3):
        rig.pull()
    assert rig.press.ducts.sweep_setpoints_pct[1] == own
    assert rig.command("release", ink="C").reason == "Released 1 sweep."
    assert 1 in rig.pull().sweeps_pct


def test_an_empty_duct_does_not_run_the_sweep_away(rigs):
    rig = rigs.running(press=starved_press())
    frozen, before = rig.press.ducts.feed_um(), rig.press.ducts.sweep_pct.copy()
    rig.press.ducts.feed_um = lambda: frozen
    for _ in range(7):
        rig.pull()
    assert "did not follow" in rig.view.latched
    assert (rig.press.ducts.sweep_pct < 1.45 * before).all()


def test_a_sweep_that_does_not_follow_latches_and_the_next_preset_does_without_it(rigs):
    press = light_press(key_factor=1)
    press.ducts.place(5, 70)
    move = press.ducts.move
    press.ducts.move = lambda s: (move(s), press.ducts.sweep_pct.fill(70))[0]
    rig = rigs.running(press=press, station=CURVE)
    rig.command("preset")
    wait_for(
        lambda: rig.console.print_sheets(3) and rig.console.await_heartbeat() and rig.view.latched
    )
    wait_for(lambda: len(rig.view.locked_sweeps) == 4)
    assert "sweep has not followed" in rig.view.latched
    rig.command("mode", mode="auto")
    assert rig.command("preset").sweeps_pct == dict.fromkeys(range(4), 70)
    assert rig.keys_pct.max() < 35


def test_a_fixed_density_does_not_mislead_the_next_preset(rigs):
    rig = rigs.idle(odd_press())
    print_job(rig, 0)
    print_job(rig, 1, "density = 1.2")
    assert print_job(rig, 2)[1] < 0.2


def test_a_change_of_speed_is_met_once_its_effect_is_known(rigs):
    build = replace(Build().steady(), loss_per_3000_per_hour=0.06)
    press = SimulatedPress(builtin_inks("K"), [COVERAGE_PCT], build=build, sheets_per_hour=8000)
    press.make_ready(best_films_um(press.inks))
    rig = rigs.running(press=press)
    errors = []
    for speed in (16_000, 8000, 16_000, 8000):
        for _ in range(8):
            rig.pull(40)
        press.sheets_per_hour = speed
        wait_for(lambda speed=speed: rig.view.press.sheets_per_hour == speed)
        rig.console.print_sheets(150)
        errors.append(abs(rig.error_density.mean()))
    assert errors[0] > 0.08
    assert errors[-1] < 0.03
    assert not replay(rig.folder / "data").differences


def test_the_surge_after_a_stop_is_not_chased(rigs):
    press = SimulatedPress(
        builtin_inks("K"), [COVERAGE_PCT], build=replace(Build().steady(), surge=0.15)
    )
    press.make_ready(best_films_um(press.inks))
    rig = rigs.running(press=press)
    for _ in range(12):
        rig.pull(10)
    for state in (State.STOPPED, State.PRINTING):
        rig.console.state = state
        wait_for(lambda state=state: rig.view.press.state == state.name.lower())
    rig.console.wait(1000)
    lightest = 0
    for _ in range(15):
        rig.pull(10)
        lightest = min(lightest, rig.error_density.mean())
    assert lightest > -0.015


def test_the_station_learns_its_press_and_a_rollback_withdraws_that(rigs, monkeypatch):
    monkeypatch.setattr(background, "_PATIENCE_S", 60)  # the machine may be busy
    monkeypatch.setattr(commands, "_LATE_S", 62)
    rig = rigs.idle(odd_press())
    station, first = load_station(rig.station_file), print_job(rig, 0)
    assert "general curve" in first[0].reason
    for number in range(1, 5):
        print_job(rig, number)
    # The last of them is learnt from in the background, while the preset waits.
    answer, error = print_job(rig, 5, learn_command=background_command(rig.station_file))
    assert "earlier jobs" in answer.reason
    assert error < 0.07 < 0.2 < first[1]
    store = LearntModels(station.data_dir)
    assert "Presets from 4 jobs go live" in store.versions()[0].reason
    assert not replay(station.data_dir).differences

    next(learn(station))
    while "press.json" in store.live():
        result = CliRunner().invoke(app, ["rollback", str(rig.station_file), "--json"])
        assert json.loads(result.stdout)["rolled_back"]
    assert "no new job" in next(learn(station))
    assert print_job(rig, 6)[1] > 1.5 * error


def test_models_fitted_while_a_job_runs_are_those_that_its_end_would_give(rigs, monkeypatch):
    monkeypatch.setattr(trial, "_FOREST_JOBS", 2)
    rig = rigs.idle(odd_press())
    station, fits = load_station(rig.station_file), []
    monkeypatch.setattr(presets, "fit_presets", lambda *a: fits.append(a) or trial.fit_presets(*a))
    for number in range(2):
        print_job(rig, number)
    mount(rig, 2)
    with rig.running():
        fit_ahead(station)
    print_job(rig, 2)
    models = station.data_dir / "models"
    kept = (models / "presets-fitted.json").read_text()

    def learnt_with(fitted):
        """What goes live, and how many fits a preset would wait for."""
        fits.clear()
        shutil.rmtree(models)
        models.mkdir()
        (models / "presets-fitted.json").write_text(fitted)
        assert "2 jobs go live" in next(learn(station))
        return LearntModels(station.data_dir).live(), len(fits)  # a path names its content

    live, waited = learnt_with(kept)
    assert waited == 0
    at = kept.index('"forest":"') + 200
    damaged_forest = kept[:at] + kept[at : at + 40][::-1] + kept[at + 40 :]
    of_other_jobs = '{"0' + kept[2:]
    for useless in (kept[:-9], damaged_forest, of_other_jobs):
        assert learnt_with(useless) == (live, 1)


def test_old_jobs_stop_misleading_after_the_press_has_changed(rigs):
    rig = rigs.idle(odd_press())
    station, answers = load_station(rig.station_file), []
    for number in range(9):
        if number == 4:
            rig.press.ducts._zero_pct[0] += 12 * np.sign(np.sin(np.arange(12)))
        answers.append(print_job(rig, number))
        next(learn(station))
    assert answers[4][1] > 0.12
    assert "Unit 1 has changed" in answers[5][0].reason
    assert answers[8][1] < 0.6 * answers[4][1]


@pytest.mark.parametrize("trouble", ["hold", "fault", "lock"])
def test_sheets_from_faults_and_overrides_teach_nothing(rigs, trouble):
    rig = rigs.running(press=light_press(key_factor=1))
    if trouble == "hold":
        rig.command("hold")
    if trouble == "lock":
        rig.command("lock", ink="C", zones=(4,))
    for _ in range(6):
        rig.pull(90)
    if trouble == "lock":  # nor does a reset of the counter spoil what went before
        rig.press.impression = 0
        wait_for(lambda: rig.view.latched)
    if trouble == "fault":
        rig.press.ducts.empty(2)
        while not rig.view.latched:
            rig.pull(90)
    assert rig.console.await_heartbeat()
    with open_journal(rig.folder / "data") as journal:
        jobs = read_jobs(journal)
    if trouble == "lock":
        known = [each is not None for each in jobs[0].points.units[1].steady_density]
        assert np.flatnonzero(~np.array(known)).tolist() == [3, 4, 5]
    else:
        assert not jobs
