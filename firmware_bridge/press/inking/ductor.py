"""What the ductor can do between two jobs: a run-out takes ink off, and pre-inking puts it on.

A run-out is taken as one jump of the film. Pre-inking is not: its ink is as late as any key's, so
the first strokes still bring the last job's ink, and the ink of the last ones comes while printing.
"""

from copy import deepcopy
from typing import NamedTuple

import daqp
import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.config.station import Limits
from chromaloop.firmware_bridge.press.inking.estimator import Estimator
from chromaloop.firmware_bridge.press.inking.first_guess import THINNEST_FILM
from chromaloop.firmware_bridge.press.inking.ink_train import (
    Constant,
    KeySetting,
    neighbour_steps,
    surge_fade,
)
from chromaloop.firmware_bridge.press.inking.key_history import LATE_SHARE, LATE_SHEETS, KeyHistory

JUMP_ERROR = 0.2  # of what either is predicted to do to the film
_AIMED_AT = (0.5, 1, 2, 4)  # times the sheets that the job's own ink takes to arrive
_STROKE_CHOICES = 9
_IDLE_DOUBT = 0.2  # of what idle rollers hand back to the duct
_KEY_CAUTION = 1e-5  # 10 % between a pre-inking key and the job's costs as much as 3 % of film
_UNCOUNTED_WEIGHT = 0.01
_OUT_PCT = 10  # of a unit's zones may be out on a good sheet


class Rollers(NamedTuple):
    """A unit at the end of a job."""

    estimator: Estimator
    coverage: Floats
    counted: Mask
    tolerance: float  # as a share of the film

    def known(self, constant: Constant) -> float:
        return float(np.exp(self.estimator.known(constant)[0]))

    @property
    def heavy(self) -> float:
        return float(np.percentile(self.coverage[self.counted], 100 - _OUT_PCT))

    @property
    def good_sheets(self) -> int:
        """How many sheets stay in tolerance with the ductor off. It errs on the short side."""
        delay, sigma = self.estimator.known(Constant.DELAY)
        fading = self.tolerance / 2 * self.known(Constant.LOG_STORAGE) / self.heavy
        # Most of a key's delay may be the duct roller's turn, which comes before the ductor.
        return int(max(delay - sigma, 0) / 3 + fading)

    def clearing_sheets(self, run_out: Floats, light: float) -> Floats:
        """After each run-out, the sheets that a light form needs to use up a heavy zone's ink."""
        storage, backflow = self.known(Constant.LOG_STORAGE), self.known(Constant.LOG_BACKFLOW)
        # A heavy zone holds the ink that is on its way, as well as the film.
        held = (self.estimator.train.delay + LATE_SHARE * LATE_SHEETS) * (self.heavy - light)
        excess = held - run_out * self.heavy - self.tolerance * storage
        return np.maximum(excess, 0) / (light + backflow)

    def share_left(self, sheets: int) -> Floats:
        """The share of each zone's film that the ink left by a run-out amounts to."""
        use, delay = self.coverage / self.known(Constant.LOG_STORAGE), self.estimator.train.delay
        left = np.exp(-use * max(sheets - delay, 0)) - use * min(sheets, delay)
        return np.asarray(np.maximum(left, THINNEST_FILM))


def run_out_sheets(units: list[Rollers], most: int) -> int:
    """The run-out that wastes least. The next form is taken to be as light in places as this."""
    light = float(np.percentile(np.concatenate([u.coverage[u.counted] for u in units]), _OUT_PCT))
    sheets = np.arange(most + 1.0)
    spoilt = np.maximum(sheets - min(unit.good_sheets for unit in units), 0)
    clearing = np.max([unit.clearing_sheets(sheets, light) for unit in units], axis=0)
    return int(np.argmin(spoilt + clearing))


class Plan(NamedTuple):
    keys_pct: Floats
    cost: float  # about the square of the error that is left in the film


def best_strokes(units: list[dict[int, Plan]]) -> int:
    """One number for all units: a duct roller turns on while its ductor waits for the others."""
    return min(units[0], key=lambda n: sum(unit[n].cost for unit in units)) if units else 0


def pre_inking_plans(
    estimator: Estimator,
    history: KeyHistory,
    now: int,
    job: KeySetting,
    film: float,
    counted: Mask,
    fixed: Mask,
    limits: Limits,
    revolutions_per_stroke: float,
) -> dict[int, Plan]:
    """By strokes, the keys after which the `job`'s steady keys print nearest to `film`."""
    train, idle, first = estimator.train, estimator.idle_train(), estimator.forecast(now)
    ahead, planned = (train.delay + LATE_SHEETS) * np.array(_AIMED_AT), deepcopy(history)
    planned.record(now, job.keys_pct, job.pace)
    wanted = (film / (1 + train.surge * surge_fade(ahead)))[:, None]
    decay = np.vstack([train.decay(t) for t in ahead])
    weights = np.tile(np.where(counted, 1, _UNCOUNTED_WEIGHT), len(ahead)) / len(ahead)
    zones, steps = len(first), neighbour_steps(len(first))
    # Below the point where it shuts, a key does nothing.
    shut = np.clip(job.keys_pct - train.lift_pct(job), limits.min_key_pct, job.keys_pct)
    apart = np.maximum(0.95 * limits.max_neighbour_pct, np.abs(steps @ job.keys_pct))
    lowest = np.r_[(shut - job.keys_pct) * ~fixed, -apart - steps @ job.keys_pct]
    highest = np.r_[(limits.max_key_pct - job.keys_pct) * ~fixed, apart - steps @ job.keys_pct]

    def effect(turns: float, delay: float) -> Floats:
        """Of 1 % of each key. The ink of the last turns arrives only once the press prints."""
        early = decay @ idle.step_response(np.array([max(turns - delay, 0)]))[0]
        begun, ended = (np.maximum(ahead - at, 0) for at in (max(delay - turns, 0), delay))
        late = train.step_response(begun) - train.step_response(ended)
        return np.asarray((early + late.reshape(-1, zones)) * train.drive(job.pace))

    def best(turns: float) -> Plan:
        since = now - train.delay + turns
        start = idle.advance(first, planned.stretches(since - turns, since))
        unaided = [train.advance(start, planned.stretches(since, since + t)) for t in ahead]
        error = (np.array(unaided) - wanted).ravel()
        by_key = (1 - LATE_SHARE) * effect(turns, train.delay)
        by_key += LATE_SHARE * effect(turns, train.delay + LATE_SHEETS)
        cost = by_key.T * weights @ by_key + _KEY_CAUTION * np.eye(zones)
        pull = by_key.T @ (weights * error)
        change = daqp.solve(cost / _KEY_CAUTION, pull / _KEY_CAUTION, steps, highest, lowest)[0]
        doubt = _IDLE_DOUBT * decay @ (first - idle.decay(turns) @ first)
        left = weights @ ((error + by_key @ change) ** 2 + doubt**2)
        return Plan(job.keys_pct + change, left + _KEY_CAUTION * change @ change)

    choices = np.geomspace(1, limits.max_strokes, _STROKE_CHOICES).round().astype(int).tolist()
    return {strokes: best(strokes * revolutions_per_stroke) for strokes in (0, *choices)}
