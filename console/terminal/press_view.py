"""A press station on a terminal. Names and reasons are `Text`, so they never act as markup."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from chromaloop.console.terminal.press_advice import advice_view
from chromaloop.console.terminal.zone_table import ZoneTable
from chromaloop.firmware_bridge.press.control.unit import name_zones
from chromaloop.firmware_bridge.press.log_lines import one_line
from chromaloop.firmware_bridge.press.records import InkReport
from chromaloop.firmware_bridge.press.view import View

_KEY_HEIGHTS = "▁▂▃▄▅▆▇█"
_LEGEND = "= in tolerance   + dark   - light   ▲▼ twice that   ? not measured   L locked"


def zone_view(view: View, *, full: bool = False, fit_screen: bool = False) -> Group:
    scan = view.last_scan
    press = f"{view.press.state}, sheet {view.press.impression}" if view.press else "no press"
    press = "manual press" if view.is_manual else press
    lines = [Text(f"{view.job}: {view.mode} mode, {press.replace('_', ' ')}", "bold")]
    lines += [Text(f"! {alarm}", "bold red") for alarm in view.alarms]
    lines += [Text(fault, "yellow") for fault in view.job_faults]
    if view.prompt:
        lines.append(Text(view.prompt))
    if view.ignored:
        lines.append(Text(f"The last scan did not count. {view.ignored}", "yellow"))
    lines += _ok_sheets(view)
    lines += [
        Text(f"The {view.inks[unit]} target is nudged by {density:+.2f} D.")
        for unit, density in view.nudges.items()
        if density
    ]
    advice = advice_view(view, full=full)
    if not scan:
        return Group(*lines, Text("No scan yet."), *_locks(view), *advice)
    zones = "Zones from 1" + ", keys beneath" * bool(view.keys_pct)
    table = Table("Ink", "Target", "dE now", "At best", zones, box=None)
    for ink in scan.inks:
        rows = [_zones(ink, view)]
        if keys := view.keys_pct.get(ink.unit):
            rows.append(Text("".join(_KEY_HEIGHTS[min(int(key / 12.5), 7)] for key in keys), "dim"))
        table.add_row(
            Text(ink.ink),
            _figure(ink.target_density, 2),
            _figure(ink.de_now, 1),
            _figure(ink.de_left, 1),
            Text("\n").join(rows),
        )
    notes = [f"{ink.ink}: {note}" for ink in scan.inks for note in _said(ink, view)]
    verdict = one_line(scan.model_copy(update={"impression": view.scan_number}))
    above = Group(*lines, Text(verdict), table, Text(_LEGEND, "dim"))
    below = Group(*map(Text, notes), *_greys(view), *_locks(view), *advice)
    by_zone = ZoneTable(scan.inks, view.de_by_zone, Group(above, below) if fit_screen else None)
    return Group(above, by_zone, below)


def _ok_sheets(view: View) -> list[Text]:
    is_counted = view.last_scan.is_sheet_known if view.last_scan else not view.is_manual
    what, names_side = "Sheet" if is_counted else "Scan", len(view.by_side) > 1
    return [
        Text(f"{what} {side.ok_sheet} is the OK sheet{f' of the {name}' * names_side}.")
        for name, side in view.by_side.items()
        if side.ok_sheet is not None
    ]


def _greys(view: View) -> list[Text]:
    lines = []
    for side, grey in view.grey.items():
        of = f" of the {side}" * (len(view.by_side) > 1)
        old = f", on an earlier scan ({grey.scan_number})" * grey.is_stale
        style = "dim" if grey.is_stale else "" if grey.within else "yellow"
        lines.append(Text(f"Grey balance{of}{old}: {' '.join(grey.findings)}", style))
    return lines


def _said(ink: InkReport, view: View) -> list[str]:
    """An ink's notes, and its verdict where the bars do not tell all of it."""
    is_told = ink.finding and (ink.cause or ink.unit in view.locks)
    return [ink.finding, *ink.notes] if is_told else ink.notes


def _locks(view: View) -> list[Text]:
    return [
        Text(f"{view.inks[unit]} {name_zones(list(locks)).lower()}: locked until released.")
        for unit, locks in view.locks.items()
    ] + [Text(f"{view.inks[unit]} sweep: locked until released.") for unit in view.locked_sweeps]


def _zones(ink: InkReport, view: View) -> Text:
    row = Text()
    for zone, counted in enumerate(ink.counted):
        if zone in view.locks.get(ink.unit, {}):
            row.append("L", "bold")
        elif not counted:
            row.append(" ")
        elif (off := ink.error(zone)) is None:
            row.append("?", "dim")
        else:
            error = off / ink.tolerance
            marks = "=+▲" if error > 0 else "=-▼"
            level = (abs(error) > 1) + (abs(error) > 2)
            row.append(marks[level], ("", "yellow", "red")[level])
    return row


def _figure(value: float | None, decimals: int) -> str:
    return "?" if value is None else f"{value:.{decimals}f}"
