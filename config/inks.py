"""Ink names. The process inks are C, M, Y and K; any other name is a spot ink."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, Field

from chromaloop.config.schema import Name

MAX_UNITS = 12
PAPER = "paper"
PROCESS_INKS = {"cyan": "C", "magenta": "M", "yellow": "Y", "black": "K"}
INK_NAMES = {letter: name.capitalize() for name, letter in PROCESS_INKS.items()}


def normal_ink(name: str) -> str:
    """Gives C for "c" or "Cyan", and a spot ink's name unchanged."""
    if name.upper() in PROCESS_INKS.values():
        return name.upper()
    return PROCESS_INKS.get(name.casefold(), name)


def find_ink(name: str, inks: Iterable[str]) -> str | None:
    """The one of `inks` that `name` means, whatever its letter case."""
    wanted = normal_ink(name).casefold()
    return next((ink for ink in inks if ink.casefold() == wanted), None)


def _not_paper(name: str) -> str:
    if name.casefold() == PAPER:
        raise ValueError(f'"{PAPER}" means bare paper in a colour bar. Give the ink another name.')
    return name


def _one_spelling_each(inks: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(find_ink(ink, inks) or ink for ink in inks)


InkName = Annotated[Name, AfterValidator(_not_paper), AfterValidator(normal_ink)]
UnitInks = Annotated[
    tuple[InkName, ...],
    Field(min_length=1, max_length=MAX_UNITS),
    AfterValidator(_one_spelling_each),
]
