"""Checks a Python caller's arguments against their annotations, as typer does a command's."""

import inspect
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ForwardRef,
    Literal,
    ParamSpec,
    Self,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from chromaloop.config.errors import InputError

_P = ParamSpec("_P")
_R = TypeVar("_R")

_WORDS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "text",
    tuple: "a pair",
    PathLike: "a path",
    Mapping: "a dict",
    Callable: "a function",
}


@dataclass(frozen=True)
class Whole:
    """The bounds of an `Annotated[int, ...]`."""

    low: int
    high: int | None = None


Seed = Annotated[int, Whole(0, 2**32 - 1)]


@dataclass(frozen=True)
class Keywords:
    """Options that refuse a wrong value, since a misspelt one would pass for another."""

    def __post_init__(self) -> None:
        for field in fields(self):
            _check(field.name, getattr(self, field.name), field.type)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"{unknown[0]}=: is no keyword here. Choose from {', '.join(known)}.")
        plain = {name: x.tolist() if hasattr(x, "tolist") else x for name, x in given.items()}
        return cls(**plain)


def checked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise InputError(f"{function.__name__}(): {error}. See docs/python.md.") from None
        for name, value in given.items():
            _check(name, value, signature.parameters[name].annotation)
        return function(*arguments, **keywords)

    return call


def _check(name: str, value: object, kind: Any) -> None:
    if not _fits(value, kind):
        raise InputError(f"{name}={reprlib.repr(value)}: is not allowed. Give {_wanted(kind)}.")


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if kind is Any or isinstance(kind, str | ForwardRef):  # left to the code that reads it
        return True
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return isinstance(value, str | Integral) and value in parts
    if origin is Annotated:
        low, high = parts[1].low, parts[1].high
        return _fits(value, int) and low <= value and (high is None or value <= high)
    if origin in (int, float):
        return isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
    if origin in (Sequence, tuple):
        is_list = isinstance(value, Sequence) and not isinstance(value, str)
        return is_list and all(_fits(each, parts[0]) for each in value)
    if origin is Mapping:
        return hasattr(value, "items")  # as a pandas frame has
    return isinstance(value, origin)


def _wanted(kind: Any) -> str:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(_wanted(part) for part in parts if part is not NoneType)
    if origin is Literal:
        return " or ".join(map(repr, parts))
    if origin is Annotated:
        low, high = parts[1].low, parts[1].high
        return f"{_WORDS[int]} from {low}" + (f" to {high}" if high else "")
    if origin is Sequence:
        return f"a list, each {_wanted(parts[0])}"
    return _WORDS.get(origin) or f"a loaded {origin.__name__}"
