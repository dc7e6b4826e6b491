"""One inking unit under control: its keys, its locks and what has been learnt about it."""

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.firmware_bridge.press.estimator import Estimator
from chromaloop.firmware_bridge.press.first_guess import PRIOR
from chromaloop.firmware_bridge.press.guard import KeyWindow
from chromaloop.firmware_bridge.press.ink_train import Constant
from chromaloop.firmware_bridge.press.key_history import LATE_SHEETS, KeyHistory
from chromaloop.firmware_bridge.press.patches import Mask
from chromaloop.firmware_bridge.press.planner import Goal, plan
from chromaloop.firmware_bridge.press.records import InkReport, LockCause, as_listed
from chromaloop.firmware_bridge.press.response_watch import ResponseWatch
from chromaloop.firmware_bridge.press.sheet import Solids, counted_zones, zone_mask
from chromaloop.firmware_bridge.press.targets import Target

_BAD_ZONE_SHARE = 0.1
_MOST_NOISE_DENSITY = 0.05  # the filter may take no more than this out of a reading


class Unit:
    def __init__(
        self, spec: UnitSetup, setup: PressSetup, impression: int, keys_pct: Floats
    ) -> None:
        self.spec, self._setup = spec, setup
        self.locks: dict[int, LockCause] = {}
        self._counted = counted_zones(spec, setup)
        self._off_sheet = ~zone_mask(setup, setup.sheet_zones)
        self.restart(impression, keys_pct)

    @property
    def keys_pct(self) -> Floats:
        return self._history.now.keys_pct

    @property
    def odd_zones(self) -> list[int]:
        """Those whose last reading may be a blemish: it surprised, and most others did not."""
        odd = self._counted & (self._estimator.doubted if self._estimator else False)
        return np.flatnonzero(odd).tolist() if odd.sum() <= self._counted.sum() / 2 else []

    @property
    def last_move_shows_at(self) -> int:
        if self._moved_at is None:
            return 0
        delay = self._estimator.train.delay if self._estimator else PRIOR[Constant.DELAY][0]
        return self._moved_at + round(delay) + LATE_SHEETS

    def name_keys(self, zones: list[int]) -> str:
        return f"{self.spec.ink} {name_zones(zones).lower()}"

    def restart(self, impression: int, keys_pct: Floats) -> None:
        self._history = KeyHistory(impression, keys_pct)
        self._moved_at: int | None = None
        self.forget_film()
        self.adopt()

    def forget_film(self) -> None:
        self._estimator: Estimator | None = None
        self._learnt_from: Floats | None = None
        self._bare, self._resting = 0.0, True
        self._suspect: Mask = np.zeros_like(self._counted)
        self._watch = ResponseWatch(self.keys_pct)

    def adopt(self) -> None:
        """Count travel from here: an operator stands behind these keys."""
        self._adopted_pct = self.keys_pct
        self._watch = ResponseWatch(self.keys_pct)

    def moved(self, impression: int, keys_pct: Floats) -> None:
        self._moved_at = impression
        self._history.record(impression, keys_pct)
        self._watch.moved(impression, keys_pct)

    def release(self, zones: list[int]) -> None:
        for zone in zones:
            del self.locks[zone]
        released = zone_mask(self._setup, zones)
        self._adopted_pct = np.where(released, self.keys_pct, self._adopted_pct)

    def window(self, *, heed_locks: bool = True) -> KeyWindow:
        fixed = self._off_sheet | (self._locked & heed_locks)
        return KeyWindow.around(self.keys_pct, self._adopted_pct, fixed, self._setup.limits)

    def span(self, keys_pct: dict[int, float]) -> dict[int, float]:
        """The move, with the free keys between restated, so that it leaves in one request."""
        between = range(min(keys_pct), max(keys_pct) + 1)
        standing = self.keys_pct.tolist()
        return {z: standing[z] for z in between if z not in self.locks} | keys_pct

    def learn(self, sheet: int, solids: Solids, target: Target) -> None:
        assert target.density is not None
        self._learnt_from = target.measured
        if self._estimator:
            self._estimator.update(sheet, target.measured - self._bare)
        else:
            self._bare = target.bare
            coverage = self.spec.coverage_pct
            self._estimator = Estimator(
                self._history,
                None if coverage is None else np.array(coverage) / 100,
                sheet,
                target.measured - self._bare,
                target.density - self._bare,
            )
        self._suspect = solids.misread | self._estimator.doubted

    def is_deaf(self, sheet: int, target: Target) -> bool:
        ours = np.where(self._counted & ~self._locked & ~self._suspect, target.measured, np.nan)
        return self._watch.unit_is_deaf(
            sheet, self.keys_pct, ours, target.by_zone, self.spec.tolerance_density
        )

    def plan(
        self, now: int, interval: int, target: Target, key_step_pct: float, *, advising: bool
    ) -> dict[int, float]:
        """New set-points, by zone. Advice covers locked keys too: the operator moves them all."""
        assert self._estimator
        window = self.window(heed_locks=not advising).narrowed(*self._watch.budget_pct)
        still = np.where(self._suspect, 0, np.inf)
        goal = Goal(
            density=target.by_zone - self._bare,
            tolerance=self.spec.tolerance_density,
            counted=self._counted,
            locked=self._locked & (not advising),
            resting=self._resting,
        )
        window = window.narrowed(self.keys_pct - still, self.keys_pct + still)
        keys = plan(self._estimator, self._history.now, goal, window, now, interval, key_step_pct)
        self._resting = bool((keys == self.keys_pct).all())
        return {int(zone): float(keys[zone]) for zone in np.flatnonzero(keys != self.keys_pct)}

    def report(self, target: Target) -> InkReport:
        notes = [*([target.hold] if target.hold else []), *target.notes]
        in_colour = locked_out = False
        zone_notes: dict[int, str] = {}
        if target.density is not None and not target.hold:
            tolerance, limits = self.spec.tolerance_density, self._setup.limits
            error = np.where(self._counted, self.filtered(target) - target.by_zone, np.nan)
            # The operator answers for locked zones, unless nothing else is left to judge.
            ours = np.where(self._locked, np.nan, error)
            in_colour = self._is_in_colour(error if np.isnan(ours).all() else ours)
            locked_out = in_colour and not self._is_in_colour(error)
            travel = self.keys_pct - self._adopted_pct
            top = (self.keys_pct >= limits.max_key_pct) | (travel > limits.max_travel_pct - 0.5)
            bottom = (self.keys_pct <= limits.min_key_pct) | (travel < 0.5 - limits.max_travel_pct)
            limited = (top & (error < -tolerance)) | (bottom & (error > tolerance))
            for zones, note in (
                (self._suspect, "an odd reading waits for the next scan"),
                (self._watch.deaf, "the colour does not follow the key; check the duct"),
                (limited, "the key is at its limit; change the sweep if this lasts"),
            ):
                if named := np.flatnonzero(zones).tolist():
                    notes.append(f"{name_zones(named)}: {note}.")
                    zone_notes |= dict.fromkeys(named, f"{note.capitalize()}.")
        return InkReport(
            unit=self.spec.index,
            ink=self.spec.ink,
            density=as_listed(target.measured),
            counted=self._counted.tolist(),
            tolerance=self.spec.tolerance_density,
            lab=target.lab,
            target_density=target.density,
            zone_targets=None if target.zone_density is None else target.by_zone.round(4).tolist(),
            nudge=target.nudge,
            dry_back=target.dry_back,
            error_bound=target.error_bound,
            de_now=target.de_now,
            de_left=target.de_left,
            model=target.model,
            in_colour=in_colour,
            locked_out=locked_out,
            held=bool(target.hold),
            notes=notes,
            zone_notes=zone_notes,
        )

    def filtered(self, target: Target) -> Floats:
        """The last scan's densities without its noise, which would make a verdict flicker."""
        if not self._estimator or self._learnt_from is not target.measured:
            return target.measured
        noise = target.measured - self._bare - self._estimator.density
        return target.measured - np.clip(noise, -_MOST_NOISE_DENSITY, _MOST_NOISE_DENSITY)

    def _is_in_colour(self, error: Floats) -> bool:
        out = np.abs(error[np.isfinite(error)]) > self.spec.tolerance_density
        return bool(out.size and out.sum() <= _BAD_ZONE_SHARE * out.size)

    @property
    def _locked(self) -> Mask:
        return zone_mask(self._setup, self.locks)


def name_zones(zones: list[int]) -> str:
    return f"Zone{'s' * (len(zones) > 1)} {', '.join(str(zone + 1) for zone in sorted(zones))}"
