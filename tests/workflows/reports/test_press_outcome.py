"""Pass, fail and score of a press job, and the XJDF file that carries them."""

from dataclasses import replace

import numpy as np
import pytest
from lxml import etree

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.press.job_history import read_job_history
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.workflows.reports.press.report import press_report
from tests.firmware_bridge.press.rig import Rigs, light_press

OWN = "{urn:chromaloop:jdf}"
NO_SOLID = (np.nan,) * 4


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """An OK sheet and one more, of black and a spot ink whose aim is its own colour."""
    black, orange = builtin_inks(("K", "Orange"))
    press = light_press([black, orange], key_factor=1)
    aim = orange.lab(1.0)[0].round(2).tolist()
    job = f'customer = "A & <B>"\njob_id = "PO 17/2"\n[inks.Orange]\nlab = {aim}'
    with Rigs(tmp_path_factory.mktemp("press")) as rigs:
        bar = f"[bar]\nzones = {[['K', 'Orange', 'paper', 'K50', 'Orange 50']] * press.zones}"
        rig = rigs.running("advise", press, station=bar, job=job, coverage=False)
        kinds = ("K", "Orange", "paper", (("K", 50),), (("Orange", 50),))
        rig.bar = [(kind, zone) for zone in range(press.zones) for kind in kinds]
        first = rig.pull()
        assert first.inks, first.reason
        rig.command("ok_sheet")
        rig.pull()
    return read_job_history(rig.folder / "data")


def with_units(history, **changes):
    units = [unit.model_copy(update=changes.get(unit.ink, {})) for unit in history.setup.units]
    return replace(history, setup=history.setup.model_copy(update={"units": tuple(units)}))


def xjdf(report):
    root = etree.fromstring(report.files["report.xjdf"])
    return root, root.find(".//{*}QualityControlResult")


def test_a_good_job_opens_with_its_pass_customer_and_swatches(history):
    report = press_report(history, "Press")
    opening = etree.HTML(report.page.html()).find(".//header")
    text = " ".join(" ".join(opening.itertext()).split())
    assert text.startswith("PASS Within the limit of the aim: K, Orange.")
    assert f"Score {report.figures['score']:.0f} of 100 Customer A & <B> Job ID PO 17/2" in text
    black, orange, paper = (svg.xpath("rect/@fill") for svg in opening.iter("svg"))
    assert max(black) < "#40" < "#E0" < min(orange + paper)
    assert len(black) == len(orange) == len(paper) == 2
    assert report.page.facts["Production"].startswith("1 scan after")
    spot = report.figures["deviation"][1]
    assert (spot.formula, spot.limit, spot.within, spot.verdict) == ("dE00", 2.5, True, "in_colour")
    assert spot.best_density == pytest.approx(spot.density, abs=0.03)
    assert spot.de2000_left < spot.worst_difference


def test_a_spot_ink_fails_by_its_own_tolerance(history):
    report = press_report(with_units(history, Orange={"tolerance_de00": 0.01}))
    assert report.figures["pass"] is False
    assert report.figures["reason"].startswith(
        "Outside the limit of the aim: Orange. Too often far from the OK sheet: Orange."
    )
    black = 100 - 50 * report.figures["deviation"][0].worst_de76 / 5
    assert report.figures["score"] == pytest.approx((black + 0 + 100 + 0) / 4, abs=0.05)
    result = xjdf(report)[1]
    assert (result.get("Passed"), result.get("Failed")) == ("0", "1")


@pytest.mark.parametrize(
    ("read", "passed", "reason"),
    [(1, False, "Not measured: Orange."), (0, None, "No ink's colour was measured.")],
)
def test_what_was_not_measured_is_never_a_pass(history, read, passed, reason):
    sheets = [s._replace(solids=[*s.solids[:read], NO_SOLID, NO_SOLID][:2]) for s in history.sheets]
    solids = dict(list(history.reference.solids.items())[:read])
    blind = replace(history, sheets=sheets, reference=replace(history.reference, solids=solids))
    report = press_report(blind)
    assert report.figures["pass"] is passed
    assert report.figures["reason"].startswith(reason)
    assert b"PASS" not in report.page.html()
    assert xjdf(report)[1].get("Passed") == "0"
    assert b'"nan' not in report.files["report.xjdf"]


def test_a_job_with_no_colour_aim_and_no_ok_sheet_is_not_judged(history):
    aimless = with_units(history, K={"aim_lab": None}, Orange={"aim_lab": None})
    report = press_report(replace(aimless, ok_sheet=None))
    assert (report.figures["pass"], report.figures["score"]) == (None, None)
    assert b"NOT JUDGED" in report.page.html()


def test_the_xjdf_holds_what_its_schema_does_not_check(history, tmp_path):
    report = press_report(history)
    report.save(tmp_path, False)
    assert (tmp_path / "report.xjdf").read_bytes() == report.files["report.xjdf"]
    root, result = xjdf(report)
    assert (root.get("JobID"), root.get(f"{OWN}JobID")) == ("PO_17_2", "PO 17/2")
    assert all(each.get("Name") == etree.QName(each[0][-1]).localname for each in root)
    assert root.xpath("//@Separation") == ["Black", "Orange"]
    assert (result.get("Passed"), result.get("Failed")) == ("1", "0")
    assert result.get("Sample").split() == [str(report.figures["ok_sheet"])] * 2
    patches = result.findall(".//{*}Patch")
    tints = [[(tint.get("Name"), tint.get("Tint")) for tint in patch] for patch in patches[:4]]
    assert tints == [[("Black", "1")], [("Orange", "1")], [], [("Black", "0.5")]]
    assert [patch.get(f"{OWN}Zone") for patch in patches[4:6]] == ["1", "2"]
    measured = history.reference.patches
    spectra = np.array([patch.get("Spectrum").split() for patch in patches], float)
    assert (spectra[:, ::2] == measured.spectra.wavelengths_nm).all()
    assert spectra[:, 1::2] == pytest.approx(measured.spectra.reflectance, abs=1e-4)
    lab = np.array([patch.get("Lab").split() for patch in patches], float)
    assert lab == pytest.approx(measured.lab, abs=1e-4)
    density = report.figures["deviation"][1].zone_densities[0]
    assert float(patches[1].get("Density")) == pytest.approx(density, abs=0.001)

    (tmp_path / "report.xjdf").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"report\.xjdf: exists"):
        report.save(tmp_path, False)


def test_the_xjdf_passes_the_schema(history, reference_data):
    schema = etree.XMLSchema(etree.parse(reference_data / "exchange" / "cip4" / "xjdf.xsd"))
    names = {"job_name": "藍 \x01<1>", "job_id": None, "customer": "\x00"}
    odd = replace(history, setup=history.setup.model_copy(update=names))
    dated = [
        replace(history, sheets=[sheet._replace(at=at) for sheet in history.sheets])
        for at in ("", "2027-01-04", "2027-01-04 10:30", "noon: Monday")
    ]
    assert xjdf(press_report(dated[2]))[1].get("Start") == "2027-01-04T10:30:00"
    for job in (history, odd, *dated):
        root, result = xjdf(press_report(job))
        schema.assertValid(root)
    result.set("Passed", "yes")
    assert not schema.validate(root)


@pytest.mark.parametrize(("lighter", "within"), [(0, True), (7, False)])
def test_tints_are_judged_by_the_aims_own_where_it_has_no_curve(history, lighter, within):
    bar = history.reference
    aims = {ink: bar.of((ink, 50)).lab + np.array([lighter, 0, 0]) for ink in ("K", "Orange")}
    own = {
        "aim_name": "Own",
        "paper_lab": tuple(bar.of().lab),
        "aim_patches": tuple((((ink, 50.0),), tuple(lab)) for ink, lab in aims.items()),
    }
    job = replace(history, setup=history.setup.model_copy(update=own))
    figures = press_report(job).figures
    for (tone,) in (figures["tone_value_increase"], figures["sctv"]):
        excess = tone.measured.reference - tone.aim
        assert tone.within is within
        assert abs(excess) < 0.5 if within else 4 < excess < 15
    assert [each.patch for each in figures["patches"]] == ["K 50", "Orange 50"]
    assert {each.de2000 < 0.01 for each in figures["patches"]} == {within}
    assert figures["pass"]
    assert ("not counted: tone value" in figures["reason"]) is not within
