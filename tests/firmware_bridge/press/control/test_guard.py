from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.config.station import Ductor, Limits
from chromaloop.drivers.machines.contract import DuctorReport, DuctorRequest, PressStatus
from chromaloop.firmware_bridge.press.control.ductor_state import PreInking
from chromaloop.firmware_bridge.press.control.guard import KeyWindow
from chromaloop.firmware_bridge.press.control.moves import Move
from chromaloop.firmware_bridge.press.control.proposal import Moves, Proposal
from chromaloop.firmware_bridge.press.control.state import State
from chromaloop.firmware_bridge.press.inking.estimator import Estimator
from chromaloop.firmware_bridge.press.inking.key_history import KeyHistory
from chromaloop.firmware_bridge.press.inking.planner import Goal, Planner
from chromaloop.firmware_bridge.press.records import Adjustments, Decision, InkReport, Seen, Started
from chromaloop.inference.ink.runtime import InkLaw

KEYS = np.array([10.0, 30.0, 50.0, 95.0])
NONE = np.zeros(4, bool)


def barred(wanted, adopted=KEYS, fixed=NONE, **limits):
    window = KeyWindow.around(KEYS, np.array(adopted), np.array(fixed), Limits(**limits))
    return np.flatnonzero(window.violations(np.array(wanted, float))).tolist()


def test_each_limit_bars_what_it_should():
    assert barred([25, 15, 50, 100]) == []
    assert barred([25.1, 14.9, 50, 100.1]) == [0, 1, 3]
    assert barred([np.nan, 30, 50, 95]) == [0]
    assert barred([4, 30, 50, 95], min_key_pct=5) == [0]
    assert barred([10, 30, 51, 95], adopted=[10, 30, 30, 95], max_travel_pct=20) == [2]
    assert barred([10, 30.1, 50, 95], fixed=[False, True, False, False]) == [1]
    assert barred([5, 35, 50, 95], max_neighbour_pct=25) == [0, 1]


def test_keys_found_beyond_a_limit_may_only_come_back():
    assert barred([10, 30, 50, 85], max_key_pct=80, max_neighbour_pct=25) == []
    assert barred([10, 30, 50, 96], max_key_pct=80) == [3]
    assert barred([10, 30, 49, 95], max_neighbour_pct=25) == [2, 3]


def test_the_nearest_move_leaves_out_keys_that_would_end_too_far_apart():
    window = KeyWindow.around(KEYS, KEYS, NONE, Limits(max_neighbour_pct=25))
    assert window.nearest(np.array([5, 35, 50, 60.0]), 0.1).tolist() == [10, 30, 50, 80]


def test_a_window_can_be_narrowed_but_never_widened_or_shut():
    window = KeyWindow.around(KEYS, KEYS, NONE, Limits())
    narrow = window.narrowed(np.array([-9, 28, 55, 0.0]), np.array([99, 32, 60, 90.0]))
    assert narrow.lowest_pct.tolist() == [0, 28, 50, 80]
    assert narrow.highest_pct.tolist() == [25, 32, 60, 95]


@pytest.fixture(scope="module")
def law():
    return InkLaw()


@pytest.fixture
def state(law):
    """Only the first unit has a sweep, and the last zone is off the sheet."""
    units = tuple(UnitSetup(index=index, ink=ink, density=1.4) for index, ink in enumerate("KC"))
    setup = PressSetup(units=units, zones=4, sheet_zones=(0, 1, 2))
    status = PressStatus("printing", True, 0, 12_000, 2, 4, None)
    seen = Seen(status=status, setpoints_pct={0: [30] * 4, 1: [30] * 4}, sweeps_pct={0: 20})
    return State(Started(setup=setup, mode="auto", locks={1: {1: "jammed"}}), seen, law, None)


@pytest.fixture
def side(state):
    return state.sides[0]


def test_only_a_proposal_that_eases_is_an_easing_offer(side):
    assert side.easing_offer is None
    side.proposal = Proposal(75, Moves({0: {0: 31}}, {}))
    assert side.easing_offer is None
    side.proposal = replace(side.proposal, eases=True)
    assert side.easing_offer is side.proposal


def test_a_manual_press_starts_from_keys_that_follow_its_coverage(law):
    unit = UnitSetup(index=0, ink="K", density=1.4, coverage_pct=(5, 20, 40, 20))
    setup = PressSetup(units=(unit,), zones=4, is_manual=True)
    seen = Seen(status=PressStatus("printing", True, 0, 0, 1, 4, None), setpoints_pct={})
    keys_pct = State(Started(setup=setup, mode="advise"), seen, law, None).units[0].keys_pct
    assert 0 < keys_pct[0] < keys_pct[1] == keys_pct[3] < keys_pct[2] < 100


@pytest.mark.parametrize(
    ("keys", "sweeps", "why"),
    [
        ({0: {0: 45, 2: 15}, 1: {0: 31}}, {0: 35}, "Moving 3 keys and 1 sweep"),
        ({}, {0: 10}, "Moving 1 sweep"),
        ({0: {0: 31}, 1: {2: 45.1}}, {}, "C zone 3: the move breaks"),
        ({1: {1: 31}}, {}, "C zone 2: the move breaks a lock"),
        ({0: {3: 31}}, {}, "does not use"),
        ({0: {-1: 31}}, {}, "does not use"),
        ({2: {0: 31}}, {}, "does not use"),
        ({0: {}}, {}, "does not use"),
        ({0: {0: 31}}, {0: 35.1}, "K sweep's move breaks"),
        ({}, {0: 9.9}, "K sweep's move breaks"),
        ({}, {1: 20}, "C sweep's move breaks"),
    ],
)
def test_a_move_is_sent_whole_or_not_at_all(state, keys, sweeps, why):
    decision = state.send(Moves(keys, sweeps), approved=False)
    assert why in decision.reason
    assert bool(state.sent) == (decision.outcome == "sent") == why.startswith("Moving")


@pytest.mark.parametrize(
    ("cause", "why"),
    [
        (lambda state: state.latch("Stuck."), "Stuck."),
        (lambda state: setattr(state, "link_fault", "No answer."), "No answer."),
        (lambda state: state.aiming.lock_sweeps({0}), "breaks a lock"),
        (lambda state: report(state, remote_allowed=False), "does not allow"),
        (lambda state: report(state, state="wash_up"), "wash up"),
        (lambda state: report(state, state="fault"), "fault"),
        (lambda state: report(state, state="unknown"), "unknown"),
    ],
)
def test_no_approval_overrides_a_refusal(state, cause, why):
    cause(state)
    decision = state.send(Moves({}, {0: 25}), approved=True)
    assert (decision.outcome, bool(state.sent)) == ("refused", False)
    assert why in decision.reason


@pytest.mark.parametrize("mode", ["advise", "approve"])
def test_outside_auto_a_move_needs_an_approval(state, mode):
    state.engagement.engage(mode)
    assert state.send(Moves({0: {0: 31}}, {}), approved=False).outcome == "held"
    assert state.send(Moves({0: {0: 31}}, {}), approved=True).outcome == "sent"


def test_only_what_differs_is_sent_and_a_scan_is_then_due(state, side):
    keys = np.array([30, 32, 30, 30.0])
    moves = state.changes({0: Move(keys, 22), 1: Move(np.full(4, 30.0), None)})
    assert moves == ({0: {1: 32}}, {0: 22})
    assert not side.is_scan_overdue(1000)
    state.send(moves, approved=False)
    assert [side.is_scan_overdue(sheet) for sheet in (100, 1000)] == [False, True]


@pytest.mark.parametrize("last_scan", [None, Decision(outcome="steady", reason="")])
def test_a_new_target_leaves_nothing_to_approve(state, side, last_scan):
    side.last_scan, side.proposal = last_scan, Proposal(75, Moves({0: {0: 31}}, {}))
    state.retarget([side], "Nudged.")
    assert state.proposal is None


def report(state, /, **changes):
    state.status = replace(state.status, **changes)


@given(data=st.data(), zones=st.integers(1, 9), known=st.booleans())
def test_whatever_is_measured_the_plan_is_inside_the_window(data, zones, known):
    def draw(low, high):
        return data.draw(arrays(float, zones, elements=st.floats(low, high)))

    limits = Limits(
        max_step_pct=data.draw(st.floats(0.5, 40)), max_neighbour_pct=data.draw(st.floats(1, 100))
    )
    history, locked = KeyHistory(0, draw(0, 100).round(1), np.zeros(2)), draw(0, 1) > 0.8
    estimator = Estimator.from_scan(
        history, draw(0, 1) if known else None, 10, draw(0.05, 3.3), 1.3
    )
    goal = Goal(np.full(len(locked), 1.3), 0.05, draw(0, 1) < 0.9, locked)
    for now in range(20, 200, 45):
        window = KeyWindow.around(history.now.keys_pct, history.now.keys_pct, locked, limits)
        keys = Planner(estimator, history.now, goal).next_keys(window, now, 45, 0.1)
        assert not window.violations(keys).any()
        history.record(now, keys, np.zeros(2))
        estimator.update(now + 40, draw(0.05, 3.3))
        assert np.isfinite(estimator.film).all()


def test_keys_left_overdriven_by_the_last_run_ease_back_to_their_steady_places(law):
    setup = PressSetup(units=(UnitSetup(index=0, ink="K", density=1.4),), zones=3)
    status = PressStatus("printing", True, 0, 12_000, 1, 3, None)
    kept = Adjustments(eased_pct={0: {0: 22, 1: 24}})
    start = Started(setup=setup, mode="auto", adjustments=kept, locks={0: {1: "operator"}})
    state = State(start, Seen(status=status, setpoints_pct={0: [30] * 3}), law, None)
    assert state.eased_pct == {0: {0: 22}}
    assert state.send(Moves(state.eased_pct, {}), approved=False).adjustments.eased_pct == {}


def test_only_a_correction_that_was_sent_makes_the_next_one_wait(state, side):
    state.correct([side], Moves({0: {0: 99}}, {}), approved=False)
    assert (side.clock.is_too_soon(1), side.ease_at) == (False, 0)
    state.correct([side], Moves({0: {0: 31}}, {}), approved=False)
    assert (side.clock.is_too_soon(1), side.ease_at) == (True, 112)


def test_a_forgotten_verdict_leaves_no_sheet_to_sign(state, side):
    side.last_scan, side.last_scan_is_latest = Decision(outcome="steady", reason=""), True
    state.forget_verdict()
    assert (side.last_scan, side.last_scan_is_latest) == (None, False)


@pytest.fixture
def perfector(law):
    """Black on the front from the first unit, and on the back from the second."""
    front, back = (
        PressSetup(units=(UnitSetup(index=index, ink="K", side=side, density=1.4),), zones=4)
        for index, side in enumerate(("front", "back"))
    )
    status = PressStatus("printing", True, 0, 12_000, 2, 4, None)
    seen = Seen(status=status, setpoints_pct={0: [30] * 4, 1: [30] * 4})
    return State(Started(setup=front.with_back(back), mode="auto"), seen, law, None)


def test_two_sides_of_a_sheet_have_proposals_with_different_numbers(perfector):
    front, back = perfector.sides
    assert perfector.offer(back, Proposal(75, Moves({1: {0: 31}}, {}))) == 75
    assert perfector.offer(front, Proposal(75, Moves({0: {0: 32}}, {}))) == 76
    assert perfector.proposal.moves.keys_pct == {0: {0: 32}, 1: {0: 31}}
    perfector.send(front.proposal.moves, approved=True)
    assert (perfector.proposal, back.scan_due, front.scan_due) == (back.proposal, None, 180)


def test_easing_that_is_approved_for_one_side_opens_no_hold_for_the_other(perfector):
    perfector.latch("Stuck.")
    perfector.sides_named("back")[0].is_easing_approved = True
    assert perfector.send(Moves({1: {0: 31}}, {}), approved=False).outcome == "sent"
    assert perfector.send(Moves({0: {0: 31}}, {}), approved=False).outcome == "held"
    assert perfector.send(Moves({0: {0: 31}, 1: {0: 31}}, {}), approved=False).outcome == "held"


@pytest.mark.parametrize(("is_pre_inking", "left"), [(False, [1]), (True, [])])
def test_one_side_drops_only_its_own_plans_unless_the_press_pre_inks(
    perfector, is_pre_inking, left
):
    perfector.preset, perfector.opening = dict.fromkeys((0, 1), Move(KEYS, None)), [0, 1]
    perfector.ductor.pre_inking = PreInking({0: 5, 1: 5}, {}, {}, 90) if is_pre_inking else None
    perfector.drop_plans(perfector.sides[:1])
    assert [*perfector.preset] == perfector.opening == left


def test_the_last_scan_has_the_latest_report_of_each_side(perfector):
    for index, side in enumerate(perfector.sides):
        ink = InkReport(unit=index, ink="K", density=[], counted=[], tolerance=0.05)
        side.last_scan = Decision(outcome="steady", reason="", impression=index, inks=[ink])
        side.good, side.is_last_scan_good, perfector.scanned_side = [range(9)], True, side
    assert perfector.last_scan.impression == 1
    assert [ink.unit for ink in perfector.last_scan.inks] == [0, 1]
    perfector.restart_good_count()
    assert not any(side.good or side.is_last_scan_good for side in perfector.sides)


def test_before_any_scan_there_is_no_verdict_and_the_first_pull_is_soon(state):
    assert (state.last_scan, state.job_targets, state.sheets_to_pull) == (None, {}, 50)


@pytest.fixture
def ducted(state):
    offers = Ductor(pre_inking=True, de_inking=True, revolutions_per_stroke=3)
    state.setup = state.setup.model_copy(update={"ductor": offers})
    state.ductor.report = DuctorReport(65_535, "pre_ink", "done", 0, (9, 9))
    return state


@pytest.mark.fault(50, "press")
@pytest.mark.parametrize(
    ("task", "right", "wrong"),
    [("run_out", "printing", "off_impression"), ("pre_ink", "off_impression", "stopped")],
)
def test_the_ductor_is_asked_only_within_its_limits_and_in_the_right_state(
    ducted, task, right, wrong
):
    def ask(counts, state=right, approved=True, **status):
        ducted.status = replace(ducted.status, **{"state": state, "remote_allowed": True} | status)
        return ducted.send_ductor(task, counts, approved=approved, why="")

    barred = [ask({0: 61}), ask({0: 0}), ask({}), ask({1: 5}), ask({2: 5}), ask({0: 5}, wrong)]
    barred.append(ask({0: 5}, remote_allowed=False))
    ducted.engagement.mode = "advise"
    barred.append(ask({0: 5}))
    ducted.engagement.mode = "approve"
    barred.append(ask({0: 5}, approved=False))
    assert not any(each.ductor or each.outcome == "sent" for each in barred)
    assert ask({0: 60}).ductor == DuctorRequest(1, task, (60, 0))
    ducted.ductor.report = replace(ducted.ductor.report, progress="busy")
    assert "busy" in ask({0: 5}).reason
    ducted.latch("Held.")
    assert not ducted.ductor.is_wanted
    assert "Held." in ask({0: 5}).reason


def test_a_press_is_not_asked_for_what_its_station_file_does_not_offer(state):
    assert "de_inking" in state.send_ductor("run_out", {0: 5}, approved=True, why="").reason
