"""Faults that the tests of the press and the loom both inject."""

import sqlite3
import sys
import time
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

INK_MODEL = Path(__file__).parents[1] / "stored" / "format-1" / "models" / "ink.onnx"
FULL_DISK = "CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT RAISE(FAIL, 'full'); END"
WRITE_FAULTS = ("lost_acknowledgement", "exception", "partial")


@contextmanager
def full_disk(folder):
    with closing(sqlite3.connect(folder / "data" / "journal.sqlite")) as other:
        other.execute(FULL_DISK)
        yield
        other.execute("DROP TRIGGER full")


def jump_wall_clock(monkeypatch):
    """A year forward or back at every look."""
    looks, real_s = count(), time.time()  # noqa: TID251

    def now_s():
        return real_s + (-1) ** next(looks) * timedelta(days=365).total_seconds()

    class Jumping(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.fromtimestamp(now_s(), tz)

    monkeypatch.setattr(time, "time", now_s)
    for name, module in list(sys.modules.items()):
        if name.startswith("chromaloop.") and getattr(module, "datetime", None) is datetime:
            monkeypatch.setattr(module, "datetime", Jumping)
    return now_s
