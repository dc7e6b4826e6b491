"""Follows a run-out or pre-inking to its end. Only the press's report says what was done."""

from chromaloop.drivers.machines.contract import DuctorReport, DuctorRequest
from chromaloop.firmware_bridge.press.control import run_out
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.inking.ductor import JUMP_ERROR
from chromaloop.firmware_bridge.press.inking.key_history import LATE_SHEETS
from chromaloop.firmware_bridge.press.records import Decision, Seen
from chromaloop.firmware_bridge.press.scans.patches import UnusableScanError

_NAMES = {"run_out": "run-out", "pre_ink": "pre-inking", "stop": "stop"}


def follow(state: State, seen: Seen, decision: Decision | None) -> Decision | None:
    """Takes in the press's report, and adds its news to the decision on the rest of the look."""
    ductor, report = state.ductor, seen.ductor
    before, asked = ductor.report, ductor.asked
    ductor.report, ductor.asked = report, None
    if _last_scanned(state) is None:  # the count may have begun again
        ductor.first_sheet = min(ductor.first_sheet, seen.status.impression + 1)
        state.restart_good_count()
    if not (report and before):
        return decision
    is_new = report.number != before.number
    ductor.is_stop_sent &= not is_new
    if asked and ductor.is_wanted and report.number != asked.number:
        return state.latch(f"The press did not take the {_NAMES[asked.task]}. Check it.")
    if ductor.is_busy or report.task == "stop" or not (is_new or before.progress == "busy"):
        return decision
    news, ductor.is_wanted = _take_result(state, report), False
    decision = decision or state.decide("noted", "")
    return decision.model_copy(update={"reason": f"{decision.reason} {news}".lstrip()})


def _take_result(state: State, report: DuctorReport) -> str:
    """Tells the filters what a task has done, and says it in words."""
    most, ductor = max(report.counts), state.ductor
    ended = "is done" if report.progress == "done" else "was cut short"
    rollers = run_out.rollers_of(state)
    at = min(report.began + most * (report.task == "run_out"), state.status.impression)
    for index, unit in state.units.items():
        if not (unit.estimator and (count := report.counts[index])):
            continue
        if report.task == "pre_ink":
            unit.pre_inked(at, round(count * (state.setup.ductor.revolutions_per_stroke or 0)))
        elif index in rollers:
            film = unit.estimator.forecast(at) * rollers[index].share_left(count)
            unit.estimator.jump(at, film, JUMP_ERROR)
        else:
            unit.forget_film()
    if report.task == "pre_ink":
        ductor.first_sheet = at + 1
        return f"Pre-inking {ended} after {most} strokes."
    good = min((each.good_sheets for each in rollers.values()), default=0)
    # The gap in the feed takes as long to pass the paper as it took to reach it.
    delay = max((each.estimator.train.delay for each in rollers.values()), default=0)
    ductor.first_sheet = at + round(delay) + LATE_SHEETS
    ductor.spoilt = range(report.began + good + 1, at + 1)
    state.restart_good_count()
    return f"The run-out {ended} after {most} sheets. {_spoilt(state)}"


def end_with_job(state: State) -> str:
    """Takes a task that is still busy as ended. The next job stops it."""
    report = state.ductor.report
    return _take_result(state, report) if report and state.ductor.is_busy else ""


def check_scan(state: State, sheet: int) -> None:
    ductor, report = state.ductor, state.ductor.report
    if not report:
        return
    if ductor.is_busy:
        raise UnusableScanError(f"It came during the {_NAMES[report.task]}.")
    # The report also tells of a run-out from before this job or this run began.
    ran_out = report.task == "run_out" and 0 < sheet - report.began <= max(report.counts)
    if ran_out or sheet < ductor.first_sheet:
        raise UnusableScanError(
            f"The {_NAMES[report.task]} has changed the ink. Pull a newer sheet."
        )


def _last_scanned(state: State) -> int | None:
    sheets = [side.clock.last_scan for side in state.sides]
    return max((sheet for sheet in sheets if sheet is not None), default=None)


def is_due(state: State, impression: int) -> bool:
    """Whether a task is to be stopped, or the job's quantity calls for the run-out."""
    ductor = state.ductor
    if ductor.is_busy:
        return not (ductor.is_wanted or ductor.is_stop_sent or state.link_fault)
    return run_out.is_due(state, impression)


def make_due_move(state: State) -> Decision:
    ductor, report = state.ductor, state.ductor.report
    if not (report and ductor.is_busy):
        return run_out.begin_run_out(state, approved=False)
    ductor.is_stop_sent = True
    stop = DuctorRequest(report.number, "stop", (0,) * len(report.counts))
    return state.decide("noted", f"Stopping the {_NAMES[report.task]}.", ductor=stop)


def notice(state: State, impression: int) -> str | None:
    """What the operator should know of the ductor now."""
    ductor, report, quantity = state.ductor, state.ductor.report, state.setup.quantity
    if report and ductor.is_busy and report.task == "run_out":
        good = min((each.good_sheets for each in run_out.rollers_of(state).values()), default=0)
        return f"The ink is running out. Sheets after {report.began + good} are spoilt."
    if ductor.pre_inking and state.preset:
        return "Pre-inking. Stay off impression until the job's keys are set."
    if report and report.task == "run_out" and ductor.first_sheet > (_last_scanned(state) or 0):
        return f"The run-out has ended. {_spoilt(state)}"
    if quantity and state.setup.ductor.de_inking and state.is_auto and state.last_scan:
        good = run_out.good_sheets(state, impression)
        return f"Good sheets before the run-out: {good} of {quantity}."
    return None


def _spoilt(state: State) -> str:
    sheets = state.ductor.spoilt
    said = f"It spoilt sheets {sheets[0]} to {sheets[-1]}." if sheets else "It spoilt none of them."
    return f"{said} Any more sheets of this form will print light at first."
