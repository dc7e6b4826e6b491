"""A small record of each run, from which a job's figures follow without reading its scans.

The station keeps one for each run that has ended, where no removal reaches it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from chromaloop.firmware_bridge.station.journal.entries import Journal, Span
from chromaloop.firmware_bridge.station.journal.recorder import Record
from chromaloop.firmware_bridge.station.journal.runs import Run, Start

Pause = Callable[[], None]  # called between entries, so that reading them can give way to the loop


class Tally(Record):
    """Times are in seconds since 1970."""

    span: Span
    began_s: float
    ended_s: float
    job: str
    job_id: str | None = None
    customer: str | None = None
    overrides_s: list[int]
    alarms_s: list[int]
    damaged: list[int]  # the numbers of the entries that could not be read


_Tally = TypeVar("_Tally", bound=Tally)


class JobFigures(NamedTuple):
    runs: Sequence[Tally]  # oldest first
    began_s: float  # at the first measurement, if it has one
    measured: int  # scans that counted, or rolls
    # When each of production's scans, or each roll with a target, was measured, and if it passed.
    judged_s: Sequence[int]
    passes: Sequence[bool]
    paper: str | None = None
    reprint_of: str | None = None
    sides: Sequence[str] = ()
    is_manual: bool = False
    is_simulated: bool = False  # as its scans say
    scans_to_colour: int | None = None
    sheets_to_colour: int | None = None  # never known on a manual press

    @property
    def overrides_s(self) -> list[int]:
        return list(chain.from_iterable(run.overrides_s for run in self.runs))

    @property
    def alarms_s(self) -> list[int]:
        return list(chain.from_iterable(run.alarms_s for run in self.runs))


def share_pct(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None


def seconds(at: str) -> int:
    return int(datetime.fromisoformat(at).timestamp())


def where_and_when(journal: Journal, run: Run[Start]) -> dict[str, object]:
    """The fields that every tally has from its run. Call it once the run has been read."""
    span = Span(run.first, run.end)
    times = journal.times(span)
    return {
        "span": span,
        "began_s": times[0].timestamp(),
        "ended_s": times[-1].timestamp(),
        "damaged": sorted(number for number in journal.damaged if run.first < number < run.end),
    }


class Tallies(NamedTuple, Generic[Start, _Tally]):
    """How one machine's runs are tallied, and how their tallies make jobs."""

    started: type[Start]
    record: type[_Tally]
    tally: Callable[[Journal, Run[Start], Pause], _Tally | None]  # None if the run is no job
    figures: Callable[[Sequence[_Tally]], Iterable[JobFigures]]  # of runs with one job's name

    def keep(self, writer: Journal, reader: Journal, pause: Pause) -> None:
        """Tallies each run that has ended and has no tally yet."""
        spans, kept = reader.spans(self.started)[:-1], reader.tallied()
        for tally in self._tallied(reader, [s for s in spans if s.first not in kept], pause):
            writer.keep_tally(tally.span.first, tally.job, tally.model_dump_json())

    def read(self, journal: Journal, job: str | None = None) -> list[_Tally]:
        """Of every run, or those of one job, oldest first. It writes nothing."""
        found: dict[int, _Tally] = {}
        unread = set()
        for first, body in journal.kept_tallies(job):
            unread.add(first)
            with suppress(ValueError, OverflowError):
                found[first] = self.record.model_validate_json(body)
        spans = [span for span in journal.spans(self.started, job) if span.first not in found]
        found |= {each.span.first: each for each in self._tallied(journal, spans, lambda: None)}
        journal.damaged.update(unread - found.keys(), *(each.damaged for each in found.values()))
        return [found[first] for first in sorted(found)]

    def jobs(self, tallies: Iterable[_Tally]) -> list[JobFigures]:
        """The jobs of these runs, in the order in which they began."""
        by_name: dict[str, list[_Tally]] = {}
        for tally in tallies:
            by_name.setdefault(tally.job, []).append(tally)
        jobs = [job for runs in by_name.values() for job in self.figures(runs)]
        return sorted(jobs, key=lambda job: job.runs[0].span)

    def _tallied(self, journal: Journal, spans: Iterable[Span], pause: Pause) -> Iterator[_Tally]:
        for span in spans:
            pause()
            start = journal.numbered(self.started, span.first)
            if start and (tally := self.tally(journal, Run(start.record, start.at, *span), pause)):
                yield tally
