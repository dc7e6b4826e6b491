"""A whole press fits the screen, in rows that stay put."""

from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.press.scanner import Scanner, colour_bar
from tests.console.web.browser.controls import button
from tests.firmware_bridge.press.rig import best_films_um, light_press, wait_for, with_keyword

SPOTS = ["021 C", "1505 C", "151 C", "152 C", "158 C", "165 C", "166 C", "172 C"]
SCREENS = [(1280, 800), (768, 1024), (390, 750), (800, 480)]
BOXES = "nodes => nodes.map((node) => node.getBoundingClientRect().toJSON())"


def twelve_units(rigs):
    """Black is a little light, and cyan far too light."""
    inks = builtin_inks([*"KCMY", *(f"PANTONE {spot}" for spot in SPOTS)])
    press = SimulatedPress(inks, np.full((12, 32), 20.0), build=Build().steady())
    press.make_ready(best_films_um(inks), np.array([[0.88], [0.6]] + [[1.0]] * 10))
    rig = rigs.idle(press, coverage=False)
    with rig.job_file.open("a") as job:
        for ink in inks[4:]:
            job.write(f'[inks."{ink.name}"]\nlab = {ink.lab(1.0)[0].round(1).tolist()}\n')
    return rigs.enter_context(rig.running("approve"))


def rows_on_each_screen(page):
    found = []
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        rows = page.locator(".ink").evaluate_all(BOXES)
        others = page.locator("#messages, #toast, footer button").evaluate_all(BOXES)
        assert len(rows) == 12
        assert all(0 <= box["left"] <= box["right"] <= width for box in rows + others)
        assert all(0 <= box["top"] <= box["bottom"] <= height for box in rows + others)
        for row in rows:
            assert row["height"] >= 24
            assert all(box["bottom"] <= row["top"] or box["top"] >= row["bottom"] for box in others)
        found.append(rows)
    return found


def test_twelve_units_stay_in_view_and_in_place_and_a_tap_opens_one(page, rigs, serve):
    rig = twelve_units(rigs)
    page.goto(serve(rig))
    expect(page.locator(".name")).to_have_text([*"KCMY", *SPOTS])
    spot_swatch = page.get_by_label("Ink PANTONE 021 C").locator(".swatch")
    aim = tuple(bytes.fromhex(rig.view.units[4].aim_srgb[1:]))
    expect(spot_swatch).to_have_css("background-color", f"rgb{aim}")
    expect(spot_swatch).to_have_css("border-top-width", "1px")  # the styles have loaded
    before = rows_on_each_screen(page)

    rig.command("lock", ink="C", zones=(3, 4))
    rig.pull()
    expect(page.locator(".state").nth(0)).to_have_text("Light")
    expect(page.locator(".state").nth(1)).to_have_text("▲ Out")
    expect(page.locator("#notes")).to_contain_text("! C:")
    assert rows_on_each_screen(page) == before

    rig.pull(edit=with_keyword('SCAN_TYPE "reference"'))
    button(page, "Hold").tap()
    for news in ("#prompt", ".alarm", "#toast"):
        expect(page.locator(news)).to_be_visible()
    assert rows_on_each_screen(page) == before

    cyan = before[-1][1]
    page.touchscreen.tap(cyan["right"] - 30, cyan["top"] + 10)
    expect(page.get_by_role("dialog", name="Ink C")).to_contain_text("Locked zones 4, 5 are out")
    zones = page.locator("#dialog .zone").evaluate_all(BOXES)
    assert len(zones) == 32
    assert all(min(box["width"], box["height"]) >= 44 and box["bottom"] < 480 for box in zones)
    button(page, "Release all keys").tap()
    wait_for(lambda: not rig.view.locks)


def test_each_side_has_its_own_rows_scan_and_ok_sheet(page, rigs, serve):
    inks = builtin_inks("KCKM")
    job = 'back_units = [3, 4]\nside = "both"'
    rig = rigs.running("approve", light_press(inks, key_factor=1), job=job, coverage=False)
    sheet = rig.console.print_sheets(75)[-1]
    back_of_sheet = replace(sheet, film_um=sheet.film_um[2:])
    scan = rig.drop(Scanner(inks[2:], side="back").cgats(back_of_sheet, colour_bar("KM", 12)))
    assert scan.inks, scan.reason
    page.goto(serve(rig))
    front, back = (page.locator(".group", has_text=side) for side in ("Front ·", "Back ·"))
    expect(front).to_contain_text("No scan yet")
    expect(back).to_contain_text(f"Sheet {sheet.impression}, at")
    expect(back.locator(".name")).to_have_text(["K", "M"])
    expect(front.locator(".bar")).to_have_count(0)
    expect(page.locator("#colour")).to_contain_text("In where measured")

    button(page, "OK sheet…").tap()
    page.locator("#dialog .option", has_text="Back").tap()
    expect(page.get_by_role("dialog", name="OK sheet of the back")).to_be_visible()
    page.get_by_role("button", name=f"Mark sheet {sheet.impression}").press("Enter")
    expect(back).to_contain_text(f"OK sheet {sheet.impression}")
    expect(front).to_contain_text("No OK sheet")

    button(page, "Dry-back…").tap()
    page.locator("#dialog .option", has_text="Back").tap()
    button(page, "The next scan is this sheet, dry").press("Enter")
    expect(page.locator("#prompt")).to_contain_text("The next scan of the back")

    button(page, "Next scan…").tap()
    page.locator("#dialog .option", has_text="Front").tap()
    expect(page.locator("#prompt")).to_contain_text("taken as the front")
