"""A press with no link: scans come through the folder, and a person moves the keys."""

import re

import numpy as np
import pytest

from chromaloop.config.errors import InputError
from chromaloop.config.station import load_station
from chromaloop.firmware_bridge.press.hand_move import HandMove
from chromaloop.firmware_bridge.press.replay import replay
from tests.firmware_bridge.press.manual_rig import ManualRig
from tests.firmware_bridge.press.rig import best_films_um, light_press, unnumbered


@pytest.fixture
def rig(tmp_path):
    return ManualRig(tmp_path)


def bring_into_colour(rig, edit=str):
    for _ in range(8):
        rig.pull(100, edit)
        if rig.follow_advice():
            rig.command("approve")
    return np.abs(rig.error_density).max()


@pytest.mark.parametrize("edit", [str, unnumbered])
@pytest.mark.parametrize("coverage", [True, False])
def test_advice_brings_it_into_colour(tmp_path, edit, coverage):
    with ManualRig(tmp_path, coverage=coverage).running() as rig:
        assert bring_into_colour(rig, edit) < 0.05
        assert rig.command("ok_sheet").outcome == "noted"
    assert not replay(tmp_path / "data").differences


def test_advice_is_a_dozen_runs_in_whole_steps_of_the_console(tmp_path):
    with ManualRig(tmp_path, station="key_scale = 24\nsweep_scale = 255").running() as rig:
        reason, view = rig.pull().reason, rig.view
    assert re.match(r"Advice: \w+, (zones? [\d-]+: open|sweep: up) [\d.]+; ", reason)
    assert 4 <= len(view.advice) <= 12 < len(view.full_advice)
    for move in view.advice + view.full_advice:
        steps = move.by_pct * (2.4 if move.zones else 2.55)
        assert 0 != round(steps) == pytest.approx(steps, abs=0.001)
        assert abs(move.by_pct) <= 15
        assert not move.zones or move.zones == tuple(range(move.zones[0], move.zones[-1] + 1))


def test_it_shows_no_key_and_no_count_that_it_does_not_know(rig):
    with rig.running():
        decision = rig.pull(edit=unnumbered)
        view = rig.view
        done = rig.command("approve")
        assert rig.command("ok_sheet").reason.startswith("Scan 1 is the OK sheet. K is 6.5 dEab")
        assert rig.view.pull_in_sheets
    assert (view.press, view.keys_pct, view.sweeps_pct, view.proposed_pct) == (None, {}, {}, {})
    assert (view.last_scan.impression, view.scan_number, view.alarms) == (None, 1, [])
    assert (decision.keys_pct, done.keys_pct, done.adjustments.eased_pct) == ({}, {}, {})
    assert re.search(r"Print about \d+ sheets", done.reason)


def test_moves_that_were_not_made_are_advised_again(rig):
    def advised_pct():
        rig.pull(100)
        return sum(move.by_pct * len(move.zones) for move in rig.view.full_advice)

    with rig.running():
        first = advised_pct()
        assert rig.command("reject").outcome == "noted"
        assert advised_pct() == pytest.approx(first, rel=0.2)
        rig.follow_advice()
        rig.command("approve")
        assert advised_pct() < first / 2


@pytest.mark.parametrize("says", ["nothing", "done to everything"])
def test_it_gets_there_whatever_the_operator_says(rig, says):
    with rig.running():
        for scan in range(12):
            rig.pull(100)
            rig.follow_advice(skip=says != "nothing" and scan < 2)
            if says != "nothing" and rig.view.advice:
                rig.command("approve")
        assert np.abs(rig.error_density).max() < 0.05


@pytest.mark.parametrize("effect", [0.5, 2])
def test_it_learns_what_a_step_does_on_this_console(rig, effect):
    with rig.running():
        for _ in range(9):
            rig.pull(100)
            if rig.follow_advice(effect=effect):
                rig.command("approve")
        assert np.abs(rig.error_density).max() < 0.06


def test_changed_amounts_are_journalled_once_and_checked(rig):
    own = HandMove(ink="cyan", zones=(2, 3), by_pct=7)
    with rig.running():
        number = rig.pull().impression
        for wrong in ({"ink": "Gold"}, {"zones": (12,)}):
            assert rig.command("approve", moves=[own.model_copy(update=wrong)]).outcome == "refused"
        assert rig.command("approve", proposal=number, moves=[own]).advice == [own]
        assert rig.command("approve", proposal=number).outcome == "refused"


def test_no_advice_touches_a_locked_key_or_its_units_sweep(rig):
    with rig.running():
        rig.command("lock", ink="C", zones=(4, 5))
        rig.pull()
        cyan = [move for move in rig.view.advice + rig.view.full_advice if move.ink == "C"]
    assert cyan
    assert all(move.zones and not {4, 5} & set(move.zones) for move in cyan)


def test_an_earlier_sheet_is_refused_but_a_counter_may_be_reset(rig):
    def named(sheet):
        return lambda text: re.sub(r"(IMPRESSION\s+\"?)\d+", rf"\g<1>{sheet}", text)

    with rig.running():
        outcomes = [rig.pull(edit=named(sheet)).outcome for sheet in (48_000, 48_000, 75, 150)]
    assert outcomes == ["advised", "ignored", "ignored", "advised"]


def test_it_can_only_advise(rig):
    with pytest.raises(InputError, match="can only advise"), rig.running("auto"):
        pass
    with rig.running():
        assert rig.command("mode", mode="approve").outcome == "refused"
        rig.command("hold")
        assert (rig.pull().outcome, rig.view.advice) == ("held", [])
        rig.command("mode", mode="advise")
        assert rig.pull().outcome == "advised"


def test_a_links_keys_are_refused_on_a_manual_press(tmp_path):
    with (
        pytest.raises(InputError, match="url"),
        ManualRig(tmp_path, station='url = "tcp://127.0.0.1"').running(),
    ):
        pass
    with pytest.raises(InputError, match="key_step: this is over a tenth"):
        load_station(ManualRig(tmp_path, station="key_step = 20").station_file)


def test_a_good_jobs_typed_keys_teach_the_next_preset(tmp_path):
    press = light_press(key_factor=1.0)
    rig = ManualRig(tmp_path, press, station="key_scale = 255")

    def error_after_preset():
        assert rig.command("preset").outcome == "advised"
        for unit, preset in rig.view.preset.items():
            press.ducts.setpoints_pct[unit] = preset.keys_pct
            press.ducts.sweep_setpoints_pct[unit] = preset.sweep_pct
        press.print_sheets(1000)
        return np.abs(rig.error_density).mean()

    with rig.running():
        untaught = error_after_preset()
        rig.command("reject")
        assert "not in colour" in rig.command("keys", ink="K", keys=[50] * 12).reason
        press.make_ready(best_films_um(press.inks))
        keys, sweeps = rig.keys_pct, press.ducts.sweep_pct
        rig.pull()
        assert "all 12" in rig.command("keys", ink="K", keys=[50]).reason
        for ink, by_zone, sweep in zip(rig.names, keys * 2.55, sweeps, strict=True):
            typed = rig.command("keys", ink=ink, keys=by_zone.round().tolist(), sweep=sweep)
            assert typed.outcome == "noted"
    rig.job_file.write_text(rig.job_file.read_text().replace('"Job"', '"Next"'))
    with rig.running():
        assert error_after_preset() < min(0.05, untaught)
        assert "the preset" in rig.command("approve").reason
        assert bring_into_colour(rig) < 0.05


def test_a_linked_press_in_advise_gets_the_short_list_too_and_following_it_locks_nothing(rigs):
    rig = rigs.running("advise")
    rig.pull()
    view = rig.view
    assert 4 <= len(view.advice) <= 12
    for move in view.advice:
        unit, ducts = rig.names.index(move.ink), rig.press.ducts
        with rig.console.lock:
            if move.zones:
                ducts.setpoints_pct[unit, list(move.zones)] += move.by_pct
            else:
                ducts.sweep_setpoints_pct[unit] += move.by_pct
    rig.settle()
    assert (rig.view.locks, rig.view.locked_sweeps) == ({}, ())


def test_a_restart_offers_no_preset_for_units_in_colour(tmp_path):
    rig = ManualRig(tmp_path, light_press(key_factor=1))
    with rig.running():
        assert rig.pull().in_colour
    with rig.running():
        assert rig.command("preset").outcome == "refused"
        assert rig.command("preset", insist=True).outcome == "advised"
