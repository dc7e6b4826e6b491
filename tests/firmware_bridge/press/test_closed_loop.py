import re
from xml.etree import ElementTree

import numpy as np
import pytest

from chromaloop.drivers.files.read import read_table
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.simulators.dtp41 import SimulatedDtp41
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.inks import chart_inks
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.serial_link import SerialLink
from tests.firmware_bridge.press.rig import AIM, best_films_um, light_press, wait_for
from tests.plc_links import PASSWORD, on_links


def brochure_coverage_pct(path):
    by_name = {
        element.get("Separation"): [100 * float(x) for x in element.get("ZoneSettingsX").split()]
        for element in ElementTree.parse(path).iter()
        if element.get("ZoneSettingsX")
    }
    return np.round([by_name[name] for name in ("Black", "Cyan", "Magenta", "Yellow")], 3)


@pytest.mark.parametrize("chart", ["FOGRA51_Spectral", "APTEC_PC10_CardBoard_2023_v1_Spectral"])
def test_real_inks_and_a_real_form_come_into_colour_over_serial_and_modbus(
    rigs, reference_data, chart
):
    table = read_table(reference_data / "print" / f"{chart}.txt")
    inks = chart_inks("KCMY", table.readings().spectra, table.tints_pct(), chart)
    coverage = brochure_coverage_pct(reference_data / "jobs" / "prinect_brochure.jdf")
    press = SimulatedPress(inks, coverage, seed=3, build=Build().steady())
    press.start_badly(best_films_um(inks), np.random.default_rng(3))
    reader = SimulatedDtp41()
    port = rigs.enter_context(SerialLink(reader)).port
    rig = rigs.running(
        press=press,
        instrument=f'driver = "dtp41"\nport = "{port}"',
        station="[bar]\npatches_per_strip = 100",
    )

    def share_out():
        inked = coverage >= 0.5
        return ((np.abs(rig.error_density) > 0.05) & inked).sum(axis=1) / inked.sum(axis=1)

    assert share_out().min() > 0.5
    for pull in range(8):
        rig.console.print_sheets(75)
        sheet = rig.console.pull()
        for strip in (rig.bar[:100], rig.bar[100:]):
            wait_for(lambda strip=strip: reader.awaited_patches == len(strip))
            reader.place(rig.scanner.read(sheet, strip[::-1] if pull % 2 else strip))
            reader.press_button()
        assert rig.console.await_finished_scan(sheet.impression)

    assert share_out().max() <= 0.1
    for unit, ink in enumerate(inks):
        density = rig.console.prediction(unit)[0]
        assert density == pytest.approx(ink.best_density(AIM[ink.name]), abs=0.02)
    assert "M0" in rig.view.last_scan.inks[0].notes[-1]
    result = replay(rig.folder / "data")
    assert result.decisions >= 8
    assert not result.differences


@pytest.mark.parametrize("coverage", [True, False])
@pytest.mark.parametrize("key_factor", [0.72, 1.3])
def test_it_settles_with_or_without_coverage_and_then_leaves_the_keys_alone(
    rigs, coverage, key_factor
):
    rig = rigs.running(press=light_press(key_factor=key_factor), coverage=coverage)
    for _ in range(8):
        rig.pull()
    settled = rig.keys_pct
    for _ in range(8):
        assert rig.pull().in_colour
        assert np.abs(rig.error_density).max() < 0.04
    assert np.abs(rig.keys_pct - settled).mean() < 1.5


@on_links("opcua")
def test_it_comes_into_colour_over_encrypted_opc_ua(rigs):
    rig = rigs.running()
    assert np.abs(rig.error_density).max() > 0.15
    assert [rig.pull() for _ in range(8)][-1].in_colour
    assert np.abs(rig.error_density).max() < 0.04
    assert rig.console.await_finished_scan(8 * 75)
    best = rig.press.inks[0].best_density(AIM["K"])
    assert rig.console.prediction(0)[0] == pytest.approx(best, abs=0.02)
    assert (rig.view.locks, rig.view.alarms) == ({}, [])
    assert not replay(rig.folder / "data").differences
    assert not any(
        PASSWORD.encode() in path.read_bytes() for path in rig.folder.glob("data/*.sql*")
    )


@pytest.mark.fault(17, "press")
def test_scans_that_come_before_the_ink_do_not_stack_corrections(rigs):
    rig = rigs.running()
    darkest = max((rig.pull(5), rig.error_density.mean(axis=1).max())[1] for _ in range(50))
    assert darkest < 0.05
    assert np.abs(rig.error_density).max() < 0.05


def test_zones_that_the_bar_misses_follow_their_neighbours(rigs):
    rig = rigs.running()
    bar = [(ink, zone) for ink, zone in rig.bar if zone % 2 == 0 or ink == "paper"]
    for _ in range(6):
        decision = rig.pull(bar=bar)
    assert decision.inks[0].density[1] is None
    assert np.abs(rig.error_density[:, :-1]).max() < 0.06


@pytest.mark.fault(13, "press")
def test_a_spot_ink_and_a_fixed_density_on_a_bar_read_backwards(rigs):
    inks = builtin_inks(["K", "Orange"])
    lab = inks[1].lab(1.0)[0].round(2).tolist()
    job = f"[inks.K]\ndensity = 1.55\n[inks.Orange]\nlab = {lab}"
    rig = rigs.running(press=light_press(inks), job=job, coverage=False)
    for _ in range(7):
        rig.pull(bar=rig.bar[::-1])
    assert np.abs(rig.press.density()[0] - 1.55).max() < 0.05
    assert np.abs(rig.error_density[1]).max() < 0.05


def test_paper_relative_targets_are_lower_by_the_paper(rigs):
    rig = rigs.running(station='[measurement]\ndensity_base = "paper"')
    for _ in range(6):
        decision = rig.pull()
    cyan = rig.press.inks[1]
    expected = cyan.best_density(AIM["C"]) - cyan.density(0.0)
    assert decision.inks[1].target_density == pytest.approx(expected, abs=0.015)
    assert np.abs(rig.error_density).max() < 0.05


def test_a_coated_aim_on_uncoated_stock_holds_and_names_the_nearest_aim(rigs):
    press = SimulatedPress(builtin_inks(paper="uncoated"), [[15] * 6] * 4)
    press.make_ready()
    rig = rigs.running(press=press)
    decision = rig.pull()
    assert decision.outcome == "held"
    assert re.search("nearest standard aim is (FOGRA52|FOGRA47|CRPC3)", decision.reason)
    assert not rig.console.key_writes
    assert rig.console.prediction(0) is None


@pytest.mark.parametrize("film_um", [0.4, 0.5, 0.6, 0.7, 1.8])
def test_coated_stock_that_is_merely_far_off_in_inking_is_corrected(rigs, film_um):
    press = light_press()
    press.make_ready(film_um)
    decision = rigs.running(press=press).pull()
    assert (decision.outcome, len(decision.keys_pct)) == ("sent", 4)


def test_an_abandoned_bar_is_not_finished_with_the_next_sheets_strip(rigs):
    reader = SimulatedDtp41()
    port = rigs.enter_context(SerialLink(reader)).port
    rig = rigs.running(
        instrument=f'driver = "dtp41"\nport = "{port}"', station="[bar]\npatches_per_strip = 30"
    )
    for expected in ("Feed strip 2", "Start again from the first"):
        rig.console.print_sheets(75)
        wait_for(lambda: reader.awaited_patches == 30)
        reader.place(rig.scanner.read(rig.console.pull(), rig.bar[:30]))
        reader.press_button()
        wait_for(lambda text=expected: text in f"{rig.view.prompt} {rig.view.alarms}")
    assert not rig.console.key_writes


def test_an_ink_that_the_scan_lacks_is_not_called_in_colour(rigs):
    rig = rigs.running(press=light_press(key_factor=1.0))
    decision = rig.pull(bar=[patch for patch in rig.bar if patch[0] != "Y"])
    assert [ink.in_colour for ink in decision.inks] == [True, True, True, False]
    assert "no solid of Y" in decision.inks[3].notes[0]


def test_scanner_noise_alone_hardly_moves_a_key(rigs):
    press = light_press(key_factor=1.0)
    rig = rigs.running(press=press)
    path = [(rig.pull(), rig.keys_pct)[1] for _ in range(24)][8:]
    moved_units = np.abs(np.diff(path, axis=0)).any(axis=2)
    assert moved_units.mean() < 0.15
    assert np.abs(rig.error_density).max() < 0.035


def test_a_flooded_zone_is_believed_and_its_key_closes(rigs):
    rig = rigs.running(press=light_press(key_factor=1.0))
    before = rig.keys_pct[2, 11]
    for _ in range(2):
        sheet = rig.console.print_sheets(75)[-1]
        sheet.film_um[2, 11] = 4.5
        rig.scan(sheet)
    assert rig.keys_pct[2, 11] < before - 5


def test_unused_units_and_zones_off_the_sheet_are_never_written(rigs):
    rig = rigs.running(job="unused_units = [4]\nsheet_width_mm = 260", coverage=False)
    rig.pull()
    rig.pull()
    written = {(write.unit, write.zone) for write in rig.console.key_writes}
    assert written == {(unit, zone) for unit in range(3) for zone in range(2, 10)}
