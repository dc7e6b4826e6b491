"""Where a unit's film comes to rest, on any form: what is kept of a press from job to job."""

from typing import Self

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.inking.first_guess import PRIOR
from chromaloop.firmware_bridge.press.inking.ink_train import (
    POWERS,
    Constant,
    Form,
    InkTrain,
    Layout,
)
from chromaloop.firmware_bridge.station.journal.recorder import Record

Guess = tuple[float, float]  # a mean and its standard deviation

_MIDDLE_PCT = 50.0


class UnitLaw(Record):
    constants: dict[str, Guess]  # by name in lower case; the prior stands for one that is missing
    key_zero_pct: list[float]
    log_key_gain: list[float]
    bend: float = 0.0  # above 0, a wide key passes more than its share
    error: float = 0.1  # in a zone's film on a new form, apart from the unit's gain

    @classmethod
    def usual(cls, zones: int) -> Self:
        return cls(constants={}, key_zero_pct=[0] * zones, log_key_gain=[0] * zones)

    def guess(self, constant: Constant) -> Guess:
        return self.constants.get(constant.name.lower(), PRIOR[constant])

    def with_guesses(self, guesses: dict[Constant, Guess]) -> Self:
        named = {constant.name.lower(): guess for constant, guess in guesses.items()}
        return self.model_copy(update={"constants": self.constants | named})

    def state(self) -> Floats:
        """A state vector of its constants alone."""
        state = np.zeros(Layout(len(self.key_zero_pct)).size)
        state[: len(Constant)] = [self.guess(constant)[0] for constant in Constant]
        return state

    def response(self, coverage: Floats, log_demand: Floats | float = 0.0) -> Floats:
        """The film at rest in each zone (row), for a flow of 1 from each key (column)."""
        state = self.state()
        state[Constant.LOG_GAIN], state[Layout(len(coverage)).log_demand] = 0, log_demand
        return InkTrain(state, Form(coverage, np.zeros(2))).steady_response

    def gain(self, pace: Floats) -> Floats:
        level = self.guess(Constant.LOG_GAIN)[0] + self.state()[POWERS] @ pace
        return np.asarray(np.exp(level + np.array(self.log_key_gain)))

    def flow(self, keys_pct: Floats, pace: Floats) -> Floats:
        opening = np.maximum(keys_pct - self.key_zero_pct, 0)
        return self.gain(pace) * opening * (1 + self.bend * (opening / _MIDDLE_PCT - 1))

    def slope(self, keys_pct: Floats, pace: Floats) -> Floats:
        """The derivative of the flow, per percent of each key."""
        opening = np.maximum(keys_pct - self.key_zero_pct, 0)
        return np.asarray(self.gain(pace) * (1 + self.bend * (2 * opening / _MIDDLE_PCT - 1)))

    def keys_for(self, flow: Floats, pace: Floats) -> Floats:
        straight, first = flow / self.gain(pace), 1 - self.bend
        root = np.sqrt(np.maximum(first**2 + 4 * self.bend * straight / _MIDDLE_PCT, 0))
        return np.asarray(2 * straight / (first + root) + self.key_zero_pct)


class Settled:
    """Keys, and the film that they came to rest at. It judges a law by the flow that it asks for.

    Closed-loop film is always even, so judged by film, a law would win by blurring all keys into
    one. Errors of flow become errors of film through one response that is the same for all laws.
    """

    def __init__(self, coverage: Floats, keys_pct: Floats, pace: Floats, film: Floats) -> None:
        """Holds one job's resting state. `film` is NaN where it is not known."""
        self.coverage, self.keys_pct, self.pace = coverage, keys_pct, pace
        self.known, zones = np.isfinite(film), np.arange(len(film))
        self._film = np.interp(zones, zones[self.known], film[self.known])
        self.blur = UnitLaw.usual(len(film)).response(coverage)

    def needed(self, law: UnitLaw, log_demand: Floats | float = 0.0) -> Floats:
        flow = np.linalg.solve(law.response(self.coverage, log_demand), self._film)
        return np.asarray(np.log(np.maximum(self.blur @ flow, 0.05)))

    def given(self, law: UnitLaw) -> Floats:
        return np.asarray(np.log(np.maximum(self.blur @ law.flow(self.keys_pct, self.pace), 1e-6)))

    def misses(self, law: UnitLaw, log_demand: Floats | float = 0.0) -> Floats:
        """The log of the film found over the law's; NaN where it is not known."""
        return np.where(self.known, self.needed(law, log_demand) - self.given(law), np.nan)
