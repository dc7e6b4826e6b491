"""No command stops a station, or leaves an entry that cannot be read back."""

import random
from contextlib import suppress
from typing import get_args

import pytest
from pydantic import ValidationError

from chromaloop.config.errors import InputError
from chromaloop.config.loom import load_loom_station
from chromaloop.console.web.loom_backend import LoomBackend
from chromaloop.firmware_bridge.loom import records as loom
from chromaloop.firmware_bridge.loom.control import guard
from chromaloop.firmware_bridge.loom.job_history import read_job_history
from chromaloop.firmware_bridge.press import records as press
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.workflows.operating import send
from tests.firmware_bridge.loom.shop import cloth, colour

TRIES = 150
INTS = [0, 1, -1, 2**31, 2**64, -(10**30), 10**5000]
FLOATS = [0.02, 30, 2410, 1e308, -1e308, 5e-324, float("nan"), float("inf")]
TEXTS = ["", "K", "sky", "plain", "\udcff", "\0", "x" * 5000]
BANDS = list(range(400, 701, 10))
COLOURS = [{"lab": [50, 0, 0]}, *({"lab": [each, each, 0]} for each in FLOATS)] + [
    {"lab": [50, 0, 0], "wavelengths_nm": bands, "reflectance": [value] * count}
    for bands in (BANDS, BANDS[::-1], [500], [])
    for value, count in ((0.5, 31), (0.5, 1), (0, 31), (1e308, 31))
]
LOOM_FIELDS = {"name": TEXTS, "by": TEXTS, "colour": COLOURS, "picks_per_cm": FLOATS}
LOOM_FIELDS |= {"number": INTS, "proposal": INTS}
PRESS_FIELDS = {"ink": ["K"] * 7 + TEXTS, "by": TEXTS, "job": TEXTS, "density": FLOATS}
PRESS_FIELDS |= {"zones": [[each] for each in INTS], "sheet": INTS, "proposal": INTS}


def commands(records, values):
    chance = random.Random(0)
    for _ in range(TRIES):
        fields = {key: chance.choice(each) for key, each in values.items() if chance.random() < 0.4}
        action = chance.choice(get_args(records.Action))
        with suppress(ValidationError):
            yield records.Command(action=action, **fields)


def assert_all_reads_back(data_dir, records):
    with open_journal(data_dir) as journal:
        assert all(journal.read(each, *get_args(records.AnyRecord)) for each in journal.entries())
        assert not journal.last("gap")


@pytest.mark.fault(45, "loom")
def test_no_value_in_a_looms_command_stops_it_or_spoils_its_journal(mill):
    shop, _ = mill
    with shop.running() as loop:
        for command in commands(loom, LOOM_FIELDS):
            reply = loop.ask(command)
            assert reply.model_validate_json(reply.model_dump_json()).decision
    assert_all_reads_back(shop.folder / "data", loom)


@pytest.mark.fault(45, "press")
def test_no_value_in_a_presss_command_stops_it_or_spoils_its_journal(rig):
    with rig.running():
        rig.pull(90)
        for command in commands(press, PRESS_FIELDS):
            reply = rig.loop.ask(command)
            assert reply.model_validate_json(reply.model_dump_json()).decision
        with pytest.raises(InputError, match="density: Input should be a finite number"):
            send(rig.folder / "data", action="nudge", ink="K", density=float("nan"))
    assert_all_reads_back(rig.folder / "data", press)


@pytest.mark.fault(45, "loom")
def test_a_cloths_impossible_density_is_refused_whichever_way_it_comes(mill):
    shop, plc = mill
    with shop.running() as loop:
        shop.do("loom send")
        page = LoomBackend(loop, load_loom_station(shop.station), shop.folder)
        typed = page.handle_command({"action": "cloth", "measure": True, "picks_per_cm": 2410})
        assert (typed.outcome, typed.reason[:30]) == ("refused", "2410 picks per cm is too far f")
        assert "too far" in shop.do("loom cloth", "--picks", 241, sample=cloth(30))["reason"]
        with pytest.raises(InputError, match="no text"):
            shop.do("loom cloth", "--name", "\udcff")
        plc.picks_per_cm = 2410
        assert "too far" in shop.do("loom cloth")["reason"]
    with shop.running(job=False):
        assert shop.do("status")["view"]["alarms"] == []
    assert not (shop.folder / "data" / "cloth.csv").exists()


def test_a_journal_with_such_a_cloth_opens_whole_and_it_is_not_learnt_from(mill, monkeypatch):
    shop, _ = mill
    with monkeypatch.context() as unguarded, shop.running() as loop:
        unguarded.setattr(guard, "woven_refusal", lambda *_: None)  # as release 0.1.0 was
        for picks in (30, 2410, 28):
            loop.ask(loom.Command(action="cloth", colour=colour(30), picks_per_cm=picks))
            loop.ask(loom.Command(action="keep"))
        shop.do("loom density", 26)
    with shop.running(job=False) as loop:
        view = loop.ask().view
    assert [swatch.construction.picks for swatch in view.plan.swatches] == [30, 28]
    assert (view.plan.picks_per_cm, view.alarms) == (26, [])
    told = read_job_history(shop.folder / "data")
    assert (len(told.rolls), told.damage) == (3, None)
