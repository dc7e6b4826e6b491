"""What is expected of a unit on a new job, as the estimator's first belief."""

from typing import Literal

import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.firmware_bridge.press.inking.first_guess import THINNEST_FILM, Belief
from chromaloop.firmware_bridge.press.inking.ink_train import (
    Constant,
    Form,
    InkTrain,
    KeySetting,
    Layout,
)
from chromaloop.firmware_bridge.press.inking.unit_law import UnitLaw
from chromaloop.firmware_bridge.station.journal.recorder import Record

# Keys that lead to a film this even were set for this form, to within so much in all.
_FITTING_SPREAD, _FOUND_LEVEL_SIGMA, _FOUND_ZONE_SIGMA = 0.2, 0.2, 0.05
_LEFT_FILM_SIGMA, _UNKNOWN_FILM_SIGMA, _ZONE_FILM_SIGMA = 0.04, 0.15, 0.03
_LEAST_OPENING_PCT = 5.0


class SettledKeys(Record):
    """Where a unit stood when an earlier job was in colour on the same form."""

    job: str
    keys_pct: list[float]
    sweep_pct: float | None


class LeftInk(Record):
    """The ink on a unit's rollers as the last job ended. Densities are above paper."""

    density: list[float]
    target_density: float  # of that job
    sigma: list[float]  # of each zone's film


class UnitPrior(Record):
    source: Literal["usual", "curve", "learnt"]
    law: UnitLaw  # its gain is for this ink and paper, as the last job left them
    log_demand: list[float]  # what the law misses on this form
    zone_sigma: float  # of the film at rest, beyond the unit's gain
    key_zero_sigma_pct: float
    reference_density: float | None = None  # of film 1, above paper; None: of the target
    film: float = 1.0  # that the job will want
    last_coverage: list[float] | None = None  # of the form that left its ink on the rollers
    left: LeftInk | None = None  # if it can be trusted
    keys_are_last_jobs: bool = False
    note: str | None = None
    settled: SettledKeys | None = None  # the law has been bent to agree with these

    def steady_film(self, coverage: Floats, keys_pct: Floats, pace: Floats) -> Floats:
        response = self.law.response(coverage, np.array(self.log_demand))
        return np.asarray(np.maximum(response @ self.law.flow(keys_pct, pace), THINNEST_FILM))


class Start:
    """A unit's prior, and what the keys that were found add to it."""

    def __init__(self, prior: UnitPrior, coverage: Floats, counted: Mask, found: KeySetting):
        self._coverage, self._found = coverage, found
        off = np.log(prior.steady_film(coverage, found.keys_pct, found.pace) / prior.film)
        is_open = (found.keys_pct[counted] > _LEAST_OPENING_PCT).mean() > 0.5
        self._keys_fit = is_open and off[counted].std() < _FITTING_SPREAD
        self._keys_fit &= not prior.keys_are_last_jobs
        self.prior = _heeding(prior, off, counted) if self._keys_fit else prior

    def belief(self, working: KeySetting, film: Floats | None = None) -> Belief:
        """The first belief, linearised around the `working` keys. `film` is given if known."""
        prior, law, at = self.prior, self.prior.law, Layout(len(self._coverage))
        keys = np.maximum(working.keys_pct, np.add(law.key_zero_pct, _LEAST_OPENING_PCT))
        slope = law.slope(keys, working.pace)
        form = Form(self._coverage, working.pace, slope / slope.mean())
        state, sigma = law.state(), np.zeros(at.size)
        state[Constant.LOG_GAIN], state[at.log_demand] = np.log(slope.mean()), prior.log_demand
        state[at.key_zero] = keys - law.flow(keys, working.pace) / slope
        sigma[: len(Constant)] = [law.guess(constant)[1] for constant in Constant]
        sigma[at.log_demand], sigma[at.key_zero] = prior.zone_sigma, prior.key_zero_sigma_pct

        # The law was fitted as a whole: another back-flow would have come with another gain.
        lever, train = np.eye(at.size), InkTrain(state, form)
        steady = np.maximum(train.steady_film(working), THINNEST_FILM)
        by_state = train.steady_sensitivity(working) / steady[:, None]
        lever[Constant.LOG_GAIN, Constant.LOG_BACKFLOW] = -by_state[:, Constant.LOG_BACKFLOW].mean()
        covariance = (lever * sigma**2) @ lever.T

        lever = np.eye(at.size)
        zone_sigma = np.full(len(keys), _ZONE_FILM_SIGMA)
        if film is None:
            zone_sigma = np.hypot(zone_sigma, prior.left.sigma if prior.left else 0)
            film, lever[at.film] = self._first_film(state, train)
            lever[at.film, at.film] = np.eye(len(keys))
        state[at.film], covariance = film, lever @ covariance @ lever.T
        is_known = self._keys_fit or prior.keys_are_last_jobs
        unit_sigma = _LEFT_FILM_SIGMA if is_known else _UNKNOWN_FILM_SIGMA
        covariance[at.film, at.film] += unit_sigma**2 + np.diag(zone_sigma**2)
        return Belief(form, state, covariance)

    def _first_film(self, state: Floats, train: InkTrain) -> tuple[Floats, Floats]:
        """The first film, between the last form's and the found keys', and its derivative."""
        prior, found = self.prior, self._found
        share = state[Constant.START_SHARE] if self._keys_fit else 0.0
        lighter = np.subtract(prior.last_coverage or self._coverage, self._coverage)
        left = state[Constant.CARRY_OVER] * lighter
        if prior.left:
            exponent = np.exp(state[Constant.LOG_EXPONENT])
            ratio = np.divide(prior.left.density, prior.left.target_density * prior.film**exponent)
            left += np.log(np.maximum(ratio, THINNEST_FILM)) / exponent
        rest = prior.steady_film(self._coverage, found.keys_pct, found.pace)
        by_state = share * train.steady_sensitivity(found) / rest[:, None]
        by_state[:, Constant.CARRY_OVER] = (1 - share) * lighter
        by_state[:, Constant.START_SHARE] = (np.log(rest / prior.film) - left) * self._keys_fit
        film = np.exp((1 - share) * left) * prior.film ** (1 - share) * rest**share
        return film, film[:, None] * by_state


def _heeding(prior: UnitPrior, off: Floats, counted: Mask) -> UnitPrior:
    """Whoever set the keys knew something too. `off` is the log of the film that they lead to."""
    level, (gain, sigma) = float(off[counted].mean()), prior.law.guess(Constant.LOG_GAIN)
    if prior.source != "learnt":  # a curve that is this far out is not for this press
        sigma = max(sigma, abs(level) - _FOUND_LEVEL_SIGMA)
    weight = sigma**2 / (sigma**2 + _FOUND_LEVEL_SIGMA**2)
    guess = gain - weight * level, sigma * (1 - weight) ** 0.5
    weight = prior.zone_sigma**2 / (prior.zone_sigma**2 + _FOUND_ZONE_SIGMA**2)
    changes = {
        "law": prior.law.with_guesses({Constant.LOG_GAIN: guess}),
        "log_demand": (prior.log_demand + weight * (off - level) * counted).tolist(),
        "zone_sigma": prior.zone_sigma * (1 - weight / 2),
    }
    return prior.model_copy(update=changes)
