import socket
import subprocess
import threading
from contextlib import ExitStack
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from chromaloop.config.errors import InputError
from chromaloop.console.web import routes
from chromaloop.firmware_bridge.station.journal.disk_space import DiskSpace
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.scanner import Scanner, colour_bar
from tests.console.web.client import client_of, decide, send
from tests.firmware_bridge.loom.shop import Shop, cloth
from tests.firmware_bridge.press.manual_rig import ManualRig
from tests.firmware_bridge.press.rig import light_press, set_cells, wait_for
from tests.programs import program

GUARDED = '[web]\npassword_file = "password.txt"\nmetrics_token_file = "token.txt"'


def scrape(client):
    """Each value, by the metric's name and its labels' values, in the order of the labels."""
    response = client.get("/metrics")
    assert response.status_code == 200
    families = text_string_to_metric_families(response.text)
    return {
        " ".join([sample.name.removeprefix("chromaloop_"), *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


def lint(client):
    text, command = client.get("/metrics").content, [program("promtool"), "check", "metrics"]
    done = subprocess.run(command, input=text, capture_output=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")


def named(metrics, *starts):
    return {name for name in metrics if name.startswith(starts)}


def test_a_press_from_its_first_scan_to_a_job_with_other_inks(rigs):
    rig = rigs.running()
    client = rigs.enter_context(client_of(rig.loop, rig.station_file))
    before = scrape(client)
    assert not named(before, "ink_", "in_colour", "scan_age", "cloth", "mqtt")
    assert named(before, "side") == {"side_info front"}
    assert (before["mode auto"], before["mode advise"], before["scans_total"]) == (1, 0, 0)
    assert before["loop_up"] == before["link_up machine"] == before["link_up instrument"] == 1

    report = rig.pull().inks[1]
    light = scrape(client)
    assert light["in_colour front"] == light["ink_in_colour C front 2"] == 0
    assert light["ink_delta_e00 C front 2"] == report.de_now > 1
    mean, worst = (light[f"ink_{each}density_error C front 2"] for each in ("", "worst_"))
    assert worst < mean == pytest.approx(rig.error_density[1].mean(), abs=0.03)
    assert 0 < light["scan_age_seconds front"] < 10
    for _ in range(5):
        rig.pull()
    assert rig.pull(edit=set_cells(range(60), 6, lambda _: "0")).outcome == "ignored"
    rig.command("nudge", ink="C", density=0.01)
    rig.console.move_key(0, 3, rig.keys_pct[0, 3] + 2)
    wait_for(lambda: rig.view.locks)
    assert rig.command("reject").outcome == "refused"
    rig.command("hold")
    after = scrape(client)
    assert after["in_colour front"] == after["held"] == after["alarms"] == after["running"] == 1
    assert (after["scans_total"], after["ignored_scans_total"], after["sheets_total"]) == (
        6,
        1,
        525,
    )
    assert after["overrides_total"] == 3
    assert after["moves_total"] == sum(each.outcome == "sent" for each in rig.decisions) > 0

    (rig.folder / "black.toml").write_text(
        'name = "Black"\naim = "FOGRA51"\nunused_units = [2, 3, 4]'
    )
    assert rig.command("job", job="Black").outcome == "noted"
    changed = scrape(client)
    assert not named(changed, "ink_", "in_colour", "scan_age")
    assert changed["scans_total"] == 6
    rig.console.__exit__()
    lost = wait_for(lambda: (found := scrape(client))["link_up machine"] == 0 and found)
    assert "running" not in lost


def test_a_manual_press_with_two_sides_and_awkward_names(tmp_path):
    red, (black, magenta) = 'Red "1/2" + #3', builtin_inks("KM")
    press = light_press([black, replace(magenta, name=red)])
    rig = ManualRig(tmp_path, press, coverage=False)
    rig.station_file.write_text(rig.station_file.read_text().replace('"Rig"', r"'Hall \n/2'"))
    rig.job_file.write_text(
        f"name = 'Job'\naim = 'FOGRA51'\nback_units = [2]\nside = 'both'\n"
        f"[inks.'{red}']\ndensity = 1.4"
    )
    with rig.running(), client_of(rig.loop, rig.station_file) as client:
        sheet = press.print_sheets(75)[-1]
        back = replace(sheet, film_um=sheet.film_um[1:])
        rig.drop(Scanner(press.inks[1:], side="back").cgats(back, colour_bar([red], press.zones)))
        rig.command("approve")
        metrics = scrape(client)
        lint(client)
    assert metrics[f"ink_density_error {red} back 2"] < -0.05
    assert (metrics["in_colour back"], metrics["moves_total"]) == (0, 1)
    assert not named(metrics, "in_colour front", "scan_age_seconds front", "ink_in_colour K")
    assert not named(metrics, "ink_delta", "link_up machine", "running", "sheets")
    assert r" press Hall \n/2 " in named(metrics, "station_info").pop()


def test_the_disk_is_forecast_for_ten_years(rigs, monkeypatch):
    rig = rigs.running()
    client = rigs.enter_context(client_of(rig.loop, rig.station_file))
    for days, seconds in ((0, 0), (3650, 3650 * 86_400), (3651, None)):
        monkeypatch.setattr(DiskSpace, "days_left", days)
        assert scrape(client).get("disk_left_seconds") == seconds


def test_a_looms_grades(tmp_path):
    with ExitStack() as stack:
        plc = stack.enter_context(SimulatedLoomPlc())
        shop = Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"')
        client = stack.enter_context(client_of(stack.enter_context(shop.running()), shop.station))
        assert not named(scrape(client), "cloth", "mode", "scans", "sheets")
        shop.do("loom send")
        shop.do("loom target", "--measure", sample=cloth(30))
        shop.do("loom cloth", sample=cloth(30))
        assert scrape(client)["cloth_passed"] == 1
        grade = shop.do("loom cloth", "--picks", 20, sample=cloth(20))["grade"]
        failed = scrape(client)
        lint(client)
        assert failed["cloth_difference CMC 2:1"] == grade["difference"]
        assert (failed["cloth_passed"], failed["cloth_limit CMC 2:1"]) == (0, 1)
        assert failed["passed_cloths_total"] == failed["failed_cloths_total"] == 1
        assert failed["moves_total"] == failed["link_up machine"] == 1
        shop.do("hold")
        assert (failed["overrides_total"], scrape(client)["overrides_total"]) == (0, 1)
        shop.do("loom target", "--lab", "40,10,10")
        assert named(scrape(client), "cloth") == {"cloth_age_seconds"}


def test_a_scrapers_token_opens_the_metrics_and_nothing_else(rigs):
    rig = rigs.running(station=GUARDED)
    client = rigs.enter_context(client_of(rig.loop, rig.station_file))
    token, password = ((rig.folder / f"{n}.txt").read_text().strip() for n in ("token", "password"))
    for wrong in ("", "Bearer", token, f"Bearer {token}x", f"Bearer {password}", "Bearer é"):
        assert client.get("/metrics", headers={"Authorization": wrong.encode()}).status_code == 401
    client.headers["Authorization"] = f"Bearer {token}"
    assert scrape(client)["loop_up"] == 1
    assert client.get("/metrics", headers={"Host": "other.example"}).status_code == 400
    for refused in (
        send(client, "hold"),
        client.get("/api/state"),
        client.post("/api/login", json={"password": token}),
    ):
        assert refused.status_code == 401
    assert not rig.view.latched
    del client.headers["Authorization"]
    client.post("/api/login", json={"password": password})
    assert scrape(client)["loop_up"] == 1

    (rig.folder / "password.txt").write_text(token)
    with pytest.raises(InputError, match="this is the page's password"):
        rigs.enter_context(client_of(rig.loop, rig.station_file))


def test_a_hung_loop_gives_no_old_figures_and_a_stalled_scraper_holds_up_nothing(rigs, monkeypatch):
    rig = rigs.running()
    client = rigs.enter_context(client_of(rig.loop, rig.station_file))
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        stalled.connect(("127.0.0.1", client.base_url.port))
        stalled.sendall(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n" * 500)
        assert rig.pull().outcome == "sent"
        assert decide(client, "hold")["outcome"] == "held"
        assert scrape(client)["held"] == 1
    freed = threading.Event()
    rig.loop._mailbox.send(freed.wait)
    with monkeypatch.context() as patch:
        patch.setattr(routes, "PATIENCE_S", 0.1)
        hung = scrape(client)
    freed.set()
    assert (hung["loop_up"], len(hung)) == (0, 2)
    assert scrape(client)["loop_up"] == 1
