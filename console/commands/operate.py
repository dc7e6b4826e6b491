"""The commands that reach a running station."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from chromaloop.config.errors import InputError
from chromaloop.console.commands.preset import preset
from chromaloop.console.options import StationFile, refuse_together
from chromaloop.console.output import JsonFlag, show_result
from chromaloop.firmware_bridge.station.engagement import Mode

if TYPE_CHECKING:
    from chromaloop.firmware_bridge.press.view import View

_Side = Annotated[
    Literal["front", "back"] | None,
    typer.Option(case_sensitive=False, help="Only this side, in a job that controls both."),
]


def status(
    station: StationFile,
    full: Annotated[bool, typer.Option("--full", help="List the advice for every key.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show a running station: colour by zone, keys, locks, alarms and any proposal."""
    from chromaloop.config.loom import load_any_station
    from chromaloop.console.operator import show_reply
    from chromaloop.workflows.operating import send

    settings = load_any_station(station)
    show_reply(settings, send(settings.data_dir), as_json, None, full)


def approve(
    station: StationFile,
    proposal: Annotated[
        int | None, typer.Option(help="Approve only if this proposal is still the latest.")
    ] = None,
    selector: Annotated[int | None, typer.Option(help="A PLC loom's, for a new weft.")] = None,
    skip: Annotated[
        list[int] | None, typer.Option(metavar="MOVE", help="A move that you did not make.")
    ] = None,
    amount: Annotated[
        list[str] | None,
        typer.Option(metavar="MOVE=AMOUNT", help="How far you went, in the console's numbers."),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="You followed `status --full`.")] = False,
    side: _Side = None,
    as_json: JsonFlag = False,
) -> None:
    """Send the waiting proposal to the machine or, on a manual one, say that you have made it."""
    from chromaloop.config.loom import LoomStation, load_any_station

    if selector is not None and not isinstance(load_any_station(station), LoomStation):
        raise InputError(f"--selector is for a loom, and {station} is a press. Leave it out.")
    fields: dict[str, object] = {} if selector is None else {"number": selector}
    fields |= _side_field(station, side)
    refuse_together(side=side, **{"skip, --amount or --full": bool(skip or amount or full)})
    if skip or amount or full:
        from chromaloop.console.made_moves import made_moves

        view = _view_of_proposal(station, proposal, as_json)
        moves = made_moves(view, skip or (), amount or (), full=full)
        fields["moves"] = [move.model_dump() for move in moves]
    _on_either(station, as_json, action="approve", proposal=proposal, **fields)


def _side_field(station: Path, side: str | None) -> dict[str, object]:
    from chromaloop.config.loom import LoomStation, load_any_station

    if side and isinstance(load_any_station(station), LoomStation):
        raise InputError(f"--side is for a press, and {station} is a loom. Leave it out.")
    return {"side": side} if side else {}


def _view_of_proposal(station: Path, proposal: int | None, as_json: bool) -> "View":
    """Gets the list whose numbers the operator saw. A newer scan has other moves under them."""
    from chromaloop.config.loom import LoomStation, load_any_station
    from chromaloop.workflows.operating import press_view

    options, settings = "--skip, --amount and --full", load_any_station(station)
    if isinstance(settings, LoomStation) or not (view := press_view(settings.data_dir)).is_manual:
        raise InputError(f"{options} are for a manual press, and {station} is not one.")
    if proposal is None:
        raise InputError(f"{options} need --proposal, with the number that `status` showed.")
    if proposal != view.proposal:
        reason = f"Proposal {proposal} is not waiting. Look at `status` again."
        show_result(reason, {"outcome": "refused", "reason": reason}, as_json)
        raise typer.Exit(1)
    return view


def keys(
    station: StationFile,
    ink: str,
    keys: Annotated[list[float], typer.Argument(metavar="KEY...", help="All, from zone 1.")],
    sweep: Annotated[float | None, typer.Option(help="The ink's sweep.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Type in a good job's final keys, as a manual press's console shows them, to teach presets."""
    if not all(map(math.isfinite, [*keys, sweep or 0])):
        raise typer.BadParameter("give the numbers that the console shows.")
    _on_press(station, as_json, action="keys", ink=ink, keys=keys, sweep=sweep)


def hold(station: StationFile, as_json: JsonFlag = False) -> None:
    """Move nothing until a mode is chosen again. A waiting station takes this too."""
    _on_either(station, as_json, action="hold")


def mode(
    station: StationFile,
    mode: Annotated[Mode, typer.Argument(case_sensitive=False)],
    as_json: JsonFlag = False,
) -> None:
    """Choose who moves the keys. This also resumes after a hold."""
    _on_either(station, as_json, action="mode", mode=mode)


def release(
    station: StationFile,
    ink: Annotated[str | None, typer.Argument(help="Only this ink's keys.")] = None,
    zones: Annotated[list[int] | None, typer.Argument(help="Only these zones, from 1.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Hand locked keys back to the station."""
    _on_press(station, as_json, action="release", ink=ink, zones=_from_zero(zones))


def reject(
    station: StationFile,
    proposal: Annotated[
        int | None, typer.Option(help="Reject only if this proposal is still the latest.")
    ] = None,
    side: _Side = None,
    as_json: JsonFlag = False,
) -> None:
    """Drop the waiting proposal. On a manual machine: you have not made the change."""
    _on_either(station, as_json, action="reject", proposal=proposal, **_side_field(station, side))


def lock(
    station: StationFile,
    ink: str,
    zones: Annotated[list[int] | None, typer.Argument(help="Only these zones, from 1.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Keep the station off an ink's keys until they are released."""
    _on_press(station, as_json, action="lock", ink=ink, zones=_from_zero(zones))


def nudge(
    station: StationFile,
    ink: str,
    way: Annotated[Literal["darker", "lighter"], typer.Argument(case_sensitive=False)],
    by: Annotated[float, typer.Option(min=0.001, max=1, help="In density.")] = 0.02,
    as_json: JsonFlag = False,
) -> None:
    """Change an ink's target."""
    if math.isnan(by):
        raise typer.BadParameter("give a number, such as 0.02.", param_hint="--by")
    _on_press(station, as_json, action="nudge", ink=ink, density=by if way == "darker" else -by)


def ok_sheet(
    station: StationFile,
    sheet: Annotated[int | None, typer.Option(help="By default, the last scan.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Go back to the job's aims.")] = False,
    side: _Side = None,
    as_json: JsonFlag = False,
) -> None:
    """Hold a scanned sheet's colour, zone by zone."""
    refuse_together(sheet=sheet, clear=clear)
    _on_press(
        station, as_json, action="clear_ok_sheet" if clear else "ok_sheet", sheet=sheet, side=side
    )


def dry(
    station: StationFile,
    sheet: Annotated[int | None, typer.Option(help="By default, the OK sheet.")] = None,
    cancel: Annotated[bool, typer.Option("--cancel", help="Stop waiting for it.")] = False,
    side: _Side = None,
    as_json: JsonFlag = False,
) -> None:
    """Take the next scan as an earlier sheet, now dry, and learn the dry-back from it."""
    refuse_together(sheet=sheet, cancel=cancel)
    _on_press(station, as_json, action="cancel_dry" if cancel else "dry", sheet=sheet, side=side)


def run_out(station: StationFile, as_json: JsonFlag = False) -> None:
    """End the job by printing the ink off the rollers. This spoils the last few sheets."""
    _on_press(station, as_json, action="run_out")


def scan(
    station: StationFile,
    calibrate: Annotated[bool, typer.Option("--calibrate", help="Begin a calibration.")] = False,
    whole_bar: Annotated[
        bool, typer.Option("--whole-bar", help="Ask for every zone of this sheet.")
    ] = False,
    side: Annotated[
        Literal["front", "back"] | None,
        typer.Option(case_sensitive=False, help="Say which side the next scan shows."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure the patch, or confirm the step, that a running station prompts for."""
    refuse_together(**{"calibrate": calibrate, "whole-bar": whole_bar, "side": side})
    action = "calibrate" if calibrate else "whole_bar" if whole_bar else "scan"
    _on_press(station, as_json, action=action, side=side)


def job(
    station: StationFile,
    name: Annotated[str | None, typer.Argument(help="Leave it out to list the jobs.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Change a running press's job, or start a waiting station's first."""
    from chromaloop.config.loom import load_any_station
    from chromaloop.config.station import load_station
    from chromaloop.workflows.operating import press_view, start_job

    if name and (answer := start_job(load_any_station(station).data_dir, name)):
        show_result(answer["reason"], answer, as_json)
        raise typer.Exit(int(answer["outcome"] == "refused"))
    if name:
        _on_press(station, as_json, action="job", job=name)
        return
    view = press_view(load_station(station).data_dir)
    show_result("\n".join(view.jobs), {"job": view.job, "jobs": view.jobs}, as_json)


def _from_zero(zones: list[int] | None) -> list[int] | None:
    return [zone - 1 for zone in zones] if zones else None


def _on_either(station: Path, as_json: bool, **fields: object) -> None:
    from chromaloop.config.loom import load_any_station
    from chromaloop.console.operator import operate

    operate(load_any_station(station), as_json, **fields)


def _on_press(station: Path, as_json: bool, **fields: object) -> None:
    from chromaloop.config.station import load_station
    from chromaloop.console.operator import operate

    operate(load_station(station), as_json, **fields)


COMMANDS = (
    *(status, job, preset, mode, hold, approve, reject, keys),
    *(lock, release, nudge, ok_sheet, dry, scan, run_out),
)
