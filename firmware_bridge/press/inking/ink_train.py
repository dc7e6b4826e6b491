"""The controller's picture of one inking unit.

Per sheet, for the film f of every zone (1 is about right):

    storage * df = gain * spill(drive * opening, `delay` sheets ago) - demand * f + smear * curve(f)

A zone's demand is its coverage plus back-flow, so light zones are both slow and touchy. The drive
is what sweep and speed do to every key's ink.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.readings import Floats, Mask


class Constant(IntEnum):
    """What is learnt for the unit as a whole."""

    LOG_GAIN = 0
    LOG_STORAGE = 1
    LOG_BACKFLOW = 2
    LOG_SMEAR = 3
    LOG_EXPONENT = 4  # density above paper grows as film to this power
    SPILL = 5  # the share of a key's ink that lands in other zones
    DELAY = 6
    BACKLASH_PCT = 7
    SWEEP_POWER = 8  # the drive grows as sweep and speed to these powers
    SPEED_POWER = 9
    SURGE = 10  # the share by which the first sheet after a stop prints thicker
    START_SHARE = 11  # how far a new job's first film has followed the keys that were found
    CARRY_OVER = 12  # heavy zones load the rollers: the log film gained per coverage given up
    LOG_STEP_GAIN = 13  # of keys whose positions are only assumed: what a move does beyond that


POWERS = slice(Constant.SWEEP_POWER, Constant.SPEED_POWER + 1)
USUAL_SWEEP_PCT, USUAL_SHEETS_PER_HOUR = 50.0, 12_000


def pace_of(sweep_pct: float | None, sheets_per_hour: float | None) -> Floats:
    """Sweep and speed as logarithms, which are 0 where usual or unknown."""
    sweep, speed = sweep_pct or USUAL_SWEEP_PCT, sheets_per_hour or USUAL_SHEETS_PER_HOUR
    return np.log([sweep / USUAL_SWEEP_PCT, speed / USUAL_SHEETS_PER_HOUR])


def surge_fade(sheets: ArrayLike) -> Floats:
    """What is left of a restart's surge. Water comes back faster than any key can act."""
    return np.asarray(np.exp(np.divide(sheets, -22)))


class Layout:
    """The place of each unknown in the estimator's state vector."""

    def __init__(self, zones: int) -> None:
        start = len(Constant)
        self.film = slice(start, start + zones)
        self.log_demand = slice(start + zones, start + 2 * zones)  # relative to the job's coverage
        self.key_zero = slice(start + 2 * zones, start + 3 * zones)
        self.size = start + 3 * zones


@dataclass(frozen=True, eq=False)
class KeySetting:
    keys_pct: Floats
    slack: Floats  # +1 where the last move opened the key and took up its backlash, -1 if it closed
    pace: Floats


@dataclass(frozen=True, eq=False)
class Form:
    """What is taken as given for a job."""

    coverage: Floats  # from 0 to 1
    pace: Floats  # at which the drive is 1
    key_gain: Floats | float = 1.0
    assumed_pct: Floats | None = None  # where the keys were taken to stand, if that is not known


Stretch = tuple[KeySetting, float]  # held for so many sheets


@cache
def _spill_change(zones: int) -> Floats:
    """What happens to ink that spills: it leaves its zone for the near ones."""
    distance = np.abs(np.subtract.outer(np.arange(zones), np.arange(zones)))
    shares = np.where(distance > 0, 0.35 * 0.3 ** (distance - 1.0), 0.0)
    return np.asarray(shares - np.diag(shares.sum(axis=0)))


@cache
def neighbour_steps(zones: int) -> Floats:
    """Times values by zone, it gives the step from each zone to the next."""
    return np.diff(np.eye(zones), axis=0)


@cache
def _curvature(zones: int) -> Floats:
    return -neighbour_steps(zones).T @ neighbour_steps(zones)


class InkTrain:
    """The equation above, with the constants of one state vector."""

    def __init__(self, state: Floats, form: Form) -> None:
        zones = len(form.coverage)
        self._pace, self._powers = form.pace, state[POWERS].copy()
        self.surge = float(state[Constant.SURGE])
        self._at = Layout(zones)
        gain, storage, backflow, smear, exponent = np.exp(state[: Constant.SPILL]).tolist()
        self.exponent: float = exponent
        self.delay = float(state[Constant.DELAY])
        self.backlash_pct = float(state[Constant.BACKLASH_PCT])
        self._assumed_pct = form.assumed_pct
        self.step_gain = (
            1.0 if form.assumed_pct is None else math.exp(state[Constant.LOG_STEP_GAIN])
        )
        self.key_zero_pct = state[self._at.key_zero].copy()

        per_sheet = np.exp(state[self._at.log_demand]) / storage
        self._backflow = backflow * per_sheet
        self._demand = form.coverage * per_sheet + self._backflow
        self._smear = smear / storage * _curvature(zones)
        by_key = gain / storage * form.key_gain
        self._spill = _spill_change(zones) * by_key
        self._inflow = np.eye(zones) * by_key + state[Constant.SPILL] * self._spill
        self._rates, self._modes = np.linalg.eigh(np.diag(self._demand) - self._smear)
        self._modal_inflow = self._modes.T @ self._inflow
        self._modal_response = self._modal_inflow / self._rates[:, None]
        # The film that 1 % of each key's opening gives in the end, at a drive of 1.
        self.steady_response: Floats = self._modes @ self._modal_response

    @property
    def lag_sheets(self) -> float:
        """The time constant of the typical zone."""
        return float(1 / np.median(self._rates))

    def lift_pct(self, setting: KeySetting) -> Floats:
        """How far each key stands above the point where it shuts; negative when past it."""
        keys_pct = setting.keys_pct
        if self._assumed_pct is not None:
            keys_pct = keys_pct + (self.step_gain - 1) * (keys_pct - self._assumed_pct)
        return keys_pct - self.key_zero_pct - self.backlash_pct / 2 * setting.slack

    def travel_to_shut_pct(self, setting: KeySetting) -> Floats:
        """How far each key must be closed to shut it."""
        return np.maximum(self.lift_pct(setting), 0) / self.step_gain

    def drive(self, pace: Floats) -> float:
        return math.exp(self._powers @ (pace - self._pace))

    def steady_film(self, setting: KeySetting) -> Floats:
        return self.steady_response @ self._opening_pct(setting)

    def decayed(self, departure: Floats, sheets: Floats) -> Floats:
        """What remains of a departure from the steady film; one row per entry of `sheets`."""
        remaining = np.exp(sheets[:, None] * -self._rates)
        return np.asarray((remaining * (departure @ self._modes)) @ self._modes.T)

    def decay(self, sheets: float) -> Floats:
        """The matrix that takes a departure from the steady film so many sheets on."""
        return np.asarray((self._modes * np.exp(-sheets * self._rates)) @ self._modes.T)

    def step_response(self, sheets: Floats, keys: Mask | slice = slice(None)) -> Floats:
        """The film that 1 % of each of these keys has added; one matrix per entry of `sheets`."""
        reached = -np.expm1(sheets[:, None] * -self._rates)
        return np.asarray(self._modes @ (reached[..., None] * self._modal_response[:, keys]))

    def advance(self, film: Floats, stretches: Iterable[Stretch]) -> Floats:
        modal = film @ self._modes
        for setting, sheets in stretches:
            steady = self._modal_response @ self._opening_pct(setting)
            modal = steady + np.exp(-sheets * self._rates) * (modal - steady)
        return np.asarray(self._modes @ modal)

    def advance_with_sensitivity(
        self, film: Floats, stretches: Iterable[Stretch]
    ) -> tuple[Floats, Floats]:
        """Advances the film as `advance` does, and gives its derivative by the state too."""
        if not (held := list(stretches)):
            return film.copy(), np.eye(len(film), self._at.size, self._at.film.start)
        # These have a row for each stretch, and a column for each mode.
        settings = [setting for setting, _ in held]
        openings = np.array([self._opening_pct(setting) for setting in settings])
        steady = openings @ self._modal_response.T
        spans = np.array([sheets for _, sheets in held])[:, None] * self._rates
        left, reached = np.exp(-spans), -np.expm1(-spans)
        modal, fading = film @ self._modes, spans * left
        for at, rest in enumerate(steady):
            departure = modal - rest
            fading[at] *= departure
            modal = rest + left[at] * departure
        lasting = np.ones_like(left)  # what the later stretches leave of each
        lasting[:-1] = left[:0:-1].cumprod(axis=0)[::-1]
        # The film averaged over each stretch, late sheets counting most.
        typical = (steady + fading / reached) @ self._modes.T
        by_state = self._by_state(settings, openings, typical, lasting * reached / self._rates)
        by_state[:, self._at.film] = (self._modes * (lasting[0] * left[0])).T
        by_state[:, Constant.LOG_STORAGE] = np.vecdot(lasting.T, fading.T)
        steps = self._rates * (steady[:-1] - steady[1:])
        by_state[:, Constant.DELAY] = np.vecdot(lasting[:-1].T, steps.T)
        return self._modes @ modal, self._modes @ by_state

    def steady_sensitivity(self, setting: KeySetting) -> Floats:
        """The derivative of `steady_film` by the state."""
        opening = self._opening_pct(setting)[None]
        film, sheets = opening @ self.steady_response.T, 1 / self._rates[None]
        return np.asarray(self._modes @ self._by_state([setting], opening, film, sheets))

    def _opening_pct(self, setting: KeySetting) -> Floats:
        return np.maximum(self.lift_pct(setting), 0) * self.drive(setting.pace)

    def _by_state(
        self, settings: Sequence[KeySetting], openings: Floats, films: Floats, sheets: Floats
    ) -> Floats:
        """The derivative by the state of the film that each mode gains.

        Each setting has a row in the arrays. `sheets` says for how many each mode keeps its gain.
        """
        paces = np.array([setting.pace for setting in settings]) - self._pace
        open_drive: Floats = np.exp(paces @ self._powers)[:, None] * (openings > 0)
        by_key, slack = self._inflow.T, np.array([setting.slack for setting in settings])
        inflow = openings @ by_key
        per_sheet = {
            Constant.LOG_GAIN: inflow,
            Constant.SWEEP_POWER: inflow * paces[:, :1],
            Constant.SPEED_POWER: inflow * paces[:, 1:],
            Constant.LOG_BACKFLOW: -self._backflow * films,
            Constant.LOG_SMEAR: films @ self._smear,
            Constant.SPILL: openings @ self._spill.T,
            Constant.BACKLASH_PCT: (open_drive * slack / -2) @ by_key,
        }
        if self._assumed_pct is not None:
            travel_pct = np.array([setting.keys_pct for setting in settings]) - self._assumed_pct
            per_sheet[Constant.LOG_STEP_GAIN] = (open_drive * travel_pct * self.step_gain) @ by_key
        by_state = np.zeros((len(by_key), self._at.size))
        modal = np.array(list(per_sheet.values())) @ self._modes
        by_state[:, list(per_sheet)] = np.vecdot(modal.mT, sheets.T).T
        by_state[:, self._at.log_demand] = self._modes.T * (sheets.T @ (-self._demand * films))
        by_state[:, self._at.key_zero] = self._modal_inflow * (sheets.T @ -open_drive)
        return by_state
