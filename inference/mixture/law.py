"""Two-constant Kubelka-Munk for a layer of any thickness on a ground, with Saunderson's surface.

Each ingredient adds absorption K and scattering S in proportion to its amount. A thin layer lets
the ground show, as a glaze or a dye does; in a thick one only K / S is left, as in opaque paint.
With h = sqrt(K (K + 2 S)), the textbook formulas come to

    reflectance = bare + lift / (depth + h / tanh(h))

where `lift` and `depth` are linear in K and S, and so in the amounts. That keeps the graph small.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from chromaloop.colorimetry.arrays import Array, namespace
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats
from chromaloop.colorimetry.tristimulus import xyz_weights
from chromaloop.inference.operators import affine

BANDS_NM = tuple(float(nm) for nm in range(400, 701, 20))
# The law takes plain cube roots, without CIELAB's straight part near black. It is fitted that way,
# so its reflectance for L* = 0 is this, not zero.
BLACK = (16 / 116) ** 3
ROOTS_TO_LAB = np.array([[0.0, 500, 0], [116, -500, 200], [0, 0, -200]])
LAB_OFFSET = np.array([-16.0, 0, 0])


class Constants(NamedTuple):
    """The last row of K and S is the medium's, which is there whatever the amounts."""

    absorption: Floats  # (ingredients + 1, bands), per unit of amount
    scattering: Floats
    ground: Floats  # (bands,) reflectance under the layer
    surface: float  # reflectance of the layer's surface alone
    inner: float  # share of the light that the surface throws back in


def band_weights(conditions: Conditions) -> Floats:
    """(bands, 3), to X / Xn, Y / Yn and Z / Zn. None is negative, so the roots exist."""
    weights = xyz_weights(BANDS_NM, conditions.illuminant, conditions.observer).clip(min=0)
    return np.asarray(weights / weights.sum(axis=0))


def ground_terms(ground: NDArray[Any], inner: float | NDArray[Any]) -> NDArray[Any]:
    """(5, bands): `bare` less the surface; `lift` per K and per S; `depth` per K and per S."""
    through, clear = 1 / (1 - inner * ground), 1 - ground
    out = (1 - inner) * through
    return np.array(
        [
            out * ground,
            -2 * out * through * ground,
            out * through * clear**2,
            (1 + inner * ground) * through,
            out * clear,
        ]
    )


class _Linear(NamedTuple):
    weights: Floats
    offset: Floats

    def __call__(self, values: Array) -> Array:
        result: Array = affine(values, self.weights, self.offset)
        return result


@dataclass(frozen=True, eq=False)
class MixtureLaw:
    constants: Constants
    _absorption: _Linear
    _extinction: _Linear  # K + 2 S
    _lift: _Linear
    _depth: _Linear
    _to_xyz: _Linear
    _total: _Linear

    @classmethod
    def of(cls, constants: Constants, settings: int, conditions: Conditions) -> Self:
        """Builds the law for inputs that end in so many settings, which it ignores."""
        k, s = constants.absorption, constants.scattering
        bare, lift_k, lift_s, depth_k, depth_s = ground_terms(constants.ground, constants.inner)
        sums = (k, k + 2 * s, lift_k * k + lift_s * s, depth_k * k + depth_s * s)
        absorption, extinction, lift, depth = (
            _Linear(np.pad(each[:-1], ((0, settings), (0, 0))), each[-1]) for each in sums
        )
        weights = band_weights(conditions)
        to_xyz = _Linear(weights, (bare + constants.surface) @ weights)
        total = _Linear(np.pad(np.ones((len(k) - 1, 1)), ((0, settings), (0, 0))), np.zeros(1))
        return cls(constants, absorption, extinction, lift, depth, to_xyz, total)

    def predict(self, inputs: Array) -> Array:
        xp = namespace(inputs)
        h = xp.sqrt(self._absorption(inputs) * self._extinction(inputs))
        change = self._lift(inputs) / (self._depth(inputs) + h / xp.tanh(h))
        lab: Array = _Linear(ROOTS_TO_LAB, LAB_OFFSET)(self._to_xyz(change) ** (1 / 3))
        return lab

    trace = predict

    def features(self, inputs: Array, predicted: Array) -> Array:
        joined: Array = namespace(inputs).concat([inputs, self._total(inputs), predicted], axis=1)
        return joined
