"""What to expect of each unit on a new job: from learnt laws and recent jobs, or from a curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Literal

import numpy as np
from pydantic import Field, ValidationError

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.config.presets import Curve, Presets
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.firmware_bridge.press.inking.first_guess import PRIOR
from chromaloop.firmware_bridge.press.inking.ink_train import Constant, pace_of
from chromaloop.firmware_bridge.press.inking.unit_law import Guess, UnitLaw
from chromaloop.firmware_bridge.press.inking.unit_prior import LeftInk, UnitPrior
from chromaloop.firmware_bridge.press.learning.model_names import model_name
from chromaloop.firmware_bridge.press.learning.past_jobs import (
    PastJob,
    UnitSample,
    of_press,
    pooled,
    samples_of,
    since_last_change,
    stock_of,
)
from chromaloop.firmware_bridge.press.records import Priors
from chromaloop.firmware_bridge.station.journal.recorder import Record
from chromaloop.inference.preset.runtime import PresetForest

LAWS_FILE = "press.json"
_USUAL_CURVE: Curve = ((0, 8), (50, 72))  # an estimate: no maker publishes one
_USUAL_SWEEP_PCT = 50
# Of a unit's gain: with no curve, with the technician's, on a new paper or ink, and on a known one.
_USUAL_SIGMA, _CURVE_SIGMA, _NEW_STOCK_SIGMA, _LEVEL_SIGMA = 0.4, 0.17, 0.2, 0.04
_USUAL_ZERO_SIGMA_PCT, _LEARNT_ZERO_SIGMA_PCT = 2.0, 1.0
_DEMAND_PER_ERROR = 2.0  # neighbours smooth a zone's film, so its demand errs by more
# Units share these. A fitted law keeps its own spill and back-flow, which go with its key gains.
_IN_MOTION = (Constant.DELAY, Constant.LOG_STORAGE, Constant.CARRY_OVER)
_BY_DESIGN = (*_IN_MOTION, Constant.SPILL, Constant.LOG_BACKFLOW)
_LEVEL_JOBS, _HABIT_JOBS = 6, 3
_USUAL_PAPER_DENSITY = 0.07
_NEW_BATCH = 0.11  # earlier levels are ignored once a level is this far from them
# The share of the last job's water and warmth that the next one meets: later, and straight after.
_CARRIED_DRIFT, _WARM_CARRIED_DRIFT = 0.5, 0.9


class Laws(Record):
    format: Literal[1] = 1
    units: dict[int, UnitLaw] = Field(default_factory=dict)
    tested_on: int = 0  # the journal entry of the held-out job
    forests: tuple[str, ...] = ()  # those that improve on these laws


@dataclass(frozen=True)
class Knowledge:
    laws: Laws = field(default_factory=Laws)
    forest: PresetForest | None = None  # for the job's paper and inks

    @classmethod
    def load(cls, live: Mapping[str, Path], setup: PressSetup) -> "Knowledge":
        if not (path := live.get(LAWS_FILE)):
            return cls()
        try:
            laws = Laws.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            raise InputError(
                f"{path}: it is damaged, or too new. Undo it with `chromaloop rollback`."
            ) from None
        name = model_name("preset", setup)
        return cls(laws, PresetForest.load(live[name]) if name in laws.forests else None)


def priors_for(
    setup: PressSetup,
    presets: Presets,
    knowledge: Knowledge,
    jobs: Sequence[PastJob],
    last: PressSetup | None = None,
    untouched: Sequence[int] = (),
    left_ink: Mapping[int, LeftInk] | None = None,
    wiring_tests: Sequence[PastJob] = (),
) -> Priors:
    """Makes each unit's prior. `last` printed last, and left the `untouched` units' keys.

    `left_ink` is what it left on the rollers, if the press has not stood long since.
    """
    left = {(unit.index, unit.laydown): unit.coverage_pct for unit in (last.units if last else ())}
    by_unit, design = {}, of_press([*wiring_tests, *jobs], setup.zones, _BY_DESIGN)
    for unit in (unit for unit in setup.units if unit.coverage_pct is not None):
        before = left.get((unit.index, unit.laydown)) or ()
        is_same = (unit.index, unit.laydown) in left and last and last.zones == setup.zones
        ink = left_ink.get(unit.index) if left_ink and is_same and unit.index in untouched else None
        found = {
            "left": ink,
            "last_coverage": [pct / 100 for pct in before] if len(before) == setup.zones else None,
            "keys_are_last_jobs": unit.index in untouched,
        }
        is_warm = bool(
            ink and jobs and jobs[-1].setup == last and unit.index in jobs[-1].points.units
        )
        expected = prior(unit, setup, presets, knowledge, jobs, design, is_warm=is_warm)
        by_unit[unit.index] = expected.model_copy(update=found)
    if not jobs:
        return Priors(outlooks=by_unit)
    habits = jobs[-1].points.model_dump(include={"scan_interval", "sheets_per_hour", "count_step"})
    wait = max(job.points.first_scan_wait or 0 for job in jobs[-_HABIT_JOBS:])
    return Priors(outlooks=by_unit, first_scan_wait=wait or None, **habits)


def prior(
    unit: UnitSetup,
    setup: PressSetup,
    presets: Presets,
    knowledge: Knowledge,
    jobs: Sequence[PastJob],
    design: dict[Constant, Guess] | None = None,
    *,
    is_warm: bool = False,
) -> UnitPrior:
    """A unit `is_warm` if its water and warmth are still those of the last of the `jobs`."""
    coverage = np.array(unit.coverage_pct) / 100
    samples = since_last_change(samples_of(jobs, unit.index, setup.zones))
    guess = _from_curve(coverage, presets, unit.ink)
    # A curve's gain goes with its own back-flow, until a job has shown the gain.
    shared = {
        c: each for c, each in (design or {}).items() if samples or c != Constant.LOG_BACKFLOW
    }
    guess = guess.model_copy(update={"law": guess.law.with_guesses(shared)})
    if not samples:
        return guess
    changes: dict[str, object] = {"source": "learnt"}
    if (law := knowledge.laws.units.get(unit.index)) and len(law.key_zero_pct) == setup.zones:
        misses = knowledge.forest.misses(unit.ink, coverage) if knowledge.forest else 0 * coverage
        law = law.with_guesses({c: each for c, each in shared.items() if c in _IN_MOTION})
        guess = guess.model_copy(update={"law": law, "log_demand": (-misses).tolist()})
        if samples[-1].point.surprised and samples[-1].job.entry > knowledge.laws.tested_on:
            changes["note"] = f"Unit {unit.index + 1} has changed, and is being learnt anew."
        else:
            changes["zone_sigma"] = _DEMAND_PER_ERROR * law.error
            changes["key_zero_sigma_pct"] = _LEARNT_ZERO_SIGMA_PCT
    return _at_level(guess, unit, setup, samples, is_warm).model_copy(update=changes)


def _from_curve(coverage: Floats, presets: Presets, ink: str) -> UnitPrior:
    """A straight line through the curve gives gain and back-flow; its bends go to each zone."""
    own = presets.curve_for(ink)
    percent, keys = np.array(own or _USUAL_CURVE, float).T
    slope, at_none = np.polyfit(percent / 100, keys, 1)
    mean, sigma = PRIOR[Constant.LOG_BACKFLOW]
    backflow = np.clip(at_none / slope, np.exp(mean - 3 * sigma), np.exp(mean + 3 * sigma))
    per_demand = keys / (percent / 100 + backflow)
    wanted = np.interp(coverage, percent / 100, keys)
    wanted += slope * (coverage - coverage.clip(percent[0] / 100, percent[-1] / 100))
    bends = np.maximum(wanted, 1) / (coverage + backflow) / per_demand.mean()
    sweep = pace_of(presets.sweep_pct if own else _USUAL_SWEEP_PCT, None)[0]
    level = -np.log(per_demand.mean()) - sweep, _CURVE_SIGMA if own else _USUAL_SIGMA
    guesses = {Constant.LOG_GAIN: level, Constant.LOG_BACKFLOW: (np.log(backflow), sigma)}
    law = UnitLaw.usual(len(coverage)).with_guesses(guesses)
    return UnitPrior(
        source="curve" if own else "usual",
        law=law,
        log_demand=np.log(bends).tolist(),
        zone_sigma=law.error,
        key_zero_sigma_pct=_USUAL_ZERO_SIGMA_PCT,
    )


def _at_level(
    guess: UnitPrior,
    unit: UnitSetup,
    setup: PressSetup,
    samples: Sequence[UnitSample],
    is_warm: bool,
) -> UnitPrior:
    """The gain for this ink and paper, from the last jobs on them and the very last on the unit."""
    law, last = guess.law, samples[-1]
    own = [sample for sample in samples if sample.stock == stock_of(unit, setup)]
    lasts = _levels(law, [sample for sample in samples if sample.stock == last.stock])
    levels = _levels(law, own) if own and last not in own else lasts
    carried = _WARM_CARRIED_DRIFT if is_warm else _CARRIED_DRIFT
    level = fmean(levels) + carried * (lasts[-1] - fmean(lasts))
    sigma = float(np.hypot(_LEVEL_SIGMA if own else _NEW_STOCK_SIGMA, law.error / len(levels)))
    exponent = pooled(own, Constant.LOG_EXPONENT)
    law = law.with_guesses({Constant.LOG_GAIN: (level, sigma), Constant.LOG_EXPONENT: exponent})
    if not own:
        return guess.model_copy(update={"law": law})
    reference = own[-1].point.target_density
    film = max(_wanted_density(unit, own) / reference, 0.1) ** np.exp(-exponent[0])
    note = None
    if len(levels) == 1 and len(own) > 2:
        note = f"{unit.name} took another amount of ink on its last job, as a new batch would."
    fields = {"law": law, "reference_density": reference, "film": float(film), "note": note}
    return guess.model_copy(update=fields)


def _wanted_density(unit: UnitSetup, own: Sequence[UnitSample]) -> float:
    """Above paper. Only a scan can tell a colour aim's, so it is taken from an earlier job."""
    bare = own[-1].point.bare_density
    if unit.density:
        return unit.density + (unit.dry_back_density or 0) - bare
    aimed = [sample for sample in own if not sample.spec.density]
    if alike := [sample for sample in aimed if sample.spec.aim_lab == unit.aim_lab] or aimed:
        return alike[-1].point.target_density
    return fmean(unit.density_window) - _USUAL_PAPER_DENSITY


def _levels(law: UnitLaw, alike: Sequence[UnitSample]) -> list[float]:
    """The gain on each recent job of one stock, since it last jumped."""
    levels: list[float] = []
    for sample in alike[-_LEVEL_JOBS:]:
        level = float(np.nanmedian(sample.among(alike).misses(law)))
        if levels and abs(level - fmean(levels)) > _NEW_BATCH + 2 * law.error:
            levels = []
        levels.append(level)
    return [level + law.guess(Constant.LOG_GAIN)[0] for level in levels]
