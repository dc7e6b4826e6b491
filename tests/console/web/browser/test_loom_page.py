"""The weaver's steps in a browser, on a real station with simulated looms and instrument."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from chromaloop.colorimetry.draft import named_weave
from chromaloop.colorimetry.readings import Spectra
from chromaloop.config.loom import load_loom_job, load_loom_station
from chromaloop.console.running import in_background
from chromaloop.console.web.server import serving
from chromaloop.drivers.files.wif import write_wif
from chromaloop.firmware_bridge.loom.assembly import open_loom_station
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.looms.cloth import WAVELENGTHS_NM
from chromaloop.simulators.looms.seguin import SimulatedSeguin
from chromaloop.simulators.serial_link import SerialLink
from tests.firmware_bridge.loom.shop import Shop, cloth, colour, cone, weave_picks
from tests.firmware_bridge.press.rig import wait_for


class Weaver:
    def __init__(self, stack, page, folder, loom_keys):
        self.page, self.shop = page, Shop(stack, folder, loom_keys)
        station = load_loom_station(self.shop.station)
        loop = stack.enter_context(open_loom_station(station, load_loom_job(folder / "job.toml")))
        stack.enter_context(in_background(loop))
        page.goto(stack.enter_context(serving(loop, station, simulated=True, port=0)))

    def tap(self, *names):
        for name in names:
            self.page.get_by_role("button", name=name, exact=True).tap()

    def measure(self, name, sample):
        self.shop.reader.place(Spectra(WAVELENGTHS_NM, sample[None]))
        with self.page.expect_response("**/api/command"):
            self.tap(name)

    def sees(self, text):
        expect(self.page.locator("#live")).to_contain_text(text, use_inner_text=True)


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


def test_a_failed_cloth_is_corrected_on_a_plc_loom(stack, page, tmp_path):
    plc = stack.enter_context(SimulatedLoomPlc())
    weaver = Weaver(stack, page, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"')
    weaver.tap("1 Yarns")
    page.get_by_label("Cone's name").first.fill("<b>cone</b>")
    weaver.measure("Measure the warp", cone("ecru"))
    weaver.sees("Yarn for the warp: <b>cone</b>")
    weaver.sees("uncalibrated")
    weaver.tap("3 Match")
    weaver.measure("Measure the standard", cloth(22))
    weaver.sees("1. sky")
    assert not plc.setting_writes

    weaver.tap("4 Loom", "Send to the loom…", "Send", "5 Check")
    assert (plc.selector, plc.picks_per_cm) == (2, 30)
    weaver.sees("Change by hand: warp to <b>cone</b>")
    page.get_by_label("Roll (optional)").fill("R1")
    weaver.measure("Measure the cloth", cloth(30))
    expect(page.locator("#toast")).to_contain_text("not confirmed")
    expect(page.get_by_label("Roll (optional)")).to_have_value("R1")
    weaver.measure("I have changed it", cloth(30))
    weaver.measure("Measure the cloth", cone("navy"))
    weaver.sees("Doubtful reading")
    expect(page.get_by_label("Roll (optional)")).to_have_value("")
    weaver.tap("It is right", "Withdraw a measurement…")
    page.get_by_role("button", name="cloth 1 (R1)").tap()
    weaver.sees("not graded")
    weaver.measure("Measure the cloth", cloth(30))
    weaver.sees("▲ FAIL")
    weaver.sees("darker")
    weaver.tap("2 Weave")
    page.get_by_label("Picks per cm", exact=True).fill("28")
    weaver.tap("Set density", "4 Loom")
    weaver.sees("28 picks/cm")
    weaver.tap("Send to the loom…", "Send", "5 Check")
    weaver.measure("Measure the cloth", cloth(28))
    weaver.sees("Proposal 4")
    assert plc.picks_per_cm == 28
    plc.remote_allowed = False
    weaver.sees("does not allow remote changes")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    plc.remote_allowed = True
    weaver.tap("Approve")
    wait_for(lambda: 24 <= plc.picks_per_cm < 28)
    weaver.sees("not graded")  # until then, the page would measure against the old plan

    weaver.measure("Measure the cloth", cloth(22))
    weaver.sees("✓ PASS")
    weaver.sees("Shade code 555")
    weaver.measure("Identify an unknown cloth", cloth(24, "rose"))
    expect(page.locator(".nearest").first).to_contain_text("rose")
    weaver.tap("3 Match", "Rank again")
    page.get_by_role("button", name="2. ").tap()
    expect(page.get_by_role("button", name="2. ")).to_have_attribute("aria-pressed", "true")
    weaver.sees("not graded")

    for name, value in (("L*", "40"), ("a*", "10"), ("b*", "10")):
        page.get_by_label(name, exact=True).fill(value)
    weaver.tap("Set target")
    weaver.sees("not graded")
    weaver.tap("1 Yarns", "Pick the warp from stock…", "navy", "3 Match")
    weaver.sees("Give a target")
    weaver.tap("Hold")
    expect(page.locator("#mode")).to_be_hidden()
    weaver.tap("Resume…", "Resume")
    expect(page.locator(".alarm")).to_have_count(0)


def test_a_manual_loom_is_calibrated_ticketed_and_corrected_by_hand(stack, page, tmp_path):
    page.add_init_script("window.print = () => (document.body.dataset.printed = 'yes')")
    weaver = Weaver(stack, page, tmp_path, 'driver = "manual"\nshafts = 4')
    weaver.tap("5 Check", "Calibrate the instrument")
    weaver.sees("zero calibration box")
    weaver.tap("Done")
    weaver.sees("white calibration cap")
    weaver.tap("Done")
    expect(page.locator("#toast")).to_have_text("Calibration is finished.")

    weaver.tap("3 Match")
    weaver.measure("Measure the standard", cloth(22))
    weaver.tap("4 Loom", "Print the ticket")
    expect(page.locator("body")).to_have_attribute("data-printed", "yes")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_text(re.compile(r"^Weaving ticket"), use_inner_text=True)
    weaver.sees("30 picks per cm")
    page.emulate_media(media="screen")

    weaver.tap("5 Check")
    weaver.measure("Measure the cloth", cloth(30))
    page.get_by_label("Picks per cm, if not as set").fill("28")
    weaver.tap("Type its Lab…")
    for name, value in zip(("L*", "a*", "b*"), colour(28).lab, strict=True):
        page.get_by_role("dialog").get_by_label(name).fill(f"{value:.2f}")
    weaver.tap("Use this colour")
    weaver.sees("Proposal 2")
    weaver.tap("I have made it", "4 Loom")
    expect(page.locator(".ticket")).to_contain_text(re.compile(r"Density2[4-7]"))


def test_a_dobby_weaves_the_chosen_draft_from_the_pick_jumped_to(stack, page, tmp_path):
    dobby, draft = SimulatedSeguin(8), named_weave("twill_back", 8)
    write_wif(tmp_path / "scarf.wif", draft)
    port = stack.enter_context(SerialLink(dobby)).port
    weaver = Weaver(stack, page, tmp_path, f'driver = "seguin"\nport = "{port}"\nshafts = 8')
    weaver.tap("1 Yarns", "Pick the weft from stock…", "navy", "2 Weave", "scarf.wif")
    weaver.tap("4 Loom")
    weaver.sees("Planned: navy, the draft")
    weaver.tap("Send to the loom…", "Send")
    weaver.sees("0 of 4")
    weave_picks(dobby, 1)
    page.get_by_label("Last woven").fill("2")
    weaver.tap("Jump")
    weaver.sees("2 of 4")
    weave_picks(dobby, 1)
    weaver.sees("Shafts raised: 3 7")
    weaver.sees("Pick 3 takes navy")
    weaver.sees("(scarf.wif)")
    expect(page.locator(".drawn .chip").last).to_have_css("background-color", "rgb(102, 102, 102)")
    assert dobby.lifts == [draft.lifts[0], draft.lifts[2]]
    weaver.tap("2 Weave")
    expect(page.get_by_alt_text("The predicted cloth")).not_to_have_js_property("naturalWidth", 0)
