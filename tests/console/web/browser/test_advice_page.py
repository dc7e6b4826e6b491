"""Advice and presets in a real browser, on a manual press and on a linked one in advise."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from chromaloop.firmware_bridge.press.hand_move import HandMove
from tests.console.commands.running import run
from tests.console.web.browser.controls import button
from tests.firmware_bridge.press.manual_rig import ManualRig
from tests.firmware_bridge.press.rig import best_films_um, light_press, unnumbered, with_keyword

SMALL = {"width": 800, "height": 480}
INKS = {"Cyan": "C", "Magenta": "M", "Yellow": "Y", "Black": "K"}


@pytest.fixture
def manual(tmp_path, rigs):
    return lambda *press, **files: rigs.enter_context(
        ManualRig(tmp_path, *press, **files).running()
    )


def expect_moves(page, view, moves):
    expect(page.locator(".move .words")).to_have_text([move.words(view.console) for move in moves])


def answer(page, name):
    """Taps a button, and gives the command that it sent and the station's decision."""
    with page.expect_response("**/api/command") as sent:
        page.get_by_role("button", name=re.compile(f"^{name}")).tap()
    return sent.value.request.post_data_json, sent.value.json()["decision"]


def do_as_the_page_says(page, rig):
    listed = page.locator(".move .words").all_inner_texts()
    for words in listed:
        ink, zones, way, by = re.fullmatch(r"(\w+), (.+): (\w+) (\d+)", words).groups()
        unit, by = rig.names.index(INKS[ink]), int(by) * (1 if way in ("open", "up") else -1)
        if ends := [int(zone) for zone in re.findall(r"\d+", zones)]:
            rig.press.ducts.setpoints_pct[unit, ends[0] - 1 : ends[-1]] += by
        else:
            rig.press.ducts.sweep_setpoints_pct[unit] += by
    return listed


def test_a_manual_job_runs_from_its_first_scan_to_its_report(page, manual, serve, tmp_path):
    rig = manual()
    page.goto(serve(rig))
    expect(page.locator("#action")).to_contain_text("Scan a sheet")
    sheets, made = 100, []
    for scan in range(1, 9):
        decision = rig.pull(sheets, unnumbered)
        expect(page.locator("#colour")).to_contain_text(f"Scan {scan}, at")
        if decision.in_colour:
            break
        if decision.advice:
            expect(page.locator("#colour")).to_contain_text(re.compile("Out of|Density is off"))
            made += do_as_the_page_says(page, rig)
            button(page, "Done").tap()
            wait = page.locator("#action").get_by_text("Print about").inner_text()
            sheets = int(re.search(r"\d+", wait)[0])
    expect(page.locator("#colour")).to_contain_text("In colour")
    assert scan > 1
    assert np.abs(rig.error_density).max() < 0.06
    expect(page.locator(".now, .opening, .proposed, .alarm")).to_have_count(0)
    assert not re.search(r"[Ss]heet \d|link|null|undefined|NaN", page.inner_text("body"))

    button(page, "OK sheet…").tap()
    answer(page, f"Mark scan {scan} as OK")
    expect(button(page, "✓ OK sheet")).to_be_visible()
    figures = run("report", rig.station_file, "--out", tmp_path / "report")
    assert figures["ok_scan"] == figures["scans_to_colour"] == scan
    page.goto((tmp_path / "report/report.html").as_uri())
    reported = page.text_content("body")
    assert all(words in reported for words in made)


def test_skips_and_changed_amounts_survive_redraws_and_reach_the_station(page, manual, serve):
    rig = manual(station="key_scale = 24\nsweep_scale = 255")
    number, view = rig.pull().impression, rig.view
    page.set_viewport_size(SMALL)
    page.goto(serve(rig))
    button(page, "To do ▸").tap()
    expect_moves(page, view, view.advice)
    expect(page.locator(".move").last).to_be_in_viewport(ratio=0.95)

    button(page, "Skip").first.tap()
    button(page, "More").nth(1).tap()
    rig.pull(edit=with_keyword('SCAN_TYPE "reference"'))
    expect(page.locator("#prompt")).to_contain_text("did not count")
    button(page, "Full list").tap()
    button(page, "Short list").tap()
    command, decision = answer(page, "Done")
    changed, *others = [HandMove(**move) for move in decision["advice"]]
    advised = view.advice[1]
    step_pct = (view.console.keys if advised.zones else view.console.sweep).step_pct
    assert abs(changed.by_pct) == pytest.approx(abs(advised.by_pct) + step_pct, abs=0.001)
    assert (command["proposal"], others) == (number, view.advice[2:])

    rig.pull()
    expect_moves(page, view, rig.view.advice)
    expect(button(page, "Undo")).to_have_count(0)
    button(page, "Full list").tap()
    expect_moves(page, view, full := rig.view.full_advice)
    assert [HandMove(**move) for move in answer(page, "Done")[1]["advice"]] == full

    rig.pull()
    assert answer(page, "None made")[1]["reason"] == "Noted: no moves."
    expect(page.locator("#task")).to_contain_text("No moves to make")


def test_the_operators_tools_work_on_a_manual_press(page, manual, serve):
    rig = manual()
    page.goto(serve(rig))
    button(page, "Hold").tap()
    expect(page.locator("#control")).to_contain_text("Advice held")
    button(page, "Resume…").tap()
    answer(page, "Resume$")
    page.get_by_label("Ink C").locator(".facts").tap()
    button(page, "Zone 2").tap()
    answer(page, "Lock zone 2")
    page.locator(".facts").first.tap()
    answer(page, "Darker")
    button(page, "Close").tap()
    assert rig.pull(edit=unnumbered).inks[0].nudge == 0.02
    expect(button(page, "C zone 2").locator(".key")).to_have_text("L")
    expect(button(page, "C zone 3").locator(".advised")).to_contain_text("+")
    expect(button(page, "C zone 2").locator(".advised")).to_have_count(0)
    answer(page, "Done")
    button(page, "Dry-back…").tap()
    expect(page.get_by_label("Scan number")).to_have_value("1")
    answer(page, "The next scan")
    expect(page.locator("#action")).to_contain_text("Scan the dry sheet")


def test_a_preset_is_printed_and_set_and_the_final_keys_are_typed_in(page, manual, serve):
    rig = manual(light_press(key_factor=1.0), station="key_scale = 24")
    page.goto(serve(rig))
    answer(page, "Preset…")
    black = page.get_by_label("Preset for K")
    keys_pct = rig.view.preset[rig.names.index("K")].keys_pct
    page.emulate_media(media="print")
    expect(black.locator("b")).to_have_text([f"{round(pct * 0.24, 1):g}" for pct in keys_pct])
    expect(black).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)
    page.emulate_media(media="screen")
    assert "the preset" in answer(page, "Done")[1]["reason"]

    rig.press.make_ready(best_films_um(rig.press.inks))
    rig.pull()
    expect(page.locator("#colour")).to_contain_text("In colour")

    def type_black(texts):
        button(page, "Final keys…").tap()
        button(page, "Black").tap()
        for zone, text in enumerate(texts, 1):
            page.get_by_label(f"Zone {zone}", exact=True).fill(text)
        command, decision = answer(page, "Keep these keys")
        return command["keys"], decision["outcome"]

    assert type_black(["99"] + ["7"] * 11)[1] == "refused"
    button(page, "Close").tap()
    assert type_black(["6,5"]) == ([6.5] + [7] * 11, "noted")


def test_a_linked_press_in_advise_lists_the_moves_and_asks_for_no_answer(page, rigs, serve):
    rig = rigs.running("advise")
    rig.pull()
    view = rig.view
    page.goto(serve(rig))
    expect_moves(page, view, view.advice)
    expect(page.locator(".move button, #action button, .key .proposed")).to_have_count(0)
    marked = {(move.ink, zone) for move in view.advice for zone in move.zones or ()}
    expect(page.locator(".zone .advised")).to_have_count(len(marked))
    page.set_viewport_size(SMALL)
    answer(page, "Preset…")
    expect(page.get_by_label("Preset for C")).to_be_visible()
