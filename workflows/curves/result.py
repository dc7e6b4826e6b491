"""New plate curves: as text, as JSON fields, as a report and as files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError
from chromaloop.config.inks import INK_NAMES
from chromaloop.config.saving import REPORT, Kind, save_bytes, saving
from chromaloop.drivers.files.options import AS_FOUND, ReadOptions
from chromaloop.drivers.files.plate_curves import FILE_TONES_PCT, WRITERS, Points, read_curves
from chromaloop.workflows.curves import figures
from chromaloop.workflows.curves.planning import Correction, Method, corrections, patch_name
from chromaloop.workflows.curves.sources import Source
from chromaloop.workflows.models.summary import aligned, printable
from chromaloop.workflows.reports import plots
from chromaloop.workflows.reports.job import figure, figure_beside, for_json
from chromaloop.workflows.reports.page import Grid, Page, Section

_USUAL_STEPS_PCT = (0, 2, 5, 10, 20, 25, 30, 40, 50, 60, 70, 75, 80, 90, 95, 98, 100)
_MOST_NAMED_PATCHES = 12


def plate_curves(
    source: Source,
    method: Method | None = None,
    correct_for_paper: bool = True,
    plated: Path | None = None,
    options: ReadOptions = AS_FOUND,
) -> "NewCurves":
    """`plated` holds the curves with which the chart's plates were made."""
    old = read_curves(plated, source.chart.inks, options) if plated else {}
    lacking = [ink for ink in source.chart.inks if ink in INK_NAMES and ink not in old]
    if plated and lacking:
        raise InputError(
            f"{plated}: has no curve for {', '.join(lacking)}. Add one, with 0 for 0 and 100 for "
            "100 if the plate was linear."
        )
    found = corrections(source.chart, source.aims, method, correct_for_paper)
    return NewCurves(source, found, correct_for_paper, plated, old)


def output_kinds(paths: Sequence[Path]) -> list[tuple[Path, Kind]]:
    """Old curves are never replaced unasked: the next correction starts from them."""
    for path in paths:
        if path.suffix.lower() not in (*WRITERS, REPORT.suffix):
            raise InputError(f"{path}: end it in .csv, .xml or .xjdf, or in .html for the report.")
    return [(path, Kind() if path.suffix.lower() in WRITERS else REPORT) for path in paths]


@dataclass(frozen=True, eq=False)
class NewCurves:
    source: Source
    corrections: list[Correction]
    is_paper_corrected: bool
    plated: Path | None
    old: dict[str, Points]

    @cached_property
    def curves(self) -> dict[str, Floats]:
        """By ink, for `FILE_TONES_PCT`. An old curve that the chart cannot correct is kept."""
        new = dict.fromkeys(self.old, FILE_TONES_PCT)
        for each in self.corrections:
            plates = each.curves.plate_pct(FILE_TONES_PCT[:, None]).T
            new |= zip(each.press.inks, plates, strict=True)
        return {
            ink: np.interp(new[ink], *self.old[ink]) if ink in self.old else new[ink]
            for ink in dict.fromkeys([*INK_NAMES, *new])
            if ink in new
        }

    @cached_property
    def solids(self) -> list[figures.Solid]:
        return list(figures.solids(self.source.chart, self.source.aims))

    @cached_property
    def predicted(self) -> list[figures.Figure]:
        return [row for each in self.corrections for row in figures.figures(each)]

    @property
    def tones(self) -> list[figures.Tones]:
        return [ink for each in self.corrections for ink in figures.tones(each)]

    @property
    def misread(self) -> list[str]:
        names = (patch_name(c.press.inks, pct) for c in self.corrections for pct in c.misread_pct)
        return list(dict.fromkeys(names))

    @property
    def warning(self) -> str | None:
        off = [
            f"{ink} is {figure_beside(difference, limit)} {formula} from its aim (limit {limit:g})"
            for ink, difference, formula, limit, within in self.solids
            if not within
        ]
        remedy = "Curves cannot change a solid. Correct the inking, print again and use that chart."
        return f"Fix the solids first: {', '.join(off)}. {remedy}" if off else None

    def _methods(self) -> Iterator[str]:
        for each in self.corrections:
            yield f"{', '.join(each.press.inks)}: {each.method}, because {each.reason}."

    def _notes(self) -> Iterator[str]:
        inks, misread = self.source.chart.inks, self.misread
        corrected = [ink for each in self.corrections for ink in each.press.inks]
        if unchecked := [ink for ink in inks if ink not in (each.ink for each in self.solids)]:
            yield f"Solids not checked, for want of an aim or a patch: {', '.join(unchecked)}."
        if untinted := [ink for ink in inks if ink not in corrected]:
            yield f"Not corrected, as the chart has no tints of them: {', '.join(untinted)}."
        if misread:
            more = len(misread) - _MOST_NAMED_PATCHES
            named = ", ".join(misread[:_MOST_NAMED_PATCHES]) + f" and {more} more" * (more > 0)
            yield f"Left out as misread: {named}."
        if self.is_paper_corrected and any(each.colour_aims for each in self.corrections):
            yield "The aim's colours are corrected for the chart's paper."
        if self.plated:
            yield f"These curves replace those of {self.plated}."
        if linear := [ink for ink in corrected if ink not in self.old]:
            yield f"Taken to have been plated with no curve: {', '.join(linear)}."
        yield from self.source.notes

    @property
    def fields(self) -> dict[str, object]:
        curves = {"input": FILE_TONES_PCT, **self.curves}
        own = {
            "warning": self.warning,
            "aim": self.source.aims.name or None,
            "method": self.corrections[0].method,
            "methods": {ink: each.method for each in self.corrections for ink in each.press.inks},
            "reason": " ".join(self._methods()),
            "solids": self.solids,
            "misread": self.misread,
            "notes": list(self._notes()),
            "curves": {name: pct.round(2).tolist() for name, pct in curves.items()},
            "predicted": self.predicted,
            "predicted_tones": self.tones,
        }
        return {name: for_json(value) for name, value in own.items()}

    def text(self, with_curves: bool) -> str:
        grids = [self._predicted_grid(), *[self._curve_grid()] * with_curves]
        lines = [*([self.warning, ""] if self.warning else []), *self._methods(), *self._notes()]
        for grid in grids:
            lines += ["", *aligned([grid.headings, *(list(map(str, row)) for row in grid.rows)])]
        return printable(lines)

    def _curve_grid(self) -> Grid:
        rows = [
            [str(step), *(figure(plate[step]) for plate in self.curves.values())]
            for step in _USUAL_STEPS_PCT
        ]
        return Grid("The plate tone for each file tone, in percent", ["File", *self.curves], rows)

    def _predicted_grid(self) -> Grid:
        rows = [[name, figure(old, 2), figure(new, 2)] for name, old, new in self.predicted]
        caption = "From a model of the press. Print again to confirm them"
        return Grid(caption, ["Predicted", "Before", "After"], rows)

    def page(self) -> Page:
        curves = plots.panels(
            "Plate tone less file tone: the new curve in blue, and any old one in orange",
            list(self.curves),
            self._draw_curve,
            across=4,
            height_px=220,
        )
        tones = plots.panels(
            "Predicted increase over the file tone: before in orange, after in blue, aim dashed",
            self.tones,
            _draw_tones,
            across=4,
            height_px=220,
        )
        facts = {"Chart": self.source.name, "Aim": self.source.aims.name or "none"}
        sections = [
            *([Section("The solids are off", [self.warning])] if self.warning else []),
            Section("Method", [*self._methods(), *self._notes()]),
            Section("Curves", [curves, self._curve_grid()]),
            Section("Predicted before and after", [tones, self._predicted_grid()]),
        ]
        return Page("Plate curves", facts, sections)

    def _draw_curve(self, panel: plots.Panel, ink: str) -> None:
        changes = {name: plate - FILE_TONES_PCT for name, plate in self.curves.items()}
        old = {n: np.interp(FILE_TONES_PCT, *each) - FILE_TONES_PCT for n, each in self.old.items()}
        _frame(panel, ink, np.concatenate([*changes.values(), *old.values(), [-1, 1]]))
        if ink in old:
            panel.curve(FILE_TONES_PCT, old[ink], plots.ORANGE)
        panel.curve(FILE_TONES_PCT, changes[ink], plots.BLUE)

    def save(self, paths: Sequence[Path], force: bool) -> None:
        with saving(output_kinds(paths), force, [*self.source.files, self.plated]) as drafts:
            for path, draft in drafts.items():
                write = WRITERS.get(path.suffix.lower())
                save_bytes(draft, write(self.curves) if write else self.page().html())


def _draw_tones(panel: plots.Panel, ink: figures.Tones) -> None:
    steps = np.array(ink.file_pct)
    aim, before, after = increases = np.array([ink.aim, ink.before, ink.after]) - steps
    _frame(panel, f"{ink.ink}, {ink.measure}", np.append(increases, [0, 1]))
    panel.curve(steps, before, plots.ORANGE)
    panel.curve(steps, after, plots.BLUE)
    if np.isfinite(aim).all():
        panel.line(steps, aim, plots.BLACK, stroke_dasharray="4 3")


def _frame(panel: plots.Panel, title: str, values: Floats) -> None:
    panel.frame(title, plots.number_axis([0, 100], "File tone, %"), plots.number_axis(values))
