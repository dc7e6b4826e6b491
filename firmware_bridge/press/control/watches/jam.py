"""Finds keys and sweeps that do not go where they were sent."""

import time
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.control.scale import is_past, remedy
from chromaloop.firmware_bridge.press.control.unit import Unit
from chromaloop.firmware_bridge.press.link import PressLink
from chromaloop.firmware_bridge.press.records import Fault, Seen

_GAP_PCT = 2.0
_CREEP_PCT = 0.25
_PATIENCE_S = 5.0
_PATIENCE_SHEETS = 30


class JamWatch:
    """Watches one job's units for jams. A sweep that the station has moved counts as a key."""

    def __init__(self, link: PressLink, units: Mapping[int, Unit]) -> None:
        self._link, self._units, self._zones = link, units, link.setup.zones
        self._watches = {index: _UnitWatch(self._zones + 1) for index in units}
        self._swept: set[int] = set()

    def follow_sweeps(self, units: Collection[int]) -> None:
        """Starts watching these sweeps, which the station is about to move."""
        self._swept.update(units)
        self._link.stuck_sweeps.difference_update(units)

    def faults(self, seen: Seen) -> Iterator[Fault]:
        """Reads positions from the press, so it may raise `DeviceError`."""
        for index, unit in self._units.items():
            stuck = self._stuck(index, seen)
            if self._zones in stuck:
                self._swept.remove(index)
                self._link.stuck_sweeps.add(index)
                reason = f"The {unit.spec.name} sweep has not followed. Check it, and preset again."
                yield Fault(reason=reason, latch=True)
            if zones := [z for z in stuck if z < self._zones and z not in unit.locks]:
                reason = (
                    f"{unit.name_keys(zones)}: jammed, and now locked. Free it, then release it."
                )
                keys_pct = seen.setpoints_pct[index]
                if at_end := any(is_past(seen.scale.key_end_pct, keys_pct[z]) for z in zones):
                    reason += f" Or it is fully open, and the scale is wrong. {remedy('key')}"
                yield Fault(reason=reason, jammed={index: zones}, latch=at_end)

    def _stuck(self, index: int, seen: Seen) -> list[int]:
        sweep_pct = seen.sweeps_pct.get(index, 0)
        is_watched = index in self._swept
        found_pct = self._link.press.read_sweep_position_pct(index) if is_watched else sweep_pct
        setpoints = np.append(seen.setpoints_pct[index], sweep_pct)
        positions = np.append(self._link.positions_pct(index), found_pct)
        return self._watches[index].jammed(
            time.monotonic(), seen.status.impression, setpoints, positions
        )


class _UnitWatch:
    """Finds keys that stand still, away from their set-points, on two of three counts: seconds have
    passed, sheets have passed, and other keys have travelled.

    No single count will do: a press may stand for minutes, and a simulated one may race.
    """

    def __init__(self, zones: int) -> None:
        self._stood_pct = np.full(zones, np.nan)
        self._since = np.zeros((3, zones))
        self._travel_pct = 0.0
        self._last_pct: Floats | None = None

    def jammed(
        self, now_s: float, impression: int, setpoints_pct: Floats, positions_pct: Floats
    ) -> list[int]:
        if self._last_pct is not None:
            self._travel_pct += float(np.abs(positions_pct - self._last_pct).max())
        self._last_pct = positions_pct
        counts = np.array([[now_s], [impression], [self._travel_pct]])
        away = np.abs(positions_pct - setpoints_pct) > _GAP_PCT
        stuck = away & (np.abs(positions_pct - self._stood_pct) < _CREEP_PCT)
        self._stood_pct = np.where(stuck, self._stood_pct, np.where(away, positions_pct, np.nan))
        self._since = np.where(stuck, self._since, counts)
        passed = counts - self._since >= [[_PATIENCE_S], [_PATIENCE_SHEETS], [_GAP_PCT]]
        return np.flatnonzero(passed.sum(axis=0) >= 2).tolist()
