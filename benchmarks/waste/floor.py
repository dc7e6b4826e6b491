"""The floor: a controller that looks inside the simulator.

It knows the ink on every roller, each key's zero, gain and backlash, and the drift of this moment,
but no future noise or drift. It moves when the others do, within the same limits. Its plan is the
best found by reweighted least squares over the true step responses, not a proven optimum.
"""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import daqp
import numpy as np

from benchmarks.waste.harness import CHANGEOVER_S, IN_RUN_FROM, Scenario, copy_of, film_limits_um
from benchmarks.waste.protocol import Job, Scan, Step
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.station import Limits
from chromaloop.simulators.press.machine import INKED_COVERAGE_PCT, SimulatedPress

_SWEEP_PCT = Limits().min_sweep_pct, Limits().max_sweep_pct
_HORIZON_SHEETS = 320
_AHEAD = np.unique(np.geomspace(8, _HORIZON_SHEETS - 1, 28).astype(int))  # the sheets judged
_PLANNED_SCANS = np.array([0, 1, 2, 4, 8])  # at which the plan moves keys
_IN_RUN_PLAN_SHEETS = 30  # a plan is slow to make, and drift is slower
_REWEIGHTINGS = 3
_SOFTNESS = 0.7  # in tolerances: errors well beyond this count alike, as a sheet is lost anyway
_NEARLY_IN_COLOUR = 0.6  # in tolerances
_EMPTY_ZONE_WEIGHT = 1e-4
_MOVE_COST = 0.1  # against errors in tolerances, for a move of a whole step


class _Plan(NamedTuple):
    cost: float
    keys_pct: Floats
    sweep_pct: float
    is_in_colour: bool


class Floor:
    """With `presets`, it may put keys and sweep anywhere before the first sheet.

    On a press that can pre-ink, it is given rollers at rest on the ideal keys, with nothing spoilt.
    """

    first_pull_sheets: int | None = None

    def __init__(self, press: SimulatedPress, job: Job, scenario: Scenario, presets: bool) -> None:
        self._press, self._job, self._scenario, self._presets = press, job, scenario, presets
        self.sweep_pct, self._planned_at = job.sweep_pct.copy(), 0
        thinnest, thickest = film_limits_um(press, job)
        self._aim_um, self._tolerance_um = (thickest + thinnest) / 2, (thickest - thinnest) / 2
        inked = job.coverage_pct >= INKED_COVERAGE_PCT
        self._counts = np.where(inked, 1, _EMPTY_ZONE_WEIGHT)

    def change_over(self) -> Iterator[Step]:
        press = self._press
        press.mount_plates(self._job.coverage_pct)
        if self._job.can_preink:
            press.make_ready(self._aim_um[:, 0])
            self.sweep_pct = press.ducts.sweep_pct.copy()
        elif self._presets:
            yield Step(self._preset(), self.sweep_pct)

    def is_move_due(self, impression: int) -> bool:
        return False

    def make_due_move(self, impression: int) -> Floats:
        return self._press.ducts.setpoints_pct

    @cached_property
    def _responses(self) -> Floats:
        return step_responses(self._press)

    def _preset(self) -> Floats:
        first_scan = self._scenario.scan_every + self._scenario.arrives_after
        sweeps = [(self.sweep_pct * factor).clip(*_SWEEP_PCT) for factor in (1, 0.7, 1.4, 2)]
        return self._move(self._job.start_keys_pct, 100, sweeps, first_scan, CHANGEOVER_S)

    def correct(self, scan: Scan) -> Floats:
        scenario, step = self._scenario, self._job.max_step_pct
        if scan.impression_now - self._job.impression > IN_RUN_FROM:
            if scan.impression_now < self._planned_at + _IN_RUN_PLAN_SHEETS:
                return scan.keys_pct
            scenario = replace(scenario, scan_every=max(scenario.scan_every, _IN_RUN_PLAN_SHEETS))
        self._scenario, self._planned_at = scenario, scan.impression_now
        sweeps = [(self.sweep_pct + change).clip(*_SWEEP_PCT) for change in (0, -step, step)]
        return self._move(scan.keys_pct, step, sweeps, scenario.scan_every, scenario.stop_s)

    def _move(
        self, keys_pct: Floats, step_pct: float, sweeps: list[Floats], wait: int, stand_s: float
    ) -> Floats:
        """The first of `sweeps` stays, unless the unit is out of colour and another does better."""
        starts = wait + (_PLANNED_SCANS - 1) * self._scenario.scan_every
        starts[0] = 0
        starts = starts[starts < _HORIZON_SHEETS * 2 / 3]
        film, drift = left_alone(self._press, stand_s)
        errors = (film - self._aim_um) / self._tolerance_um
        motor_sheets = 0 if stand_s else 1
        since = (_AHEAD[:, None] - starts - motor_sheets).clip(0)
        plans = []
        for unit, responses in enumerate(self._responses):
            steps = responses[since] * (drift[:, unit] / self._tolerance_um[unit])[:, None, :, None]
            # A flow holds from its own move until the next.
            held = -np.diff(steps, axis=1, append=0).transpose(0, 2, 1, 3)
            effects = held.reshape(len(_AHEAD) * self._press.zones, -1)
            tried = []
            for sweep in dict.fromkeys(each[unit] for each in sweeps):
                keys = _Keys(self._press, unit, keys_pct[unit], sweep)
                tried.append(self._plan(keys, step_pct, effects, errors[:, unit].ravel()))
                if tried[0].is_in_colour:
                    break
            plans.append(min(tried, key=lambda plan: plan.cost))
        self.sweep_pct = np.array([plan.sweep_pct for plan in plans])
        return np.array([plan.keys_pct for plan in plans])

    def _plan(self, keys: "_Keys", step_pct: float, effects: Floats, errors: Floats) -> _Plan:
        """The unknowns are the flows after each planned move, less the flow now."""
        zones, size = self._press.zones, effects.shape[1]
        scans, later_step = _PLANNED_SCANS[: size // zones, None], self._job.max_step_pct
        reach = step_pct + later_step * scans
        low, high = (keys.more_flow(keys.now_pct + sign * reach).ravel() for sign in (-1, 1))
        moves = (np.eye(size) - np.eye(size, k=-zones)) / np.resize(keys.flow_per_pct, size)
        allowed = np.repeat(np.diff(scans[:, 0]), zones) * later_step
        bounds = moves[zones:], np.r_[high, allowed], np.r_[low, -allowed]
        damping = _MOVE_COST / later_step**2 * moves.T @ moves
        counts = np.outer(np.gradient(_AHEAD), self._counts[keys.unit]).ravel()
        left = errors
        for _ in range(_REWEIGHTINGS):
            weighted = effects.T * (counts / (1 + (left / _SOFTNESS) ** 2))
            flows, _, status, _ = daqp.solve(
                weighted @ effects + damping, weighted @ errors, *bounds
            )
            if status < 1:
                raise ArithmeticError(f"the floor's solver ended with status {status}")
            left = errors + effects @ flows
            if is_in_colour := np.abs(left[counts >= 1]).max(initial=0) < _NEARLY_IN_COLOUR:
                break
        wanted = keys.nearest(flows[:zones], step_pct)
        left += effects[:, :zones] @ (keys.more_flow(wanted) - flows[:zones])
        cost = counts @ np.log1p((left / _SOFTNESS) ** 2)
        return _Plan(cost, wanted, keys.sweep_pct, bool(is_in_colour))


class _Keys:
    """One unit's keys at some sweep, with their true steps and backlash."""

    def __init__(self, press: SimulatedPress, unit: int, now_pct: Floats, sweep_pct: float) -> None:
        self.unit, self.now_pct, self.sweep_pct = unit, now_pct, sweep_pct
        self._ducts = ducts = press.ducts
        self._exponent = press.build.gap_exponent
        self._turned_pct = (ducts.positions_pct - ducts._slack_pct)[unit]
        self._flow_now = self._flow(now_pct, ducts.sweep_pct[unit])
        self.flow_per_pct = ducts.full_flow_um(sweep_pct)[unit] / 100

    def more_flow(self, setpoints_pct: Floats) -> Floats:
        return self._flow(setpoints_pct, self.sweep_pct) - self._flow_now

    def nearest(self, more_flow: Floats, step_pct: float) -> Floats:
        changes = np.arange(-step_pct, step_pct + 0.05, 0.1)
        changes = changes[np.argsort(np.abs(changes))]  # a tie goes to the shortest move
        options = (self.now_pct + changes[:, None]).clip(0, 100).round(1)
        best = np.abs(self.more_flow(options) - more_flow).argmin(axis=0)
        return options[best, np.arange(len(best))]

    def _flow(self, setpoints_pct: Floats, sweep_pct: float) -> Floats:
        ducts, unit = self._ducts, self.unit
        motor, play = ducts._nearest_step(setpoints_pct), ducts._play_pct[unit]
        turned = np.clip(self._turned_pct, motor - play, motor + play)
        gap = np.maximum(turned - ducts._zero_pct[unit], 0) / 100
        return ducts.full_flow_um(sweep_pct)[unit] * gap**self._exponent


def step_responses(press: SimulatedPress) -> Floats:
    """(units, sheets printed since, zone, key): the film that a step in one key's flow adds."""
    train, delay = deepcopy(press._train), len(press._on_duct_roller)
    responses = np.zeros((_HORIZON_SHEETS, press.units, press.zones, press.zones))
    for key, feed in enumerate(press.ducts.blade * press._speed_factor()):
        train._films[:] = 0
        responses[delay:, ..., key] = train.run([feed] * (_HORIZON_SHEETS - delay))
    return responses.swapaxes(0, 1)


def left_alone(press: SimulatedPress, stand_s: float) -> tuple[Floats, Floats]:
    """Film and drift on the sheets ahead, if no key moves and only a stop's surge changes."""
    twin = copy_of(press)
    twin.wait(stand_s)
    feeds = [*twin._on_duct_roller, *[twin._feed_um()] * _HORIZON_SHEETS][:_HORIZON_SHEETS]
    surge = twin._disturbances._surge * np.exp(-_AHEAD / press.build.surge_sheets)
    drift = press._drift * np.exp(surge - press._disturbances._surge)[:, None, None]
    return twin._train.run(feeds)[_AHEAD] * drift, drift
