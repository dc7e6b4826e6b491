"""One press job as the journal tells it.

Decisions hold each sheet's solids and are small, so all are read. Scans are large, so only the
reference sheet and an evenly spread sample are.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chromaloop.config.errors import InputError
from chromaloop.config.job import SheetSide
from chromaloop.config.messages import phrase
from chromaloop.config.mistakes import shown
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press import make_ready
from chromaloop.firmware_bridge.press.jobs.past_runs import job_name
from chromaloop.firmware_bridge.press.make_ready import Basis
from chromaloop.firmware_bridge.press.measured_job import (
    CountedSheet,
    MeasuredJob,
    mean_solids,
    one_unit_per_ink,
)
from chromaloop.firmware_bridge.press.records import (
    Command,
    Decision,
    InkReport,
    Scanned,
    Seen,
    Started,
)
from chromaloop.firmware_bridge.press.scans.bar_colours import BarColours, read_bar
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME, Journal, Span
from chromaloop.firmware_bridge.station.journal.runs import (
    STATION,
    UNNAMED,
    Change,
    Run,
    decisions_of,
    open_job,
)

SAMPLE_SHEETS = 50


class _Place(NamedTuple):
    """Where the journal holds a counted sheet."""

    run: Run[Started]
    entry: int  # of its decision


@dataclass(frozen=True, eq=False, kw_only=True)
class JobHistory(MeasuredJob):
    """Adds what only a journal knows."""

    runs: int
    runs_left_out: int  # under this name, but with another job ID, inks, aims or conditions
    ignored: int
    scans_to_colour: int | None
    sheets_to_colour: int | None  # never known on a manual press, whose count at the start is not
    changes: list[Change]
    moves: list[Change]  # the station's own corrections
    damage: str | None  # names the entries that could not be read


def read_job_history(
    data_dir: Path, job: str | None = None, side: SheetSide | None = None
) -> JobHistory:
    """Reads the named side, or else the first that has a scan."""
    return next(filter(None, read_sides(data_dir, job, side).values()))


def read_sides(
    data_dir: Path, job: str | None = None, side: SheetSide | None = None
) -> dict[SheetSide, JobHistory | None]:
    """Reads the named side, or else each that the job controls. At least one has a scan."""
    source = data_dir / FILE_NAME
    with open_job(data_dir, job, Started, job_name, lambda _: None) as (journal, runs, _):
        setup, named = runs[-1].start.setup, len(runs)
        orders = list(make_ready.orders([run.start.setup.job_id for run in runs]))
        runs = [run for run, order in zip(runs, orders, strict=True) if order == orders[-1]]
        if side and not any(side in run.start.setup.sides for run in runs):
            raise InputError(
                f"{source}: {shown(setup.job_name)} has controlled only the {setup.sides[0]}. "
                + phrase("Leave out {side}.")
            )
        sides = {
            each: _read_side(journal, runs, named, each)
            for each in ([side] if side else setup.sides)
        }
        if not any(sides.values()):
            what = f"the {side} of " * bool(side) + shown(setup.job_name)
            raise InputError(
                f"{source}: no scan of {what} has counted yet with its present "
                "inks, aims and conditions. Scan a sheet"
                + phrase(", or name another job with {job}.")
            )
        return sides


def _read_side(
    journal: Journal, runs: list[Run[Started]], named: int, side: SheetSide
) -> JobHistory | None:
    own = [run for run in runs if side in run.start.setup.sides]
    setup, log = own[-1].start.setup, _JobLog(side)
    alike = [run for run in own if Basis.of(run.start.setup, side) == Basis.of(setup, side)]
    for run in alike:
        log.read(journal, run)
    if not (reference := log.reference(journal)):
        return None
    sheets = log.sheets
    in_colour = next((at for at, sheet in enumerate(sheets) if sheet.in_colour), None)
    ok_sheet = log.ok_sheet
    first = make_ready.production_from(in_colour, ok_sheet)
    spread = np.linspace(first, len(sheets) - 1, min(SAMPLE_SHEETS, len(sheets) - first))
    sampled = [log.places[round(at)] for at in spread]
    return JobHistory(
        setup=one_unit_per_ink(setup.on(side)),
        side=side if len(setup.sides) > 1 else None,
        runs=len(alike),
        runs_left_out=named - len(alike),
        sheets=sheets,
        ignored=log.ignored,
        ok_sheet=ok_sheet,
        production_from=first,
        scans_to_colour=None if in_colour is None else in_colour + 1,
        sheets_to_colour=None
        if in_colour is None or any(run.start.setup.is_manual for run in alike)
        else _printed(journal, alike, log.places[in_colour], sheets[in_colour].impression),
        reference=reference[0],
        reference_inks=reference[1],
        sample=[bar for place in sampled if (bar := _bar(journal, place, side))],
        changes=log.changes,
        moves=log.moves,
        damage=journal.damage(),
    )


class _JobLog:
    """One side's sheets."""

    def __init__(self, side: SheetSide) -> None:
        self._side = side
        self.sheets: list[CountedSheet] = []
        self.places: list[_Place] = []  # by sheet
        self.changes: list[Change] = []
        self.moves: list[Change] = []
        self.ignored = 0
        self.ok_sheet: int | None = None

    def read(self, journal: Journal, run: Run[Started]) -> None:
        self.changes.append(Change(run.at, STATION, "start", f"The mode is {run.start.mode}."))
        setup, held = run.start.setup.on(self._side), run.start.adjustments.ok_sheet
        units = {unit.index for unit in setup.units}
        if self.ok_sheet is not None and not (held and units & held.density.keys()):
            dropped = "The station no longer holds the OK sheet's colour."
            self.changes.append(Change(run.at, STATION, "start", dropped))
        for entry, command in decisions_of(journal, run, Command, Decision, self.changes):
            decision = entry.record
            if not make_ready.concerns(self._side, decision, command):
                continue
            if command:
                self._handle_command(entry.at, command, decision, run.start.setup)
            elif make_ready.counts(decision):
                solids = mean_solids(decision.inks, setup)
                number = decision.impression or 0
                fine = make_ready.is_in_colour(decision, units)
                self.sheets.append(
                    CountedSheet(entry.at, number, decision.is_sheet_known, fine, solids)
                )
                self.places.append(_Place(run, entry.id))
                if decision.outcome == "sent":
                    self.moves.append(Change(entry.at, STATION, "correct", _moved(decision, run)))
            elif decision.outcome == "ignored":
                self.ignored += 1
            else:
                self.changes.append(Change(entry.at, STATION, decision.outcome, decision.reason))

    def reference(self, journal: Journal) -> tuple[BarColours, list[InkReport]] | None:
        """The OK sheet, else the last sheet. A damaged scan no longer counts."""
        while self.sheets:
            at = -1 if self.ok_sheet is None else self.ok_sheet
            place = self.places[at]
            decided = next(journal.records(Decision, after=place.entry - 1))
            if bar := _bar(journal, place, self._side):
                return bar, decided.record.inks
            del self.sheets[at], self.places[at]
            self.ok_sheet = None
        return None

    def _handle_command(
        self, at: str, command: Command, decision: Decision, setup: PressSetup
    ) -> None:
        if decision.outcome == "refused":
            return
        action = command.action.replace("ok_sheet", "OK sheet").replace("_", " ")
        what = decision.reason
        if command.action == "job":  # the next job may be another customer's
            what = "The job was left."
        elif command.action == "approve" and setup.is_manual:
            made = "; ".join(move.words(setup.console) for move in decision.advice)
            what = (
                f"Reported as made: {made or ('no moves' if decision.proposal else 'the preset')}."
            )
        self.changes.append(Change(at, command.by or UNNAMED, action, what))
        if command.action == "clear_ok_sheet":
            self.ok_sheet = None
        elif command.action == "ok_sheet":
            numbers = [sheet.impression for sheet in self.sheets]
            self.ok_sheet = make_ready.marked_scan(numbers, decision.impression)


def _moved(decision: Decision, run: Run[Started]) -> str:
    inks = [unit.name for unit in run.start.setup.units if unit.index in decision.keys_pct]
    return f"Sheet {decision.impression} ({', '.join(inks)}): {decision.reason}"


def _bar(journal: Journal, place: _Place, side: SheetSide) -> BarColours | None:
    entry = next(journal.candidates(Scanned, before=place.entry, newest_first=True), None)
    scan = journal.read(entry, Scanned) if entry else None
    return read_bar(scan, place.run.start.setup.on(side)) if scan else None


def _printed(journal: Journal, runs: list[Run[Started]], until: _Place, impression: int) -> int:
    def counts(run: Run[Started]) -> tuple[Span, list[int]]:
        looks = journal.records(Seen, after=run.first, before=min(run.end, until.entry))
        return Span(run.first, run.end), [look.record.status.impression for look in looks]

    return make_ready.sheets_to(impression, (counts(r) for r in runs if r.first < until.entry))
