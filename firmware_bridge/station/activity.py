"""What a station has done since its program started, for those who watch many stations."""

from collections import Counter
from collections.abc import Callable
from typing import Generic, Literal, TypeVar

Counted = Literal[
    "scans", "ignored_scans", "moves", "overrides", "sheets", "passed_cloths", "failed_cloths"
]
Device = Literal["machine", "instrument"]

_Job = TypeVar("_Job")
_Decision = TypeVar("_Decision")


class Activity(Generic[_Job, _Decision]):
    """Only the loop's thread counts. It also calls `on_verdict`, which must never wait."""

    def __init__(self, *counted: Counted) -> None:
        self.counts = Counter(dict.fromkeys(("moves", "overrides", *counted), 0))
        self.job_starts = 0
        self.on_verdict: Callable[[_Job, _Decision], None] = lambda *_: None
