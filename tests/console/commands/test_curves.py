import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

from chromaloop.colorimetry.cielab import lab_to_xyz, xyz_to_lab
from chromaloop.colorimetry.print_quality import sctv_pct, tvi_aim_pct, xyz_tone_value_pct
from chromaloop.config.aims import AIMS
from chromaloop.config.errors import InputError
from chromaloop.simulators.press.scanner import colour_bar
from tests.console.commands.running import call, chromaloop, run

FOGRA51 = AIMS["FOGRA51"]["white"]
SOLIDS = tuple(FOGRA51.solids.values())
RAMPS = [(0, 0, 0, 0), *(pct * ink for ink in np.eye(4) for pct in (25, 50, 75, 100))]
BAR = [*RAMPS, (100, 100, 100, 0), (25, 19, 19, 0), (50, 40, 40, 0), (75, 66, 66, 0)]
GRID = list(product((0, 30, 65, 100), repeat=4))
GAINS, AIM_GAINS = (11, 2, 8, 14), (5, 5, 5, 5)
STEPS = np.arange(101.0)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chart("bar.csv", BAR)
    chart("aim.csv", GRID, AIM_GAINS)


def dots_pct(tones, gains):
    return tones + gains * np.sin(np.pi * np.asarray(tones) / 100)


def printed(tones, gains=GAINS, paper=FOGRA51.paper, solids=SOLIDS):
    """Dots that grow by `gains` at 50 %, and layers that filter each other's light."""
    own, usual, inks = (
        lab_to_xyz(np.array(lab, float), np.ones(3)) - 0.015
        for lab in (paper, FOGRA51.paper, solids)
    )
    layers = 1 - dots_pct(np.array(tones), gains)[..., None] / 100 * (1 - (inks / usual) ** 0.5)
    return xyz_to_lab(0.015 + own * layers.prod(axis=1) ** 2, np.ones(3))


def chart(name, tones, *gains, lab=None, **changes):
    lab = printed(tones, *gains, **changes) if lab is None else lab
    Path(name).parent.mkdir(exist_ok=True)
    headings = "CMYK_C,CMYK_M,CMYK_Y,CMYK_K,L,a,b"
    np.savetxt(name, np.hstack([tones, lab]), "%.3f", ",", header=headings, comments="")
    return name


def plates(fields):
    return np.transpose([fields["curves"][ink] for ink in "CMYK"])


def dot_error_pct(fields):
    return np.abs(dots_pct(plates(fields), GAINS) - dots_pct(STEPS[:, None], AIM_GAINS)).max()


@pytest.mark.parametrize("method", ["tvi", "sctv", "optimal"])
def test_curves_undo_the_extra_dot_gain(method):
    fields = run("curves", "bar.csv", "--aim", "aim.csv", "--method", method)
    assert (fields["method"], fields["warning"], fields["misread"]) == (method, None, [])
    assert dot_error_pct(fields) < 1
    mean = fields["predicted"][0]
    assert mean["after"] < 0.3 < 2 < mean["before"]


@pytest.mark.parametrize(
    ("tones", "aim", "method"),
    [
        (BAR, ["--aim", "aim.csv"], "tvi"),
        (GRID[1:], ["--aim", "aim.csv"], "optimal"),  # which needs no paper
        (GRID, ["--aim", "FOGRA51"], "tvi"),
        (BAR, ["--aim", "CRPC6", "--backing", "black"], "g7"),
        (BAR, [], "g7"),
    ],
)
def test_the_default_method_suits_the_chart_and_the_aim(tones, aim, method):
    text = chromaloop("curves", chart("chart.csv", tones), *aim).stdout
    assert f"C, M, Y, K: {method}, because" in text
    assert ("Solids not checked" in text) == (not aim)
    assert ("The aim's backing is white" in text) == ("black" in aim)
    assert re.search(r"\n100( +100\.0){4}\n", text)


def test_a_built_in_aim_gives_its_tone_curve():
    plate = plates(run("curves", "bar.csv", "--aim", "FOGRA52"))[40, 3]
    tone = xyz_tone_value_pct("K", *printed([(0, 0, 0, pct) for pct in (0, plate, 100)]))
    assert tone == pytest.approx(40 + tvi_aim_pct(40, "C"), abs=0.5)


def test_the_name_fogra39_gives_the_curves_of_its_data(reference_data):
    aims = "FOGRA39", reference_data / "print" / "FOGRA39L.ti3"
    by_name, by_file = (plates(run("curves", "bar.csv", "--aim", aim)) for aim in aims)
    misses = by_name - by_file  # C, M and Y share one curve
    assert np.abs([misses[:, :3].mean(axis=1), misses[:, 3]]).max() < 0.7


def test_curves_do_not_fight_the_paper_unless_told_to():
    chart("cream.csv", BAR, AIM_GAINS, paper=(93, 1, 3))
    words = "curves", "cream.csv", "--aim", "aim.csv", "--method", "optimal"
    assert np.abs(plates(run(*words)) - STEPS[:, None]).max() < 1
    assert plates(run(*words, "--no-correct-for-paper"))[25, 2] < 22


def test_one_bad_sheet_of_three_changes_nothing():
    for number, gains in enumerate([GAINS, (20, 20, 20, 20), GAINS]):
        chart(f"sheets/{number}.csv", BAR, gains)
    several, one = (run("curves", each, "--aim", "FOGRA51") for each in ("sheets", "bar.csv"))
    assert several["curves"] == one["curves"]


def test_a_misread_patch_is_named_and_left_out():
    lab = printed(BAR)
    lab[6] = lab[2]
    fields = run("curves", chart("bad.csv", BAR, lab=lab), "--aim", "aim.csv")
    assert fields["misread"] == ["M 50"]
    assert dot_error_pct(fields) < 1.5


@pytest.mark.parametrize("rows", [range(20, -1, -1), range(-1, 20), [0] * 21])
@pytest.mark.parametrize("aim", [[], ["--aim", "aim.csv"]])
def test_readings_that_are_not_in_the_patches_order_give_no_curves(rows, aim):
    with pytest.raises(InputError, match="order of its patches"):
        call("curves", chart("slipped.csv", BAR, lab=printed(BAR)[list(rows)]), *aim)


def test_solids_beyond_the_jobs_tolerance_come_first_everywhere():
    chart("light.csv", BAR, solids=(*SOLIDS[:3], (20, 0, 0)))
    assert run("curves", "light.csv", "--aim", "FOGRA51")["warning"] is None
    Path("job.toml").write_text('name = "J"\naim = "aim.csv"\ntolerance_de00 = 2')
    words = "curves", "light.csv", "--job", "job.toml", "--out", "c.csv", "--out", "r.html"
    warning = run(*words)["warning"]
    assert warning.startswith("Fix the solids first: K is 2.7 dE00 from its aim (limit 2). ")
    assert chromaloop(*words).stdout.startswith(warning)
    assert warning in Path("r.html").read_text().split("<section>")[1]
    assert Path("c.csv").read_text().startswith("input,C,M,Y,K\n0,0.0,0.0,0.0,0.0\n1,")


def spot_chart(name, gain):
    tones = np.arange(0, 101, 25)
    lab = printed(tones[:, None] * (0, 0.6, 1, 0), gain)
    rows = [f"{pct},{light},{a},{b}" for pct, (light, a, b) in zip(tones, lab, strict=True)]
    Path(name).write_text("\n".join(["CMYKO_O,L,a,b", *rows]))
    return name


def test_a_spot_ink_aims_at_its_standard_or_else_at_the_file_tone():
    def sctv(pct, gain):
        return sctv_pct(*printed(np.outer([0, pct, 100], (0, 0.6, 1, 0)), gain))

    fields = run("curves", "bar.csv", spot_chart("spot.csv", 15), "--aim", "FOGRA51")
    assert fields["methods"] == dict.fromkeys("CMYK", "tvi") | {"O": "sctv"}
    assert sctv(fields["curves"]["O"][50], 15) == pytest.approx(50, abs=0.7)
    spot_chart("standard.csv", 8)
    Path("job.toml").write_text('name = "J"\n[inks.O]\nstandard = "standard.csv"')
    plate = run("curves", "spot.csv", "--job", "job.toml")["curves"]["O"][50]
    assert sctv(plate, 15) == pytest.approx(sctv(50, 8), abs=0.7)


@pytest.mark.parametrize("suffix", ["csv", "xml", "xjdf"])
def test_a_second_round_starts_from_the_first_and_leaves_a_right_press_alone(suffix):
    old = f"old.{suffix}"
    first = plates(run("curves", "bar.csv", spot_chart("o.csv", 9), "--aim=aim.csv", "--out", old))
    plated = np.transpose([np.interp(np.array(BAR)[:, i], STEPS, first[:, i]) for i in range(4)])
    words = "curves", chart("new.csv", BAR, lab=printed(plated)), "--aim", "aim.csv"
    second = run(*words, "--plated", old)
    assert dot_error_pct(second) < 1
    assert second["curves"]["O"][50] < 48  # kept, though this chart lacks the ink
    with pytest.raises(InputError, match="also an input"):
        call(*words, "--plated", old, "--out", old, "--force")
    with pytest.raises(InputError, match="--force"):
        call(*words, "--out", old)


def test_the_correction_comes_before_the_old_curve():
    Path("old.csv").write_text("input,All\n0,0\n50,30\n100,96")
    words = "curves", "bar.csv", "--aim", "FOGRA51"
    expected = np.interp(plates(run(*words)), (0, 50, 100), (0, 30, 96))
    assert plates(run(*words, "--plated", "old.csv")) == pytest.approx(expected, abs=0.02)


def test_xjdf_is_valid(reference_data):
    chromaloop("curves", "bar.csv", spot_chart("spot.csv", 9), "--out", "c.xjdf")
    schema = etree.XMLSchema(etree.parse(reference_data / "exchange" / "cip4" / "xjdf.xsd"))
    schema.assertValid(etree.parse("c.xjdf"))


def test_a_profile_gives_the_curves_of_its_data(reference_data):
    aims = "exchange/icc/ISOcoated_v2_300_bas.icc", "print/FOGRA39L.ti3"
    words = "curves", "bar.csv", "--aim"
    by_profile, by_data = (plates(run(*words, reference_data / aim)) for aim in aims)
    assert np.abs(by_profile - by_data).max() < 0.7


def test_a_stations_job_gives_the_curves_of_its_scans(rigs):
    rig = rigs.running("advise")
    with pytest.raises(InputError, match="no scan"):
        call("curves", rig.station_file)
    rig.pull(bar=colour_bar(rig.names, rig.press.zones, full=True))
    for aim in [], ["--aim", "aim.csv"]:
        from_journal = run("curves", rig.station_file, "--job", "Job", *aim)
        from_files = run("curves", rig.scans, *aim or ["--aim", "FOGRA51"])
        assert plates(from_journal) == pytest.approx(plates(from_files), abs=1)
        assert from_journal["warning"].startswith("Fix the solids first")


@pytest.mark.parametrize(
    ("tones", "words", "message"),
    [
        (RAMPS[::4], "--aim FOGRA51", "has no tints. Add"),
        (RAMPS[:13] + RAMPS[16:], "--aim FOGRA51", "no tints of K, which tvi needs. Add"),
        (RAMPS, "--method g7", "no greys .* Add 25/19/19"),
        (RAMPS, "--aim CRPC6", "CRPC6 gives no tone values. Give"),
        (BAR, "--aim FOGRA51 --method optimal", "Give a characterisation file"),
        (BAR[1:], "--aim FOGRA51", "lacks these patches: paper. Measure"),
        (BAR, "--aim FOGRA51 --job job.toml", "not both"),
        (BAR, "--out curves.txt", "end it in .csv"),
        (BAR, "--plated cyan.csv", "no curve for M, Y, K"),
    ],
)
def test_what_cannot_give_curves_is_refused_with_the_remedy(tones, words, message):
    Path("cyan.csv").write_text("input,C\n0,0\n100,100")
    with pytest.raises(InputError, match=message):
        call("curves", chart("chart.csv", tones), *words.split())
