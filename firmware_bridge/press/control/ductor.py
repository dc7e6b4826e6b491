"""The decisions of de-inking and pre-inking. Only the press's report says what was done."""

from itertools import product

import numpy as np

from chromaloop.drivers.machines.contract import DuctorReport, DuctorRequest
from chromaloop.firmware_bridge.press.control.ductor_state import PreInking
from chromaloop.firmware_bridge.press.control.moves import Move, overdriven
from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.inking.ductor import (
    JUMP_ERROR,
    Rollers,
    best_strokes,
    pre_inking,
    run_out_sheets,
)
from chromaloop.firmware_bridge.press.inking.ink_train import KeySetting
from chromaloop.firmware_bridge.press.inking.key_history import LATE_SHEETS
from chromaloop.firmware_bridge.press.inking.unit_prior import Start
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
    rollers = _rollers(state)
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


def count_good(state: State, side: Side, before: int | None, sheet: int) -> None:
    """Counts the side of the sheets since the scan `before` as good, if both scans were."""
    is_good = _is_on_target(side)
    if is_good and side.is_last_scan_good and before is not None and state.ductor.report:
        start = side.good.pop().start if side.good and before in side.good[-1] else before + 1
        side.good.append(range(start, sheet + 1))
    side.is_last_scan_good = is_good


def _is_on_target(side: Side) -> bool:
    """Whether the side's last scan showed every ink at the target that it has now."""
    inks = side.last_scan.inks if side.last_scan else []
    return {ink.unit for ink in inks if ink.on_target} >= side.units.keys()


def good_sheets(state: State, impression: int) -> int:
    """The sheets since the OK sheet, if there is one, that the scans of every side vouch for."""
    runs = [range((state.aiming.ok_sheet() or 0) + 1, impression + 1)]
    for side in state.sides:
        pairs = product(runs, _good_runs(side, impression))
        runs = [run for a, b in pairs if (run := range(max(a.start, b.start), min(a.stop, b.stop)))]
    return sum(map(state.scanned_side.clock.unspoilt, runs))


def _good_runs(side: Side, impression: int) -> list[range]:
    last = side.clock.last_scan
    if not (side.is_last_scan_good and last is not None and _is_on_target(side)):
        return side.good
    is_fresh = impression - last <= side.setup.limits.max_scan_age_impressions
    return side.good + [range(last + 1, impression + 1)] * is_fresh


def _last_scanned(state: State) -> int | None:
    sheets = [side.clock.last_scan for side in state.sides]
    return max((sheet for sheet in sheets if sheet is not None), default=None)


def _rollers(state: State) -> dict[int, Rollers]:
    return {
        index: Rollers(
            known,
            unit.coverage,
            unit.counted,
            unit.spec.tolerance_density / (known.reference_density * known.train.exponent),
        )
        for index, unit in state.units.items()
        if (known := unit.estimator) and unit.coverage is not None
    }


def plan_run_out(state: State) -> tuple[dict[int, int], int]:
    """The sheets by unit, and how many of them are still good."""
    rollers = {i: each for i, each in _rollers(state).items() if not state.units[i].locks}
    units = list(rollers.values())
    if not (units and (sheets := run_out_sheets(units, state.setup.limits.max_run_out_sheets))):
        return {}, 0
    return dict.fromkeys(rollers, sheets), min(sheets, *(each.good_sheets for each in units))


def run_out(state: State, *, approved: bool) -> Decision:
    sheets, good = plan_run_out(state)
    now, most = state.status.impression, max(sheets.values(), default=0)
    why = f"Running out the ink. Sheets up to {now + good} are good. Stop after sheet {now + most}."
    decision = state.send_ductor("run_out", sheets, approved=approved, why=why)
    if decision.outcome == "sent" or not approved:  # so that a quantity starts one run-out only
        state.restart_good_count()
    return decision


def is_due(state: State, impression: int) -> bool:
    """Whether a task is to be stopped, or the job's quantity calls for the run-out."""
    ductor, quantity = state.ductor, state.setup.quantity
    if ductor.is_busy:
        return not (ductor.is_wanted or ductor.is_stop_sent or state.link_fault)
    is_good = all(side.is_last_scan_good for side in state.sides)
    if not (quantity and state.setup.ductor.de_inking and is_good):
        return False
    lacking = quantity - good_sheets(state, impression)
    if lacking > state.setup.limits.max_run_out_sheets:
        return False
    sheets, good = plan_run_out(state)
    return lacking <= good and not state.ductor_refusal("run_out", sheets, approved=False)


def make_due_move(state: State) -> Decision:
    ductor, report = state.ductor, state.ductor.report
    if not (report and ductor.is_busy):
        return run_out(state, approved=False)
    ductor.is_stop_sent = True
    stop = DuctorRequest(report.number, "stop", (0,) * len(report.counts))
    return state.decide("noted", f"Stopping the {_NAMES[report.task]}.", ductor=stop)


def notice(state: State, impression: int) -> str | None:
    """What the operator should know of the ductor now."""
    ductor, report, quantity = state.ductor, state.ductor.report, state.setup.quantity
    if report and ductor.is_busy and report.task == "run_out":
        good = min((each.good_sheets for each in _rollers(state).values()), default=0)
        return f"The ink is running out. Sheets after {report.began + good} are spoilt."
    if ductor.pre_inking and state.preset:
        return "Pre-inking. Stay off impression until the job's keys are set."
    if report and report.task == "run_out" and ductor.first_sheet > (_last_scanned(state) or 0):
        return f"The run-out has ended. {_spoilt(state)}"
    if quantity and state.setup.ductor.de_inking and state.is_auto and state.last_scan:
        return f"Good sheets before the run-out: {good_sheets(state, impression)} of {quantity}."
    return None


def _spoilt(state: State) -> str:
    sheets = state.ductor.spoilt
    said = f"It spoilt sheets {sheets[0]} to {sheets[-1]}." if sheets else "It spoilt none of them."
    return f"{said} Any more sheets of this form will print light at first."


def begin_pre_inking(
    state: State, starts: dict[int, Start], steady: dict[int, Move], wait: int
) -> str:
    """Turns the waiting preset toward pre-inking keys, if that helps. Says what happens."""
    state.ductor.pre_inking = None
    if not (turns := state.setup.ductor.revolutions_per_stroke) or not state.ductor.report:
        return ""
    if state.status.state != "off_impression":
        return "It does not pre-ink, because the press is not running off impression."
    plans, now = {}, state.status.impression
    for index, start in starts.items():
        unit, move = state.units[index], state.preset[index]
        assert unit.estimator
        if unit.locks:
            continue
        rest_pct = np.where(unit.fixed, unit.keys_pct, steady[index].keys_pct)
        job = KeySetting(rest_pct, np.zeros_like(rest_pct), unit.pace_at(move.sweep_pct))
        plans[index] = pre_inking(
            unit.estimator,
            unit.history,
            now,
            job,
            start.prior.film,
            unit.counted,
            unit.fixed,
            unit.limits,
            turns,
        )
    if not (count := best_strokes(list(plans.values()))):
        return "The rollers need no pre-inking."
    for index, by_strokes in plans.items():
        move = state.preset[index]
        assert move.steady
        state.preset[index] = move._replace(keys_pct=by_strokes[count].keys_pct)
        state.units[index].overdrive.ease_to(move.steady)
    state.ductor.pre_inking = PreInking(dict.fromkeys(plans, count), starts, steady, wait)
    for side in state.sides_of(starts):
        side.ease_at = now  # if the plan is dropped, no sheet should be printed on these keys
    return "It pre-inks first: stay off impression until the keys are in place."


def stroke(state: State, plan: PreInking, why: str) -> Decision:
    """Asks for the strokes, once the pre-inking keys have been set."""
    if not plan.strokes:
        return state.decide("steady", "The press is pre-inking.", preset_step=True)
    state.ductor.pre_inking = plan._replace(strokes={})
    why = f"{why} Pre-inking with up to {max(plan.strokes.values())} strokes."
    return state.send_ductor("pre_ink", plan.strokes, approved=True, why=why, preset_step=True)


def end_pre_inking(state: State) -> None:
    """Turns the preset to the job's keys, once the strokes are over or cannot be made."""
    plan, now = state.ductor.pre_inking, state.status.impression
    if (
        not plan
        or state.ductor.is_busy
        or (plan.strokes and state.status.state == "off_impression")
    ):
        return
    state.ductor.pre_inking = None
    for index, start in plan.starts.items():
        unit = state.units[index]
        state.preset[index], _ = overdriven(
            unit,
            start,
            plan.steady[index],
            now,
            plan.wait,
            state.steps,
            can_ease=state.is_auto,
            known=unit.estimator,
        )
    for side in state.sides_of(plan.starts):
        state.expect_scan(side, plan.wait)
