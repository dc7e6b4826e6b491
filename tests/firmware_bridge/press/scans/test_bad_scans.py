import re

import numpy as np
import pytest

from chromaloop.simulators.press.console import State
from tests.firmware_bridge.press.rig import light_press, set_cells, wait_for, with_keyword

FIRST_BAND = 6


def without_zones(text):
    return text.replace("\tZONE\t", "\tNOTE\t")


@pytest.mark.fault(10, "press", "ignores")
@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (set_cells([6], FIRST_BAND + 20, lambda _: "nan"), "missing or impossible"),
        (set_cells([6], FIRST_BAND, lambda _: "0"), "missing or impossible"),
        (set_cells([6], FIRST_BAND, lambda _: "-0.5"), "missing or impossible|reflectance"),
        (set_cells(range(1, 60, 5), FIRST_BAND, lambda _: "0.85"), "do not look like C"),
        (set_cells(range(4, 60, 5), FIRST_BAND, lambda _: "0.05"), "not bare paper"),
        (lambda text: text.replace("CMYK_C\tCMYK_M", "CMYK_M\tCMYK_C"), "do not look like"),
        (lambda text: text.replace("\t12\t0.", "\t13\t0."), "zones 1 to 12"),
        (lambda text: text.replace('"75"', '"900"'), "press has counted 75"),
        (with_keyword('MEASUREMENT_CONDITION "M3"'), "condition is M3"),
        (with_keyword('SAMPLE_BACKING "black"'), "backing is black"),
    ],
)
def test_an_unusable_scan_moves_nothing_and_the_next_one_counts(rigs, edit, why):
    rig = rigs.running()
    decision = rig.pull(edit=edit)
    assert decision.outcome == "ignored"
    assert re.search(why, decision.reason)
    assert rig.console.finished_scan == decision.impression
    assert not rig.console.key_writes
    assert rig.pull().outcome == "sent"


@pytest.mark.fault(13, "press", "ignores")
def test_a_shifted_or_short_strip_is_refused(rigs):
    rig = rigs.running()
    assert "does not match" in rig.pull(edit=without_zones, bar=rig.bar[2:] + rig.bar[:2]).reason
    assert "has 59 patches" in rig.pull(edit=without_zones, bar=rig.bar[1:]).reason
    assert not rig.console.key_writes


def test_a_bar_that_reads_the_same_both_ways_is_refused(rigs):
    names = ["K", "C", "M", "Y", "paper"]
    zones = [names, *[[]] * 10, names[::-1]]
    rig = rigs.running(station=f"[bar]\nzones = {zones}")
    bar = [(ink, zone) for zone, inks in enumerate(zones) for ink in inks]
    assert "both directions" in rig.pull(edit=without_zones, bar=bar).reason


@pytest.mark.fault(11, "press")
def test_a_sheet_is_acted_on_once_and_only_while_fresh(rigs):
    rig = rigs.running()
    pile = rig.console.print_sheets(600)
    assert "590 sheets old" in rig.scan(pile[9]).reason
    assert rig.scan(pile[-1]).outcome == "sent"
    writes = len(rig.console.key_writes)
    assert "scanned already" in rig.scan(pile[-1]).reason
    assert "scanned already" in rig.scan(pile[-20]).reason
    assert len(rig.console.key_writes) == writes


@pytest.mark.fault(11, "press")
def test_a_frozen_instrument_moves_keys_once(rigs):
    rig = rigs.running()
    text = rig.scanner.cgats(rig.console.print_sheets(75)[-1], rig.bar)
    assert rig.drop(text).outcome == "sent"
    rig.console.print_sheets(75)
    assert "repeats" in rig.drop(text.replace('"75"', '"150"')).reason


def test_a_scan_without_a_number_is_of_the_last_pull(rigs):
    rig = rigs.running()
    rig.console.print_sheets(50)
    sheet = rig.console.pull()
    rig.console.print_sheets(40)
    unnumbered = lambda text: re.sub(".*IMPRESSION.*\n", "", text)  # noqa: E731
    assert rig.scan(sheet, unnumbered).impression == 50
    assert rig.scan(sheet, unnumbered).outcome == "ignored"


def test_files_from_before_the_start_are_journalled_once_and_move_nothing(rigs):
    rig = rigs.idle()
    rig.scanner.drop(rig.scans, rig.console.print_sheets(75)[-1], rig.bar)
    with rig.running():
        assert "before this job" in wait_for(lambda: rig.decisions)[0].reason
    with rig.running():
        assert not rig.console.key_writes
        rig.pull()
        assert [decision.outcome for decision in rig.decisions] == ["ignored", "sent"]


@pytest.mark.fault(19, "press", "ignores")
@pytest.mark.parametrize("state", [State.OFF_IMPRESSION, State.WASH_UP])
def test_sheets_that_ran_without_printing_do_not_count(rigs, state):
    rig = rigs.running()
    rig.console.state = state
    wait_for(lambda: rig.view.press.state != "printing")
    spoilt = rig.console.print_sheets(50)[-1]
    wait_for(lambda: rig.view.press.impression == 50)
    rig.console.state = State.PRINTING
    assert "ran while" in rig.scan(spoilt).reason
    assert rig.pull().outcome == "sent"


@pytest.mark.fault(19, "press", "ignores")
def test_sheets_just_after_a_speed_step_do_not_count(rigs):
    rig = rigs.running()
    rig.press.sheets_per_hour += 3000
    wait_for(lambda: rig.view.press.sheets_per_hour == rig.press.sheets_per_hour)
    assert "speed" in rig.pull(10).reason
    assert rig.pull().outcome == "sent"


@pytest.mark.fault(19, "press")
def test_a_press_stopped_after_a_pull_is_corrected(rigs):
    rig = rigs.running()
    sheet = rig.console.print_sheets(75)[-1]
    rig.console.state = State.STOPPED
    assert rig.scan(sheet).outcome == "sent"


@pytest.mark.fault(12, "press")
@pytest.mark.parametrize("rows", [[26], range(1, 60, 5)], ids=["one patch", "a whole ink"])
def test_a_spike_needs_a_second_scan(rigs, rows):
    rig = rigs.running()
    for _ in range(7):
        rig.pull()
    paler = set_cells(rows, FIRST_BAND, lambda cell: f"{float(cell) ** 0.75:.5f}")
    before = rig.keys_pct[1]
    decision = rig.pull(edit=paler)
    assert "odd reading" in " ".join(decision.inks[1].notes)
    assert rig.keys_pct[1, 5] == before[5]
    assert np.abs(rig.keys_pct[1] - before).max() < 4
    rig.pull(edit=paler)
    assert rig.keys_pct[1, 5] > before[5] + 3


def test_a_sheet_from_before_a_restart_or_a_wash_up_moves_nothing(rigs):
    rig = rigs.idle(station="[limits]\nmax_travel_pct = 4")
    start = rig.keys_pct
    with rig.running():
        rig.pull()
    with rig.running():
        assert "before the last" in rig.scan(rig.console.pull()).reason
        rig.pull()
        unwashed = rig.console.print_sheets(75)[-1]
        for state in (State.WASH_UP, State.PRINTING):
            rig.console.state = state
            wait_for(lambda state=state: rig.view.press.state == state.name.lower())
        assert "wash-up" in rig.scan(unwashed).reason
        rig.pull()
    assert np.abs(rig.keys_pct - start).max() == pytest.approx(2 * 4, abs=0.06)


def test_a_speed_ramp_counts_as_a_step(rigs):
    rig = rigs.running()
    for _ in range(4):
        rig.press.sheets_per_hour += 500
        wait_for(lambda: rig.view.press.sheets_per_hour == rig.press.sheets_per_hour)
    assert "speed" in rig.pull(10).reason


@pytest.mark.parametrize("scans_before", [0, 1])
def test_a_spike_in_the_first_scans_needs_a_second_scan_too(rigs, scans_before):
    rig = rigs.running()
    for _ in range(scans_before):
        rig.pull()
    before = rig.keys_pct[1, 5]
    rig.pull(edit=set_cells([26], FIRST_BAND, lambda cell: f"{float(cell) ** 0.75:.5f}"))
    assert rig.keys_pct[1, 5] == pytest.approx(before, abs=0.05)


@pytest.mark.fault(14, "press")
def test_a_drifting_scanner_takes_no_key_far_from_the_ok_sheet(rigs):
    rig = rigs.running(station="[limits]\nmax_travel_pct = 5", press=light_press(key_factor=1))
    for _ in range(3):
        rig.pull()
    assert rig.command("ok_sheet").outcome == "noted"
    approved = rig.keys_pct
    for power in np.linspace(1, 0.8, 10):
        rig.pull(edit=set_cells(range(60), FIRST_BAND, lambda x, p=power: f"{float(x) ** p:.5f}"))
    assert np.abs(rig.keys_pct - approved).max() == pytest.approx(5, abs=0.06)
