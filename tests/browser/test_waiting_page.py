"""The page of a station that has no job yet."""

from playwright.sync_api import expect

from tests.console.test_service import free_port, service


def test_an_operator_starts_the_first_job_from_the_page(page, rigs):
    port = free_port()
    rig = rigs.idle(station=f"[web]\nport = {port}")
    with service(rig.station_file, "--unattended") as process:
        assert "page is at" in process.stderr.readline()
        page.goto(f"http://127.0.0.1:{port}")
        expect(page.locator("#stale")).to_contain_text("has run no job yet")
        page.get_by_role("button", name="Job", exact=True).click()
        expect(page.locator("#mode")).to_have_text("Mode: Advise", timeout=20_000)
        expect(page.locator("#stale")).to_be_hidden()
