"""Sets the summary's paragraphs and tables as plain text, within a terminal's width."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from chromaloop.config.text import without_controls
from chromaloop.workflows.reports.page import Grid
from chromaloop.workflows.summary.result import By, Summary

_LEAST_TEXT_WIDTH = 9  # with which the widest table fits 80 columns
_WIDTH_FOR_PAPER = 110  # in a narrower terminal, the job's name needs the room
_console = cache(Console)


def summary_text(summary: Summary, by: By | None, width: int | None) -> str:
    """With no width, as in a pipe, each sentence and row stays on one line."""
    grids = summary.grids(by, has_paper=width is None or width >= _WIDTH_FOR_PAPER)
    blocks = [
        [line for said in (summary.answer, *summary.notes) for line in _wrapped(said, width)],
        *(list(_table_lines(grid, width)) for grid in grids),
        [f"{name}: {text}" for name, text in summary.facts().items()],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _wrapped(text: str, width: int | None) -> list[str]:
    text = without_controls(text)
    if width is None or cell_len(text) <= width:
        return [text]
    return [line.plain.rstrip() for line in Text(text).wrap(_console(), width)]


def _table_lines(grid: Grid, width: int | None) -> Iterator[str]:
    """Headings and names go on further lines if they must. Figures never do."""
    rows = [[without_controls(str(cell)) for cell in row] for row in (grid.headings, *grid.rows)]
    widths, gap = _fitted(list(zip(*rows, strict=True)), grid.text_columns, width)
    yield from _wrapped(grid.caption, width)
    for row in rows:
        for parts in zip_longest(*map(_wrapped, row, widths), fillvalue=""):
            pads = (" " * (own - cell_len(part)) for part, own in zip(parts, widths, strict=True))
            cells = (
                part + pad if at < grid.text_columns else pad + part
                for at, (part, pad) in enumerate(zip(parts, pads, strict=True))
            )
            yield (" " * gap).join(cells).rstrip()


def _fitted(
    columns: Sequence[Sequence[str]], texts: int, width: int | None
) -> tuple[list[int], int]:
    """The width of each column, and the gap between them."""
    widths = [max(map(cell_len, column)) for column in columns]

    def excess(gap: int) -> int:
        return sum(widths) + gap * (len(widths) - 1) - width if width else 0

    if excess(2) <= 0:
        return widths, 2
    for at, (heading, *figures) in enumerate(columns[texts:], texts):
        widths[at] = max(len(heading) // 2 + 1, *map(len, [*heading.split(), *figures]))
    gap = 2 if excess(2) <= 0 else 1
    while excess(gap) > 0 and (widest := max(widths[:texts])) > _LEAST_TEXT_WIDTH:
        widths[widths.index(widest)] -= 1
    return widths, gap
