"""One ink in two units, through the folder and Modbus drivers."""

import numpy as np
import pytest

from chromaloop.colorimetry.readings import Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.job import load_job
from chromaloop.config.resolving import resolve
from chromaloop.config.station import load_station
from chromaloop.console.terminal.commissioning import prove_wiring
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.halftone import double_hit_density, halftones
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.press.scan_desk import ScanDesk
from tests.firmware_bridge.press.rig import COVERAGE_PCT, light_press, printing

INKS = builtin_inks(["Orange", "Orange"])
FILMS_UM = np.ones((1, 2))
AIM = spectra_to_lab(Spectra(INKS[0].wavelengths_nm, halftones(INKS, 100 * FILMS_UM, FILMS_UM)))[0]


def running(rigs, mode="auto", station=""):
    press = SimulatedPress(INKS, [COVERAGE_PCT] * 2, build=Build().steady())
    press.make_ready(1.0, [[0.65], [0.85]])
    rig = rigs.idle(press, station=station)
    ink = f"double_hit = true\nlab = {AIM.round(2).tolist()}\ncoverage_pct = {COVERAGE_PCT}"
    rig.job_file.write_text(f'name = "Job"\n[inks.Orange]\n{ink}\n')
    return rigs.enter_context(rig.running(mode))


def error_density(rig):
    wanted = double_hit_density(INKS[0], *FILMS_UM.T)
    return np.abs(double_hit_density(INKS[0], *rig.press.film_um) - wanted)


def test_it_comes_into_colour_and_the_films_keep_their_proportion(rigs):
    rig = running(rigs)
    before = np.divide(*rig.press.film_um)
    assert error_density(rig).min() > 0.12
    for _ in range(7):
        scan = rig.pull(100)
    assert [(ink.ink, ink.in_colour) for ink in scan.inks] == [
        ("Orange unit 1", True),
        ("Orange unit 2", True),
    ]
    assert scan.inks[0].steady_density == scan.inks[1].steady_density
    assert error_density(rig).max() < 0.05
    assert np.divide(*rig.press.film_um) == pytest.approx(before, rel=0.08)
    assert not replay(rig.folder / "data").differences


def test_a_unit_does_not_make_up_for_a_partner_that_is_at_its_limit(rigs):
    rig = running(rigs, station="[limits]\nmax_key_pct = 45\nmove_sweep = false")
    before = rig.keys_pct
    is_stuck = before[1] >= 45
    assert (is_stuck & (before[0] < 42)).any()
    for _ in range(4):
        rig.pull(60)
    assert (rig.keys_pct[1] <= before[1])[is_stuck].all()
    assert (rig.keys_pct[0] / before[0])[is_stuck].max() < 1.3


def test_a_lock_or_nudge_of_one_unit_holds_for_both(rigs):
    rig = running(rigs)
    before, sweeps = rig.keys_pct, rig.press.ducts.sweep_setpoints_pct.copy()
    rig.command("lock", ink="unit 2", zones=(3,))
    rig.command("nudge", ink="Orange unit 1", density=0.02)
    assert "by +0.05" in rig.command("nudge", ink="orange", density=0.03).reason
    assert [ink.nudge for ink in rig.pull().inks] == [0.05, 0.05]
    assert (rig.keys_pct != before).tolist() == [[zone != 3 for zone in range(12)]] * 2
    assert (rig.press.ducts.sweep_setpoints_pct == sweeps).all()
    assert rig.command("move", keys_pct={0: {3: before[0, 3] + 1}}).outcome == "refused"
    assert rig.command("release", ink="Orange").reason == "Released 1 key."


def test_the_wiring_test_proves_each_unit_of_both_sides(rigs, monkeypatch):
    rig = rigs.idle(light_press(builtin_inks(["C", "Orange", "Orange"]), key_factor=0.7))
    sides = 'back_units = [2, 3]\nside = "both"\ninks.Orange = {double_hit = true, density = 1.9}'
    rig.job_file.write_text(f'name = "Job"\naim = "FOGRA51"\n{sides}\n')
    setup = resolve(load_station(rig.station_file), load_job(rig.job_file))
    desk = ScanDesk(setup, rig.press.inks, rig.scans, seed=1)
    monkeypatch.setattr(rig.scanner, "drop", lambda _folder, sheet, _bar: desk.scan(sheet, ""))
    with printing(rig):
        findings = prove_wiring(rig.station_file, rig.job_file, lambda _question: True)
    assert [(each.ink, each.sound) for each in findings] == [(u.name, True) for u in setup.units]
