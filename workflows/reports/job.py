"""What the press's and the loom's job reports share."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from chromaloop.colorimetry.conditions import Conditions, Declared
from chromaloop.colorimetry.readings import Readings
from chromaloop.colorimetry.screen import lab_to_rgb, rgb_to_hex
from chromaloop.config.errors import InputError
from chromaloop.config.messages import decimals_beside, phrase
from chromaloop.config.saving import REPORT, Kind, make_folder, same_content, save_bytes, saving
from chromaloop.drivers.files.table import Table
from chromaloop.drivers.files.write import Columns, write_csv
from chromaloop.firmware_bridge.station.journal.runs import Change
from chromaloop.workflows.reports.page import Cell, Grid, Page, Section

if TYPE_CHECKING:  # the writers are slow to import, and `grade` often writes nothing
    from chromaloop.drivers.files.conversion import Samples

NOT_MEASURED, NO_LIMIT = "not measured", "none"
_MOST_CHANGES_SHOWN = 200


@dataclass(frozen=True, eq=False)
class JobReport:
    page: Page
    summary: str
    figures: Mapping[str, object]  # NaN where not measured
    tables: Mapping[str, Columns]
    colours: "Samples"
    files: Mapping[str, bytes] = field(default_factory=dict)  # any others, by name

    def save(self, folder: Path, force: bool, *inputs: Path) -> list[Path]:
        """The page lists its tables' checksums, so that the next report can tell edited ones."""
        from chromaloop.drivers.files.conversion import saver_for

        refuse_measured_folder(folder, inputs)
        make_folder(folder)
        page = folder / "report.html"
        tables = {folder / f"report-{name}.csv": columns for name, columns in self.tables.items()}
        colours = [folder / f"report-colours.{suffix}" for suffix in ("csv", "txt", "cxf")]
        data = [*tables, *colours, *(folder / name for name in self.files)]
        unedited = Kind(
            is_kept=lambda old, new: same_content(old, new) or _checksum(old) in page.read_bytes()
        )
        outputs = [(page, REPORT), *((path, unedited) for path in data)]
        with saving(outputs, force, inputs) as drafts:
            for path, columns in tables.items():
                write_csv(drafts[path], columns)
            for path in colours:
                saver_for(path)(drafts[path], self.colours)
            for name, content in self.files.items():
                save_bytes(drafts[folder / name], content)
            checksums = b"".join(_checksum(drafts[path]) for path in data)
            save_bytes(drafts[page], self.page.html() + checksums)
        return list(drafts)


def refuse_measured_folder(folder: Path, inputs: Sequence[Path]) -> None:
    if folder.resolve() in map(Path.resolve, inputs):
        raise InputError(
            f"{folder}: what is written here would be taken for measurements next time. "
            + phrase("Name another folder with {out}.")
        )


def _checksum(path: Path) -> bytes:
    return f"\n<!-- {path.name} {hashlib.sha256(path.read_bytes()).hexdigest()} -->".encode()


def declared(conditions: Conditions, **own: str) -> Declared:
    """The conditions to declare in an export. The geometry is declared only for a sphere."""
    stated = asdict(conditions) | own
    return cast(Declared, {key: value for key, value in stated.items() if value != "45:0"})


def samples(labels: Mapping[str, Sequence[str]], readings: Readings) -> "Samples":
    """Marked as a reference, so that a station which is given the file does not act on it."""
    from chromaloop.drivers.files.conversion import Samples

    rows = range(len(readings))
    table = Table("report", {"SCAN_TYPE": ["reference"]}, list(labels), list(labels.values()), rows)
    return Samples(table, readings, [])


def for_json(value: object) -> object:
    """Named tuples become objects, and a missing figure is null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: for_json(each) for key, each in value.items()}
    return list(map(for_json, value)) if isinstance(value, list) else value


def figure(value: float, decimals: int = 1, absent: str = NOT_MEASURED) -> str:
    return f"{value:z.{decimals}f}" if math.isfinite(value) else absent


def figure_beside(value: float, limit: float, decimals: int = 1, absent: str = NOT_MEASURED) -> str:
    return figure(value, decimals_beside(value, limit, decimals), absent)


def lab_text(lab: Sequence[float], absent: str = NOT_MEASURED) -> str:
    return " / ".join(map(figure, lab)) if math.isfinite(sum(lab)) else absent


def verdict(within: bool | None) -> Cell:
    return Cell({True: "within", False: "OUTSIDE", None: "not judged"}[within], within is False)


def swatch(light: Conditions, *labs: Sequence[float] | None) -> Cell:
    """Colours edge to edge, such as aim and print. If one is missing, the cell is empty."""
    if any(lab is None or not math.isfinite(sum(lab)) for lab in labs):
        return Cell("")
    rgb = lab_to_rgb(np.array(labs, float), light.illuminant, light.observer)
    return Cell("", swatches=rgb_to_hex(rgb).tolist())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def when(at: str) -> str:
    return at[:19].replace("T", " ")


def period(
    first_at: str, last_at: str, runs: int, left_out: int, damage: str | None
) -> dict[str, str]:
    note = f"; {left_out} more left out, as their set-up differs" if left_out else ""
    facts = {"Measured": f"{when(first_at)} to {when(last_at)} UTC", "Runs": f"{runs}{note}"}
    return facts | ({"Missing": damage} if damage else {})


def change_columns(changes: Sequence[Change]) -> Columns:
    return dict(
        zip(Change._fields, zip(*sorted(changes, key=lambda c: c.at), strict=True), strict=True)
    )


def changes_section(changes: Sequence[Change], *notes: str) -> Section:
    shown = changes[-_MOST_CHANGES_SHOWN:]
    caption = "Operators' commands and the station's notes"
    if len(shown) < len(changes):
        caption += f": the last {len(shown)} of {len(changes):,} in report-changes.csv"
    rows = [(Cell(when(each.at), unbroken=True), *each[1:]) for each in shown]
    grid = Grid(caption, ("Time, UTC", "Who", "What", "Result"), rows, text_columns=4)
    return Section("Who changed what", [*notes, grid])
