import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import numpy as np
import pytest

from chromaloop.firmware_bridge.press.records import Scanned
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, JournalError, NewEntry
from chromaloop.firmware_bridge.station.journal.opening import open_journal

ROOT = Path(__file__).parents[4]
UNCHANGED = Random(0).randbytes(500).hex()
BODIES = [json.dumps({"count": count, "keys": UNCHANGED}) for count in range(700)]


def write(journal, bodies):
    journal.append([NewEntry("2026-01-01T00:00:00+00:00", "seen", body) for body in bodies])


def read(data_dir):
    with open_journal(data_dir) as journal:
        return [entry.body for entry in journal.entries()]


def sql(data_dir, statement):
    with closing(sqlite3.connect(data_dir / FILE_NAME)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def journal(tmp_path):
    with open_journal(tmp_path, writable=True) as opened:
        write(opened, BODIES)
        yield opened


def test_what_does_not_change_takes_next_to_no_room(journal, tmp_path):
    assert read(tmp_path) == BODIES
    assert sql(tmp_path, "SELECT avg(length(body)) FROM entries")[0][0] < 60


@pytest.mark.parametrize("copy", [1, 2])
def test_one_damaged_row_costs_at_most_itself(journal, tmp_path, copy):
    spoilt = "body = CAST(substr(body, 1, 24) || x'ff00' || substr(body, 27) AS BLOB)"
    sql(tmp_path, f"UPDATE dictionaries SET {spoilt} WHERE copy = {copy}")
    sql(tmp_path, f"UPDATE entries SET {spoilt} WHERE id = 13")  # a dictionary was made of it
    assert read(tmp_path) == [*BODIES[:12], "", *BODIES[13:]]


def test_removal_keeps_just_the_dictionaries_that_are_needed(journal, tmp_path):
    for first_kept, dictionaries in ((213, 4), (214, 3), (690, 1)):
        while journal.remove_oldest(100, before=first_kept):
            pass
        assert read(tmp_path) == BODIES[first_kept - 1 :]
        assert sql(tmp_path, "SELECT count(*) FROM dictionaries") == [(2 * dictionaries,)]


def test_a_dictionary_that_a_full_disk_lost_is_not_used(journal, tmp_path):
    failing = "WHEN new.id > 950 BEGIN SELECT RAISE(FAIL, 'full'); END"
    sql(tmp_path, f"CREATE TRIGGER full AFTER INSERT ON entries {failing}")
    with pytest.raises(JournalError):
        write(journal, BODIES)
    write(journal, BODIES[:5])
    assert read(tmp_path) == BODIES + BODIES[:5]


@pytest.mark.parametrize("version", [1, 2])
def test_the_manuals_program_reads_the_spectra(tmp_path, monkeypatch, version):
    stored = ROOT / "tests" / "stored" / f"format-{version}" / "press" / "data" / FILE_NAME
    (tmp_path / FILE_NAME).write_bytes(stored.read_bytes())
    monkeypatch.chdir(tmp_path)
    manual, names = (ROOT / "docs" / "reference" / "storage.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    names["journal"].close()
    with open_journal(tmp_path) as opened:
        np.testing.assert_allclose(
            names["spectra"], opened.newest(Scanned).record.reflectance, atol=1e-7
        )
