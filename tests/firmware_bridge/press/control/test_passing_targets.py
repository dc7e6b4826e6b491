"""Targets stay well inside the limit in dEab that the report judges."""

from dataclasses import replace

import numpy as np
import pytest

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.density import spectra_to_density
from chromaloop.colorimetry.difference import ciede2000, de76
from chromaloop.colorimetry.print_quality import SOLID_TOLERANCES
from chromaloop.colorimetry.readings import Readings, Spectra
from chromaloop.config.aims import AIMS
from chromaloop.config.windows import default_window
from chromaloop.firmware_bridge.press.control.passing import InkColours
from chromaloop.firmware_bridge.press.job_history import read_job_history
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.inference.ink.runtime import InkLaw
from chromaloop.inference.ink.training import train_ink
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.workflows.reports.press.figures import PressFigures
from tests.firmware_bridge.press.rig import AIM, best_films_um, light_press

LAW = InkLaw()
YELLOW = 3


def soiled(ink, dirt, share):
    return replace(ink, absorption_per_um=ink.absorption_per_um + share * dirt.absorption_per_um)


def press_with_soiled_yellow():
    """Its yellow passes as it stands, and would not at the least CIEDE2000."""
    inks = builtin_inks()
    inks[YELLOW] = yellow = soiled(inks[YELLOW], inks[0], 0.015)
    press, films = light_press(inks), best_films_um(inks)
    assert de76(AIM["Y"], yellow.lab(films[YELLOW])) > 5.5
    films[YELLOW] = yellow.film_for(1.13)
    press.make_ready(films, 1.0)
    return press


def by_law(ink, film_um, aim=None, window=None, conditions=None):
    """The least CIEDE2000 and the target, from one solid."""
    conditions, aim = conditions or Conditions(), aim or AIM[ink.name]
    window = np.array(window or default_window(ink.name, conditions, AIMS["FOGRA51"]["white"]))

    def ask(aims, windows):
        solids = Spectra(ink.wavelengths_nm, ink.spectra(film_um).reflectance.repeat(len(aims), 0))
        return LAW.best(ink.spectra(0), solids, [ink.filter] * len(aims), aims, windows, conditions)

    found = ask([aim], [window])
    colours = InkColours(ask, aim, window, 0.05)
    return found, colours.passing(
        found.density[0], found.lab[0], SOLID_TOLERANCES[ink.name].deviation_de76
    )


def miss_de76(ink, density, aim=None):
    return de76(aim or AIM[ink.name], ink.lab(ink.film_for(density)))


@pytest.mark.fault(40, "press")
def test_auto_keeps_a_soiled_yellow_inside_the_reports_limit(rigs):
    rig = rigs.running(press=press_with_soiled_yellow())
    for _ in range(6):
        inks = rig.pull(120).inks
    rigs.close()

    data_dir = rig.folder / "data"
    yellow = list(PressFigures(read_job_history(data_dir)).deviations())[YELLOW]
    assert yellow.within
    assert yellow.de76 < 4.5
    assert [any("dEab" in note for note in ink.notes) for ink in inks] == [False] * 3 + [True]
    ink = rig.press.inks[YELLOW]
    at_target = ink.lab(ink.film_for(inks[YELLOW].target_density))
    assert inks[YELLOW].de_left == pytest.approx(ciede2000(np.array(AIM["Y"]), at_target), abs=0.1)
    assert not replay(data_dir).differences


def test_a_models_target_passes_too_with_densities_alone(rigs):
    rig = rigs.idle(press_with_soiled_yellow(), job='model = "inks.onnx"')
    ink = rig.press.inks[YELLOW]
    series = Readings(spectra=ink.spectra([0, *np.linspace(0.6, 1.8, 14)]))
    model = train_ink(["paper"] + ["Y"] * 14, series, Conditions())
    (rig.folder / "inks.onnx").write_bytes(model.onnx)
    with rig.running():
        rig.console.print_sheets(75)
        densities = spectra_to_density(rig.scanner.read(rig.console.pull(), rig.bar), "T")
        rows = [
            ",".join(map(str, [*(100 * (kind == name) for name in "CMYK"), zone + 1, *row]))
            for (kind, zone), row in zip(rig.bar, densities.round(3), strict=True)
        ]
        heading = "CMYK_C,CMYK_M,CMYK_Y,CMYK_K,ZONE,D_C,D_M,D_Y,D_K"
        yellow = rig.drop("\n".join([heading, *rows, ""])).inks[YELLOW]
    assert yellow.lab is None
    assert yellow.model.startswith("inks.onnx")
    assert miss_de76(ink, yellow.target_density) < 4.5


def test_a_fixed_density_is_not_moved(rigs):
    press = press_with_soiled_yellow()
    rig = rigs.running(press=press, job="[inks.Y]\ndensity = 1.0", coverage=False)
    yellow = rig.pull().inks[YELLOW]
    assert yellow.target_density == 1.0
    assert not yellow.notes


def test_with_dry_back_the_sheet_passes_both_wet_and_dry(rigs):
    rig = rigs.running(job="[inks.Y]\ndry_back_density = 0.1", coverage=False)
    ink, yellow = rig.press.inks[YELLOW], rig.pull().inks[YELLOW]
    assert miss_de76(ink, ink.best_density(AIM["Y"]) + 0.1) > 5.5
    assert miss_de76(ink, yellow.target_density - np.array([0, 0.1])).max() < 4.8
    assert any("wet sheet" in note for note in yellow.notes)


@pytest.mark.parametrize("unit", range(4))
def test_if_some_density_passes_with_room_the_target_passes(unit):
    rng, rescued = np.random.default_rng(unit), 0
    for seed in range(30):
        inks = builtin_inks(seed=seed)
        ink = soiled(inks[unit], inks[(unit + rng.integers(1, 4)) % 4], rng.uniform(0, 0.03))
        if unit == 0:
            ink = soiled(ink, inks[rng.integers(1, 4)], rng.uniform(0, 0.4))
        window = default_window(ink.name, Conditions(), AIMS["FOGRA51"]["white"])
        least = miss_de76(ink, np.linspace(*window, 200)).min()
        _, first = by_law(ink, rng.uniform(0.8, 1.2))
        found, target = by_law(ink, ink.film_for(first.density))

        assert window[0] <= target.density <= window[1]
        miss = miss_de76(ink, target.density)
        assert miss < max(4.6, 1.04 * least)  # far off, the flat stop may come first
        zones = target.density + np.array([-0.05, 0.05])
        if least < 3.3:
            assert miss_de76(ink, zones).max() < 5.1  # the law is not the simulator's optics
        if miss_de76(ink, found.density[0] + np.array([-0.05, 0.05])).max() < 4:
            assert target.density == found.density[0]
        rescued += miss < miss_de76(ink, found.density[0]) - 0.01
    assert rescued


@pytest.mark.parametrize(("unit", "dirt"), [(3, 0), (2, 1), (1, 3)])
def test_the_target_does_not_jump_as_an_ink_gets_dirtier(unit, dirt):
    inks = builtin_inks()
    shares = np.linspace(0.005, 0.025, 41)
    targets = [by_law(soiled(inks[unit], inks[dirt], share), 1.1)[1].density for share in shares]
    assert np.abs(np.diff(targets)).max() < 0.015


def test_a_target_goes_past_the_flat_stop_only_to_pass():
    black, window = builtin_inks()[0], (1.1, 2.6)
    stop = by_law(black, 1.5, (0, 0, 0), window)[0]
    light, a, b = stop.lab[0]

    def past_stop(darker):
        found, target = by_law(black, 1.5, (light - darker, a, b), window)
        assert found.flat[0]
        return target.density - stop.density[0], de76((light - darker, a, b), target.lab)

    assert [past_stop(4)[0], past_stop(7)[0]] == pytest.approx([0, 0], abs=1e-6)
    further, miss = past_stop(5.1)
    assert 0 < further <= 0.05 + 1e-6
    assert miss < 4.8
