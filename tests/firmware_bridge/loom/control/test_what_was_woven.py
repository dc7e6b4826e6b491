"""The station learns only what was woven, and shows only what still holds."""

import csv
from dataclasses import replace

import pytest

from chromaloop.colorimetry.draft import named_weave
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.firmware_bridge.loom.control.doubt import far_de00
from chromaloop.firmware_bridge.loom.job_history import read_job_history
from chromaloop.firmware_bridge.loom.records import Command
from tests.console.commands.running import call
from tests.firmware_bridge.loom.shop import JOB, Shop, colour

RED = Colour(lab=(40, 55, 30))


@pytest.fixture
def shop(stack, tmp_path, plc):
    return Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"')


def do(loop, action, **fields):
    return loop.ask(Command(action=action, **fields)).decision


def rows(shop, column):
    with (shop.folder / "data" / "cloth.csv").open(newline="") as file:
        return [row[column] for row in csv.DictReader(file)]


def reported(shop):
    return [roll.name for roll in read_job_history(shop.folder / "data").rolls]


def propose(loop):
    do(loop, "target", colour=colour(22))
    for picks in (30, 28):
        do(loop, "density", picks_per_cm=picks)
        do(loop, "send")
        decision = do(loop, "cloth", colour=colour(picks))
    assert decision.outcome == "proposed"
    return decision


def test_no_cloth_is_stored_as_a_weave_until_the_weaver_confirms_it(shop):
    with shop.running() as loop:
        assert "by hand" not in do(loop, "send").reason
        do(loop, "draft", name="twill_face")
        assert "Change by hand: weave to twill face." in do(loop, "send").reason
    with shop.running() as loop:
        assert do(loop, "cloth", colour=colour(30)).outcome == "refused"
        do(loop, "draft", name="plain")
        do(loop, "send")
        do(loop, "cloth", colour=colour(30))
        do(loop, "draft", name="twill_face")
        assert shop.do("loom confirm")["view"]["by_hand"] == ""
        do(loop, "cloth", colour=colour(30))
    assert list(map(float, rows(shop, "warp_share"))) == [0.5, 0.75]
    assert shop.replay_agrees()


@pytest.mark.parametrize("slip", [{"colour": RED}, {"colour": colour(30), "picks_per_cm": 12}])
def test_a_doubtful_reading_teaches_nothing_until_it_is_kept(shop, slip):
    with shop.running() as loop:
        propose(loop)
        before = do(loop, "target")
        assert "NOT LEARNT" in do(loop, "cloth", name="odd", **slip).reason
        assert do(loop, "target") == before
        assert rows(shop, "id") == reported(shop) == ["Shirting 1", "Shirting 2"]
    with shop.running() as loop:
        shop.do("loom keep")
        assert rows(shop, "id") == reported(shop) == ["Shirting 1", "Shirting 2", "odd"]
        assert do(loop, "keep").outcome == "refused"
        assert shop.do("loom withdraw", "--name", "odd")["outcome"] == "proposed"
        assert do(loop, "target") == before
        assert rows(shop, "id") == reported(shop) == ["Shirting 1", "Shirting 2"]
    assert shop.replay_agrees()


@pytest.mark.parametrize(
    ("wefts", "third", "is_learnt"),
    [
        ((2, 2, 2, 3) * 10, "navy", False),
        ((2, 2, 2, 3) * 10, "sky", True),
        ((2,) * 15 + (3,) * 10 + (2,) * 15, "navy", True),  # 1 cm, across the repeat
    ],
)
def test_a_blend_of_fine_stripes_is_not_learnt_as_one_of_them(shop, wefts, third, is_learnt):
    plain = named_weave("plain", 4)
    palette = plain.palette | {3: (1.0, 0.0, 0.0)}
    striped = replace(plain, lifts=plain.lifts * 20, weft_colours=wefts, palette=palette)
    with shop.running() as loop:
        do(loop, "draft", draft=striped)
        do(loop, "weft", name=third, number=3)
        assert "#" not in do(loop, "send").reason
        do(loop, "confirm")
        reason = do(loop, "cloth", colour=colour(30)).reason
        assert ("several at once" in reason) != is_learnt
        assert bool(loop.ask().view.plan.swatches) == is_learnt


def test_a_wide_bound_lets_no_more_through_than_having_no_model():
    assert [far_de00(bound) for bound in (0.5, 3, 56, None)] == [6, 9, 15, 15]


def test_withdrawing_takes_one_measurement_and_outdates_the_proposal(shop):
    with shop.running() as loop:
        stale = propose(loop).proposal
        do(loop, "cloth", colour=RED)
        assert do(loop, "withdraw").withdrawn is None
        assert shop.do("loom withdraw", 1)["proposal"] is None
        assert do(loop, "withdraw", number=1).outcome == "refused"
        assert do(loop, "cloth", colour=colour(30), picks_per_cm=30).outcome == "proposed"
        assert do(loop, "approve", proposal=stale).outcome == "refused"
    assert rows(shop, "id") == reported(shop) == ["Shirting 2", "Shirting 3"]


def test_a_restart_keeps_the_grade_and_the_proposal_which_a_hold_says_it_drops(shop):
    with shop.running() as loop:
        graded = propose(loop)
    with shop.running() as loop:
        view = loop.ask().view
        assert (view.last.grade, view.proposal) == (graded, graded.proposal)
        assert "Last grade: FAILED" in call("status", shop.station).stdout
        assert f"Proposal {graded.proposal} is dropped" in do(loop, "hold").reason
        do(loop, "resume")
    with shop.running() as loop:
        assert do(loop, "approve").outcome == "refused"
    assert shop.replay_agrees()


@pytest.mark.parametrize("change", ["at the loom", "of the job"])
def test_a_change_while_the_station_is_off_ends_the_proposal(shop, plc, change):
    with shop.running() as loop:
        propose(loop)
    if change == "at the loom":
        plc.picks_per_cm = 29
    else:
        (shop.folder / "job.toml").write_text(JOB.replace("[20, 40]", "[27, 40]"))
    with shop.running() as loop:
        assert do(loop, "approve").outcome == "refused"
        assert loop.ask().view.last.grade is None


def test_a_pass_goes_when_the_plan_changes(shop):
    with shop.running() as loop:
        do(loop, "target", colour=colour(30))
        do(loop, "send")
        do(loop, "cloth", colour=colour(30))
        do(loop, "weft", name="sky")
        assert loop.ask().view.last.grade.grade.passed
        do(loop, "weft", name="navy")
        assert loop.ask().view.last.grade is None
