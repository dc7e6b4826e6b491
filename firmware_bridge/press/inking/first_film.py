"""What a unit's first scan says of where its film is going.

The film may be at rest on these keys, or on its way from what another job left on the rollers.
The keys may have been set for this form, or not. Each account counts by how well it fits the scan.
"""

import math
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.inking.first_guess import (
    THINNEST_FILM,
    USUAL_COVERAGE,
    Belief,
)
from chromaloop.firmware_bridge.press.inking.ink_train import (
    Constant,
    InkTrain,
    KeySetting,
    Layout,
    Stretch,
)
from chromaloop.firmware_bridge.press.inking.key_history import KeyHistory


class _Spread(NamedTuple):
    """Standard deviations of a log film: the whole unit's, and each zone's beyond that."""

    unit: float
    zone: float

    def covariance(self, zones: int) -> Floats:
        distance = np.abs(np.subtract.outer(np.arange(zones), np.arange(zones)))
        return np.asarray(self.unit**2 + self.zone**2 * _NEIGHBOUR_LIKENESS**distance)


_NEIGHBOUR_LIKENESS = 0.6
_LEFT_FILM = _Spread(0.04, 0.05)  # about the target, on a job's first sheet
_LEFT_FEED = _Spread(0.05, 0.1)  # what the other job's ink adds on its way from the duct
_KEY_ERRORS = _Spread(0.25, 0.06), _Spread(0.5, 0.5)  # of keys set for this form, and of others
_BLANK_COVERAGE, _BLANK_KEY_SIGMA = 0.005, 0.5  # nobody sets a key for a zone that prints nothing
_NEW_PLATES_CHANCE = 0.8
_ZONES_SHARE = 0.25  # of their evidence: every account is rough, so they are not independent
# How far the film may be from an account: always, and as a share of how far off colour it is.
_UNREST_SIGMA, _UNREST_SHARE = 0.045, 0.18
_NOT_SHOWN_BY_ONE_SCAN = [Constant.LOG_SMEAR, Constant.SPILL, Constant.LOG_EXPONENT]
_TAIL_SHEETS, _LONG_SHEETS = 5, 1e5


class PlateChange(NamedTuple):
    impression: int
    chance: float

    def unforeseen(self, since: int, until: int, delay: float, zones: int) -> Floats | float:
        """The covariance that the other job's ink, still arriving, adds to the film."""
        before, after = (_arrived(at - self.impression, delay) for at in (since, until))
        share = self.chance * (after - before)
        return share and share * _LEFT_FEED.covariance(zones)


class _Account(NamedTuple):
    state: Floats
    covariance: Floats
    log_likelihood: float


def explain_first_film(
    belief: Belief, history: KeyHistory, impression: int, began: int | None
) -> PlateChange:
    """Ties gain, zeros and demand to the first film. Unless the job `began` then, it is at rest."""
    at, left_duct = Layout(len(belief.form.coverage)), impression - belief.state[Constant.DELAY]
    at_rest = [(history.at(left_duct), _LONG_SHEETS)]
    if began is None:
        accounts, is_new = [_account(belief, at_rest, 1.0, None)], np.zeros(1)
    else:
        ways = at_rest, list(history.stretches(began, left_duct))
        fits = [(history.at(began), errors) for errors in _KEY_ERRORS]
        arrived = _arrived(impression - began, belief.state[Constant.DELAY])
        accounts = [_account(belief, way, arrived, fit) for way in ways for fit in fits]
        is_new = np.repeat([0.0, 1.0], len(fits))
    states, covariances, likelihoods = (np.array(each) for each in zip(*accounts, strict=True))
    chances = np.where(is_new, _NEW_PLATES_CHANCE, 1 - _NEW_PLATES_CHANCE)
    chances *= np.exp(likelihoods - likelihoods.max())
    chances /= chances.sum()
    belief.state = chances @ states
    apart = states - belief.state
    covariance = np.tensordot(chances, covariances, 1) + (apart.T * chances) @ apart
    # Under another exponent, the same densities would have meant another film and gain.
    film, lever = belief.state[at.film], np.eye(at.size)
    lever[at.film, Constant.LOG_EXPONENT] = -film * np.log(film)
    lever[Constant.LOG_GAIN, Constant.LOG_EXPONENT] = -np.log(film).mean()
    belief.covariance = lever @ covariance @ lever.T
    return PlateChange(began or 0, float(chances @ is_new))


def _account(
    belief: Belief, stretches: list[Stretch], arrived: float, fit: tuple[KeySetting, _Spread] | None
) -> _Account:
    """The belief if these stretches led from another job's film to this one.

    With a `fit`, that setting would come to rest within that spread of the target.
    """
    coverage, prior, covariance = belief.form.coverage, belief.state, belief.covariance
    zones, lighter = len(coverage), arrived * (USUAL_COVERAGE - coverage)
    left_covariance = _LEFT_FILM.covariance(zones) + arrived * _LEFT_FEED.covariance(zones)
    at, state = Layout(zones), prior
    # Ragged keys under a smooth film would pass for wide spread, when key zeros explain them too.
    free = np.ones(at.size)
    free[_NOT_SHOWN_BY_ONE_SCAN] = 0
    for _ in range(3):
        train, film = InkTrain(state, belief.form), state[at.film]
        left = np.exp(state[Constant.CARRY_OVER] * lighter)
        expected, by_state = train.advance_with_sensitivity(left, stretches)
        expected = np.maximum(expected, THINNEST_FILM)
        gap, by_state = np.log(film / expected), by_state / expected[:, None]
        by_left = by_state[:, at.film] * left
        by_state[:, at.film] = -np.diag(1 / film)
        by_state[:, Constant.CARRY_OVER] = by_left @ lighter
        noise, off = by_left @ left_covariance @ by_left.T, np.log(expected)
        noise += np.diag(_UNREST_SIGMA**2 + (_UNREST_SHARE * (off - off.mean())) ** 2)
        noise += _UNREST_SIGMA**2 + (_UNREST_SHARE * off.mean()) ** 2
        if fit:
            setting, errors = fit
            steady = np.maximum(train.steady_film(setting), THINNEST_FILM)
            gap = np.concatenate([gap, -np.log(steady)])
            by_state = np.vstack([by_state, train.steady_sensitivity(setting) / steady[:, None]])
            blank, none = np.diag((coverage < _BLANK_COVERAGE) * _BLANK_KEY_SIGMA**2), 0 * noise
            noise = np.block([[noise, none], [none, errors.covariance(zones) + blank]])
        gap += by_state @ (state - prior)
        shared = (by_state * free) @ (covariance * free)
        gap_covariance = shared @ by_state.T + noise
        weights = np.linalg.solve(gap_covariance, gap)
        state = np.clip(prior + weights @ shared, belief.lowest, belief.highest)
    gain = np.linalg.solve(gap_covariance, shared).T
    kept = np.eye(at.size) - gain @ by_state
    means = np.kron(np.eye(len(gap) // zones), np.full(zones, 1 / zones))
    of_unit = _log_likelihood(means @ gap, means @ gap_covariance @ means.T)
    log_likelihood = of_unit + _ZONES_SHARE * (_log_likelihood(gap, gap_covariance) - of_unit)
    return _Account(state, kept @ covariance @ kept.T + gain @ noise @ gain.T, log_likelihood)


def _arrived(sheets: float, delay: float) -> float:
    """The share of the other job's feed that has reached the paper."""
    return -math.expm1(-max(sheets, 0) / (delay + _TAIL_SHEETS))


def _log_likelihood(gap: Floats, covariance: Floats) -> float:
    return float(gap @ np.linalg.solve(covariance, gap) + np.linalg.slogdet(covariance)[1]) / -2
