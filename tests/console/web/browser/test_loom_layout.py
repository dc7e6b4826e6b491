"""Every step of the loom's page, on phones, tablets and panels."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from chromaloop.config.loom import load_loom_station
from chromaloop.console.web.server import serving
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.looms.seguin import SimulatedSeguin
from chromaloop.simulators.serial_link import SerialLink
from tests.firmware_bridge.loom.shop import Shop, two_swatches

SCREENS = [(360, 640), (390, 844), (844, 390), (768, 1024), (800, 480), (1280, 800)]
# Opens each step in turn, and lists what is cut off, too small to use, or off the side.
FAULTS = """() => [...document.querySelectorAll(".loom nav button")].flatMap((tab) => {
  tab.click();
  const parts = [...document.querySelectorAll("main, .loom *:not(svg *)")];
  return parts.filter((part) => part.checkVisibility()).flatMap((part) => {
    const { left, right, width, height } = part.getBoundingClientRect();
    const cutsBelow = getComputedStyle(part).overflowY === "hidden";
    const faults = {
      "off the side": left < 0 || right > innerWidth,
      "too wide": part.clientWidth && part.scrollWidth > part.clientWidth + 1,
      "cut off": cutsBelow && part.scrollHeight > part.clientHeight + 1,
      "too small": part.matches("button, input, img") && Math.min(width, height) < 44,
      "too narrow to type in": part.matches("input") && width < 72,
    };
    const name = `${tab.innerText}, ${part.localName} ${part.className} ${part.name ?? ""}`;
    return Object.keys(faults).filter((fault) => faults[fault]).map((fault) => `${name}: ${fault}`);
  });
})"""


def loom_keys(kind, stack):
    if kind == "modbus":
        return f'url = "{stack.enter_context(SimulatedLoomPlc()).url}"'
    if kind == "seguin":
        return f'port = "{stack.enter_context(SerialLink(SimulatedSeguin(8))).port}"\nshafts = 8'
    return "shafts = 4"


def check_screens(page):
    """Checks every step on every screen, and gives the places of the steps' buttons."""
    places = []
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(FAULTS) == [], (width, height)
        places.append(page.evaluate("document.querySelector('nav').getBoundingClientRect().top"))
    return places


@pytest.mark.parametrize("kind", ["modbus", "seguin", "manual"])
def test_nothing_overflows_collapses_or_moves(page, tmp_path, kind):
    with ExitStack() as stack:
        shop = Shop(stack, tmp_path, f'driver = "{kind}"\n{loom_keys(kind, stack)}')
        loop = stack.enter_context(shop.running())
        page.goto(stack.enter_context(serving(loop, load_loom_station(shop.station), port=0)))
        expect(page.locator(".loom")).to_have_css("display", "flex")
        shop.do("loom target", "--lab", "60,0,-20")
        expect(page.locator(".ranked").first).to_be_attached()
        places = check_screens(page)

        two_swatches(shop)
        expect(page.locator(".swatches")).to_contain_text("FAIL")
        expect(page.locator(".proposal form")).to_contain_text("Proposal 2")
        assert check_screens(page) == places
