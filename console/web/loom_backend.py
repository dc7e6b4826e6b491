"""A loom station as the page sees it: with its stock, drafts, instrument and screen colours."""

import hashlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from chromaloop.colorimetry.draft import Draft
from chromaloop.colorimetry.screen import lab_to_rgb, rgb_to_hex
from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomStation
from chromaloop.console.cloth_picture import cloth_png
from chromaloop.console.terminal.loom_view import measured_draft, pick_wefts
from chromaloop.console.web.backend import Json
from chromaloop.console.web.loom_instrument import PageInstrument
from chromaloop.drivers.files.wif import read_wif
from chromaloop.firmware_bridge.loom.control.commands import COMMANDS
from chromaloop.firmware_bridge.loom.loop import LoomLoop, current_stock
from chromaloop.firmware_bridge.loom.records import Command, Decision
from chromaloop.firmware_bridge.loom.view import BULKY, View
from chromaloop.inference.cloth.layout import WEAVES

_TAKE_A_COLOUR = [action for action, entry in COMMANDS.items() if "colour" in entry.fields]


class LoomBackend:
    machine = "loom"

    def __init__(self, loop: LoomLoop, station: LoomStation, job_folder: Path) -> None:
        self.loop, self._station, self._job_folder = loop, station, job_folder
        self._conditions = station.measurement.conditions
        self._instrument = PageInstrument(station)
        self._view: View | None = None
        self._drawn: object = None
        self._draft_version = ""
        self._stock: list[Json] = []
        self._stock_stamp_ns = 0

    def look(self) -> Json:
        reply = self.loop.ask()
        self._view = view = reply.view
        if (drawn := measured_draft(view)) != self._drawn:
            # From the content, since an open browser outlives a restart.
            digest = hashlib.sha256(repr((drawn, self._conditions)).encode())
            self._drawn, self._draft_version = drawn, digest.hexdigest()[:16]
        self._read_stock()
        measured = view.plan.doubted or next(reversed(view.plan.swatches), None)
        return {
            "view": self._with_hex(view.model_dump(mode="json", exclude=BULKY)),
            "basis": reply.basis,
            "instrument": self._instrument.state(),
            "stock": self._stock,
            "weaves": list(WEAVES),
            "drafts": self._drafts(),
            "draft_version": self._draft_version,
            "palette": _palette(view),
            "pick_wefts": pick_wefts(view),
            "picks": len(view.plan.sent_lifts),
            "last": self._with_hex(view.last.model_dump(mode="json")),
            "measured": measured and self._with_hex({"lab": measured.colour.lab}),
            "draft_sent": bool(view.plan.draft and view.plan.draft.lifts == view.plan.sent_lifts),
        }

    def handle_command(self, fields: Json) -> Decision | None:
        if fields.get("action") == "calibrate":
            return self._instrument.calibrate(fields.get("step"))
        if fields.get("action") == "cancel_calibration":
            return self._instrument.cancel_calibration()
        measured, file = fields.pop("measure", False), fields.pop("draft_file", None)
        if "draft" in fields:
            raise InputError("A draft cannot be uploaded. Name one of `drafts` as draft_file.")
        basis = fields.pop("basis", None)
        command = Command.model_validate(fields)
        if file is not None:
            if file not in self._drafts():
                raise InputError("There is no such draft beside the job. Choose one of the list.")
            draft = read_wif(self._job_folder / file)
            command = command.model_copy(update={"draft": draft, "name": file})
        if measured is True and command.action in _TAKE_A_COLOUR:
            colour = self._instrument.measure(is_standard=command.action == "target")
            command = command.model_copy(update={"colour": colour})
        elif measured is not False:
            raise InputError(f"measure: use true, and only with {', '.join(_TAKE_A_COLOUR)}.")
        return self.loop.ask(command, basis=basis).decision

    def draft(self) -> Json | None:
        return asdict(draft) if (draft := self._draft()) else None

    def picture(self) -> bytes | None:
        if not (self._view and (draft := measured_draft(self._view))):
            return None
        return cloth_png(draft, draft.measured_lab, self._conditions)

    def _draft(self) -> Draft | None:
        return self._view.plan.draft if self._view else None

    def _drafts(self) -> list[str]:
        return sorted(file.name for file in self._job_folder.glob("*.[wW][iI][fF]"))

    def _read_stock(self) -> None:
        # The loop tells of a bad stock file as soon as a command needs it.
        with suppress(OSError, InputError):
            if (stamp_ns := self._station.stock.stat().st_mtime_ns) != self._stock_stamp_ns:
                self._stock_stamp_ns = stamp_ns
                self._stock = [
                    self._with_hex({"id": yarn.id, "lab": yarn.colour.lab})
                    for yarn in current_stock(self._station)
                ]

    def _with_hex(self, fields: Json) -> Json:
        def walk(value: object) -> object:
            if isinstance(value, list):
                return list(map(walk, value))
            return self._with_hex(value) if isinstance(value, dict) else value

        shown = {key: walk(value) for key, value in fields.items()}
        if lab := fields.get("lab"):
            viewing = self._conditions.illuminant, self._conditions.observer
            shown["hex"] = rgb_to_hex(lab_to_rgb(np.array([lab]), *viewing)).item()
        return shown


def _palette(view: View) -> Json:
    """The screen colours that a weaver's own draft gives to the colour numbers of its areas."""
    if view.plan.weave or not (draft := view.plan.draft):
        return {}
    numbers = {n for each in view.areas for n in (each.area.warp_colour, each.area.weft_colour)}
    channels = {number: (round(255 * part) for part in draft.palette[number]) for number in numbers}
    return {str(number): {"hex": f"#{bytes(rgb).hex()}"} for number, rgb in channels.items()}
