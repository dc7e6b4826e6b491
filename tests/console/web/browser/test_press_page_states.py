"""The press screen offers only what the station will do, and confirms what it has done."""

from playwright.sync_api import expect

from tests.console.web.browser.controls import button


def test_a_nudge_the_running_job_and_a_refused_approval_show_as_they_are(page, rigs, serve):
    rig = rigs.running("approve")
    rig.command("nudge", ink="K", density=0.02)
    page.goto(serve(rig))
    page.locator(".ink .facts").first.tap()
    expect(page.locator("#dialog dl")).to_contain_text("Nudged+0.02")
    page.keyboard.press("Escape")
    button(page, "Job…").tap()
    expect(page.locator("#dialog [aria-pressed=true]")).to_have_text("Job (running)")
    page.keyboard.press("Escape")

    rig.pull()
    rig.console.remote_allowed = False
    expect(page.locator("#action")).to_contain_text("does not allow remote key moves")
    expect(button(page, "Approve")).to_have_count(0)
    rig.console.remote_allowed = True
    expect(button(page, "Approve")).to_be_visible()
    rig.console.print_sheets(rig.loop.setup.limits.max_scan_age_impressions + 1)
    expect(page.locator("#action")).to_contain_text("too old")
    expect(button(page, "Approve")).to_have_count(0)
