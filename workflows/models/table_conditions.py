"""Settles the measurement conditions of a table: for training, and against a trained model."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError
from chromaloop.config.messages import named

Refusal = Callable[[str], InputError]

_CONDITIONS = TypeAdapter(Conditions)
_FOLLOWS_FROM_SPECTRA = ("illuminant", "observer", "density_status", "density_base")


class Settled(NamedTuple):
    conditions: Conditions
    assumed: tuple[str, ...]  # the keys that neither the table nor the person gave


def fixed_conditions(declared: Mapping[str, Any], has_spectra: bool) -> dict[str, Any]:
    """The conditions that a table's numbers are tied to. Spectra give the others afresh."""
    free = _FOLLOWS_FROM_SPECTRA if has_spectra else ()
    return {key: value for key, value in declared.items() if key not in free}


def settled_conditions(
    usual: Conditions,
    declared: Mapping[str, Any],
    has_spectra: bool,
    asked: Mapping[str, object],
    error: Refusal,
) -> Settled:
    """What was asked for; else what the table declares; else what is usual in the trade."""
    fixed = fixed_conditions(declared, has_spectra)
    for key in fixed.keys() & asked.keys():
        if fixed[key] != asked[key]:
            raise error(
                f"was measured with {key} {fixed[key]}, which cannot be turned into "
                f"{asked[key]}. Leave the option out, or measure again."
            )
    # Spectra are seen under the trade's light, whatever a file's own Lab was computed for.
    preferred = {
        key: value
        for key, value in declared.items()
        if key == "density_base" or (key == "density_status" and value in ("T", "E"))
    }
    try:
        conditions = _CONDITIONS.validate_python(asdict(usual) | preferred | fixed | dict(asked))
    except ValidationError as refused:
        first = refused.errors()[0]
        raise error(
            f"{first['loc'][0]} {first['input']} is not supported. {first['msg']}."
        ) from None
    needed = fixed_conditions(asdict(usual), has_spectra)
    return Settled(conditions, tuple(key for key in needed if key not in {*fixed, *asked}))


def tolerated_differences(
    fixed: Mapping[str, Any], trained: Conditions, assumed: Collection[str], error: Refusal
) -> Iterator[str]:
    """Refuses colours measured otherwise than a model's were, and yields notes on the rest.

    M0 against M1 passes. So does a backing or an unpolarised light where the model's was only
    assumed. Another illuminant, observer or geometry, or M3, shifts every colour too far to risk.
    """
    for key, measured in fixed.items():
        wanted = getattr(trained, key)
        if measured == wanted or key.startswith("density"):  # only its colours are read
            continue
        difference = f"was measured with {key} {measured}, but the model is for {wanted}"
        if key in assumed:
            doubt = f"{difference}, which was only assumed."
            if key not in ("condition", "backing") or measured == "M3":
                raise error(
                    f"{doubt} If its table was measured so too, train with " + named(key) + "."
                )
            yield f"{doubt} The answers hold only if its table was measured so too."
        elif {measured, wanted} == {"M0", "M1"}:
            yield f"{difference}. On brightened paper the two differ."
        else:
            raise error(f"{difference}. Use a model trained under the same conditions.")
