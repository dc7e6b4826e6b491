"""A hand-held instrument on a serial link, worked from the press's page by touch."""

import re

from playwright.sync_api import expect

from chromaloop.simulators.instruments.ce7000a import SimulatedColorEye7000A
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.serial_link import SerialLink
from tests.console.web.browser.controls import button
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
