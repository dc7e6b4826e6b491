"""Which sheet a scan shows, and whether that sheet still says anything about the keys."""

from collections import deque

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.press.inking.ink_train import surge_fade
from chromaloop.firmware_bridge.press.records import Scanned
from chromaloop.firmware_bridge.press.scans.patches import UnusableScanError

_NOT_INKING = ("off_impression", "wash_up", "fault", "unknown")
_SPEED_STEP = 0.1
_SHEETS_AFTER_SPEED_STEP = 30
_LEAST_SHEETS_BETWEEN_MOVES = 8


def likely_sheet(status: PressStatus, setup: PressSetup) -> int:
    """The sheet under an instrument that cannot tell."""
    return status.last_pull or max(status.impression - setup.scan_delay_impressions, 0)


class SheetClock:
    def __init__(self, setup: PressSetup, status: PressStatus, first_sheet: int = 0) -> None:
        self._setup, self._first_sheet = setup, first_sheet
        self._status = status
        self._speed = status.sheets_per_hour
        self._spoilt: deque[tuple[range, str]] = deque(maxlen=200)
        self._stops: deque[int] = deque(maxlen=20)
        self._last_readings: Floats | None = None
        self._acted_on: Floats | None = None
        self._corrected: tuple[int, int] | None = None  # on which sheet's word, at which count
        self.last_scan: int | None = None
        self.scan_interval: int | None = None
        self.printed = 0  # the last scanned sheet, on the count that the filter keeps time by
        self.is_timed = True  # the sheets since the scan before it are known
        self.is_sheet_known = True

    @property
    def now(self) -> int:
        """The press's count, on the count that the filter keeps time by."""
        return self._status.impression

    def name(self, sheet: int) -> str:
        return f"{'Sheet' if self.is_sheet_known else 'Scan'} {sheet}"

    def update(self, status: PressStatus) -> None:
        before, self._status = self._status, status
        if before.state != "printing" and not (
            self._stops and self._stops[-1] == before.impression
        ):
            self._stops.append(before.impression)
        if before.state in _NOT_INKING:
            end = status.impression + (status.state in _NOT_INKING)
            cause = f"the press was in state {before.state.replace('_', ' ')}"
            self._spoil(range(before.impression + 1, end), cause)
        if "wash_up" in (before.state, status.state):
            washed_at = status.impression if status.state == "wash_up" else before.impression
            self._first_sheet = max(self._first_sheet, washed_at + 1)
        speed = status.sheets_per_hour if status.state == "printing" else 0
        self._speed = self._speed or speed
        # Against the speed at the last step, so that a ramp is seen too.
        if speed and abs(speed / self._speed - 1) > _SPEED_STEP:
            end = status.impression + _SHEETS_AFTER_SPEED_STEP
            self._spoil(range(status.impression + 1, end), "the speed was changing")
            self._speed = speed

    def surge_left(self, sheet: int) -> float:
        if sheet > self._status.impression and self._status.state != "printing":
            return 1.0
        stops = [stop for stop in self._stops if stop < sheet]
        return float(surge_fade(sheet - stops[-1])) if stops else 0.0

    def sheet_of(self, scan: Scanned) -> int:
        return (
            likely_sheet(self._status, self._setup) if scan.impression is None else scan.impression
        )

    def check(self, scan: Scanned) -> None:
        sheet, count = self.sheet_of(scan), self._status.impression
        if sheet > count:
            raise UnusableScanError(
                f"It is of sheet {sheet}, but the press has counted {count}. "
                "Check that the scanner and the press use the same counter."
            )
        if self.last_scan is not None and sheet <= self.last_scan:
            raise UnusableScanError(
                f"Sheet {self.last_scan} has been scanned already. Pull a newer sheet."
            )
        if self.is_stale(sheet):
            raise UnusableScanError(f"It is {count - sheet} sheets old. Pull a newer sheet.")
        for sheets, cause in self._spoilt:
            if sheet in sheets:
                raise UnusableScanError(f"Sheet {sheet} ran while {cause}. Pull a newer sheet.")
        if sheet < self._first_sheet:
            raise UnusableScanError(
                "It is from before the last job change, wash-up, scan or key move. "
                f"Pull sheet {self._first_sheet} or a later one."
            )

    def check_fresh(self, readings: Floats) -> None:
        """Refuses readings that repeat to the last digit, as only a stuck instrument's do."""
        if self._acted_on is not None and np.array_equal(readings, self._acted_on, equal_nan=True):
            raise UnusableScanError(
                "It repeats a scan that has moved keys already. Check the instrument."
            )

    def corrected(self) -> None:
        """Notes that keys have moved on the last scan's word."""
        self._acted_on = self._last_readings
        self._corrected = self.last_scan or 0, self._status.impression

    def is_too_soon(self, sheet: int) -> bool:
        """Whether a move for this sheet would only add to the last one, for the same error."""
        if not self._corrected:
            return False
        last_sheet, count = self._corrected
        apart = min(sheet - last_sheet, self._status.impression - count)
        return apart < _LEAST_SHEETS_BETWEEN_MOVES

    def accept(self, scan: Scanned, readings: Floats) -> None:
        self._last_readings, sheet = readings, self.sheet_of(scan)
        self.scan_interval = None if self.last_scan is None else sheet - self.last_scan
        self.last_scan = self.printed = sheet

    def unspoilt(self, sheets: range) -> int:
        """How many of these were printed on impression and at a steady speed, at the least."""
        lost = (
            range(max(sheets.start, s.start), min(sheets.stop, s.stop)) for s, _ in self._spoilt
        )
        return max(len(sheets) - sum(map(len, lost)), 0)

    def is_stale(self, sheet: int) -> bool:
        return self._status.impression - sheet > self._setup.limits.max_scan_age_impressions

    def _spoil(self, sheets: range, cause: str) -> None:
        if (
            self._spoilt
            and self._spoilt[-1][1] == cause
            and sheets.start <= self._spoilt[-1][0].stop
        ):
            earlier = self._spoilt.pop()[0]
            sheets = range(earlier.start, max(earlier.stop, sheets.stop))
        if sheets:
            self._spoilt.append((sheets, cause))
