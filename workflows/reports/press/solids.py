"""The report's tables and charts of solids and paper."""

from collections.abc import Sequence
from math import ceil, isfinite

import numpy as np

from chromaloop.colorimetry import print_quality as quality
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.measured_job import MeasuredJob
from chromaloop.workflows.reports.job import (
    NO_LIMIT,
    NOT_MEASURED,
    figure,
    figure_beside,
    lab_text,
    swatch,
    verdict,
)
from chromaloop.workflows.reports.page import Block, Cell, Grid, Picture
from chromaloop.workflows.reports.plots import BLACK, TEXT, Axis, Panel, number_axis, panels
from chromaloop.workflows.reports.press.figures import (
    LEAST_SHARE_PCT,
    Deviation,
    Paper,
    PressFigures,
    Variation,
)

_INK_COLOURS = {"C": "#0089c4", "M": "#d6247e", "Y": "#b89400", "K": "#1c2228"}
_SPOT_COLOUR = "#d55e00"
_PALE = "#c3c9cf"
_MOST_ZONE_TICKS = 16


def result_grid(deviations: Sequence[Deviation], paper: Paper, light: Conditions) -> Grid:
    """The swatches of aim and print, and the figures that decide whether each ink passes."""
    rows = [(each.ink, _swatch(light, each), *_result_cells(each)) for each in deviations]
    rows.append(("Paper", _swatch(light, paper), "", "", "", "", "for information"))
    return Grid(
        "The aim is on the left of each swatch, and the print on the right. They are no proof.",
        ("Ink", "Aim and print", "Mean ΔE", "Worst zone", "Its ΔE", "Limit", "Result"),
        rows,
        text_columns=2,
    )


def solids_blocks(
    job: MeasuredJob,
    figures: PressFigures,
    deviations: Sequence[Deviation],
    variations: Sequence[Variation],
) -> list[Block]:
    return [
        _colour_grid(deviations, job.reference_name),
        *_findings_grid(deviations),
        *_paper_grid(figures.paper()),
        *_across(deviations),
        _variation_grid(variations)
        if any(each.sheets for each in variations)
        else "Variation is not judged: no colour was measured after an OK sheet.",
        *_trend(job, figures, deviations),
    ]


def _swatch(light: Conditions, colour: Deviation | Paper) -> Cell:
    if isfinite(colour.aim_lab[0]):
        return swatch(light, colour.aim_lab, colour.lab)
    return swatch(light, colour.lab)


def _absent(ink: Deviation) -> str:
    return NOT_MEASURED if isfinite(ink.aim_lab[0]) else "no aim"


def _formula(ink: Deviation | Variation) -> str:
    return ink.formula.replace("d", "Δ")


def _result_cells(ink: Deviation) -> tuple[str | Cell, ...]:
    return (
        figure_beside(ink.difference, ink.limit, absent=_absent(ink)),
        str(ink.worst_zone or "n/a"),
        figure_beside(ink.worst_difference, ink.limit, absent="n/a"),
        f"{ink.limit:g} {_formula(ink)}" if isfinite(ink.aim_lab[0]) else NO_LIMIT,
        Cell(f"OUTSIDE in zone {ink.worst_zone}", strong=True)
        if ink.difference <= ink.limit < ink.worst_difference
        else verdict(ink.within),
    )


def _colour_grid(deviations: Sequence[Deviation], sheet: str) -> Grid:
    return Grid(
        f"Deviation: the mean of each ink's typical solids on the {sheet}, against its aim",
        ("Ink", "Aim L / a / b", "Measured", "ΔE00", "ΔEab", "Density", "Lightest", "Darkest"),
        [
            (
                each.ink,
                lab_text(each.aim_lab, "no aim"),
                lab_text(each.lab),
                figure(each.de2000, absent="n/a"),
                figure(each.de76, absent="n/a"),
                figure(each.density, 2),
                figure(each.lightest_density, 2, "n/a"),
                figure(each.darkest_density, 2, "n/a"),
            )
            for each in deviations
        ],
    )


def _findings_grid(deviations: Sequence[Deviation]) -> list[Grid]:
    rows = [
        (
            each.ink,
            each.finding or "n/a",
            figure(each.best_density, 2, "n/a"),
            figure(each.de2000_left, absent="n/a"),
        )
        for each in deviations
        if each.finding or isfinite(each.best_density)
    ]
    headings = ("Ink", "Finding", "Best density", "ΔE00 left there")
    return [Grid("What the ink keys could still do", headings, rows, 2)] if rows else []


def _across(deviations: Sequence[Deviation]) -> list[Block]:
    """Draws a row for each ink: its ΔE and its density, zone by zone."""
    inks = [each for each in deviations if np.isfinite(each.zone_densities).any()]
    if not inks:
        return []
    zones = np.arange(1.0, len(inks[0].zone_densities) + 1)
    ticks = zones[:: ceil(len(zones) / _MOST_ZONE_TICKS)]
    x = Axis(0.5, len(zones) + 0.5, {zone: f"{zone:g}" for zone in ticks})

    def differences(panel: Panel, ink: Deviation) -> None:
        if ink.worst_zone is None:
            panel.frame(f"{ink.ink}: ΔE, {_absent(ink)}", Axis(0, 1), Axis(0, 1))
            return
        y = number_axis([0, ink.limit, ink.worst_difference], _formula(ink), steps=4)
        panel.frame(ink.ink, x, y)
        for zone, difference in enumerate(ink.zone_differences, 1):
            if isfinite(difference):
                colour = _colour(ink) if zone == ink.worst_zone else _PALE
                panel.box([zone - 0.4, zone + 0.4], [0, difference], colour)
        panel.line([x.start, x.end], ink.limit, BLACK, stroke_dasharray="5 4")

    def densities(panel: Panel, ink: Deviation) -> None:
        span = [ink.density - 0.05, ink.density + 0.05, ink.best_density, *ink.zone_densities]
        panel.frame(ink.ink, x, number_axis(span, "density", steps=4))
        if isfinite(ink.best_density):
            panel.line([x.start, x.end], ink.best_density, BLACK, stroke_dasharray="5 4")
        panel.curve(zones, np.array(ink.zone_densities), _colour(ink))

    def row(ink: Deviation) -> Picture:
        worst = f"; its worst zone is {ink.worst_zone}" if ink.worst_zone else ""
        caption = f"{ink.ink} by zone{worst}. The dashes mark the limit and the best density."
        charts = [differences, densities]
        return panels(caption, charts, lambda on, draw: draw(on, ink), across=2, height_px=125)

    return [*map(row, inks)]


def _colour(ink: Deviation) -> str:
    return _INK_COLOURS.get(ink.ink, _SPOT_COLOUR)


def _paper_grid(paper: Paper) -> list[Grid]:
    if paper.within is None:
        return []
    limits = quality.PAPER_LIMITS_LAB
    differences = np.subtract(paper.lab, paper.aim_lab).tolist()
    row = (
        lab_text(paper.aim_lab),
        lab_text(paper.lab),
        figure(paper.de2000),
        " / ".join(map(figure_beside, differences, np.copysign(limits, differences))),
        " / ".join(f"±{limit:g}" for limit in limits),
        verdict(paper.within),
    )
    headings = ("Aim L / a / b", "Measured", "ΔE00", "ΔL / Δa / Δb", "Limits", "Result")
    return [Grid("Its paper against the aim's paper", headings, [row], text_columns=0)]


def _variation_grid(variations: Sequence[Variation]) -> Grid:
    return Grid(
        f"Variation: production against the OK sheet; {LEAST_SHARE_PCT} % must be inside",
        ("Ink", "Scans", "Mean ΔE", "Max ΔE", "Max ΔH", "Limits", "Inside, %", "Result"),
        [
            (
                each.ink,
                f"{each.sheets:,}",
                *map(figure, (each.mean_difference, each.max_difference, each.max_hue)),
                f"{each.limit:g} {_formula(each)}"
                + f", {each.limit_hue:g} ΔH" * isfinite(each.limit_hue),
                figure_beside(each.share_within_pct, LEAST_SHARE_PCT, absent="n/a"),
                verdict(each.within),
            )
            for each in variations
        ],
    )


def _trend(
    history: MeasuredJob, figures: PressFigures, deviations: Sequence[Deviation]
) -> Sequence[Block]:
    """Draws each measured ink's distance from its aim, scan by scan, all on one scale."""
    by_ink = figures.differences()
    measured = [pair for pair in zip(deviations, by_ink, strict=True) if np.isfinite(pair[1]).any()]
    if not measured or len(history.sheets) < 2:
        return []
    scans = np.arange(1.0, len(history.sheets) + 1)
    x = number_axis([0, max(len(scans), 4)], "scan")
    y = number_axis([0, np.nanmax(by_ink), *(ink.limit for ink, _ in measured)])

    def draw(panel: Panel, item: tuple[Deviation, Floats]) -> None:
        ink, differences = item
        panel.frame(ink.ink, x, y._replace(title=_formula(ink)))
        if history.ok_sheet is not None:
            panel.line(history.ok_sheet + 1, [y.start, y.end], TEXT)
        panel.line([0, len(scans)], ink.limit, BLACK, stroke_dasharray="5 4")
        panel.curve(scans, differences, _colour(ink))

    caption = "Mean ΔE from the aim, with the limit (dashed) and any OK sheet (upright)."
    return [panels(caption, measured, draw, across=2, height_px=150)]
