"""Density and colour difference by zone, on a terminal."""

import io
import re

import numpy as np
import pytest
from rich.console import Console

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.console.terminal.press_view import zone_view
from tests.firmware_bridge.press.manual_rig import ManualRig
from tests.firmware_bridge.press.rig import AIM, best_films_um


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    rig = ManualRig(tmp_path_factory.mktemp("press"))
    rig.press.make_ready(best_films_um(rig.press.inks), np.linspace(0.7, 1.2, 12))
    with rig.running():
        rig.pull(1)
        yield rig


def rendered(view, height=25, fit_screen=False, **options):
    console = Console(file=io.StringIO(), width=80, height=height, **options)
    console.print(zone_view(view, fit_screen=fit_screen))
    return console.file.getvalue()


def rows(text):
    found = re.findall(r"^ +(\d+)( \d\.\d\d.*)", text, re.MULTILINE)
    return {int(zone): [float(n) for n in re.findall(r"[\d.]+", rest)] for zone, rest in found}


def test_each_zone_has_its_true_density_and_difference(rig):
    cyan, shown = rig.press.inks[1], rows(rendered(rig.view))
    density, de = np.array(list(shown.values()))[:, 2:4].T
    assert density == pytest.approx(rig.view.last_scan.inks[1].density, abs=0.0051)
    true_de = ciede2000(np.array(AIM["C"]), cyan.lab(rig.press.film_um[1]))
    assert de == pytest.approx(true_de, abs=0.5)
    assert np.ptp(de) > 2
    assert re.search(r"\x1b\[38;2;[\d;]+m█", rendered(rig.view, color_system="truecolor"))


def test_six_inks_and_32_zones_keep_one_line_a_zone_in_80_columns(rig):
    view = rig.view
    density = np.linspace(0.4, 2.4, 32).tolist()
    wide = {"density": density, "steady_density": density, "counted": [True] * 32}
    inks = [
        view.last_scan.inks[1].model_copy(
            update=wide | {"unit": unit, "ink": f"PANTONE {unit}85 C"}
        )
        for unit in range(6)
    ]
    scan = view.last_scan.model_copy(update={"inks": inks})
    de_by_zone = dict.fromkeys(range(6), np.linspace(0.1, 30, 32).tolist())
    view = view.model_copy(update={"last_scan": scan, "de_by_zone": de_by_zone})
    assert [len(row) for row in rows(rendered(view)).values()] == [12] * 32


def test_a_short_screen_keeps_the_zones_that_are_furthest_off(rig):
    view = rig.view.model_copy(update={"advice": []})
    text = rendered(view, height=24, fit_screen=True)
    assert len(text.splitlines()) < 24
    assert 1 in rows(text)
    assert 8 not in rows(text)
