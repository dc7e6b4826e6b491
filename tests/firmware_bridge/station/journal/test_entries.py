import json
import socket
import sqlite3
from contextlib import closing, suppress

import pytest

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.press.records import Decision
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from tests.firmware_bridge.station.damage import alter_json


def alter(data_dir, statement):
    with closing(sqlite3.connect(data_dir / FILE_NAME)) as connection, connection:
        connection.execute(statement)


def test_a_write_is_on_the_disk_before_the_press_gets_it(rigs):
    rig = rigs.running()
    move, recorded = rig.console._move, []

    def spy(setpoints, values):
        with open_journal(rig.folder / "data") as journal:
            recorded.append(Decision.model_validate_json(journal.last("decision").body))
        return move(setpoints, values)

    rig.console._move = spy
    rig.pull()
    assert len(recorded) == 8  # each unit's keys, and its sweep
    assert len(recorded[0].sweeps_pct) == 4
    for write in rig.console.key_writes:
        assert recorded[0].keys_pct[write.unit][write.zone] == pytest.approx(write.opening_pct)


def test_replay_agrees_over_commands_and_restarts_and_notices_a_changed_entry(rigs):
    rig = rigs.idle()
    with rig.running("approve"):
        rig.pull()
        rig.command("approve")
        rig.console.move_key(0, 0, 33)
        rig.command("mode", mode="auto")
        rig.pull()
    with rig.running(job=False):
        rig.settle()  # the overdrive is eased off first
        rig.pull()
    sent = sum(decision.outcome == "sent" for decision in rig.decisions)
    result = replay(rig.folder / "data")
    assert (result.runs, result.differences) == (2, [])
    assert result.decisions > sent >= 3
    held = """replace(body, '"sent"', '"held"')"""
    alter_json(rig.folder / "data", f"UPDATE entries SET body = {held}")
    assert len(replay(rig.folder / "data").differences) == sent


def test_a_move_that_was_never_read_back_is_reported_at_the_next_start(rigs):
    rig = rigs.idle()
    with rig.running():
        rig.pull()
    last = "SELECT max(id) FROM entries WHERE kind = 'decision'"
    alter(rig.folder / "data", f"DELETE FROM entries WHERE id > ({last})")
    with rig.running("advise", job=False):
        assert any("stopped during a move" in decision.reason for decision in rig.decisions)


def test_a_newer_or_damaged_journal_is_refused_and_left_alone(tmp_path):
    alter(tmp_path, "PRAGMA user_version = 99")
    with pytest.raises(InputError, match="format 99"), open_journal(tmp_path, writable=True):
        pass
    (tmp_path / FILE_NAME).write_bytes(b"no database" * 100)
    with pytest.raises(InputError, match="move it aside"), open_journal(tmp_path, writable=True):
        pass
    assert (tmp_path / FILE_NAME).read_bytes() == b"no database" * 100


def test_a_command_without_the_secret_is_not_heard(rigs):
    rig = rigs.running("advise")
    address = rig.folder / "data" / "station.json"
    assert address.stat().st_mode & 0o077 == 0
    with socket.create_connection(("127.0.0.1", json.loads(address.read_text())["port"])) as link:
        link.sendall(b'guess {"command": {"action": "mode", "mode": "auto"}}\n')
        with suppress(ConnectionResetError):
            assert link.recv(100) == b""
    assert rig.view.mode == "advise"
