import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from chromaloop.config.errors import InputError
from chromaloop.config.job import load_job
from chromaloop.config.resolving import resolve
from chromaloop.console.cli import app
from chromaloop.drivers.files.prepress.form import Separation
from chromaloop.firmware_bridge.press.jobs.coverage import with_coverage
from chromaloop.workflows.machines import check_station
from tests.drivers.files.prepress.making import jdf
from tests.firmware_bridge.press.jobs.prepress import FORM, RAMP, write_station


def coverage(folder, forms=FORM, job="", source="", name="form.jdf", **station):
    (folder / "form.jdf").write_text(jdf(forms))
    (folder / "job.toml").write_text(
        f"name = 'J'\naim = 'FOGRA51'\n{job}\n[prepress]\nsource = '{name}'\n{source}"
    )
    station = write_station(folder, **station)
    setup = resolve(station, with_coverage(station, load_job(folder / "job.toml")))
    return {unit.name: unit.coverage_pct for unit in setup.units}


@pytest.mark.parametrize(
    ("zones", "settings", "expected"),
    [
        (4, "", (10, 20, 30, 40)),
        (4, "zone_1_edge = 'right'", (40, 30, 20, 10)),
        (4, "print_length_mm = 1420", (5, 10, 15, 20)),
        (5, "", (5, 15, 25, 35, 20)),
        (6, "offset_mm = 32.5", (0, 0, 10, 20, 30, 40)),
        (6, "offset_mm = 32.5\nzone_1_edge = 'right'", (0, 0, 40, 30, 20, 10)),
    ],
)
def test_the_form_is_placed_on_this_press(tmp_path, zones, settings, expected):
    assert coverage(tmp_path, zones=zones, more=f"[prepress]\n{settings}")["K"] == expected


@given(st.lists(st.floats(0, 1), min_size=1, max_size=50), st.floats(20, 50), st.floats(-40, 40))
def test_resampling_keeps_all_the_ink(shares, zone_mm, offset_mm):
    zones = Separation("K", np.array(shares), 500, None).under_zones(30, zone_mm, offset_mm)
    assert zones.sum() * zone_mm == pytest.approx(np.mean(shares) * 500, abs=1e-9)
    assert zones.max() <= max(shares) + 1e-9


def test_typed_coverage_wins(tmp_path):
    found = coverage(tmp_path, job="inks.cyan.coverage_pct = [5, 6, 7, 8]")
    assert found == {"K": (10, 20, 30, 40), "C": (5, 6, 7, 8)}


def test_a_very_light_form_is_not_taken_for_fractions_but_typed_fractions_are(tmp_path):
    light = {("A", "Front"): {"Black": [0.008] * 4, "Cyan": [0.001] * 4}}
    assert coverage(tmp_path, light) == {"K": (0.8,) * 4}
    with pytest.raises(InputError, match="look like fractions"):
        coverage(tmp_path, job="inks.C.coverage_pct = [0.1, 0.2, 0.3, 0.4]")


def test_separations_meet_inks(tmp_path):
    forms = {("1", "Front"): {"Pantone_185C": RAMP, "Text": RAMP[::-1], "Varnish": RAMP}}
    job = 'units = ["K", "PANTONE 185 C"]\ninks."PANTONE 185 C".density = 1.3'
    source = "sheet = '1'\nignore = ['varnish']\nseparations.black = 'Text'"
    found = coverage(tmp_path, forms, job, source)
    assert found == {"K": (40, 30, 20, 10), "PANTONE 185 C": (10, 20, 30, 40)}


def test_a_perfecting_job_takes_the_scanned_side(tmp_path):
    forms = {("A", "Front"): {"Black": RAMP}, ("A", "Back"): {"Black": RAMP[::-1]}}
    job = "units = ['K', 'K']\nback_units = [2]\nside = 'back'"
    assert coverage(tmp_path, forms, job) == {"K": (40, 30, 20, 10)}


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"inks": "KCM"}, 'no separation for "M".*unit 3 in unused_units'),
        ({"inks": "K"}, 'ink on "Cyan", which no unit'),
        ({"zones": 2}, "50% of its ink lies beside"),
        ({"source": "sheet = 'B'"}, 'only for "A"'),
        ({"source": "side = 'back'"}, "no zone coverage for the back"),
        ({"forms": FORM | {("B", "Front"): {"K": RAMP}}}, 'sheets "A", "B". Name one'),
        ({"forms": FORM | {("A", "Back"): {"K": RAMP}}}, "both sides"),
        ({"name": "gone.ppf"}, "gone.ppf: cannot be read"),
    ],
)
def test_a_mismatch_is_named_by_check_too(tmp_path, case, cause):
    with pytest.raises(InputError, match=cause):
        coverage(tmp_path, **case)
    with pytest.raises(InputError, match=cause):
        check_station(tmp_path / "station.toml", tmp_path / "job.toml")


def test_a_real_form_whose_spot_plates_hold_only_marks(tmp_path, reference_data):
    name, source = reference_data / "jobs/prinect_light_forms.jdf", "sheet='FB 001'\nside='front'"
    found = coverage(tmp_path, source=source, name=name, inks="KCMY", zones=32)
    assert found["K"][:5] == (0.009, 0, 0.543, 3.36, 4.812)


def test_the_last_job_runs_again_after_its_source_is_gone(rigs):
    rig = rigs.idle(job="[prepress]\nsource = 'form.jdf'", coverage=False)
    source = rig.folder / "form.jdf"
    source.write_text(jdf({("A", "Front"): dict.fromkeys(rig.names, (0.007,) * 12)}))
    with rig.running("advise"):
        source.unlink()
    rig.job_file.write_text(f"paper = 'Silk'\n{rig.job_file.read_text()}")
    with rig.running("advise", job=False):
        assert rig.loop.setup.paper_name == "Silk"
        assert {unit.coverage_pct for unit in rig.loop.setup.units} == {(0.7,) * 12}


def test_the_command(tmp_path):
    coverage(tmp_path)
    command = ["coverage", str(tmp_path / "form.jdf")]
    assert "A, front: percent of 710 mm" in CliRunner().invoke(app, command).stdout
    command += ["--station", str(tmp_path / "station.toml"), "--json"]
    (form,) = json.loads(CliRunner().invoke(app, command).stdout)["forms"]
    assert (form["sheet"], form["coverage_pct"]["Black"]) == ("A", [10, 20, 30, 40])


BOTH = "units = ['K', 'C', 'K']\nback_units = [3]\nside = 'both'"
TWO_SIDES = FORM | {("A", "Back"): {"Black": [0.5] * 4}}


def test_each_side_of_a_two_sided_job_gets_its_own_form(tmp_path):
    assert coverage(tmp_path, TWO_SIDES, BOTH, inks="KCM") == {
        "K front": (10, 20, 30, 40),
        "C": (40, 30, 20, 10),
        "K back": (50,) * 4,
    }
    typed = f"{BOTH}\ninks.K.back.coverage_pct = [5, 5, 5, 5]"
    assert coverage(tmp_path, FORM, typed, inks="KCM")["K back"] == (5,) * 4


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"forms": FORM}, "names as the back"),
        ({"forms": TWO_SIDES, "source": "side = 'back'"}, "Remove this line"),
        ({"forms": FORM | {("A", "Back"): FORM["A", "Front"]}}, 'back, has ink on "Cyan"'),
    ],
)
def test_one_sides_form_never_stands_for_the_other(tmp_path, case, cause):
    with pytest.raises(InputError, match=cause):
        coverage(tmp_path, job=BOTH, inks="KCM", **case)
