"""Chooses one unit's key moves by bounded least squares on the predicted film.

It plans two moves, this one and the next scan's, and makes the first. That lets it overdrive slow
zones, and since the prediction includes ink still on its way, corrections do not stack.
"""

from collections.abc import Callable
from dataclasses import dataclass

import daqp
import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.firmware_bridge.press.control.guard import KeyWindow
from chromaloop.firmware_bridge.press.inking.dead_band import (
    keys_for_drift,
    keys_for_errors,
    keys_for_profile,
    level,
)
from chromaloop.firmware_bridge.press.inking.estimator import Estimator
from chromaloop.firmware_bridge.press.inking.ink_train import (
    Constant,
    KeySetting,
    neighbour_steps,
    surge_fade,
)
from chromaloop.firmware_bridge.press.inking.key_history import LATE_SHARE, LATE_SHEETS
from chromaloop.firmware_bridge.press.inking.overdrive import SteadyKeys

SHORTEST_SPAN_SHEETS = 28
# Where the film is judged, in spans after the move arrives, and how much each moment counts.
_MOMENTS, _MOMENT_WEIGHTS = np.array([0.5, 1, 1.5, 2, 3.5]), np.array([0.75, 1, 1, 1, 0.95])
_UNCOUNTED_WEIGHT = 0.001
_FLOODED_WEIGHT = 0.25
# Moving costs these shares of its effect, since the effect is uncertain.
_MOVE_COST, _RAGGED_MOVE_COST, _SECOND_MOVE_SHARE = 0.015, 0.022, 0.5
# The second move is the difference of the two unknowns.
_MOVE_SHARES = np.array([[1, 0], [0, 0]]) + _SECOND_MOVE_SHARE * np.array([[1, -1], [-1, 1]])
# Moves that follow scans by themselves would chase their noise, and wear the keys for no gain in
# sheets. They cost this much, and are charged for their number in so many sheets.
_FEEDBACK_COST, _FEEDBACK_RAGGED_COST, _CHARGED_SHEETS = 0.37, 0.007, 100
# Left alone, the film would end at most this far above its target, if the station can ease off.
_MOST_OVERDRIVE = 0.8
# If it cannot: this share of the error that is corrected, or of the tolerance. The rest of the
# error is room for a press that answers more strongly than is believed.
_ATTENDED_OVERDRIVE = 0.4
_BY_HAND_OVERDRIVE, _BY_HAND_RAGGED_COST = 0.6, 0.005
_HARMLESS_SHARE = 0.6  # of the tolerance: overdrive that need not be eased
_REPEATED_SURGE_SHARE = 0.5  # the next stop may not come, and the scans show a part already
_LEAST_EFFECT_DENSITY = 0.005
_PAST_SHUT_PCT = 1.0
_NEIGHBOUR_MARGIN_PCT = 2.0  # room for backlash and rounding
_UNBOUNDED = 1e9


@dataclass(frozen=True, eq=False)
class Goal:
    density: Floats  # above paper, by zone
    tolerance: float
    counted: Mask
    locked: Mask
    key_range_pct: tuple[float, float] = (0, 100)
    resting: bool = False  # neither keys nor target have changed lately
    can_ease: bool = True  # the station may take an overdrive back without anybody's help
    is_running: bool = False  # make-ready is long over
    by_hand: bool = False  # the plan is to be cut down to a few moves, with a caution of their own
    surge_left: float = 0.0  # of a restart's, on the next sheet
    is_trimmed: bool = False  # the sweep holds the unit's level, and the keys only its profile


class Planner:
    """Plans from one setting of the keys. Its unknowns are changes of their openings."""

    def __init__(self, estimator: Estimator, setting: KeySetting, goal: Goal) -> None:
        self._estimator, self._setting, self._goal = estimator, setting, goal
        self._train = train = estimator.train
        self._ours = goal.counted & ~goal.locked
        self._film = film = estimator.film_for(goal.density)
        self._tolerances_per_film = train.exponent * goal.density / film / goal.tolerance
        self._steady = train.steady_film(setting)
        self._response = train.drive(setting.pace) * train.steady_response
        self._steady_error = self._steady - film
        if goal.locked.any():
            self._steady_error -= _spill_of_locked(self._response, self._steady_error, goal.locked)
        to_lowest, to_highest = (pct - setting.keys_pct for pct in goal.key_range_pct)
        self._lift_pct = train.lift_pct(setting)
        to_shut = -np.maximum(self._lift_pct, 0) - _PAST_SHUT_PCT
        self._to_shut = np.maximum(to_shut, np.minimum(to_lowest, 0))
        self._to_open = np.maximum(to_highest, 0)

    def next_keys(self, window: KeyWindow, now: int, interval: int, key_step_pct: float) -> Floats:
        """New set-points inside the window. The next scan is expected in `interval` sheets."""
        train, goal, keys_pct = self._train, self._goal, self._setting.keys_pct
        span, zones = max(interval, SHORTEST_SPAN_SHEETS), len(keys_pct)
        sheets = span * _MOMENTS  # from the mean arrival of this move
        lag, error = self._outlook(now, sheets)
        if goal.is_trimmed:
            scale = self._tolerances_per_film
            error -= level(error * scale, self._ours)[:, None] / scale
        if not (needed := self._needed(error[_MOMENTS < 2], now + train.delay + span)).any():
            return keys_pct
        window = window.only(needed)
        if not (free := window.highest_pct > window.lowest_pct).any():
            return keys_pct

        # The unknowns are the free keys after each move, less the keys now.
        drive = train.drive(self._setting.pace)
        since_moves = np.concatenate([sheets, np.maximum(sheets - span, 0)])
        steps = drive * train.step_response(since_moves, free)
        first, second = steps[: len(sheets)], steps[len(sheets) :]
        effect = np.concatenate([first - second, second], axis=2)
        strength = drive**2 * (train.step_response(np.array([span]))[0] ** 2).sum(axis=0)
        costs = _costs(goal)
        is_chasing_drift = goal.is_running and interval < SHORTEST_SPAN_SHEETS  # with no sweep
        if goal.can_ease and self._estimator.scans and not is_chasing_drift:
            costs = _FEEDBACK_COST * max(_CHARGED_SHEETS / interval, 1), _FEEDBACK_RAGGED_COST
        one_move = _move_cost(strength, *costs)[free][:, free]
        caution = (_MOVE_SHARES[:, None, :, None] * one_move[:, None]).reshape(effect.shape[2], -1)

        def best(zone_weights: Floats) -> Floats:
            weight = np.sqrt(_MOMENT_WEIGHTS[:, None] * zone_weights)
            weighted = (effect * weight[..., None]).reshape(-1, len(caution))
            room = self._overdrive_room(self._steady_error + lag, zone_weights == 1)
            cost, gradient = caution + weighted.T @ weighted, weighted.T @ (error * weight).ravel()
            solved = _solve(cost, gradient, *self._constraints(window, free, *room))
            moves = np.zeros((2, zones))
            moves[:, free] = solved.reshape(2, -1)
            return moves.ravel()

        move = self._sparing_flooded_zones(best)[:zones]
        move_density = move * np.sqrt(strength) * self._tolerances_per_film * goal.tolerance
        move[np.abs(move_density) < _LEAST_EFFECT_DENSITY] = 0
        way = np.sign(move)
        backlash = train.backlash_pct / 2 * (way - self._setting.slack) * np.abs(way)
        dead_travel = np.maximum(-self._lift_pct, 0) * (way > 0)
        return window.nearest(
            keys_pct + (move + backlash + dead_travel) / train.step_gain, key_step_pct
        )

    def steady_keys(self, free: Mask) -> SteadyKeys:
        """Finds where the `free` keys must stay for the film to come to rest on target."""
        train, response = self._train, self._response
        caution = _move_cost((response**2).sum(axis=0), *_costs(self._goal))
        no_rows = np.empty((0, len(free)))

        def best(weights: Floats) -> Floats:
            weighted = response.T * weights
            cost, gradient = caution + weighted @ response, weighted @ self._steady_error
            return _solve(cost, gradient, no_rows, self._to_open * free, self._to_shut * free)

        lift_pct = np.maximum(self._lift_pct, 0) + self._sparing_flooded_zones(best)
        tolerances_per_pct = response.sum(axis=1) * self._tolerances_per_film
        harmless_pct = np.where(self._ours, _HARMLESS_SHARE / tolerances_per_pct, np.inf)
        return SteadyKeys(lift_pct + train.key_zero_pct, harmless_pct, train.backlash_pct)

    def effect(self, interval: int) -> Floats:
        """What 1 % of each key (column) does to each zone (row) in that time, in tolerances."""
        train, sheets = self._train, np.array([max(interval, SHORTEST_SPAN_SHEETS)])
        film = train.drive(self._setting.pace) * train.step_gain * train.step_response(sheets)[0]
        return np.asarray(film * (self._tolerances_per_film * self._ours)[:, None])

    def errors(self, now: int, sheets: Floats) -> Floats:
        """Each zone's error in tolerances, so many sheets after a move made now would arrive."""
        return self._outlook(now, sheets)[1] * self._tolerances_per_film

    def sweep_effect(self, sheets: Floats) -> Floats:
        """What the sweep's logarithm does to each zone by then, in tolerances."""
        power = self._estimator.known(Constant.SWEEP_POWER)[0]
        film = self._steady - self._train.decayed(self._steady, sheets)
        return power * film * self._tolerances_per_film

    def mean_surge(self, interval: int) -> float:
        """The share that restarts add to the film on average, if the press stops for every scan."""
        fade = float(surge_fade(np.arange(interval)).mean())
        return _REPEATED_SURGE_SHARE * self._train.surge * self._goal.surge_left * fade

    def _outlook(self, now: int, sheets: Floats) -> tuple[Floats, Floats]:
        """How far the film is from rest when a move arrives, and its error at those moments."""
        train = self._train
        lag = self._estimator.forecast(now + train.delay + LATE_SHEETS) - self._steady
        error = self._steady_error + train.decayed(lag, sheets - (1 - LATE_SHARE) * LATE_SHEETS)
        surge = train.surge * self._goal.surge_left * surge_fade(train.delay + sheets)
        return lag, error + surge[:, None] * self._film

    def _needed(self, error: Floats, impression: float) -> Mask:
        """The keys that may move, given the film's error at the next few moments."""
        estimator, goal, scale = self._estimator, self._goal, self._tolerances_per_film
        if not self._ours.any():
            return self._ours
        if goal.resting:
            if estimator.scans == 1:  # which shows where the colour is, but not where it is going
                error = (estimator.film_for(estimator.density) - self._film)[None]
            noise = estimator.noise_density / goal.tolerance
            return keys_for_errors(error * scale, noise, estimator.scans, self._ours)
        if goal.is_trimmed:
            return keys_for_profile(error * scale, self._ours)
        covariance = estimator.forecast_covariance(self._setting, impression)
        return keys_for_drift(error * scale, covariance * np.outer(scale, scale), self._ours)

    def _overdrive_room(self, error: Floats, bound: Mask) -> tuple[Floats, Floats]:
        """How far the first move may lower and raise the steady film. Staying put is allowed."""
        if self._goal.can_ease:
            below, above = np.full(len(error), _UNBOUNDED), _MOST_OVERDRIVE * self._film
            bound = self._ours
        else:
            tolerance = 1 / self._tolerances_per_film
            share = _BY_HAND_OVERDRIVE if self._goal.by_hand else _ATTENDED_OVERDRIVE
            below = above = share * np.maximum(np.abs(error), tolerance)
        return (
            np.where(bound, np.minimum(-below - self._steady_error, 0), -_UNBOUNDED),
            np.where(bound, np.maximum(above - self._steady_error, 0), _UNBOUNDED),
        )

    def _constraints(
        self, window: KeyWindow, free: Mask, least_film: Floats, most_film: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Rows, and the upper and lower bounds of both moves and then of those rows."""
        keys, zones = self._setting.keys_pct, len(free)
        gap = neighbour_steps(zones) @ keys
        room = np.maximum(window.neighbour_pct - _NEIGHBOUR_MARGIN_PCT, np.abs(gap))
        by_first = np.concatenate([neighbour_steps(zones), self._response])[:, free]
        rows = np.concatenate([by_first, np.zeros(by_first.shape)], axis=1)
        upper = [(window.highest_pct - keys)[free], self._to_open[free], room - gap, most_film]
        lowest = np.maximum(window.lowest_pct - keys, self._to_shut)
        lower = [lowest[free], self._to_shut[free], -room - gap, least_film]
        return rows, np.concatenate(upper), np.concatenate(lower)

    def _sparing_flooded_zones(self, best: Callable[[Floats], Floats]) -> Floats:
        """Solves with a weight for each zone, and again if one stays dark with its key shut.

        Its neighbours flood it. Starving them to help it would spoil three zones instead of one.
        """
        weights = np.where(self._ours, 1, _UNCOUNTED_WEIGHT * ~self._goal.locked)
        moves = best(weights)
        last = moves[-len(weights) :]
        excess = (self._steady_error + self._response @ last) * self._tolerances_per_film
        flooded = self._ours & (last < self._to_shut + _PAST_SHUT_PCT + 0.5) & (excess > 0.7)
        if not flooded.any():
            return moves
        weights[flooded] = _FLOODED_WEIGHT / excess[flooded] ** 2
        return best(weights)


def _costs(goal: Goal) -> tuple[float, float]:
    return _MOVE_COST, _BY_HAND_RAGGED_COST if goal.by_hand else _RAGGED_MOVE_COST


def _move_cost(strength: Floats, size_cost: float, ragged_cost: float) -> Floats:
    steps = neighbour_steps(len(strength))
    cost = (steps.T * (ragged_cost / 2 * (strength[1:] + strength[:-1]))) @ steps
    cost.flat[:: len(cost) + 1] += size_cost * strength
    return np.asarray(cost)


def _spill_of_locked(response: Floats, departure: Floats, locked: Mask) -> Floats:
    """The film that locked zones spill. It is the operator's wish, so nothing may cancel it."""
    own = response[np.ix_(locked, locked)]
    return response[:, locked] @ np.linalg.lstsq(own, departure[locked], rcond=0.05)[0]


def _solve(cost: Floats, gradient: Floats, rows: Floats, upper: Floats, lower: Floats) -> Floats:
    scale = cost.trace() / len(cost)
    moves, _, status, _ = daqp.solve(
        cost / scale, gradient / scale, rows, upper, lower, np.zeros(len(upper), np.intc)
    )
    # Standing still is always feasible, so only numerical trouble fails; then nothing moves.
    return np.array(moves) if status > 0 else np.zeros(len(gradient))
