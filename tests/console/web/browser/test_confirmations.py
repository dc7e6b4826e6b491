"""Two touch screens on one station, and hasty fingers on one screen."""

from contextlib import ExitStack

from playwright.sync_api import expect

from chromaloop.config.loom import load_loom_station
from chromaloop.console.web.server import serving
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from tests.console.web.browser.controls import button
from tests.firmware_bridge.loom.shop import Shop
from tests.firmware_bridge.press.rig import wait_for

_PAUSE_MS = 450  # between taps that are meant as two


def middle(control):
    expect(control).to_be_visible()
    box = control.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


class Finger:
    """Stamps each touch with its time, so that a busy computer cannot stretch a double tap."""

    def __init__(self, page):
        self.page, self.screen = page, page.context.new_cdp_session(page)
        self.now_s = page.evaluate("Date.now()") / 1000
        self.sent = []
        page.on("request", lambda asked: asked.post_data and self.sent.append(asked.post_data_json))

    def touch(self, kind, *points):
        event = {"type": kind, "touchPoints": points, "timestamp": self.now_s}
        self.screen.send("Input.dispatchTouchEvent", event)

    def tap(self, control, times=1):
        point = middle(control)
        self.now_s += _PAUSE_MS / 1000
        for _ in range(times):
            self.touch("touchStart", point)
            self.touch("touchEnd")
            self.now_s += 0.12

    def took(self):
        """Gives the actions that the page has sent since the last call."""
        self.page.wait_for_timeout(100)
        actions = [command["action"] for command in self.sent]
        self.sent.clear()
        return actions


def test_a_press_question_is_refused_once_another_screen_has_outdated_it(new_page, rigs, serve):
    rig = rigs.running("approve")
    first, url = rig.pull(), serve(rig)
    here, there = new_page(), new_page()
    for page in (here, there):
        page.goto(url)

    button(here, "OK sheet…").tap()
    second = rig.pull()
    expect(here.locator("#colour")).to_contain_text(f"Sheet {second.impression}")
    here.get_by_role("button", name=f"Mark sheet {first.impression}").tap()
    expect(here.locator("#toast")).to_contain_text(f"Sheet {first.impression} is the OK sheet")

    button(here, "Preset…").tap()
    assert rig.command("job", job="Job").outcome == "noted"
    here.locator("#dialog .primary").tap()
    expect(here.locator("#toast")).to_contain_text("Another job has been started")
    assert not rig.console.key_writes
    # The next question must be asked about the new job, which has no scan.
    expect(here.locator("#colour")).not_to_contain_text(f"Sheet {second.impression}")

    here.locator("#mode").tap()
    here.get_by_role("button", name="Auto The station").tap()
    button(there, "Hold").tap()
    expect(here.locator("#mode")).to_contain_text("held")
    button(here, "Confirm").tap()
    expect(here.locator("#toast")).to_contain_text("A hold has been put on")
    assert rig.view.latched

    here.locator("#mode").tap()
    here.get_by_role("button", name="Auto The station").tap()
    button(here, "Resume").tap()
    expect(there.locator("#mode")).to_have_text("Mode: Auto")


def test_a_double_tap_is_one_tap_and_a_slow_one_is_not_lost(new_page, rigs, serve):
    rig = rigs.running("approve")
    rig.pull()
    page = new_page(double_taps=True)
    page.goto(serve(rig))
    finger, dialog = Finger(page), page.locator("#dialog")

    finger.tap(button(page, "Approve"), times=2)
    assert finger.took() == ["approve"]

    # Each dialog's buttons fill the screen, so the second tap lands on one wherever it is.
    spread = "document.styleSheets[0].insertRule('#dialog .primary {position: fixed; inset: 0}')"
    page.evaluate(spread)
    finger.tap(button(page, "Job…"))
    finger.tap(page.locator("#dialog .option").first, times=2)
    assert not finger.took()
    expect(dialog).to_contain_text("Leave Job")
    page.keyboard.press("Escape")
    finger.tap(button(page, "K zone 3"), times=2)
    assert not finger.took()
    finger.tap(button(page, "Lock zone 3"), times=2)
    assert finger.took() == ["lock"]
    expect(dialog).to_be_hidden()
    page.evaluate("document.styleSheets[0].deleteRule(0)")

    page.mouse.move(**middle(button(page, "K zone 5")))  # many touch panels act as a mouse
    page.mouse.down()
    rig.command("lock", ink="K", zones=(4,))
    page.wait_for_timeout(250)
    page.mouse.up()
    expect(button(page, "Release zone 5")).to_be_visible()
    finger.tap(button(page, "Next ▸"), times=3)
    expect(dialog).to_contain_text("Zone 8")
    finger.tap(button(page, "Hold"), times=2)
    assert finger.took() == ["hold", "hold"]


def test_a_loom_gets_the_cloth_that_the_question_named_and_gets_it_once(new_page, tmp_path):
    with ExitStack() as stack:
        plc = stack.enter_context(SimulatedLoomPlc())
        shop = Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"')
        loop = stack.enter_context(shop.running())
        shop.do("loom yarn", "weft", "--stock", "sky")
        url = stack.enter_context(serving(loop, load_loom_station(shop.station), port=0))
        here, there = new_page(double_taps=True), new_page()
        for page in (here, there):
            page.goto(url)
        finger = Finger(here)

        finger.tap(button(here, "4 Loom"))
        finger.tap(button(here, "Send to the loom…"))
        expect(here.locator("#dialog")).to_contain_text("Send sky")
        for name in ("1 Yarns", "Pick the weft from stock…", "navy"):
            button(there, name).tap()
        expect(here.locator("#live")).to_contain_text("Planned: navy")
        finger.tap(button(here, "Send"))
        expect(here.locator("#toast")).to_contain_text("The planned cloth has changed")
        assert (finger.took(), plc.setting_writes) == (["send"], [])

        here.get_by_label("Weft selector").fill("3")
        finger.tap(button(here, "Send to the loom…"), times=2)
        finger.tap(button(here, "Send"), times=2)
        wait_for(lambda: plc.setting_writes)
        assert finger.took() == ["send"]
        expect(here.locator("#dialog")).to_be_hidden()
