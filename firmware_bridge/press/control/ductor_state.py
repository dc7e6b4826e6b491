"""What the ink loop keeps of de-inking and pre-inking between events."""

from dataclasses import dataclass
from typing import NamedTuple

from chromaloop.drivers.machines.contract import DuctorReport, DuctorRequest, DuctorTask
from chromaloop.firmware_bridge.press.control.moves import Move
from chromaloop.firmware_bridge.press.inking.unit_prior import Start

_LAST_NUMBER = 65_535


class PreInking(NamedTuple):
    """A preset that has its strokes still to make, and then the job's own keys to set."""

    strokes: dict[int, int]  # by unit; empty once they have been asked for
    starts: dict[int, Start]
    steady: dict[int, Move]
    wait: int  # sheets until the first scan


@dataclass
class DuctorState:
    report: DuctorReport | None  # None: the press has no such registers
    asked: DuctorRequest | None = None  # and not yet read back
    is_wanted: bool = False  # if not, a busy ductor is stopped
    is_stop_sent: bool = False
    pre_inking: PreInking | None = None
    first_sheet: int = 0  # earlier ones say nothing of the ink that is now on the rollers
    spoilt: range = range(0)  # by the last run-out

    @property
    def is_busy(self) -> bool:
        return bool(self.report and self.report.progress == "busy")

    @property
    def refusal(self) -> str | None:
        return "The ductor is busy. Wait, or hold to stop it." if self.is_busy else None

    def ask(self, task: DuctorTask, counts: tuple[int, ...]) -> DuctorRequest:
        """Numbers a request after the press's last, so that of two that cross, only one runs."""
        last = self.report.number if self.report else 0
        self.asked = DuctorRequest(last % _LAST_NUMBER + 1, task, counts)
        return self.asked
