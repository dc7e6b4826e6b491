"""A press job's report for the customer."""

from chromaloop.config.job import SheetSide
from chromaloop.config.station import Station
from chromaloop.firmware_bridge.press.job_history import JobHistory, read_sides
from chromaloop.firmware_bridge.press.measured_job import CountedSheet, MeasuredJob
from chromaloop.firmware_bridge.station.journal.tallies import share_pct
from chromaloop.workflows.reports.job import (
    JobReport,
    change_columns,
    changes_section,
    counted,
    period,
    verdict,
)
from chromaloop.workflows.reports.page import Grid, Opening, Page, Section
from chromaloop.workflows.reports.press.exports import (
    quality_xjdf,
    reference_patches,
    sheet_columns,
)
from chromaloop.workflows.reports.press.figures import (
    PressFigures,
)
from chromaloop.workflows.reports.press.outcome import PASS_RULE, SCORE_RULE, outcome
from chromaloop.workflows.reports.press.sides import BySide
from chromaloop.workflows.reports.press.solids import result_grid, solids_blocks
from chromaloop.workflows.reports.press.tint_figures import TintFigures
from chromaloop.workflows.reports.press.tints import (
    aimed_patch_grid,
    grey_blocks,
    spread_grid,
    tone_blocks,
)


def journal_report(
    station: Station, job: str | None, side: SheetSide | None
) -> tuple[JobReport | BySide[JobReport], str | None]:
    """Reports on each side of the named job or the last, and names any damaged entries."""
    histories = read_sides(station.data_dir, job, side)
    *_, last = filter(None, histories.values())
    if not last.side:
        return press_report(last, station.name), last.damage
    reports = {
        name: press_report(each, station.name) if each else None for name, each in histories.items()
    }
    return BySide(last.setup.job_name, reports), last.damage


def press_report(history: MeasuredJob, station: str | None = None) -> JobReport:
    """A `JobHistory` adds the journal's facts and changes."""
    journal = history if isinstance(history, JobHistory) else None
    setup, sheets, figures = history.setup, history.sheets, PressFigures(history)
    ok_sheet = None if history.ok_sheet is None else sheets[history.ok_sheet]
    reference = history.reference_name[0].upper() + history.reference_name[1:]
    deviations, variations = list(figures.deviations()), list(figures.variations())
    tints = TintFigures(history)
    tones, spots = list(tints.tone_value_increases()), list(tints.spot_tones())
    spread, greys = tints.mid_tone_spread(), list(tints.greys())
    trapping, contrast = tints.trapping(), tints.print_contrast()
    paper, facts = figures.paper(), _facts(history, station, ok_sheet)
    result, production = outcome(deviations, variations), sheets[history.production_from :]
    informative = [
        Section("Tone value", tone_blocks(tones, spread, spots, tints.curve, reference)),
        Section("Grey balance and tonality", grey_blocks(greys, reference)),
        Section(
            "Trapping and print contrast",
            [
                *spread_grid("Apparent trapping, %", "Overprint", trapping, reference),
                *spread_grid(
                    "Print contrast relative to the paper, %", "Tint", contrast, reference
                ),
            ],
        ),
    ]
    if aimed := list(tints.aimed_patches()):
        grid = aimed_patch_grid(aimed, setup.conditions)
        informative.append(Section("Tints, overprints and greys against their aims", [grid]))
    sections = [
        Section("Solids", solids_blocks(history, figures, deviations, variations)),
        *informative,
        *([_changes(journal)] if journal else []),
    ]
    outside = ["paper"] * (paper.within is False)
    outside += [each.title.lower() for each in informative if _has_outside(each)]
    reason = result.reason + f" Outside, but not counted: {'; '.join(outside)}." * bool(outside)
    if empty := [each.title.lower() for each in sections if not each.blocks]:
        facts["Not measured"] = f"The scans give no figures for: {'; '.join(empty)}."
    fields = {
        "machine": "press",
        "job": setup.job_name,
        "customer": setup.customer,
        "job_id": setup.job_id,
        "pass": result.passed,
        "score": result.score,
        "reason": reason,
        "scans": len(sheets),
        "ignored_scans": journal.ignored if journal else 0,
        "sampled_scans": len(history.sample),
        "ok_sheet": ok_sheet.impression if ok_sheet and ok_sheet.is_sheet_known else None,
        "ok_scan": ok_sheet.impression if ok_sheet and not ok_sheet.is_sheet_known else None,
        "scans_to_colour": journal.scans_to_colour if journal else None,
        "sheets_to_colour": journal.sheets_to_colour if journal else None,
        "in_colour_pct": share_pct(sum(each.in_colour for each in production), len(production)),
        "deviation": deviations,
        "paper": paper,
        "variation": variations,
        "tone_value_increase": tones,
        "mid_tone_spread": spread,
        "sctv": spots,
        "greys": greys,
        "patches": aimed,
        "trapping": trapping,
        "print_contrast": contrast,
    }
    opening = Opening(
        result.passed,
        reason,
        f"{PASS_RULE} {SCORE_RULE}",
        result.score,
        setup.customer,
        setup.job_id,
        [result_grid(deviations, paper, setup.conditions)],
    )
    tables = {"sheets": sheet_columns(history, figures)}
    if journal:
        tables["changes"] = change_columns([*journal.changes, *journal.moves])
    told = "".join(f" {name}: {text}." for name, text in facts.items() if "to colour" in name)
    shown = [each for each in sections if each.blocks]
    title = ", ".join(filter(None, (setup.job_name, history.side)))
    return JobReport(
        Page(f"Colour report: {title}", facts, shown, opening),
        f"{setup.job_name}: {facts['Scans']}.{told}\n{opening.word}. {reason}",
        fields,
        tables,
        reference_patches(history),
        {"report.xjdf": quality_xjdf(history, deviations, result)},
    )


def _has_outside(section: Section) -> bool:
    grids = [block for block in section.blocks if isinstance(block, Grid)]
    return any(verdict(False) in row for grid in grids for row in grid.rows)


def _changes(history: JobHistory) -> Section:
    moved = counted(len(history.moves), "time")
    note = f"The station itself moved keys {moved}: see report-changes.csv."
    if history.setup.is_manual:
        note = "The moves are as operators reported them, in the numbers of the press's console."
    return changes_section(history.changes, note)


def _facts(job: MeasuredJob, station: str | None, ok_sheet: CountedSheet | None) -> dict[str, str]:
    setup, light = job.setup, job.setup.conditions
    signed = ", ".join(unit.ink for unit in setup.units if unit.is_signed)
    aim = (
        setup.aim_name or "the job's own"
    ) + ", corrected for the paper" * setup.is_paper_corrected
    if signed:
        others = f" Any other aim is {aim}." if setup.aim_name else ""
        aim = f"A reprint: {signed} aim at the signed OK sheet of {setup.reprint_of}.{others}"
    return {
        **({"Press": station} if station else {}),
        "Aim": aim,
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
