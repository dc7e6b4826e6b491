"""Grades measured cloth against its standards, with no station."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from pydantic import ValidationError

from chromaloop.colorimetry.conditions import Conditions, Illuminant, Observer
from chromaloop.colorimetry.readings import Readings, Spectra
from chromaloop.config.errors import InputError
from chromaloop.config.loom import ClothMeasurement, LoomJob, Tolerance, load_loom_job
from chromaloop.config.messages import Message, named, phrase
from chromaloop.config.mistakes import shown
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.firmware_bridge.loom.grading import Shades, grade_pairs
from chromaloop.workflows.grading.cloth_files import ClothFile, Standards
from chromaloop.workflows.grading.sheet_files import sheet_files
from chromaloop.workflows.reports.job import for_json

_MOST_NOTES = 20
_ONLY_NOTED = ("aperture", "UV setting")  # a plain cloth with no brightener reads alike under any
_TOLERANCE_KEYS = {"formula": "formula", "lc": "lc", "tolerance": "limit", "block": "shade_block"}


@dataclass(frozen=True)
class ClothOptions(ReadOptions):
    """None leaves it to the job or the files, and then to the loom's default."""

    sample: str | None = None
    formula: Literal["CMC", "CIEDE2000"] | None = None
    lc: str | None = None
    tolerance: float | None = None
    block: float | None = None
    illuminant: Illuminant | None = None
    observer: Observer | None = None


class GradedCloth(NamedTuple):
    """A row of a shade report. What is not known is NaN or None."""

    id: str
    at: str
    lot: str
    cloth: str
    L: float
    a: float
    b: float
    dL: float
    da: float
    db: float
    formula: str
    difference: float
    limit: float
    passed: bool | None
    shade_code: str | None
    metamerism: float
    measurements: int = 1
    standard: str = ""
    file: str = ""

    @property
    def lab(self) -> tuple[float, float, float]:
        return self.L, self.a, self.b

    @property
    def standard_lab(self) -> tuple[float, float, float]:
        return self.L - self.dL, self.a - self.da, self.b - self.db


@dataclass(frozen=True, eq=False)
class ClothGrading:
    rolls: list[GradedCloth]
    notes: list[str]
    conditions: Conditions
    tolerance: Tolerance
    inputs: list[Path]  # the standard's file first
    job: LoomJob | None
    readings: Readings  # of the rolls

    @property
    def passed(self) -> bool:
        return all(roll.passed for roll in self.rolls)

    def fields(self) -> dict[str, object]:
        return {
            "machine": "loom",
            "pass": self.passed,
            "job": self.job.name if self.job else None,
            "illuminant": self.conditions.illuminant,
            "observer": self.conditions.observer,
            "rolls": for_json(self.rolls),
            "notes": self.notes,
        }


def grade_cloth_files(
    paths: Sequence[Path], standard: Path, job_file: Path | None, options: ClothOptions
) -> ClothGrading:
    job = load_loom_job(job_file) if job_file else None
    tolerance = _tolerance(job.tolerance if job else Tolerance(), options)
    standards = Standards(ClothFile(standard, options), options.sample)
    paths = sheet_files(paths)
    files = [
        standards.file if path.resolve() == standard.resolve() else ClothFile(path, options)
        for path in paths
    ]
    every, notes = list(dict.fromkeys([standards.file, *files])), list[str]()
    conditions = _light(every, options)
    rolls: list[GradedCloth] = []
    measured: list[Shades] = []
    for file in files:
        if not (pairs := standards.pair(file, notes.append)):
            continue
        notes += _differing_optics(file, standards.file, pairs)
        cloths = file.shades(list(pairs), conditions)
        targets = standards.file.shades(list(pairs.values()), conditions)
        measured.append(cloths)
        values = np.hstack([cloths.lab, cloths.lab - targets.lab]).tolist()
        grades = grade_pairs(targets, cloths, conditions, tolerance)
        rolls += [
            GradedCloth(
                id=file.ids[row],
                at="",
                lot=job.lot if job else "",
                cloth="",
                **dict(zip(("L", "a", "b", "dL", "da", "db"), lab_and_offset, strict=True)),
                formula=tolerance.formula_name,
                difference=grade.difference,
                limit=tolerance.limit,
                passed=grade.passed,
                shade_code=grade.shade_code,
                metamerism=nan if grade.metamerism is None else grade.metamerism,
                standard=standards.file.ids[own],
                file=file.table.source,
            )
            for (row, own), lab_and_offset, grade in zip(pairs.items(), values, grades, strict=True)
        ]
    if not rolls:
        raise InputError(f"{standard}: holds no cloth but standards. Name the cloth's file too.")
    notes += [_without_spectra(file, conditions) for file in every if not file.readings.spectra]
    if (more := len(notes) - _MOST_NOTES) > 0:
        notes[_MOST_NOTES:] = [f"There are {more} more notes."]
    inputs = [standard, *paths, *filter(None, [job_file])]
    return ClothGrading(rolls, notes, conditions, tolerance, inputs, job, _joined(measured, files))


def _tolerance(usual: Tolerance, options: ClothOptions) -> Tolerance:
    for option, key in _TOLERANCE_KEYS.items():
        if (value := getattr(options, option)) is None:
            continue
        try:
            usual = Tolerance.model_validate(usual.model_dump() | {key: value})
        except ValidationError as error:
            fault = error.errors()[0]["msg"].removeprefix("Value error, ").removesuffix(".")
            raise InputError(named(option, value) + f": {fault}.") from None
    if options.lc and usual.formula != "CMC":
        raise InputError(phrase("{lc} is for CMC, not {}. Leave it out.", usual.formula))
    return usual


def _light(files: Sequence[ClothFile], options: ClothOptions) -> Conditions:
    """Spectra suit any light, but a file of Lab alone has only its own."""
    light: dict[str, Any] = {}
    for key, known in (("illuminant", Illuminant), ("observer", Observer)):
        wanted = getattr(options, key)
        by = named(key) + " asks for"
        for file in files:
            own = None if file.readings.spectra else file.readings.declared.get(key)
            if own and own not in get_args(known):
                raise file.table.error(f"its Lab is for {key} {own}. Export its spectra.")
            if own and wanted and own != wanted:
                raise file.table.error(
                    f"its Lab is for {key} {own}, but "
                    + by
                    + f" {wanted}. Export spectra, or Lab under one light."
                )
            if own and not wanted:
                wanted, by = own, Message(f"that of {file.table.source} is for")
        light |= {key: wanted} if wanted else {}
    return replace(ClothMeasurement().conditions, **light)


def _differing_optics(cloth: ClothFile, standards: ClothFile, pairs: dict[int, int]) -> list[str]:
    """Refuses a cloth that was measured otherwise than its standard, or notes a lesser doubt."""
    notes = []
    for row, own in pairs.items():
        wanted = standards.optics(own)
        for key, used in cloth.optics(row).items():
            if wanted.get(key, used) == used:
                continue
            fault = (
                f"{shown(cloth.ids[row])} was measured with {key} {used}, "
                f"but its standard {shown(standards.ids[own])} with {wanted[key]}."
            )
            if key not in _ONLY_NOTED:
                raise cloth.table.error(f"{fault} Measure both the same way.", row)
            notes.append(f"{fault} That may be part of the difference.")
    return notes


def _without_spectra(file: ClothFile, light: Conditions) -> str:
    note = f"{file.table.source} has no spectra, so metamerism cannot be judged."
    if {"illuminant", "observer"} <= file.readings.declared.keys():
        return note
    return f"{note} Its Lab is taken to be for {light.illuminant}/{light.observer}°."


def _joined(parts: Sequence[Shades], files: Sequence[ClothFile]) -> Readings:
    """With the spectra and the optics, if all files have the same bands and say the same."""
    spectra = [part.spectra for part in parts if part.spectra]
    joined = None
    if len(spectra) == len(parts) and len({each.wavelengths_nm for each in spectra}) == 1:
        joined = Spectra(spectra[0].wavelengths_nm, np.vstack([s.reflectance for s in spectra]))
    stated: Any = dict(set.intersection(*(set(file.readings.declared.items()) for file in files)))
    return Readings(joined, np.vstack([part.lab for part in parts]), declared=stated)
