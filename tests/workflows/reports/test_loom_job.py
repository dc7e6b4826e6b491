import csv
from contextlib import ExitStack

from chromaloop.config.loom import load_loom_station
from chromaloop.firmware_bridge.loom.job_history import read_job_history
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.workflows.reports.loom_job import loom_report
from tests.firmware_bridge.loom.shop import JOB, Shop, cloth, colour


def test_a_lot_has_a_column_only_once_there_are_several(tmp_path):
    def page_after(lot):
        (tmp_path / "job.toml").write_text(f'lot = "{lot}"\n{JOB}')
        with shop.running():
            shop.do("loom cloth", "--picks", 30, sample=cloth(30))
        return loom_report(read_job_history(load_loom_station(shop.station).data_dir), "Loom").page

    with ExitStack() as stack:
        plc = stack.enter_context(SimulatedLoomPlc())
        shop = Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"')
        one, two = page_after("A"), page_after("B")
    assert (one.facts["Lot"], one.facts["Tolerance"]) == ("A", "1 in CMC 2:1")
    assert "Lot" not in one.sections[0].blocks[0].headings
    assert [row[1] for row in two.sections[0].blocks[0].rows] == ["A", "B"]


def test_a_roll_counts_once_and_no_automatic_name_repeats(tmp_path):
    def measure(lot, *cloths):
        (tmp_path / "job.toml").write_text(f'lot = "{lot}"\n{JOB}')
        with shop.running():
            shop.do("loom target", "--lab", ",".join(map(str, colour(30).lab)))
            for name, weft in cloths:
                named = ("--name", name) if name else ()
                if shop.do("loom cloth", *named, sample=cloth(30, weft))["view"]["plan"]["doubted"]:
                    shop.do("loom keep")

    with ExitStack() as stack:
        shop = Shop(stack, tmp_path, 'driver = "manual"')
        measure("A", ("", "sky"), ("R", "ecru"))
        measure("B", ("", "sky"), ("R", "ecru"))
        measure("A", ("R", "sky"), ("Shirting 3", "sky"), ("", "sky"))
    history = read_job_history(load_loom_station(shop.station).data_dir)
    assert [(r.name, r.start.job.lot, r.grade.passed, r.measurements) for r in history.rolls] == [
        ("Shirting 1", "A", True, 1),
        ("Shirting 2", "B", True, 1),
        ("R", "B", False, 1),
        ("R", "A", True, 2),
        ("Shirting 3", "A", True, 1),
        ("Shirting 4", "A", True, 1),
    ]
    table = csv.DictReader((tmp_path / "data" / "cloth.csv").read_text("utf-8-sig").splitlines())
    automatic = [row["id"] for row in table if row["id"] != "R"]
    assert automatic == [roll.name for roll in history.rolls if roll.name != "R"]
    page = loom_report(history, "Loom").page
    assert page.facts["Rolls"] == "5 within tolerance, 1 outside (1 measured again)"
    assert [row[-2] for row in page.sections[0].blocks[0].rows] == list("111211")
    assert page.opening.passed is False
    [(pair, _, farthest, *_)] = page.opening.blocks[0].rows
    assert (farthest, len(set(pair.swatches))) == ("R", 2)
