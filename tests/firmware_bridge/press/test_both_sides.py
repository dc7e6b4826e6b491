"""A perfector, both sides of which one job controls."""

import re
from dataclasses import replace

import numpy as np
import pytest

from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.simulators.instruments.xrite500 import SimulatedXrite530
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.scanner import Scanner, colour_bar
from chromaloop.simulators.serial_link import SerialLink
from tests.firmware_bridge.press.manual_rig import ManualRig
from tests.firmware_bridge.press.rig import COVERAGE_PCT, light_press, wait_for


class Perfector:
    """Gives a rig a job for both sides, and a scanner for each."""

    def __init__(self, rig, front_units, job="", side="both"):
        self.rig, count = rig, len(rig.names)
        self.units = {"front": slice(front_units), "back": slice(front_units, count)}
        self._rng = np.random.default_rng(1)
        job = f'name = "Job"\naim = "FOGRA51"\nside = "{side}"\n{job}\n'
        job += f"back_units = {[*range(front_units + 1, count + 1)]}\n"
        for name, units in self.units.items():
            for ink in rig.names[units]:
                job += f"inks.{ink}.{name}.coverage_pct = {COVERAGE_PCT}\n"
        rig.job_file.write_text(job)

    def scanner(self, side, says=None):
        inks = self.rig.press.inks[self.units[side]]
        return Scanner(inks, seed=int(self._rng.integers(2**31)), side=says)

    def side_of(self, sheet, side):
        return replace(sheet, film_um=sheet.film_um[self.units[side]])

    def scan(self, sheet, side, *, says=True):
        bar = colour_bar(self.rig.names[self.units[side]], self.rig.press.zones)
        scanner = self.scanner(side, side if says else None)
        return self.rig.drop(scanner.cgats(self.side_of(sheet, side), bar))

    def pull(self, sheets=75):
        self.rig.console.print_sheets(sheets)
        return self.rig.console.pull()


def press_of(inks, key_factor=0.78):
    return light_press([builtin_inks(ink)[0] for ink in inks], key_factor)


def start(rigs, front, back, mode="auto", key_factor=0.78, side="both", **files):
    rig = rigs.idle(press_of(front + back, key_factor), coverage=False, **files)
    perfector = Perfector(rig, len(front), side=side)
    rigs.enter_context(rig.running(mode))
    return perfector, rig


def test_four_over_four_comes_into_colour_and_replays(rigs):
    perfector, rig = start(rigs, "KCMY", "KCMY")
    assert np.abs(rig.error_density).max(axis=1).min() > 0.1
    for turn in range(5):
        sheet = perfector.pull()
        for side in ("front", "back")[:: 1 if turn % 2 else -1]:
            decision = perfector.scan(sheet, side)
            assert (decision.side, decision.impression) == (side, sheet.impression)
            assert {*decision.keys_pct} <= {*range(8)[perfector.units[side]]}
    inks = rig.view.last_scan.inks
    assert [ink.unit for ink in inks if ink.on_target] == [*range(8)]
    assert np.abs(rig.error_density).max() < 0.06
    found = replay(rig.folder / "data")
    assert found.decisions >= 10
    assert not found.differences


@pytest.mark.fault(55, "press", "ignores")
def test_a_scan_that_could_be_of_either_side_moves_nothing(rigs):
    perfector, rig = start(rigs, "KC", "K")
    sheet, before = perfector.pull(), rig.keys_pct
    decision = perfector.scan(sheet, "back", says=False)  # or the front's black alone
    assert (decision.outcome, "SIDE front or SIDE back" in decision.reason) == ("ignored", True)
    assert (rig.keys_pct == before).all()
    assert perfector.scan(sheet, "front", says=False).side == "front"  # only it has cyan
    rig.command("scan", side="back")
    assert "taken as the back" in rig.view.prompt
    assert "those of the front" in perfector.scan(perfector.pull(), "front", says=False).reason
    assert [*perfector.scan(sheet, "back", says=False).keys_pct] == [2]
    assert perfector.scan(perfector.pull(), "back", says=False).outcome == "ignored"


@pytest.mark.fault(56, "press", "ignores")
def test_a_job_for_one_side_ignores_a_scan_of_the_other(rigs):
    perfector, rig = start(rigs, "K", "K", side="front")
    sheet = perfector.pull()
    assert "controls the front" in perfector.scan(sheet, "back").reason
    assert rig.command("scan", side="back").outcome == "refused"
    assert [*perfector.scan(sheet, "front").keys_pct] == [0]


def test_an_approval_moves_only_what_was_shown_with_its_number(rigs):
    perfector, rig = start(rigs, "K", "K", "approve")
    sheet = perfector.pull()
    front, back = perfector.scan(sheet, "front"), perfector.scan(sheet, "back")
    assert (rig.view.proposal, [*rig.view.proposed_pct]) == (back.proposal, [0, 1])
    assert [*rig.command("approve", proposal=front.proposal).keys_pct] == [0]
    assert rig.command("approve", proposal=front.proposal).outcome == "refused"
    rig.command("nudge", ink="K front", density=0.1)
    assert (rig.view.proposal, rig.view.proposed_pct) == (back.proposal, back.keys_pct)
    both = perfector.scan(perfector.pull(), "front").proposal
    assert [*rig.command("approve", proposal=both).keys_pct] == [0, 1]


def test_a_side_that_is_not_scanned_eases_off_and_is_missed(rigs):
    perfector, rig = start(rigs, "K", "K", key_factor=0.6)
    overdriven = perfector.scan(perfector.pull(), "back").adjustments.eased_pct
    assert [*overdriven] == [1]
    for _ in range(3):
        perfector.scan(perfector.pull(), "front")
        rig.settle()
    assert all(rig.keys_pct[1, zone] == pytest.approx(pct) for zone, pct in overdriven[1].items())
    assert rig.view.alarms == ["The last move of the back has not been followed up. Scan a sheet."]


def test_each_side_has_its_own_ok_sheet_and_dry_back_through_a_restart(rigs):
    rig = rigs.idle(press_of("KK", 1), coverage=False)
    perfector = Perfector(rig, 1)
    with rig.running("advise"):
        first = perfector.pull()
        perfector.scan(first, "back"), perfector.scan(first, "front")
        assert "both sides" in rig.command("ok_sheet").reason
        perfector.scan(perfector.pull(), "back")
        assert "The front keeps sheet 75" in rig.command("ok_sheet").reason
        rig.command("dry", side="front")
        dried = perfector.scan(replace(first, film_um=0.9 * first.film_um), "front")
        assert [*dried.adjustments.dry_back] == ["K front"]
    with rig.running("advise"):
        assert [side.ok_sheet for side in rig.view.by_side.values()] == [75, 150]
        assert "Name the side" in rig.command("ok_sheet", sheet=75).reason
        assert rig.command("ok_sheet", sheet=75, side="back").side == "back"
        rig.command("clear_ok_sheet", side="front")
        assert [side.ok_sheet for side in rig.view.by_side.values()] == [None, 75]


def test_a_sheet_is_good_only_when_both_sides_are(rigs):
    station = "[press.ductor]\nde_inking = true\npre_inking = true\nrevolutions_per_stroke = 3"
    rig = rigs.idle(press_of("KK", 1), coverage=False, station=station)
    perfector, rig.console.has_ductor = Perfector(rig, 1, "quantity = 9000"), True
    rigs.enter_context(rig.running())
    for sides, good in [(["front"], 0), (["front"], 0), (["front", "back"], 0), (["front"], 75)]:
        sheet = perfector.pull()
        assert all(perfector.scan(sheet, side).inks[0].on_target for side in sides)
        assert f"run-out: {good} of" in rig.view.prompt


def test_prompts_take_the_sides_in_turn(rigs):
    device = SimulatedXrite530()
    port = rigs.enter_context(SerialLink(device)).port
    bar = "[bar]\nzones = " + str([["K", "paper"], [], [], []] * 3)
    instrument = f'driver = "xrite530"\nport = "{port}"'
    perfector, rig = start(rigs, "K", "K", instrument=instrument, station=bar)
    sheet = perfector.pull()
    wait_for(lambda: (rig.view.prompt or "").startswith("Front: Measure bare paper"))
    rig.command("scan", side="back")
    for side, unit in (("back", 1), ("front", 0)):
        for step in range(1, 5):
            asks = rf"{side.capitalize()}: Measure (?:bare )?(\w+)(?: in zone (\d+))? \({step} of"
            ink, zone = wait_for(lambda a=asks: re.match(a, rig.view.prompt or "")).groups("1")
            patch = [(ink, int(zone) - 1)]
            device.place(perfector.scanner(side).read(perfector.side_of(sheet, side), patch))
            device.press_button()
        sent = wait_for(lambda side=side: [each for each in rig.decisions if each.side == side])
        assert [*sent[0].keys_pct] == [unit]


def test_advice_brings_both_sides_of_a_manual_press_into_colour(tmp_path):
    rig = ManualRig(tmp_path, press_of("KK"), coverage=False)
    perfector = Perfector(rig, 1)
    with rig.running():
        for turn in range(7):
            sheet = rig.press.print_sheets(100)[-1]
            advice = [
                move for side in ("back", "front") for move in perfector.scan(sheet, side).advice
            ]
            assert sorted(rig.view.advice, key=str) == sorted(advice, key=str)
            assert turn or {move.ink for move in advice} == {"K front", "K back"}
            for move in advice:
                unit, ducts = int(move.ink == "K back"), rig.press.ducts
                if move.zones:
                    ducts.setpoints_pct[unit, list(move.zones)] += move.by_pct
                else:
                    ducts.sweep_setpoints_pct[unit] += move.by_pct
            if advice:
                assert rig.command("approve", proposal=rig.view.proposal).outcome == "noted"
        assert [ink.on_target for ink in rig.view.last_scan.inks] == [True, True]


def test_moves_made_on_a_side_are_refused_once_it_has_newer_advice(tmp_path):
    rig = ManualRig(tmp_path, press_of("KK"), coverage=False)
    perfector = Perfector(rig, 1)
    with rig.running():
        sheet = rig.press.print_sheets(100)[-1]
        perfector.scan(sheet, "front"), perfector.scan(sheet, "back")
        shown = rig.view
        perfector.scan(rig.press.print_sheets(100)[-1], "front")
        late = rig.command("approve", proposal=shown.proposal, moves=shown.advice)
        assert (late.outcome, "advice of the front" in late.reason) == ("refused", True)


def test_scans_that_name_no_sheet_are_not_taken_for_two_sides_of_one(tmp_path, monkeypatch):
    rig = ManualRig(tmp_path, press_of("KK"), coverage=False)
    perfector, drop = Perfector(rig, 1), rig.drop
    monkeypatch.setattr(rig, "drop", lambda text: drop(re.sub(r".*IMPRESSION.*\n", "", text)))
    with rig.running():
        for side in ("front", "back"):
            assert perfector.scan(rig.press.print_sheets(100)[-1], side).impression == 1
        for action in ("ok_sheet", "dry"):
            assert "name the side" in rig.command(action, sheet=1).reason
            assert rig.command(action, sheet=1, side="back").outcome == "noted"
        sides = rig.view.by_side.values()
        assert [(side.ok_sheet, side.awaited_dry) for side in sides] == [(None, None), (1, 1)]
