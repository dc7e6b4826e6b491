"""The keys at which a form came to rest when it was last printed, as its next preset."""

from itertools import islice

import numpy as np

from chromaloop.config.inks import find_ink
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.firmware_bridge.press.inking.ink_train import Constant, pace_of
from chromaloop.firmware_bridge.press.inking.unit_prior import SettledKeys, UnitPrior
from chromaloop.firmware_bridge.press.jobs.past_runs import LastRun, runs_of_job
from chromaloop.firmware_bridge.press.learning.past_jobs import UnitSample, read_job, samples_of
from chromaloop.firmware_bridge.press.scans.sheet import counted_zones
from chromaloop.firmware_bridge.station.journal.entries import Journal

_MOST_RUNS = 20
_NEW_BATCH_SIGMA = 0.1  # of the unit's gain
_SAME_UNIT_SIGMA = 0.04  # of a zone's film
_FIT_ROUNDS, _MOST_LOG_DEMAND = 8, 0.7


def with_settled_keys(
    priors: dict[int, UnitPrior], setup: PressSetup, journal: Journal, job: str
) -> dict[int, UnitPrior]:
    """Bases each prior on that job's keys, where it printed the same ink from the same form."""
    found: dict[int, UnitPrior] = {}
    last = None
    for run in islice(runs_of_job(journal, job), _MOST_RUNS):
        if not (past := read_job(journal, run.start, run.first, run.end)):
            last = last or (run if run.adjustments.ok_sheet else None)
            continue
        last = last or run
        for unit in setup.units:
            if unit.index in found or not (old := same_form(unit, past.setup)):
                continue
            if job == setup.job_name and (old.aim_lab, old.density) != (unit.aim_lab, unit.density):
                continue  # the job has been given another aim since
            for sample in samples_of([past], old.index, setup.zones):
                wanted = _held_density(sample, last, is_nudged=job == setup.job_name)
                found[unit.index] = _resting_at(priors[unit.index], unit, sample, wanted)
        if len(found) == len(priors):
            break
    return priors | found


def same_form(unit: UnitSetup, before: PressSetup) -> UnitSetup | None:
    """The unit that printed this one's ink and coverage on an earlier job, at best itself."""
    alike = (old for old in before.units if find_ink(old.laydown, [unit.laydown]))
    forms = (old for old in alike if old.coverage_pct == unit.coverage_pct)
    nearest = min(forms, key=lambda old: old.index != unit.index, default=None)
    return nearest if unit.coverage_pct else None


def _held_density(sample: UnitSample, last: LastRun, *, is_nudged: bool) -> float:
    """The density above paper at which the job was held in the end. Reprints leave out nudges."""
    point, index = sample.point, sample.spec.index
    if same_form(sample.spec, last.start.setup) != sample.spec:
        return point.target_density
    ok_sheet, nudge = last.adjustments.ok_sheet, last.adjustments.nudges.get(index, 0.0)
    nudge *= is_nudged
    if not (ok_sheet and index in ok_sheet.density):
        dry_back = last.adjustments.dry_back.get(sample.spec.name, sample.spec.dry_back_density)
        return point.target_density + nudge + (0 if sample.spec.is_signed else dry_back or 0)
    zones = np.array(ok_sheet.density[index])[counted_zones(sample.spec, sample.job.setup)]
    return float(zones.mean()) + nudge - point.bare_density


def _resting_at(prior: UnitPrior, unit: UnitSetup, sample: UnitSample, density: float) -> UnitPrior:
    """Bends a prior until the sample's keys give the sample's film, which is 1 at `density`."""
    point, law = sample.point, prior.law
    keys_pct, pace = (
        np.array(point.keys_pct),
        pace_of(point.sweep_pct, sample.job.points.sheets_per_hour),
    )
    steady = np.maximum(np.array(point.steady_density, float), 0.05)
    log_film = np.log(steady / density) * np.exp(-law.guess(Constant.LOG_EXPONENT)[0])
    known = np.isfinite(log_film) & counted_zones(sample.spec, sample.job.setup)
    for _ in range(_FIT_ROUNDS):
        expected = np.log(prior.steady_film(sample.coverage, keys_pct, pace))
        level = float(np.median((expected - log_film)[known]))
        log_demand = prior.log_demand + np.where(known, expected - log_film - level, 0)
        gain = prior.law.guess(Constant.LOG_GAIN)[0] - level, _NEW_BATCH_SIGMA
        fitted = {
            "law": prior.law.with_guesses({Constant.LOG_GAIN: gain}),
            "log_demand": log_demand.clip(-_MOST_LOG_DEMAND, _MOST_LOG_DEMAND).tolist(),
        }
        prior = prior.model_copy(update=fitted)
    flow = prior.law.flow(keys_pct, pace) * np.exp(-np.median(log_film[known]))
    keys_pct = np.where(flow > 0, prior.law.keys_for(flow, pace), keys_pct)
    is_same_unit = unit.index == sample.spec.index
    settled = SettledKeys(
        job=sample.job.setup.job_name,
        keys_pct=keys_pct.round(2).tolist(),
        sweep_pct=point.sweep_pct,
    )
    changes = {
        "source": "learnt",
        "settled": settled,
        "zone_sigma": _SAME_UNIT_SIGMA if is_same_unit else prior.zone_sigma + _SAME_UNIT_SIGMA,
        "reference_density": density,
        "film": 1.0,
        "note": None,
    }
    return prior.model_copy(update=changes)
