"""Draws a colour bar as the station understands it, and finds the zones that it leaves out."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from chromaloop.config.bar import Bar, BarPatch, SheetLayout
from chromaloop.config.setup import PressSetup
from chromaloop.config.station import Station
from chromaloop.firmware_bridge.station.machine import Finding

_WIDTH = 72
_LABEL_WIDTH = 13


def bar_findings(station: Station, setup: PressSetup | None) -> list[Finding]:
    """Describes the job's bar or, with no job, the station's on a sheet of full width."""
    if setup and len(setup.sides) > 1:
        return [
            finding._replace(text=f"The {side}: {finding.text}")
            for side in setup.sides
            for finding in bar_findings(station, setup.on(side))
        ]
    if setup:
        inks = list(dict.fromkeys(unit.ink for unit in setup.units))
        zones, bar = setup.sheet_zones, setup.bar
    else:
        press = station.press
        sheet = SheetLayout(press.zones, press.zone_width_mm, press.zones * press.zone_width_mm)
        inks, zones = list(dict.fromkeys(press.inks)), sheet.zones
        bar = station.bar.lay_out(inks, sheet)
    solids = {(patch.ink, patch.zone) for strip in bar.strips for patch in strip}
    findings = [Finding("bar", True, "\n".join(_drawing(bar)))]
    for ink in inks:
        if missing := [zone for zone in zones if (ink, zone) not in solids]:
            text = f"{ink} has no solid in {_name_zones(missing)}, so it is not measured there."
            findings.append(Finding("bar", True, text, is_note=True))
    return findings


def _drawing(bar: Bar) -> Iterator[str]:
    patches = [patch for strip in bar.strips for patch in strip]
    yield f"{len(patches)} patches. A scan that names its own zones does not need this layout."
    for number, strip in enumerate(bar.strips, 1):
        if len(bar.strips) > 1:
            yield f"Strip {number}"
        for drawn, alike in groupby(_rows(strip), key=lambda row: row[1]):
            label = _name_zones([zone for zone, _ in alike if zone is not None])
            first, *rest = textwrap.wrap(drawn, _WIDTH - _LABEL_WIDTH, break_on_hyphens=False)
            yield f"{label:{_LABEL_WIDTH - 1}} {first}"
            yield from (" " * _LABEL_WIDTH + line for line in rest)
    if any(patch.zone is None for patch in patches):
        yield "A patch in round brackets lies in no single zone, and steers no key."
    if any(not (patch.ink or patch.tints_pct) for patch in patches):
        yield "A dash is a patch that the station does not use."


def _rows(strip: Sequence[BarPatch]) -> list[tuple[int | None, str]]:
    """Gives each zone's patches. One that lies in no zone goes with the zone before it."""
    zone = next((patch.zone for patch in strip if patch.zone is not None), None)
    rows: dict[int | None, list[str]] = {}
    for patch in strip:
        zone = zone if patch.zone is None else patch.zone
        tints = "+".join(ink + f"{tone:g}" * (tone < 100) for ink, tone in patch.tints_pct)
        name = patch.ink or tints or "-"
        rows.setdefault(zone, []).append(f"({name})" if patch.zone is None else f"[{name}]")
    return [(zone, " ".join(names)) for zone, names in rows.items()]


def _name_zones(zones: Sequence[int]) -> str:
    """Such as "zones 1-4, 9", from zones that count from 0."""
    runs = [
        [z + 1 for _, z in run] for _, run in groupby(enumerate(zones), lambda at: at[1] - at[0])
    ]
    spans = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"zone{'s' * (len(zones) > 1)} {spans}" if zones else "no zone"
