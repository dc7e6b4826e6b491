import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from chromaloop.config.aims import AIMS
from chromaloop.config.errors import InputError
from chromaloop.console import api
from tests.console.commands.running import call, chromaloop, run

AIM = AIMS["FOGRA51"]["white"]


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lab_sheet(name="lab.csv", **changed):
    """The aim itself as a table of named patches. None leaves a patch out."""
    patches = {"Paper": AIM.paper, **AIM.solids, **changed}
    rows = [f"{ink},{lab[0]},{lab[1]},{lab[2]}" for ink, lab in patches.items() if lab]
    return written(name, "\n".join(["INK,L,a,b", *rows, ""]))


def written(name, text):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def simulated(name="sheet.txt", seed=0):
    chromaloop("simulate", "sheet", "--out", name, "--seed", seed)
    return name


def by_ink(fields):
    return {each["ink"]: each for each in fields["deviation"]}


def test_a_light_black_fails_and_gets_the_density_that_would_mend_it():
    result = call("grade", simulated(), "--aim", "FOGRA51", "--json")
    fields = json.loads(result.stdout)
    black = by_ink(fields)["K"]
    assert (result.exit_code, fields["pass"], black["verdict"]) == (1, False, "out")
    assert black["density"] == pytest.approx(1.44, abs=0.02)
    assert black["best_density"] == pytest.approx(1.68, abs=0.03)
    assert black["de2000_left"] < 1 < 4 < black["de2000"]


def test_an_ink_within_its_limit_is_in_colour_even_off_its_best_density():
    cyan = by_ink(run("grade", simulated(), "--aim", "FOGRA51"))["C"]
    assert (cyan["within"], cyan["verdict"]) == (True, "in_colour")
    assert cyan["finding"] == "In colour. Its density is up to 0.10 D dark."


def test_a_station_file_places_patches_that_only_its_bar_describes():
    patches = [AIM.solids[ink] for ink in "KCMY"] + [AIM.paper]
    rows = [",".join(map(str, lab)) for lab in [*patches, (24, 0, 0), *patches[1:]]]
    sheet = written("bare.csv", "\n".join(["L,a,b", *rows]))
    press = 'driver = "manual"\ninks = ["K", "C", "M", "Y"]\nzones = 2\nzone_width_mm = 32.5'
    station = written("s.toml", f'name = "P"\n[press]\n{press}\n[instrument]\ndriver = "folder"')
    with pytest.raises(InputError, match="station"):
        call("grade", sheet, "--aim", "FOGRA51")
    fields = run("grade", sheet, "--aim", "FOGRA51", "--station", station)
    assert [(i["ink"], i["worst_zone"]) for i in fields["deviation"] if not i["within"]] == [
        ("K", 2)
    ]


def test_the_published_chart_is_at_its_own_best_density(reference_data):
    fields = run("grade", reference_data / "print" / "FOGRA51_Spectral.txt", "--aim", "FOGRA51")
    assert fields["pass"]
    for ink in fields["deviation"]:
        assert ink["de76"] < 0.1
        assert ink["best_density"] == pytest.approx(ink["density"], abs=0.01)


def test_a_chart_of_lab_alone_fails_another_aim_and_gets_no_density(reference_data):
    fields = run("grade", reference_data / "print" / "FOGRA52.txt", "--aim", "FOGRA51")
    assert not fields["pass"]
    assert by_ink(fields)["Y"]["de76"] == pytest.approx(20.1, abs=0.05)
    for ink in fields["deviation"]:
        assert (ink["verdict"], ink["density"], ink["best_density"]) == ("out", None, None)
        assert ink["darkest_density"] is None
        assert "Keys" not in ink["finding"]


def test_a_sheet_on_its_aim_passes():
    result = call("grade", lab_sheet(), "--aim", "fogra51")
    assert (result.exit_code, result.stdout[:4]) == (0, "PASS")


def test_a_missing_ink_fails_unless_the_job_does_not_print_it():
    sheet = lab_sheet(Y=None)
    result = call("grade", sheet, "--aim", "FOGRA51")
    assert result.exit_code == 1
    assert "Not measured: Y." in result.stdout
    job = written("job.toml", 'name = "Three"\naim = "FOGRA51"\nunits = ["K", "C", "M"]')
    assert run("grade", sheet, "--job", job)["pass"]


def test_a_wrong_ink_is_a_fail_and_not_bad_input():
    fields = run("grade", lab_sheet(C=AIM.solids["M"]), "--aim", "FOGRA51")
    assert [ink["ink"] for ink in fields["deviation"] if not ink["within"]] == ["C"]


def test_a_spot_ink_is_judged_by_its_job_and_named_without_one():
    sheet = lab_sheet(Orange=(65, 55, 70))
    assert "Orange" in run("grade", sheet, "--aim", "FOGRA51")["notes"][0]
    for tolerance, passes in ((2, False), (4, True)):
        own = f"[inks.orange]\nlab = [68, 55, 70]\ntolerance_de00 = {tolerance}"
        job = written("job.toml", f'name = "Brand"\naim = "FOGRA51"\n{own}')
        assert run("grade", sheet, "--job", job)["pass"] is passes


def test_a_profile_and_a_cxf_standard_are_aims(reference_data):
    profile = reference_data / "exchange" / "icc" / "ISOcoated_v2_300_bas.icc"
    assert run("grade", reference_data / "print" / "FOGRA39L.ti3", "--aim", profile)["pass"]
    standard = reference_data / "exchange" / "examples" / "spot-x4-invented.cxf"
    job = written("job.toml", f"name = 'Brand'\n[inks.'Warm Red']\nstandard = '{standard}'")
    for lightness, passes in ((59, True), (63, False)):
        sheet = lab_sheet(**{"Warm Red": (lightness, 64, 53)})
        assert run("grade", sheet, "--job", job)["pass"] is passes


def test_a_cxf_x4_file_is_a_measured_sheet(reference_data):
    sheet = reference_data / "exchange" / "examples" / "spot-x4-invented.cxf"
    job = written("job.toml", f"name = 'Brand'\n[inks.'Warm Red']\nstandard = '{sheet}'")
    fields = run("grade", sheet, "--job", job)
    assert fields["pass"]
    assert by_ink(fields)["Warm Red"]["de76"] < 0.01


def test_one_failing_sheet_fails_a_folder_and_its_report():
    lab_sheet("run/9.csv", K=(24, 0, 0))
    lab_sheet("run/10.csv")
    written("run/Thumbs.db", "no sheet")
    fields = run("grade", "run", "--aim", "FOGRA51", "--out", "report")
    assert [each["pass"] for each in fields["sheets"]] == [False, True]
    assert (fields["pass"], fields["reason"]) == (False, "1 of 2 sheets fails.")
    assert fields["deviation"] == fields["sheets"][0]["deviation"]
    page = Path("report/report.html").read_text()
    assert page.index("FAIL") < page.index("1 of 2 sheets fails.") < page.index("PASS")
    assert "24.0 / 0.0 / 0.0" in page  # the tables are of the worst sheet, which is not the last
    assert 'Failed="1"' in Path("report/report.xjdf").read_text()
    with Path("report/report-sheets.csv").open(encoding="utf-8-sig") as file:
        assert [Path(row["file"]).name for row in csv.DictReader(file)] == ["9.csv", "10.csv"]
    with pytest.raises(InputError, match="taken for measurements"):
        call("grade", "run", "--aim", "FOGRA51", "--out", "run")


def test_a_sheets_grade_does_not_depend_on_those_before_it():
    sheets = [simulated("a.txt", 1), lab_sheet(), simulated("b.txt", 2)]
    together = api.grade(sheets, aim="FOGRA51").fields["sheets"]
    assert together == [api.grade(each, aim="FOGRA51").fields["sheets"][0] for each in sheets]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("L,a,b\n50,0,0\n", {}, "which ink each patch is"),
        ("INK,D_C,D_M,D_Y,D_K\nC,1.4,0.4,0.2,0.7\n", {}, "only densities"),
        ("INK,L,a,b,illuminant\nC,56,-35,-52,D65\n", {}, "D65"),
        ("INK,ZONE,L,a,b\nC,900,56,-35,-52\n", {}, "the limit is 64"),
        ("INK,L,a,b\nC,56,-35,-52\n", {"condition": "M3"}, "M3"),
        ("INK,L,a,b\nC,56,-35,-52\n", {"job": "job.toml"}, "either"),
    ],
)
def test_what_cannot_be_judged_is_refused(text, options, message):
    with pytest.raises(InputError, match=message):
        api.grade(written("bad.csv", text), aim="FOGRA51", **options)


def test_a_reprint_is_not_judged_without_the_station_that_has_its_aims():
    job = written("job.toml", 'name = "Again"\nreprint_of = "First"\naim = "FOGRA51"')
    with pytest.raises(InputError, match=r"OK sheet\. Give --station"):
        call("grade", lab_sheet(), "--job", job)


def test_sheets_on_different_backings_are_refused():
    rows = "INK,L,a,b,backing\nC,56,-35,-52,"
    sheets = [written(f"{backing}.csv", rows + backing) for backing in ("white", "black")]
    with pytest.raises(InputError, match=r"black\.csv: its backing is black"):
        api.grade(sheets, aim="FOGRA51")


def test_grading_loads_no_other_command_and_no_heavy_library():
    program = (
        "import atexit, sys; from chromaloop.console.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    words = [sys.executable, "-c", program, "grade", simulated(), "--aim", "FOGRA51"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stdout[:4]) == (1, "FAIL")
    heavy = {"scipy", "sklearn", "jinja2", "rich", "chromaloop.console.commands.init"}
    assert not heavy & set(done.stderr.split())


def test_deviation_is_that_of_a_stations_report_on_the_same_sheet(rigs):
    rig = rigs.running()
    rig.pull()
    reported = run("report", rig.station_file, "--out", "report")
    folder = rig.station_file.parent
    graded = run("grade", folder / "scans", "--job", folder / "job.toml")
    assert graded["pass"] == reported["pass"]
    for ink, own in by_ink(reported).items():
        assert by_ink(graded)[ink].keys() == own.keys()
        for name in ("lab", "density", "de76", "within", "worst_zone", "best_density"):
            assert by_ink(graded)[ink][name] == pytest.approx(own[name])


def test_a_sheet_passes_against_itself_as_the_aim(reference_data):
    chart = reference_data / "print" / "TR002.ti3"
    assert not run("grade", chart, "--aim", "FOGRA51")["pass"]
    assert max(ink["de76"] for ink in run("grade", chart, "--aim", chart)["deviation"]) < 0.01
