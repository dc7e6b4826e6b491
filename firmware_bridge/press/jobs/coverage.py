"""Gives a job the zone coverage of the prepress file that it names."""

import logging
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from chromaloop.config.errors import InputError
from chromaloop.config.inks import find_ink, normal_ink
from chromaloop.config.job import Job, JobSource, SheetSide
from chromaloop.config.loading import validated
from chromaloop.config.mistakes import did_you_mean, input_error, shown, spell_key
from chromaloop.config.resolving import scanned_units
from chromaloop.config.schema import Mistake
from chromaloop.config.setup import LEAST_COVERAGE_PCT, UnitSetup
from chromaloop.config.station import Station
from chromaloop.drivers.files.prepress.form import Form
from chromaloop.drivers.files.prepress.read import read_forms

ZoneCoverage = dict[str, list[float]]  # by separation, in percent, from zone 1

_MOST_INK_BESIDE_ZONES = 0.05  # of a form's ink: marks at the edge of a plate
_MOST_LISTED = 20


def with_coverage(station: Station, job: Job) -> Job:
    """The source is read only while an ink lacks coverage, so the result no longer needs it."""
    if not job.prepress or all(u.coverage_pct is not None for u in scanned_units(station, job)):
        return job
    forms = read_forms(job.prepress.source, station.prepress)
    source = job.prepress
    for one_sided in job.by_side():
        units = scanned_units(station, one_sided)
        if any(unit.coverage_pct is None for unit in units):
            form = _chosen(job, source, forms, one_sided.one_side)
            if note := form.paper_note(source.source):
                logging.getLogger(__name__).warning(note)
            job = with_form(station, job, source, form, units)
    return job


def with_form(
    station: Station, job: Job, source: JobSource, form: Form, units: Sequence[UnitSetup]
) -> Job:
    """Gives the form's coverage to the units that print its side."""
    coverage = zone_coverage(station, form, str(source.source))
    names = {unit.ink: separation_for(unit.ink, source, form) for unit in units}
    where = source.source.name + f", {form.side}," * (job.side == "both")
    if mistakes := list(_mismatches(units, names, source, coverage, where)):
        raise input_error(job.path, mistakes)
    read = {unit.index: coverage[name] for unit in units if (name := names[unit.ink])}
    return _filled(job, units, read)


def with_coverage_of(station: Station, job: Job, before: Job) -> Job:
    """An edit that leaves the form alone keeps what was read from the source."""
    if not before.prepress or _form_of(job) != _form_of(before):
        return job
    read = {
        unit.index: unit.coverage_pct
        for unit in scanned_units(station, before)
        if unit.coverage_pct and find_ink(unit.ink, before.prepress.filled)
    }
    return _filled(job, scanned_units(station, job), read)


def _form_of(job: Job) -> object:
    source = job.prepress
    choice = source and (source.source.resolve(), source.model_dump(exclude={"source", "filled"}))
    return choice, job.units, job.back_units, job.side


def _filled(job: Job, units: Sequence[UnitSetup], by_unit: Mapping[int, Sequence[float]]) -> Job:
    tables = job.model_dump(mode="json", exclude_unset=True)
    for unit in units:
        if unit.coverage_pct is None and unit.index in by_unit:
            ink = find_ink(unit.ink, job.inks) or unit.ink
            table = tables.setdefault("inks", {}).setdefault(ink, {})
            if job.back_units:
                table = table.setdefault(unit.side, {})
            table["coverage_pct"] = by_unit[unit.index]
            if ink not in (filled := tables["prepress"].setdefault("filled", [])):
                filled.append(ink)
    return validated(tables, job.path, Job)


def zone_coverage(station: Station, form: Form, source: str) -> ZoneCoverage:
    """The inked share of a strip one zone wide and the press's print length long."""
    press, settings = station.press, station.prepress
    span_mm = press.zones * press.zone_width_mm
    toward_last_zone = 1 if settings.zone_1_edge == "left" else -1
    where = f"{source}, {form.label}" if form.label else source
    coverage, inked_mm, under_zones_mm = {}, 0.0, 0.0
    for separation in form.separations:
        offset_mm = settings.offset_mm * toward_last_zone
        shares = separation.under_zones(press.zones, press.zone_width_mm, offset_mm)
        inked_mm += separation.shares.mean() * separation.width_mm
        under_zones_mm += shares.mean() * span_mm
        if settings.print_length_mm and separation.height_mm:
            shares *= separation.height_mm / settings.print_length_mm
        in_order = np.clip(100 * shares[::toward_last_zone], 0, 100)
        coverage[separation.name] = np.round(in_order, 3).tolist()
    if not under_zones_mm >= (1 - _MOST_INK_BESIDE_ZONES) * inked_mm - 1e-6:
        raise InputError(
            f"{where}: it is {form.separations[0].width_mm:.0f} mm wide, and "
            f"{1 - under_zones_mm / inked_mm:.0%} of its ink lies beside this press's zones, "
            f"which span {span_mm:g} mm. Check that it was made for this press, and check "
            f"[prepress] in {station.path}."
        )
    return coverage


def separation_for(ink: str, source: JobSource, form: Form) -> str | None:
    wanted = source.separations.get(find_ink(ink, source.separations) or "", ink)
    names = [one.name for one in form.separations if _spelling(one.name) == _spelling(wanted)]
    if len(names) > 1:
        raise InputError(
            f"{source.source}: both {shown(names[0])} and {shown(names[1])} could be the "
            f"separation of {shown(ink)}. Keep only the one that is printed."
        )
    return names[0] if names else None


def _spelling(name: str) -> str:
    """The same for "PANTONE 185 C" and "Pantone_185C", and for "Process Cyan" and "C"."""
    letters = "".join(filter(str.isalnum, name)).casefold() or name
    return normal_ink(letters.removeprefix("process"))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:_MOST_LISTED])) + ", ..." * (len(names) > _MOST_LISTED)


def _chosen(job: Job, source: JobSource, forms: list[Form], side: SheetSide | None) -> Form:
    def error(key: str, text: str) -> InputError:
        return input_error(job.path, [Mistake(("prepress", key), f"{source.source} {text}")])

    sheets = list(dict.fromkeys(form.sheet for form in forms))
    if source.sheet:
        named = [sheet for sheet in sheets if sheet.casefold() == source.sheet.casefold()]
        if not named:
            raise error(
                "sheet",
                f"has no zone coverage for {shown(source.sheet)}, only for {_listed(sheets)}."
                f"{did_you_mean(source.sheet, sheets)} Name one of those.",
            )
        sheets = [source.sheet] if source.sheet in named else named
    if len(sheets) > 1:
        raise error("sheet", f"has the sheets {_listed(sheets)}. Name one.")
    sides = {form.side: form for form in forms if form.sheet == sheets[0]}
    if job.side == "both" and source.side:
        raise error("side", "is read for both sides, as the job controls both. Remove this line.")
    if job.side == "both" and side not in sides:
        raise error(
            "source",
            f"has no zone coverage that it names as the {side} of this sheet. Use a file with both "
            f"sides, or give each ink of the {side} its coverage_pct.",
        )
    side = source.side or side or ("back" if job.back_units else None)
    if side is None and len(sides) > 1:
        raise error("side", 'has both sides of this sheet. Add side = "front" or side = "back".')
    form = sides.get(side, sides.get(None)) if side else next(iter(sides.values()))
    if form is None:
        raise error("side", f"has no zone coverage for the {side} of this sheet. Check the side.")
    return form


def _mismatches(
    units: Sequence[UnitSetup],
    names: Mapping[str, str | None],
    source: JobSource,
    coverage: ZoneCoverage,
    where: str,
) -> Iterator[Mistake]:
    for unit in units:
        if unit.coverage_pct is None and not names[unit.ink]:
            yield Mistake(
                ("prepress",),
                f"{where} has no separation for {shown(unit.ink)}, only "
                f"{_listed(list(coverage))}. List unit {unit.index + 1} in unused_units, or say "
                f'which it prints: separations = {{ {spell_key(unit.ink)} = "..." }}.',
            )
    ignored = {_spelling(name) for name in source.ignore}
    for name, zones in coverage.items():
        # On average, because the plate of an unused spot ink still has its register marks.
        prints = np.mean(zones) >= LEAST_COVERAGE_PCT
        if prints and name not in names.values() and _spelling(name) not in ignored:
            yield Mistake(
                ("prepress",),
                f"{where} has ink on {shown(name)}, which no unit in use prints. "
                "Name it in units, or, if it is not printed in this pass, add "
                f"ignore = [{shown(name)}].",
            )
