"""The formula that gives a wanted colour, with the fewest ingredients."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.difference import ciede2000, local_metric
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.inference.card import ModelCard
from chromaloop.inference.mixture.bases import has_only_ladders
from chromaloop.inference.mixture.formulas import ANY_DOSING, OPEN, Dosing, Limits, Sets, Span
from chromaloop.inference.runtime import Answer, Model

_OUTSIDE_COST = 1e3  # any formula that the model knows is better than one that it does not
_SHORT_COST = 1e6
_WORTHWHILE_DE = 0.05  # the least gain that justifies one more ingredient, or awkward digits
_ALWAYS_TRIED = 4  # ingredients: three for the colour, and one to fill the total
_SETS_PER_SIZE = 300  # beyond so many, only the most promising sets grow by an ingredient
_DRAWS, _STEPS, _JITTERS = 32, 12, 3
_PROBE = 0.12  # of an amount: wide, to see the slope through the forest's small steps
_DAMPINGS = np.array([0.01, 0.3, 3.0, 30.0])
_DIGITS = 4, 3  # the fewest that cost little
_ROUNDINGS = 48  # tried for each set, when amounts come in steps
_METAMERISM_BAND = 0.5  # CIEDE2000: finer differences are within the law's own error

Predictor = Callable[[Floats], Answer]  # from a model's rows
Metamerism = Callable[[Floats], Floats]  # likewise


@dataclass(frozen=True)
class Formula:
    amounts: dict[str, float]  # of the ingredients that it uses
    lab: tuple[float, float, float]  # as predicted
    de00: float  # from that to the target
    error_bound: float  # the real colour may be this much further off
    in_domain: bool
    reached: bool  # within the tolerance, and in the domain
    metamerism: float | None = None  # None unless the target and the training table had spectra
    cost: float | None = None


@dataclass(frozen=True)
class MixtureMatch:
    formulas: list[Formula]  # the best first
    settings: dict[str, float]
    reached: bool  # if not, the formulas are the nearest that were found


@dataclass(frozen=True, eq=False)
class Goal:
    lab: Floats
    tolerance_de: float = 1.0
    max_ingredients: int | None = None  # None for as many as in training, if the limits allow
    alternatives: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        if self.lab.shape != (3,) or not np.isfinite(self.lab).all():
            raise InputError("the target is not a colour. Give three numbers: L, a and b.")
        if not (0 < self.tolerance_de < _OUTSIDE_COST and self.alternatives > 0):
            raise InputError(
                "the tolerance or the number of alternatives is unusable. Try 1 and 5."
            )


def match_formula(
    model: Model,
    target_lab: ArrayLike,
    limits: Mapping[str, Span] | None = None,
    total: Span = OPEN,
    settings: Mapping[str, float] | None = None,
    tolerance_de: float = 1.0,
    max_ingredients: int | None = None,
    alternatives: int = 5,
    seed: int = 0,
    dosing: Dosing = ANY_DOSING,
    metamerism: Metamerism | None = None,
) -> MixtureMatch:
    """Finds formulas for a colour.

    Amounts and their total stay within their range in training, unless another is given: a limit
    of (0, 0) bars an ingredient, and one that starts above 0 requires it. Settings stay fixed.
    """
    allowed = Limits.of(model.card, limits, total, settings, dosing)
    goal = Goal(np.asarray(target_lab, float), tolerance_de, max_ingredients, alternatives, seed)
    formulas = best_formulas(model.card, model.predict, allowed, goal, metamerism)
    return MixtureMatch(formulas, named_settings(model.card, allowed), formulas[0].reached)


def named_settings(card: ModelCard, limits: Limits) -> dict[str, float]:
    return dict(zip(card.details["settings"], limits.settings.tolist(), strict=True))


def best_formulas(
    card: ModelCard, predict: Predictor, limits: Limits, goal: Goal, metamerism: Metamerism | None
) -> list[Formula]:
    """Those that reach the goal rank by metamerism, cost, fewest ingredients, then CIEDE2000."""
    # Ladders are measured in order to mix, though every mixture is outside their domain.
    is_ladders = has_only_ladders(card)
    rng = np.random.default_rng(goal.seed)
    search = _Search(predict, limits, goal.lab, rng, 0.0 if is_ladders else _OUTSIDE_COST)
    is_by_size = metamerism is None and limits.unit_costs is None
    amounts, misses = _best_of_each_set(
        search,
        goal,
        math.inf if is_ladders else card.details.get("most_ingredients", math.inf),
        goal.alternatives if is_by_size else math.inf,
    )
    if not len(amounts):
        few = f" of {goal.max_ingredients} ingredients or fewer" if goal.max_ingredients else ""
        raise InputError(
            f"no formula{few} keeps to the limits, the doses and the total. "
            "Allow more ingredients or finer doses, or widen the limits."
        )
    indices = None if metamerism is None else metamerism(limits.inputs(amounts))
    costs = None if limits.unit_costs is None else amounts @ limits.unit_costs
    bands = None if indices is None else indices // _METAMERISM_BAND
    rows = _ranked(amounts > 0, misses, goal, [key for key in (costs, bands) if key is not None])
    answer, names = predict(limits.inputs(amounts[rows])), card.details["ingredients"]
    return [
        Formula(
            amounts={name: x for name, x in zip(names, amounts[row].tolist(), strict=True) if x},
            lab=tuple(lab.tolist()),
            de00=float(de00),
            error_bound=float(bound[0]),
            in_domain=bool(in_domain),
            reached=bool(in_domain and de00 <= goal.tolerance_de),
            metamerism=None if indices is None else float(indices[row]),
            cost=None if costs is None else float(costs[row]),
        )
        for row, de00, lab, bound, in_domain in zip(
            rows, ciede2000(goal.lab, answer.outputs), *answer, strict=True
        )
    ]


@dataclass(frozen=True, eq=False)
class _Search:
    """Damped Gauss-Newton on the logarithms of the amounts, for many sets of one size at once."""

    predict: Predictor
    limits: Limits
    target: Floats
    rng: np.random.Generator
    outside_cost: float

    def best(self, sets: Sets) -> tuple[Floats, Floats]:
        """Finds the best amounts for each set, and their cost."""
        sets = sets[:, None]
        amounts, _ = self._cheapest(self.limits.draw(sets.repeat(_DRAWS, axis=1), self.rng))
        axes = np.eye(sets.shape[-1])[np.nonzero(sets)[-1].reshape(len(sets), -1)]

        def moved(moves: Floats) -> Floats:
            return self.limits.nearest(amounts[:, None] * np.exp(moves @ axes), sets)

        size, metric = axes.shape[1], local_metric(self.target[None])[0]
        probes = _PROBE * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
        for step in range(_STEPS):
            lab = self._predict(moved(probes))[0]
            slopes = (lab[:, 1 : size + 1] - lab[:, size + 1 :]) / (2 * _PROBE)
            bend = slopes @ metric @ slopes.mT + _DAMPINGS[:, None, None, None] * np.eye(size)
            pull = slopes @ metric @ (self.target - lab[:, 0])[:, :, None]
            steps = np.linalg.solve(bend, pull[None])[..., 0].swapaxes(0, 1).clip(-1.5, 1.5)
            jitters = self.rng.normal(0, 0.5 * 0.75**step, (len(sets), _JITTERS, size))
            tries = moved(np.hstack([steps, steps[:, :1] / 3, jitters]))
            amounts, costs = self._cheapest(np.hstack([amounts[:, None], tries]))

        if self.limits.step:
            return self._stepped(amounts, self.limits.step)
        best, best_costs = amounts, costs
        for digits in _DIGITS:
            short = self._rounded(amounts, digits)
            short_costs = self._cheapest(short[:, None])[1]
            is_fine = short_costs <= costs + _WORTHWHILE_DE
            best = np.where(is_fine[:, None], short, best)
            best_costs = np.where(is_fine, short_costs, best_costs)
        return best, best_costs

    def _stepped(self, amounts: Floats, step: float) -> tuple[Floats, Floats]:
        """Picks the best nearby amounts in whole steps. Where none is allowed, the cost is inf."""
        shifts = self.rng.integers(-1, 2, (_ROUNDINGS, amounts.shape[1])).astype(float)
        shifts[0] = 0
        tries = self.limits.in_steps(amounts[:, None], step, shifts)
        best, costs = self._cheapest(tries, self.limits.allow(tries))
        return _with_digits(best, 12), costs

    def _rounded(self, amounts: Floats, digits: int) -> Floats:
        """Rounds amounts for weighing. The largest makes up the total, if need be."""
        short = _with_digits(amounts, digits)
        totals = short.sum(axis=1)
        short[np.arange(len(short)), short.argmax(axis=1)] += (
            totals.clip(*self.limits.total) - totals
        )
        short = _with_digits(short, 12)
        return np.where(self.limits.allow(short)[:, None], short, amounts)

    def _predict(self, amounts: Floats) -> tuple[Floats, Sets]:
        answer, shape = self.predict(self.limits.inputs(amounts)), amounts.shape[:-1]
        return answer.outputs.reshape(*shape, 3), answer.in_domain.reshape(shape)

    def _cheapest(self, tries: Floats, is_allowed: Sets | bool = True) -> tuple[Floats, Floats]:
        lab, in_domain = self._predict(tries)
        costs = np.where(
            is_allowed, ciede2000(self.target, lab) + self.outside_cost * ~in_domain, np.inf
        )
        return tries[np.arange(len(tries)), costs.argmin(axis=1)], costs.min(axis=1)


def _best_of_each_set(
    search: _Search, goal: Goal, most_trained: float, wanted: float
) -> tuple[Floats, Floats]:
    """Sets grow by one ingredient at a time, until enough reach the target or more do not help."""
    limits, tolerance_de = search.limits, goal.tolerance_de
    required = (limits.low > 0)[None]
    sets = required if required.any() else _grown(required, limits)
    amounts, costs = np.empty((0, len(limits.low))), np.empty(0)
    while len(sets):
        size = sets[0].sum()
        if size > (goal.max_ingredients or (most_trained if len(amounts) else math.inf)):
            break
        promise = _SHORT_COST * (1 + limits.shortfall(sets))
        best_before = costs.min(initial=np.inf)
        if (fills := limits.shortfall(sets) == 0).any():
            found, promise[fills] = search.best(sets[fills])
            amounts, costs = np.vstack([amounts, found]), np.append(costs, promise[fills])
            amounts, costs = amounts[np.isfinite(costs)], costs[np.isfinite(costs)]
        reaching = amounts[costs <= tolerance_de] > 0
        has_stalled = costs.min(initial=np.inf) > best_before - _WORTHWHILE_DE
        has_stalled |= len(reaching) > 0
        if len(reaching) >= wanted or (has_stalled and size >= required.sum() + _ALWAYS_TRIED):
            break
        sets = _grown(sets[promise.argsort()], limits)
        sets = sets[~_contain(sets, reaching).any(axis=1)][:_SETS_PER_SIZE]
    return amounts, costs


def _grown(sets: Sets, limits: Limits) -> Sets:
    """Extends each set by every further ingredient, in the same order and without repeats."""
    parent, added = np.nonzero(~sets & (limits.high > 0))
    grown = sets[parent]
    grown[np.arange(len(grown)), added] = True
    return grown[np.sort(np.unique(np.packbits(grown, axis=1), axis=0, return_index=True)[1])]


def _contain(sets: Sets, others: Sets) -> Sets:
    """(sets, others)."""
    return np.asarray(~(~sets @ others.T))


def _ranked(sets: Sets, costs: Floats, goal: Goal, preferences: Sequence[Floats]) -> list[int]:
    """Ranks the sets that reach the target, or else the nearest that do not just pad another."""
    reaches, sizes, count = costs <= goal.tolerance_de, sets.sum(axis=1), goal.alternatives
    if reaches.any():
        order = np.lexsort((costs, sizes, *preferences))  # the last key counts most
        return [row for row in order.tolist() if reaches[row]][:count]
    ranked: list[int] = []
    for row in costs.argsort().tolist():
        simpler = _contain(sets[[row]], sets)[0] & (sizes < sizes[row])
        if not (costs[simpler] < costs[row] + _WORTHWHILE_DE).any():
            ranked.append(row)
        if len(ranked) == count:
            break
    return ranked


def _with_digits(values: Floats, digits: int) -> Floats:
    return np.asarray(np.char.mod(f"%.{digits}g", values), dtype=float)
