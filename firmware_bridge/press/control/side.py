"""What the ink loop knows of one side of the sheet, which is scanned and judged by itself."""

from dataclasses import dataclass, field
from typing import NamedTuple

from chromaloop.config.job import SheetSide
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.control.proposal import Proposal
from chromaloop.firmware_bridge.press.control.targets import Target, Targets
from chromaloop.firmware_bridge.press.control.unit import Unit
from chromaloop.firmware_bridge.press.records import Decision
from chromaloop.firmware_bridge.press.scans.sheet_clock import SheetClock


class AwaitedDry(NamedTuple):
    sheet: int
    last_pull: int | None  # when the operator asked


@dataclass(eq=False)
class Side:
    name: SheetSide | None  # None in a job that controls only one
    setup: PressSetup  # of this side alone
    units: dict[int, Unit]
    clock: SheetClock
    targets: Targets
    met_sheets_per_hour: int | None  # the last speed that a move allowed for
    proposal: Proposal | None = None
    last_scan: Decision | None = None  # that counted, judged by the targets of now
    last_scan_is_latest: bool = False  # no scan has been ignored since
    job_targets: dict[int, Target] = field(default_factory=dict)  # on it, before any adjustment
    awaited_dry: AwaitedDry | None = None
    wrong_inks: int = 0  # scans in a row
    scan_due: int | None = None  # the impression
    ease_at: int = 0  # the impression
    counts_on_easing: bool = False  # so the keys may be far overdriven
    is_easing_approved: bool = False
    good: list[range] = field(default_factory=list)  # sheets between scans that were on target
    is_last_scan_good: bool = False
    recorded_at: int = 0  # the sheet of the last operating points

    @property
    def easing_offer(self) -> Proposal | None:
        """The waiting proposal, if it takes back an overdrive."""
        return self.proposal if self.proposal and self.proposal.eases else None

    @property
    def is_proposal_stale(self) -> bool:
        proposal = self.proposal
        return bool(proposal and not proposal.eases and self.clock.is_stale(proposal.sheet))

    @property
    def scan_number(self) -> int | None:
        return self.last_scan.impression if self.last_scan else None

    @property
    def of(self) -> str:
        """Words that follow a noun to name this side, such as " of the back", if there are two."""
        return f" of the {self.name}" if self.name else ""

    def is_scan_overdue(self, impression: int) -> bool:
        """Whether keys have moved, and the scan that should show their effect has not come."""
        return self.scan_due is not None and impression > self.scan_due
