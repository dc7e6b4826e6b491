"""The commands around the loop, for a job with K and a double hit of C in front and K behind."""

import csv
import shutil
from pathlib import Path

import pytest

from chromaloop.config.aims import AIMS
from chromaloop.config.errors import InputError
from chromaloop.config.job import load_job
from chromaloop.config.station import load_station
from chromaloop.firmware_bridge.press.jobs.resolving import resolve_job
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import Sheet
from chromaloop.simulators.press.scanner import Scanner, colour_bar
from tests.console.commands.running import call, chromaloop, run
from tests.firmware_bridge.press.rig import COVERAGE_PCT, light_press, wait_for

AIM = AIMS["FOGRA51"]["white"]
UNITS = {"front": [0, 1, 2], "back": [3]}
JOB = f"""name = "Job"
aim = "FOGRA51"
units = ["K", "C", "C", "K"]
back_units = [4]
side = "both"
inks.C = {{ double_hit = true, coverage_pct = {COVERAGE_PCT} }}
inks.K.front.coverage_pct = {COVERAGE_PCT}
inks.K.back = {{ lab = [24, 0, 0], coverage_pct = {COVERAGE_PCT[::-1]} }}
"""


@pytest.fixture
def rig(rigs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    black, cyan = builtin_inks("KC")
    rig = rigs.idle(light_press([black, cyan, cyan, black]))
    rig.job_file.write_text(JOB)
    return rig


def test_check_shows_each_sides_bar(rig):
    shown = call("check", rig.station_file, "--job", rig.job_file).stdout
    front, back = shown.split("The front:")[1].split("The back:")
    assert ("[K] [C] [paper]" in front, "[C]" in back) == (True, False)


def test_a_preset_file_has_every_unit_and_both_sides(rig):
    for name in ("keys.csv", "form.jdf", "form.xjdf"):
        chromaloop("preset", rig.station_file, "--job", rig.job_file, "--out", name)
    rows = csv.DictReader(Path("keys.csv").read_text("utf-8-sig").splitlines())
    assert [(row["ink"], bool(row["key_pct"])) for row in rows if row["zone"] == "1"] == [
        (name, True) for name in ("K front", "C unit 2", "C unit 3", "K back")
    ]
    for name in ("form.jdf", "form.xjdf"):
        forms = run("coverage", name, "--station", rig.station_file)["forms"]
        assert {form["side"]: form["coverage_pct"] for form in forms} == {
            "front": {"Black": COVERAGE_PCT, "Cyan": COVERAGE_PCT},
            "back": {"Black": COVERAGE_PCT[::-1]},
        }


def lab_sheet(name, side, **solids):
    rows = [f"{ink},{side},{','.join(map(str, lab))}" for ink, lab in solids.items()]
    Path(name).write_text("\n".join(["INK,SIDE,L,a,b", *rows]))
    return name


def test_grade_judges_each_file_by_its_sides_aims(rig):
    front = lab_sheet("f.csv", "Front", K=AIM.solids["K"], C=AIM.solids["C"])
    back = lab_sheet("b.csv", "Back", K=(24, 0, 0))
    both = run("grade", back, front, "--job", rig.job_file, "--out", "out")
    assert both["pass"]
    assert [ink["ink"] for ink in both["sides"]["front"]["deviation"]] == ["K", "C"]
    assert 'Side="Back"' in Path("out/back/report.xjdf").read_text()

    alone = call("grade", front, "--job", rig.job_file)
    assert alone.exit_code == 1
    assert alone.stdout.startswith("FAIL. The front passes. The back has no scan")
    unsaid = lab_sheet("u.csv", "", K=(24, 0, 0))
    with pytest.raises(InputError, match=r"u\.csv: it does not say which side"):
        call("grade", front, unsaid, "--job", rig.job_file)
    assert run("grade", front, unsaid, "--job", rig.job_file, "--side", "back")["pass"]
    rig.job_file.write_text(JOB.replace('"both"', '"front"'))
    with pytest.raises(InputError, match=r"b\.csv: it shows the back.*--side front"):
        call("grade", front, back, "--job", rig.job_file)


def scan(rig, side):
    sheet = rig.console.print_sheets(60)[-1]
    inks = [rig.press.inks[unit] for unit in UNITS[side]]
    own = Sheet(sheet.impression, sheet.film_um[UNITS[side]])
    bar = colour_bar([ink.name for ink in inks], rig.press.zones)
    assert rig.drop(Scanner(inks, side=side).cgats(own, bar)).inks
    return sheet.impression


def test_each_side_has_its_own_report_and_signed_colour(rig):
    with rig.running("advise"):
        signed = {"front": scan(rig, "front")}
        assert rig.command("ok_sheet", side="front").outcome != "refused"
        half = run("report", rig.station_file, "--out", "half")
        assert (half["pass"], half["sides"]["back"]["pass"]) == (False, False)
        assert [path.name for path in Path("half").iterdir()] == ["front"]
        scan(rig, "back")
        signed["back"] = scan(rig, "back")
        assert rig.command("ok_sheet", side="back").outcome != "refused"
    sides = run("report", rig.station_file, "--out", "whole")["sides"]
    assert {side: each["ok_sheet"] for side, each in sides.items()} == signed
    assert [each["scans"] for each in sides.values()] == [1, 2]
    labs = {(side, i["ink"]): i["lab"] for side, each in sides.items() for i in each["deviation"]}
    assert list(labs) == [("front", "K"), ("front", "C"), ("back", "K")]
    assert "Colour report: Job, back" in Path("whole/back/report.html").read_text()
    assert list(run("report", rig.station_file, "--out", "1", "--side", "back")["sides"]) == [
        "back"
    ]

    again = JOB.replace('name = "Job"', 'name = "Again"\nreprint_of = "Job"')
    Path("again.toml").write_text(again)
    _, setup = resolve_job(load_station(rig.station_file), load_job("again.toml"))
    assert labs["front", "K"] != labs["back", "K"]
    for unit in setup.units:
        assert unit.aim_lab == pytest.approx(labs[unit.side, unit.ink], abs=0.01)

    with rig.running("advise"):
        for name in ("Again", "Job"):
            rig.command("job", job=name)
            wait_for(lambda name=name: rig.view.job == name)
        by_side = rig.view.by_side
        assert {side: by_side[side].ok_sheet for side in signed} == signed
    sides = run("report", rig.station_file, "--out", "whole")["sides"]
    assert {side: each["ok_sheet"] for side, each in sides.items()} == signed

    chromaloop("backup", rig.station_file, "--out", "backup.zip")
    shutil.unpack_archive("backup.zip", "restored")
    assert run("report", "restored/station.toml", "--out", "again")["sides"] == sides
