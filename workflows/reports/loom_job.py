"""The shade report for the customer, of a loom's job or of cloth that was graded from files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Readings, Spectra
from chromaloop.config.loom import LoomJob, Tolerance
from chromaloop.drivers.files.conversion import Samples
from chromaloop.drivers.files.write import Columns
from chromaloop.firmware_bridge.loom.control.cloth import describe
from chromaloop.firmware_bridge.loom.grading import second_light
from chromaloop.firmware_bridge.loom.job_history import JobHistory, Roll
from chromaloop.workflows.grading.cloth import ClothGrading, GradedCloth
from chromaloop.workflows.reports.job import (
    JobReport,
    change_columns,
    changes_section,
    declared,
    figure,
    figure_beside,
    lab_text,
    period,
    samples,
    swatch,
    verdict,
)
from chromaloop.workflows.reports.page import Cell, Grid, Opening, Page, Section

_MOST_TARGETS_SHOWN = 12
_RULE = (
    "The job passes if every roll that has a target is within its tolerance. "
    "The shade code and metamerism do not count. Swatches only approximate the colours."
)


def loom_report(history: JobHistory, station: str) -> JobReport:
    job, light, rolls = history.start.job, history.start.conditions, history.rolls
    rows = list(map(_row, rolls))
    first_at = history.first_measured_at
    targets = dict.fromkeys(lab_text(roll.target.lab) for roll in rolls if roll.target)
    facts = {
        "Loom": station,
        "Target L / a / b": ", then ".join(targets) or "none",
        "Conditions": f"{light.illuminant}/{light.observer}°, {light.geometry}",
        **period(first_at, rolls[-1].at, history.runs, history.runs_left_out, history.damage),
    }
    caption = "Every roll's latest measurement, against the target of its time"
    shared, section = _rolls(rows, caption, light, [roll.start.job.tolerance for roll in rolls])
    sections, opening = [section, changes_section(history.changes)], _opening(rows, job, light)
    return JobReport(
        Page(f"Shade report: {job.name}", facts | shared, sections, opening),
        f"{job.name}. Rolls: {_tally(rows)}.",
        {"machine": "loom", "job": job.name, "pass": opening.passed, "rolls": rows},
        {"rolls": _table(rows), "changes": change_columns(history.changes)},
        _colours(history),
    )


def cloth_report(grading: ClothGrading) -> JobReport:
    rows, job, light = grading.rolls, grading.job, grading.conditions
    name = job.name if job else grading.inputs[0].stem
    stated = grading.readings.declared.copy()
    stated["illuminant"], stated["observer"] = light.illuminant, light.observer
    stated["density_status"], stated["density_base"] = light.density_status, light.density_base
    facts = {
        "Standard from": grading.inputs[0].name,
        "Conditions": f"{light.illuminant}/{light.observer}°, "
        + stated.get("geometry", "geometry not stated"),
    }
    shared, section = _rolls(rows, "Every roll against its standard", light, [grading.tolerance])
    sections = [section, *([Section("Notes", grading.notes)] if grading.notes else [])]
    return JobReport(
        Page(f"Shade report: {name}", facts | shared, sections, _opening(rows, job, light)),
        f"{name}. Rolls: {_tally(rows)}.",
        grading.fields(),
        {"rolls": _table(rows)},
        samples({"SAMPLE_ID": [r.id for r in rows]}, replace(grading.readings, declared=stated)),
    )


def _tally(rows: Sequence[GradedCloth]) -> str:
    results = Counter(row.passed for row in rows)
    tally = f"{results[True]} within tolerance, {results[False]} outside"
    tally += f", {results[None]} with no target" if results[None] else ""
    again = sum(row.measurements > 1 for row in rows)
    return tally + (f" ({again} measured again)" if again else "")


def _opening(rows: Sequence[GradedCloth], job: LoomJob | None, light: Conditions) -> Opening:
    judged = [row for row in rows if row.passed is not None]
    worst: dict[tuple[str, str], GradedCloth] = {}
    for row in sorted(judged, key=lambda row: -row.difference / row.limit):
        worst.setdefault((row.standard, lab_text(row.standard_lab)), row)
    caption = "Each target beside its farthest roll"
    if len(worst) > _MOST_TARGETS_SHOWN:
        caption += f": the worst {_MOST_TARGETS_SHOWN} of {len(worst):,}"
    lines: list[Sequence[str | Cell]] = [
        (
            swatch(light, row.standard_lab, row.lab),
            ", ".join(filter(None, target)),
            row.id,
            f"{figure_beside(row.difference, row.limit, 2)} {row.formula}",
            verdict(row.passed),
        )
        for target, row in list(worst.items())[:_MOST_TARGETS_SHOWN]
    ]
    headings = ("Target | cloth", "Target L / a / b", "Roll", "Difference", "Result")
    return Opening(
        passed=all(row.passed for row in judged) if judged else None,
        reason=f"Rolls: {_tally(rows)}.",
        rule=_RULE,
        customer=job.customer if job else None,
        job_id=job.job_id if job else None,
        blocks=[Grid(caption, headings, lines, text_columns=3)] if lines else [],
    )


def _rolls(
    rows: Sequence[GradedCloth], caption: str, light: Conditions, tolerances: Sequence[Tolerance]
) -> tuple[dict[str, str], Section]:
    """What all rolls share, which is said once, and the table of the rest."""
    columns: dict[str, Sequence[str | Cell]] = {
        "Roll": [row.id for row in rows],
        "Lot": [row.lot for row in rows],
        "Standard": [row.standard for row in rows],
        "Cloth": [row.cloth for row in rows],
        "Target | cloth": [swatch(light, row.standard_lab, row.lab) for row in rows],
        "ΔL / Δa / Δb": [lab_text((row.dL, row.da, row.db), "no target") for row in rows],
        "Difference": [figure_beside(row.difference, row.limit, 2, "n/a") for row in rows],
        "Tolerance": [f"{row.limit:g} in {row.formula}" for row in rows],
        "Shade": [row.shade_code or "n/a" for row in rows],
        "Metamerism": [figure(row.metamerism, 2) for row in rows],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    facts = {"Rolls": _tally(rows)}
    for name in ("Lot", "Standard", "Tolerance", "Metamerism"):
        if len(set(columns.get(name, ()))) == 1:
            facts[name] = str(columns.pop(name)[0])
    if any(row.measurements > 1 for row in rows):
        columns["Times measured"] = [str(row.measurements) for row in rows]
    grid = Grid(
        caption,
        (*columns, "Result"),
        list(zip(*columns.values(), (verdict(row.passed) for row in rows), strict=True)),
        text_columns=list(columns).index("Target | cloth") + 1,
    )
    blocks = dict.fromkeys(f"{each.shade_block:g}" for each in tolerances)
    note = (
        f"A shade code has a digit each for L, a and b, in blocks {' or '.join(blocks)} wide. "
        "555 is the target's block; a higher digit is lighter, redder or yellower. Metamerism is "
        f"the CIEDE2000 that a change from {light.illuminant} to light "
        f"{second_light(light.illuminant)} brings between target and cloth."
    )
    return facts, Section("Rolls", [grid, note])


def _table(rows: Sequence[GradedCloth]) -> Columns:
    return dict(zip(GradedCloth._fields, zip(*rows, strict=True), strict=True))


def _row(roll: Roll) -> GradedCloth:
    job, lab, grade = roll.start.job, roll.swatch.colour.lab, roll.grade
    light, a, b = np.subtract(lab, roll.target.lab if roll.target else nan).tolist()
    return GradedCloth(
        roll.name,
        roll.at,
        job.lot,
        describe(roll.swatch.construction),
        *lab,
        *(light, a, b),
        formula=job.tolerance.formula_name,
        difference=grade.difference if grade else nan,
        limit=job.tolerance.limit,
        passed=grade.passed if grade else None,
        shade_code=grade.shade_code if grade else None,
        metamerism=grade.metamerism if grade and grade.metamerism is not None else nan,
        measurements=roll.measurements,
    )


def _colours(history: JobHistory) -> Samples:
    """The rolls' colours, with spectra if every roll has them on the same bands."""
    colours = [roll.swatch.colour for roll in history.rolls]
    bands_nm, *others = {colour.wavelengths_nm for colour in colours}
    spectra = None
    if bands_nm and not others:
        spectra = Spectra(bands_nm, np.array([colour.reflectance for colour in colours]))
    lab = np.array([colour.lab for colour in colours])
    readings = Readings(spectra, lab, declared=declared(history.start.conditions))
    return samples({"SAMPLE_ID": [roll.name for roll in history.rolls]}, readings)
