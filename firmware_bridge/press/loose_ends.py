"""What the last run left unfinished, for an alarm at the next start."""

from itertools import takewhile

import numpy as np

from chromaloop.firmware_bridge.journal import Journal
from chromaloop.firmware_bridge.press.history import LastRun, runs
from chromaloop.firmware_bridge.press.records import Command, Decision, Fault, Seen, parse_record

_STOPPED = "The last run stopped during"


def loose_end(journal: Journal, last: LastRun | None, now: Seen) -> str | None:
    trials = takewhile(lambda run: run[0].trial, runs(journal))
    if keys := [key for _, first, end in trials if (key := _left_out(journal, first, end, now))]:
        return f"{_STOPPED} a wiring test. {' '.join(keys)}"
    if last and _stopped_in_move(journal, last):
        return f"{_STOPPED} a move. Check the keys: they are taken as they stand."
    return _unheeded(journal, last) if last else None


def _stopped_in_move(journal: Journal, run: LastRun) -> bool:
    """Whether the newest run ended before a move's read-back, or between the steps of a preset."""
    seen = journal.last("seen", after=run.first)
    unread = False
    for entry in journal.entries("decision", "fault", after=seen.id if seen else run.first):
        record = entry.parse(parse_record)
        if isinstance(record, Decision) and record.outcome == "sent":
            unread = True
        elif isinstance(record, Fault) and record.unsent and record.latch:  # it never left
            unread = False
    final = journal.last("decision", after=run.first)
    return unread or bool(final and final.read(Decision).preset_step)


def _left_out(journal: Journal, first: int, end: int, now: Seen) -> str | None:
    """A wiring test moves one key at a time, there and back."""
    commands = journal.entries("command", after=first, before=end)
    outward = [entry for entry in commands if entry.read(Command).action == "move"][::2]
    if not (outward and (look := journal.last("seen", before=outward[-1].id))):
        return None
    for unit, keys in (outward[-1].read(Command).keys_pct or {}).items():
        for zone, pct in keys.items():
            if np.isclose(now.setpoints_pct.get(unit, [])[zone : zone + 1], pct).any():
                before_pct = look.read(Seen).setpoints_pct[unit][zone]
                return f"Put key {zone + 1} of unit {unit + 1} back to {before_pct:g} %."
    return None


def _unheeded(journal: Journal, run: LastRun) -> str | None:
    """Such an alarm from the run's own start, if no mode has been chosen since."""
    entry = next(journal.entries("fault", after=run.first), None)
    fault = entry.read(Fault) if entry else None
    reason = run.start.latched or (fault.reason if fault and fault.latch else "")
    if not reason.startswith(_STOPPED):
        return None
    commands = journal.entries("command", after=run.first)
    return None if any(each.read(Command).action == "mode" for each in commands) else reason
