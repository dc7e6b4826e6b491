"""The summary of some stations' jobs, as tables, fields, CSV or a page."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Literal

from chromaloop.config.errors import InputError
from chromaloop.config.messages import Option, phrase
from chromaloop.config.saving import REPORT, Kind, rows_within, save_bytes, saving
from chromaloop.drivers.files.write import write_csv
from chromaloop.firmware_bridge.station.journal.selection import Selection
from chromaloop.workflows.reports.job import counted
from chromaloop.workflows.reports.page import Block, Grid, Opening, Page, Section
from chromaloop.workflows.summary import tables
from chromaloop.workflows.summary.answer import METHOD, answer, trend_of
from chromaloop.workflows.summary.groups import Group, Timeline
from chromaloop.workflows.summary.shifts import Shifts, local
from chromaloop.workflows.summary.stations import PastJob
from chromaloop.workflows.summary.tables import Row

By = Literal["job", "day", "shift", "press", "paper"]
_GROUPINGS: tuple[By, ...] = ("press", "shift", "paper", "day")
_ROWS_AS_TEXT, _ROWS_ON_PAGE = 15, 40
_KEY = (
    "A group's make-ready is its median job's; a press with no link counts it in scans. "
    "In colour is the share of scans after make-ready. Overrides are operators' holds, rejections, "
    "locks, nudges and moves at the console."
)


class _Part:
    """The jobs of all presses, or of all looms. Simulated ones never mix with real ones."""

    def __init__(self, jobs: list[PastJob], shifts: Shifts, selection: Selection) -> None:
        self.kind, whole = jobs[0].kind, Timeline(jobs, shifts, selection)
        self.listed = whole.listed
        stations = whole.by_name([job.station for job in jobs])
        self.is_mixed = len({job.is_simulated for job, *_ in self.listed}) > 1
        if self.is_mixed:
            jobs = [job for job in jobs if not job.is_simulated]
            whole = Timeline(jobs, shifts, selection)
        papers = [job.figures.paper or tables.NO_PAPER for job in jobs]
        self.groups: dict[By, list[Group]] = {
            "press": stations,
            "shift": whole.by_shift(),
            "paper": whole.by_name(papers) if self.kind == "press" else [],
            "day": whole.by_day(),
        }
        self.begun = [job for day in self.groups["day"] for job in day.jobs]

    def rows(self, by: By, most: int | None = None) -> list[Row]:
        """All, or the last so many jobs or days."""
        first = -most if most and by in ("job", "day") else 0
        if by == "job":
            return [tables.job_row(*each) for each in self.listed[first:]]
        key = "station" if by == "press" else by
        return [tables.group_row(key, self.kind, group) for group in self.groups[by][first:]]

    def grids(self, by: By, most: int | None, *, has_paper: bool = True) -> list[Grid]:
        rows, total = self.rows(by, most), len(self.listed if by == "job" else self.groups[by])
        if by == "job" and not has_paper:
            rows = [row | {"paper": None} for row in rows]
        caption = "Jobs" if by == "job" else f"By {by.replace('press', self.kind)}"
        if self.kind == "loom" and by != "press":
            caption += ", on looms"
        if len(rows) < total:
            caption += phrase(
                ": the last {} of {}; {} gives all", len(rows), f"{total:,}", Option("by", by)
            )
        return [tables.grid(caption, rows)] if rows else []


class Summary:
    def __init__(
        self, jobs: Sequence[PastJob], notes: Sequence[str], shifts: Shifts, selection: Selection
    ) -> None:
        jobs, self._shifts = sorted(jobs, key=lambda job: job.figures.began_s), shifts
        by_kind = [[job for job in jobs if job.kind == kind] for kind in ("press", "loom")]
        parts = [_Part(own, shifts, selection) for own in by_kind if own]
        self._parts = {part.kind: part for part in parts if part.listed}
        self._selection = selection
        self._printed = self._parts["press"].begun if "press" in self._parts else []
        self.trend, self.notes = trend_of(self._printed), list(notes)
        if any(part.is_mixed for part in parts):
            self.notes.append("Simulated jobs count only in their own station's row.")

    @cached_property
    def answer(self) -> str:
        if "press" in self._parts:
            return answer(self.trend, self._printed)
        if not (looms := self._parts.get("loom")):
            which = str(self._selection).replace("runs", "jobs", 1)
            return f"There are no {which}, so nothing tells whether waste is falling."
        days = looms.groups["day"]
        graded, passed = sum(day.judged for day in days), sum(day.passed for day in days)
        loom = "simulated loom" if all(job.is_simulated for job, *_ in looms.listed) else "loom"
        return (
            f"{passed:,} of {counted(graded, 'graded roll')} passed. A {loom} has no make-ready, "
            "so nothing tells whether waste is falling."
        )

    def rows(self, by: By) -> list[Row]:
        return [tables.plain(row) for part in self._parts.values() for row in part.rows(by)]

    def fields(self) -> dict[str, object]:
        return {
            "answer": self.answer,
            "trend": self.trend._asdict(),
            "jobs": self.rows("job"),
            **{f"by_{by}": self.rows(by) for by in _GROUPINGS},
            "notes": self.notes,
        }

    def grids(self, by: By | None, *, has_paper: bool) -> list[Grid]:
        """One whole table, or else all with only the latest jobs and days."""
        most, shown = (None, [by]) if by else (_ROWS_AS_TEXT, [*_GROUPINGS, "job"])
        tabled = product(self._parts.values(), shown)
        return [g for part, each in tabled for g in part.grids(each, most, has_paper=has_paper)]

    def save(self, out: Path, by: By | None, force: bool, inputs: Sequence[Path]) -> None:
        """Writes the page or, by the name's ending, one table as CSV."""
        kinds = {".html": REPORT, ".csv": Kind(".csv", is_kept=rows_within)}
        if not (kind := kinds.get(out.suffix.lower())):
            raise InputError(phrase("{}: end the name of {out} in .html or .csv.", out))
        with saving([(out, kind)], force, inputs) as drafts:
            if kind is REPORT:
                save_bytes(drafts[out], self._page(by).html())
                return
            rows = self.rows(by or "job")
            names = dict.fromkeys(name for row in rows for name in row) or [by or "job"]
            write_csv(drafts[out], {name: [row.get(name) for row in rows] for name in names})

    def facts(self) -> dict[str, str]:
        if not (listed := [each for part in self._parts.values() for each in part.listed]):
            return {}
        days = sorted(day.name for part in self._parts.values() for day in part.groups["day"])
        period = " to ".join(dict.fromkeys((days[0], days[-1])))
        zones = dict.fromkeys(str(local(job.figures.began_s).tzname()) for job, *_ in listed)
        return {
            "Period": f"{period}, with {counted(len(listed), 'job')}",
            "Times": f"{' or '.join(zones)}. A day begins at {self._shifts.starts[0]:%H:%M}.",
        }

    def _page(self, whole: By | None) -> Page:
        from chromaloop.workflows.summary.charts import make_ready_chart

        verdict = self.trend.verdict if "press" in self._parts else None
        opening = Opening(
            {"falling": True, "rising": False}.get(verdict or ""),
            self.answer.replace(" %", "\N{NO-BREAK SPACE}%"),
            rule=METHOD * bool(verdict),
            blocks=[*self.notes, *make_ready_chart(self._printed)],
            has_word=False,
        )
        sections = [each for part in self._parts.values() for each in _sections(part, whole)]
        return Page(
            "Is waste falling?" if verdict else "Past jobs", self.facts(), sections, opening
        )


def _sections(part: _Part, whole: By | None) -> Iterator[Section]:
    from chromaloop.workflows.summary.charts import daily_chart

    is_press = part.kind == "press"
    title = "Presses" if is_press else "Looms"
    blocks: list[Block] = [g for by in _GROUPINGS[:-1] for g in part.grids(by, None)]
    yield Section(title, [*blocks, *[_KEY] * is_press])
    chart = daily_chart(part.groups["day"], "In colour" if is_press else "Rolls passed")
    days = part.grids("day", None if whole == "day" else _ROWS_AS_TEXT)
    yield Section(f"{title}, day by day", [*chart, *days])
    yield Section(
        f"{title}, job by job", part.grids("job", None if whole == "job" else _ROWS_ON_PAGE)
    )
