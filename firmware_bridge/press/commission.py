"""Proves the wiring: opens one off-centre key per unit, and sees which ink and zone answer."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.drivers.errors import DeviceError
from chromaloop.firmware_bridge.press.loop import PressLoop
from chromaloop.firmware_bridge.press.records import Command, Decision

SETTLE_SHEETS = 120
_MOVE_PCT = 15.0
_MOST_ROUNDS = 4
# Of one round's bump: in a zone, and common to an ink's zones.
_ZONE_NOISE_DENSITY, _INK_NOISE_DENSITY = 0.02, 0.015
# Noise has one chance to fake the expected answer, and many to fake another.
_EXPECTED_SIGMAS, _SURE_SIGMAS = 3.2, 4.6

Bumps = dict[str, Floats]  # by ink and zone; NaN where it is not measured


@dataclass(frozen=True)
class Probe:
    unit: int
    ink: str
    zone: int
    from_pct: float
    to_pct: float


@dataclass(frozen=True)
class Finding:
    unit: int
    ink: str
    sound: bool
    text: str


class Commissioning:
    """Tests the keys' wiring. `scan_from(sheet)` gives the next usable scan from that sheet on."""

    def __init__(self, loop: PressLoop, by: str, scan_from: Callable[[int], Decision]) -> None:
        self._loop, self._setup, self._by, self._scan_from = loop, loop.setup, by, scan_from

    def choose(self, unit: int, scan: Decision) -> Probe | None:
        """A measured key about a quarter of the way across, whose move the limits allow."""
        if not (ink := next((ink for ink in scan.inks if ink.unit == unit), None)):
            return None
        view, zones = self._loop.ask().view, self._setup.zones
        limits = self._loop.scale.key_limits(self._setup.limits)
        keys = view.keys_pct[ink.unit]
        longest, grid = (
            min(
                _MOVE_PCT * self._loop.scale.key_end_pct / 100,
                limits.max_step_pct,
                limits.max_travel_pct,
            ),
            self._loop.key_step_pct,
        )
        highest_pct = min(limits.max_key_pct, self._loop.scale.key_end_pct)
        step = math.floor(longest / grid + 1e-9) * grid
        for zone in sorted(range(zones), key=lambda zone: abs(zone - (zones - 1) / 4)):
            usable = ink.counted[zone] and ink.density[zone] is not None
            free = zone not in view.locks.get(ink.unit, {}) and (
                2 * zone != zones - 1 or zones == 1
            )
            for to_pct in (keys[zone] + step, keys[zone] - step) if usable and free else ():
                near = keys[max(zone - 1, 0) : zone + 2]
                fits = all(abs(to_pct - key) <= limits.max_neighbour_pct for key in near)
                if fits and limits.min_key_pct <= to_pct <= highest_pct:
                    return Probe(ink.unit, ink.ink, zone, keys[zone], round(to_pct, 6))
        return None

    def test(self, probe: Probe, before: Decision) -> tuple[Finding, Decision]:
        """There and back, until the answer is clear. Also returns the last scan."""
        # A double hit's other unit shows the same patches, so it is no rival for the answer.
        partners = [unit.name for unit in self._setup.units if unit.partner == probe.unit]
        rounds = []
        for _ in range(_MOST_ROUNDS):
            try:
                during = self._scan_from(self._move(probe, probe.to_pct) + SETTLE_SHEETS)
            finally:
                sheet = self._move(probe, probe.from_pct)
            after = self._scan_from(sheet + SETTLE_SHEETS)
            changes = bumps(before, during, after)
            rounds.append({ink: each for ink, each in changes.items() if ink not in partners})
            if finding := judge(probe, rounds):
                return finding, after
            before = after
        text = "No ink answered clearly. Check the key and the duct, or try a lighter form."
        return Finding(probe.unit, probe.ink, False, text), after

    def _move(self, probe: Probe, to_pct: float) -> int:
        keys = {probe.unit: {probe.zone: to_pct}}
        reply = self._loop.ask(Command(action="move", keys_pct=keys, by=self._by))
        assert reply.decision
        if reply.decision.outcome != "sent" or not reply.view.press:
            why = " ".join(reply.view.alarms) or reply.decision.reason
            raise DeviceError(
                f"{probe.ink} zone {probe.zone + 1} could not be set to {to_pct:g} %. {why} "
                f"It stood at {probe.from_pct:g} %: put it back by hand if it is elsewhere."
            )
        return reply.view.press.impression


def bumps(*scans: Decision) -> Bumps:
    """The middle scan less the mean of the outer two, which cancels a steady drift."""
    return {
        inks[0].ink: np.where(
            inks[0].counted, [-0.5, 1, -0.5] @ np.array([i.density for i in inks], float), np.nan
        )
        for inks in zip(*(scan.inks for scan in scans), strict=True)
    }


def judge(probe: Probe, rounds: list[Bumps]) -> Finding | None:
    """Judges whether the right zone answered the key. None while no zone stands out from noise."""
    way = np.sign(probe.to_pct - probe.from_pct)
    scores = {
        ink: way * sum(_likeness(each[ink]) for each in rounds) / np.sqrt(len(rounds))
        for ink in rounds[0]
    }
    ink = max(scores, key=lambda ink: np.abs(scores[ink]).max())
    zone = int(np.abs(scores[ink]).argmax())
    peak, own = abs(scores[ink][zone]), scores[probe.ink][probe.zone]
    # A light neighbour can show more of a key's ink than the key's own zone.
    if own > max(0.8 * peak, _EXPECTED_SIGMAS):
        return Finding(
            probe.unit,
            probe.ink,
            True,
            f"{probe.ink} zone {probe.zone + 1} answered, as it should.",
        )
    if -own > max(0.8 * peak, _SURE_SIGMAS):
        text = "The key works backwards. Reverse its sense in the PLC."
    elif scores[ink][zone] < _SURE_SIGMAS or own > peak / 2:
        return None
    elif ink != probe.ink:
        text = f"{ink} answered instead. Put [press] inks in unit order, or correct the addresses."
    elif abs(zone - (len(scores[ink]) - 1 - probe.zone)) <= 1:
        text = f"Zone {zone + 1} answered instead. Scanner and press count from opposite sides."
    else:
        text = f"Zone {zone + 1} answered instead. Check the colour bar and the key addresses."
    return Finding(probe.unit, probe.ink, False, text)


def _likeness(bump: Floats) -> Floats:
    """Scores how much the change looks like each key's ink and spill, in standard deviations."""
    zones, seen = np.arange(len(bump)), np.flatnonzero(np.isfinite(bump))
    shapes = 0.4 ** np.abs(zones[:, None] - seen)
    noise = _ZONE_NOISE_DENSITY**2 * np.eye(len(seen)) + _INK_NOISE_DENSITY**2
    weights = np.linalg.solve(noise, shapes.T).T
    return np.asarray(weights @ bump[seen] / np.sqrt((weights * shapes).sum(axis=1) + 1e-9))
