"""The grades of some sheets: as text, as JSON fields, and as a job's report."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from chromaloop.drivers.files.write import Columns
from chromaloop.firmware_bridge.press.measured_job import MeasuredJob
from chromaloop.workflows.reports.job import JobReport, figure, figure_beside, for_json
from chromaloop.workflows.reports.page import Cell, Grid, Section
from chromaloop.workflows.reports.press.figures import Deviation, Paper
from chromaloop.workflows.reports.press.outcome import Outcome
from chromaloop.workflows.reports.press.sides import BySide

_MOST_LISTED_SHEETS = 20
_MOST_PRINTED_SHEETS = 200
_HEADINGS = ("Ink", "Density", "Best", "dE00", "dE00 at best", "Worst zone", "Limit", "Result")
_RESULTS = {True: "within", False: "OUTSIDE", None: "not judged"}
_WORDS = {True: "PASS", False: "FAIL"}


class GradedSheet(NamedTuple):
    file: str
    outcome: Outcome
    deviation: list[Deviation]
    paper: Paper
    notes: list[str]

    @property
    def passed(self) -> bool:
        return bool(self.outcome.passed)

    @property
    def rank(self) -> tuple[bool, float]:
        """Sorts the worst sheet first: those that fail, and then by score."""
        return self.passed, self.outcome.score or 0

    @property
    def fields(self) -> dict[str, object]:
        own = {
            "file": self.file,
            "pass": self.passed,
            "score": self.outcome.score,
            "reason": self.outcome.reason,
            "deviation": self.deviation,
            "paper": self.paper,
            "notes": self.notes,
        }
        return {name: for_json(value) for name, value in own.items()}

    def lines(self) -> Iterator[str]:
        yield from _lined_up([_HEADINGS, *map(_ink_row, self.deviation)])
        yield ""
        yield from (f"{ink.ink}: {ink.finding}" for ink in self.deviation if ink.finding)
        if self.paper.within is not None:
            inside = "within" if self.paper.within else "outside"
            yield f"Paper: {self.paper.de2000:.1f} dE00 from the aim's, {inside} its limits."
        yield from self.notes


@dataclass(frozen=True, eq=False)
class SheetGrades:
    sheets: list[GradedSheet]
    job: MeasuredJob  # its reference is the worst sheet

    @property
    def passed(self) -> bool:
        """Whether every sheet passes."""
        return not self._failed

    @property
    def _failed(self) -> list[GradedSheet]:
        return [sheet for sheet in self.sheets if not sheet.passed]

    @property
    def worst(self) -> GradedSheet:
        return self.sheets[self.job.reference_at]

    @property
    def reason(self) -> str:
        count, failed = len(self.sheets), len(self._failed)
        if count == 1:
            return self.sheets[0].outcome.reason
        if not failed:
            return f"All {count:,} sheets pass."
        return f"{failed:,} of {count:,} sheets fail{'s' * (failed == 1)}."

    @property
    def score(self) -> float | None:
        """The lowest sheet's."""
        scores = [sheet.outcome.score for sheet in self.sheets]
        return min((each for each in scores if each is not None and each == each), default=None)

    @property
    def fields(self) -> dict[str, object]:
        """The figures of inks and paper are the worst sheet's."""
        setup, sheets = self.job.setup, [sheet.fields for sheet in self.sheets]
        whole = {"pass": self.passed, "score": self.score, "reason": self.reason}
        return (
            self.worst.fields
            | whole
            | {"job": setup.job_name, "aim": setup.aim_name, "sheets": sheets}
        )

    @property
    def text(self) -> str:
        worst, failed = self.worst, self._failed
        setup = self.job.setup
        against = setup.aim_name or setup.job_name
        if setup.reprint_of:
            against = f"the OK sheet of {setup.reprint_of}"
        lines = [f"{_WORDS[self.passed]} against {against}. {self.reason}", ""]
        if len(self.sheets) > 1:
            lines += [
                f"{each.file}: {each.outcome.reason}" for each in failed[:_MOST_LISTED_SHEETS]
            ]
            if (more := len(failed) - _MOST_LISTED_SHEETS) > 0:
                lines.append(f"... and {more:,} more.")
            word = "passes" if worst.passed else "fails"
            lines += [*[""] * bool(failed), f"The worst sheet, {worst.file}, {word}:"]
        return "\n".join([*lines, *worst.lines()])

    @property
    def figures(self) -> dict[str, object]:
        return self.fields

    @property
    def summary(self) -> str:
        return self.text

    def save(self, folder: Path, force: bool, *inputs: Path) -> list[Path]:
        """Writes the report. `inputs` are the files and folders that were named."""
        files = (Path(sheet.file) for sheet in self.sheets)
        return self._report().save(folder, force, *inputs, *files)

    def _report(self) -> JobReport:
        """A station's report, but that every sheet has to pass."""
        from chromaloop.workflows.reports.press.report import press_report

        report = press_report(self.job)
        page, worst = report.page, self.worst
        assert page.opening
        facts = {"File" if len(self.sheets) == 1 else "Worst sheet": Path(worst.file).name}
        facts |= {"Notes": " ".join(worst.notes)} if worst.notes else {}
        opening, sections = replace(page.opening, passed=self.passed), page.sections
        if len(self.sheets) > 1:
            rule = f"Every sheet must pass, and the lowest score counts. {opening.rule}"
            opening = replace(opening, reason=self.reason, score=self.score, rule=rule)
            sections = [*sections, Section("Each sheet", [self._sheet_grid()])]
        columns: Columns = {
            "file": [sheet.file for sheet in self.sheets],
            "pass": [sheet.passed for sheet in self.sheets],
        }
        return replace(
            report,
            page=replace(page, facts=facts | dict(page.facts), sections=sections, opening=opening),
            tables={**report.tables, "sheets": {**report.tables["sheets"], **columns}},
        )

    def _sheet_grid(self) -> Grid:
        shown, caption = self.sheets, "In the order given"
        if len(shown) > _MOST_PRINTED_SHEETS:
            shown = sorted(shown, key=lambda sheet: sheet.passed)[:_MOST_PRINTED_SHEETS]
            caption = f"{len(shown)} of the sheets in report-sheets.csv, those that fail first"
        rows = [
            (Path(each.file).name, Cell(_WORDS[each.passed], not each.passed), each.outcome.reason)
            for each in shown
        ]
        return Grid(caption, ("File", "Result", "Why"), rows, text_columns=3)


class SideGrades(BySide[SheetGrades]):
    """The grades of a job that has two sides, under the names that `SheetGrades` uses."""

    @property
    def sheets(self) -> list[GradedSheet]:
        return [sheet for part in self.sides.values() if part for sheet in part.sheets]

    @property
    def fields(self) -> dict[str, object]:
        return self.figures

    @property
    def text(self) -> str:
        return self.summary


def _ink_row(ink: Deviation) -> tuple[str, ...]:
    worst = figure_beside(ink.largest_difference, ink.limit, absent="-")
    return (
        ink.ink,
        figure(ink.density, 2, "-"),
        figure(ink.best_density, 2, "-"),
        figure(ink.de2000, absent="-"),
        figure(ink.de2000_left, absent="-"),
        worst,
        f"{ink.limit:g} {ink.formula}",
        _RESULTS[ink.within] if math.isfinite(ink.lab[0]) else "MISSING",
    )


def _lined_up(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Sets the first and last columns left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *figures, last in rows:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), last])
