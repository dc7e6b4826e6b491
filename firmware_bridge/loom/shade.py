"""Predicts, ranks and grades cloth, and advises on a failed grade. Pure, so replay agrees."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.config.loom import Tolerance
from chromaloop.firmware_bridge.loom.forecast import Forecast, Prediction, knows, model_for
from chromaloop.firmware_bridge.loom.grading import Shades, differences, grade_pairs
from chromaloop.firmware_bridge.loom.lot import Construction, Swatch, on_warp
from chromaloop.firmware_bridge.loom.yarns import Colour, Value, Yarn
from chromaloop.inference.cloth.law import weft_colour
from chromaloop.inference.cloth.layout import WARP, WEAVES
from chromaloop.inference.cloth.matching import Lab, match_yarn
from chromaloop.inference.runtime import Model

MOST_LISTED = 10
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


class Ranking(Value):
    options: list[Option]  # nearest first, each weft and weave at its best density
    reachable: bool | None  # None if the uncalibrated law finds nothing: it cannot rule it out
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
        best = options[0]
        is_within = best.difference <= self._tolerance.limit
        verdict = [] if is_within else [self._out_of_reach(best)]
        note = " ".join([*verdict, *self._cautions(best, problem.swatches)])
        reachable = is_within if is_within or best.prediction.calibrated else None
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
        else:
            problem = problem._replace(picks_range=(current.picks, current.picks))
        return self._weft(problem)

    def identify(
        self, cloth: Colour, current: Construction, stock: Sequence[Yarn]
    ) -> list[tuple[Yarn, float]]:
        """Yarns by their CIEDE2000 from the weft that the cloth implies, if woven as `current`."""
        if not stock:
            raise InputError("there are no yarns to choose from. Add some to the stock.")
        warp, share, reed = current.warp.colour.lab, current.warp_share, current.reed
        if model := model_for(self._yarn_model, current):
            weft: Lab | Floats = match_yarn(
                model,
                cloth.lab,
                {yarn.id: yarn.colour.lab for yarn in stock},
                warp=warp if WARP[0] in model.card.input_columns else None,
                warp_share=share,
                reed=reed,
                picks=current.picks,
            ).lab
        else:
            weft = weft_colour(cloth.lab, warp, share, reed, current.picks)
        differences = ciede2000(np.array(weft), np.array([yarn.colour.lab for yarn in stock]))
        pairs = zip(stock, differences.tolist(), strict=True)
        return sorted(pairs, key=lambda pair: pair[1])[:MOST_LISTED]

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
        if not ranking.reachable:
            is_sure = ranking.reachable is not None
            return Advice(construction=None, reason=ranking.note, unreachable=is_sure)
        best = ranking.options[0]
        reason = (
            f"Pick density cannot reach the target with weft {current.weft.id}. Change to weft "
            f"{best.construction.weft.id} and measure a swatch: it is predicted to reach "
            f"{self._formula} {best.difference:.2f} at {best.construction.picks:g} picks/cm."
        )
        # The density stays until swatches of the new weft show what it does.
        cloth = best.construction.at(current.picks)
        return Advice(construction=cloth, reason=f"{reason} {ranking.note}".strip())

    def _nearest(self, problem: ShadeProblem, cloths: Sequence[Construction]) -> list[Option]:
        """The nearest few cloths in order, each at its best density."""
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
        best: dict[tuple[str, str | None], int] = {}
        for row in np.argsort(differences, kind="stable").tolist():
            best.setdefault((tried[row].weft.id, tried[row].weave), row)
            if len(best) == MOST_LISTED:
                break
        return [
            Option(
                construction=tried[row],
                prediction=forecast.prediction(row),
                difference=float(differences[row]),
            )
            for row in best.values()
        ]

    def _sees_density(self, cloth: Construction, swatches: Sequence[Swatch]) -> bool:
        return knows(model_for(self._model, cloth), "picks") or len(_by_picks(cloth, swatches)) > 1

    def _differences(self, target: Colour, labs: Sequence[Lab] | Floats) -> Floats:
        return differences(np.array(target.lab), np.array(labs), self._tolerance)

    def _out_of_reach(self, best: Option) -> str:
        cloth, limit = best.construction, self._tolerance.limit
        nearest = (
            f"The nearest is {cloth.weft.id} at {cloth.picks:g} picks/cm, with a predicted "
            f"{self._formula} of {best.difference:.2f} against a limit of {limit:g}."
        )
        if best.prediction.calibrated:
            return f"The target is unreachable on this warp with the stocked wefts. {nearest}"
        return (
            f"It is not known whether the target can be reached. {nearest} "
            "The real cloth may differ by several units, so weave a swatch and measure it."
        )

    def _cautions(self, best: Option, swatches: Sequence[Swatch]) -> Iterable[str]:
        if not best.prediction.calibrated:
            why = "The model knows only cloths of one yarn" if self._model else "There is no model"
            yield f"{why}, so this comes from the uncalibrated law and has no error bound."
        elif not best.prediction.in_domain:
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
