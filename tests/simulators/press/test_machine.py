from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.forms import mount_printable_form, random_coverage_pct
from chromaloop.simulators.press.machine import SimulatedPress

STEADY = Build().steady()
COVERAGES_PCT = np.array([100, 50, 20, 10, 5, 2])


def even_press(coverages_pct=(20, 20), zones=9, build=STEADY, seed=0):
    """One unit for each coverage, at rest with every key at 40 %."""
    coverage = np.repeat(np.array(coverages_pct)[:, None], zones, axis=1)
    press = SimulatedPress(builtin_inks("M" * len(coverage)), coverage, seed=seed, build=build)
    press.ducts.place(40, sweep_pct=50)
    press.settle()
    return press


def ready_press(seed=0, build=None):
    press = SimulatedPress(builtin_inks(), np.full((4, 16), 20), seed=seed, build=build)
    press.make_ready()
    return press


def change_at_rest(press):
    before = press.film_um
    press.wait(10)
    press.settle()
    return press.film_um / before - 1


@pytest.mark.parametrize("seed", range(8))
def test_dead_time_and_time_constants_emerge_in_the_expected_ranges(seed):
    press = even_press(COVERAGES_PCT, build=Build.random(seed).steady(), seed=seed)
    before = press.film_um[:, 4]
    press.ducts.setpoints_pct += 5
    film = press.print_sheets(2500).film_um[:, :, 4]
    risen = (film - before) / (film[-1] - before)
    at_28, at_63 = (risen < 0.283).sum(axis=0), (risen < 0.632).sum(axis=0)
    time_constant = 1.5 * (at_63 - at_28)  # Smith's two-point fit
    dead_time = at_63 - time_constant
    assert ((dead_time >= 10) & (dead_time <= 33)).all()  # 30, and the fit is good to a tenth
    assert (np.diff(time_constant) > 0).all()
    # Storage of 10 to 40 films, emptied by the image and by a back-flow of 0.02 to 0.10.
    assert (time_constant > 10 / (COVERAGES_PCT / 100 + 0.10)).all()
    assert (time_constant < 40 / (COVERAGES_PCT / 100 + 0.02)).all()


def test_a_key_spreads_sideways_and_more_so_on_a_light_form():
    press = even_press((20, 2), zones=15, build=replace(STEADY, key_gain_scatter=0))
    before = press.film_um
    press.ducts.setpoints_pct[:, 7] += 10
    spread = change_at_rest(press) * before
    spread /= spread.sum(axis=1, keepdims=True)
    assert spread[0, 7:11] == pytest.approx([0.460, 0.196, 0.043, 0.016], abs=0.025)
    assert spread[1, 7] < spread[0, 7] - 0.1


def test_with_no_back_flow_all_the_ink_fed_reaches_the_paper():
    coverage = np.array([[5, 40, 0, 12, 80]])
    press = SimulatedPress(builtin_inks("C"), coverage, build=replace(STEADY, ductor_contact=0))
    press.ducts.place(np.array([[10, 50, 20, 0, 70]]))
    press.settle()
    printed = (press.film_um * coverage / 100).sum()
    assert printed == pytest.approx(press.ducts.feed_um().sum(), rel=0.01)


@settings(max_examples=10)
@given(seed=st.integers(0, 10_000), zones=st.integers(1, 12))
def test_printing_long_enough_reaches_the_computed_rest(seed, zones):
    coverage = random_coverage_pct(2, zones, seed)
    press = SimulatedPress(builtin_inks("CK"), coverage, seed=seed, build=STEADY)
    press.ducts.place(np.random.default_rng(seed).uniform(10, 90, coverage.shape))
    printed = press.print_sheets(5000).film_um
    press.settle()
    assert printed.min() >= 0
    assert printed[-1] == pytest.approx(press.film_um, rel=1e-3)


@settings(max_examples=10)
@given(counts=st.lists(st.integers(1, 300), min_size=2, max_size=5))
def test_sheets_do_not_depend_on_how_the_run_is_cut_up(counts):
    whole, pieces = ready_press(3), ready_press(3)
    for press in (whole, pieces):
        press.wait(60)
        press.ducts.setpoints_pct += 30
    film = np.concatenate([pieces.print_sheets(count).film_um for count in counts])
    np.testing.assert_allclose(film, whole.print_sheets(sum(counts)).film_um)
    assert pieces.last_sheet.impression == sum(counts)


def test_ideal_keys_print_the_density_asked_for():
    press, wanted = ready_press(build=STEADY), [1.6, 1.3, 1.5, 1.0]
    press.ducts.place(press.ideal_keys_pct(wanted))
    press.settle()
    assert np.abs(press.density() - np.array(wanted)[:, None]).max() < 0.01


def test_keys_take_time_and_stop_on_their_steps():
    press = even_press(build=replace(STEADY, key_resolution_pct=0.5, key_speed_pct_per_s=20))
    press.ducts.setpoints_pct[0, 0] = 90.2
    press.wait(1)
    assert press.ducts.positions_pct[0, 0] == pytest.approx(60)
    press.print_sheets(10)
    assert press.ducts.positions_pct[0, 0] == pytest.approx(90)


def test_a_small_reversal_is_lost_in_the_backlash():
    press = even_press(build=replace(STEADY, key_resolution_pct=0.5, key_backlash_pct=2))
    press.ducts.setpoints_pct += 5
    assert change_at_rest(press).min() > 0.05
    press.ducts.setpoints_pct -= 1
    assert np.abs(change_at_rest(press)).max() < 1e-9


def test_sweep_multiplies_a_units_film():
    press = even_press()
    press.ducts.sweep_setpoints_pct[0] = 60
    np.testing.assert_allclose(change_at_rest(press).mean(axis=1), [0.2, 0], atol=1e-9)


def test_a_faster_press_prints_lighter():
    press = ready_press(build=STEADY)
    before = press.density()
    press.sheets_per_hour += 3000
    press.print_sheets(1000)
    assert -0.05 < (press.density() - before).mean() < -0.02


def test_a_restart_prints_dark_and_recovers():
    press = ready_press(build=replace(STEADY, surge=Build().surge))
    before = press.density()
    press.wait(1800)
    surge = (press.density(press.print_sheets(150).film_um) - before).mean(axis=(1, 2))
    assert 0.05 < surge[0] < 0.15
    assert surge[10] > 0.03
    assert surge[-1] < 0.002


@pytest.mark.parametrize("seed", range(3))
def test_noise_and_drift_have_a_real_presss_size(seed):
    press = ready_press(seed)
    pile = press.print_sheets(3000)
    trend = press.density(pile.trend_um)
    noise = (press.density(pile.film_um) - trend)[:, 0]
    assert 0.01 < noise.std() < 0.022
    assert 0.15 < np.corrcoef(noise[:, 0], noise[:, 9])[0, 1] < 0.6
    assert 0.05 < np.ptp(trend.mean(axis=2), axis=0).mean() < 0.2


def test_two_seeds_share_no_constant():
    first, second = Build.random(1), Build.random(2)
    drawn = [each.name for each in fields(Build) if each.metadata]
    assert all(getattr(first, name) != getattr(second, name) for name in drawn)


def test_new_plates_start_on_the_old_film():
    press = ready_press(build=STEADY)
    press.mount_plates(np.full((4, 16), 60))
    film = press.print_sheets(300).film_um.mean(axis=(1, 2))
    assert film[0] == pytest.approx(1, abs=0.03)
    assert film[-1] < 0.5


def test_a_jammed_key_stays_put():
    press = even_press()
    press.ducts.jam(0, 2)
    before = press.ducts.positions_pct[0, 2]
    press.ducts.setpoints_pct[0, 2] = 70
    assert np.abs(change_at_rest(press)).max() < 1e-9
    assert press.ducts.positions_pct[0, 2] == before


def test_an_empty_duct_fades_until_it_is_refilled():
    press = even_press()
    before = press.film_um
    press.ducts.empty(1)
    assert (press.print_sheets(600).film_um[-1] / before).mean(axis=1) == pytest.approx(
        [1, 0], abs=0.01
    )
    press.ducts.refill(1)
    assert press.print_sheets(800).film_um[-1] == pytest.approx(before, rel=0.01)


@pytest.mark.parametrize(
    ("miswire", "responds", "sign"),
    [
        (lambda ducts: None, (0, 2), 1),
        (lambda ducts: ducts.reverse_keys(0), (0, 2), -1),
        (lambda ducts: ducts.wire_zones_backwards(0), (0, 6), 1),
        (lambda ducts: ducts.swap_units(0, 1), (1, 2), 1),
        (lambda ducts: (ducts.swap_units(0, 1), ducts.wire_zones_backwards(0)), (1, 6), 1),
    ],
)
def test_miswiring_shows_only_when_a_key_moves(miswire, responds, sign):
    press = even_press()
    press.ducts.place(np.linspace(30, 50, 18).reshape(2, 9))
    press.settle()
    miswire(press.ducts)
    assert np.abs(change_at_rest(press)).max() < 1e-9
    press.ducts.setpoints_pct[0, 2] += 10
    change = sign * change_at_rest(press)
    assert np.unravel_index(change.argmax(), change.shape) == responds
    assert change.max() > 0.05


def test_forms_are_mostly_light_with_some_empty_and_some_heavy_zones():
    coverage = np.array([random_coverage_pct(4, 32, seed) for seed in range(40)])
    assert 10 < np.median(coverage) < 14
    assert 0.03 < (coverage < 0.5).mean() < 0.2
    assert 0.01 < (coverage > 50).mean() < 0.1


def test_a_form_that_floods_a_zone_is_drawn_again():
    press = SimulatedPress(builtin_inks(), random_coverage_pct(4, 4, seed=0))
    press.make_ready()
    assert np.ptp(press.density(), axis=1).max() > 0.1
    mount_printable_form(press, np.ones(4), seed=0)
    assert np.ptp(press.density(), axis=1).max() < 0.05
