"""The press screen in a real browser, on a real station and a simulated press."""

import pytest
from playwright.sync_api import expect

from chromaloop.config.station import load_station
from chromaloop.console.web.server import serving
from tests.console.web.browser.controls import button
from tests.firmware_bridge.press.rig import light_press, wait_for, with_keyword


def test_approving_moves_the_simulated_keys(page, rigs, serve):
    rig = rigs.running("approve")
    page.goto(serve(rig))
    expect(page.locator("#colour")).to_contain_text("Not measured")
    expect(page.locator(".bar")).to_have_count(0)
    expect(page.get_by_text("SIMULATION")).to_be_visible()

    before, proposed = rig.keys_pct, rig.pull().keys_pct
    expect(page.locator("#colour")).to_contain_text("Out of colour")
    expect(page.locator(".bar.light")).to_have_count(before.size)
    zone, wanted_pct = button(page, f"{rig.names[0]} zone 3"), proposed[0][2]
    assert float(zone.locator(".next").inner_text()) == pytest.approx(wanted_pct, abs=0.51)
    assert (rig.keys_pct == before).all()

    button(page, "Approve").tap()
    expect(page.locator("#action")).to_contain_text("Last move shows in")
    for unit, keys in proposed.items():
        assert rig.keys_pct[unit, list(keys)] == pytest.approx(list(keys.values()))
    shown_pct = float(zone.locator(".opening").first.inner_text())
    assert shown_pct == pytest.approx(wanted_pct, abs=0.51)

    rig.pull(150)
    expect(page.locator(".ink").first.locator(".trend circle")).to_have_count(2)
    expect(page.locator(".ink").first.locator(".trend .correction")).to_have_count(1)


def test_hold_is_one_tap_even_over_a_dialog_and_resuming_is_confirmed(page, rigs, serve):
    rig = rigs.running("auto")
    before = rig.keys_pct
    page.goto(serve(rig))
    button(page, "Job…").tap()
    button(page, "Hold").tap()
    expect(page.locator("#control")).to_contain_text("Keys held")
    assert rig.pull().outcome == "held"
    assert (rig.keys_pct == before).all()

    button(page, "Resume…").tap()
    page.get_by_role("button", name="Auto The station").tap()
    assert rig.view.alarms
    button(page, "Resume").tap()
    expect(page.locator("#control")).to_contain_text("Station in control")
    assert rig.pull().outcome == "sent"


def test_a_run_out_and_a_preset_in_colour_are_confirmed_first(page, rigs, serve):
    ductor = "[press.ductor]\npre_inking = true\nde_inking = true\nrevolutions_per_stroke = 3"
    press = light_press(key_factor=1)
    press.mount_plates(press.coverage_pct * 2)
    press.make_ready(press.film_um.mean(axis=1))
    rig = rigs.idle(press, station=ductor)
    rig.console.has_ductor = True
    rigs.enter_context(rig.running("approve"))
    assert rig.pull().in_colour
    page.goto(serve(rig))
    button(page, "Run out…").tap()
    assert press.ductor_on.all()
    button(page, "Run out").tap()
    expect(page.get_by_text("The ink is running out")).to_be_visible()
    assert not press.ductor_on.any()

    rig.console.print_sheets(60)
    rig.settle()
    before = rig.keys_pct
    button(page, "Preset…").tap()
    expect(page.get_by_text("In colour at the last scan")).to_be_visible()
    button(page, "Preset all anyway").tap()
    wait_for(lambda: (rig.keys_pct != before).any())


def test_values_are_covered_when_the_loop_dies_behind_a_live_server(page, rigs, serve):
    rig = rigs.running("approve")
    rig.pull()
    page.goto(serve(rig))
    expect(button(page, "Approve")).to_be_visible()
    expect(page.locator("#stale")).to_be_hidden()
    rig.loop.stop()
    expect(page.get_by_text("No live data")).to_be_visible(timeout=8000)
    assert page.locator("#stale").bounding_box() == page.locator("#live").bounding_box()
    expect(page.locator("#mode")).to_have_text("Mode: unknown")


def test_the_page_is_covered_without_its_server_and_works_after_a_restart(page, rigs):
    rig = rigs.running("auto")
    station = load_station(rig.station_file)
    with serving(rig.loop, station, port=0) as url:
        page.goto(url)
        expect(page.locator("#job")).to_have_text("Job")
        port = int(page.evaluate("location.port"))
    expect(page.get_by_text("No live data")).to_be_visible()
    button(page, "Hold").tap()
    expect(page.locator("#toast")).to_contain_text("did not answer")

    with serving(rig.loop, station, port=port):
        expect(page.locator("#stale")).to_be_hidden()
        button(page, "Hold").tap()
        expect(page.locator("#control")).to_contain_text("Keys held")


def test_two_browsers_cannot_approve_twice(new_page, rigs, serve):
    rig = rigs.running("approve")
    rig.pull()
    url, pages, in_flight = serve(rig), [new_page(), new_page()], []
    for page in pages:
        # Both operators tap before the station has heard from either.
        page.route("**/api/command", lambda route: in_flight.append(route))
        page.goto(url)
        button(page, "Approve").tap()
    wait_for(lambda: pages[0].title() and len(in_flight) == 2)
    for route in in_flight:
        route.continue_()
    for page in pages:
        expect(page.locator("#toast")).to_be_visible()
        expect(button(page, "Approve")).to_have_count(0)
    outcomes = [decision.outcome for decision in rig.decisions]
    assert (outcomes.count("sent"), outcomes.count("refused")) == (1, 1)


def test_a_job_name_with_markup_stays_text(page, rigs, serve):
    name = "<img src=x onerror=alert(1)><u>Menu</u> &amp;"
    rig = rigs.idle()
    rig.job_file.write_text(rig.job_file.read_text().replace('"Job"', f'"{name}"'))
    rigs.enter_context(rig.running())
    page.goto(serve(rig))
    expect(page.locator("#job")).to_have_text(name)
    button(page, "Job…").tap()
    page.locator("#dialog .option").first.tap()
    expect(page.locator("#dialog")).to_contain_text(f"Leave {name}")
    expect(page.locator("img, u")).to_have_count(0)


def test_the_operators_tools_reach_the_station_from_a_small_screen(page, rigs, serve):
    rig = rigs.running("approve")
    before, first = rig.keys_pct, rig.pull()
    page.set_viewport_size({"width": 800, "height": 480})
    page.goto(serve(rig))
    button(page, "Reject").tap()
    expect(page.locator(".key .proposed")).to_have_count(0)
    assert (rig.keys_pct == before).all()
    expect(page.locator(".ink").last).to_be_in_viewport(ratio=0.95)

    page.locator(".facts").nth(1).tap()
    button(page, "Zone 4").tap()
    button(page, "Next ▸").tap()
    button(page, "Lock zone 5").tap()
    locked = button(page, f"{rig.names[1]} zone 5")
    expect(locked.locator(".key")).to_have_text("L")
    assert rig.view.locks == {1: {4: "operator"}}
    page.locator(".facts").nth(1).tap()
    button(page, "Zone 5").tap()
    button(page, "Release zone 5").tap()
    wait_for(lambda: not rig.view.locks)

    page.locator(".facts").first.tap()
    button(page, "Darker +0.02").tap()
    expect(page.locator("#toast")).to_contain_text("0.02")
    button(page, "Close").tap()
    second = rig.pull()
    assert second.inks[0].nudge == pytest.approx(first.inks[0].nudge + 0.02)
    expect(page.locator("#colour")).to_contain_text(f"Sheet {second.impression}")

    button(page, "OK sheet…").tap()
    page.get_by_label("any sheet of this job").fill(str(first.impression))
    button(page, "Use this number").tap()
    button(page, f"✓ OK sheet {first.impression}").tap()
    page.get_by_role("button", name=f"Mark sheet {second.impression}").tap()
    expect(button(page, f"✓ OK sheet {second.impression}")).to_be_visible()
    button(page, "Dry-back…").tap()
    with page.expect_response("**/api/command") as answer:
        button(page, "The next scan is this sheet, dry").tap()
    assert answer.value.json()["decision"]["outcome"] == "noted"


def test_a_scan_that_does_not_count_is_explained(page, rigs, serve):
    rig = rigs.running("approve")
    page.goto(serve(rig))
    rig.pull(edit=with_keyword('SCAN_TYPE "reference"'))
    expect(page.locator("#prompt")).to_contain_text("marked as a reference scan")
    rig.pull()
    expect(page.locator("#prompt")).to_be_hidden()


def test_a_password_is_asked_for_before_anything_is_shown(page, rigs, serve):
    rig = rigs.running("approve", station='[web]\npassword_file = "password.txt"')
    page.goto(serve(rig))
    page.locator("#login input").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("password")
    expect(page.locator(".ink")).to_have_count(0)
    page.locator("#login input").fill((rig.folder / "password.txt").read_text().strip())
    page.keyboard.press("Enter")
    expect(page.locator(".ink")).to_have_count(4)


def test_a_locked_zone_that_is_out_is_never_shown_as_a_plain_tick(page, rigs, serve):
    rig = rigs.running(press=light_press(key_factor=[1] * 11 + [0.75]))
    rig.command("lock", ink="K", zones=(10, 11))
    for _ in range(5):
        rig.pull()
    page.goto(serve(rig))
    expect(page.locator("#colour")).to_contain_text("Locked zones out")
    black = page.get_by_role("region", name="Ink K")
    expect(page.locator("#notes")).to_contain_text("K: In colour. Locked zones 11, 12 are out")
    expect(black.locator(".state")).to_have_text(f"In, {black.locator('.bar.out').count()} out")
