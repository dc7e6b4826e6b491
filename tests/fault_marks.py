"""Ties tests to the rows of docs/reference/faults.md.

`@pytest.mark.fault(5, "press", "latches")` says that a test covers row 5 on a press, and that the
station latches in it. Such a claim is checked against the journals that the test leaves behind.
"""

import json
from contextlib import suppress

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.journal.opening import open_journal


def _claim_of(entry):
    match entry:
        case {"kind": "decision" | "started", "latched": str()}:
            return "press", "latches"
        case {"kind": "decision", "outcome": "held"} | {"press_lost": True, "latch": False}:
            return "press", "holds"
        case {"kind": "decision", "outcome": "ignored"} | {"kind": "fault", "latch": False}:
            return "press", "ignores"  # such a fault is the instrument's, and costs one reading
        case {"kind": "loom_latch", "reason": str()}:
            return "loom", "latches"
        case {"loom_lost": True, "latch": False}:
            return "loom", "holds"
    return None


def claims_shown(folder):
    """What the stations did whose journals lie in this folder, as pairs of machine and claim."""
    shown = set()
    for path in folder.rglob(FILE_NAME):
        with suppress(InputError), open_journal(path.parent) as journal:
            for entry in journal.entries():
                with suppress(ValueError):  # the test has damaged it
                    shown.add(_claim_of(json.loads(entry.body)))
    return shown
