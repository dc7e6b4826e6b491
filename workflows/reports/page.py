"""One printable HTML file that needs no network and no script. Every string stays text."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

_MOST_DECIMALS = 8


@dataclass(frozen=True)
class Cell:
    text: str
    strong: bool = False
    unbroken: bool = False
    swatches: Sequence[str] = ()  # hex colours, drawn edge to edge before the text

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Grid:
    """A table. Its first `text_columns` are set left, and the rest as figures."""

    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    text_columns: int = 1
    marked_rows: Collection[int] = ()


@dataclass(frozen=True)
class Picture:
    caption: str
    data_uri: str


Block = str | Grid | Picture  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Opening:
    """What a customer reads first."""

    passed: bool | None  # None: nothing could be judged
    reason: str
    rule: str = ""  # which checks count, and how any score is made
    score: float | None = None  # out of 100
    customer: str | None = None
    job_id: str | None = None
    blocks: Sequence[Block] = ()  # such as swatches
    has_word: bool = True  # if not, `passed` only colours the reason

    @property
    def word(self) -> str:
        return {True: "PASS", False: "FAIL", None: "NOT JUDGED"}[self.passed]


@dataclass(frozen=True)
class Page:
    title: str
    facts: Mapping[str, str]
    sections: Sequence[Section]
    opening: Opening | None = None

    def html(self) -> bytes:
        from importlib.metadata import version  # figures alone start without these

        from jinja2 import Environment, PackageLoader, StrictUndefined

        environment = Environment(
            loader=PackageLoader("chromaloop.workflows.reports", "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        template = environment.get_template("page.html")
        return template.render(page=self, version=version("chromaloop")).encode(errors="replace")


def column(
    values: Sequence[float | None],
    best: Callable[[list[float]], float] | None = None,
    decimals: int | None = None,
) -> list[Cell]:
    """Figures that line up, by default with three digits of the smallest. The best is strong."""
    known = [value for value in values if value is not None]
    if decimals is None:
        decimals = decimals_for(min((abs(value) for value in known if value), default=0))
    texts = ["n/a" if value is None else f"{value:z.{decimals}f}" for value in values]
    winner = texts[values.index(best(known))] if best and known else None
    return [Cell(text, text == winner) for text in texts]


def decimals_for(size: float) -> int:
    """Enough to show three digits of it."""
    return min(max(2 - math.floor(math.log10(size or 1)), 0), _MOST_DECIMALS)
