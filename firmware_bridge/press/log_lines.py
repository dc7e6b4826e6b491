"""A press's decisions as lines of a log."""

from collections.abc import Callable

from chromaloop.config.console_scale import ConsoleScale
from chromaloop.firmware_bridge.press.control.tolerance import WITHIN_TOLERANCE
from chromaloop.firmware_bridge.press.hand_move import numbered
from chromaloop.firmware_bridge.press.records import Decision, InkReport


def one_line(decision: Decision) -> str:
    """Gives the verdict and the reason. Moves by hand are left to be listed beneath it."""
    noun = "Sheet" if decision.is_sheet_known else "Scan"
    side = f" {decision.side}" if decision.side else ""
    sheet = "" if decision.impression is None else f"{noun} {decision.impression}{side}"
    if not decision.inks:
        if decision.outcome != "ignored":
            return decision.reason
        what = sheet if decision.is_sheet_known else f"{noun}{side}"
        return f"{what} ignored. {decision.reason}"
    off = [ink for ink in decision.inks if not (ink.in_colour or ink.unconfirmed)]
    verdict = f"{sheet}: {_name_faults(off) or 'in colour'}."
    if not (off or decision.in_colour):
        verdict = f"{sheet}: in colour where it was measured."
    elif not off and any(ink.locked_out for ink in decision.inks):
        verdict = f"{sheet}: in colour, except in locked zones."
    if not decision.advice:
        return f"{verdict} {decision.reason}"
    return verdict if off else f"{verdict} Some zones are out or heading out."


def _name_faults(off: list[InkReport]) -> str:
    """Names apart the inks whose dE passes, as the report does not fail them."""
    passing = [ink.ink for ink in off if ink.finding.startswith(WITHIN_TOLERANCE)]
    failing = [ink.ink for ink in off if ink.ink not in passing]
    faults = {"out of colour": failing, "within tolerance, but off target density": passing}
    return "; ".join(f"{', '.join(inks)} {fault}" for fault, inks in faults.items() if inks)


def decision_logger(
    say: Callable[[str], None], console: ConsoleScale
) -> Callable[[Decision], None]:
    """Tells of each decision with its moves by hand, and of each note when it first appears."""
    told: dict[str | None, list[object]] = {}  # by side

    def log(decision: Decision) -> None:
        notes: dict[object, str] = {}
        for ink in decision.inks:
            if ink.cause or ink.locked_out:  # its figures change with every scan
                notes[ink.ink, ink.cause] = f"  {ink.ink}: {ink.finding}"
            notes |= {(ink.ink, note): f"  {ink.ink}: {note}" for note in ink.notes}
        lines = [
            one_line(decision),
            *(notes[key] for key in notes if key not in told.get(decision.side, ())),
        ]
        if decision.inks and decision.advice:
            lines += [
                f"Advice {decision.proposal or decision.impression}:",
                *numbered(decision.advice, console),
            ]
        say("\n".join(lines))
        if decision.inks:
            told[decision.side] = list(notes)

    return log
