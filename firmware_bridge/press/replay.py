"""Replays a press's journal."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import get_args

from chromaloop.firmware_bridge.press.control.controller import PressControl
from chromaloop.firmware_bridge.press.records import AnyRecord, Decision, Event, Seen, Started
from chromaloop.firmware_bridge.station.journal.replay import Replay, replay_journal
from chromaloop.firmware_bridge.station.journal.selection import EVERYTHING, Selection
from chromaloop.inference.ink.runtime import InkLaw, InkModel

# Another processor may round differently in the last digits.
_SAME_DENSITY = 1e-4
_law = cache(InkLaw)  # one for all runs


def replay(data_dir: Path, selection: Selection = EVERYTHING) -> Replay:
    records = get_args(AnyRecord)
    return replay_journal(data_dir, records, Started, Decision, _controller, _same, selection)


def _controller(data_dir: Path, start: Started) -> Callable[[object], Decision | None]:
    control: PressControl | None = None

    def decide(record: object) -> Decision | None:
        nonlocal control
        if not control and isinstance(record, Seen):  # the first look at the press is no event
            model = InkModel.load(data_dir / start.model) if start.model else None
            control = PressControl(start, record, _law(), model)
            return None
        return control.handle(record) if control and isinstance(record, Event) else None

    return decide


def _same(stored: Decision, replayed: Decision) -> bool:
    moves = [
        (d.outcome, d.impression, d.keys_pct, d.sweeps_pct, d.ductor, d.locks, len(d.inks))
        for d in (stored, replayed)
    ]
    return moves[0] == moves[1] and all(
        math.isclose(old.target_density or 0, new.target_density or 0, abs_tol=_SAME_DENSITY)
        for old, new in zip(stored.inks, replayed.inks, strict=True)
    )
