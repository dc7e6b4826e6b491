"""Colour differences between Lab arrays. CIE94 and CMC weigh by the standard, so order matters."""

import math
from typing import Any

import numpy as np

from chromaloop.colorimetry.arrays import Array, namespace
from chromaloop.colorimetry.cielab import lab_to_lch
from chromaloop.colorimetry.readings import Floats

_TINY = 1e-30  # gives a neutral colour the direction (0, 0), in float32 too
_METRIC_STEP = 0.01


def de76(standard: Floats, sample: Floats) -> Floats:
    return np.asarray(np.linalg.norm(np.subtract(sample, standard), axis=-1))


def de94(standard: Floats, sample: Floats) -> Floats:
    """CIE94 with the graphic-arts weights."""
    chroma = np.hypot(standard[..., 1], standard[..., 2])
    return _weighted(standard, sample, 1, 1 + 0.045 * chroma, 1 + 0.015 * chroma)


def cmc(standard: Floats, sample: Floats, lightness: float = 2, chroma: float = 1) -> Floats:
    """CMC(l:c): 2:1 for acceptability, 1:1 for perceptibility."""
    light, c, hue = np.moveaxis(lab_to_lch(standard), -1, 0)
    s_l = np.where(light < 16, 0.511, 0.040975 * light / (1 + 0.01765 * light))
    s_c = 0.0638 * c / (1 + 0.0131 * c) + 0.638
    t = np.where(
        (hue >= 164) & (hue <= 345),
        0.56 + np.abs(0.2 * np.cos(np.radians(hue + 168))),
        0.36 + np.abs(0.4 * np.cos(np.radians(hue + 35))),
    )
    f = np.sqrt(c**4 / (c**4 + 1900))
    return _weighted(standard, sample, lightness * s_l, chroma * s_c, s_c * (f * t + 1 - f))


def _weighted(
    standard: Floats, sample: Floats, s_l: Floats | float, s_c: Floats, s_h: Floats
) -> Floats:
    d_l, d_a, d_b = np.moveaxis(sample - standard, -1, 0)
    d_c = np.hypot(sample[..., 1], sample[..., 2]) - np.hypot(standard[..., 1], standard[..., 2])
    d_h_squared = np.maximum(d_a**2 + d_b**2 - d_c**2, 0)
    return np.asarray(np.sqrt((d_l / s_l) ** 2 + (d_c / s_c) ** 2 + d_h_squared / s_h**2))


def ciede2000(standard: Array, sample: Array) -> Array:
    """CIEDE2000 (Sharma, Wu and Dalal 2005), with hues as unit vectors: ONNX has no atan2."""
    xp = namespace(standard, sample)
    standard, sample = xp.asarray(standard), xp.asarray(sample)
    l1, a1, b1 = standard[..., 0], standard[..., 1], standard[..., 2]
    l2, a2, b2 = sample[..., 0], sample[..., 1], sample[..., 2]

    # Which way the hue turns. Exactly opposite hues turn the way that does not pass 0 degrees.
    cross = a1 * b2 - a2 * b1
    anticlockwise = xp.where(cross == 0, xp.where(b1 == 0, a1, b1), cross) > 0
    turn = 2 * xp.astype(anticlockwise, (0.5 * cross).dtype) - 1

    stretch = 1.5 - 0.5 * _vividness(xp, (_length(xp, a1, b1) + _length(xp, a2, b2)) / 2)
    c1, x1, y1 = _polar(xp, a1 * stretch, b1)
    c2, x2, y2 = _polar(xp, a2 * stretch, b2)
    dx, dy = x2 - x1, y2 - y1
    # The sum of the two hues and the normal to their chord both point along the mean hue,
    # and they never vanish together.
    _, cos, sin = _polar(xp, x1 + x2 + turn * dy, y1 + y2 - turn * dx)

    chroma = (c1 + c2) / 2
    from_grey = ((l1 + l2) / 2 - 50) ** 2
    d_l = (l2 - l1) / (1 + 0.015 * from_grey / xp.sqrt(20 + from_grey))
    d_c = (c2 - c1) / (1 + 0.045 * chroma)
    d_h = turn * xp.sqrt(c1 * c2 * (dx * dx + dy * dy)) / (1 + 0.015 * chroma * _ripple(cos, sin))
    rotation = -2 * _vividness(xp, chroma) * _blue_twist(xp, cos, sin)
    difference: Array = xp.sqrt(d_l * d_l + d_c * d_c + d_h * (d_h + rotation * d_c))
    return difference


def local_metric(lab: Floats) -> Floats:
    """M (rows, 3, 3), such that a small change d of each colour has a CIEDE2000 of sqrt(d M d)."""
    directions = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1], [0, 1, -1]])[:, None]
    steps = _METRIC_STEP / 2 * directions
    light, a, b, along, across = (ciede2000(lab - steps, lab + steps) / _METRIC_STEP) ** 2
    ab, none = (along - across) / 4, np.zeros(len(lab))
    return np.column_stack([light, none, none, none, a, ab, none, ab, b]).reshape(-1, 3, 3)


def _length(xp: Any, x: Any, y: Any) -> Any:
    return xp.sqrt(x * x + y * y)


def _polar(xp: Any, x: Any, y: Any) -> tuple[Any, Any, Any]:
    length = _length(xp, x, y)
    divisor = length + _TINY
    return length, x / divisor, y / divisor


def _vividness(xp: Any, chroma: Any) -> Any:
    cubed = chroma * chroma * chroma
    seventh = cubed * cubed * chroma
    return xp.sqrt(seventh / (seventh + 25.0**7))


def _cos_from(degrees: float, cos: Any, sin: Any) -> Any:
    """cos(angle - degrees), from the angle's cosine and sine."""
    return cos * math.cos(math.radians(degrees)) + sin * math.sin(math.radians(degrees))


def _ripple(cos: Any, sin: Any) -> Any:
    """The formula's T, multiplied out by the multiple-angle identities to take few operations."""
    terms = (-0.17, 30), (0.24, 0), (0.32, -6), (-0.20, 63)  # weight * cos(n * hue - degrees)
    c1, c2, c3, c4 = (weight * math.cos(math.radians(degrees)) for weight, degrees in terms)
    s1, _, s3, s4 = (weight * math.sin(math.radians(degrees)) for weight, degrees in terms)
    even = c1 - 3 * c3 + cos * (2 * c2 - 8 * c4 + cos * (4 * c3 + cos * (8 * c4)))
    odd = s1 - s3 + cos * (-4 * s4 + cos * (4 * s3 + cos * (8 * s4)))
    return 1 - c2 + c4 + cos * even + sin * odd


def _blue_twist(xp: Any, cos: Any, sin: Any) -> Any:
    """The formula's sin(2 delta theta), a bell around the hue of 275 degrees."""
    # The formula's hues end at 360, so the bell does not reach round to the reds and yellows.
    beyond = (sin >= 0) & (cos > -0.5)
    run = xp.where(beyond, 1.0, 1 + _cos_from(275, cos, sin))
    tangent = _cos_from(5, cos, sin) / (run + xp.sqrt(2 * run))  # of a quarter of the angle to 275
    # Pade's arctangent, because onnxruntime has none for float64. Good to 1e-7 under the bell.
    square = tangent * tangent
    quarter = tangent * (105 + 55 * square) / (105 + square * (90 + 9 * square))
    widths = quarter * (4 / math.radians(25))
    return xp.where(beyond, 0.0, xp.sin(math.radians(60) * xp.exp(-widths * widths)))
