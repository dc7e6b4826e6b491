"""Chooses one unit's key moves by bounded least squares on the predicted film.

It plans two moves, this one and the next scan's, and makes the first. That lets it overdrive slow
zones, and since the prediction includes ink still on its way, corrections do not stack.
"""

from dataclasses import dataclass

import daqp
import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.firmware_bridge.press.guard import KeyWindow
from chromaloop.firmware_bridge.press.inking.estimator import Estimator
from chromaloop.firmware_bridge.press.inking.ink_train import (
    InkTrain,
    KeySetting,
    neighbour_steps,
    surge_fade,
)
from chromaloop.firmware_bridge.press.inking.key_history import LATE_SHARE, LATE_SHEETS

_SHORTEST_SPAN_SHEETS = 28
# Where the film is judged, in spans after the move arrives, and how much each moment counts.
_MOMENTS, _MOMENT_WEIGHTS = np.array([0.5, 1, 1.5, 2, 3.5]), np.array([0.75, 1, 1, 1, 0.95])
_UNCOUNTED_WEIGHT = 0.001
_FLOODED_WEIGHT = 0.25
# Moving costs these shares of its effect, since the effect is uncertain.
_MOVE_COST, _RAGGED_MOVE_COST, _SECOND_MOVE_SHARE = 0.015, 0.022, 0.5
# If no more scans came, the film would end at most this far above its target.
_MOST_OVERDRIVE = 0.8
# Dead bands, as shares of the tolerance. It takes more to start moving than to go on.
_RESTING_BAND, _MOVING_BAND = 0.6, 0.35
_WIDEST_BAND, _QUIET_DENSITY = 0.9, 0.015  # they widen for readings noisier than this
_MEAN_SHARE = 0.42  # of the band, for the mean zone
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
    resting: bool = False  # the last scan called for no move
    surge_left: float = 0.0  # of a restart's, on the next sheet
    key_range_pct: tuple[float, float] = (0, 100)


def plan(
    estimator: Estimator,
    setting: KeySetting,
    goal: Goal,
    window: KeyWindow,
    now: int,
    interval: int,
    key_step_pct: float,
) -> Floats:
    """New set-points inside the window. The next scan is expected in `interval` sheets."""
    train, zones = estimator.train, len(goal.counted)
    steady, drive = train.steady_film(setting), train.drive(setting.pace)
    response = drive * train.steady_response
    film = estimator.film_for(goal.density)
    density_per_film = train.exponent * goal.density / film
    steady_error = steady - film - _spill_of_locked(response, steady - film, goal.locked)
    ours = goal.counted & ~goal.locked

    span = max(interval, _SHORTEST_SPAN_SHEETS)
    sheets = span * _MOMENTS  # from the mean arrival of this move
    arrived = estimator.forecast(now + train.delay + LATE_SHEETS)
    error = steady_error + train.decayed(arrived - steady, sheets - (1 - LATE_SHARE) * LATE_SHEETS)
    error += train.surge * goal.surge_left * np.outer(surge_fade(train.delay + sheets), film)
    soon = np.abs(error[_MOMENTS < 2] * density_per_film)[:, ours] / goal.tolerance
    # Frequent scans average their own noise away, and need no second band.
    band = _RESTING_BAND if goal.resting and interval == span else _MOVING_BAND
    band = min(band * max(estimator.noise_density / _QUIET_DENSITY, 1), _WIDEST_BAND)
    if not ours.any() or (soon.max() < band and soon.mean(axis=1).max() < _MEAN_SHARE * band):
        return setting.keys_pct

    # The unknowns are the keys after each move, less the keys now.
    first, second = (drive * train.step_response(np.maximum(sheets - n, 0)) for n in (0, span))
    effect = np.concatenate([first - second, second], axis=2)
    strength = (first[1] ** 2).sum(axis=0)
    caution = _caution(strength)
    headroom = np.where(ours, np.maximum(_MOST_OVERDRIVE * film - steady_error, 0), _UNBOUNDED)

    to_shut = -np.maximum(train.lift_pct(setting), 0) - _PAST_SHUT_PCT
    to_lowest, to_highest = (pct - setting.keys_pct for pct in goal.key_range_pct)
    ends = np.maximum(to_shut, np.minimum(to_lowest, 0)), np.maximum(to_highest, 0)

    def best(zone_weights: Floats) -> Floats:
        weight = np.sqrt(np.outer(_MOMENT_WEIGHTS, zone_weights))
        weighted = (effect * weight[..., None]).reshape(-1, 2 * zones)
        cost, gradient = caution + weighted.T @ weighted, weighted.T @ (error * weight).ravel()
        return _solve(cost, gradient, train, setting, window, ends, headroom)

    weights = np.where(ours, 1, _UNCOUNTED_WEIGHT * ~goal.locked)
    moves = best(weights)
    # A zone that stays dark with its key shut is flooded by its neighbours. Starving them to
    # help it would spoil three zones instead of one.
    excess = (steady_error + response @ moves[zones:]) * density_per_film / goal.tolerance
    flooded = ours & (moves[zones:] < ends[0] + _PAST_SHUT_PCT + 0.5) & (excess > 0.7)
    if flooded.any():
        weights[flooded] = _FLOODED_WEIGHT / excess[flooded] ** 2
        moves = best(weights)
    move = moves[:zones]
    move[np.abs(move) * np.sqrt(strength) * density_per_film < _LEAST_EFFECT_DENSITY] = 0
    return _as_setpoints(move, train, setting, window, key_step_pct)


def _caution(strength: Floats) -> Floats:
    zones = len(strength)
    steps = neighbour_steps(zones)
    ragged = steps.T @ (steps * (strength[1:] + strength[:-1])[:, None] / 2)
    one_move = _MOVE_COST * np.diag(strength) + _RAGGED_MOVE_COST * ragged
    # The second move is the difference of the two unknowns.
    shares = np.array([[1, 0], [0, 0]]) + _SECOND_MOVE_SHARE * np.array([[1, -1], [-1, 1]])
    return np.asarray(shares[:, None, :, None] * one_move[:, None]).reshape(2 * zones, 2 * zones)


def _spill_of_locked(response: Floats, departure: Floats, locked: Mask) -> Floats:
    """A locked zone's colour is the operator's wish: its neighbours must not cancel its spill."""
    if not locked.any():
        return np.zeros_like(departure)
    own = response[np.ix_(locked, locked)]
    return response[:, locked] @ np.linalg.lstsq(own, departure[locked], rcond=0.05)[0]


def _solve(
    cost: Floats,
    gradient: Floats,
    train: InkTrain,
    setting: KeySetting,
    window: KeyWindow,
    ends: tuple[Floats, Floats],
    headroom: Floats,
) -> Floats:
    """`ends` are how far each key can usefully go, down and up."""
    keys, zones, (to_shut, to_open) = setting.keys_pct, len(headroom), ends
    free = window.highest_pct > window.lowest_pct
    gap = np.diff(keys)
    room = np.maximum(window.neighbour_pct - _NEIGHBOUR_MARGIN_PCT, np.abs(gap))
    rows = np.zeros((2 * zones - 1, 2 * zones))
    rows[:, :zones] = np.vstack(
        [neighbour_steps(zones), train.drive(setting.pace) * train.steady_response]
    )
    upper = np.concatenate([window.highest_pct - keys, to_open * free, room - gap, headroom])
    lower = np.concatenate(
        [
            np.maximum(window.lowest_pct - keys, to_shut),
            to_shut * free,
            -room - gap,
            np.full(zones, -_UNBOUNDED),
        ]
    )
    scale = cost.diagonal().mean()
    moves, _, status, _ = daqp.solve(
        cost / scale, gradient / scale, rows, upper, lower, np.zeros(len(upper), np.intc)
    )
    # Standing still is always feasible, so only numerical trouble fails; then nothing moves.
    return np.array(moves) if status > 0 else np.zeros(2 * zones)


def _as_setpoints(
    move: Floats, train: InkTrain, setting: KeySetting, window: KeyWindow, key_step_pct: float
) -> Floats:
    keys, way = setting.keys_pct, np.sign(move)
    backlash = train.backlash_pct / 2 * (way - setting.slack) * np.abs(way)
    dead_travel = np.maximum(-train.lift_pct(setting), 0) * (way > 0)
    return window.nearest(keys + move + backlash + dead_travel, key_step_pct)
