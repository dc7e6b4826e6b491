"""What to add to a batch that came out wrong. Nothing can be taken out of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chromaloop.colorimetry.difference import ciede2000, local_metric
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.inference.mixture.formulas import (
    ANY_DOSING,
    OPEN,
    Dosing,
    Limits,
    Span,
    as_trained,
    by_ingredient,
)
from chromaloop.inference.mixture.matching import Formula, Goal, best_formulas, named_settings
from chromaloop.inference.runtime import Answer, Model

_STRENGTH_SD, _COLOUR_SD_DE = 0.15, 0.5  # how far a lot's strength and a prediction usually err
_PROBE, _STEPS = 0.12, 4
_FIXED_SHARE = 0.02  # an amount or total that varied less in training was meant to be constant
_WORTHWHILE_DE = 0.1


@dataclass(frozen=True, kw_only=True)
class Addition(Formula):
    """Its `amounts` and `cost` are those of what is added."""

    new_formula: dict[str, float]
    new_total: float


@dataclass(frozen=True)
class Correction:
    additions: list[Addition]  # the best first; none if the batch is good, or nothing helps
    batch_de00: float  # from the measured batch to the target
    dilutes: bool  # only proportions were taken to count, so the batch may grow
    settings: dict[str, float]
    reached: bool


def correct_batch(
    model: Model,
    goal: Goal,
    formula: Mapping[str, float],
    measured_lab: Floats,
    limits: Mapping[str, Span] | None = None,
    total: Span = OPEN,
    settings: Mapping[str, float] | None = None,
    dosing: Dosing = ANY_DOSING,
) -> Correction:
    """`limits` and `dosing` apply to what is added, and `total` to the batch afterwards."""
    card, names = model.card, model.card.details["ingredients"]
    trained = Limits.of(card, settings=settings)
    held = np.nan_to_num(by_ingredient(formula, names))
    if not held.any():
        raise InputError("the batch is empty. Give the amounts that went into it.")
    if total[1] <= held.sum():
        raise InputError(f"the batch already totals {held.sum():g}. Allow a larger total.")
    batch = _Batch.measured(model, trained, held, measured_lab)
    before = float(ciede2000(goal.lab, measured_lab))
    found = Correction([], before, batch.dilutes, named_settings(card, trained), reached=False)
    more = (total[0] - held.sum() if total[0] > held.sum() else -np.inf, total[1] - held.sum())
    allowed = Limits.of(card, limits, more, settings, dosing, batch.room())
    if before <= goal.tolerance_de:
        return replace(found, reached=True)
    additions = []
    for each in best_formulas(card, batch.predict, allowed, goal, None):
        if each.reached or each.de00 < before - _WORTHWHILE_DE:
            after = held + np.nan_to_num(by_ingredient(each.amounts, names))
            new = {name: x for name, x in zip(names, after.round(10).tolist(), strict=True) if x}
            new_total = round(float(after.sum()), 10)
            additions.append(Addition(**vars(each), new_formula=new, new_total=new_total))
    return replace(found, additions=additions, reached=any(each.reached for each in additions))


@dataclass(frozen=True, eq=False)
class _Batch:
    """The model, adjusted so that it gives the batch's measured colour.

    The miss is put down to the ingredients' strengths as far as is plausible, since what is added
    comes from the same lots. The rest is kept as an offset.
    """

    model: Model
    trained: Limits
    held: Floats
    basis: Floats  # weights of the amounts whose sum was constant in training; all 0 if none was
    basis_amount: float
    strengths: Floats
    offset_lab: Floats

    @classmethod
    def measured(cls, model: Model, trained: Limits, held: Floats, lab: Floats) -> Self:
        basis, amount = _constant_part(trained)
        if basis.any() and not held @ basis:
            base = model.card.details["ingredients"][basis.argmax()]
            raise InputError(f"the batch has no {base}, unlike all in training. Give its amount.")
        batch = cls(model, trained, held, basis, amount, np.ones(len(held)), np.zeros(3))
        axes = np.eye(len(held))[held > 0]
        probes = _PROBE * np.vstack([np.zeros(len(held)), axes, -axes])
        metric, logs = local_metric(lab[None])[0] / _COLOUR_SD_DE**2, np.zeros(len(axes))
        for _ in range(_STEPS):
            labs = batch._answer(held * np.exp(logs @ axes + probes)).outputs
            slopes = np.subtract(*np.split(labs[1:], 2)) / (2 * _PROBE)
            bend = slopes @ metric @ slopes.T + np.eye(len(axes)) / _STRENGTH_SD**2
            pull = slopes @ metric @ (lab - labs[0]) - logs / _STRENGTH_SD**2
            logs = (logs + np.linalg.solve(bend, pull)).clip(-0.7, 0.7)
        strengths = np.exp(logs @ axes)
        offset = lab - batch._answer((held * strengths)[None]).outputs[0]
        if not np.isfinite(offset).all():
            raise InputError("the batch's amounts are too large for the model. Check their unit.")
        return replace(batch, strengths=strengths, offset_lab=offset)

    @property
    def dilutes(self) -> bool:
        return bool(self.basis.any())

    def room(self) -> tuple[Floats, Span, Floats]:
        """Gives what may be added by default: up to the batch's own size, of anything."""
        size = float(self.held.sum())
        doses = as_trained(self.model.card)[2] * (self.held == 0) * self._scale(self.held)
        return np.tile([0, size], (len(doses), 1)), (0, size), doses

    def predict(self, rows: Floats) -> Answer:
        """Predicts from a model's rows, whose amounts are additions."""
        amounts = self.held + rows[:, : len(self.held)]
        lab = self._answer(amounts * self.strengths).outputs + self.offset_lab
        return self._answer(amounts)._replace(outputs=lab)

    def _scale(self, amounts: Floats) -> Floats:
        """Tells how many times as large as a formula in training these are."""
        return (amounts @ self.basis / self.basis_amount)[..., None] if self.dilutes else np.ones(1)

    def _answer(self, amounts: Floats) -> Answer:
        return self.model.predict(self.trained.inputs(amounts / self._scale(amounts)))


def _constant_part(trained: Limits) -> tuple[Floats, float]:
    """Finds a constant total or base, which shows that the amounts in training were proportions."""
    if trained.total[0] >= (1 - _FIXED_SHARE) * trained.total[1]:
        return np.ones(len(trained.low)), float(np.mean(trained.total))
    bases = trained.low * (trained.low >= (1 - _FIXED_SHARE) * trained.high)
    basis = np.eye(len(bases))[bases.argmax()] * bases.any()
    return basis, float(basis @ (trained.low + trained.high) / 2)
