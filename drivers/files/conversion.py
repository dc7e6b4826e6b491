"""A measurement file's samples under one set of conditions, and as each format holds them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np

from chromaloop.colorimetry.cielab import xyz_to_lab
from chromaloop.colorimetry.conditions import Declared, DensityStatus, Illuminant, Observer
from chromaloop.colorimetry.density import spectra_to_density
from chromaloop.colorimetry.readings import Floats, Readings
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.config.messages import Option, as_flag, phrase
from chromaloop.config.text import UNDECODED
from chromaloop.drivers.files.cgats.write import write_cgats
from chromaloop.drivers.files.cxf.read import write_cxf
from chromaloop.drivers.files.declared import CONDITION_COLUMNS, stated_by_column, stated_by_keyword
from chromaloop.drivers.files.names import normalise, wavelength_nm
from chromaloop.drivers.files.scan_facts import facts_by_row, is_date
from chromaloop.drivers.files.table import DENSITY_COLUMNS, SPOT_COLUMNS, Table
from chromaloop.drivers.files.write import Values, listed, write_csv

_DECIMALS = 4
_USUAL_VIEW: Mapping[str, Any] = {"illuminant": "D50", "observer": 2}
# Under the new label, these would pass for colours under the new illuminant.
_BOUND_TO_OLD_VIEW = re.compile(r"(XYZ|XYY|LCH)_\w+|LAB_[CH]|C\*|H[*°]|SPECTRAL_(NM|DEC|PCT|VAL)")
_NAMES_A_VIEW = re.compile(r"\b(D\d\d|FL?\d\d?|ILLUMINANT|OBSERVER|STATUS)\b", re.IGNORECASE)
_CARRIED_KEYWORD = re.compile(
    r"(FILE_)?DESCRIPTOR|CREATED|INSTRUMENTATION|MANUFACTURER|MATERIAL|PROD_DATE|SERIAL|COPYRIGHT"
    r"|PRINT_CONDITIONS|DEVCALSTD|LGOROWLENGTH|LGOMCCHANNEL\d+"
)
_KEYWORD_AS_COLUMN = re.compile(r"LGOMCCHANNEL\d+")
_SAME_LIGHTNESS = 10  # L* differs by less between illuminants, in most of a file's rows
_PLACING = ("ZONE", "INK")
_CGATS_KEYWORDS = {
    "illuminant": "ILLUMINATION_NAME",
    "observer": "OBSERVER_ANGLE",
    "density_status": "DENSITY_STATUS",
    "density_base": "DENSITY_BASE",
    "condition": "MEASUREMENT_CONDITION",
    "backing": "SAMPLE_BACKING",
    "geometry": "MEASUREMENT_GEOMETRY",
}


@dataclass(frozen=True, eq=False)
class Samples:
    table: Table
    readings: Readings  # `declared` describes every form in it
    notes: list[str]  # what the person should know

    def others(self) -> dict[str, Values]:
        """The source's columns that hold neither the id, the colour nor its conditions."""
        table, has_spectra = self.table, self.readings.spectra is not None
        names = list(map(normalise, table.headings))
        replaced = {"ILLUMINANT", "OBSERVER", *DENSITY_COLUMNS}
        restated = {name for key in self.readings.declared for name in CONDITION_COLUMNS[key]}
        taken = {*table.lab_columns(), *table.positions.get("SAMPLE_ID", ())[:1]}
        if has_spectra:
            taken.update(self._plain_xyz_and_lch(names))
        # Every bearer of a repeated name is numbered, or chroma could be taken for cyan.
        repeated = {name for name, count in Counter(names).items() if count > 1}
        seen = Counter[str]()
        columns: dict[str, Values] = {}
        for position, (heading, name) in enumerate(zip(table.headings, names, strict=True)):
            seen[name] += 1
            is_stale = has_spectra and (wavelength_nm(name) or _BOUND_TO_OLD_VIEW.fullmatch(name))
            if name in replaced or position in taken or is_stale:
                continue
            cells = table.plain_texts(position)
            stated = stated_by_column(name, cells)
            if name in restated and (stated or not any(cells)):
                continue
            # `Condition` may say "washed", and `white base` may be an ingredient.
            if self.contradicts(stated) or (name in restated and name.lower() in _CGATS_KEYWORDS):
                heading = f"source {heading}"
            if name in repeated or name in ("", "LAB_L", "LAB_A", "LAB_B"):
                heading = f"{heading or 'column'} ({seen[name]})"
            if name or any(cells):
                columns[heading] = cells
        return columns

    def contradicts(self, stated: Iterable[Declared]) -> bool:
        """Whether any of these is another condition than the values are written for."""
        written = self.readings.declared
        return any(written.get(key, said) != said for each in stated for key, said in each.items())

    def _plain_xyz_and_lch(self, names: list[str]) -> list[int]:
        """The places of `L c h`, and of an `X Y Z` that is a colour and not a position."""
        found: list[int] = []
        for at, trio in enumerate(zip(names, names[1:], names[2:], strict=False)):
            if trio == ("LAB_L", "C", "H") or (trio == ("X", "Y", "Z") and self._is_xyz(at)):
                found += range(at, at + 3)
        return found

    def _is_xyz(self, first: int) -> bool:
        assert self.readings.lab is not None
        with suppress(InputError):
            xyz = self.table.matrix(range(first, first + 3))
            for white in (1.0, 100.0):
                off = xyz_to_lab(xyz, np.full(3, white))[:, 0] - self.readings.lab[:, 0]
                if (np.abs(off) < _SAME_LIGHTNESS).mean() > 0.5:
                    return True
        return False

    def facts(self) -> dict[str, list[str]]:
        """What describes the scan as a whole, by row. Only a scan's date is kept this way."""
        facts = facts_by_row(self.table)
        if facts.keys() == {"CREATED"} and not any(name in self.table for name in _PLACING):
            return {}
        return facts

    def with_facts(self, facts: Mapping[str, Values]) -> dict[str, Values]:
        """The columns of `others`, with these in place of those of the same names."""
        others = self.others()
        spelling = {normalise(heading): heading for heading in others}
        return others | {spelling.get(name, name): cells for name, cells in facts.items()}


def convert_samples(
    table: Table,
    illuminant: Illuminant | None = None,
    observer: Observer | None = None,
    status: DensityStatus | None = None,
) -> Samples:
    """Gives a table's colours: computed as asked from spectra, or else as they are stated."""
    source = table.readings()
    stated: dict[str, Any] = dict(source.declared)
    view = {"illuminant": illuminant, "observer": observer}
    if table.options.condition:
        stated |= _agreed(table, stated, {"condition": table.options.condition})
    lab, density = source.lab, source.density
    notes: list[str] = []
    if _has_lost_letters(table):
        notes.append(
            f"some letters in its header could not be read, and became {UNDECODED}. "
            + phrase("To keep them, save the file as UTF-8, or give {encoding}.")
        )

    if (spectra := source.spectra) is not None:
        under: dict[str, Any] = {key: view[key] or usual for key, usual in _USUAL_VIEW.items()}
        lab = spectra_to_lab(spectra, **under).round(_DECIMALS) + 0.0
        if source.lab is not None and all(stated.get(key) == under[key] for key in under):
            lab = np.where(np.isnan(lab), source.lab, lab)
        own_status = stated.get("density_status", "T")
        if not status and own_status not in get_args(DensityStatus):
            notes.append(f"Status {own_status} cannot be computed, so the densities are Status T.")
            own_status = "T"
        status = status or own_status
        density = spectra_to_density(spectra, status).round(_DECIMALS) + 0.0
        stated |= {**under, "density_status": status, "density_base": "absolute"}
        if gaps := int(np.isnan(lab).any(axis=1).sum()):
            notes.append(f"{gaps} of {len(table)} rows have gaps in their spectra, and get no Lab.")
    else:
        if lab is not None:
            stated |= _agreed(table, stated, view)
            notes += _complete_view(stated)
        if density is not None:
            stated |= _agreed(table, stated, {"density_status": status})
    return Samples(table, Readings(spectra, lab, density, cast(Declared, stated)), notes)


def _has_lost_letters(table: Table) -> bool:
    """Whether a description that the output may carry has letters that did not decode."""
    carried = filter(_CARRIED_KEYWORD.fullmatch, table.keywords)
    return any(UNDECODED in table.keywords[name][-1] for name in carried)


def _agreed(table: Table, stated: Mapping[str, Any], asked: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in asked.items() if value}
    for key, value in given.items():
        if stated.get(key, value) != value:
            option = key.removeprefix("density_")
            remedy = "measure again" if key == "condition" else "export the spectra"
            raise table.error(
                f"its values are for {option} {stated[key]}, and cannot be turned into {value}. "
                + phrase("Leave out {}, or {}.", Option(option), remedy)
            )
    return given


def _complete_view(stated: dict[str, Any]) -> list[str]:
    """Fills in D50 and 2 degrees, where nothing speaks against them."""
    unknown = " and ".join(as_flag(Option(key)) for key in _USUAL_VIEW if key not in stated)
    if all(stated.get(key, usual) == usual for key, usual in _USUAL_VIEW.items()):
        stated |= _USUAL_VIEW
        note = f"its Lab is taken to be for D50/2. If it is not, give {unknown}."
        return [note] if unknown else []
    known = " and ".join(f"{key} {stated[key]}" for key in _USUAL_VIEW if key in stated)
    note = f"has no spectra, so its Lab stays as it is, for {known}."
    return [f"{note} Give {unknown} to record the rest." if unknown else note]


def saver_for(path: Path) -> Callable[[Path, Samples], list[str]]:
    """The function that writes this kind of file, and returns notes on what it had to change."""
    match path.suffix.lower():
        case ".csv":
            return _save_csv
        case ".txt" | ".cgats" | ".it8":
            return _save_cgats
        case ".cxf":
            return _save_cxf
    raise InputError(
        f"{path}: the name does not say which format to write. "
        "End it in .csv, in .txt or .cgats for CGATS, or in .cxf."
    )


def _save_csv(path: Path, samples: Samples) -> list[str]:
    readings, rows = samples.readings, len(samples.table)
    stated: dict[str, Any] = dict(readings.declared)
    if readings.spectra is not None:  # the densities are absolute, and Status T unless it says
        del stated["density_base"]
        if stated["density_status"] == "T":
            del stated["density_status"]
    for name in filter(_KEYWORD_AS_COLUMN.fullmatch, samples.table.keywords):
        stated[name] = samples.table.keyword(name)
    facts = samples.facts()
    if any(map(is_date, samples.table.positions)):
        facts.pop("CREATED", None)
    lab = np.full((rows, 3), np.nan) if readings.lab is None else readings.lab
    columns = {
        "id": samples.table.ids(),
        **_named(("L", "a", "b"), lab),
        **{key: [str(stated.pop(key, ""))] * rows for key in _USUAL_VIEW},
        **_named(DENSITY_COLUMNS, readings.density),
        **_bands("R", readings),
        **samples.with_facts(facts),
    }
    labels = {key: [value] * rows for key, value in stated.items() if key not in columns}
    write_csv(path, columns | labels)
    return []


def _save_cgats(path: Path, samples: Samples) -> list[str]:
    readings = samples.readings
    keywords = {
        name: values[-1:]
        for name, values in samples.table.keywords.items()
        if _CARRIED_KEYWORD.fullmatch(name)
        and not _NAMES_A_VIEW.search(values[-1])
        and not samples.contradicts([stated_by_keyword(name, [values[-1]])])
    }
    keywords |= {_CGATS_KEYWORDS[key]: [str(value)] for key, value in readings.declared.items()}
    facts = facts_by_row(samples.table)
    keywords |= {name: cells[:1] for name, cells in facts.items() if len(set(cells)) == 1}
    varying = {name: cells for name, cells in facts.items() if len(set(cells)) > 1}
    varying.pop("CREATED", None)  # its columns are among the others
    columns = {
        "SAMPLE_ID": samples.table.ids(),
        **samples.with_facts(varying),
        **_named(("LAB_L", "LAB_A", "LAB_B"), readings.lab),
        **_named(("D_RED", "D_GREEN", "D_BLUE", "D_VIS"), readings.density),
        **_bands("SPECTRAL_NM", readings),
    }
    return write_cgats(path, keywords, columns)


def _save_cxf(path: Path, samples: Samples) -> list[str]:
    ids, tints = samples.table.ids(), samples.table.tint_columns().values()
    table, others = samples.table, samples.others()
    placing = {name: table.texts(table.positions[name][0]) for name in _PLACING if name in table}
    if placing and "SAMPLE_NAME" in table:  # it may name the ink
        placing["SAMPLE_NAME"] = table.texts(table.positions["SAMPLE_NAME"][0])
    spot = {name: table.texts(table.positions[name][0]) for name in SPOT_COLUMNS if name in table}
    tags = placing | spot | samples.facts()
    write_cxf(path, ids, samples.readings, table.tints_pct(), tags)
    kept = {*tints, *tags}
    lost = [name for name in others if normalise(name) not in kept and list(others[name]) != ids]
    return [f"has no place for the columns {listed(lost)}."] if lost else []


def _named(names: tuple[str, ...], values: Floats | None) -> dict[str, Values]:
    return {} if values is None else dict(zip(names, values.T, strict=True))


def _bands(prefix: str, readings: Readings) -> dict[str, Values]:
    if (spectra := readings.spectra) is None:
        return {}
    return _named(tuple(f"{prefix}{nm:g}" for nm in spectra.wavelengths_nm), spectra.reflectance)
