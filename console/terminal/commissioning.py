"""Walks a technician through the wiring test."""

import queue
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from chromaloop.config.errors import InputError
from chromaloop.config.job import Job, SheetSide, load_job
from chromaloop.config.station import load_station
from chromaloop.console.output import tell
from chromaloop.console.running import in_background, trigger_on_enter
from chromaloop.firmware_bridge.press.assembly import open_station
from chromaloop.firmware_bridge.press.commission import Commissioning, Finding
from chromaloop.firmware_bridge.press.loop import PressLoop
from chromaloop.firmware_bridge.press.records import Decision
from chromaloop.firmware_bridge.station.remote import user_name


def prove_wiring(
    station_path: Path, job_path: Path | None, approved: Callable[[str], bool]
) -> list[Finding]:
    station = load_station(station_path)
    if station.press.is_manual:
        raise InputError(
            f"{station_path} is a manual press. It has no link, so there is no wiring to prove. "
            "Start it with `chromaloop run`."
        )
    any_job = {"name": "Commissioning", "aim": "FOGRA51"}
    job = load_job(job_path) if job_path else Job.model_validate(any_job, context=station.path)
    decisions: queue.SimpleQueue[Decision] = queue.SimpleQueue()
    with (
        open_station(station, job, "advise", decisions.put, trial=True) as loop,
        in_background(loop),
    ):

        def scan_from(side: SheetSide, sheet: int) -> Decision:
            which = f"the {side} of " if loop.setup.back else ""
            tell(f"Keep printing, and scan {which}sheet {sheet} or a later one.")
            while True:
                loop.ask()  # raises if the loop has died
                with suppress(queue.Empty):
                    decision = decisions.get(timeout=0.5)
                    is_of_side = decision.side in (None, side)
                    if decision.inks and is_of_side and (decision.impression or 0) >= sheet:
                        return decision
                    if not decision.inks and decision.outcome != "sent":
                        tell(decision.reason)

        if loop.needs_trigger:
            # Enter then belongs to the instrument, so ask for everything first.
            agreed = approved("Move one key of each unit by up to 15 %, and back afterwards?")
            approved = partial(_announce, agreed)
            trigger_on_enter(loop)
        return [
            finding
            for side in loop.setup.sides
            for finding in _prove_side(loop, side, partial(scan_from, side), approved)
        ]


def _prove_side(
    loop: PressLoop,
    side: SheetSide,
    scan_from: Callable[[int], Decision],
    approved: Callable[[str], bool],
) -> list[Finding]:
    test = Commissioning(loop, user_name(), scan_from)
    press = loop.ask().view.press
    scan, findings = scan_from(press.impression if press else 0), []
    for unit in loop.setup.on(side).units:
        probe = test.choose(unit.index, scan)
        if not probe:
            text = "No key could be tested. Check that the bar has this ink, and the [limits]."
            findings.append(Finding(unit.index, unit.name, False, text))
        elif approved(
            f"Move key {probe.zone + 1} from the {loop.setup.zone_1_side} side of unit "
            f"{unit.index + 1} ({unit.ink}) from {probe.from_pct:g} to {probe.to_pct:g} %, "
            "and back afterwards?"
        ):
            finding, scan = test.test(probe, scan)
            findings.append(finding)
        else:
            findings.append(Finding(unit.index, unit.name, False, "Not approved, not tested."))
    return findings


def _announce(agreed: bool, question: str) -> bool:
    tell(f"{question} {'Yes' if agreed else 'No'}.")
    return agreed
