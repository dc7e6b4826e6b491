"""Replays a loom's journal."""

from collections.abc import Callable
from pathlib import Path
from typing import get_args

from chromaloop.firmware_bridge.loom.control.controller import LoomControl
from chromaloop.firmware_bridge.loom.records import AnyRecord, Decision, Event, Started
from chromaloop.firmware_bridge.station.journal.replay import Replay, replay_journal
from chromaloop.firmware_bridge.station.journal.selection import EVERYTHING, Selection
from chromaloop.inference.runtime import Model


def replay(data_dir: Path, selection: Selection = EVERYTHING) -> Replay:
    records = get_args(AnyRecord)
    return replay_journal(data_dir, records, Started, Decision, _controller, _same, selection)


def _controller(data_dir: Path, start: Started) -> Callable[[object], Decision | None]:
    models = (start.model, start.yarn_model)
    control = LoomControl(start, *(Model.load(data_dir / m) if m else None for m in models))
    return lambda record: control.handle(record) if isinstance(record, Event) else None


def _same(stored: Decision, replayed: Decision) -> bool:
    first, second = (
        (
            d.outcome,
            d.settings,
            d.proposal,
            d.grade and d.grade.passed,
            list(d.nearest),
            [o.construction for o in d.options],
        )
        for d in (stored, replayed)
    )
    return first == second
