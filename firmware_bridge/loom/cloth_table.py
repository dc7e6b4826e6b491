"""Keeps the measured cloths in the table that `train fabric` and `train yarn` read."""

import numpy as np

from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomJob, LoomStation
from chromaloop.drivers.files.growing_csv import GrowingCsv
from chromaloop.drivers.files.names import normalise
from chromaloop.firmware_bridge.loom.colour.lot import Swatch
from chromaloop.firmware_bridge.loom.roll_names import automatic_name
from chromaloop.inference.cloth.layout import CLOTH, WARP, WEFT

_CONDITIONS = ("illuminant", "observer", "geometry")
_ROUNDING = 0.006  # a spreadsheet may have saved only two decimals


def add_cloth(station: LoomStation, job: LoomJob, swatch: Swatch) -> None:
    woven, conditions = swatch.construction, station.measurement.conditions
    row: dict[str, str | float] = {
        "id": swatch.name or "",
        "lot": job.lot,
        "warp": woven.warp.id,
        "weft": woven.weft.id,
        **dict(zip(WARP, woven.warp.colour.lab, strict=True)),
        **dict(zip(WEFT, woven.weft.colour.lab, strict=True)),
        "warp_share": woven.warp_share,
        "reed": woven.reed,
        "picks": woven.picks,
        **{key: str(getattr(conditions, key)) for key in _CONDITIONS},
        **dict(zip(CLOTH, swatch.colour.lab, strict=True)),
    }
    table = GrowingCsv(station.training_table)
    if table.headings and set(map(normalise, table.headings)) != set(map(normalise, row)):
        raise InputError(
            f"{table.path}: its columns are not {', '.join(row)}. Name another training_table."
        )
    for key in _CONDITIONS if table.found else ():
        if table.found and set(table.found.texts(key)) - {row[key]}:
            raise InputError(
                f"{table.path}: its {key} is not {row[key]}. Name another training_table."
            )
    if not swatch.name:
        taken = set(table.found.texts("id")) if table.found else set()
        row["id"] = automatic_name(job.name, swatch.number, taken)
    table.append(row)


def remove_cloth(station: LoomStation, job: LoomJob, swatch: Swatch) -> None:
    """Removes the swatch's row. It goes by the reading, since one roll may have several."""
    table = GrowingCsv(station.training_table)
    if not (found := table.found):
        return
    reading = *swatch.colour.lab, swatch.construction.picks
    is_same = np.abs(found.matrix([*CLOTH, "picks"]) - reading).max(axis=1) < _ROUNDING
    if not (rows := np.flatnonzero(is_same).tolist()):
        raise InputError(f"{table.path}: no row has its colour and density.")
    ids, lots = found.texts("id"), found.texts("lot")
    name = swatch.name or automatic_name(job.name, swatch.number, ())
    table.remove(max(rows, key=lambda row: (lots[row] == job.lot, ids[row] == name, row)))
