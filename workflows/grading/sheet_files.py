"""Measurement files as the scans of sheets, and the conditions that they share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError
from chromaloop.config.job import SheetSide
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.read import read_table
from chromaloop.drivers.files.scans import scan_from_table
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.drivers.instruments.folder_watch import is_ignored
from chromaloop.workflows.models.table_conditions import fixed_conditions, settled_conditions

MAX_SHEETS = 10_000


def sheet_files(places: Sequence[Path]) -> list[Path]:
    """The files as given, and those of each folder by name. Each comes once."""
    files = list({path.resolve(): path for place in places for path in _files(place)}.values())
    if not files:
        raise InputError(
            "There is no sheet to grade. Name a measurement file, or a folder of them."
        )
    if len(files) > MAX_SHEETS:
        raise InputError(
            f"That is {len(files):,} sheets; the limit is {MAX_SHEETS:,}. Grade them in parts."
        )
    return files


def _files(place: Path) -> Iterator[Path]:
    try:
        inside = sorted(place.iterdir(), key=_in_number_order) if place.is_dir() else None
    except OSError as error:
        raise InputError(f"{place}: cannot be opened ({error.strerror}). Check it.") from None
    if inside is None:
        yield place
        return
    if not (found := [path for path in inside if path.is_file() and not is_ignored(path.name)]):
        raise InputError(f"{place}: this folder holds no measurement file. Name another.")
    yield from found


def _in_number_order(path: Path) -> str:
    """Puts sheet 9 before sheet 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)


def read_scan(path: Path, options: ReadOptions) -> Scan:
    scan = scan_from_table(read_table(path, options))
    return replace(scan, source=str(path))


def of_side(scans: Sequence[Scan], side: SheetSide | None) -> list[Scan]:
    """Leaves out the scans that say that they show the other side."""
    if not (own := [scan for scan in scans if not side or scan.side in (None, side)]):
        raise InputError(f"No file shows the {side}: each has the other as its SIDE. Name others.")
    return own


def conditions_of(
    scans: Sequence[Scan], options: ReadOptions, measured: Mapping[str, Any]
) -> Conditions:
    """What a person has given; else what the files state; else what is usual in print."""
    given = {**measured, "condition": options.condition}
    asked = {key.replace("status", "density_status"): each for key, each in given.items() if each}
    stated: dict[str, tuple[object, str]] = {}
    settled = [_settled(scan, asked) for scan in scans]
    for scan, conditions in zip(scans, settled, strict=True):
        for key in fixed_conditions(scan.readings.declared, scan.readings.spectra is not None):
            own = getattr(conditions, key)
            first, source = stated.setdefault(key, (own, scan.source))
            if own != first and {own, first} != {"M0", "M1"}:
                raise InputError(
                    f"{scan.source}: its {key.replace('_', ' ')} is {own}, but that of {source} "
                    f"is {first}. Grade them apart."
                )
    shared: dict[str, Any] = {key: value for key, (value, _) in stated.items()}
    return replace(settled[0], **shared)


def _settled(scan: Scan, asked: Mapping[str, Any]) -> Conditions:
    def error(text: str) -> InputError:
        return InputError(f"{scan.source}: {text}")

    readings, has_spectra = scan.readings, scan.readings.spectra is not None
    if not has_spectra and readings.lab is None:
        raise error("has only densities, which do not tell a colour. Export spectra or Lab.")
    found, _ = settled_conditions(Conditions(), readings.declared, has_spectra, asked, error)
    if (found.illuminant, found.observer) != ("D50", 2):
        raise error(
            f"its Lab is for {found.illuminant}/{found.observer}, and aims for print are for "
            "D50/2. Export spectra, or Lab for D50/2."
        )
    return found
