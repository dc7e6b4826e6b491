"""What is believed of an inking unit before any key has moved."""

from dataclasses import dataclass

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.inking.ink_train import (
    Constant,
    Form,
    InkTrain,
    KeySetting,
    Layout,
)

# Mean and standard deviation over sheet-fed presses. The gain's mean comes from the first scan.
PRIOR = {
    Constant.LOG_GAIN: (0.0, 1.0),
    Constant.LOG_STORAGE: (np.log(19), 0.6),
    Constant.LOG_BACKFLOW: (np.log(0.064), 0.4),
    Constant.LOG_SMEAR: (np.log(0.038), 1.2),
    Constant.LOG_EXPONENT: (np.log(0.68), 0.13),
    Constant.SPILL: (0.28, 0.15),
    Constant.DELAY: (17.0, 10.0),
    Constant.BACKLASH_PCT: (1.05, 0.45),
    Constant.SWEEP_POWER: (1.0, 0.12),
    Constant.SPEED_POWER: (-0.08, 0.12),
    Constant.SURGE: (0.03, 0.04),
    Constant.START_SHARE: (0.7, 0.35),
    Constant.CARRY_OVER: (0.7, 0.8),
    Constant.LOG_STEP_GAIN: (0.0, 0.35),
}
RANGES = {
    Constant.SPILL: (0, 0.62),  # any more, and opening a key would favour its neighbours
    Constant.DELAY: (0, 80),
    Constant.BACKLASH_PCT: (0, 3),
    Constant.START_SHARE: (0, 1.1),
    Constant.SWEEP_POWER: (0.25, 3),
}
THINNEST_FILM = 0.02
USUAL_COVERAGE = 0.15

_FILM_SIGMA, _UNIT_FILM_SIGMA = 0.15, 0.3
_KEY_ZERO_SIGMA_PCT, _UNIT_KEY_ZERO_SIGMA_PCT = 2.4, 1.6
_DEMAND_SIGMA = 0.13
_ASSUMED_SWEEP_SIGMA = 0.4  # of its power, which makes up for a sweep that stands elsewhere
_GUESSED_DEMAND_SIGMA = 0.3


@dataclass(eq=False)
class Belief:
    """A state vector (see `Layout`), its covariance, and the range that it must stay in."""

    form: Form
    state: Floats
    covariance: Floats

    def __post_init__(self) -> None:
        at = Layout(len(self.form.coverage))
        self.lowest, self.highest = np.empty((2, at.size))
        for constant, (_, sigma) in PRIOR.items():
            self.lowest[constant] = self.state[constant] - 4 * sigma
            self.highest[constant] = self.state[constant] + 4 * sigma
        for constant, bounds in RANGES.items():
            self.lowest[constant], self.highest[constant] = bounds
        zero = self.state[at.key_zero]
        self.lowest[at.key_zero], self.highest[at.key_zero] = zero - 15, zero + 15
        self.lowest[at.film], self.highest[at.film] = THINNEST_FILM, 20
        self.lowest[at.log_demand], self.highest[at.log_demand] = -2, 2

    def shift(self, change: Floats) -> InkTrain:
        self.state = (self.state + change).clip(self.lowest, self.highest)
        return InkTrain(self.state, self.form)


def first_guess(
    film: Floats, setting: KeySetting, coverage: Floats | None, *, keys_assumed: bool = False
) -> Belief:
    zones = len(film)
    at = Layout(zones)
    state, sigma = np.zeros(at.size), np.zeros(at.size)
    for constant, prior in PRIOR.items():
        state[constant], sigma[constant] = prior
    state[at.film], sigma[at.film] = film, _FILM_SIGMA
    sigma[at.log_demand], sigma[at.key_zero] = _DEMAND_SIGMA, _KEY_ZERO_SIGMA_PCT
    if coverage is None:
        # A zone that takes a wide key for its film has much coverage.
        usual = Form(np.full(zones, USUAL_COVERAGE), setting.pace)
        demand = InkTrain(state, usual).steady_film(setting) / film + 1e-3
        backflow = np.exp(state[Constant.LOG_BACKFLOW])
        coverage = np.clip(demand / demand.mean() * (USUAL_COVERAGE + backflow) - backflow, 0, 1)
        sigma[at.log_demand] = _GUESSED_DEMAND_SIGMA
    if keys_assumed:
        sigma[Constant.SWEEP_POWER] = _ASSUMED_SWEEP_SIGMA
    form = Form(coverage, setting.pace, assumed_pct=setting.keys_pct if keys_assumed else None)
    at_unit_gain = np.maximum(InkTrain(state, form).steady_film(setting), 1.0)
    state[Constant.LOG_GAIN] = np.log(np.median(film / at_unit_gain))

    covariance = np.diag(sigma**2)
    covariance[at.film, at.film] += _UNIT_FILM_SIGMA**2
    covariance[at.key_zero, at.key_zero] += _UNIT_KEY_ZERO_SIGMA_PCT**2
    return Belief(form, state, covariance)
