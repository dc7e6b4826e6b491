"""The process settings that give wanted properties."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, differential_evolution

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.inference.runtime import Model

Span = tuple[
    float, float
]  # either end may be infinite; both at inf ask for the most, at -inf the least

_NEAR_SHARE = 0.02  # of a property's range in training: a miss that counts as none
_OUTSIDE_COST = 1e6  # any setting that the model knows is better than one that it does not
_CENTRE_PULL = 1e-3  # of several equal answers, the one that is furthest from the limits
_DIGITS = 4


@dataclass(frozen=True)
class ProcessMatch:
    settings: dict[str, float]
    predicted: dict[str, float]
    error_bound: dict[str, float]  # by property; for a colour, under "dE00"
    missed_by: dict[str, float]  # likewise, for each target: 0 within its span
    reached: bool  # every target is met, by settings in the model's domain
    in_domain: bool


def match_settings(
    model: Model,
    targets: Mapping[str, Span],
    limits: Mapping[str, Span],
    tolerance_de: float = 1.0,
    seed: int = 0,
) -> ProcessMatch:
    """Settings stay within their range in training, unless `limits` gives another.

    A property is reached within 2 % of its range in training, and a colour within `tolerance_de`.
    """
    card = model.card
    low, high = _window(model, limits)
    least, most = _spans(card.output_columns, targets, "property")
    sought = np.where(np.isinf(least) & (least == most), np.sign(least), 0)
    least, most = np.where(sought, -np.inf, least), np.where(sought, np.inf, most)
    is_colour = card.is_colour and bool((least == most).all())
    extent = np.ptp(card.output_range, axis=1)
    near = np.array([tolerance_de]) if is_colour else _NEAR_SHARE * np.where(extent, extent, 1)

    def misses(outputs: Floats) -> Floats:
        if is_colour:
            return ciede2000(least[None], outputs)[:, None]
        return np.asarray(np.abs(outputs - outputs.clip(least, most)))

    def cost(shares: Floats) -> Floats:
        answer = model.predict(low + shares.T * (high - low))
        # Fourth powers share out a miss, so that all targets are near if they can be.
        missed = np.sum((misses(answer.outputs) / near) ** 4, axis=1) ** 0.25
        # A whole range gained weighs as much as a near miss, so the other targets come first.
        missed -= answer.outputs @ (sought / np.where(extent, extent, 1))
        off_centre = np.sum((shares - 0.5) ** 2, axis=0)
        return np.asarray(missed + _CENTRE_PULL * off_centre + _OUTSIDE_COST * ~answer.in_domain)

    best = differential_evolution(
        cost,  # type: ignore[arg-type]  # the stubs overlook `vectorized`
        Bounds(np.zeros_like(low), np.ones_like(low)),
        maxiter=150,
        popsize=30,
        tol=0,
        atol=1e-6,
        rng=seed,
        polish=False,
        updating="deferred",
        vectorized=True,
    ).x
    settings = low + best * (high - low)
    # Few digits are easier to set, unless they step over the edge of the domain or of a leaf.
    short = np.clip([float(f"{value:.{_DIGITS}g}") for value in settings], low, high)
    exact, rounded = cost(((np.array([settings, short]) - low) / np.maximum(high - low, 1e-300)).T)
    settings = short if rounded < exact + 0.05 else settings

    answer = model.predict(settings[None])
    missed = misses(answer.outputs)[0]
    missed_by = _named(("dE00",) if is_colour else card.output_columns, missed)
    wanted = {name.casefold() for name in ("dE00", *targets)}
    return ProcessMatch(
        settings=_named(card.input_columns, settings),
        predicted=_named(card.output_columns, answer.outputs[0]),
        error_bound=_named(
            ("dE00",) if card.is_colour else card.output_columns, answer.error_bound[0]
        ),
        missed_by={name: miss for name, miss in missed_by.items() if name.casefold() in wanted},
        reached=bool((missed <= near).all() and answer.in_domain[0]),
        in_domain=bool(answer.in_domain[0]),
    )


def _window(model: Model, limits: Mapping[str, Span]) -> tuple[Floats, Floats]:
    trained_low, trained_high = np.array(model.card.input_range).T
    least, most = _spans(model.card.input_columns, limits, "setting")
    low = np.where(np.isfinite(least), least, np.minimum(trained_low, most))
    return low, np.where(np.isfinite(most), most, np.maximum(trained_high, least))


def _spans(names: Sequence[str], given: Mapping[str, Span], kind: str) -> tuple[Floats, Floats]:
    positions = {name.casefold(): position for position, name in enumerate(names)}
    spans = np.tile([-np.inf, np.inf], (len(names), 1))
    for name, span in given.items():
        if name.casefold() not in positions:
            raise InputError(f"the model has no {kind} {name!r}. Choose from {', '.join(names)}.")
        spans[positions[name.casefold()]] = span
    return spans[:, 0], spans[:, 1]


def _named(names: Sequence[str], values: Floats) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))
