"""The page behind a real nginx, with both configured as the manual says."""

import re
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from chromaloop.config.station import load_station
from chromaloop.console.web.server import serving
from tests.console.web.browser.controls import button
from tests.firmware_bridge.press.rig import wait_for
from tests.programs import program

MANUAL = Path(__file__).parents[4] / "docs" / "reference" / "page.md"
CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
    "-subj /CN=press1.example -keyout press1.key -out press1.crt"
)


def advised(language):
    section = MANUAL.read_text(encoding="utf-8").partition("### Behind a TLS proxy")[2]
    return re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1]


@pytest.fixture
def nginx():
    return program("nginx")


@contextmanager
def proxying(nginx, folder, station_url):
    """Changes only the manual's ports and folder, and yields the proxy's address."""
    subprocess.run(CERTIFY.split(), cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = advised("nginx")
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "http://127.0.0.1:8470": station_url,
        "/etc/ssl": str(folder),
    }.items():
        assert theirs in server
        server = server.replace(theirs, ours)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {paths}\n{server}}}"
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf"]) as process:
        try:
            wait_for((folder / "nginx.pid").exists)  # written once it listens
            yield f"https://press1.example:{port}"
        finally:
            process.terminate()


def log_in(page, password):
    page.get_by_label("Station password").fill(password)
    with page.expect_response("**/api/login") as answer:
        page.keyboard.press("Enter")
    return answer.value.status


def test_an_operator_logs_in_follows_the_press_and_approves(nginx, new_page, rigs, tmp_path):
    rig = rigs.running("approve", station=advised("toml"))
    page = new_page(ignore_https_errors=True)
    with ExitStack() as station:
        direct = station.enter_context(serving(rig.loop, load_station(rig.station_file), port=0))
        page.goto(rigs.enter_context(proxying(nginx, tmp_path, direct)))
        assert page.evaluate("fetch('/api/state').then((answer) => answer.status)") == 401
        assert log_in(page, (tmp_path / "page-password.txt").read_text().strip()) == 200
        expect(page.locator("#colour")).to_contain_text("Not measured")
        (cookie,) = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"]) == (True, True)

        before = rig.keys_pct
        rig.pull()
        expect(page.locator("#colour")).to_contain_text("Out of colour")
        button(page, "Approve").tap()
        wait_for(lambda: page.wait_for_timeout(20) or (rig.keys_pct != before).any())
        with page.expect_response("**/api/state?after=*") as poll:
            pass
        assert poll.value.ok

    # nginx now answers in the station's place, with an error page of its own.
    expect(page.locator("#stale")).to_contain_text("No live data", use_inner_text=True)
    port = int(direct.rpartition(":")[2])
    with serving(rig.loop, load_station(rig.station_file), port=port):
        statuses = []
        for _ in range(6):
            statuses.append(log_in(page, "not the password"))
            page.wait_for_timeout(100)  # the form listens again once it has its answer
        assert statuses == [401] * 5 + [429]
