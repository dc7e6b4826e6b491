"""Measurement files as the scans of sheets, and the conditions that they share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.read import read_table
from chromaloop.drivers.files.scans import scan_from_table
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.drivers.instruments.folder_watch import is_ignored
from chromaloop.workflows.models.table_conditions import settled_conditions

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


def conditions_of(scan: Scan, asked: Mapping[str, Any]) -> Conditions:
    """What was asked for; else what the file states; else what is usual in print."""

    def error(text: str) -> InputError:
        return InputError(f"{scan.source}: {text}")

    readings = scan.readings
    has_spectra = readings.spectra is not None
    conditions = settled_conditions(Conditions(), readings.declared, has_spectra, asked, error)[0]
    light = conditions.illuminant, conditions.observer
    if not has_spectra and readings.lab is None:
        raise error("has only densities, which do not tell a colour. Export spectra or Lab.")
    if light != ("D50", 2):
        raise error(
            "its Lab is for {}/{}°, and aims for print are for D50/2°. ".format(*light)
            + "Export spectra, or Lab for D50/2°."
        )
    return conditions
