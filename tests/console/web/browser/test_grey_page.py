"""Grey balance stands beside the messages, and moves no row."""

from playwright.sync_api import expect

from tests.firmware_bridge.press.grey_rig import press_with, with_greys
from tests.firmware_bridge.press.rig import with_keyword

BOXES = "nodes => nodes.map((node) => node.getBoundingClientRect().toJSON())"


def test_a_cast_is_told_with_its_cause_until_its_scan_is_old(page, rigs, serve):
    rig = with_greys(rigs.running("auto", press_with()), Y=-8)
    page.set_viewport_size({"width": 800, "height": 480})
    page.goto(serve(rig))
    expect(page.locator(".swatch").first).to_have_css("border-top-width", "1px")  # styles are in
    grey, before = page.locator("#grey button"), page.locator(".ink").evaluate_all(BOXES)
    expect(grey).to_have_count(0)

    sheet = rig.pull().impression
    expect(grey).to_contain_text("▲ Grey too blue")
    expect(grey).to_contain_text("Y plate curve")
    expect(grey).to_have_class("warn")
    assert page.locator(".ink").evaluate_all(BOXES) == before
    grey.tap()
    dialog = page.get_by_role("dialog", name="Grey balance")
    for words in (f"Sheet {sheet}", "over its limit of 5", "chromaloop curves STATION"):
        expect(dialog).to_contain_text(words)

    rig.pull(edit=with_keyword('SCAN_TYPE "reference"'))
    expect(dialog).to_contain_text(f"Sheet {sheet} (an earlier scan)")
    expect(grey).to_contain_text("Grey: old scan")
    expect(grey).not_to_have_class("warn")
