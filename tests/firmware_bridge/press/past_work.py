"""Writes a press's journal at any times, from the records of a stored one."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from chromaloop.firmware_bridge.press.records import Command, Decision, Scanned, Seen, Started
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import entry_of

STORED = Path(__file__).parents[2] / "stored"
_STATION = """name = "{}"
instrument = {{driver = "folder", path = "scans"}}
press = {{driver = "manual", inks = ["K", "C"], zones = 12, zone_width_mm = 32.5}}
"""


@cache
def _templates():
    with TemporaryDirectory() as folder:
        copy = shutil.copytree(STORED / "format-1/press/data", Path(folder, "data"))
        with open_journal(copy) as journal:
            start = next(e for e in journal.records(Started) if not e.record.trial)
            decision = next(e for e in journal.records(Decision, after=start.id) if e.record.inks)
            seen, scan = (journal.newest(kind, before=decision.id) for kind in (Seen, Scanned))
    return start.record, seen.record, scan.record, decision.record


class PastWork:
    """Ten minutes pass with each scan."""

    def __init__(self, folder, name="Press", at=datetime(2026, 3, 2, 7, tzinfo=UTC)):
        self.data_dir, self.station = folder / "data", folder / "station.toml"
        self.data_dir.mkdir(parents=True)
        self.station.write_text(_STATION.format(name))
        self.at, self.count, self._entries = at, 1000, []

    def add(self, *records):
        for record in records:
            self._entries.append(entry_of(record)._replace(at=self.at.isoformat(), digest=None))

    def start(self, name, **setup):
        start = _templates()[0]
        setup = start.setup.model_copy(update={"job_name": name, **setup})
        self.add(start.model_copy(update={"setup": setup}))
        self.look()

    def look(self, sheets=0):
        seen, self.count = _templates()[1], max(self.count + sheets, 0)
        self.add(seen.model_copy(update={"status": replace(seen.status, impression=self.count)}))

    def scan(self, sheets, in_colour, simulated=False):
        *_, scan, decision = _templates()
        self.at += timedelta(minutes=10)
        self.look(sheets)
        inks = [ink.model_copy(update={"in_colour": in_colour}) for ink in decision.inks]
        self.add(
            scan.model_copy(update={"impression": self.count, "is_simulated": simulated}),
            decision.model_copy(update={"impression": self.count, "inks": inks}),
        )

    def command(self, action, sheet=None):
        self.add(Command(action=action), Decision(outcome="noted", reason="", impression=sheet))

    def job(self, name, sheets, simulated=False, **setup):
        """It comes into colour after so many sheets or, with None, never."""
        self.start(name, **setup)
        self.scan(sheets or 50, sheets is not None, simulated)

    def save(self):
        with open_journal(self.data_dir, writable=True) as journal:
            journal.append(self._entries)
        self._entries = []
        return self.station
