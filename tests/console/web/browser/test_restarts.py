"""A page that stays open while its station restarts, or another takes its port."""

from contextlib import ExitStack

from playwright.sync_api import expect

from chromaloop.config.loom import load_loom_job, load_loom_station
from chromaloop.config.station import load_station
from chromaloop.console.running import in_background
from chromaloop.console.web.server import serving
from chromaloop.firmware_bridge.loom.assembly import open_loom_station
from tests.console.commands.running import free_port
from tests.firmware_bridge.loom.shop import Shop


def test_a_login_form_gives_way_to_no_live_data_and_takes_the_password_after_a_restart(page, rigs):
    rig, port = rigs.running(station='[web]\npassword_file = "password.txt"'), free_port()
    station = load_station(rig.station_file)
    with serving(rig.loop, station, port=port) as url:
        page.goto(url)
        page.locator("#login input").fill((rig.folder / "password.txt").read_text().strip())
    expect(page.locator("#login")).to_be_hidden()
    expect(page.locator("#stale")).to_contain_text("No live data")
    with serving(rig.loop, station, port=port):
        page.get_by_role("button", name="Log in").tap()
        expect(page.locator("#mode")).to_have_text("Mode: Auto")


def test_a_press_tab_becomes_the_page_of_a_loom_that_takes_its_port(page, rigs, tmp_path):
    rig, port = rigs.running(), free_port()
    with serving(rig.loop, load_station(rig.station_file), port=port) as url:
        page.goto(url)
        expect(page.locator("#colour")).to_contain_text("Not measured")
    with ExitStack() as stack:
        (folder := tmp_path / "loom").mkdir()
        station = load_loom_station(Shop(stack, folder, 'driver = "manual"').station)
        loop = stack.enter_context(open_loom_station(station, load_loom_job(folder / "job.toml")))
        stack.enter_context(in_background(loop))
        stack.enter_context(serving(loop, station, port=port))
        expect(page.get_by_role("navigation", name="Steps")).to_be_visible(timeout=10_000)
        expect(page.locator("#colour")).to_have_count(0)
