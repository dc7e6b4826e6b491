"""The page of a station that has no job yet."""

from playwright.sync_api import expect

from tests.console.commands.running import free_port, service


def test_an_operator_starts_the_first_job_and_sees_the_hot_folders_faults(page, new_page, rigs):
    port = free_port()
    hot_folder = "[hot_folder]\npath = 'unmounted'\ntemplate = 'template.toml'"
    rig = rigs.idle(station=f"[web]\nport = {port}\n{hot_folder}")
    (rig.folder / "template.toml").write_text("aim = 'FOGRA51'")
    (rig.folder / "rush.toml").write_text('name = "Rush"\naim = "FOGRA51"')
    fault = "the hot folder cannot be read"
    with service(rig.station_file) as process:
        assert any("page is at" in line for line in process.stderr)
        page.goto(f"http://127.0.0.1:{port}")
        expect(page.locator("#stale")).to_contain_text("has run no job yet")
        expect(page.locator("#stale")).to_contain_text(fault)
        places = f"file in {rig.folder}, or its prepress files in {rig.folder / 'unmounted'}."
        expect(page.locator("#stale")).to_contain_text(places)

        other, in_flight = new_page(), []
        other.route("**/api/command", lambda route: in_flight.append(route))
        other.goto(page.url)
        other.get_by_role("button", name="Rush").tap()
        page.get_by_role("button", name="Job", exact=True).tap()
        expect(page.locator("#toast")).to_have_text("Starting Job.")
        in_flight[0].continue_()
        expect(other.locator("#toast")).to_contain_text("Another job has been started")
        expect(page.locator("#mode")).to_have_text("Mode: Advise", timeout=20_000)
        expect(page.locator("#stale")).to_be_hidden()
        page.get_by_role("button", name="Job…").click()
        expect(page.locator("#dialog .note")).to_contain_text(fault)
        expect(page.locator("#dialog .option")).to_contain_text(["Rush", "Job"])
        expect(other.locator("#job")).to_have_text("Job")
