"""The summary's rows: as fields for programs and spreadsheets, and as tables for people."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from chromaloop.firmware_bridge.station.journal.tallies import share_pct
from chromaloop.workflows.reports.job import counted
from chromaloop.workflows.reports.page import Cell, Grid
from chromaloop.workflows.summary.answer import trend_of
from chromaloop.workflows.summary.groups import Group
from chromaloop.workflows.summary.shifts import local
from chromaloop.workflows.summary.stations import PastJob

Row = dict[str, Any]
NO_PAPER = "not named"
_SHORT = 16  # letters that stay on one line
# The fields that people see, in order. One that no row has is left out.
_TEXTS = {
    **{"began": "Began", "day": "Day", "shift": "Shift", "station": "Station", "job": "Job"},
    **{"paper": "Paper", "trend": "Waste"},
}
_FIGURES = {
    "jobs": "Jobs",
    "never_in_colour": "Never in colour",
    "make_ready": "Make-ready",
    "sheets_to_colour": "Make-ready sheets",
    "scans_to_colour": "Make-ready scans",
    "in_colour_pct": "In colour",
    "rolls_graded": "Rolls graded",
    "rolls_passed": "Rolls passed",
    "overrides": "Overrides",
    "alarms": "Alarms",
}


def job_row(job: PastJob, day: str, shift: str) -> Row:
    own, last = job.figures, job.figures.runs[-1]
    row: Row = {
        "station": job.station,
        "machine": job.kind,
        "simulated": job.is_simulated,
        "job": last.job,
        "job_id": next((run.job_id for run in own.runs if run.job_id), None),
        "customer": last.customer,
        "began": local(own.began_s).isoformat(" "),
        "ended": local(last.ended_s).isoformat(" "),
        "day": day,
        "shift": shift,
        "runs": len(own.runs),
    }
    if job.kind == "press":
        row |= {
            "paper": own.paper,
            "reprint_of": own.reprint_of,
            "side": own.sides[0] if len(own.sides) == 1 else "both",
            "result": _result(job),
            "scans": own.measured,
            "scans_to_colour": own.scans_to_colour,
            "sheets_to_colour": own.sheets_to_colour,
        }
    counts = len(own.passes), sum(own.passes), len(own.overrides_s), len(own.alarms_s)
    return row | _counts(job.kind, *counts)


def _result(job: PastJob) -> str:
    if job.make_ready is None:
        return "not yet" if job.figures.measured else "no scans"
    return "never" if job.make_ready == inf else "in colour"


def group_row(by: str, kind: str, group: Group) -> Row:
    row: Row = {by: group.name, "machine": kind, "jobs": len(group.jobs)}
    if kind == "press":
        row |= {
            "never_in_colour": group.never_in_colour,
            "sheets_to_colour": group.make_ready(is_manual=False),
            "scans_to_colour": group.make_ready(is_manual=True),
        }
    row |= _counts(kind, group.judged, group.passed, group.overrides, group.alarms)
    if (by, kind) == ("station", "press"):
        found = trend_of(group.jobs)
        row |= {"trend": found.verdict, "change_pct": found.change_pct}
    return row


def _counts(kind: str, judged: int, passed: int, overrides: int, alarms: int) -> Row:
    own: Row = {"rolls_graded": judged, "rolls_passed": passed}
    if kind == "press":
        own = {"production_scans": judged, "in_colour_pct": share_pct(passed, judged)}
    return own | {"overrides": overrides, "alarms": alarms}


def grid(caption: str, rows: Sequence[Row]) -> Grid:
    shown = [_shown_job(row) if "job" in row else _shown_group(row) for row in rows]
    texts, figures = (
        {key: name for key, name in part.items() if any(r.get(key) is not None for r in shown)}
        for part in (_TEXTS, _FIGURES)
    )
    headings = texts | figures
    cells = [[_cell(key, row.get(key)) for key in headings] for row in shown]
    return Grid(caption, list(headings.values()), cells, text_columns=len(texts))


def _shown_group(row: Row) -> Row:
    if not (verdict := row.get("trend")):
        return row
    words = {"unclear": "no clear change", "too few": "too few jobs"}.get(verdict)
    change = "" if row["change_pct"] is None else f", {row['change_pct']:+.0f} %"
    return row | {"trend": words or verdict + change}


def _shown_job(row: Row) -> Row:
    """A job's make-ready has its unit, or else the reason that there is none."""
    notes = [row["job_id"], "reprint" * bool(row.get("reprint_of"))]
    notes.append({"back": "back", "both": "both sides"}.get(row.get("side", "")))
    name = f"{row['job']} ({', '.join(filter(None, notes))})" if any(notes) else row["job"]
    shown: Row = row | {"began": row["began"][:16], "job": name, "day": None, "shift": None}
    sheets, scans = (shown.pop(f"{unit}_to_colour", None) for unit in ("sheets", "scans"))
    taken = counted(sheets, "sheet") if sheets is not None else scans and counted(scans, "scan")
    return shown | {"make_ready": taken or row.get("result")}


def _cell(key: str, value: Any) -> Cell:
    if value is None or isinstance(value, str):
        return Cell(value or "-", strong=value == "never", unbroken=len(value or "") <= _SHORT)
    if value == inf:
        return Cell("never", strong=True)
    return Cell(f"{value:.1f} %" if key.endswith("_pct") else f"{value:,.0f}")


def plain(row: Mapping[str, Any]) -> Row:
    """A median that falls on a job which never came into colour is no number."""
    return {key: None if value == inf else value for key, value in row.items()}
