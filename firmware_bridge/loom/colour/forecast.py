"""The colours of cloths on one warp: the model or the law, then what the lot's swatches teach."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from chromaloop.firmware_bridge.loom.colour.lot import Construction, Swatch, correction, on_warp
from chromaloop.firmware_bridge.loom.colour.yarns import Value
from chromaloop.inference.cloth.layout import YARN
from chromaloop.inference.cloth.matching import Lab, predict_cloths
from chromaloop.inference.runtime import Answer, Model

LAW = "uncalibrated law"
MOST_LISTED = 10
_LAW_BOUND_DE00 = 10.0  # assumed: the law has none, and cloth is much darker than pale yarn
_SWATCH_MARGIN_DE00 = 1.0  # assumed, for a cloth that was measured at a like density
_LIKE_DENSITY = 0.1  # as a share of the picks per cm


class Prediction(Value):
    lab: Lab
    error_bound: float | None  # the model's, in CIEDE2000 at 90 %; the law has none
    calibrated: bool
    in_domain: bool
    model: str
    swatches: int = 0  # how many corrected it


class Forecast:
    """Predicted colours of cloths on one warp, in arrays, as a ranking tries many and lists few."""

    def __init__(
        self, model: Model | None, cloths: Sequence[Construction], swatches: Sequence[Swatch]
    ) -> None:
        self.labs = np.empty((len(cloths), 3))
        self._bounds, self._in_domain = np.empty(len(cloths)), np.empty(len(cloths), bool)
        self._models = [model_for(model, cloth) for cloth in cloths]
        self._swatch_counts: dict[bool, int] = {}  # by whether the model answers
        woven = on_warp(swatches, cloths[0].warp)
        self._cloths = cloths
        self._woven: dict[tuple[str, float], list[Construction]] = defaultdict(list)
        for cloth in (swatch.construction for swatch in woven):
            self._woven[cloth.weft.id, cloth.warp_share].append(cloth)
        for source in (None, model) if model else (None,):
            if rows := [row for row, each in enumerate(self._models) if each is source]:
                own = [cloths[row] for row in rows]
                known = [s for s in woven if not source or model_for(source, s.construction)]
                labs, bounds, in_domain = _uncorrected(source, own)
                if known:
                    expected = _uncorrected(source, [swatch.construction for swatch in known])
                    labs += correction(own, known, expected.outputs)
                self.labs[rows], self._bounds[rows] = labs, bounds[:, 0]
                self._in_domain[rows] = in_domain
                self._swatch_counts[source is not None] = len(known)

    def prediction(self, row: int) -> Prediction:
        model = self._models[row]
        return Prediction(
            lab=self.labs[row].tolist(),
            error_bound=float(self._bounds[row]) if model else None,
            calibrated=model is not None,
            in_domain=bool(self._in_domain[row]),
            model=model.name if model else LAW,
            swatches=self._swatch_counts[model is not None],
        )

    def bound(self, row: int) -> float:
        """The model's error bound in CIEDE2000, or the one assumed for the law."""
        return float(self._bounds[row]) if self._models[row] else _LAW_BOUND_DE00

    def is_outside_training(self, row: int) -> bool:
        return bool(self._models[row] and self.doubt(row))

    def margin(self, row: int) -> float:
        """The bound, or less where a swatch of this very cloth has been measured."""
        margin = self.bound(row)
        return min(margin, _SWATCH_MARGIN_DE00) if self._is_measured(row) else margin

    def doubt(self, row: int) -> str:
        """Why the margin cannot be relied on. It is empty if it can."""
        if self._in_domain[row] or self._is_measured(row):
            return ""
        if self._models[row]:
            return "This cloth is outside the model's training."
        return "This comes from the uncalibrated law, which may be several units out."

    def _is_measured(self, row: int) -> bool:
        cloth = self._cloths[row]
        return any(
            abs(each.picks / cloth.picks - 1) <= _LIKE_DENSITY and each.is_like(cloth)
            for each in self._woven.get((cloth.weft.id, cloth.warp_share), ())
        )


def model_for(model: Model | None, cloth: Construction) -> Model | None:
    """A model of one-yarn cloths knows nothing of two yarns, so there the law answers."""
    if model and cloth.warp.id != cloth.weft.id:
        return None if YARN[0] in model.card.input_columns + model.card.output_columns else model
    return model


def knows(model: Model | None, density: str) -> bool:
    """Whether the prediction changes with `reed` or `picks`."""
    return model is None or density in model.card.input_columns


def _uncorrected(model: Model | None, cloths: Sequence[Construction]) -> Answer:
    """One run of the model for all the wefts that share a setting."""
    rows_by_setting = defaultdict(list)
    for row, cloth in enumerate(cloths):
        rows_by_setting[cloth.warp_share, cloth.reed, cloth.picks].append(row)
    warps = np.tile(cloths[0].warp.colour.lab, (len(cloths), 1))
    wefts = np.array([cloth.weft.colour.lab for cloth in cloths])
    parts = [
        predict_cloths(model, warps[rows], wefts[rows], np.full(len(rows), share), *densities)
        for (share, *densities), rows in rows_by_setting.items()
    ]
    order = np.argsort(np.concatenate(list(rows_by_setting.values())))
    return Answer._make(np.concatenate(field)[order] for field in zip(*parts, strict=True))
