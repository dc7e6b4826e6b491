"""Guides an operator through a colour bar, strip by strip or patch by patch."""

import time
from collections.abc import Callable

import numpy as np

from chromaloop.colorimetry.readings import Floats, Readings, Spectra
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.errors import DeviceError
from chromaloop.drivers.instruments.contract import Scan, Strip, StripReader
from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.press.scans.sheet_clock import likely_sheet
from chromaloop.firmware_bridge.press.scans.spots import Spots

_BETWEEN_PARTS_S = 120.0


class BarReader:
    """Collects the parts of one sheet's bar. `look` asks the press where it is."""

    def __init__(
        self,
        parts: "Strips | Spots",
        setup: PressSetup,
        look: Callable[[], PressStatus],
        *,
        names_side: bool = False,
    ) -> None:
        self.parts, self._setup, self._look = parts, setup, look
        self.side = setup.sides[0] if names_side else None
        self._read: list[Readings] = []
        self._begun: PressStatus | None = None
        self._read_at_s = 0.0

    @property
    def prompt(self) -> str | None:
        asked = self.parts.prompt(len(self._read))
        return f"{self.side.capitalize()}: {asked or 'Feed the strip.'}" if self.side else asked

    def restart(self) -> None:
        self._read.clear()

    def next_scan(self, source: str, wait_s: float) -> Scan | None:
        part = self.parts.read(len(self._read), wait_s)
        if self._read and time.monotonic() - self._read_at_s > _BETWEEN_PARTS_S:
            self._abandon("the rest did not come")
        if part is None:
            return None
        now, self._read_at_s = self._look(), time.monotonic()
        begun = self._begun = self._begun if self._read and self._begun else now
        # Parts look alike, so one from the next sheet would put patches in the wrong zones.
        if now.last_pull != begun.last_pull:
            self._abandon("another sheet was pulled meanwhile")
        if now.impression - begun.impression > self._setup.limits.max_scan_age_impressions:
            self._abandon("the press ran past [limits] max_scan_age_impressions meanwhile")
        self._read.append(part)
        if len(self._read) < self.parts.count:
            return None
        read, self._read = self._read, []
        sheet = likely_sheet(begun, self._setup)
        scan = Scan(
            source, _joined(read), impression=sheet, impression_guessed=True, side=self.side
        )
        return self.parts.label(scan)

    def _abandon(self, why: str) -> None:
        self.restart()
        raise DeviceError(f"The bar was dropped: {why}. Start again from the first.")


class Strips:
    def __init__(self, reader: StripReader, setup: PressSetup) -> None:
        self._reader, self._bar = reader, setup.bar
        self.count = len(setup.bar.strips)

    def prompt(self, index: int) -> str | None:
        return f"Feed strip {index + 1} of {self.count}." if self.count > 1 else None

    def read(self, index: int, wait_s: float) -> Readings | None:
        bar = self._bar
        return self._reader.next_strip(
            Strip(len(bar.strips[index]), bar.patch_mm, bar.gap_mm), wait_s
        )

    def label(self, scan: Scan) -> Scan:
        """The bar's layout places the patches, once their direction is known."""
        return scan


def _joined(parts: list[Readings]) -> Readings:
    def rows(arrays: list[Floats | None]) -> Floats | None:
        present = [array for array in arrays if array is not None]
        return np.vstack(present) if len(present) == len(arrays) else None

    first = parts[0]
    reflectance = rows([part.spectra.reflectance if part.spectra else None for part in parts])
    spectra = None
    if first.spectra and reflectance is not None:
        spectra = Spectra(first.spectra.wavelengths_nm, reflectance)
    lab, density = rows([part.lab for part in parts]), rows([part.density for part in parts])
    return Readings(spectra, lab, density, first.declared)
