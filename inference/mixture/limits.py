"""What kinds of formula a table holds: how many ingredients, in what ratios and doses."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from chromaloop.colorimetry.arrays import Array, namespace
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.dataset import Dataset
from chromaloop.inference.mixture.bases import find_bases, least_doses
from chromaloop.inference.operators import affine, row_max

MARGIN = 2.0  # how many times smaller a dose, or wider a ratio, may be than any in training


@dataclass(frozen=True, eq=False)
class FormulaLimits:
    least_doses: Floats  # (ingredients,)
    is_colorant: Floats  # (ingredients,) 1, or 0 for a base
    most_colorants: int
    least_ratio: float  # of a formula's smallest colorant to its largest

    @classmethod
    def of(cls, data: Dataset) -> Self:
        amounts = data.inputs[:, : len(data.details["ingredients"])]
        is_colorant = ~find_bases(amounts)
        doses = amounts * is_colorant
        ratios = (doses / doses.max(axis=1, keepdims=True).clip(min=1e-300))[doses > 0]
        most = int((doses > 0).sum(axis=1).max())
        return cls(least_doses(amounts), is_colorant.astype(float), most, ratios.min(initial=1))

    def excess(self, inputs: Array) -> Any:
        """(rows, 1): 1 for each colorant too many, and up to 1 for a dose and for a ratio.

        It is 0 within the limits, and NaN if an amount is negative or an input is not finite.
        """
        xp, count = namespace(inputs), len(self.least_doses)
        amounts = affine(inputs, np.eye(inputs.shape[1] or count, count), np.zeros(count))
        used = (amounts > 0.0).astype(xp.float64)
        extra = affine(used, self.is_colorant[:, None], np.array([-float(self.most_colorants)]))
        floors = xp.asarray(np.where(self.least_doses > 0, self.least_doses / MARGIN, np.inf))
        too_little = row_max(used * (1.0 - amounts / floors))[:, None]
        is_colorant = xp.asarray(self.is_colorant)
        # onnxruntime drops a sum with a constant that is 0 in float32, which would leave 0 / 0.
        least = row_max(amounts * is_colorant)[:, None] * float(self.least_ratio / MARGIN) + 1e-30
        used = used * is_colorant
        too_uneven = row_max(used - used * amounts / least)[:, None]
        parts = xp.concat([extra, too_little, too_uneven], axis=1)
        zero_or_nan = affine(xp.sqrt(amounts), np.zeros((count, 1)), np.zeros(1))
        return affine((parts + xp.abs(parts)) * 0.5, np.ones((3, 1)), zero_or_nan)
