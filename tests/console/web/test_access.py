import socket
import stat
import subprocess

import httpx
import pytest

from chromaloop.config.errors import InputError
from chromaloop.config.secrets import own_secret
from chromaloop.config.station import load_station
from chromaloop.console.web import access, connection
from tests.console.commands.running import COMMAND
from tests.console.web.client import client_of, decide, send

HOLD = '{"action": "hold"}'


def served(rigs, web=""):
    rig = rigs.running(station=f"[web]\n{web}")
    return rig, rigs.enter_context(client_of(rig.loop, rig.station_file))


def test_only_listed_hosts_are_answered_and_every_answer_is_fenced(rigs):
    _, client = served(rigs)
    for path in ("/", "/static/app.js", "/api/session", "/api/state"):
        for host, status in [
            ("localhost:8470", 200),
            ("[::1]", 200),
            ("other.example", 400),
            ("127.0.0.1.other.example:8470", 400),
        ]:
            headers = {"Host": host, "Origin": f"http://{host}", "X-Forwarded-Host": "localhost"}
            response = client.get(path, headers=headers)
            assert response.status_code == status
            assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
            assert "unsafe" not in response.headers["content-security-policy"]
            assert "access-control-allow-origin" not in response.headers


def test_a_post_needs_our_origin_our_token_and_json(rigs):
    rig, client = served(rigs)
    ours = {"Content-Type": "application/json", "Origin": str(client.base_url).rstrip("/")}
    for change, status in [
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-CSRF-Token": ""}, 403),
        ({"X-CSRF-Token": "é".encode()}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
    ]:
        response = client.post("/api/command", content=HOLD, headers=ours | change)
        assert response.status_code == status
    assert not rig.view.alarms
    assert client.post("/api/command", content=HOLD, headers=ours).status_code == 200
    assert rig.view.alarms


@pytest.mark.parametrize(
    ("web", "message"),
    [
        ('host = "0.0.0.0"', "needs a password"),
        ('host = "192.0.2.7"', "needs a password"),
        ('allowed_hosts = ["press.example"]', "needs a password"),
        ('host = "::"\npassword_file = "p"', "allowed_hosts"),
        ('allowed_hosts = ["*"]\npassword_file = "p"', "an address alone"),
        ('host = "127.0.0.1:80"', "an address alone"),
    ],
)
def test_a_file_that_would_expose_the_page_is_refused(rigs, web, message):
    with pytest.raises(InputError, match=message):
        load_station(rigs.idle(station=f"[web]\n{web}").station_file)


def test_a_password_guards_state_and_commands_and_guesses_are_throttled(rigs, monkeypatch):
    rig, client = served(rigs, 'password_file = "secret"\nallowed_hosts = ["Press.example"]')
    password = (rig.folder / "secret").read_text().strip()
    assert client.get("/", headers={"Host": "press.example"}).status_code == 200
    assert client.get("/api/session").json()["login_needed"]
    assert client.get("/api/state", headers={"X-Forwarded-For": "::1"}).status_code == 401
    assert send(client, "hold").status_code == 401
    tries = [client.post("/api/login", json={"password": p}) for p in [*"abcde", password]]
    assert [response.status_code for response in tries] == [401] * 5 + [429]

    monkeypatch.setattr(access, "_FAILURE_WINDOW_S", 0)
    cookie = client.post("/api/login", json={"password": password}).headers["set-cookie"]
    assert {"httponly", "samesite=strict"} <= set(cookie.lower().split("; "))
    assert decide(client, "hold")["outcome"] != "refused"
    forged = {"Cookie": cookie.split("=")[0] + "=guess"}
    assert (
        httpx.get(client.base_url.join("/api/state"), headers=forged, trust_env=False).status_code
        == 401
    )


def test_each_installation_has_its_own_password_and_a_typed_one_is_kept(tmp_path):
    def read_password(path):
        return own_secret(path, "password_file", 12)

    first, second = tmp_path / "first", tmp_path / "second"
    assert read_password(first) == read_password(first) != read_password(second)
    assert stat.S_IMODE(first.stat().st_mode) == 0o600
    for encoding in ("utf-8-sig", "utf-16"):
        first.write_bytes("grüne Walze 47\r\n".encode(encoding))
        assert read_password(first) == "grüne Walze 47"
    first.write_text("")
    with pytest.raises(InputError, match="12 characters"):
        read_password(first)


@pytest.mark.fault(31, "press")
def test_slow_and_surplus_connections_are_dropped(rigs, monkeypatch):
    _, client = served(rigs)
    token, address = client.headers["X-CSRF-Token"], ("127.0.0.1", client.base_url.port)
    head = (
        f"POST /api/command HTTP/1.1\r\nHost: localhost\r\nX-CSRF-Token: {token}\r\n"
        "Content-Type: application/json\r\nContent-Length: 99\r\n\r\n"
    )
    with monkeypatch.context() as patch:
        patch.setattr(connection, "MOST_CONNECTIONS", 1)
        with socket.create_connection(address, 3) as surplus:
            assert surplus.recv(1) == b""
    monkeypatch.setattr(connection, "REQUEST_S", 0.2)
    for start in ("", head[:30], head + "{"):
        with socket.create_connection(address, 3) as slow:
            slow.sendall(start.encode())
            assert slow.recv(1) == b""
    version = client.get("/api/state").json()["version"]
    assert client.get(f"/api/state?after={version}").status_code == 200  # our wait is no fault


def test_run_explains_a_busy_port_and_serves_on_a_free_one(rigs):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        rig = rigs.idle(station=f"[web]\nport = {port}")
        command = [*COMMAND, "run", rig.station_file, "--job", rig.job_file]
        refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 2
    assert f"cannot be served at 127.0.0.1:{port}" in refused.stderr
    with subprocess.Popen(command) as process:
        try:
            assert rig.console.await_heartbeat(30)
            state = httpx.get(f"http://127.0.0.1:{port}/api/state", trust_env=False).json()
        finally:
            process.terminate()
    assert (process.returncode, state["view"]["mode"]) == (0, "advise")
