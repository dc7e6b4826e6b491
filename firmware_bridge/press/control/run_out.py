"""Counts a job's good sheets, and plans and starts the run-out that ends it."""

from itertools import product

from chromaloop.firmware_bridge.press.control.side import Side
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.inking.ductor import Rollers, run_out_sheets
from chromaloop.firmware_bridge.press.records import Decision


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


def rollers_of(state: State) -> dict[int, Rollers]:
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


def _plan(state: State) -> tuple[dict[int, int], int]:
    """The sheets by unit, and how many of them are still good."""
    rollers = {i: each for i, each in rollers_of(state).items() if not state.units[i].locks}
    units = list(rollers.values())
    if not (units and (sheets := run_out_sheets(units, state.setup.limits.max_run_out_sheets))):
        return {}, 0
    return dict.fromkeys(rollers, sheets), min(sheets, *(each.good_sheets for each in units))


def begin_run_out(state: State, *, approved: bool) -> Decision:
    sheets, good = _plan(state)
    now, most = state.status.impression, max(sheets.values(), default=0)
    why = f"Running out the ink. Sheets up to {now + good} are good. Stop after sheet {now + most}."
    decision = state.send_ductor("run_out", sheets, approved=approved, why=why)
    if decision.outcome == "sent" or not approved:  # so that a quantity starts one run-out only
        state.restart_good_count()
    return decision


def is_due(state: State, impression: int) -> bool:
    """Whether the job's quantity calls for the run-out."""
    quantity = state.setup.quantity
    is_good = all(side.is_last_scan_good for side in state.sides)
    if not (quantity and state.setup.ductor.de_inking and is_good):
        return False
    lacking = quantity - good_sheets(state, impression)
    if lacking > state.setup.limits.max_run_out_sheets:
        return False
    sheets, good = _plan(state)
    return lacking <= good and not state.ductor_refusal("run_out", sheets, approved=False)
