"""Every format that was ever released still opens. If one fails, change the code, not the file."""

import json
import re
import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path
from typing import get_args

import pytest

from chromaloop.config.station import load_station
from chromaloop.firmware_bridge.loom import records as loom_records
from chromaloop.firmware_bridge.press import records as press_records
from chromaloop.firmware_bridge.press.learning.priors import LAWS_FILE, Laws
from chromaloop.firmware_bridge.station import model_store
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.tables import FORMAT_VERSION
from chromaloop.inference import model_file
from chromaloop.inference.inspection import inspect_graph
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.workflows.learning.presets import learn
from tests.console.commands.running import call
from tests.firmware_bridge.loom.shop import Shop
from tests.firmware_bridge.press.rig import odd_press
from tests.stored.answers import RECIPES, answers

HERE = Path(__file__).parent
RECORDS = {"press": press_records, "loom": loom_records}
RENAMED: dict[str, str] = {}  # a field's stored name, and its name today


def formats(newest):
    """Counted from the code, so that a new version fails until it has files of its own."""
    return pytest.mark.parametrize("version", range(1, newest + 1))


def stored(version, *parts):
    path = HERE.joinpath(f"format-{version}", *parts)
    assert path.exists(), f"make {path} with `python -m tests.stored.make`"
    return path


def restored(version, machine, folder):
    return shutil.copytree(stored(version, machine, "data"), folder / "data")


def assert_holds(read, written):
    """Fields may have been added, but none has lost its value."""
    if isinstance(written, dict):
        for key, value in written.items():
            assert_holds(read[key if key in read else RENAMED[key]], value)
    elif isinstance(written, list):
        for pair in zip(read, written, strict=True):
            assert_holds(*pair)
    else:
        assert read == written


@formats(FORMAT_VERSION)
@pytest.mark.parametrize("machine", RECORDS)
def test_every_stored_entry_is_read_in_full(tmp_path, machine, version):
    data_dir, records, kinds = restored(version, machine, tmp_path), RECORDS[machine], set()
    with closing(sqlite3.connect(data_dir / FILE_NAME)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (version,)
    with open_journal(data_dir) as opened:
        for entry in opened.entries():
            record = records.parse_record(entry.body)
            assert_holds(json.loads(record.model_dump_json()), json.loads(entry.body))
            kinds.add(type(record))
    if version == FORMAT_VERSION:  # an earlier release cannot read a new kind
        assert kinds == set(get_args(records.AnyRecord))


def assert_replays_and_reports(station):
    """A later release may decide differently, but it must get through."""
    assert json.loads(call("replay", station, "--json").stdout)["decisions"] >= 8
    assert call("report", station, "--out", station.with_name("report")).exit_code == 0
    (page,) = station.with_name("report").glob("*.html")
    assert "3 records are missing" in page.read_text()


@formats(FORMAT_VERSION)
def test_a_press_takes_up_a_stored_journal(rigs, tmp_path, monkeypatch, version):
    monkeypatch.chdir(tmp_path)
    restored(version, "press", tmp_path)
    rig = rigs.idle(odd_press())
    assert_replays_and_reports(rig.station_file)
    with rig.running("advise", job=False):
        assert (rig.view.job, rig.view.locks) == ("Job 2", {0: {3: "operator"}})
        assert rig.view.ok_sheet == 2160
    with rig.running():
        assert "earlier jobs" in rig.command("preset").reason
    assert "no new job" in next(learn(load_station(rig.station_file)))


@formats(FORMAT_VERSION)
def test_a_loom_takes_up_a_stored_journal(tmp_path, monkeypatch, version):
    monkeypatch.chdir(tmp_path)
    shutil.copy(next(restored(version, "loom", tmp_path).glob("models/*/fabric.onnx")), tmp_path)
    with ExitStack() as stack:
        url = stack.enter_context(SimulatedLoomPlc()).url
        shop = Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{url}"')
        assert_replays_and_reports(shop.station)
        (tmp_path / "job.toml").unlink()  # the journal's copy must serve
        view = stack.enter_context(shop.running(job=False)).ask().view
    assert (view.job, view.plan.picks_per_cm, len(view.plan.swatches)) == ("Shirting", 28, 2)
    assert view.latched


@formats(model_file.FORMAT_VERSION)
@pytest.mark.parametrize("recipe", RECIPES)
def test_a_stored_model_gives_the_answer_that_it_gave(recipe, version):
    path = stored(version, "models", f"{recipe}.onnx")
    assert inspect_graph(path.read_bytes()).metadata[model_file.FORMAT_KEY] == str(version)
    expected = json.loads(path.with_name("answers.json").read_text())[recipe]
    assert answers(path) == pytest.approx(expected, abs=1e-4)


@formats(model_store.FORMAT_VERSION)
def test_stored_versions_are_read_in_full(version):
    path = stored(version, "press", "data", "models", "versions.json")
    read = [each.model_dump() for each in model_store.LearntModels(path.parents[1]).versions()]
    assert_holds({"format": version, "versions": read}, json.loads(path.read_text()))


def test_an_ink_version_of_the_first_release_still_knows_its_newest_job():
    old = {"number": 1, "at": "", "files": {}}
    reason = "Inks on Jobs up to journal entry 3.: learnt C. Jobs up to journal entry 41."
    assert model_store.Version(**old, reason=reason).newest_job == 41
    assert model_store.Version(**old, reason=reason, newest_job=7).newest_job == 7
    assert model_store.Version(**old, reason="Presets from 1 job go live.").newest_job is None


@formats(Laws().format)
def test_stored_press_laws_are_read_in_full(version):
    text = model_store.LearntModels(stored(version, "press", "data")).live()[LAWS_FILE].read_text()
    laws = Laws.model_validate_json(text)
    assert (laws.format, list(laws.units)) == (version, [0, 1])
    assert_holds(json.loads(laws.model_dump_json()), json.loads(text))


def test_stored_files_are_small_and_name_no_machine():
    for path in filter(Path.is_file, HERE.glob("format-*/**/*")):
        content = path.read_bytes()
        assert len(content) < 600_000
        assert not re.search(rb'"(/|[A-Z]:\\\\)\w+[/\\][\w-]+[/\\.]|site-packages', content), path
