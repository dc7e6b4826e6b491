"""The formulas that may be made: limits on each ingredient and on their total."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.inference.card import ModelCard
from chromaloop.inference.mixture.bases import has_only_ladders

Span = tuple[float, float]  # an infinite end is left as it was in training
Sets = NDArray[np.bool_]  # (..., ingredients): which ones a formula uses

OPEN = (-math.inf, math.inf)
_TRACE = 1e-4  # of an ingredient's limit: the least that is dosed, if any is
_SLACK = 1 + 1e-12


@dataclass(frozen=True)
class Dosing:
    """How ingredients are weighed out, in the unit of the amounts, and what they cost."""

    least: float | None = None  # None leaves each ingredient's least dose as in training
    step: float | None = None
    unit_costs: Mapping[str, float] = field(default_factory=dict)


ANY_DOSING = Dosing()


@dataclass(frozen=True, eq=False)
class Limits:
    low: Floats  # above 0 for an ingredient that every formula must have
    high: Floats
    total: Span
    settings: Floats
    least_dose: Floats  # of an ingredient that is used at all
    step: float | None
    unit_costs: Floats | None

    @classmethod
    def of(
        cls,
        card: ModelCard,
        amounts: Mapping[str, Span] | None = None,
        total: Span = OPEN,
        settings: Mapping[str, float] | None = None,
        dosing: Dosing = ANY_DOSING,
        usual: tuple[Floats, Span, Floats] | None = None,
    ) -> Self:
        """Builds the limits of a search. Whatever is not given stays as it was in training.

        `usual` takes the place of training's spans of amounts, span of totals and least doses.
        """
        if card.recipe != "mixture":
            raise InputError(f"the model is for {card.recipe}. Give a mixture model.")
        ingredients = card.details["ingredients"]
        spans, totals, doses = usual or as_trained(card)
        for name, span in (amounts or {}).items():
            position = _position(name, ingredients, "ingredient")
            spans[position] = _narrowed(spans[position], span, name)
        fixed = np.array(card.details["usual_settings"], dtype=float)
        for name, value in (settings or {}).items():
            fixed[_position(name, card.details["settings"], "setting")] = value
        if not np.isfinite(fixed).all():
            raise InputError("a setting is not a finite number. Correct it.")

        doses = _least_doses(spans, doses, dosing)
        if (too_small := doses > spans[:, 1])[spans[:, 0] > 0].any():
            name = ingredients[(too_small & (spans[:, 0] > 0)).argmax()]
            raise InputError(f"the most {name} allowed is less than one dose. Raise its limit.")
        spans[too_small, 1] = 0

        least, most = spans.sum(axis=0)
        low, high = _narrowed(np.clip(totals, least, most), total, "the total")
        if not most or not high or low > most * _SLACK or least > high * _SLACK:
            raise InputError(
                f"the ingredients' limits add up to between {least:g} and {most:g}, so no formula "
                f"has a total between {low:g} and {high:g}. "
                "Widen the limits, lower the least dose, or change the total."
            )
        costs = _unit_costs(dosing.unit_costs, ingredients, spans[:, 1] > 0)
        return cls(spans[:, 0], spans[:, 1], (low, high), fixed, doses, dosing.step, costs)

    def shortfall(self, sets: Sets) -> Floats:
        """How far each set stays from an allowed total, whatever its amounts."""
        under = self.total[0] - sets @ self.high * _SLACK
        over = sets @ self.least_dose - self.total[1] * _SLACK
        return np.asarray(np.maximum(under, over).clip(min=0))

    def allow(self, amounts: Floats) -> Sets:
        totals = amounts.sum(axis=-1)
        low = np.where(amounts == 0, self.low, self.least_dose)
        within = ((low <= amounts * _SLACK) & (amounts <= self.high * _SLACK)).all(axis=-1)
        fills = (self.total[0] <= totals * _SLACK) & (totals <= self.total[1] * _SLACK)
        return np.asarray(within & fills)

    def in_steps(self, amounts: Floats, step: float, shifts: Floats) -> Floats:
        """Rounds to whole steps, and shifts by more. The largest free amount makes up the total."""
        free = (amounts > 0) & (self.low < self.high)
        counts = np.where(free, (np.round(amounts / step) + shifts).clip(min=1), amounts / step)
        totals = counts.sum(axis=-1, keepdims=True)
        missing = np.round(totals.clip(*np.divide(self.total, step)) - totals, 9)
        largest = np.arange(len(self.low)) == (amounts * free).argmax(axis=-1, keepdims=True)
        return np.asarray((counts + largest * np.sign(missing) * np.ceil(abs(missing))) * step)

    def draw(self, sets: Sets, rng: np.random.Generator) -> Floats:
        """Amounts from tints to full strength, for each set."""
        shares = sets * self.high * np.exp(rng.uniform(-4, 0, sets.shape))
        least, most = max(self.total[0], _TRACE * self.total[1]), self.total[1]
        totals = least * (most / least) ** rng.random((*sets.shape[:-1], 1))
        return self.nearest(shares * totals / shares.sum(axis=-1, keepdims=True), sets)

    def nearest(self, amounts: Floats, sets: Sets) -> Floats:
        """Within the limits, keeping the proportions as far as they allow."""
        trace = _TRACE * np.minimum(self.high, self.total[1] - self.low.sum()).clip(min=0)
        low, high = sets * np.where(self.least_dose > 0, self.least_dose, trace), sets * self.high
        amounts = amounts.clip(low, high)
        sums = amounts.sum(axis=-1, keepdims=True)
        total = sums.clip(*self.total)
        amounts = (amounts * (total / sums)).clip(low, high)
        missing = total - amounts.sum(axis=-1, keepdims=True)
        room = np.where(missing > 0, high - amounts, amounts - low)
        shares = room / np.maximum(room.sum(axis=-1, keepdims=True), 1e-300)
        return np.asarray((amounts + missing * shares).clip(low, high))

    def inputs(self, amounts: Floats) -> Floats:
        """A model's rows, for amounts of any shape."""
        rows = amounts.reshape(-1, len(self.low))
        return np.hstack([rows, np.tile(self.settings, (len(rows), 1))])


def as_trained(card: ModelCard) -> tuple[Floats, Span, Floats]:
    """Gives the spans of the amounts, the span of their total, and the least doses."""
    count = len(card.details["ingredients"])
    doses = card.details.get("least_doses", [0] * count)  # older models lack them
    low, high = card.details["total_range"]
    spans = np.array(card.input_range[:count])
    # A ladder's total holds one colorant, so it is no limit on mixtures unless a base made it up.
    if has_only_ladders(card) and high - low > np.ptp(spans, axis=1).max() / 2:
        high = spans[:, 1].sum()
    return spans, (low, high), np.array(doses, dtype=float)


def by_ingredient(given: Mapping[str, float], ingredients: Sequence[str]) -> Floats:
    """Puts values in the model's order, with NaN for those that are not given."""
    values = np.full(len(ingredients), np.nan)
    for name, value in given.items():
        values[_position(name, ingredients, "ingredient")] = value
    return values


def _least_doses(spans: Floats, usual: Floats, dosing: Dosing) -> Floats:
    """A limit that was set on purpose overrides training, but not what the dispenser can do."""
    low, high = spans.T
    own = np.where(low > 0, low, np.minimum(usual, high) if dosing.least is None else 0)
    return np.asarray(np.maximum(own, max(dosing.least or 0, dosing.step or 0)))


def _unit_costs(given: Mapping[str, float], names: Sequence[str], usable: Sets) -> Floats | None:
    if not given:
        return None
    costs = by_ingredient(given, names)
    if missing := [names[at] for at in np.flatnonzero(np.isnan(costs) & usable).tolist()]:
        raise InputError(
            f"no cost is given for {', '.join(missing)}. Give each its cost, with 0 if it is free."
        )
    return np.nan_to_num(costs)


def _position(name: str, names: Sequence[str], kind: str) -> int:
    alike = [each for each in names if each.casefold() == name.casefold()]
    if not alike:
        remedy = f"Choose from {', '.join(names)}." if names else "Leave it out."
        raise InputError(f"the model has no {kind} {name!r}. {remedy}")
    return names.index(name if name in alike else alike[0])


def _narrowed(trained: Floats, given: Span, name: str) -> Span:
    low, high = given
    if not (low <= high and high >= 0 and (0 <= low < math.inf or low == -math.inf)):
        raise InputError(
            f"{name} cannot run from {low:g} to {high:g}. Give amounts from 0 up, the lower first."
        )
    return (
        float(min(trained[0], high) if math.isinf(low) else low),
        float(max(trained[1], low) if math.isinf(high) else high),
    )
