"""Saving the reports of a job's two sides."""

import pytest

from chromaloop.config.errors import InputError
from chromaloop.workflows.reports.press.sides import BySide


def test_an_older_report_cannot_pass_for_that_of_an_unscanned_side(tmp_path):
    (older := tmp_path / "back" / "report.html").parent.mkdir()
    older.write_text("PASS")
    with pytest.raises(InputError, match="the back has no scan that counts"):
        BySide("Job", {"back": None}).save(tmp_path, False)
    assert older.read_text() == "PASS"
