"""Loads a draft into a running loom station, and saves its picture and its measured WIF."""

import os
from dataclasses import replace
from pathlib import Path

from chromaloop.config.errors import InputError
from chromaloop.config.loom import load_loom_station
from chromaloop.config.saving import DRAFT, PICTURE, save_bytes, saving
from chromaloop.config.text import folded
from chromaloop.console.cloth_picture import cloth_png
from chromaloop.console.operator import show_reply
from chromaloop.console.terminal.loom_view import measured_draft
from chromaloop.drivers.files.wif import read_wif, write_wif
from chromaloop.firmware_bridge.loom.control.cloth import seen_under
from chromaloop.firmware_bridge.loom.view import LoomReply
from chromaloop.inference.cloth.layout import WEAVES
from chromaloop.workflows.operating import send
from chromaloop.workflows.weaving import checked_fields


def load_draft(
    path: Path,
    source: str,
    picture: Path | None,
    save: Path | None,
    force: bool,
    encoding: str | None,
    as_json: bool,
) -> None:
    station = load_loom_station(path)
    conditions = station.measurement.conditions
    outputs = [(file, kind) for file, kind in ((picture, PICTURE), (save, DRAFT)) if file]
    with saving(outputs, force, [path, source]) as new:
        if folded(source) in WEAVES:
            fields = checked_fields(action="draft", name=folded(source))
        elif Path(source).suffix or os.access(source, os.F_OK):
            file = Path(source)
            fields = checked_fields(action="draft", name=file.name, draft=read_wif(file, encoding))
        else:
            raise InputError(
                f"{source}: is no weave or file. Name {', '.join(WEAVES)} or a WIF file."
            )
        text = send(station.data_dir, **fields)
        reply = LoomReply.model_validate_json(text)
        is_refused = reply.decision and reply.decision.outcome == "refused"
        if not is_refused and (draft := measured_draft(reply.view)):
            if save:
                # A named weave states no light, but its yarns were measured under the station's.
                seen = replace(seen_under(draft, conditions), measured_lab=draft.measured_lab)
                write_wif(new[save], seen)
            if picture:
                save_bytes(new[picture], cloth_png(draft, draft.measured_lab, conditions))
    show_reply(station, text, as_json, "draft")
