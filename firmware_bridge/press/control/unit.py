"""One inking unit under control: its keys, its locks and what has been learnt about it."""

import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.config.station import Limits
from chromaloop.firmware_bridge.press.control.guard import KeyWindow, sweep_window
from chromaloop.firmware_bridge.press.control.scale import Scale
from chromaloop.firmware_bridge.press.control.targets import Target
from chromaloop.firmware_bridge.press.control.watches.response import ResponseWatch
from chromaloop.firmware_bridge.press.control.watches.shift import ShiftWatch
from chromaloop.firmware_bridge.press.inking.ductor import JUMP_ERROR
from chromaloop.firmware_bridge.press.inking.estimator import Estimator
from chromaloop.firmware_bridge.press.inking.first_guess import PRIOR
from chromaloop.firmware_bridge.press.inking.ink_train import Constant, KeySetting, pace_of
from chromaloop.firmware_bridge.press.inking.key_history import LATE_SHEETS, KeyHistory
from chromaloop.firmware_bridge.press.inking.overdrive import Overdrive, SteadyKeys
from chromaloop.firmware_bridge.press.inking.planner import Goal, Planner
from chromaloop.firmware_bridge.press.inking.unit_prior import Start, UnitPrior
from chromaloop.firmware_bridge.press.records import LockCause
from chromaloop.firmware_bridge.press.scans.few_zones import ZoneLog
from chromaloop.firmware_bridge.press.scans.sheet import Solids, bar_zones, counted_zones, zone_mask

_MOST_NOISE_DENSITY = 0.05  # the filter may take no more than this out of a reading
_USUAL_DENSITY = 1.3
# A unit is at rest when neither its keys nor its target have changed for both of these.
_RESTING_SHEETS, _RESTING_SCANS = 300, 3
_NEW_TARGET_DENSITY = 0.009
_FAR_PCT = 1000.0
_NO_RANGE = {
    "min_key_pct": -_FAR_PCT,
    **dict.fromkeys(("max_key_pct", "max_travel_pct", "max_neighbour_pct"), _FAR_PCT),
}


class Unit:
    def __init__(
        self,
        spec: UnitSetup,
        setup: PressSetup,
        impression: int,
        keys_pct: Floats,
        sweep_pct: float | None,
        sheets_per_hour: int | None,
    ) -> None:
        self.spec, self._setup = spec, setup
        self.locks: dict[int, LockCause] = {}
        self.partner: Unit | None = None  # in a double hit
        self.counted = counted_zones(spec, setup)
        self.on_bar = bar_zones(spec, setup)
        self.coverage = None if spec.coverage_pct is None else np.array(spec.coverage_pct) / 100
        self.off_sheet = ~zone_mask(setup, setup.sheet_zones)
        self.prior: UnitPrior | None = None
        self.scale = Scale()
        self.keys_assumed = setup.is_manual  # until a preset has been set
        self.overdrive = Overdrive(keys_pct)
        self.restart(impression, keys_pct, sweep_pct, sheets_per_hour)

    @property
    def keys_pct(self) -> Floats:
        return self.history.now.keys_pct

    @property
    def limits(self) -> Limits:
        """The limits of a plan. Of keys that are only assumed, just the step can be limited."""
        limits = self._setup.limits
        if self._setup.is_manual:  # the sweep and the keys may each take a step
            limits = limits.model_copy(update={"max_step_pct": 2 * limits.max_step_pct})
        return limits.model_copy(update=_NO_RANGE) if self.keys_assumed else limits

    @property
    def binding_locks(self) -> dict[int, LockCause]:
        """Its own and its partner's: making up for a locked key would undo what it is for."""
        return (self.partner.locks if self.partner else {}) | self.locks

    @property
    def locked(self) -> Mask:
        return zone_mask(self._setup, self.binding_locks)

    @property
    def fixed(self) -> Mask:
        """The keys that the station may not move."""
        return self.off_sheet | self.locked

    @property
    def odd_zones(self) -> list[int]:
        """The zones whose last reading may be a blemish: it surprised, and most others did not."""
        doubted = self.estimator.doubted if self.estimator else False
        odd: list[int] = (self.counted & doubted).nonzero()[0].tolist()
        return odd if len(odd) <= np.count_nonzero(self.counted) / 2 else []

    @property
    def last_move_shows_at(self) -> int:
        if self._moved_at is None:
            return 0
        delay = self.estimator.train.delay if self.estimator else PRIOR[Constant.DELAY][0]
        return self._moved_at + round(delay) + LATE_SHEETS

    def keys_with(self, by_zone: dict[int, float]) -> Floats:
        """The keys as they would stand after this move."""
        keys_pct = self.keys_pct.copy()
        keys_pct[list(by_zone)] = list(by_zone.values())
        return keys_pct

    def name_keys(self, zones: list[int]) -> str:
        return f"{self.spec.name} {name_zones(zones).lower()}"

    def restart(
        self,
        impression: int,
        keys_pct: Floats,
        sweep_pct: float | None,
        sheets_per_hour: int | None,
    ) -> None:
        self.sweep_pct, self._sheets_per_hour = sweep_pct, sheets_per_hour
        self.history = KeyHistory(impression, keys_pct, pace_of(sweep_pct, sheets_per_hour))
        self._moved_at: int | None = None
        self._changed_at: int | None = None  # keys or target
        self._target_density: float | None = None
        self.forget_film()
        self._began: int | None = impression
        self.adopt()

    def forget_film(self) -> None:
        self.estimator: Estimator | None = None
        self._began = None  # the film is no longer what the keys found there tell
        self._learnt_from: Floats | None = None
        self.first_scan: int | None = None
        self.bare = 0.0
        self.zone_log = ZoneLog(len(self.counted))
        self.suspect: Mask = np.zeros_like(self.counted)
        self.misread_again: Mask = np.zeros_like(self.counted)
        self._rewatch()

    def adopt(self) -> None:
        """Count travel from here: an operator stands behind these keys."""
        self.adopted_pct, self.adopted_sweep_pct = self.keys_pct, self.sweep_pct
        self._rewatch()

    def _rewatch(self) -> None:
        self.watch = ResponseWatch(self.keys_pct, self.coverage)
        self.shift_watch = ShiftWatch(self.keys_pct, self.coverage)
        self._watched_sweep_pct = self.sweep_pct

    def sweep_ratio(self, sweep_pct: float | None) -> float:
        """The response watch counts a change of sweep as one of every key."""
        before = self._watched_sweep_pct
        return sweep_pct / before if sweep_pct and before else 1.0

    def moved(self, impression: int, keys_pct: Floats, sweep_pct: float | None) -> None:
        self._moved_at = self._changed_at = impression
        self.sweep_pct = sweep_pct
        self.overdrive.moved(keys_pct)
        self.overdrive.leave(self.locked & (keys_pct != self.keys_pct), keys_pct)
        self.history.record(impression, keys_pct, self.pace_at(sweep_pct))
        self.watch.moved(impression, keys_pct * self.sweep_ratio(sweep_pct))
        self.shift_watch.moved(impression, keys_pct)

    def speed_changed(self, impression: int, sheets_per_hour: int) -> None:
        self._sheets_per_hour = sheets_per_hour
        self.history.record(impression, self.keys_pct, self.pace_at(self.sweep_pct))

    def pre_inked(self, impression: int, revolutions: int) -> None:
        assert self.estimator
        self.estimator.idle(impression, revolutions, JUMP_ERROR)
        if self._began is not None:  # so that it still points to the keys that were found
            self._began -= revolutions

    def pace_at(self, sweep_pct: float | None) -> Floats:
        return pace_of(sweep_pct, self._sheets_per_hour)

    def release(self, zones: list[int]) -> None:
        for zone in zones:
            del self.locks[zone]
        released = zone_mask(self._setup, zones)
        for unit in filter(None, (self, self.partner)):
            unit.adopted_pct = np.where(released, unit.keys_pct, unit.adopted_pct)

    def window(self, *, heed_locks: bool = True) -> KeyWindow:
        fixed = self.off_sheet | (self.locked & heed_locks)
        limits = self.scale.key_limits(self.limits)
        return KeyWindow.around(self.keys_pct, self.adopted_pct, fixed, limits)

    def sweep_window(self) -> KeyWindow | None:
        """The sweep's window, or None if the press tells of no sweep."""
        if not (self.sweep_pct and self.adopted_sweep_pct):
            return None
        limits = self.scale.sweep_limits(self._setup.limits)
        return sweep_window(self.sweep_pct, self.adopted_sweep_pct, limits)

    def span(self, keys_pct: dict[int, float]) -> dict[int, float]:
        """The move, with the free keys between restated, so that it leaves in one request."""
        between = range(min(keys_pct), max(keys_pct) + 1)
        standing = self.keys_pct.tolist()
        return {z: standing[z] for z in between if z not in self.binding_locks} | keys_pct

    def start(self) -> Start | None:
        if not self.prior or self.coverage is None:
            return None
        found = self.history.now if self._began is None else self.history.at(self._began - 1)
        # Nobody knows where a manual press's keys stood, so they say nothing of the film.
        unknown: dict[str, object] = {"keys_are_last_jobs": True} if self._setup.is_manual else {}
        if self._began is None:  # as after a wash
            unknown["left"] = None
        return Start(self.prior.model_copy(update=unknown), self.coverage, self.counted, found)

    def expect(self, start: Start, working: KeySetting, now: int) -> Estimator:
        """An estimator that has seen no scan, for these keys or ones near them."""
        film, reference = None, start.prior.reference_density
        since = now if self._began is None else self._began
        if old := self.estimator:
            reference = reference or old.reference_density
            density = old.density_of(old.forecast(now))
            film, since = (density / reference) ** (1 / old.train.exponent), now
        belief = start.belief(working, film)
        return Estimator(self.history, belief, since, reference or _USUAL_DENSITY)

    def learn(
        self, sheet: int, solids: Solids, target: Target, surge_left: float, *, is_timed: bool
    ) -> None:
        assert target.density is not None
        self._learnt_from, prior = target.measured, self.prior
        if self.first_scan is None:
            self.first_scan, self.bare = sheet, target.bare
            is_learnt = prior and prior.source == "learnt" and self._began is not None
            if is_learnt and not (self.estimator or self.keys_assumed) and (start := self.start()):
                self.estimator = self.expect(start, self.history.now, sheet)
            if self.estimator and not (prior and prior.reference_density):
                self.estimator.reference_density = target.density - self.bare
        if abs(target.density - (self._target_density or target.density)) > _NEW_TARGET_DENSITY:
            self._changed_at = sheet
        self._target_density, density = target.density, target.measured - self.bare
        if self.estimator:
            self.estimator.update(sheet, density, surge_left, is_timed=is_timed)
        else:
            self.estimator = Estimator.from_scan(
                self.history,
                self.coverage,
                sheet,
                density,
                target.density - self.bare,
                keys_assumed=self.keys_assumed,
                began=self._began,
            )
        self.misread_again = self.suspect & solids.misread
        self.suspect = solids.misread | self.estimator.doubted
        self.shift_watch.scanned(sheet, np.where(self.counted & ~solids.misread, density, np.nan))

    def is_unresponsive(self, sheet: int, target: Target) -> bool:
        ours = np.where(self.counted & ~self.locked & ~self.suspect, target.measured, np.nan)
        keys_pct = self.keys_pct * self.sweep_ratio(self.sweep_pct)
        return self.watch.unit_is_unresponsive(
            sheet, keys_pct, ours, target.by_zone, self.spec.tolerance_density
        )

    def ease_to_last_response(self, step_pct: float) -> None:
        """Let easing off lead to the keys that the colour last followed."""
        keys_pct = self.watch.anchor_pct / self.sweep_ratio(self.sweep_pct)
        self.overdrive.ease_to(SteadyKeys(keys_pct, np.full_like(keys_pct, step_pct)))

    def is_resting(self, now: int, interval: int) -> bool:
        quiet_sheets = max(_RESTING_SHEETS, _RESTING_SCANS * interval)
        return self._changed_at is None or now - self._changed_at > quiet_sheets

    def goal(self, density: Floats) -> Goal:
        ends = self.limits.min_key_pct, self.limits.max_key_pct
        return Goal(density, self.spec.tolerance_density, self.counted, self.locked, ends)

    def planner(self, goal: Goal, sweep_pct: float | None) -> Planner:
        """A planner for this sweep. From here on, easing off leads to that goal."""
        assert self.estimator
        now = self.history.now
        setting = KeySetting(now.keys_pct, now.slack, self.pace_at(sweep_pct))
        planner = Planner(self.estimator, setting, goal)
        self.overdrive.aim(planner.steady_keys(~self.fixed), self.keys_pct, self.fixed)
        return planner

    def filtered(self, target: Target) -> Floats:
        """The last scan's densities without its noise, which would make a verdict flicker."""
        if not self.estimator or self._learnt_from is not target.measured:
            return target.measured
        # The units of a double hit judge one reading, so they must agree on it.
        partner = self.partner and self.partner.estimator
        density = (self.estimator.density + (partner or self.estimator).density) / 2
        noise = target.measured - self.bare - density
        return target.measured - np.clip(noise, -_MOST_NOISE_DENSITY, _MOST_NOISE_DENSITY)

    def error_since_read(self, target_density: Floats) -> Floats:
        """Each logged zone's latest error or, if that is worse, what the filter now expects."""
        read = np.where(self.counted, self.zone_log.density - target_density, np.nan)
        if not self.estimator:
            return read
        expected = self.estimator.density + self.bare - target_density
        return np.where(np.abs(expected) > np.abs(read), expected, read)


def name_zones(zones: list[int]) -> str:
    return f"Zone{'s' * (len(zones) > 1)} {', '.join(str(zone + 1) for zone in sorted(zones))}"
