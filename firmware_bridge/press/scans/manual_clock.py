"""Counts the sheets of a press that cannot be asked, from its scans alone."""

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.press.records import Scanned
from chromaloop.firmware_bridge.press.scans.patches import UnusableScanError
from chromaloop.firmware_bridge.press.scans.sheet_clock import SheetClock

_USUAL_WAIT_SHEETS = 75
_LATEST_FIRST_SHEET = 1000  # a higher number on a job's first scan counts other jobs too


class ManualClock(SheetClock):
    """A scan goes by the sheet that it names, or else by its own running number.

    The sheets between two scans are known if both name theirs. Otherwise the operator is taken to
    have printed as many as the station asked for.
    """

    def __init__(self, setup: PressSetup, status: PressStatus, first_sheet: int = 0) -> None:
        super().__init__(setup, status, first_sheet)
        self.wait_sheets = _USUAL_WAIT_SHEETS
        self.is_sheet_known = False
        self._refused: int | None = None

    @property
    def now(self) -> int:
        if self.last_scan is None:
            return self._status.impression
        return self.printed + self._setup.scan_delay_impressions

    def sheet_of(self, scan: Scanned) -> int:
        if scan.named_sheet is not None:
            return scan.named_sheet
        return max(self._first_sheet, 1) if self.last_scan is None else self.last_scan + 1

    def check(self, scan: Scanned) -> None:
        """Refuses an earlier sheet. Two in rising order show that the counter has been reset."""
        named, last = scan.named_sheet, self.last_scan
        if named is None or last is None or not self.is_sheet_known or named > last:
            return
        if self._refused is None or not self._refused < named < last:
            self._refused = named
            raise UnusableScanError(
                f"Sheet {last} has been scanned already. Pull a newer sheet. "
                "If the counter has been reset, the next scan counts."
            )

    def accept(self, scan: Scanned, readings: Floats) -> None:
        named, last, before = scan.named_sheet, self.last_scan, self.printed
        if last is None:
            gap = named if named and named <= _LATEST_FIRST_SHEET else None
        else:
            gap = named - last if named and self.is_sheet_known and named > last else None
        super().accept(scan, readings)
        self.is_timed, self.is_sheet_known, self._refused = gap is not None, named is not None, None
        gap = gap or self._setup.scan_delay_impressions + self.wait_sheets
        self.printed, self.scan_interval = before + gap, None if last is None else gap

    def is_too_soon(self, sheet: int) -> bool:
        return False

    def is_stale(self, sheet: int) -> bool:
        return False
