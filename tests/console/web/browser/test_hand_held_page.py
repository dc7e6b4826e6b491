"""A hand-held instrument on a serial link, worked from the page by touch."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from chromaloop.colorimetry.readings import Spectra
from chromaloop.config.loom import load_loom_station
from chromaloop.console.web.server import serving
from chromaloop.simulators.instruments.ce7000a import SimulatedColorEye7000A
from chromaloop.simulators.looms.cloth import WAVELENGTHS_NM
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.serial_link import SerialLink
from tests.console.web.browser.controls import button
from tests.firmware_bridge.loom.shop import Shop, cloth, colour
from tests.firmware_bridge.press.rig import light_press

STATION = f'[bar]\nzones = {[["K", "paper"], []] * 6}\n[measurement]\ngeometry = "di:8"'


def test_an_operator_calibrates_and_scans_the_whole_bar(page, rigs, serve):
    device = SimulatedColorEye7000A()
    rig = rigs.running(
        "approve",
        press=light_press(builtin_inks("K")),
        instrument=f'driver = "ce7000a"\nport = "{rigs.enter_context(SerialLink(device)).port}"',
        station=f"{STATION}\nwhole_bar = false",
        job="[inks.K]\ndensity = 1.7",
        coverage=False,
    )
    page.set_viewport_size({"width": 800, "height": 480})
    page.goto(serve(rig))
    prompt = page.locator("#prompt")

    def tap(name):
        with page.expect_response("**/api/command"):
            button(page, name).tap()

    def place(ink, zone):
        device.place(rig.scanner.read(sheet, [(ink, zone - 1)]))

    expect(prompt).to_contain_text("bare paper to begin a sheet")
    button(page, "Calibrate…").tap()
    tap("Calibrate")
    for reference in ("black|zero|trap", "white"):
        expect(prompt).to_contain_text(re.compile(reference))
        expect(button(page, "Calibrate…")).to_be_disabled()
        expect(button(page, "Whole bar")).to_be_disabled()
        tap("Scan")
    expect(prompt).to_contain_text("Calibration is finished. Measure bare paper")

    rig.console.print_sheets(100)
    sheet = rig.console.pull()
    tap("Whole bar")
    expect(prompt).to_contain_text("(1 of 7)")
    place("paper", 1)
    tap("Scan")
    expect(prompt).to_contain_text("K in zone 1 (2 of 7)")
    expect(prompt).not_to_contain_text("Calibration")
    tap("Scan")
    expect(page.locator("#alarms")).to_contain_text("does not read as K")

    place("K", 1)
    with device.lock:  # a slow measurement, and an impatient operator
        tap("Scan")
        tap("Scan")
    for zone in range(3, 12, 2):
        expect(prompt).to_contain_text(f"K in zone {zone} (")
        expect(page.locator(".alarm")).to_have_count(0)
        place("K", zone)
        tap("Scan")
    expect(page.locator("#colour")).to_contain_text("Out of colour")
    expect(button(page, "Approve")).to_be_enabled()
    expect(prompt).to_contain_text("bare paper to begin a sheet")


def test_a_weaver_calibrates_and_measures_on_a_phone(page, tmp_path):
    with ExitStack() as stack:
        shop = Shop(stack, tmp_path, 'driver = "manual"\nshafts = 4')
        shop.reader.calibrated = False
        loop = stack.enter_context(shop.running())
        page.set_viewport_size({"width": 390, "height": 844})
        page.goto(stack.enter_context(serving(loop, load_loom_station(shop.station), port=0)))

        def tap(name, answer):
            button(page, name).tap()
            expect(page.locator("#toast")).to_contain_text(re.compile(answer))
            toast = page.locator("#toast").bounding_box()
            assert toast["x"] + toast["width"] < button(page, "Hold").bounding_box()["x"]
            assert toast["y"] + toast["height"] < page.locator("nav").bounding_box()["y"]

        button(page, "5 Check").tap()
        tap("Measure the cloth", "[Cc]alibrat")
        tap("Calibrate the instrument", "zero calibration box")
        tap("Measure the cloth", "is being calibrated")
        tap("Stop", "stopped before its end")
        tap("Calibrate the instrument", "zero calibration box")
        tap("Done", "white calibration cap")
        tap("Done", "Calibration is finished")
        shop.reader.place(Spectra(WAVELENGTHS_NM, cloth(30)[None]))
        button(page, "Measure the cloth").tap()
        shown = page.get_by_role("group", name="Last cloth").locator(".lab")
        expect(shown).not_to_be_empty()
        lab = [float(value) for value in shown.inner_text().split()]
        assert lab == pytest.approx(colour(30).lab, abs=0.3)
