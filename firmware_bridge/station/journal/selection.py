"""Chooses runs of the journal by their job or their dates."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from chromaloop.config.errors import InputError
from chromaloop.config.messages import Option, phrase
from chromaloop.config.mistakes import did_you_mean, shown
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, Journal, Span
from chromaloop.firmware_bridge.station.journal.runs import Start

_DAYS_AGO = {"today": 0, "yesterday": 1}
_MOST_CHARS = 40
# What a date leaves out is taken from these, so a month or a year is read as its first or last day.
_EARLY, _LATE = datetime(1904, 1, 1), datetime(1908, 12, 31)


@dataclass(frozen=True)
class Selection:
    """A job's name, and the first and last day by this computer's time zone. None is any."""

    job: str | None = None
    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            first, last = Option("since", str(self.since)), Option("until", str(self.until))
            raise InputError(phrase("{} is later than {}. Swap them.", first, last))

    @classmethod
    def typed(
        cls, job: str | None = None, since: str | None = None, until: str | None = None
    ) -> "Selection":
        """Reads dates as people type them. A month or a year stands for all its days."""
        return cls(
            job,
            None if since is None else _day(Option("since", since), _EARLY),
            None if until is None else _day(Option("until", until), _LATE),
        )

    @property
    def is_everything(self) -> bool:
        return self == EVERYTHING

    def covers(self, began: datetime, ended: datetime | None = None) -> bool:
        """Whether a moment, or any part of a stretch of time, falls on the chosen days."""
        days = [moment.astimezone().date() for moment in (began, ended or began)]
        return max(days) >= (self.since or date.min) and min(days) <= (self.until or date.max)

    def __str__(self) -> str:
        job = "" if self.job is None else f" of job {shown(self.job)}"
        since = f" from {self.since}" if self.since else ""
        until = f" up to {self.until}" if self.until else ""
        return f"runs{job}{since}{until}"


EVERYTHING = Selection()


def selected_spans(journal: Journal, started: type[Start], selection: Selection) -> list[Span]:
    """Where the chosen runs lie, oldest first. A run that touches a chosen day is taken whole.

    Each run's own dates are looked at, since a clock may have been set back.
    """
    spans = journal.spans(started, selection.job)
    if not spans and selection.job is not None:
        raise InputError(
            f"{journal.data_dir / FILE_NAME}: it holds no job named {shown(selection.job)}."
            f"{did_you_mean(selection.job, journal.job_names(started))} "
            + phrase("Give {job} the name inside the job file.")
        )
    if not (selection.since or selection.until):
        return spans
    return [
        span for span in spans if not (times := journal.times(span)) or selection.covers(*times)
    ]


def some_spans(journal: Journal, started: type[Start], selection: Selection) -> list[Span]:
    """As `selected_spans`, but it is a mistake if there are none."""
    if spans := selected_spans(journal, started, selection):
        return spans
    raise InputError(
        f"{journal.data_dir / FILE_NAME}: it holds no {selection}. Choose other dates."
    )


def _day(option: Option, default: datetime) -> date:
    from dateutil import parser

    text = str(option.value).strip().lower()[:_MOST_CHARS]
    if text in _DAYS_AGO:
        return date.today() - timedelta(_DAYS_AGO[text])
    # Whoever writes the year first puts the month next, and whoever writes dots the day first.
    orders = [False] if re.match(r"\d{4}", text) else [True] if "." in text else [False, True]
    days: set[date] = set()
    for day_first in orders if re.search(r"\d{4}", text) and ":" not in text else ():
        with suppress(ValueError, OverflowError, ArithmeticError):
            days.add(parser.parse(text, default=default, dayfirst=day_first).date())
    if len(days) > 1:
        raise InputError(
            phrase("{} may be {} or {}. Type it as one of those.", option, *sorted(days))
        )
    if not days or min(days).year == default.year:
        raise InputError(
            phrase("{} is no date. Type a day as 2026-03-31, a month as 2026-03, or today.", option)
        )
    return days.pop()
