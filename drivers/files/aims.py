"""Aims from characterisation files and ICC profiles, and single inks' standards."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from chromaloop.colorimetry.chart import Chart
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.aims import AIMS, DARKEST_PAPER_L, Aim, Lab, aim_choice, as_lab, built_in_aim
from chromaloop.config.errors import InputError
from chromaloop.config.inks import PAPER, find_ink, normal_ink
from chromaloop.config.mistakes import did_you_mean, shown
from chromaloop.drivers.files.icc import Profile
from chromaloop.drivers.files.references import (
    chart_of,
    lab_of,
    read_as_measured,
    read_characterisation,
    read_reference,
)
from chromaloop.drivers.files.scans import scan_from_table
from chromaloop.drivers.files.table import Table

_MOST_LISTED = 10
_NAME_COLUMNS = ("SAMPLE_NAME", "NAME", "SAMPLE_ID")
_PAPER_NAMES = (PAPER, "substrate")
_MOST_SPREAD_DE76 = 3.0


def read_aim(name_or_path: str | Path, conditions: Conditions) -> Aim:
    """A built-in aim by its name, or the aim that a file gives."""
    with _as_input_error():
        choice = name_or_path if isinstance(name_or_path, Path) else aim_choice(name_or_path)
        if isinstance(choice, str):
            return built_in_aim(choice, conditions)
    return _aim_of(choice, read_characterisation(choice, conditions), conditions)


def read_aim_as_measured(name_or_path: str, conditions: Conditions) -> tuple[Aim, Conditions]:
    """An aim and its own conditions, for work that is relative to the paper."""
    with _as_input_error():
        choice = aim_choice(name_or_path)
    if isinstance(choice, Path):
        printing, own = read_as_measured(choice, conditions)
        return _aim_of(choice, printing, own), own
    own = conditions if conditions.backing in AIMS[choice] else replace(conditions, backing="white")
    return read_aim(choice, own), own


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def _aim_of(choice: Path, printing: Chart | Profile, conditions: Conditions) -> Aim:
    inks = printing.inks
    paper, *solids = map(as_lab, printing.lab_at(100 * np.eye(len(inks) + 1)[:, 1:]))
    found = {ink: lab for ink, lab in zip(inks, solids, strict=True) if lab}
    if not (paper and found):
        lacks = "solid, with one ink at 100 %" if paper else "bare paper, with every ink at 0 %"
        raise InputError(f"{choice}: has no measured patch of {lacks}. Give the whole chart.")
    name = f"./{choice.name}" if choice.name in AIMS else choice.name
    return Aim(paper, found, name, printing).recognised(conditions.backing)


def read_standard(path: Path, ink: str, sample: str | None, conditions: Conditions) -> Chart:
    """One ink's solid, with its tints and paper if the file has them."""
    table = _read_table(path, conditions)
    if not sample and (channel := find_ink(ink, table.tint_columns())):
        ramp = chart_of(table, conditions).ramp(channel)
    else:
        ramp = _named_ramp(table, ink, sample, conditions)
    if 100 not in ramp.tones_pct:
        raise table.error(
            f"has no measured solid of {shown(sample or ink)} on the bare substrate. "
            "Export the standard with its 100 % patch."
        )
    return ramp


def _named_ramp(table: Table, ink: str, sample: str | None, conditions: Conditions) -> Chart:
    lab = lab_of(table, conditions)
    is_usable = np.asarray(~np.isnan(lab).any(axis=1))
    tones, namings = np.full(len(table), 100.0), _namings(table)
    if "SPOT_INK" in table and any(inks := table.texts("SPOT_INK")):
        is_tint = np.array(inks) != ""
        tones[is_tint] = table.numbers("SPOT_TINT_PCT")[is_tint]
        on_paper = [text.casefold() == "substrate" for text in table.texts("SPOT_BACKGROUND")]
        is_usable &= np.logical_or(on_paper, ~is_tint)
        namings = [[own or name for own, name in zip(inks, namings[0], strict=True)]]
    chosen = _named(namings, sample or ink)
    names = list(dict.fromkeys(namings[0]))
    if not chosen and not sample and len(names) == 1:
        chosen = list(range(len(table)))
    if not chosen:
        listed = ", ".join(map(shown, names[:_MOST_LISTED])) + ", ..." * (len(names) > _MOST_LISTED)
        raise table.error(
            f"has no sample named {shown(sample or ink)}, only {listed}."
            f'{did_you_mean(sample or ink, names[:5000])} Name one with sample = "...".'
        )
    chosen = [row for row in chosen if is_usable[row]]
    if not _agree(lab[[row for row in chosen if tones[row] == 100]]):
        raise table.error(
            f"its samples named {shown(namings[0][chosen[0]])} are "
            "different colours. Give the standard a name of its own, or remove the others."
        )
    return Chart.averaged((ink,), tones[chosen, None], lab[chosen])


def read_paper(path: Path, conditions: Conditions) -> Lab:
    """The mean of a file's paper patches, or of all its rows if it is of nothing else."""
    table = _read_table(path, conditions)
    lab, tints = lab_of(table, conditions), list(scan_from_table(table).tints_pct.values())
    if named := [row for name in _PAPER_NAMES for row in _named(_namings(table), name)]:
        lab = lab[named]
    elif tints:
        lab = lab[~np.any(tints, axis=0)]
    lab = lab[~np.isnan(lab).any(axis=1)]
    paper = as_lab(lab.mean(axis=0)) if len(lab) else None
    if not paper or paper[0] < DARKEST_PAPER_L or not _agree(lab):
        raise table.error(
            "does not show one bare paper. Give a file with readings of the paper alone, "
            f'or name its patches "{PAPER}".'
        )
    return paper


def _agree(lab: Floats) -> bool:
    """Whether these can be readings of one colour."""
    return len(lab) < 2 or np.linalg.norm(lab - lab.mean(axis=0), axis=1).max() <= _MOST_SPREAD_DE76


def _read_table(path: Path, conditions: Conditions) -> Table:
    found = read_reference(path, conditions)
    if isinstance(found, Profile):
        raise InputError(f"{path}: is an ICC profile, which only aim takes. Give a measurement.")
    return found


def _namings(table: Table) -> list[Sequence[str]]:
    """Every way in which the rows are named, the most telling first."""
    columns = (table.texts(name) for name in _NAME_COLUMNS if name in table)
    return [*filter(any, columns), table.ids()]


def _named(namings: list[Sequence[str]], wanted: str) -> list[int]:
    """The rows of this name as it is spelt, or else whatever its case and spacing."""
    for spell in (str, _plain):
        name = spell(wanted)
        for names in namings:
            if rows := [row for row, each in enumerate(names) if spell(each) == name]:
                return rows
    return []


def _plain(name: str) -> str:
    return normal_ink("".join(filter(str.isalnum, name)) or name).casefold()
