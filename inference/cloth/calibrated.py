"""The law with the tuning that a table gave it, forward and backward."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from chromaloop.colorimetry.arrays import Array, namespace
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.cloth.calibration import Term, Weights, calibrate, tuning_of
from chromaloop.inference.cloth.law import (
    Construction,
    Tuning,
    cover,
    mix,
    unmix,
    visible_fractions,
)
from chromaloop.inference.cloth.layout import DENSITIES, split
from chromaloop.inference.cloth.yarns import distinct_yarns, recognise
from chromaloop.inference.dataset import Dataset
from chromaloop.inference.operators import product

MOST_KNOWN_YARNS = 100  # the most woven get corrections of their own; cost grows as the cube

_BACKWARD_ROUNDS = 3
_MIDDLE_LAB, _SPREAD_LAB = np.array([40.0, 10.0, 10.0]), 30.0
_FIRST, _SECOND = (np.eye(3)[:, index] for index in np.triu_indices(3))

_TERMS = (
    # The law's own constants.
    Term({"share": "one"}, 0.5),
    Term({"constant": "one"}, 2.0, channels_alike=True),
    Term({"constant": "one"}, 0.5),
    Term({"warp_diameter": "one"}, 0.5),
    Term({"weft_diameter": "one"}, 0.5),
    Term({"backing": "one"}, 1.0, channels_alike=True),
    Term({"backing": "one"}, 0.3),
    Term({"see_through": "one"}, 0.5),
    Term({"cloth": "one"}, 2.0),
    # Yarn measures differently on the cone and in the cloth: all of it, and each in its own way.
    Term({"warp": "one", "weft": "one"}, 5.0),
    Term({"warp": "warp", "weft": "weft"}, 2.0),
    Term({"warp": "known_warp", "weft": "known_weft"}, 1.0, has_outliers=True),
    # A warp stays on one loom, at one tension and beat.
    Term({"share": "known_warp"}, 0.1),
    Term({"constant": "known_warp"}, 0.1, channels_alike=True),
    Term({"cloth": "known_warp"}, 0.25),
    # Three channels miss part of how two spectra mix, the more so the less alike they are.
    Term({"cloth": "contrast"}, 0.5),
    # Floats shine and crossings cast shadows, which light and dark cloths show differently.
    Term({"cloth": "structure"}, 1.0),
    Term({"cloth": "structure_by_colour"}, 0.5),
)


@dataclass(frozen=True, eq=False)
class FabricLaw:
    """Predicts a cloth's colour from its warp and weft, or from one yarn for both."""

    densities: tuple[str, ...]  # those among the inputs
    known_yarns: Floats
    usual_structure: Floats
    weights: Weights

    @classmethod
    def fit(cls, data: Dataset, seed: int = 0, rough: bool = False) -> Self:
        yarns = split(data.inputs).colours
        colours, which = distinct_yarns(np.vstack(yarns))
        most_woven = np.argsort(-np.bincount(which), kind="stable")[:MOST_KNOWN_YARNS]
        densities = tuple(name for name in DENSITIES if name in data.input_names)
        construction = _construction(data.inputs, densities)
        law = cls(densities, colours[most_woven], _structure(construction).mean(axis=0), {})
        weights = calibrate(
            lambda tuning: mix(yarns[0], yarns[-1], construction, tuning),
            law._describe(yarns, construction) | law._recognise(yarns),
            _TERMS,
            data.outputs,
            rough,
        )
        return replace(law, weights=weights)

    def predict(self, inputs: Array) -> Array:
        yarns, construction = split(inputs).colours, _construction(inputs, self.densities)
        tuning = self._tuning(self._describe(yarns, construction) | self._recognise(yarns))
        cloth: Array = mix(yarns[0], yarns[-1], construction, tuning)
        return cloth

    trace = predict

    def features(self, inputs: Array, predicted: Array) -> Array:
        first, *others = split(inputs).colours
        contrasts = [first - other for other in others]
        joined: Array = namespace(inputs).concat([inputs, predicted, *contrasts], axis=1)
        return joined

    def invert(self, inputs: Array) -> Array:
        """The tuning depends a little on the answer, so each round starts from the last one's."""
        cloth, *given = split(inputs).colours
        warp, construction = next(iter(given), None), _construction(inputs, self.densities)
        known = {"known_warp": recognise(warp, self.known_yarns)} if given else {}
        yarn: Array = unmix(cloth, warp, construction, Tuning())
        for _ in range(_BACKWARD_ROUNDS):
            tuning = self._tuning(self._describe([*given, yarn], construction) | known)
            yarn = unmix(cloth, warp, construction, tuning)
        return yarn

    def _tuning(self, features: dict[str, Any]) -> Tuning:
        xp = namespace(*features.values())
        weights = np.vstack([self.weights[name] for name in features])
        return tuning_of(product(xp.concat(list(features.values()), axis=1), weights))

    def _recognise(self, yarns: list[Any]) -> dict[str, Any]:
        known = [recognise(yarn, self.known_yarns) for yarn in yarns]
        return {"known_warp": known[0], "known_weft": known[-1]}

    def _describe(self, yarns: list[Any], construction: Construction) -> dict[str, Any]:
        xp = namespace(*yarns)
        warp, weft = _scaled(yarns[0]), _scaled(yarns[-1])
        structure = _structure(construction) - xp.asarray(self.usual_structure)
        colour = (warp + weft) / 2
        by_colour = [structure * colour[:, i : i + 1] for i in range(3)]
        features = {
            "one": xp.ones_like(construction.warp_share),
            "warp": warp,
            "weft": weft,
            "structure": structure,
            "structure_by_colour": xp.concat(by_colour, axis=1),
        }
        if len(yarns) == 2:
            of_warp, _ = visible_fractions(construction, Tuning())
            apart = (_evened(yarns[0]) - _evened(yarns[1])) / _SPREAD_LAB
            products = product(apart, _FIRST) * product(apart, _SECOND)
            features["contrast"] = 4 * of_warp * (1 - of_warp) * products
        return features


@dataclass(frozen=True, eq=False)
class YarnLaw:
    """Predicts the weft from a cloth and its warp, or a cloth's one yarn from the cloth alone.

    It is fitted forward, where a table's few yarns are causes and not answers to be memorised.
    """

    forward: FabricLaw

    @classmethod
    def fit(cls, data: Dataset, seed: int = 0, rough: bool = False) -> Self:
        (cloth, *warp), warp_share, densities = split(data.inputs)
        parts = [*warp, data.outputs, warp_share, *([] if densities is None else [densities])]
        names = data.input_names
        end = 3 + 3 * len(warp)
        turned = replace(
            data,
            inputs=np.hstack(parts),
            input_names=(*names[3:end], *data.output_names, *names[end:]),
            outputs=cloth,
            output_names=names[:3],
        )
        return cls(FabricLaw.fit(turned, seed, rough))

    def predict(self, inputs: Array) -> Array:
        return self.forward.invert(inputs)

    trace = predict

    def features(self, inputs: Array, predicted: Array) -> Array:
        return self.forward.features(inputs, predicted)


def _construction(inputs: Any, densities: tuple[str, ...]) -> Construction:
    parts = split(inputs)
    named = {name: parts.densities[:, i : i + 1] for i, name in enumerate(densities)}
    return Construction(parts.warp_share, **named)


def _structure(construction: Construction) -> Any:
    """Which threads float and how far, each set's cover, and the two together."""
    share, *densities = construction
    xp = namespace(share)
    facing = 4 * share - 2
    weave = [facing, facing * facing]
    covers = [2 * cover(density) - 1 for density in densities if density is not None]
    return xp.concat([*weave, *covers, *(w * c for w in weave for c in covers)], axis=1)


def _scaled(lab: Any) -> Any:
    return (lab - namespace(lab).asarray(_MIDDLE_LAB)) / _SPREAD_LAB


def _evened(lab: Any) -> Any:
    """Compresses high chroma, as CIEDE2000 does."""
    xp = namespace(lab)
    ab = lab[:, 1:]
    chroma = xp.sqrt(xp.sum(ab * ab, axis=1, keepdims=True))
    return xp.concat([lab[:, :1], ab / (1 + 0.015 * chroma)], axis=1)
