"""A corrected stock table reaches every yarn that was picked from it, and no other."""

import re

import pytest

from chromaloop.firmware_bridge.loom.job_history import read_job_history
from chromaloop.firmware_bridge.loom.records import Command
from tests.firmware_bridge.loom.shop import JOB, Shop, cloth, cone, two_swatches
from tests.firmware_bridge.press.rig import wait_for
from tests.firmware_bridge.station.damage import alter_json


@pytest.fixture
def shop(stack, tmp_path, plc):
    return Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"')


def correct(shop, **labs):
    path = shop.folder / "yarns.csv"
    text = path.read_text()
    for name, lab in labs.items():
        text = re.sub(f"(?m)^{name},.*\n", f"{name},{lab}\n" if lab else "", text)
    path.write_text(text)


def test_the_plc_is_told_the_corrected_prediction_without_any_command(shop, plc, monkeypatch):
    monkeypatch.setattr("chromaloop.firmware_bridge.loom.links.stock_watch._LOOK_EVERY_S", 0.01)
    with shop.running() as loop:
        before = wait_for(lambda: plc.report).lab
        correct(shop, sky="40,-5,-30")
        wait_for(lambda: plc.report.lab[0] < before[0] - 3)
        view = loop.ask().view
        assert plc.report.lab == pytest.approx(view.report.lab, abs=0.01)
        assert "sky is now Lab 40.00, -5.00, -30.00 (was " in view.alarms[0]
        shop.do("loom send")
        assert not loop.ask().view.alarms


@pytest.mark.parametrize("when", ["running", "stopped", "stopped, in an earlier release"])
def test_a_corrected_table_ends_as_if_it_had_been_right_all_along(shop, when):
    (shop.folder / "job.toml").write_text(f'{JOB}[yarns]\n3 = "sky"')
    right = (shop.folder / "yarns.csv").read_text()

    def weave(loop):
        shop.do("loom cloth", "--picks", 30, sample=cloth(30))
        loop.ask(Command(action="keep"))  # the wrong table makes the reading doubtful
        loop.ask(Command(action="density", picks_per_cm=24))
        return loop.ask().view

    with shop.running() as loop:
        wanted = weave(loop)
    (shop.folder / "data").rename(shop.folder / "other data")
    correct(shop, sky="26,-5,-30", ecru="80,10,1")
    with shop.running() as loop:
        assert weave(loop).report != wanted.report
        if when == "running":
            (shop.folder / "yarns.csv").write_text(right)
            assert loop.ask().view.report == wanted.report
    (shop.folder / "yarns.csv").write_text(right)
    if "earlier" in when:
        older = """replace(body, ',"from_stock":true', '')"""
        alter_json(shop.folder / "data", f"UPDATE entries SET body = {older}")
    with shop.running(job=False) as loop:
        view = loop.ask().view
    assert (view.plan, view.report) == (wanted.plan, wanted.report)
    changes = read_job_history(shop.folder / "data").changes
    assert sum("ecru is now Lab" in change.result for change in changes) == 1
    assert shop.replay_agrees()


def test_a_measured_yarn_stays_and_a_stocked_one_outlives_a_gap_in_the_table(shop):
    whole = (shop.folder / "yarns.csv").read_text()
    with shop.running() as loop:
        shop.do("loom yarn", "warp", "--name", "ecru", sample=cone("ecru"))
        plan = loop.ask().view.plan
        correct(shop, ecru="50,0,0", sky="6o,0,0")
        view = loop.ask().view
        assert (view.plan, "yarns.csv" in view.alarms[0]) == (plan, True)
        correct(shop, sky=None)
        view = loop.ask().view
        assert (view.plan, view.alarms) == (plan, [])
    (shop.folder / "yarns.csv").write_text(whole)
    correct(shop, ecru="50,0,0", sky="40,0,0")
    with shop.running() as loop:
        now = loop.ask().view.plan
    assert (now.warp, now.weft.colour.lab) == (plan.warp, (40, 0, 0))


def test_only_a_correction_that_bears_on_a_proposal_withdraws_it(shop):
    with shop.running() as loop:
        assert two_swatches(shop)[1]["outcome"] == "proposed"
        correct(shop, navy="20,0,0")
        assert loop.ask().view.proposal
        correct(shop, sky="40,0,0")
        refused = shop.do("approve")
    assert refused["outcome"] == "refused"
    assert "The proposal is withdrawn." in refused["view"]["alarms"][0]
