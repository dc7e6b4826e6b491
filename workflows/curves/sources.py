"""The measured chart and its aims, from files or from a station's journal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chromaloop.colorimetry.chart import Chart
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.aims import Aim
from chromaloop.config.errors import InputError
from chromaloop.config.inks import INK_NAMES, MAX_UNITS, find_ink
from chromaloop.config.job import SheetSide, load_job
from chromaloop.config.messages import phrase
from chromaloop.drivers.files.aims import read_aim, read_aim_as_measured
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.references import lab_from, tones_from
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.workflows.curves.aims import CurveAims, SolidAim
from chromaloop.workflows.grading.sheet_files import conditions_of, of_side, read_scan, sheet_files

if TYPE_CHECKING:  # slow to import, and only a job needs it
    from chromaloop.config.setup import PressSetup

_Patches = tuple[Sequence[str], Floats, Floats]  # inks, rows of their tones, and Lab


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    chart: Chart
    aims: CurveAims
    notes: Sequence[str] = ()
    files: Sequence[object] = ()  # that were read, and must not be replaced


def read_source(
    places: Sequence[Path],
    aim: str | None,
    job: str | None,
    side: SheetSide | None,
    options: ReadOptions,
    measured: Mapping[str, Any],
) -> Source:
    """`job` is a job file or, with a station file as the only place, a name in its journal."""
    if stations := [place for place in places if place.suffix.casefold() == ".toml"]:
        if len(places) > 1 or any(measured.values()) or options.condition:
            raise InputError(
                f"{stations[0]}: a station has its own scans and conditions. Give no others."
            )
        source, conditions = _from_journal(stations[0], job, side)
    elif aim and job:
        raise InputError(phrase("Give either {aim:FOGRA51} or {job:job.toml}, and not both."))
    else:
        source, conditions = _from_files(places, job, side, options, measured)
    if not aim:
        return source
    found, own = read_aim_as_measured(aim, conditions)
    notes = [
        f"The aim's {key} is {theirs}, and the chart's is {ours}. Their colours compare only "
        "roughly, and best when the aim is corrected for the paper."
        for key in ("backing", "condition")
        if (theirs := getattr(own, key)) != (ours := getattr(conditions, key))
    ]
    solids = {
        ink: solid._replace(lab=None) if ink in found.solids else solid
        for ink, solid in source.aims.solids.items()
    }
    standards = {ink: r for ink, r in source.aims.standards.items() if ink not in found.solids}
    aims = CurveAims(found, None, solids, standards)
    return replace(source, aims=aims, notes=[*source.notes, *notes], files=[*source.files, aim])


def _from_files(
    places: Sequence[Path],
    job_file: str | None,
    side: SheetSide | None,
    options: ReadOptions,
    measured: Mapping[str, Any],
) -> tuple[Source, Conditions]:
    files, job = sheet_files(places), load_job(job_file) if job_file else None
    side = side or (job.one_side if job else None)
    scans = of_side([read_scan(path, options) for path in files], side)
    if not side and ({"front", "back"} <= {s.side for s in scans} or (job and job.side == "both")):
        raise _two_sides()
    conditions, aims = conditions_of(scans, options, measured), CurveAims()
    if job:
        from chromaloop.workflows.grading.sheet_setup import setup_for

        setup = setup_for(files[0], 0, job.on(side) if side and job.side else job, conditions)
        aims = _aims_of(setup)
        if job.aim:  # a setup keeps only a few of its patches
            paper = setup.paper_lab if setup.is_paper_corrected else None
            aims = replace(aims, aim=read_aim(job.aim, conditions), paper=paper)
    name = scans[0].source + f" and {len(scans) - 1:,} more" * (len(scans) > 1)
    chart = _medians(name, [_patches(scan, conditions) for scan in scans])
    return Source(name, chart, aims, files=[*files, job_file, job and job.aim]), conditions


def _patches(scan: Scan, conditions: Conditions) -> _Patches:
    def error(text: str, row: int | None = None) -> InputError:
        return InputError(scan.source + ("" if row is None else f", patch {row + 1}") + f": {text}")

    if not scan.tints_pct:
        raise error("does not say how much of each ink its patches have. Export the CMYK too.")
    lab, _ = lab_from(scan.readings, conditions, error)
    return list(scan.tints_pct), tones_from(scan.tints_pct, error), lab


def _from_journal(path: Path, job: str | None, side: SheetSide | None) -> tuple[Source, Conditions]:
    from chromaloop.config.station import load_station
    from chromaloop.firmware_bridge.press.job_history import read_job_history

    history = read_job_history(load_station(path).data_dir, job, side)
    if history.side and not side:
        raise _two_sides()
    setup, bars = history.setup, history.sample or [history.reference]
    inks = [unit.ink for unit in setup.units]
    means = [(dict(recipe), mean.lab) for bar in bars for recipe, mean in bar.means.items()]
    tones = np.array([[patch.get(ink, 0.0) for ink in inks] for patch, _ in means])
    name = f"{setup.job_name}, {len(bars)} sheet{'s' * (len(bars) > 1)}"
    chart = _medians(name, [(inks, tones, np.array([lab for _, lab in means]))])
    notes = [history.damage] if history.damage else []
    return Source(name, chart, _aims_of(setup), notes), setup.conditions


def _two_sides() -> InputError:
    return InputError(phrase("Each side needs its own curves. Choose one with {side:front}."))


def _medians(name: str, parts: Sequence[_Patches]) -> Chart:
    """One chart of the inks that print, with the process inks first."""
    printing = [ink for own, tones, _ in parts for ink in np.array(own)[(tones > 0).any(axis=0)]]
    known = [*INK_NAMES, *dict.fromkeys(map(str, printing))]
    used = {find_ink(ink, known) for ink in known[len(INK_NAMES) :]}
    inks = tuple(ink for ink in dict.fromkeys(known) if ink in used)
    if len(inks) > MAX_UNITS:
        raise InputError(f"{name}: has more than {MAX_UNITS} inks. Give the charts of one job.")
    rows = np.vstack(
        [
            np.hstack([tones @ [[find_ink(a, inks) == b for b in inks] for a in own], lab])
            for own, tones, lab in parts
        ]
    )
    rows = rows[np.isfinite(rows).all(axis=1)]
    if not (inks and len(rows)):
        raise InputError(f"{name}: has no inked patch with a colour. Measure spectra or Lab.")
    return Chart.medians(inks, rows[:, :-3], rows[:, -3:])


def _aims_of(setup: "PressSetup") -> CurveAims:
    solids = {unit.ink: SolidAim(unit.aim_lab, unit.tolerance_de00) for unit in setup.units}
    patches = [(dict(tones), lab) for tones, lab in setup.aim_patches]
    patches += [({ink: 100}, own.lab) for ink, own in solids.items() if own.lab]

    def chart(inks: Sequence[str], *paper: Any) -> Chart:
        own = [each for each in [*patches, *paper] if each[0].keys() <= set(inks)]
        tones = np.array([[patch.get(ink, 0.0) for ink in inks] for patch, _ in own])
        return Chart.averaged(tuple(inks), tones, np.array([lab for _, lab in own]))

    # Only an ink's own standard has a patch of 0 %.
    on_aim = {
        ink: own.lab
        for ink, own in solids.items()
        if own.lab and setup.paper_lab and ink in INK_NAMES
        if ((ink, 0.0),) not in dict(setup.aim_patches)
    }
    aim = None
    if setup.paper_lab and on_aim:
        printing = chart(list(on_aim), ({}, setup.paper_lab))
        aim = Aim(setup.paper_lab, on_aim, setup.aim_name or "", printing)
    standards = {ink: chart([ink]) for ink, own in solids.items() if own.lab and ink not in on_aim}
    return CurveAims(aim, None, solids, standards)
