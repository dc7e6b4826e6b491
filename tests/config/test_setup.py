import pytest

from chromaloop.config.aims import AIMS
from chromaloop.config.bar import BarPatch
from chromaloop.config.setup import PressSetup, UnitSetup
from tests.config.files import JOB, PLAIN_JOB, STATION, edit, refusal, set_up

PERFECTOR = edit(STATION, '"K", "C", "M", "Y"', '"K", "C", "K", "C"')
ON_BLACK = edit(STATION, '"T"', '"T"\nbacking = "black"')


def test_a_job_lab_replaces_the_aim_for_its_ink_only(tmp_path):
    setup = set_up(tmp_path)
    black, cyan, _, _ = setup.units
    assert (cyan.index, cyan.aim_lab, cyan.coverage_pct) == (1, (56, -35, -53), (12, 30, 28, 5))
    assert (black.aim_lab, black.coverage_pct) == ((16, 0.07, -0.33), None)
    assert (setup.paper_lab, setup.sheet_zones) == ((95, 1.5, -6), (0, 1, 2, 3))


def test_backing_selects_the_aim(tmp_path):
    setup = set_up(tmp_path, ON_BLACK, PLAIN_JOB)
    assert (setup.paper_lab, setup.units[1].aim_lab) == ((93, 1, -7), (55, -34, -52))


def test_own_inks_unused_units_and_a_spot_ink(tmp_path):
    job = """model = "m/ink.onnx"
        units = ["black", "Warm Red", "Varnish", "Grey"]
        unused_units = [3]
        inks."warm  red".lab = [58, 70, 51]
        inks.Grey.density = 0.45"""
    setup = set_up(tmp_path, job=PLAIN_JOB + job)
    assert [(u.index, u.ink, u.aim_lab, u.density) for u in setup.units] == [
        (0, "K", AIMS["FOGRA51"]["white"].solids["K"], None),
        (1, "Warm Red", (58, 70, 51), None),
        (3, "Grey", None, 0.45),
    ]
    assert (setup.press_units, setup.model) == (4, tmp_path / "m/ink.onnx")


@pytest.mark.parametrize(
    ("side", "index", "coverage"), [("front", 1, (1, 2, 3, 4)), ("back", 3, (5, 6, 7, 8))]
)
def test_a_perfecting_job_controls_the_scanned_side(tmp_path, side, index, coverage):
    job = f"""back_units = [3, 4]
        side = "{side}"
        inks.C.tolerance_density = 0.08
        inks.C.front.coverage_pct = [1, 2, 3, 4]
        inks.C.back.coverage_pct = [5, 6, 7, 8]"""
    _, cyan = set_up(tmp_path, PERFECTOR, PLAIN_JOB + job).units
    assert (cyan.index, cyan.side, cyan.coverage_pct) == (index, side, coverage)
    assert cyan.tolerance_density == 0.08


@pytest.mark.parametrize(
    ("zones", "width_mm", "first", "last"),
    [(32, 1040, 0, 31), (32, 700, 5, 26), (32, 670, 6, 25), (23, 740, 0, 22), (23, 450, 5, 17)],
)
def test_zones_at_least_half_under_the_centred_sheet_count(tmp_path, zones, width_mm, first, last):
    station = edit(STATION, "zones = 4", f"zones = {zones}")
    setup = set_up(tmp_path, station, f"{PLAIN_JOB}sheet_width_mm = {width_mm}")
    assert setup.sheet_zones == tuple(range(first, last + 1))
    assert {patch.zone for patch in setup.bar.strips[0]} == set(setup.sheet_zones)


def test_one_very_light_ink_is_not_taken_for_fractions(tmp_path):
    setup = set_up(tmp_path, job=JOB + "[inks.Y]\ncoverage_pct = [0, 0.2, 0.9, 0]")
    assert setup.units[3].coverage_pct == (0, 0.2, 0.9, 0)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ('mode = "auto"', "mode: a file cannot set the mode"),
        ("inks.C.coverage_pct = [12, 30, 28]", "[inks.C] coverage_pct: this has 3 values, but"),
        ("inks.C.coverage_pct = [0.1, 0.3, 1, 0]", "[inks.C] coverage_pct: no value is above 1"),
        ("inks.C.coverage_pct = [12, 130, 2, 5]", "[inks.C] coverage_pct, value 2: 130 is above"),
        ("inks.C.lab = [56,0, -35,0, -53,0]", "[inks.C] lab: this has more than 3 values."),
        ("inks.C.lab = [56, -35]", "[inks.C] lab, value 3: this value is missing"),
        ("inks.C.lab = [56, true, 0]", "[inks.C] lab: true and false are not numbers."),
        ("inks.C.tolerance = 0.1", "[inks.C] tolerance: unknown key. Did you mean tolerance_de"),
        ("inks.C.density_window = [1.6, 1.2]", "[inks.C] density_window: 1.6 is not below 1.2."),
        ("inks.Y.density = 2.4", "[inks.Y] density: 2.4 is outside this ink's density window"),
        ("inks.C = {density = 1.1, density_window = [1.2, 1.6]}", "[inks.C] density: 1.1 is out"),
        ("inks.C.density = 1.4\ninks.cyan.density = 1.5", "[inks] cyan: this is the same ink as"),
        ("inks.Magneta.density = 1.4", "[inks] Magneta: no unit has this ink: they have K, C, M,"),
        ("inks.C.back.density = 1.4", "[inks.C] back: this ink does not print the back."),
        ('inks = ["K", "C"]', "inks: in a job, this holds a table for each ink"),
        ('units = ["K", "C", "M", "Warm Red"]', '[inks] "Warm Red": this spot ink has no aim.'),
        ('units = ["K", "C", "M", "Yelow"]', "[inks] Yelow: this spot ink has no aim. Did you me"),
        ('units = ["K", "C"]', "units: this names 2 inks, but the press has 4 units."),
        ('units = ["K", "C", "M", "k"]', 'units: units 1 and 4 both print "K" on the front'),
        ("inks.K.double_hit = true", "[inks.K] double_hit: only unit 1 prints this ink on the fr"),
        ('units = ["K", "C", "K", "K"]\ninks.K.double_hit = true', "units: units 1 and 4 both pr"),
        ("unused_units = [5]", "unused_units: the press has no unit 5."),
        ("unused_units = [0]", "unused_units, value 1: 0 is below the minimum of 1."),
        ("unused_units = [1, 2, 3, 4]", "unused_units: this lists every unit."),
        ("back_units = [4]", "side: the job prints both sides"),
        ('side = "back"', "side: no unit in use prints the back."),
        ("sheet_width_mm = 12", "sheet_width_mm: 12 is too narrow"),
        ("sheet_width_mm = 700", "sheet_width_mm: 700 is too wide"),
    ],
)
def test_a_mistake_takes_one_line_with_file_key_and_remedy(tmp_path, lines, expected):
    [line] = refusal(tmp_path, job=PLAIN_JOB + lines).splitlines()
    assert line.startswith(f"job.toml, {expected}")


def test_coverage_is_not_shared_between_sides(tmp_path):
    job = edit(JOB, "\n\n", '\nback_units = [3, 4]\nside = "back"\n')
    assert "Move it under [inks.C.front] or [inks.C.back]" in refusal(tmp_path, PERFECTOR, job)


def test_an_aim_must_exist_for_the_way_the_station_measures(tmp_path):
    [line] = refusal(tmp_path, ON_BLACK, edit(JOB, "FOGRA51", "CRPC6")).splitlines()
    assert line.startswith("job.toml, aim: CRPC6 is published for white backing only")
    assert "unpolarised" in refusal(tmp_path, edit(STATION, '"T"', '"T"\ncondition = "M3"'))
    assert 'Did you mean "FOGRA51"?' in refusal(tmp_path, job=edit(JOB, "FOGRA51", "FORGA51"))


def test_every_ink_without_an_aim_is_reported(tmp_path):
    lines = refusal(tmp_path, job=edit(JOB, 'aim = "FOGRA51"', "")).splitlines()
    assert [line.split(":")[0][-1] for line in lines] == ["K", "M", "Y"]


def test_the_largest_press_round_trips_through_json(tmp_path):
    spots = [f"Spot {letter}" for letter in "ABCDEFGH"]
    station = edit(STATION, '"Y"]', f'"Y", {str(spots)[1:]}')
    job = PLAIN_JOB + "".join(f'inks."{spot}".lab = [50, 20, 20]\n' for spot in spots)
    setup = set_up(tmp_path, edit(station, "zones = 4", "zones = 64"), job)
    assert len(setup.bar.strips[0]) == 64 * 13
    assert PressSetup.model_validate_json(setup.model_dump_json()) == setup


def test_a_setup_built_directly_fills_in_the_rest():
    setup = PressSetup(zones=3, sheet_zones=(1,), units=(UnitSetup(index=2, ink="M"),))
    assert setup.press_units == 3
    assert setup.bar.strips == ((BarPatch("M", 1), BarPatch("paper", 1)),)


def test_units_of_one_ink_have_names_that_tell_them_apart(tmp_path):
    job = 'units = ["K", "C", "K", "K"]\nback_units = [3, 4]\nside = "both"\n'
    setup = set_up(tmp_path, STATION, PLAIN_JOB + job + "inks.K.back.double_hit = true")
    assert [unit.name for unit in setup.units] == ["K front", "C", "K back unit 3", "K back unit 4"]
    assert [unit.partner for unit in setup.units] == [None, None, 3, 2]
    assert [unit.density_window[1] for unit in setup.units] == [2.3, 2.0, 3.2, 3.2]
    assert [patch.ink for patch in setup.on("back").bar.strips[0]] == ["K", "paper"] * 4
    called = {"black  Front": [0], "Unit 2": [1], "k back": [2, 3], "K": [0, 2, 3], "": [], "M": []}
    assert {name: [u.index for u in setup.units_called(name)] for name in called} == called
    assert PressSetup.model_validate_json(setup.model_dump_json()) == setup
