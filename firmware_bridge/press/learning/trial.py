"""Learns from all jobs but the last, and keeps the result only if it does better on that one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import ConfigDict

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.presets import Presets
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.inking.ink_train import Constant
from chromaloop.firmware_bridge.press.inking.unit_law import UnitLaw
from chromaloop.firmware_bridge.press.learning.fit import fit_law
from chromaloop.firmware_bridge.press.learning.model_names import model_name
from chromaloop.firmware_bridge.press.learning.past_jobs import (
    PastJob,
    UnitSample,
    samples_of,
    since_last_change,
)
from chromaloop.firmware_bridge.press.learning.priors import (
    LAWS_FILE,
    Knowledge,
    Laws,
    prior,
)
from chromaloop.firmware_bridge.station.journal.recorder import Record
from chromaloop.inference.preset.runtime import PlateMisses, PresetForest

_FOREST_JOBS = 4
_LEAST_ERROR = 0.015
_LARGEST_MISS = 0.3  # one ruined zone must not decide

_Misses = dict[int, Floats]  # by unit
TrainForest = Callable[[Sequence[PlateMisses], Conditions], bytes]


class Fitted(Record):
    """Models that have yet to be tested."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    laws: dict[int, UnitLaw]
    forest: bytes | None = None


Fit = Callable[[Sequence[PastJob], PressSetup], Fitted]


@dataclass(frozen=True)
class Trial:
    files: dict[str, bytes]  # to go live; none if the current models did as well
    report: str


def fit_presets(seen: Sequence[PastJob], setup: PressSetup, train_forest: TrainForest) -> Fitted:
    """Fits what a job with this setup is to test. It needs nothing else of that job."""
    samples, name = _samples(seen, setup), model_name("preset", setup)
    laws = {index: fit_law(each) for index, each in samples.items()}
    alike = [
        s for each in samples.values() for s in each if model_name("preset", s.job.setup) == name
    ]
    if len({sample.job for sample in alike}) < _FOREST_JOBS:
        return Fitted(laws=laws)
    plates = [_plate(sample, laws[sample.spec.index], alike) for sample in alike]
    return Fitted(laws=laws, forest=train_forest(plates, setup.conditions))


def try_learning(jobs: Sequence[PastJob], current: Knowledge, presets: Presets, fit: Fit) -> Trial:
    if len(jobs) < 2:
        return Trial({}, "Presets are learnt from two finished jobs with coverage, or more.")
    *seen, held_out = jobs
    samples, name = _samples(seen, held_out.setup), model_name("preset", held_out.setup)
    for index, point in held_out.points.units.items():
        if point.surprised and index in samples and not samples[index][-1].point.surprised:
            return Trial({}, f"Unit {index + 1} was not as learnt. The next job will tell why.")
    fitted = fit(seen, held_out.setup)
    others = tuple(other for other in current.laws.forests if other != name)
    best, files = Knowledge(laws := Laws(units=fitted.laws, forests=others)), {}
    misses = _held_out_misses(best, presets, jobs)
    if fitted.forest:
        wooded = replace(best, forest=PresetForest.from_bytes(fitted.forest))
        if _error(with_forest := _held_out_misses(wooded, presets, jobs)) < _error(misses):
            misses, files = with_forest, {name: fitted.forest}
    old, new = _error(_held_out_misses(current, presets, jobs)), _error(misses)
    scores = f"on the last job, zones are missed by {new:.1%} of their ink, against {old:.1%}."
    learnt = f"Presets from {len(seen)} job{'s' * (len(seen) > 1)}"
    if not new < old:
        return Trial({}, f"{learnt} are set aside: {scores}")
    # One job says little of one unit, so its error is pooled with that of the others.
    errors = {i: math.hypot(new, _error({i: each})) / math.sqrt(2) for i, each in misses.items()}
    units = {
        index: law.model_copy(update={"error": max(errors.get(index, new), _LEAST_ERROR)})
        for index, law in laws.units.items()
    }
    laws = Laws(units=units, tested_on=held_out.entry, forests=(*laws.forests, *files))
    return Trial(
        files | {LAWS_FILE: laws.model_dump_json().encode()}, f"{learnt} go live: {scores}"
    )


def _samples(seen: Sequence[PastJob], setup: PressSetup) -> dict[int, list[UnitSample]]:
    return {
        index: found
        for index in range(setup.press_units)
        if (found := since_last_change(samples_of(seen, index, setup.zones)))
    }


def _plate(sample: UnitSample, law: UnitLaw, samples: Sequence[UnitSample]) -> PlateMisses:
    misses = sample.among(samples).misses(law)
    return PlateMisses(sample.spec.ink, sample.coverage, misses - np.nanmedian(misses))


def _held_out_misses(knowledge: Knowledge, presets: Presets, jobs: Sequence[PastJob]) -> _Misses:
    """The errors of film on the held-out job, apart from each unit's level, which drifts."""
    *seen, held_out = jobs
    setup, parts = held_out.setup, {}
    for unit in setup.units:
        for sample in samples_of([held_out], unit.index, setup.zones):
            expected = prior(unit, setup, presets, knowledge, seen)
            exponent = expected.law.guess(Constant.LOG_EXPONENT)[0]
            settled = sample.settled(sample.point.target_density, exponent)
            misses = settled.misses(expected.law, np.array(expected.log_demand))
            parts[unit.index] = misses - np.nanmedian(misses)
    return parts


def _error(by_unit: _Misses) -> float:
    misses = np.concatenate(list(by_unit.values()))
    return float(np.nanmean(misses.clip(-_LARGEST_MISS, _LARGEST_MISS) ** 2) ** 0.5)
