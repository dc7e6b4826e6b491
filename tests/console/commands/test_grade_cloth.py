import json

import numpy as np
import pytest
from typer.testing import CliRunner

from chromaloop.colorimetry.difference import ciede2000, cmc
from chromaloop.colorimetry.readings import Spectra
from chromaloop.colorimetry.textile import metamerism_index
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.console import api
from chromaloop.console.cli import app
from chromaloop.drivers.files.read import read_table
from tests.drivers.files.qtx_samples import section
from tests.drivers.files.samples import CYAN, RED

STANDARDS = "id,L,a,b\nRust,50,40,20\nNavy,20,2,-20\n"
SKY = section("STD", "Sky, light", CYAN)


@pytest.fixture
def grade(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(cloth, standard, *options, as_json=True):
        """A standard of None is in the cloth's own file."""
        (tmp_path / "cloth").write_text(cloth)
        (tmp_path / "standard").write_text(standard or "")
        words = ["grade", "cloth", "--standard", "standard" if standard else "./cloth", *options]
        result = CliRunner().invoke(app, words + ["--json"] * as_json, catch_exceptions=False)
        if not as_json:
            return result.stdout
        found = json.loads(result.stdout)
        assert result.exit_code == (not found["pass"])
        return found

    return run


def pairs(found):
    return [(roll["id"], roll["standard"]) for roll in found["rolls"]]


def batch(name, spectrum, standard="Sky, light", **more):
    return section("BAT", name, spectrum, **more).replace("Sky, light", standard)


def test_the_standard_goes_first_in_cmc_and_lab_has_no_metamerism(grade):
    found = grade("id,L,a,b\nrust,52,35,25\nNavy,20.3,2,-20\n", STANDARDS)
    rust, navy = found["rolls"]
    assert rust["difference"] == pytest.approx(5.2424, abs=1e-4)  # by colour-science
    assert (rust["passed"], rust["shade_code"], rust["metamerism"]) == (False, "919", None)
    assert (navy["passed"], navy["shade_code"], found["pass"]) == (True, "655", False)
    assert "no spectra, so metamerism cannot be judged" in found["notes"][0]


def test_each_batch_goes_with_its_own_standard(grade):
    darker = 0.99 * np.array(RED)
    text = SKY + section("STD", "Red", RED) + batch("1", darker, "Red") + batch("1", CYAN)
    found = grade(text, None)
    assert (pairs(found), found["pass"]) == ([("1", "Red"), ("1", "Sky, light")], True)
    red, dyed = (
        Spectra(tuple(range(380, 380 + 10 * len(RED), 10)), np.array([r])) for r in (RED, darker)
    )
    labs = (spectra_to_lab(each, "D65", 10)[0] for each in (red, dyed))
    assert found["rolls"][0]["difference"] == pytest.approx(cmc(*labs), abs=1e-4)
    assert found["rolls"][0]["metamerism"] == pytest.approx(metamerism_index(red, dyed), abs=1e-4)
    chosen = grade(text, None, "--sample", "red")
    assert pairs(chosen) == [("1", "Red")]
    assert "1 of 2 batches name another standard" in chosen["notes"][0]


def test_a_table_may_hold_its_own_standard(grade):
    assert pairs(grade(STANDARDS, None, "--sample", "Navy")) == [("Rust", "Navy")]
    text = "id,standard,L,a,b\nNavy,,20,2,-20\nR1,Navy,20,2,-20.2\nStray,,50,0,0\n"
    found = grade(text, None)
    assert pairs(found) == [("R1", "Navy")]
    assert '"Stray" names no standard' in found["notes"][0]


def test_options_outrank_the_job_which_outranks_the_defaults(grade, tmp_path):
    job = 'name = "J"\nreed = 20\npicks = 20\n[tolerance]\nlimit = 9\nlc = "1:1"\nshade_block = 2'
    (tmp_path / "job.toml").write_text(job)
    labs = np.array([50, 40, 20.0]), np.array([52, 35, 25.0])

    def roll(*options):
        return grade("id,L,a,b\nRust,52,35,25\n", STANDARDS, "--job", "job.toml", *options)[
            "rolls"
        ][0]

    assert roll()["difference"] == pytest.approx(cmc(*labs, 1, 1))
    assert (roll()["passed"], roll()["shade_code"], roll()["formula"]) == (True, "628", "CMC 1:1")
    assert roll("--lc", "1.4:1")["difference"] == pytest.approx(cmc(*labs, 1.4, 1))
    assert roll("--formula", "ciede2000")["difference"] == pytest.approx(ciede2000(*labs))
    assert not roll("--tolerance", "2")["passed"]


def test_spectra_are_seen_under_the_light_of_a_lab_standard(grade):
    bands = tuple(range(380, 380 + 10 * len(CYAN), 10))
    lab = ",".join(map(str, spectra_to_lab(Spectra(bands, np.array([CYAN])), "A", 2)[0]))
    found = grade(batch("1", CYAN), f"id,L,a,b,illuminant,observer\nSky,{lab},A,2\n")
    assert (found["illuminant"], found["observer"]) == ("A", 2)
    assert found["rolls"][0]["difference"] < 0.001


LIT = "id,L,a,b,illuminant\nRust,50,40,20,{}\n"


@pytest.mark.parametrize(
    ("cloth", "standard", "options", "message"),
    [
        ("id,L,a,b\nR1,50,40,20\n", STANDARDS, (), 'Give --sample one of "Rust", "Navy"'),
        (STANDARDS, STANDARDS, ("--sample", "Teal"), 'has no standard "Teal"'),
        ("id,L,a,b\n1,5,4,2\n2,5,4,2\n", "id,L,a,b\n1,5,4,2\n2,9,4,2\n", (), "holds 2 standards"),
        (STANDARDS, STANDARDS + "Rust,51,40,20\n", (), '2 different standards named "Rust"'),
        (SKY, None, (), "holds no cloth but standards"),
        ("id,L,a,b\nNavy,20,2,-20\nRust,50,,20\n", STANDARDS, (), "line 3"),
        (LIT.format("D50"), LIT.format("D65"), (), "illuminant D50, but that of standard is"),
        (LIT.format("D50"), SKY, ("--illuminant", "D65"), "but --illuminant asks for D65"),
        (SKY + batch("1", CYAN, VIEWING="SCE"), None, (), "geometry de:8, but its standard"),
        (STANDARDS, STANDARDS, ("--lc", "2"), "--lc 2: give CMC's two weights"),
        (STANDARDS, STANDARDS, ("--lc", "1:1", "--formula", "CIEDE2000"), "--lc is for CMC"),
        (STANDARDS, STANDARDS, ("--tolerance", "0"), "--tolerance 0"),
        (STANDARDS, STANDARDS, ("--aim", "FOGRA51"), "--aim is for sheets"),
    ],
)
def test_doubt_is_refused(grade, cloth, standard, options, message):
    with pytest.raises(InputError, match=message):
        grade(cloth, standard, *options)


def test_the_terminal_says_which_way_a_roll_is_off(grade):
    lines = grade("id,L,a,b\nNavy,18,2,-23\n", STANDARDS, as_json=False).splitlines()
    assert lines[2].split()[2:] == ["-2.00", "+0.00", "-3.00", "151", "Navy", "(bluer,", "darker)"]
    assert lines[-1] == "FAIL: 0 of 1 within 1 in CMC 2:1, under D65/10."


@pytest.mark.parametrize("cloth", [batch("<b>", RED), "id,L,a,b\n<b>,50,40,20\n"])
def test_the_report_opens_with_the_result_and_keeps_the_colours(grade, tmp_path, cloth):
    job = 'name = "J"\ncustomer = "Harbour Shirts"\njob_id = "PO-7"\nreed = 20\npicks = 20'
    (tmp_path / "job.toml").write_text(job)
    [roll] = grade(cloth, SKY, "--job", "job.toml", "--out", "out")["rolls"]
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert all(text in page for text in ("FAIL", "Harbour Shirts", "PO-7", "&lt;b&gt;"))
    for suffix in ("csv", "txt", "cxf"):
        saved = read_table(tmp_path / "out" / f"report-colours.{suffix}").readings()
        assert saved.lab[0] == pytest.approx([roll[axis] for axis in "Lab"], abs=0.01)


def test_python_grades_as_the_command_does(grade, tmp_path):
    [roll] = grade(STANDARDS, None, "--sample", "Navy", "--lc", "1:1")["rolls"]
    found = api.grade_cloth("cloth", tmp_path / "cloth", "out", sample="Navy", lc="1:1")
    assert (found.passed, found.rolls[0].difference) == (False, roll["difference"])
    assert (tmp_path / "out" / "report.html").exists()
    with pytest.raises(InputError, match="Give `sample` one of"):
        api.grade_cloth(["cloth"], "cloth")


def test_a_real_submission(grade, reference_data):
    found = grade((reference_data / "formats" / "datacolor_ctmail.qtx").read_text("latin-1"), None)
    assert len({roll["standard"] for roll in found["rolls"]}) == len(found["rolls"]) == 7
    assert [roll["standard"] for roll in found["rolls"] if roll["passed"]] == [
        "Classic Navy-K 45676"
    ]
    [note] = found["notes"]
    assert "UV 400" in note
