"""Predicts, ranks and grades cloth, and advises on a failed grade. Pure, so replay agrees."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.loom import Tolerance
from chromaloop.firmware_bridge.loom.colour.forecast import (
    MOST_LISTED,
    Forecast,
    Prediction,
    knows,
    model_for,
)
from chromaloop.firmware_bridge.loom.colour.identify import Identified, identify_weft
from chromaloop.firmware_bridge.loom.colour.lot import Construction, Swatch, on_warp
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Value, Yarn
from chromaloop.firmware_bridge.loom.grading import Shades, differences, grade_pairs
from chromaloop.inference.cloth.layout import WEAVES
from chromaloop.inference.cloth.matching import Lab
from chromaloop.inference.runtime import Model

_DENSITIES_TRIED = 25
_DOUBT = 0.5  # a density not yet woven may gain this much more than is predicted

PicksRange = tuple[float, float]


class ShadeProblem(NamedTuple):
    """A target, the cloth on the loom, what may be changed, and what has been measured."""

    target: Colour
    current: Construction
    stock: Sequence[Yarn]
    picks_range: PicksRange
    swatches: Sequence[Swatch] = ()


class Option(Value):
    construction: Construction
    prediction: Prediction
    difference: float  # from the target, by the job's formula
    outside_training: bool = False  # of the model, and no swatch of it has been measured


class Ranking(Value):
    options: list[Option]  # surest match first, each weft and weave at its best density
    reachable: bool | None  # None if only the law, or a model outside its training, says so
    note: str


class Grade(Value):
    difference: float
    passed: bool
    shade_code: str
    metamerism: float | None  # None unless target and cloth both have spectra


class Advice(Value):
    construction: Construction | None  # the proposal, if there is one
    reason: str
    trial_picks: float | None = None  # the density of the swatch to weave next
    unreachable: bool = False


class ShadeModel:
    """Predicts a cloth's shade, corrected by one lot's swatches in the order measured."""

    def __init__(
        self,
        model: Model | None,
        yarn_model: Model | None,
        conditions: Conditions,
        tolerance: Tolerance,
    ) -> None:
        self._model, self._yarn_model = model, yarn_model
        self._conditions, self._tolerance = conditions, tolerance
        self._formula = f"CMC({tolerance.lc})" if tolerance.formula == "CMC" else "CIEDE2000"

    def predict(self, construction: Construction, swatches: Sequence[Swatch] = ()) -> Prediction:
        return Forecast(self._model, [construction], swatches).prediction(0)

    def rank(self, problem: ShadeProblem, weaves: Iterable[str] = ()) -> Ranking:
        """Wefts for the warp on the loom, in the named `weaves` or else in the current one."""
        current = problem.current
        wefts = {yarn.id: yarn for yarn in (*problem.stock, current.weft)}.values()
        named: list[tuple[str | None, float]] = [(name, WEAVES[name]) for name in weaves]
        cloths = [
            current.model_copy(update={"weft": weft, "weave": weave, "warp_share": share})
            for weft in wefts
            for weave, share in named or [(current.weave, current.warp_share)]
        ]
        options = self._nearest(problem, cloths)
        passing, limit = self._passing(options), self._tolerance.limit
        best = passing or min(options, key=lambda each: each.difference)
        if passing:
            reachable = None if best.outside_training else True
            verdict = [self._only_untrained(best)] if best.outside_training else []
        else:
            could_pass = best.difference - (best.prediction.error_bound or 0) <= limit
            is_sure = best.prediction.calibrated and not (best.outside_training and could_pass)
            reachable = False if is_sure else None
            verdict = [self._out_of_reach(best, is_sure, problem.swatches)]
        note = " ".join([*verdict, *self._cautions(best, problem.swatches)])
        return Ranking(options=options, reachable=reachable, note=note)

    def grade(self, target: Colour, cloth: Colour) -> Grade:
        standard, sample = (Shades(np.array([each.lab]), each.spectra) for each in (target, cloth))
        [graded] = grade_pairs(standard, sample, self._conditions, self._tolerance)
        return Grade(**graded._asdict())

    def propose(self, problem: ShadeProblem, max_step: float) -> Advice:
        """One change at a time: the pick density if that can reach the target, else the weft."""
        target, current, _, picks_range, swatches = problem
        measured = _by_picks(current, swatches)
        if current.picks not in measured:
            return Advice(construction=None, reason="Measure a swatch of this cloth first.")
        if self.grade(target, measured[current.picks]).passed:
            return Advice(construction=None, reason="The cloth is in shade. Change nothing.")
        if steps := _steps(current.picks, picks_range, max_step):
            if len(measured) == 1:
                return self._trial(problem, steps)
            best = self._nearest(problem, [current])[0]
            nearest_woven = self._differences(target, [c.lab for c in measured.values()]).min()
            doubt = _DOUBT * max(nearest_woven - best.difference, 0)
            if best.difference - doubt <= self._tolerance.limit:
                return self._density(problem, best, steps)
        elif not picks_range[0] <= current.picks <= picks_range[1]:
            reason = "Weave a swatch at {:g} to {:g} picks/cm, as the job allows, and measure it."
            return Advice(construction=None, reason=reason.format(*picks_range))
        else:
            problem = problem._replace(picks_range=(current.picks, current.picks))
        return self._weft(problem)

    def identify(
        self,
        cloth: Colour,
        current: Construction,
        stock: Sequence[Yarn],
        swatches: Sequence[Swatch] = (),
    ) -> Identified:
        return identify_weft((self._model, self._yarn_model), cloth, current, stock, swatches)

    def _passing(self, options: Iterable[Option]) -> Option | None:
        return next((each for each in options if each.difference <= self._tolerance.limit), None)

    def _trial(self, problem: ShadeProblem, steps: list[float]) -> Advice:
        """A long step, as it shows the effect best, the way that should come nearer."""
        target, current, _, _, swatches = problem
        longest = max(abs(step - current.picks) for step in steps)
        ends = [end for end in (steps[0], steps[-1]) if abs(end - current.picks) >= longest / 4]
        model = self._model if knows(self._model, "picks") else None
        labs = Forecast(model, [current.at(end) for end in ends], swatches).labs
        picks = ends[self._differences(target, labs).argmin()]
        reason = (
            "A change of pick density needs swatches at two densities. "
            f"Weave a trial at {picks:g} picks/cm, and measure it."
        )
        return Advice(construction=None, reason=reason, trial_picks=picks)

    def _density(self, problem: ShadeProblem, best: Option, steps: list[float]) -> Advice:
        target, current, _, _, swatches = problem
        goal = best.construction.picks
        cloth = current.at(min(steps, key=lambda step: abs(step - goal)))
        difference = self._differences(target, Forecast(self._model, [cloth], swatches).labs)[0]
        reason = (
            f"Change from {current.picks:g} to {cloth.picks:g} picks/cm, "
            f"for a predicted {self._formula} of {difference:.2f}."
        )
        if cloth.picks != goal:
            reason += f" That is one step towards {goal:g}, where it is {best.difference:.2f}."
        return Advice(construction=cloth, reason=reason)

    def _weft(self, problem: ShadeProblem) -> Advice:
        ranking, current = self.rank(problem), problem.current
        if not (best := self._passing(ranking.options)):
            is_sure = ranking.reachable is not None
            return Advice(construction=None, reason=ranking.note, unreachable=is_sure)
        reason = (
            f"Pick density cannot reach the target with weft {current.weft.id}. Change to weft "
            f"{best.construction.weft.id} and measure a swatch: it is predicted to reach "
            f"{self._formula} {best.difference:.2f} at {best.construction.picks:g} picks/cm."
        )
        # The density stays until swatches of the new weft show what it does.
        cloth = best.construction.at(current.picks)
        return Advice(construction=cloth, reason=f"{reason} {ranking.note}".strip())

    def _nearest(self, problem: ShadeProblem, cloths: Sequence[Construction]) -> list[Option]:
        """The best few cloths, each at its best density.

        Those that pass within the model's training come first. The rest of the order is by
        difference plus error bound, which is the most by which the woven cloth should miss.
        """
        target, _, _, (low, high), swatches = problem
        present = min(max(cloths[0].picks, low), high)
        spread = np.linspace(low, high, _DENSITIES_TRIED).round(1).clip(low, high).tolist()
        # A tie goes to the least change.
        levels = sorted({present, *spread}, key=lambda level: (abs(level - present), level))
        tried = [
            cloth.at(level)
            for cloth in cloths
            for level in (levels if self._sees_density(cloth, swatches) else [present])
        ]
        forecast = Forecast(self._model, tried, swatches)
        differences = self._differences(target, forecast.labs)
        is_outside = [forecast.is_outside_training(row) for row in range(len(tried))]
        is_unsure = (differences > self._tolerance.limit) | is_outside
        best: dict[tuple[str, str | None], int] = {}
        for row in np.lexsort((differences, is_unsure)).tolist():
            best.setdefault((tried[row].weft.id, tried[row].weave), row)
        worst_miss = {row: differences[row] + forecast.bound(row) for row in best.values()}
        rows = sorted(worst_miss, key=lambda row: (is_unsure[row], worst_miss[row]))
        # However wide its bound, the nearest is worth a swatch.
        nearest = min(rows, key=lambda row: differences[row])
        if nearest in rows[MOST_LISTED:]:
            rows[MOST_LISTED - 1] = nearest
        return [
            Option(
                construction=tried[row],
                prediction=forecast.prediction(row),
                difference=float(differences[row]),
                outside_training=is_outside[row],
            )
            for row in rows[:MOST_LISTED]
        ]

    def _sees_density(self, cloth: Construction, swatches: Sequence[Swatch]) -> bool:
        return knows(model_for(self._model, cloth), "picks") or len(_by_picks(cloth, swatches)) > 1

    def _differences(self, target: Colour, labs: Sequence[Lab] | Floats) -> Floats:
        return differences(np.array(target.lab), np.array(labs), self._tolerance)

    def _only_untrained(self, best: Option) -> str:
        cloth = best.construction
        weave = f" in {cloth.weave.replace('_', ' ')}" if cloth.weave else ""
        return (
            "It is not known whether the target can be reached: no cloth within the model's "
            f"training is predicted to pass. Weave a swatch of {cloth.weft.id}{weave} at "
            f"{cloth.picks:g} picks/cm, and measure it."
        )

    def _out_of_reach(self, best: Option, is_sure: bool, swatches: Sequence[Swatch]) -> str:
        cloth, limit = best.construction, self._tolerance.limit
        nearest = (
            f"The nearest is {cloth.weft.id} at {cloth.picks:g} picks/cm, with a predicted "
            f"{self._formula} of {best.difference:.2f} against a limit of {limit:g}."
        )
        if is_sure:
            return f"The target is unreachable on this warp with the stocked wefts. {nearest}"
        advice = "The real cloth may differ by several units, so weave a swatch and measure it."
        if cloth.picks in _by_picks(cloth, swatches):
            advice = "That one has been measured, so try another weave or weft."
        return f"It is not known whether the target can be reached. {nearest} {advice}"

    def _cautions(self, best: Option, swatches: Sequence[Swatch]) -> Iterable[str]:
        if not best.prediction.calibrated:
            why = "The model knows only cloths of one yarn" if self._model else "There is no model"
            yield f"{why}, so this comes from the uncalibrated law and has no error bound."
        elif best.outside_training:
            yield "This cloth is unlike those that the model was trained on."
        if not self._sees_density(best.construction, swatches):
            yield "The model was trained without pick densities, so no other density was tried."


def _by_picks(cloth: Construction, swatches: Sequence[Swatch]) -> dict[float, Colour]:
    """What this cloth measured at each pick density woven."""
    alike = [swatch for swatch in swatches if swatch.construction.is_like(cloth)]
    return {swatch.construction.picks: swatch.colour for swatch in on_warp(alike, cloth.warp)}


def _steps(picks: float, picks_range: PicksRange, max_step: float) -> list[float]:
    """The other densities, in tenths and ascending, that both limits allow next."""
    low, high = max(picks_range[0], picks - max_step), min(picks_range[1], picks + max_step)
    tenths = (n / 10 for n in range(math.floor(low * 10), math.ceil(high * 10) + 1))
    return [step for step in tenths if low <= step <= high and 0 < abs(step - picks) <= max_step]
