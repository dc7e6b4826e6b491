"""What the last run left behind for the next start: its latch, and unfinished moves."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from chromaloop.firmware_bridge.press.jobs.past_runs import LastRun, runs
from chromaloop.firmware_bridge.press.records import Command, Decision, Fault, Seen, Started
from chromaloop.firmware_bridge.station.engagement import OPERATOR_HOLDS_KEYS
from chromaloop.firmware_bridge.station.journal.entries import Journal

_STOPPED = "The last run stopped during"


def standing_latches(journal: Journal) -> Iterator[str]:
    """The reasons that the last job's run and any wiring tests since then ended latched for."""
    for start, first, end in runs(journal):
        final = journal.newest(Decision, after=first, before=end)
        if final and "latched" in final.record.model_fields_set:
            reason = final.record.latched
        else:
            reason = _traced_latch(journal, start, first, end)
        if reason:
            yield reason
        if not start.trial:
            return


def _traced_latch(journal: Journal, start: Started, first: int, end: int) -> str | None:
    """The first since a mode was last chosen, for a run whose decisions do not record it."""
    commands = {each.id: each.record for each in journal.records(Command, after=first, before=end)}
    chosen = [number for number, each in commands.items() if each.action == "mode" and each.mode]
    if start.latched and not chosen:
        return start.latched
    since = max(chosen, default=first)
    for number, _, decision in journal.records(Decision, after=since, before=end):
        if decision.outcome != "held":
            continue
        cause = journal.last(before=number)
        if decision.ink_lost or (cause and cause.kind in ("seen", "fault")):
            return decision.reason
        if (command := commands.get(number - 1)) and command.action == "hold":
            return OPERATOR_HOLDS_KEYS
    return None


def unfinished_move(journal: Journal, last: LastRun | None, now: Seen) -> str | None:
    trials = takewhile(lambda run: run[0].trial, runs(journal))
    if keys := [key for _, first, end in trials if (key := _left_out(journal, first, end, now))]:
        return f"{_STOPPED} a wiring test. {' '.join(keys)}"
    if last and _stopped_in_move(journal, last):
        return f"{_STOPPED} a move. Check the keys: they are taken as they stand."
    return None


def _stopped_in_move(journal: Journal, run: LastRun) -> bool:
    """Whether the run ended before a move's read-back, or between the steps of a preset."""
    seen = journal.newest(Seen, after=run.first, before=run.end)
    since, unread = seen.id if seen else run.first, False
    for _, _, record in journal.records(Decision, Fault, after=since, before=run.end):
        if isinstance(record, Decision) and record.outcome == "sent":
            unread = True
        elif isinstance(record, Fault) and record.unsent and record.latch:  # it never left
            unread = False
    final = journal.newest(Decision, after=run.first, before=run.end)
    return unread or bool(final and final.record.preset_step)


def _left_out(journal: Journal, first: int, end: int, now: Seen) -> str | None:
    """A wiring test moves one key at a time, there and back."""
    commands = journal.records(Command, after=first, before=end)
    outward = [entry for entry in commands if entry.record.action == "move"][::2]
    if not (outward and (look := journal.newest(Seen, before=outward[-1].id))):
        return None
    for unit, keys in outward[-1].record.keys_pct.items():
        for zone, pct in keys.items():
            if np.isclose(now.setpoints_pct.get(unit, [])[zone : zone + 1], pct).any():
                before_pct = look.record.setpoints_pct[unit][zone]
                return f"Put key {zone + 1} of unit {unit + 1} back to {before_pct:g} %."
    return None
