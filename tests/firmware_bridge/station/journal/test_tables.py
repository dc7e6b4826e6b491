import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from chromaloop.firmware_bridge.press.records import Started
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from tests.console.commands.running import call
from tests.firmware_bridge.press.rig import odd_press

FORMAT_1 = Path(__file__).parents[3] / "stored" / "format-1" / "press" / "data"
KILLED_CONVERSION = """
import os, signal, sqlite3, sys
from chromaloop.firmware_bridge.station.journal.tables import prepare
connection = sqlite3.connect(sys.argv[1])
connection.set_trace_callback(lambda sql: "COMMIT" in sql and os.kill(os.getpid(), signal.SIGKILL))
connection.execute("PRAGMA cache_size = 1")  # so that the unfinished work reaches the disk
prepare(connection, 1)
"""


@pytest.fixture
def data_dir(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "data")


def contents(data_dir, writable=False):
    with open_journal(data_dir, writable=writable) as journal:
        jobs = {name: journal.spans(Started, name) for name in journal.job_names(Started)}
        return list(journal.entries()), jobs


def test_a_conversion_that_was_killed_loses_nothing_and_is_done_again(data_dir):
    before = contents(data_dir)
    assert "Job 2" in before[1]
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_CONVERSION, data_dir / FILE_NAME], check=False
    )
    assert killed.returncode == -signal.SIGKILL
    assert contents(data_dir) == contents(data_dir, writable=True) == contents(data_dir) == before


def test_commands_that_read_leave_format_1_as_it_is(rigs, data_dir, tmp_path):
    station = rigs.idle(odd_press()).station_file
    for command, *options in (
        ("summary",),
        ("report", "--out", tmp_path / "report"),
        ("backup", "--out", tmp_path / "whole.zip"),
        ("backup", "--out", tmp_path / "part.zip", "--job", "Job 2"),
    ):
        assert call(command, station, *options).exit_code == 0
    assert "of 1 run:" in call("replay", station, "--job", "Job 0").stdout
    assert (data_dir / FILE_NAME).read_bytes() == (FORMAT_1 / FILE_NAME).read_bytes()
