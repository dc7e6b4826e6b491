"""An extended Kalman filter over one unit's ink film and its response to the keys.

Densities here are above paper, and NaN where a zone was not measured.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self, TypeVar

import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.firmware_bridge.press.inking.drift import Drift
from chromaloop.firmware_bridge.press.inking.first_film import PlateChange, explain_first_film
from chromaloop.firmware_bridge.press.inking.first_guess import (
    PRIOR,
    THINNEST_FILM,
    Belief,
    first_guess,
)
from chromaloop.firmware_bridge.press.inking.ink_train import (
    Constant,
    InkTrain,
    KeySetting,
    Layout,
    Stretch,
)
from chromaloop.firmware_bridge.press.inking.key_history import LATE_SHEETS, KeyHistory
from chromaloop.firmware_bridge.press.inking.odd_readings import stands_out

# A zone's noise is learnt: from this first guess, worth so many readings, and within this range.
_NOISE_DENSITY, _NOISE_READINGS, _NOISE_RANGE = 0.015, 24, (0.009, 0.04)
_NOISE_MEMORY_READINGS = 400
_SHEET_NOISE_DENSITY = 0.007  # common to a unit's zones
_LEAN_BLEND, _LEAN_SIGMAS = 0.4, 1.2
_LEAN_FILM, _LEAN_DEMAND = 0.02, 0.05
_SURGE_SIGMA = 0.04
_CHANGE_SIGMAS = 2.5
_FAR_FILM_DOUBT = 0.67  # the power law holds only near the target
# Variances gained per sheet. Water and warmth change the film at once, and for good.
_UNIT_DRIFT, _ZONE_DRIFT = 3.7e-6, 1e-7
_GAIN_WANDER, _DEMAND_WANDER, _FILM_WANDER = 8e-7, 1.5e-7, 1.1e-6
_MODEL_ERROR = 0.07  # of a predicted change in film
_UNTIMED_ERROR = 0.35  # the same, if the number of sheets is a guess
_JUMP_FILM_SIGMA = 0.05  # ink moves between the rollers, even if the film ends where it began
_LONGEST_DRIFT_SHEETS = 5000
# A reading this far from the forecast waits for the next scan to repeat it.
_SURPRISE_SIGMAS, _SURPRISE_FILM = 4.5, 0.12
# So does one this far from those around it: at the first scan, and later.
_FIRST_ODD_DENSITY, _ODD_DENSITY = 0.2, 0.13
_SEEN_CONSTANTS = np.array([Constant.LOG_EXPONENT, Constant.SURGE])

_Density = TypeVar("_Density", float, Floats)


class _Comparison(NamedTuple):
    """The measured zones compared with the forecast, in film."""

    gap: Floats
    gap_covariance: Floats
    far_off: Floats  # more error, for a reading far from the target
    shared: Floats  # the covariance of each gap with the state


class Estimator:
    def __init__(
        self, history: KeyHistory, belief: Belief, impression: int, reference_density: float
    ) -> None:
        """Starts from a belief. `reference_density` is that of film 1."""
        self._history, self._belief, self._impression = history, belief, impression
        self.reference_density = reference_density
        self._at = Layout(len(belief.form.coverage))
        self.noise_density, self._noise_readings = _NOISE_DENSITY, _NOISE_READINGS
        self._doubt = np.zeros_like(self.film)  # +1 or -1 where a reading awaits confirmation
        self._lean = np.zeros_like(self.film)  # recent gaps, averaged, in standard deviations
        self._surge_left = 0.0
        self._drift = Drift()
        self._prior = self._constants()
        self.train = InkTrain(belief.state, belief.form)
        self._plate_change = PlateChange(impression, chance=0.0)
        self.scans = 0

    @classmethod
    def from_scan(
        cls,
        history: KeyHistory,
        coverage: Floats | None,
        impression: int,
        density: Floats,
        reference_density: float,
        *,
        keys_assumed: bool = False,
        began: int | None = None,
    ) -> Self:
        """Starts from the first scan of an unknown unit, on a job that `began` at that sheet."""
        doubt = stands_out(density, _FIRST_ODD_DENSITY)
        believed, zones = np.isfinite(density) & (doubt == 0), np.arange(len(density))
        ratio = np.interp(zones, zones[believed], density[believed]) / reference_density
        film = np.maximum(ratio, 0.1) ** np.exp(-PRIOR[Constant.LOG_EXPONENT][0])
        setting = history.at(impression - PRIOR[Constant.DELAY][0])
        belief = first_guess(film, setting, coverage, keys_assumed=keys_assumed)
        self = cls(history, belief, impression, reference_density)
        self._doubt, self.scans = doubt, 1
        self._absorb(self._compare(density, believed, first=True))
        # Where the keys lead can be told from the film only if they and the form are known.
        began = None if keys_assumed or coverage is None else began
        self._plate_change = explain_first_film(belief, history, impression, began)
        self.train = InkTrain(belief.state, belief.form)
        return self

    @property
    def film(self) -> Floats:
        """The film on the last scanned sheet."""
        return self._belief.state[self._at.film]

    @property
    def density(self) -> Floats:
        return self.density_of(self.film * (1 + self.train.surge * self._surge_left))

    def density_of(self, film: Floats) -> Floats:
        return self.reference_density * np.maximum(film, THINNEST_FILM) ** self.train.exponent

    @property
    def doubted(self) -> Mask:
        return np.asarray(self._doubt != 0)

    def film_for(self, density: _Density) -> _Density:
        film: _Density = np.maximum(density / self.reference_density, 0.1) ** (
            1 / self.train.exponent
        )
        return film

    def forecast(self, impression: float) -> Floats:
        return self.train.advance(self.film, self._stretches_until(impression))

    def forecast_covariance(self, setting: KeySetting, impression: float) -> Floats:
        """The uncertainty of the film on that sheet, if the keys stay at `setting`."""
        by_state = self.train.steady_sensitivity(setting)
        departure = np.eye(len(by_state), self._at.size, self._at.film.start) - by_state
        by_state += self.train.decay(impression - self._impression) @ departure
        return np.asarray(by_state @ self._belief.covariance @ by_state.T)

    def known(self, constant: Constant) -> tuple[float, float]:
        """A constant's mean and standard deviation."""
        return self._belief.state[constant], self._belief.covariance[constant, constant] ** 0.5

    def evidence(self) -> dict[str, tuple[float, float]]:
        """What the scans alone say of each constant: its precision, and that times its mean."""
        gained = (self._constants() - self._prior).T.round(3).tolist()
        return {each.name.lower(): tuple(gained[each]) for each in Constant if gained[each][0] > 0}

    def _constants(self) -> Floats:
        precision = 1 / self._belief.covariance.diagonal()[: len(Constant)]
        return np.array([precision, precision * self._belief.state[: len(Constant)]])

    def idle_train(self) -> InkTrain:
        """The unit with its forme rollers off the plate. A revolution counts as a sheet."""
        form = self._belief.form
        return InkTrain(self._belief.state, replace(form, coverage=np.zeros_like(form.coverage)))

    def idle(self, impression: int, revolutions: int, error_share: float) -> None:
        """Takes in turns with the ductor on and no sheet. The keys' ink is as late as ever."""
        self._advance(now := max(impression, self._impression))
        before, printing, self.train = self.film.copy(), self.train, self.idle_train()
        self._history.age(now, revolutions)
        self._impression -= revolutions
        self._advance(now)
        self.train = printing
        self._doubt_jump(error_share * (self.film - before))

    def jump(self, impression: int, film: Floats, error_share: float) -> None:
        """Takes it that something other than keys and sheets has changed the film to this."""
        self._advance(max(impression, self._impression))
        self._doubt_jump(error_share * (film - self.film))
        self.film[:] = np.maximum(film, THINNEST_FILM)

    def _doubt_jump(self, error: Floats) -> None:
        covariance = self._belief.covariance[self._at.film, self._at.film]
        covariance += np.outer(error, error) + np.diag(error**2) / 4
        covariance += _JUMP_FILM_SIGMA**2 * (1 + np.eye(len(error)))

    def doubt_keys(self, sigma_pct: float) -> None:
        """Allows for every key standing about this far from where it is said to."""
        zeros = np.arange(self._at.size)[self._at.key_zero]
        self._belief.covariance[zeros, zeros] += (sigma_pct * self.train.step_gain) ** 2

    def doubt_move(self, keys_pct: Floats, log_sweep: float) -> None:
        """Allows for a reported move having been wrong by about this much, as a whole."""
        change = np.zeros(self._at.size)
        change[self._at.key_zero] = -keys_pct * self.train.step_gain
        change[Constant.LOG_GAIN] = log_sweep
        self._belief.covariance += np.outer(change, change)

    def update(
        self, impression: int, density: Floats, surge_left: float = 0.0, *, is_timed: bool = True
    ) -> None:
        """Takes in a scan. `surge_left` is 1 on the first sheet after a stop, and fades.

        Unless it `is_timed`, the impression is a guess, and so is how far the film has come.
        """
        before = self.film.copy()
        self._advance(max(impression, self._impression))
        if not is_timed:
            way = _UNTIMED_ERROR * (self.film - before)
            self._belief.covariance[self._at.film, self._at.film] += np.outer(way, way)
        measured, self._surge_left = np.isfinite(density), surge_left
        if not self.scans:
            self._allow_for_change(density)
        self.scans += 1
        seen = self._compare(density, measured)
        if self._weigh_surprises(seen, density):
            seen = self._compare(density, measured & ~self.doubted)
        believed = measured & ~self.doubted
        if self._doubt_leaning_zones(seen, believed):
            seen = self._compare(density, believed)
        if believed.any():
            self._drift.learn(seen.gap.mean() / seen.gap_covariance.mean() ** 0.5)
        self._learn_noise(self._absorb(seen))
        self._history.forget_before(impression - self._belief.highest[Constant.DELAY] - LATE_SHEETS)

    def _allow_for_change(self, density: Floats) -> None:
        """A first scan far from the forecast means that the press is not as it was learnt."""
        at, covariance = self._at, self._belief.covariance
        believed = np.isfinite(density) & (stands_out(density, _FIRST_ODD_DENSITY) == 0)
        seen, film = self._compare(density, believed), self.film
        common = seen.gap.mean()
        if common**2 > _CHANGE_SIGMAS**2 * seen.gap_covariance.mean():
            covariance[at.film, at.film] += common**2
            covariance[Constant.LOG_GAIN, Constant.LOG_GAIN] += (common / film.mean()) ** 2
            covariance[at.film, Constant.LOG_GAIN] += 0.7 * common**2 / film.mean()
            covariance[Constant.LOG_GAIN, at.film] = covariance[at.film, Constant.LOG_GAIN]
        expected = seen.gap_covariance.diagonal().mean() - seen.gap_covariance.mean()
        if (ragged := seen.gap.var()) > _CHANGE_SIGMAS * expected:
            for each in (at.film, at.log_demand):
                covariance[each, each] += np.eye(len(film)) * ragged

    def _stretches_until(self, impression: float) -> Iterator[Stretch]:
        delay = self.train.delay
        return self._history.stretches(self._impression - delay, impression - delay)

    def _advance(self, impression: int) -> None:
        at, stretches = self._at, self._stretches_until(impression)
        film, sensitivity = self.train.advance_with_sensitivity(self.film, stretches)
        covariance = self._belief.covariance
        rows = sensitivity @ covariance
        rows[:, at.film] = rows @ sensitivity.T
        covariance[at.film], covariance[:, at.film] = rows, rows.T
        self._add_uncertainty(film, min(impression - self._impression, _LONGEST_DRIFT_SHEETS))
        covariance[at.film, at.film] += self._plate_change.unforeseen(
            self._impression, impression, self.train.delay, len(film)
        )
        self._belief.state[at.film] = np.maximum(film, THINNEST_FILM)
        self._impression = impression

    def _add_uncertainty(self, film: Floats, sheets: int) -> None:
        at, covariance = self._at, self._belief.covariance
        weight = self._drift.share * sheets
        drift, wander = weight * _UNIT_DRIFT, weight * _GAIN_WANDER
        model_error = _MODEL_ERROR * (film - self.film)
        # The unit's drift raises film and gain together.
        of_film, raised = covariance[at.film, at.film], drift * film
        of_film += raised[:, None] * film + model_error[:, None] * model_error
        covariance[at.film, Constant.LOG_GAIN] += raised
        covariance[Constant.LOG_GAIN, at.film] += raised
        covariance[Constant.LOG_GAIN, Constant.LOG_GAIN] += drift + wander
        # A zone's drift raises its film and lowers its demand.
        own, demand = at.film, at.log_demand
        _add_diagonal(of_film, (_ZONE_DRIFT * film**2 + _FILM_WANDER) * sheets + model_error**2)
        _add_diagonal(covariance[demand, demand], (_ZONE_DRIFT + _DEMAND_WANDER) * sheets)
        for mixed in (covariance[own, demand], covariance[demand, own]):
            _add_diagonal(mixed, -_ZONE_DRIFT * sheets * film)

    def _weigh_surprises(self, seen: _Comparison, density: Floats) -> bool:
        """Whether there were any."""
        measured = np.isfinite(density)
        at, covariance = self._at, self._belief.covariance
        limit = np.maximum(_SURPRISE_SIGMAS * seen.gap_covariance.diagonal() ** 0.5, _SURPRISE_FILM)
        is_far = np.abs(seen.gap) > limit
        # Just after a large move the forecast is loose, but not for one zone alone.
        surprise = stands_out(density - self.density, _ODD_DENSITY)
        if not (is_far.any() or surprise.any()):
            self._doubt = np.where(measured, 0.0, self._doubt)
            return False
        gap = np.zeros(len(measured))
        gap[measured] = seen.gap
        surprise[measured] = np.where(is_far, np.sign(seen.gap), surprise[measured])
        if abs(surprise.sum()) > measured.sum() / 2:
            surprise[measured] = np.sign(surprise.sum())
        confirmed = surprise * self._doubt > 0
        self._doubt = np.where(measured, surprise * ~confirmed, self._doubt)
        if confirmed.any():
            # Something has happened to these zones; it says nothing about the unit's constants.
            jump = (gap * confirmed) ** 2
            covariance[at.film, at.film] += np.diag(jump)
            covariance[at.log_demand, at.log_demand] += np.diag(
                np.minimum(jump / self.film**2, 0.1)
            )
        return True

    def _doubt_leaning_zones(self, seen: _Comparison, believed: Mask) -> bool:
        """A zone that misses the same way scan after scan is not noisy: its key is misjudged."""
        if not believed.any():
            return False
        sigma = np.sqrt(seen.gap_covariance.diagonal())
        own = (seen.gap - seen.gap.mean()) / sigma
        self._lean[believed] += _LEAN_BLEND * (own - self._lean[believed])
        if not (leaning := np.abs(self._lean) > _LEAN_SIGMAS).any():
            return False
        at, covariance = self._at, self._belief.covariance
        covariance[at.film, at.film] += np.diag(leaning * _LEAN_FILM**2)
        covariance[at.log_demand, at.log_demand] += np.diag(leaning * _LEAN_DEMAND**2)
        self._lean[leaning] /= 2
        return True

    def _compare(self, density: Floats, measured: Mask, *, first: bool = False) -> _Comparison:
        film, exponent = self.film[measured], self.train.exponent
        seen = self.film_for(density[measured])
        per_density = film ** (1 - exponent) / (exponent * self.reference_density)
        far_off = _FAR_FILM_DOUBT * seen * np.log(seen) ** 2
        # Each stop has a surge of its own.
        surge = film * self._surge_left
        of_sheet = np.array([_SHEET_NOISE_DENSITY * per_density, _SURGE_SIGMA * surge])
        noise = of_sheet.T @ of_sheet
        _add_diagonal(noise, (self.noise_density * per_density) ** 2)
        # A reading depends on its zone's film and on the exponent, which no first scan can show.
        rows, covariance = self._at.film.start + measured.nonzero()[0], self._belief.covariance
        by_others = np.array([film * np.log(film) * (not first), surge])
        shared = covariance[rows] + by_others.T @ covariance[_SEEN_CONSTANTS]
        expected = shared.take(rows, axis=1) + shared[:, _SEEN_CONSTANTS] @ by_others
        gap = seen - film - self.train.surge * surge
        return _Comparison(gap, expected + noise, far_off, shared)

    def _absorb(self, seen: _Comparison) -> Floats:
        """Returns the gaps, scaled to be standard normal if all is as assumed."""
        whiten = np.linalg.inv(np.linalg.cholesky(seen.gap_covariance + np.diag(seen.far_off**2)))
        learnt, gaps = whiten @ seen.shared, whiten @ seen.gap
        self._belief.covariance -= learnt.T @ learnt
        self.train = self._belief.shift(gaps @ learnt)
        return np.asarray(gaps)

    def _learn_noise(self, gaps: Floats) -> None:
        self._noise_readings = min(self._noise_readings + len(gaps), _NOISE_MEMORY_READINGS)
        excess = float((np.minimum(gaps**2, 9) - 1).sum()) / self._noise_readings
        noise = self.noise_density * (1 + excess) ** 0.5
        self.noise_density = min(max(noise, _NOISE_RANGE[0]), _NOISE_RANGE[1])


def _add_diagonal(block: Floats, variances: Floats | float) -> None:
    block.flat[:: len(block) + 1] += variances
