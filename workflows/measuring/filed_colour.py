"""The colour of one yarn or cloth, from a file that is named or one that arrives in a folder."""

import time
from contextlib import closing
from functools import partial

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomStation
from chromaloop.config.messages import Option, as_key, phrase
from chromaloop.config.mistakes import shown
from chromaloop.drivers.errors import DeviceError
from chromaloop.drivers.files.table import Table
from chromaloop.drivers.instruments.contract import Scan
from chromaloop.drivers.instruments.folder import Folder
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.workflows.measuring.bench import Operator

UNATTENDED_PATIENCE_S = 45.0  # less than the page waits for an answer
_POLL_S = 0.05
_MOST_NAMED = 8


def colour_in(
    table: Table,
    conditions: Conditions,
    name: str | None,
    is_standard: bool,
    option: str = "sample",
) -> Colour:
    """Gives the colour of the named sample, or of the only one that can be meant."""
    ids, rows = table.ids(), list(range(len(table)))
    if name is not None:
        names = table.texts("SAMPLE_NAME") if "SAMPLE_NAME" in table else ids
        rows = [row for row in rows if name == ids[row]] or [
            row for row in rows if name.casefold() in (ids[row].casefold(), names[row].casefold())
        ]
    if "KIND" in table:  # a QTX file holds a standard beside its batches
        kinds, wanted = table.texts("KIND"), "standard" if is_standard else "batch"
        rows = [row for row in rows if kinds[row] == wanted] or rows
    if len(rows) != 1:
        raise table.error(_which(ids, rows, name, option))
    readings = table.take(rows).readings()
    try:
        return Colour.of(readings, conditions)
    except InputError as error:
        raise table.error(str(error)) from None


def _which(ids: list[str], rows: list[int], name: str | None, option: str) -> str:
    distinct = list(dict.fromkeys(ids[row] for row in rows or range(len(ids))))
    listed = ", ".join(map(shown, distinct[:_MOST_NAMED])) + ", ..." * (len(distinct) > _MOST_NAMED)
    if rows and len(distinct) == 1:
        return f"has {len(rows)} samples named {listed}. Save their average, or name each apart."
    found = f"holds {len(rows)} samples." if rows else f"has no sample {shown(name)}."
    return f"{found} " + phrase("Save one alone, or give {} one of {}.", Option(option), listed)


def next_table(station: LoomStation, sample: str, operator: Operator) -> Table:
    """Asks for a measurement, and reads the first fresh file that then arrives in the folder."""
    with closing(Folder(station.instrument)) as folder:
        where, old = folder.open(), folder.waiting()
        operator.prompt(f"Measure {sample} now, and save its file in the {where}")
        give_up_s, doubt = time.monotonic() + UNATTENDED_PATIENCE_S, ""
        while operator.attended or time.monotonic() < give_up_s:
            if operator.attended:
                operator.answer(0)  # only so that they can give up
            if not (scan := folder.next_scan(_POLL_S)):
                continue
            if not scan.backlog:
                return _read(folder, scan)
            if scan.source not in old:
                doubt = f" {scan.source} is left out, as it may be an old measurement."
                doubt += " If it is fresh, set the clock of the computer that saved it."
                operator.tell(doubt.strip())
    raise DeviceError(
        f"No fresh file came to the {where} in {UNATTENDED_PATIENCE_S:g} s.{doubt} "
        "Ask again, and only then measure and save."
    )


def _read(folder: Folder, scan: Scan) -> Table:
    try:
        table = folder.table_of(scan)
        table.readings()  # now, so that its remedies name the station file's keys
        return table
    except InputError as error:
        raise InputError(error.message.worded(partial(as_key, "instrument"))) from None
