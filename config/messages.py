"""Messages that hold options as data, so that each front end can name them in its own way."""

import json
from collections.abc import Callable
from string import Formatter
from typing import LiteralString, NamedTuple, Self


class Option(NamedTuple):
    """Something that a person can set, named as its Python keyword. A switch's value is True."""

    name: str
    value: str | float | None = None


Wording = Callable[[Option], str | None]  # None where the option cannot be given
_Phrase = tuple[str | Option, ...]


def as_flag(option: Option) -> str:
    """Words an option for the command line: `--scale 0-100`."""
    flag = "--" + option.name.replace("_", "-")
    return flag if option.value is None or option.value is True else f"{flag} {option.value}"


def as_keyword(option: Option) -> str:
    """Words an option for Python: `scale="0-100"`."""
    name = "sheet" if option.name == "table" else option.name  # one keyword serves for both
    if option.value is None:
        return f"`{name}`"
    return f"{name}={True if option.value is True else _literal(option)}"


def as_key(heading: str, option: Option) -> str:
    """Words an option for a table of a station file: `[instrument] scale = "0-100"`."""
    return f"[{heading}] {option.name}" + ("" if option.value is None else f" = {_literal(option)}")


def _literal(option: Option) -> str:
    return json.dumps(option.value, ensure_ascii=False)


class Message(str):
    """Text that remembers the options in it. As a string, it reads as on the command line.

    Join it to other text with `+`, because an f-string would keep only the string.
    """

    parts: tuple[str | _Phrase, ...]

    def __new__(cls, *pieces: str | _Phrase) -> Self:
        parts = [p for each in pieces for p in (each.parts if isinstance(each, cls) else [each])]
        message = super().__new__(cls, "".join(_worded(part, as_flag, "") for part in parts))
        message.parts = tuple(parts)
        return message

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)

    def worded(self, wording: Wording, instead: str = "") -> str:
        """Gives the text for one front end. A phrase with an option that it lacks is `instead`."""
        return "".join(_worded(part, wording, instead) for part in self.parts)

    def replaced(self, old: str, new: str) -> "Message":
        """Replaces text outside the phrases."""
        return Message(*(p.replace(old, new) if isinstance(p, str) else p for p in self.parts))


def phrase(template: LiteralString, *values: object) -> Message:
    """Makes words that name options, such as `phrase("Say {scale:0-100} or {decimal}.")`.

    Each `{}` takes the next value, which is an `Option` or else stays text.
    """
    given = (each if isinstance(each, Option) else str(each) for each in values)
    words: list[str | Option] = []
    for text, name, value, _ in Formatter().parse(template):
        words.append(text)
        if name is not None:
            words.append(Option(name, value or None) if name else next(given))
    return Message(tuple(words))


def named(name: str, value: str | float | None = None) -> Message:
    """Makes a phrase of one option alone."""
    return Message((Option(name, value),))


def _worded(part: str | _Phrase, wording: Wording, instead: str) -> str:
    if isinstance(part, str):
        return part
    words = [wording(each) if isinstance(each, Option) else each for each in part]
    return instead if None in words else "".join(filter(None, words))


def decimals_beside(value: float, limit: float, decimals: int = 1) -> int:
    """Adds decimals until a figure that is close to its limit no longer prints the same."""
    return next(
        (each for each in range(decimals, 6) if round(value, each) != round(limit, each)), decimals
    )
