"""Fits a unit's law to the jobs that it has printed, by robust least squares with priors."""

from collections.abc import Sequence

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.first_guess import PRIOR, RANGES
from chromaloop.firmware_bridge.press.ink_train import Constant
from chromaloop.firmware_bridge.press.learning.lessons import Sample, pooled
from chromaloop.firmware_bridge.press.unit_law import UnitLaw

# These shape the film at rest. The others show only while it moves, and come from the scans.
_AT_REST = (Constant.LOG_BACKFLOW, Constant.LOG_SMEAR, Constant.SPILL, Constant.SWEEP_POWER)
_IN_MOTION = (
    *(Constant.LOG_STORAGE, Constant.DELAY, Constant.BACKLASH_PCT),
    *(Constant.SPEED_POWER, Constant.SURGE, Constant.START_SHARE),
)
_BEND, _SHARED = len(_AT_REST), len(_AT_REST) + 1
_BEND_SIGMA, _MOST_BEND = 0.08, 0.3
_ZERO_SIGMA_PCT, _UNIT_ZERO_SIGMA_PCT, _KEY_GAIN_SIGMA = 1.8, 1.6, 0.05
_FILM_SIGMA, _JOB_SIGMA, _STOCK_SIGMA = 0.02, 0.05, 3.0
_LEAST_SIGMA_SHARE = 0.3
_ROUNDS, _NUDGE = 6, 1e-4


def fit_law(samples: Sequence[Sample]) -> UnitLaw:
    zones, stocks = len(samples[0].coverage), sorted({sample.stock for sample in samples})
    known = UnitLaw.usual(zones).with_guesses({c: pooled(samples, c) for c in _IN_MOTION})
    films = [_log_film(sample, samples) for sample in samples]

    # The unknowns: shared constants, zeros, key gains, each job's level, and each stock's.
    zeros, gains = slice(_SHARED, _SHARED + zones), slice(_SHARED + zones, _SHARED + 2 * zones)
    jobs = slice(gains.stop, gains.stop + len(samples))
    prior, sigma = np.zeros((2, jobs.stop + len(stocks)))
    prior[:_BEND], sigma[:_BEND] = np.array([PRIOR[constant] for constant in _AT_REST]).T
    sigma[_BEND], sigma[zeros], sigma[gains] = _BEND_SIGMA, _ZERO_SIGMA_PCT, _KEY_GAIN_SIGMA
    sigma[jobs], sigma[jobs.stop :] = _JOB_SIGMA, _STOCK_SIGMA

    def law_of(values: Floats) -> UnitLaw:
        own = {"key_zero_pct": values[zeros].tolist(), "log_key_gain": values[gains].tolist()}
        law = known.model_copy(update=own | {"bend": float(values[_BEND])})
        return law.with_guesses({c: (float(values[at]), 0) for at, c in enumerate(_AT_REST)})

    values = prior.copy()
    for round_ in range(_ROUNDS):
        nudged = [law_of(values + _NUDGE * (np.arange(len(values)) == at)) for at in range(_SHARED)]
        law, rows, misses = law_of(values), [], []
        for number, (sample, seen) in enumerate(zip(samples, films, strict=True)):
            response, flow = law.response(sample.coverage), law.flow(sample.keys_pct, sample.pace)
            film, row = np.maximum(response @ flow, 1e-6), np.zeros((zones, len(values)))
            for at, other in enumerate(nudged):
                moved = other.response(sample.coverage) if at < _BEND - 1 else response
                row[:, at] = (moved @ other.flow(sample.keys_pct, sample.pace) - film) / _NUDGE
            row[:, zeros] = -response * law.slope(sample.keys_pct, sample.pace) * (flow > 0)
            row[:, gains] = response * flow
            row /= film[:, None]
            levels = [jobs.start + number, jobs.stop + stocks.index(sample.stock)]
            row[:, levels] = 1
            rows.append(row[np.isfinite(seen)])
            misses.append((seen - np.log(film) - values[levels].sum())[np.isfinite(seen)])
        by_values, miss = np.vstack(rows), np.concatenate(misses)
        weights = (_huber(miss / _FILM_SIGMA) if round_ > 1 else 1) / _FILM_SIGMA**2
        covariance = np.diag(sigma**2)
        covariance[zeros, zeros] += _UNIT_ZERO_SIGMA_PCT**2
        # A new batch of ink shifts its jobs' level, and must not bend the law.
        covariance[jobs, jobs] /= _huber(values[jobs] / _JOB_SIGMA) ** 2
        pull = np.linalg.inv(covariance)
        precision = by_values.T * weights @ by_values + pull
        values += np.linalg.solve(
            precision, by_values.T @ (weights * miss) + pull @ (prior - values)
        )
        spill = _AT_REST.index(Constant.SPILL)
        values[spill] = np.clip(values[spill], *RANGES[Constant.SPILL])
        values[_BEND] = np.clip(values[_BEND], -_MOST_BEND, _MOST_BEND)
    left = np.maximum(np.linalg.inv(precision).diagonal() ** 0.5, _LEAST_SIGMA_SHARE * sigma)
    guesses = {c: (float(values[at]), float(left[at])) for at, c in enumerate(_AT_REST)}
    return law_of(values).with_guesses(guesses)


def _log_film(sample: Sample, samples: Sequence[Sample]) -> Floats:
    alike = [other for other in samples if other.stock == sample.stock]
    return sample.log_film(alike[-1].lesson.target_density, pooled(alike, Constant.LOG_EXPONENT)[0])


def _huber(sigmas: Floats) -> Floats:
    return np.asarray(1.5 / np.maximum(np.abs(sigmas), 1.5))
