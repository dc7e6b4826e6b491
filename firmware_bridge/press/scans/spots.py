"""Asks for a colour bar patch by patch: the whole of it, or a few zones of each ink."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from chromaloop.colorimetry.readings import Readings
from chromaloop.config.bar import PAPER, BarPatch
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.errors import DeviceError
from chromaloop.drivers.instruments.averaging import average
from chromaloop.drivers.instruments.contract import Scan, SpotReader
from chromaloop.firmware_bridge.press.records import Scanned
from chromaloop.firmware_bridge.press.scans.few_zones import ZoneNeeds, first_zones, zone_between
from chromaloop.firmware_bridge.press.scans.patches import Patches, UnusableScanError, read_patches
from chromaloop.firmware_bridge.press.scans.sheet import bar_zones

AskNeeds = Callable[[], Mapping[str, ZoneNeeds] | None]  # by ink


class Spots:
    """One patch of paper, and then solids in zones that count.

    `wants_whole_bar` is the operator's wish for this sheet or, if none is begun, the next.
    """

    def __init__(
        self,
        reader: SpotReader,
        setup: PressSetup,
        repeats: int,
        ask_needs: AskNeeds,
        wants_whole_bar: threading.Event,
    ) -> None:
        self._reader, self._setup, self._repeats = reader, setup, repeats
        self._ask_needs, self._wants_whole_bar = ask_needs, wants_whole_bar
        self._units = {unit.ink: unit for unit in setup.units}
        self.trigger = threading.Event()
        self._taken: list[Readings] = []
        self._zones = {
            unit.ink: np.flatnonzero(bar_zones(unit, setup)).tolist() for unit in setup.units
        }
        self._whole_bar = [BarPatch(PAPER, None)] + [
            patch
            for patch in dict.fromkeys(patch for strip in setup.bar.strips for patch in strip)
            if patch.zone in self._zones.get(str(patch.ink), ())
        ]
        self._patches = list(self._whole_bar)
        self._needs: Mapping[str, ZoneNeeds] = {}
        self._errors: dict[int, float] = {}  # of the ink that is being read, by zone
        self._added = 0  # to that ink's zones

    @property
    def count(self) -> int:
        """The patches of this sheet, as far as they are known."""
        return len(self._patches)

    @property
    def _is_whole(self) -> bool:
        return self._setup.whole_bar or self._wants_whole_bar.is_set()

    def prompt(self, index: int) -> str:
        ink, zone = self._patches[index].ink, self._patches[index].zone
        what = "bare paper" if zone is None else f"{ink} in zone {zone + 1}"
        again = " again" * bool(self._taken)
        how = "" if self._reader.has_button else " Then press Enter or Scan."
        place = f"({index + 1} of {self.count})" if index or self._is_whole else "to begin a sheet"
        return f"Measure {what}{again} {place}.{how}"

    def read(self, index: int, wait_s: float) -> Readings | None:
        reader = self._reader
        if reader.has_button and (reading := reader.next_spot(wait_s)):
            self._taken.append(reading)
        elif reader.has_trigger and self.trigger.wait(0 if reader.has_button else wait_s):
            try:
                self._taken = [reader.measure() for _ in range(self._repeats)]
            finally:  # a trigger meanwhile would take this patch for the next one
                self.trigger.clear()
        if is_whole := self._is_whole:  # the patch that is asked for keeps its place
            self._patches = list(dict.fromkeys(self._patches[: index + 1] + self._whole_bar))
        if len(self._taken) < self._repeats:
            return None
        reading, self._taken = average(self._taken), []
        patch = self._checked(reading, str(self._patches[index].ink))
        if not is_whole and index:
            self._follow_up(index, patch)
        elif not is_whole:
            self._choose_zones()
        return reading

    def label(self, scan: Scan) -> Scan:
        if self.count == len(self._whole_bar):
            self._wants_whole_bar.clear()
        tints = {
            ink: np.array([100.0 * (patch.ink == ink) for patch in self._patches])
            for ink in self._units
        }
        zones = [np.nan if patch.zone is None else patch.zone + 1 for patch in self._patches]
        return replace(scan, tints_pct=tints, zones=np.array(zones))

    def _choose_zones(self) -> None:
        """Chooses once the sheet is begun, so that the moves made before it are known."""
        self._needs, self._errors, self._added = self._ask_needs() or {}, {}, 0
        self._patches[1:] = [
            BarPatch(ink, zone)
            for ink, unit in self._units.items()
            for zone in first_zones(self._zones[ink], unit.coverage_pct, self._needs.get(ink))
        ]

    def _follow_up(self, index: int, read: Patches) -> None:
        """After an ink's last patch, asks for another if two of its readings disagree."""
        unit, zone = self._units[str(self._patches[index].ink)], self._patches[index].zone
        assert zone is not None
        target = needs.target_density[zone] if (needs := self._needs.get(unit.ink)) else 0
        self._errors[zone] = float(read.density[0, read.filter_for(unit)] - target)
        if any(patch.ink == unit.ink for patch in self._patches[index + 1 :]):
            return
        zone = zone_between(
            self._zones[unit.ink], self._errors, unit.tolerance_density, self._added
        )
        if zone is None:
            self._errors, self._added = {}, 0
        else:
            self._patches.insert(index + 1, BarPatch(unit.ink, zone))
            self._added += 1

    def _checked(self, reading: Readings, ink: str) -> Patches:
        """Refuses a reading of the wrong ink at once, which is cheaper than after the whole bar."""
        try:
            patch = read_patches(Scanned.of(Scan("", reading)), self._setup)
        except UnusableScanError as error:
            raise DeviceError(f"That reading cannot be used. {error}") from error
        fits = patch.look_like_paper() if ink == PAPER else patch.look_like(self._units[ink])
        if not (patch.possible & fits).all():
            raise DeviceError(f"That does not read as {ink}. Check the patch, and measure again.")
        return patch
