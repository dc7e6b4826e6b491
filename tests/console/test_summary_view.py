from datetime import UTC, datetime

import pytest
from rich.cells import cell_len

from chromaloop.console.terminal.summary_view import summary_text
from chromaloop.firmware_bridge.station.journal.selection import Selection
from chromaloop.workflows.summary.result import Summary
from chromaloop.workflows.summary.shifts import Shifts
from chromaloop.workflows.summary.stations import load_machines, read_stations
from tests.firmware_bridge.press.past_work import PastWork


@pytest.fixture
def summary(tmp_path):
    work = PastWork(tmp_path, "Eight-colour press in hall 2", datetime(2026, 1, 5, tzinfo=UTC))
    work.job("Müller spring catalogue, cover and inner sections", 12_300, paper_name="Gloss " * 9)
    work.job("東京カタログ [red]", 400, job_id="26-4001")
    jobs, notes = read_stations(load_machines([work.save()]), None)
    return Summary(jobs, notes, Shifts(), Selection.typed(None, None, None))


def test_it_fits_80_columns_and_breaks_no_figure(summary):
    text = summary_text(summary, None, 80)
    assert max(map(cell_len, text.splitlines())) <= 80
    for whole in ("12,300 sheets", "100.0 %", "sections", "[red]", "26-4001"):
        assert whole in text


def test_in_a_pipe_each_job_is_one_line_and_wide_letters_keep_their_columns(summary):
    _, *lines = summary_text(summary, "job", None).split("\n\n")[1].splitlines()
    assert (len(lines), len(set(map(cell_len, lines)))) == (3, 1)
