"""The page of a station that has no job yet."""

from playwright.sync_api import expect

from tests.console.commands.running import free_port, service


def test_an_operator_starts_the_first_job_and_sees_the_hot_folders_faults(page, rigs):
    port = free_port()
    hot_folder = "[hot_folder]\npath = 'unmounted'\ntemplate = 'template.toml'"
    rig = rigs.idle(station=f"[web]\nport = {port}\n{hot_folder}")
    (rig.folder / "template.toml").write_text("aim = 'FOGRA51'")
    fault = "the hot folder cannot be read"
    with service(rig.station_file) as process:
        assert any("page is at" in line for line in process.stderr)
        page.goto(f"http://127.0.0.1:{port}")
        expect(page.locator("#stale")).to_contain_text("has run no job yet")
        expect(page.locator("#stale")).to_contain_text(fault)
        places = f"file in {rig.folder}, or its prepress files in {rig.folder / 'unmounted'}."
        expect(page.locator("#stale")).to_contain_text(places)
        page.get_by_role("button", name="Job", exact=True).click()
        expect(page.locator("#mode")).to_have_text("Mode: Advise", timeout=20_000)
        expect(page.locator("#stale")).to_be_hidden()
        page.get_by_role("button", name="Job…").click()
        expect(page.locator("#dialog .note")).to_contain_text(fault)
        expect(page.locator("#dialog .option")).to_have_text(["Job"])
