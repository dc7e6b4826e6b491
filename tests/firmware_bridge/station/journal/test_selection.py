import time
from datetime import date, timedelta

import pytest

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Record, entry_of
from chromaloop.firmware_bridge.station.journal.selection import Selection, selected_spans


class Begun(Record):
    kind: str = "loom_started"
    job: dict[str, str]


@pytest.fixture
def in_tokyo(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("2026-03-04", "2026-03-04", "2026-03-04"),
        ("2026/3/4", "2026-03-04", "2026-03-04"),
        ("4.3.2026", "2026-03-04", "2026-03-04"),
        (" 4 March 2026", "2026-03-04", "2026-03-04"),
        ("3/31/2026", "2026-03-31", "2026-03-31"),
        ("31/3/2026", "2026-03-31", "2026-03-31"),
        ("2026-02", "2026-02-01", "2026-02-28"),
        ("Feb 2028", "2028-02-01", "2028-02-29"),
        ("2026", "2026-01-01", "2026-12-31"),
    ],
)
def test_dates_are_read_as_people_type_them(typed, first, last):
    chosen = Selection.typed(since=typed, until=typed)
    assert (str(chosen.since), str(chosen.until)) == (first, last)


def test_yesterday_is_a_date():
    assert Selection.typed(since="Yesterday").since == date.today() - timedelta(1)


@pytest.mark.parametrize(
    ("since", "said"),
    [
        ("4/3/2026", "may be 2026-03-04 or 2026-04-03"),
        ("2027", "later than --until 2026-12-31"),
        *((text, "is no date") for text in ("", "soon", "4.3.", "2026-02-30", "2026-03-04 12:00")),
    ],
)
def test_a_doubtful_date_is_refused(since, said):
    with pytest.raises(InputError, match=said):
        Selection.typed(since=since, until="2026")


def test_runs_are_chosen_by_job_and_local_day_even_after_a_clock_was_set_back(tmp_path, in_tokyo):
    made = [("A", "01T10", "01T14"), ("B", "01T14", "01T15"), ("A", "05T00", "09T00")]
    made.append(("C", "02T01", "02T02"))
    with open_journal(tmp_path, writable=True) as journal:
        for name, *times in made:
            for kind, at in zip(("loom_started", "loom_seen"), times, strict=True):
                entry = entry_of(Begun(kind=kind, job={"name": name}))
                journal.append([entry._replace(at=f"2026-03-{at}:00:00.000+00:00")])

        def firsts(*typed):
            return [span.first for span in selected_spans(journal, Begun, Selection.typed(*typed))]

        assert firsts() == [1, 3, 5, 7]
        assert firsts("A") == [1, 5]
        assert firsts(None, "2026-03-02", "2026-03-02") == [3, 7]
        assert firsts("A", "2026-03-07", "2026-03-07") == [5]
        assert firsts(None, None, "2026-03-01") == [1, 3]
        assert firsts(None, "2026-04") == []
        with pytest.raises(InputError, match='no job named "D"'):
            firsts("D")
