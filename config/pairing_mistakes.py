"""Finds where a job does not suit its press."""

from collections.abc import Iterator

from chromaloop.colorimetry.density import FILTERS
from chromaloop.config.bar import MAX_PATCHES, PAPER
from chromaloop.config.inks import PROCESS_INKS, find_ink
from chromaloop.config.job import (
    Job,
)
from chromaloop.config.mistakes import did_you_mean, shown, spell_key
from chromaloop.config.pairing import Pairing
from chromaloop.config.schema import Mistake
from chromaloop.config.setup import LEAST_COVERAGE_PCT, UnitSetup

# Newsprint, the darkest stock, reads about this.
_MAX_PAPER_DENSITY = 0.25
# No press takes a sheet this much narrower than itself, but a width in cm or inches looks so.
_MIN_SHEET_SHARE = 1 / 8


def pairing_mistakes(pairing: Pairing) -> Iterator[Mistake]:
    layout = [*_unit_mistakes(pairing), *_sheet_mistakes(pairing)]
    if pairing.job.bar:
        found = pairing.job.bar.mistakes(pairing.inks, pairing.sheet.press_zones)
        layout += [Mistake(("bar", *place), text) for place, text in found]
    yield from layout or _patch_mistakes(pairing)
    yield from _aim_mistakes(pairing)
    yield from _ink_table_mistakes(pairing)
    for unit in {unit.ink: unit for unit in pairing.units}.values():
        yield from _target_mistakes(pairing, unit)


def _unit_mistakes(pairing: Pairing) -> Iterator[Mistake]:
    job, count = pairing.job, len(pairing.station.press.inks)
    if len(pairing.inks) != count:
        yield Mistake(
            ("units",),
            f"this names {len(pairing.inks)} inks, but the press has {count} units. Name an ink "
            "for every unit, and list the idle ones in unused_units.",
        )
    for key, numbers in (("unused_units", job.unused_units), ("back_units", job.back_units)):
        if max(numbers, default=0) > count:
            yield Mistake(
                (key,), f"the press has no unit {max(numbers)}. Use numbers from 1 to {count}."
            )
    if not pairing.sides:
        yield Mistake(("unused_units",), "this lists every unit. Leave at least one in use.")
    elif pairing.is_blank:
        yield Mistake(
            ("inks",),
            f"no zone of the sheet has {LEAST_COVERAGE_PCT} % coverage in any ink. "
            "Check the coverage, or leave it out.",
        )
    elif not pairing.units:
        yield Mistake(
            ("side",), f"no unit in use prints the {pairing.side}. Change it, or back_units."
        )
    elif not job.side and len(set(pairing.sides.values())) > 1:
        yield Mistake(
            ("side",),
            "the job prints both sides. Say which are scanned and controlled: "
            'side = "both", side = "front" or side = "back".',
        )
    for index in pairing.sides:
        yield from _hit_mistakes(pairing, index)


def _hit_mistakes(pairing: Pairing, index: int) -> Iterator[Mistake]:
    """A double hit must be asked for, since a forgotten back_units would look the same."""
    ink, side, hits = pairing.inks[index], pairing.sides[index], pairing.hits(index)
    is_double = pairing.settings(ink, side).double_hit
    if hits.index(index) > is_double:
        table = f"[inks.{spell_key(ink)}]"
        double = f"If both print the same patches, write double_hit = true under {table}."
        yield Mistake(
            ("units",),
            f"units {hits[0] + 1} and {index + 1} both print {shown(ink)} on the {side}, so "
            "their patches cannot be told apart. List one in back_units or unused_units, or "
            "give it another name in units. "
            + ("A double hit has only two units." if is_double else double),
        )
    elif is_double and len(hits) == 1:
        yield Mistake(
            ("inks", ink, "double_hit"),
            f"only unit {index + 1} prints this ink on the {side}. Name it for two units in "
            "units, or remove this line.",
        )


def _sheet_mistakes(pairing: Pairing) -> Iterator[Mistake]:
    width_mm, full_mm = pairing.sheet.width_mm, pairing.full_width_mm
    too_narrow = width_mm < _MIN_SHEET_SHARE * full_mm or not pairing.sheet.zones
    if too_narrow or width_mm > full_mm + pairing.sheet.zone_width_mm:
        yield Mistake(
            ("sheet_width_mm",),
            f"{width_mm:g} is too {'narrow' if too_narrow else 'wide'} for a press whose zones "
            f"span {full_mm:g} mm. Give the width across the press, in millimetres.",
        )


def _patch_mistakes(pairing: Pairing) -> Iterator[Mistake]:
    patches = [patch for strip in pairing.bar().strips for patch in strip]
    whose = "the bar" if pairing.job.bar else f"the bar of {pairing.station.path}"
    if len(patches) > MAX_PATCHES:
        yield Mistake(("bar",), f"{whose} has over {MAX_PATCHES} patches. Check patch_mm.")
    if not any(patch.ink == PAPER for patch in patches):
        yield Mistake(("bar",), f'{whose} has no bare paper on this sheet. Add "paper" to it.')
    measured = {patch.ink for patch in patches if patch.zone is not None}
    for unit in pairing.units:
        if unit.ink not in measured:
            yield Mistake(
                ("bar",),
                f"{whose} has no solid of {shown(unit.ink)} in any zone of this sheet. Give "
                f"the job a [bar] that has one, or list unit {unit.index + 1} in unused_units.",
            )


def _aim_mistakes(pairing: Pairing) -> Iterator[Mistake]:
    if pairing.job.correct_for_paper and not pairing.job.aim:
        yield Mistake(
            ("correct_for_paper",), "this corrects the job's aim, and it has none. Add aim."
        )


def _ink_table_mistakes(pairing: Pairing) -> Iterator[Mistake]:
    zones = pairing.sheet.press_zones
    for name, tables in pairing.job.inks.items():
        ink = find_ink(name, pairing.inks)
        if ink is None:
            yield Mistake(
                ("inks", name),
                f"no unit has this ink: they have {', '.join(pairing.inks)}."
                f"{did_you_mean(name, [*pairing.inks, *PROCESS_INKS])} Correct the name, or give "
                "this job's inks in unit order with units = [...].",
            )
        sides = {side for index, side in pairing.sides.items() if pairing.inks[index] == ink}
        if len(sides) > 1 and tables.coverage_pct is not None:
            yield Mistake(
                ("inks", name, "coverage_pct"),
                "this ink prints both sides, each with its own coverage. Move it under "
                f"[inks.{spell_key(name)}.front] or [inks.{spell_key(name)}.back].",
            )
        for place, table in tables.tables().items():
            if place and sides and place[0] not in sides:
                yield Mistake(
                    ("inks", name, *place),
                    f"this ink does not print the {place[0]}. Check back_units, or remove "
                    "this table.",
                )
            if table.coverage_pct is not None and len(table.coverage_pct) != zones:
                yield Mistake(
                    ("inks", name, *place, "coverage_pct"),
                    f"this has {len(table.coverage_pct)} values, but the press has {zones} "
                    "zones. Give one for each zone, with 0 outside the sheet, and check that "
                    "none has a decimal comma.",
                )


def _target_mistakes(pairing: Pairing, unit: UnitSetup) -> Iterator[Mistake]:
    if unit.density is None:
        if unit.aim_lab is None and not pairing.job.reprint_of:  # the journal has its aims
            yield Mistake(("inks", unit.ink), _no_aim(unit, pairing.job))
        return
    low, high = unit.density_window
    paper = _MAX_PAPER_DENSITY if pairing.conditions.density_base == "paper" else 0
    if not low - paper <= unit.density <= high:
        yield Mistake(
            ("inks", unit.ink, "density"),
            f"{unit.density:g} is outside this ink's density window of {low:g} to {high:g}. "
            "Correct it, or set a density_window that holds it.",
        )


def _no_aim(unit: UnitSetup, job: Job) -> str:
    own = f'standard = "FILE", lab = [L, a, b] or density under [inks.{spell_key(unit.ink)}]'
    if unit.ink in FILTERS and job.aim:
        return f"{job.aim} has no solid of this ink. Give the whole chart, or {own}."
    if unit.ink in FILTERS:
        return f'this ink has no aim. Add a line such as aim = "FOGRA51" at the top, or {own}.'
    return (
        f"this spot ink has no aim.{did_you_mean(unit.ink, PROCESS_INKS)} Give {own}, "
        f"or list unit {unit.index + 1} in unused_units."
    )
