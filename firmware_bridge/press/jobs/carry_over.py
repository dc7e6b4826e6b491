"""What a job keeps of an operator's settings when it is started again, perhaps after an edit."""

from dataclasses import replace
from typing import NamedTuple, TypeVar

from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.jobs.past_runs import LastRun
from chromaloop.firmware_bridge.press.records import Adjustments, Locks

_T = TypeVar("_T")


class Carried(NamedTuple):
    locks: Locks
    adjustments: Adjustments
    loss: str | None = None  # what has lost its meaning, and why


def carry_over(last: LastRun, setup: PressSetup) -> Carried:
    """Locks need the same ink in the unit and the same zones; densities, the same measuring too."""
    before, was = last.start.setup, last.adjustments
    now = {unit.index: unit for unit in setup.units}
    pairs = [
        (old, new)
        for old in before.units
        if (new := now.get(old.index)) and (old.laydown, old.side) == (new.laydown, new.side)
    ]
    same_ink = {old.index for old, _ in pairs}
    causes = [
        f"Unit {unit.index + 1} no longer prints {unit.laydown} on the {unit.side}."
        for unit in before.units
        if unit.index not in same_ink
    ]
    same_keys = same_ink if before.zones == setup.zones else set()
    if before.zones != setup.zones:
        causes.append("The number of zones has changed.")
    if not (is_read_alike := _reads_same_density(before, setup)):
        causes.append("The measuring conditions have changed.")
    same_density = same_keys if is_read_alike else set()

    ok_sheet = was.ok_sheet and was.ok_sheet.only(same_density)
    if ok_sheet and before.conditions != setup.conditions:
        ok_sheet = ok_sheet.model_copy(update={"lab": {}})
    kept = Adjustments(
        nudges=_only(was.nudges, same_density),
        dry_back={
            new.name: was.dry_back[old.name]
            for old, new in pairs
            if old.name in was.dry_back
            and old.dry_back_density == new.dry_back_density
            and is_read_alike
            and before.paper_name == setup.paper_name
        },
        ok_sheet=ok_sheet,
        locked_sweeps=tuple(unit for unit in was.locked_sweeps if unit in same_ink),
        eased_pct=_only(was.eased_pct, same_keys),
        # A new aim or form is what a preset is for.
        in_colour_once=tuple(
            old.index
            for old, new in pairs
            if old.index in same_density.intersection(was.in_colour_once)
            and (old.aim_lab, old.density, old.coverage_pct)
            == (new.aim_lab, new.density, new.coverage_pct)
        ),
    )
    locks = _only(last.locks, same_keys)
    lost = name_dropped(last, locks, kept)
    return Carried(locks, kept, " ".join([*causes, f"Dropped: {lost}."]) if lost else None)


def on_return(last: LastRun) -> LastRun:
    """What of a run outlasts other jobs: its colour, and nothing that rests on where keys stood."""
    was = last.adjustments
    kept = Adjustments(nudges=was.nudges, dry_back=was.dry_back, ok_sheet=was.ok_sheet)
    return replace(last, locks={}, adjustments=kept)


def name_resumed(setup: PressSetup, kept: Adjustments) -> str | None:
    """Says what a job has taken up again, if anything."""
    inks = {unit.index: unit.name for unit in setup.units}
    nudges = ", ".join(f"{inks[unit]} {by:+.2f} D" for unit, by in kept.nudges.items() if by)
    sheet = f"OK sheet {kept.ok_sheet.number}" if kept.ok_sheet else ""
    named = " and its ".join(filter(None, [sheet, nudges and f"nudges ({nudges})"]))
    return f"{setup.job_name} resumes with its {named}." if named else None


def is_scanned_alike(before: PressSetup, now: PressSetup) -> bool:
    """Whether a sheet's densities and colours on one run mean the same on another."""
    inks = [[(u.index, u.ink, u.side) for u in setup.units] for setup in (before, now)]
    return inks[0] == inks[1] and (before.zones, before.conditions) == (now.zones, now.conditions)


def name_dropped(last: LastRun, locks: Locks, kept: Adjustments) -> str:
    """Names the operator's settings that are not kept, such as "the locks of K, C", if any."""
    had, has = _settings(last.locks, last.adjustments), _settings(locks, kept)
    inks = {unit.index: unit.name for unit in last.start.setup.units}
    return "; ".join(
        f"the {what} of {', '.join(ink for unit, ink in inks.items() if unit in lost)}"
        for what, units in had.items()
        if (lost := units - has[what])
    )


def _settings(locks: Locks, adjustments: Adjustments) -> dict[str, set[int]]:
    """The units that have each kind of setting."""
    return {
        "locks": set(locks),
        "sweep lock": set(adjustments.locked_sweeps),
        "nudge": {unit for unit, nudge in adjustments.nudges.items() if nudge},
        "OK sheet's colour": set(adjustments.ok_sheet.density if adjustments.ok_sheet else ()),
    }


def _reads_same_density(before: PressSetup, now: PressSetup) -> bool:
    """The illuminant and observer bear on Lab alone."""
    light = now.conditions
    return replace(before.conditions, illuminant=light.illuminant, observer=light.observer) == light


def _only(by_unit: dict[int, _T], units: set[int]) -> dict[int, _T]:
    return {unit: each for unit, each in by_unit.items() if unit in units}
