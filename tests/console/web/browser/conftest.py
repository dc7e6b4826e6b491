import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from chromaloop.config.station import load_station
from chromaloop.console.web.server import serving

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
# The manual's name for a station is this computer.
_LOCAL = ["--no-proxy-server", "--host-resolver-rules=MAP press1.example 127.0.0.1"]
# A test taps faster than a person, so the page is told that a second has passed before each tap.
_UNHURRIED = """{
  let taps = 0;
  addEventListener("pointerdown", () => taps++, true);
  const { get } = Object.getOwnPropertyDescriptor(Event.prototype, "timeStamp");
  Object.defineProperty(Event.prototype, "timeStamp", {
    get() { return get.call(this) + 1000 * taps; },
  });
}"""


# Playwright keeps an event loop running in this thread, so it must not outlive these tests.
@pytest.fixture(scope="module")
def browser():
    names = "chromium-headless-shell", "chromium", "chromium-browser"
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("no browser: put chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET + _LOCAL)


@pytest.fixture
def new_page(browser):
    """Opens touch screens that share no cookies. A script error or blocked asset fails the test."""
    pages, errors = [], []

    def note(message):
        if "Content Security Policy" in message.text or "TypeError: Cannot" in message.text:
            errors.append(message.text)

    def open_page(*, double_taps=False, **options):
        page = browser.new_page(viewport={"width": 1280, "height": 800}, has_touch=True, **options)
        if not double_taps:
            page.add_init_script(_UNHURRIED)
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", note)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def serve():
    """Serves a running press rig's page, and gives its address."""
    with ExitStack() as servers:

        def start(rig):
            station = load_station(rig.station_file)
            return servers.enter_context(serving(rig.loop, station, simulated=True, port=0))

        yield start
