"""The data files beside a press job's report."""

from collections.abc import Sequence

import numpy as np

from chromaloop.colorimetry.density import FILTERS
from chromaloop.colorimetry.readings import Readings
from chromaloop.drivers.files.conversion import Samples
from chromaloop.drivers.files.write import Columns, Values
from chromaloop.drivers.files.write_quality import (
    QualityInk,
    QualityPatch,
    QualityResult,
    quality_bytes,
)
from chromaloop.firmware_bridge.press.measured_job import MeasuredJob
from chromaloop.firmware_bridge.press.scans.bar_colours import BarColours
from chromaloop.workflows.reports.job import (
    declared,
    samples,
)
from chromaloop.workflows.reports.press.figures import (
    Deviation,
    PressFigures,
)
from chromaloop.workflows.reports.press.outcome import Outcome
from chromaloop.workflows.reports.press.tint_figures import patch_name


def sheet_columns(history: MeasuredJob, figures: PressFigures) -> Columns:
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


def reference_patches(history: MeasuredJob) -> Samples:
    bar, patches = history.reference, history.reference.patches
    base = "paper" if patches.is_relative else "absolute"
    stated = declared(history.setup.conditions, density_base=base)
    labels = {
        "SAMPLE_ID": [f"{row} {patch_name(each)}" for row, each in enumerate(bar.recipes, 1)],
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


def quality_xjdf(job: MeasuredJob, deviations: Sequence[Deviation], result: Outcome) -> bytes:
    """The reference sheet's patches, with the result of the whole report."""
    setup, sheet = job.setup, job.sheets[job.reference_at]
    inks = [
        QualityInk(
            each.ink,
            each.aim_lab,
            {
                "Formula": each.formula,
                "Limit": each.limit,
                "DeltaE": each.difference,
                "WorstZone": each.worst_zone,
                "WorstDeltaE": each.worst_difference,
            },
        )
        for each in deviations
    ]
    return quality_bytes(
        QualityResult(
            job_name=setup.job_name,
            job_id=setup.job_id,
            customer=setup.customer,
            side=setup.units[0].side,
            sheet=sheet.impression if sheet.is_sheet_known else None,
            measured_at=sheet.at,
            conditions=setup.conditions,
            passed=result.passed,
            figures={"Score": result.score, "Reason": result.reason},
            inks=inks,
            patches=[_patch(job.reference, row) for row in range(len(job.reference.recipes))],
        )
    )


def _patch(bar: BarColours, row: int) -> QualityPatch:
    patches, recipe, zone = bar.patches, bar.recipes[row], bar.zones[row]
    tones = dict(sorted(recipe)) if recipe is not None and patches.possible[row] else None
    # A patch has one density, which only a single ink defines.
    solids = bar.solids.get(min(tones)) if tones and len(tones) == 1 else None
    spectra = patches.spectra
    return QualityPatch(
        tones,
        zone + 1 if zone >= 0 else None,
        None if patches.lab is None else patches.lab[row],
        patches.density[row, solids.filter] if solids and not patches.is_relative else None,
        np.column_stack([spectra.wavelengths_nm, spectra.reflectance[row]]) if spectra else None,
    )
