"""Faults of the box itself: its settings, models, clock and loop."""

import os
import shutil
import threading
import time

import numpy as np
import pytest

from chromaloop.config.errors import InputError
from chromaloop.drivers.errors import LinkError
from chromaloop.inference.ink.runtime import LAW_FILE
from chromaloop.inference.model_file import Graph
from tests.console.web.client import client_of, state
from tests.firmware_bridge.mishaps import INK_MODEL, jump_wall_clock
from tests.firmware_bridge.press.rig import Rig, wait_for


@pytest.mark.fault(30, "press")
@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ("[limits]\nmax_stepp_pct = 5", r"station.toml, \[limits\] max_stepp_pct.*max_step_pct"),
        ('[limits]\nmax_step_pct = "5 mm"', r"station.toml, \[limits\] max_step_pct"),
        ("[limits]\nmin_key_pct = 60\nmax_key_pct = 40", "max_key_pct.*not above min_key_pct"),
        ("[press.map]\nkey_step_pct = 1", r"has a key at \d+ %.*\[press.map\]"),
    ],
    ids=["typo", "unit", "contradiction", "scale"],
)
def test_a_wrong_station_file_is_refused_before_anything_is_written(rigs, keys, why):
    rig = rigs.idle(station=keys)
    with pytest.raises(InputError, match=why), rig.running():
        pass
    assert not rig.console.writes


def test_a_driver_without_remedies_is_checked_too_and_no_register_map_is_named(rigs, monkeypatch):
    monkeypatch.delattr("chromaloop.drivers.machines.modbus.press.ModbusPress.remedies")
    rig = rigs.idle(station="[press.map]\nkey_step_pct = 1")
    with pytest.raises(InputError, match=r"%. Check \[press\] in the station"), rig.running():
        pass


@pytest.mark.fault(9, "press")
def test_a_wrong_device_id_is_named_and_nothing_is_written(rigs):
    rig = rigs.idle(station="[press.map]\ndevice_id = 2")
    with pytest.raises(LinkError, match="device id"), rig.running():
        pass
    assert not rig.console.writes


@pytest.mark.fault(9, "press", "latches")
def test_a_wrong_word_order_latches_as_soon_as_the_press_counts(rigs):
    rig = rigs.running(station='[press.map]\nword_order = "low_first"')
    rig.pull(edit=lambda text: text.replace("IMPRESSION", "COMMENT"))
    assert "word_order" in rig.view.latched
    assert not rig.console.key_writes


@pytest.mark.fault(22, "press")
@pytest.mark.parametrize(
    ("content", "why"),
    [
        (None, "cannot read the model"),
        (INK_MODEL.read_bytes()[:-99], "damaged"),
        (INK_MODEL.read_bytes().replace(b"window", b"wodniw"), "checksum does not match"),
        (LAW_FILE.read_bytes(), "not a Chromaloop model"),
    ],
    ids=["missing", "cut short", "other inputs", "foreign"],
)
def test_a_bad_model_is_refused_at_the_start_and_at_a_change_of_job(rigs, content, why):
    rig = rigs.idle()
    if content:
        (rig.folder / "m.onnx").write_bytes(content)
    bad_job = 'name = "Next"\naim = "FOGRA51"\nmodel = "m.onnx"'
    (rig.folder / "next.toml").write_text(bad_job)
    with rig.running():
        assert why in rig.command("job", job="Next").reason
        assert (rig.view.job, rig.pull().outcome) == ("Job", "sent")
    writes = len(rig.console.writes)
    rig.job_file.write_text(bad_job)
    with pytest.raises(InputError, match=f"m.onnx.*{why}"), rig.running():
        pass
    assert len(rig.console.writes) == writes


@pytest.mark.fault(23, "press", "holds")
@pytest.mark.parametrize("wild", [np.nan, np.inf, -3.0, 40.0])
def test_a_wild_answer_from_the_model_moves_nothing(rigs, monkeypatch, wild):
    rig, run = rigs.running(), Graph.run
    with monkeypatch.context() as patch:
        patch.setattr(Graph, "run", lambda *asked: run(*asked) | {"density": np.full(4, wild)})
        assert rig.pull().outcome == "held"
    assert (rig.console.key_writes, rig.console.prediction(0)) == ([], None)
    assert rig.pull().outcome == "sent"


@pytest.mark.fault(23, "press")
def test_a_key_moved_while_a_slow_model_runs_is_not_overwritten(rigs, monkeypatch):
    rig, run = rigs.running(), Graph.run

    def slowly(*asked):
        rig.console.move_key(1, 3, 5)
        time.sleep(0.1)
        return run(*asked)

    monkeypatch.setattr(Graph, "run", slowly)
    rig.pull()
    assert {write.unit for write in rig.console.key_writes} == {0, 2, 3}
    assert wait_for(lambda: rig.view.locks) == {1: {3: "operator"}}


@pytest.mark.fault(25, "press")
def test_the_heartbeat_stops_with_the_loop_and_the_page_shows_its_age(rigs, monkeypatch):
    rig, run = rigs.running(), Graph.run
    hung, freed = threading.Event(), threading.Event()
    client = rigs.enter_context(client_of(rig.loop, rig.station_file))
    rigs.callback(freed.set)
    monkeypatch.setattr(Graph, "run", lambda *asked: hung.set() or (freed.wait() and run(*asked)))
    state(client)
    rig.scanner.drop(rig.scans, rig.console.print_sheets(75)[-1], rig.bar)
    assert hung.wait(10)
    writes = len(rig.console.writes)
    wait_for(lambda: state(client)["age_s"] > 0.9)
    assert len(rig.console.writes) == writes
    freed.set()
    assert rig.console.await_heartbeat()


@pytest.mark.fault(28, "press")
def test_jumps_of_the_wall_clock_change_no_move(rigs, tmp_path, monkeypatch):
    def key_writes(now_s=None):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        shutil.rmtree(tmp_path / "scans", ignore_errors=True)
        with rigs.idle().running() as rig:
            for _ in range(3):
                sheet, draft = rig.console.print_sheets(75)[-1], tmp_path / "draft"
                draft.write_text(rig.scanner.cgats(sheet, rig.bar))
                os.utime(draft, now_s and (now_s(),) * 2)
                draft.rename(rig.scans / f"{sheet.impression}.txt")
                assert rig.console.await_finished_scan(sheet.impression)
        return rig.console.key_writes

    steady = key_writes()
    assert key_writes(jump_wall_clock(monkeypatch)) == steady != []


@pytest.mark.fault(29, "press")
def test_a_controller_on_another_box_is_taken_for_an_operator(rigs, tmp_path):
    rig = rigs.running()
    (tmp_path / "other").mkdir()
    with Rig(tmp_path / "other", rig.console).running() as other:
        assert other.pull().outcome == "sent"
    writes = len(rig.console.key_writes)
    rig.pull()
    assert sum(map(len, rig.view.locks.values())) == len(rig.console.key_writes) == writes
