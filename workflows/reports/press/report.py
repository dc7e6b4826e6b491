"""A press job's report for the customer."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from chromaloop.colorimetry import g7
from chromaloop.colorimetry import print_quality as quality
from chromaloop.colorimetry.density import FILTERS
from chromaloop.colorimetry.readings import Readings
from chromaloop.drivers.files.conversion import Samples
from chromaloop.drivers.files.write import Columns, Values
from chromaloop.firmware_bridge.press.job_history import JobHistory
from chromaloop.firmware_bridge.press.measured_job import CountedSheet, MeasuredJob
from chromaloop.firmware_bridge.press.scans.bar_colours import Recipe
from chromaloop.workflows.reports.job import (
    NOT_MEASURED,
    JobReport,
    change_columns,
    changes_section,
    counted,
    decimals_beside,
    declared,
    figure,
    figure_beside,
    lab_text,
    period,
    samples,
    swatch,
    verdict,
)
from chromaloop.workflows.reports.page import Block, Cell, Grid, Opening, Page, Section
from chromaloop.workflows.reports.plots import BLACK, TEXT, Panel, number_axis, panels
from chromaloop.workflows.reports.press.figures import (
    LEAST_SHARE_PCT,
    Deviation,
    Grey,
    Paper,
    PressFigures,
    Spread,
    Tone,
    Variation,
    is_within,
)
from chromaloop.workflows.reports.press.outcome import PASS_RULE, SCORE_RULE, outcome

_INK_COLOURS = {"C": "#0089c4", "M": "#d6247e", "Y": "#b89400", "K": "#1c2228"}
_SPOT_COLOUR = "#d55e00"
_RUN = ("Run mean", "Run range")
_NONE = "none"


def press_report(history: MeasuredJob, station: str | None = None) -> JobReport:
    """A `JobHistory` adds the journal's facts and changes."""
    journal = history if isinstance(history, JobHistory) else None
    setup, sheets, figures = history.setup, history.sheets, PressFigures(history)
    ok_sheet = None if history.ok_sheet is None else sheets[history.ok_sheet]
    reference = "Last sheet" if ok_sheet is None else "OK sheet"
    deviations, variations = list(figures.deviations()), list(figures.variations())
    tones, spots = list(figures.tone_value_increases()), list(figures.spot_tones())
    spread, greys = figures.mid_tone_spread(), list(figures.greys())
    trapping, contrast = figures.trapping(), figures.print_contrast()
    paper, facts = figures.paper(), _facts(history, station, ok_sheet)
    result = outcome(deviations, variations)
    sections = [
        Section(
            "Solids",
            [
                "Each colour is the mean of an ink's typical solids across the sheet. An ink is "
                "within its limit only if its worst zone is, too.",
                _deviation_grid(deviations, reference),
                _across_grid(deviations),
                *_paper_grid(paper),
                _variation_grid(variations) if variations else "Variation: no OK sheet is marked.",
                *_trend(history, figures, deviations),
            ],
        ),
        Section("Tone value", _tone_blocks(tones, spread, spots, figures.curve, reference)),
        Section("Grey balance and tonality", _grey_blocks(greys, reference)),
        Section(
            "Trapping and print contrast",
            [
                *_spread_grid("Apparent trapping, %", "Overprint", trapping, reference),
                *_spread_grid(
                    "Print contrast relative to the paper, %", "Tint", contrast, reference
                ),
            ],
        ),
        *([_changes(journal)] if journal else []),
    ]
    if empty := [each.title.lower() for each in sections if not each.blocks]:
        facts["Not measured"] = f"The scans give no figures for: {'; '.join(empty)}."
    fields = {
        "machine": "press",
        "job": setup.job_name,
        "customer": setup.customer,
        "job_id": setup.job_id,
        "pass": result.passed,
        "score": result.score,
        "reason": result.reason,
        "scans": len(sheets),
        "ignored_scans": journal.ignored if journal else 0,
        "sampled_scans": len(history.sample),
        "ok_sheet": ok_sheet.impression if ok_sheet and ok_sheet.is_sheet_known else None,
        "ok_scan": ok_sheet.impression if ok_sheet and not ok_sheet.is_sheet_known else None,
        "scans_to_colour": journal.scans_to_colour if journal else None,
        "sheets_to_colour": journal.sheets_to_colour if journal else None,
        "deviation": deviations,
        "paper": paper,
        "variation": variations,
        "tone_value_increase": tones,
        "mid_tone_spread": spread,
        "sctv": spots,
        "greys": greys,
        "trapping": trapping,
        "print_contrast": contrast,
    }
    light = setup.conditions
    rows = [(each.ink, swatch(light, each.aim_lab, each.lab)) for each in deviations]
    rows.append(("Paper", swatch(light, paper.aim_lab, paper.lab)))
    opening = Opening(
        result.passed,
        result.reason,
        f"{PASS_RULE} {SCORE_RULE}",
        result.score,
        setup.customer,
        setup.job_id,
        [Grid("Aim and print", ("Ink", "Aim | print"), rows)],
    )
    tables = {"sheets": _sheet_columns(history, figures)}
    if journal:
        tables["changes"] = change_columns([*journal.changes, *journal.moves])
    told = "".join(f" {name}: {text}." for name, text in facts.items() if "to colour" in name)
    shown = [each for each in sections if each.blocks]
    return JobReport(
        Page(f"Colour report: {setup.job_name}", facts, shown, opening),
        f"{setup.job_name}: {facts['Scans']}.{told}\n{opening.word}. {result.reason}",
        fields,
        tables,
        _reference_patches(history),
    )


def _changes(history: JobHistory) -> Section:
    moved = counted(len(history.moves), "time")
    note = f"The station itself moved keys {moved}: see report-changes.csv."
    if history.setup.is_manual:
        note = "The moves are as operators reported them, in the numbers of the press's console."
    return changes_section(history.changes, note)


def _facts(job: MeasuredJob, station: str | None, ok_sheet: CountedSheet | None) -> dict[str, str]:
    setup, light = job.setup, job.setup.conditions
    return {
        **({"Press": station} if station else {}),
        "Aim": (setup.aim_name or "the job's own")
        + ", corrected for the paper" * setup.is_paper_corrected,
        **({"Paper": setup.paper_name} if setup.paper_name else {}),
        "Conditions": f"{light.condition}, {light.illuminant}/{light.observer}°, {light.geometry}, "
        f"{light.backing} backing, Status {light.density_status} ({light.density_base}); "
        "sheets as scanned, with no allowance for drying. Tone value increase, trapping and "
        "print contrast are from densities relative to the paper.",
        **(
            _journal_facts(job, ok_sheet)
            if isinstance(job, JobHistory)
            else {"Scans": f"{len(job.sheets):,}"}
        ),
        "Standing": "Measurements beside published limits. This is no certificate of conformance "
        "to ISO 12647-2, G7 or any other scheme.",
    }


def _journal_facts(history: JobHistory, ok_sheet: CountedSheet | None) -> dict[str, str]:
    sheets, unit, to_colour = history.sheets, "Sheets", history.sheets_to_colour
    if history.setup.is_manual or (history.scans_to_colour and to_colour is None):
        unit, to_colour = "Scans", history.scans_to_colour
    production = sheets[history.production_from :]
    in_colour = sum(sheet.in_colour for sheet in production)
    since = "after the OK sheet"
    if ok_sheet is None:
        since = "in all" if to_colour is None else "from the first in colour"
    return {
        **period(sheets[0].at, sheets[-1].at, history.runs, history.runs_left_out, history.damage),
        "Scans": f"{len(sheets):,} counted, {history.ignored:,} ignored",
        f"{unit} to colour": "not reached" if to_colour is None else f"{to_colour:,}",
        "OK sheet": f"none marked; the last sheet, {_number(sheets[-1])}, stands in"
        if ok_sheet is None
        else _number(ok_sheet),
        "Production": f"{counted(len(production), 'scan')} {since}, {in_colour:,} in colour. Run "
        f"figures for tints, greys and overprints are of {len(history.sample)}, evenly spread.",
    }


def _number(sheet: CountedSheet) -> str:
    return str(sheet.impression) if sheet.is_sheet_known else f"scan {sheet.impression}"


def _deviation_grid(deviations: Sequence[Deviation], reference: str) -> Grid:
    return Grid(
        f"Deviation: the {reference.replace('Last', 'last')} against the aim (ISO 12647-2 limits)",
        ("Ink", "Aim L / a / b", "Measured", "Density", "ΔE00", "ΔEab", "ΔEab limit", "Result"),
        [
            (
                each.ink,
                lab_text(each.aim_lab, _NONE),
                lab_text(each.lab),
                figure(each.density, 2),
                figure(each.de2000, absent=absent),
                figure_beside(each.de76, each.limit_de76, absent=absent),
                figure(each.limit_de76, 0, _NONE),
                Cell(f"OUTSIDE in zone {each.worst_zone}", strong=True)
                if each.de76 <= each.limit_de76 < each.worst_de76
                else verdict(each.within),
            )
            for each in deviations
            for absent in ["no aim" if np.isnan(each.aim_lab[0]) else NOT_MEASURED]
        ],
    )


def _across_grid(deviations: Sequence[Deviation]) -> Grid:
    return Grid(
        "Across that sheet",
        ("Ink", "Lightest density", "Darkest density", "Worst zone", "Its ΔEab", "Result"),
        [
            (
                each.ink,
                figure(each.lightest_density, 2),
                figure(each.darkest_density, 2),
                str(each.worst_zone or "n/a"),
                figure_beside(each.worst_de76, each.limit_de76, absent="n/a"),
                verdict(is_within(each.worst_de76, each.limit_de76)),
            )
            for each in deviations
        ],
    )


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
        (
            "Ink",
            "Scans",
            "Mean ΔEab",
            "Max ΔEab",
            "Max ΔH",
            "Limits ΔEab / ΔH",
            "Inside, %",
            "Result",
        ),
        [
            (
                each.ink,
                f"{each.sheets:,}",
                *map(figure, (each.mean_de76, each.max_de76, each.max_hue)),
                f"{figure(each.limit_de76, 0, _NONE)} / {figure(each.limit_hue, 0, _NONE)}",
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
    known = np.isfinite(figures.de76)
    measured = [(at, each) for at, each in enumerate(deviations) if known[:, at].any()]
    if not measured:
        return []
    scans = np.arange(1.0, len(history.sheets) + 1)
    limits = [each.limit_de76 for _, each in measured if each.ink in FILTERS]
    x = number_axis([0, max(len(scans), 4)], "scan")
    y = number_axis([0, 1, np.nanmax(figures.de76), *limits])

    def draw(panel: Panel, item: tuple[int, Deviation]) -> None:
        at, deviation = item
        panel.frame(deviation.ink, x, y)
        if history.ok_sheet is not None:
            panel.line(history.ok_sheet + 1, [y.start, y.end], TEXT)
        if deviation.ink in FILTERS:
            panel.line([0, len(scans)], deviation.limit_de76, BLACK, stroke_dasharray="5 4")
        panel.curve(scans, figures.de76[:, at], _INK_COLOURS.get(deviation.ink, _SPOT_COLOUR))

    caption = "ΔEab from the aim, with the deviation limit (dashed) and any OK sheet (upright)."
    return [panels(caption, measured, draw, across=2, height_px=170)]


def _is_measured(spreads: Iterable[Spread]) -> bool:
    return any(np.isfinite(spread).any() for spread in spreads)


def _spread_cells(spread: Spread, limit: float = np.nan) -> tuple[str, str, str]:
    span = f"{figure(spread.run_min)} to {figure(spread.run_max)}"
    known = np.isfinite(spread.run_mean)
    reference = figure_beside(spread.reference, limit)
    return reference, figure(spread.run_mean), span if known else NOT_MEASURED


def _spread_grid(
    caption: str, heading: str, spreads: Mapping[str, Spread], reference: str
) -> list[Grid]:
    rows = [(name, *_spread_cells(spread)) for name, spread in spreads.items()]
    return (
        [Grid(caption, (heading, reference, *_RUN), rows)] if _is_measured(spreads.values()) else []
    )


def _tone_row(tone: Tone) -> tuple[str | Cell, ...]:
    increase = tone.measured.reference
    nearer_limit = tone.aim + np.copysign(tone.tolerance, increase - tone.aim)
    decimals = decimals_beside(increase, nearer_limit)
    return (
        f"{tone.ink} {tone.tone_pct:g} %",
        *_spread_cells(tone.measured, nearer_limit),
        _NONE if np.isnan(tone.aim) else f"{tone.aim:.{decimals}f} ± {tone.tolerance:g}",
        verdict(tone.within),
    )


def _tone_blocks(
    tones: Sequence[Tone], spread: Spread, spots: Sequence[Tone], curve: str | None, reference: str
) -> list[Block]:
    blocks: list[Block] = []
    if _is_measured(each.measured for each in tones):
        rows = list(map(_tone_row, tones))
        limit = quality.MID_TONE_SPREAD_LIMIT_PCT
        result = verdict(is_within(spread.reference, limit))
        rows.append(("Mid-tone spread", *_spread_cells(spread, limit), f"up to {limit:g}", result))
        against = f"against curve {curve}" if curve else "this aim has no curve here"
        headings = ("Tint", reference, *_RUN, "Aim", f"{reference} is")
        blocks.append(Grid(f"Tone value increase, points: {against}", headings, rows))
    by_name = {f"{each.ink} {each.tone_pct:g} %": each.measured for each in spots}
    return [*blocks, *_spread_grid("Spot colour tone value (SCTV), %", "Tint", by_name, reference)]


def _grey_blocks(greys: Sequence[Grey], reference: str) -> list[Block]:
    rows: list[tuple[str | Cell, ...]] = []
    for scale, name, part in (("CMY", "wΔCh", "wdch"), ("CMY", "wΔL", "wdl"), ("K", "wΔL", "wdl")):
        spreads = {grey.patch: getattr(grey, part) for grey in greys if grey.scale == scale}
        if not _is_measured(spreads.values()):
            continue
        values = np.array([spread.reference for spread in spreads.values()])
        for patch, spread in spreads.items():
            result = verdict(is_within(spread.reference, g7.MAX_LIMIT))
            cells = _spread_cells(spread, g7.MAX_LIMIT)
            rows.append((f"{scale} {patch}", name, *cells, f"{g7.MAX_LIMIT:.1f}", result))
        mean = figure_beside(values.mean(), g7.MEAN_LIMIT)
        result = verdict(is_within(values.mean(), g7.MEAN_LIMIT))
        rows.append((f"{scale} mean", name, mean, "", "", f"{g7.MEAN_LIMIT:.1f}", result))
    if not rows:
        return []
    return [
        Grid(
            "G7's weighted differences from aims that follow each sheet's paper and solid",
            ("Patch", "Metric", reference, *_RUN, "Limit", f"{reference} is"),
            rows,
            text_columns=2,
            marked_rows=[at for at, row in enumerate(rows) if str(row[0]).endswith("mean")],
        ),
        "G7's limits are meant for a whole grey scale; a colour bar shows a few steps of it.",
    ]


def _sheet_columns(history: MeasuredJob, figures: PressFigures) -> Columns:
    sheets = history.sheets
    columns: dict[str, Values] = {
        "at": [sheet.at for sheet in sheets],
        "impression": [sheet.impression if sheet.is_sheet_known else "" for sheet in sheets],
        "in_colour": [sheet.in_colour for sheet in sheets],
        "ok_sheet": [at == history.ok_sheet for at in range(len(sheets))],
    }
    if not all(sheet.is_sheet_known for sheet in sheets):
        columns["scan"] = ["" if sheet.is_sheet_known else sheet.impression for sheet in sheets]
    names = ("L", "a", "b", "density", "de76", "de2000")
    values = np.dstack([figures.lab, figures.density, figures.de76, figures.de2000]).round(3)
    for at, ink in enumerate(figures.inks):
        columns |= dict(zip((f"{ink}_{name}" for name in names), values[:, at].T, strict=True))
    return columns


def _reference_patches(history: MeasuredJob) -> Samples:
    bar, patches = history.reference, history.reference.patches
    base = "paper" if patches.is_relative else "absolute"
    stated = declared(history.setup.conditions, density_base=base)
    labels = {
        "SAMPLE_ID": [f"{row} {_patch_name(each)}" for row, each in enumerate(bar.recipes, 1)],
        "ZONE": [str(zone + 1) if zone >= 0 else "" for zone in bar.zones],
    }
    process = [
        dict(each) if each is not None and all(ink in FILTERS for ink, _ in each) else None
        for each in bar.recipes
    ]
    for ink in FILTERS:
        labels[f"CMYK_{ink}"] = [
            "" if each is None else f"{each.get(ink, 0):g}" for each in process
        ]
    return samples(labels, Readings(patches.spectra, patches.lab, patches.density, stated))


def _patch_name(recipe: Recipe | None) -> str:
    if recipe is None:
        return "other"
    return " + ".join(f"{ink} {tone:g}" for ink, tone in sorted(recipe)) or "paper"
