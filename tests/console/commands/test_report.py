"""Reports from the journals of real stations on simulated machines."""

import csv
import json
from contextlib import ExitStack

import numpy as np
import pytest

from chromaloop.colorimetry.density import spectra_to_density
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.drivers.files.read import read_table
from chromaloop.drivers.files.scans import scan_from_table
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.scanner import Scanner, colour_bar
from tests.console.commands.running import chromaloop
from tests.firmware_bridge.loom.shop import Shop, cloth
from tests.firmware_bridge.press.rig import AIM, light_press, with_keyword
from tests.inference.cloth.swatches import lab


def report(station, *options):
    out = station.parent / "out"
    figures = json.loads(chromaloop("report", station, "--out", out, "--json", *options).stdout)
    return figures, (out / "report.html").read_text(), out


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_figures_agree_with_the_printed_sheet(rigs):
    rig = rigs.running()
    rig.scanner = exact = Scanner(rig.press.inks, noise=0.05)
    rig.bar = colour_bar(rig.names, rig.press.zones, full=True)
    began = rig.press.impression
    first = next(each for each in (rig.pull() for _ in range(20)) if each.in_colour)
    rig.console.print_sheets(75)
    sheet = rig.console.pull()
    marked = rig.scan(sheet).impression
    rig.command("ok_sheet", by="<b>Ana</b>")
    rig.pull()
    assert rig.pull(edit=with_keyword('SCAN_TYPE "reference"')).outcome == "ignored"
    rig.pull()
    figures, page, out = report(rig.station_file)

    def patch(*tones):
        return exact.read(sheet, [(tones, zone) for zone in range(rig.press.zones)])

    def density(filter_, *tones):
        paper = exact.read(sheet, [("paper", 0)])
        inked, bare = (spectra_to_density(each, "T") for each in (patch(*tones), paper))
        return (inked - bare)[:, filter_].mean()

    assert (figures["ok_sheet"], figures["ignored_scans"]) == (marked, 1)
    assert figures["sheets_to_colour"] == first.impression - began
    assert '<td class="text unbroken">20' in page  # a time, in "Who changed what"
    cyan = next(each for each in figures["deviation"] if each["ink"] == "C")
    true_lab = spectra_to_lab(patch(("C", 100))).mean(axis=0)
    assert cyan["de76"] == pytest.approx(np.linalg.norm(true_lab - AIM["C"]), abs=0.05)
    assert {(v["sheets"], v["share_within_pct"]) for v in figures["variation"]} == {(2, 100)}
    tone = {(t["ink"], t["tone_pct"]): t for t in figures["tone_value_increase"]}["C", 50]
    solid, tint = density(0, ("C", 100)), density(0, ("C", 50))
    increase = 100 * (1 - 10**-tint) / (1 - 10**-solid) - 50
    assert tone["measured"]["reference"] == pytest.approx(increase, abs=0.1)
    assert tone["aim"] == pytest.approx(16, abs=0.05)
    trap = (density(1, ("C", 100), ("M", 100)) - density(1, ("C", 100))) / density(1, ("M", 100))
    assert figures["trapping"]["M over C"]["reference"] == pytest.approx(100 * trap, abs=0.2)
    grey = spectra_to_lab(patch(("C", 50), ("M", 40), ("Y", 40))).mean(axis=0)
    cast = grey[1:] - spectra_to_lab(exact.read(sheet, [("paper", 0)]))[0, 1:] / 2
    assert figures["greys"][1]["wdch"]["reference"] == pytest.approx(np.hypot(*cast), abs=0.05)
    assert "not measured" not in page
    assert "&lt;b&gt;Ana" in page
    assert len(rows(out / "report-sheets.csv")) == figures["scans"]
    for suffix in ("csv", "txt", "cxf"):
        table = read_table(out / f"report-colours.{suffix}")
        expected = exact.read(sheet, rig.bar).reflectance
        assert table.readings().spectra.reflectance == pytest.approx(expected, abs=0.003)
    assert scan_from_table(read_table(out / "report-colours.txt")).purpose == "reference"

    rig.command("clear_ok_sheet")
    figures = report(rig.station_file)[0]
    assert (figures["ok_sheet"], figures["variation"]) == (None, [])


def test_an_uneven_ink_is_named_when_it_is_signed_and_is_outside_by_its_worst_zone(rigs):
    rig = rigs.running("advise", light_press(key_factor=1))
    rig.scanner, cyan = Scanner(rig.press.inks, noise=0.05), rig.names.index("C")
    rig.press.ducts.setpoints_pct[cyan] *= np.linspace(1.35, 0.5, rig.press.zones)
    rig.press.settle()
    density = rig.pull().inks[cyan].density
    told = rig.command("ok_sheet").reason
    assert f"sheet. C runs from {min(density):.2f} D in zone 12 to {max(density):.2f} D in" in told
    assert told.count("runs from") == 1
    figures, page, _ = report(rig.station_file)
    inks = {each["ink"]: each for each in figures["deviation"]}
    assert inks["C"]["de76"] < 5 < inks["C"]["worst_de76"]
    assert (inks["C"]["within"], inks["C"]["worst_zone"], inks["M"]["within"]) == (False, 12, True)
    ends = inks["C"]["lightest_density"], inks["C"]["darkest_density"]
    assert ends == pytest.approx((min(density), max(density)), abs=0.002)
    assert "OUTSIDE in zone 12" in page
    assert "Its paper against" in page
    assert (figures["pass"], figures["reason"][:32]) == (False, "Outside the limit of the aim: C.")
    assert page.index("FAIL") < page.index("<h2>")
    assert max(inks["C"]["zone_differences"]) == inks["C"]["worst_de76"]
    assert inks["C"]["zone_densities"] == pytest.approx(density, abs=0.002)


@pytest.mark.parametrize(("aim", "within"), [("FOGRA51", True), ("CRPC5", False)])
def test_the_paper_is_judged_against_its_aim(rigs, aim, within):
    rig = rigs.idle()
    rig.job_file.write_text(rig.job_file.read_text().replace("FOGRA51", aim))
    with rig.running("advise"):
        rig.pull()
    paper = report(rig.station_file)[0]["paper"]
    bare = spectra_to_lab(Scanner(rig.press.inks, noise=0).read(rig.console.pull(), [("paper", 0)]))
    assert paper["lab"] == pytest.approx(bare[0], abs=0.3)
    assert paper["within"] is within


def test_a_sheet_far_from_the_ok_sheet_is_outside(rigs):
    rig = rigs.running("advise", light_press(key_factor=1))
    rig.pull()
    rig.command("ok_sheet")
    rig.pull()
    rig.press.ducts.setpoints_pct[rig.names.index("Y")] *= 0.6
    rig.press.settle()
    rig.pull()
    figures = report(rig.station_file)[0]
    variation = {each["ink"]: each for each in figures["variation"]}
    assert (variation["Y"]["share_within_pct"], variation["Y"]["within"]) == (50, False)
    assert variation["C"]["within"]
    assert figures["pass"] is False
    assert figures["reason"].startswith("Too often far from the OK sheet: Y.")
    points = [100 - 50 * each["worst_de76"] / 5 for each in figures["deviation"]]
    assert figures["score"] == pytest.approx(np.mean([*points, 100, 100, 100, 50]), abs=0.05)


def test_a_job_is_found_over_its_restarts_and_missing_patches_are_not_zero(rigs):
    rig = rigs.idle()
    job = rig.job_file.read_text()
    for name in ("First", "Second", "First"):
        rig.job_file.write_text(job.replace('"Job"', f'"{name}"'))
        with rig.running("advise"):
            rig.pull()
    figures, page, _ = report(rig.station_file)
    assert (figures["job"], figures["scans"], figures["sheets_to_colour"]) == ("First", 2, None)
    assert {(t["measured"]["reference"], t["within"]) for t in figures["tone_value_increase"]} == {
        (None, None)
    }
    assert figures["mid_tone_spread"]["reference"] is None
    assert "no figures for: tone value; grey balance and tonality; trapping and print" in page
    assert page.count("<h2>") == 2
    assert report(rig.station_file, "--job", "Second")[0]["scans"] == 1
    with pytest.raises(InputError, match=r"no job named .Third.*First.*Second"):
        report(rig.station_file, "--job", "Third")
    with pytest.raises(InputError, match="for scans"):
        chromaloop("report", rig.station_file, "--out", rig.scans)
    with pytest.raises(InputError, match="cannot be made a folder"):
        chromaloop("report", rig.station_file, "--out", rig.job_file)


def test_a_job_with_no_scan_says_so(rigs):
    with pytest.raises(InputError, match="has counted yet"):
        report(rigs.running().station_file)


def test_a_spot_tint_on_a_bar_read_backwards(rigs):
    press = light_press(builtin_inks(("K", "Orange")))
    layout = [["K", "Orange", "paper", "Orange 50"]] * press.zones
    job = "[inks.Orange]\ndensity = 1.3"
    rig = rigs.running("advise", press, station=f"[bar]\nzones = {layout}", job=job, coverage=False)
    kinds = ("K", "Orange", "paper", (("Orange", 50),))
    bar = [(kind, zone) for zone in range(press.zones) for kind in kinds]
    assert rig.pull(bar=bar[::-1]).inks
    figures = report(rig.station_file)[0]
    (spot,) = figures["sctv"]
    assert (spot["ink"], spot["tone_pct"]) == ("Orange", 50)
    assert 45 < spot["measured"]["reference"] < 70
    assert figures["deviation"][1]["within"] is None
    assert "No colour aim: Orange." in figures["reason"]


def test_a_looms_rolls(tmp_path):
    with ExitStack() as stack:
        plc = stack.enter_context(SimulatedLoomPlc())
        mill = Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"')
        stack.enter_context(mill.running(mode="auto"))
        mill.do("loom send")
        mill.do("loom cloth", sample=cloth(30))
        mill.do("loom target", "--lab", ",".join(map(str, lab(cloth(30)[None])[0])))
        mill.do("loom cloth", "--name", "=Roll 1", sample=cloth(30))
        failed = mill.do("loom cloth", sample=cloth(20))["grade"]
        figures, page, out = report(mill.station)
    assert [(roll["id"], roll["passed"], roll["shade_code"]) for roll in figures["rolls"]] == [
        ("Shirting 1", None, None),
        ("=Roll 1", True, "555"),
        ("Shirting 3", False, failed["shade_code"]),
    ]
    assert figures["rolls"][2]["difference"] == failed["difference"]
    assert "OUTSIDE" in page
    assert not rows(out / "report-rolls.csv")[1]["id"].startswith("=")
    for suffix in ("csv", "txt", "cxf"):
        readings = read_table(out / f"report-colours.{suffix}").readings()
        assert readings.lab[2] == pytest.approx([figures["rolls"][2][k] for k in "Lab"], abs=0.01)
