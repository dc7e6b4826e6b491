"""Stations that publish to a real broker."""

import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import pairwise

import httpx
import pytest

from chromaloop.config.network import Mqtt
from chromaloop.console.plant import outbox, publisher
from chromaloop.console.plant.publisher import Publisher
from chromaloop.drivers import mqtt
from chromaloop.firmware_bridge.press.jobs import job_files
from chromaloop.firmware_bridge.station.journal import retention
from chromaloop.firmware_bridge.station.standby import Standby
from chromaloop.workflows.machines import load_machine
from tests.console.commands.running import call, chromaloop, free_port, run, service
from tests.firmware_bridge.loom.shop import JOB, Shop, cloth
from tests.firmware_bridge.press.rig import wait_for
from tests.mosquitto import PASSWORD, Mosquitto


@pytest.fixture
def broker(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(publisher, "LOOK_EVERY_S", 0.02)
    for name in ("_IDLE_S", "_FIRST_RETRY_S", "_LONGEST_RETRY_S"):
        monkeypatch.setattr(outbox, name, 0.05)
    with Mosquitto(tmp_path_factory.mktemp("broker")) as running:
        yield running


@contextmanager
def publishing(loop, station_file):
    """Yields the outbox, and the lines of the station's log."""
    machine, log = load_machine(station_file), []
    standby = Standby(machine, log.append, lambda _: None, lambda: False, ends_hold=False)
    with Publisher(machine, standby) as own:
        own.follow(loop)
        yield own.outbox, log


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_station_from_waiting_for_its_first_job_to_its_stop(rigs, broker):
    port, heard = free_port(), broker.listener()
    rig = rigs.idle(station=f"[presets]\nlearn = false\n[web]\nport = {port}\n{broker.table()}")
    (rig.folder / "next.toml").write_text('name = "Next"\naim = "FOGRA51"')
    with service(rig.station_file):
        heard.await_state(lambda state: "no job" in state["waiting"])
        wait_for(lambda: heard.on("connection"))
        metrics = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
        assert "chromaloop_waiting 1.0" in metrics
        assert 'chromaloop_link_up{device="broker"} 1.0' in metrics
        chromaloop("job", rig.station_file, "Job")
        assert rig.console.await_heartbeat()
        for _ in range(2):
            sheet = rig.console.print_sheets(75)[-1]
            rig.scanner.drop(rig.scans, sheet, rig.bar)
            assert rig.console.await_finished_scan(sheet.impression, 10)
        call("hold", rig.station_file)
        assert "ok      broker" in chromaloop("check", rig.station_file).stdout
        chromaloop("job", rig.station_file, "Next")
        state = heard.await_state(lambda state: state["job"] == "Next")
    wait_for(lambda: heard.on("connection") == ["online", "offline"])
    assert (state["station"], state["held"], state["counts"]["scans"]) == ("Rig", True, 2)
    verdicts, (alarm,) = heard.on("verdict"), heard.on("alarm")
    assert [(each["sheet"], each["in_colour"]) for each in verdicts] == [(75, False), (150, False)]
    assert [ink["ink"] for ink in verdicts[0]["inks"]] == rig.names
    assert ([alarm["alarm"]], alarm["active"]) == (state["alarms"], True)
    assert len({event["id"] for event in (*verdicts, alarm)}) == 3
    assert {message.qos for message in heard.heard} == {1}
    late = broker.listener()
    wait_for(lambda: len(late.heard) == 2)
    assert (late.on("connection"), late.on("state")[0]["job"]) == (["offline"], "Next")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_press_runs_on_while_the_broker_refuses_freezes_and_dies(rigs, broker, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_EVENTS", 3)
    password = rigs._folder / "password.txt"
    password.write_text("not this one")
    rig, heard = (
        rigs.running("advise", station=broker.table(password_file="password.txt")),
        broker.listener(),
    )
    box, log = rigs.enter_context(publishing(rig.loop, rig.station_file))
    assert "refuses the station" in wait_for(lambda: log)[0]
    assert rig.pull().outcome == "advised"
    password.write_text(PASSWORD, encoding="utf-8")
    assert wait_for(lambda: heard.on("verdict"))[0]["sheet"] == 75
    wait_for(lambda: not box.queued)

    broker.freeze()
    assert rig.command("move", keys_pct={0: {0: rig.keys_pct[0, 0] + 1}}).outcome == "sent"
    assert rig.command("hold").outcome == "held"
    wait_for(lambda: box.queued)
    sheets = [rig.pull(5).impression for _ in range(4)]  # so soon that none is overdue
    wait_for(lambda: box.dropped == 2)
    broker.kill()
    wait_for(lambda: not box.is_connected)
    rig.command("mode", mode="approve")
    wait_for(lambda: box.dropped == 3)

    password.write_text("until the listener is there")
    broker.start()
    heard = broker.listener()
    password.write_text(PASSWORD, encoding="utf-8")
    wait_for(lambda: len(heard.heard) >= 5)
    order = [message.topic.rpartition("/")[2] for message in heard.heard]
    assert order == ["state", "connection", "alarm", "verdict", "alarm"]
    assert [each["active"] for each in heard.on("alarm")] == [True, False]
    assert heard.on("verdict")[0]["sheet"] == sheets[-1]
    assert [(each["mode"], each["held"]) for each in heard.on("state")] == [("approve", False)]
    assert PASSWORD not in "".join(log)


def test_a_jobs_end_has_the_summarys_figures_and_outlasts_a_restart(rigs, broker, monkeypatch):
    monkeypatch.setattr(retention, "_TALLY_EVERY_S", 0.02)
    rig, heard = rigs.idle(station=broker.table()), broker.listener()
    (rig.folder / "next.toml").write_text('name = "Next"\naim = "FOGRA51"')
    unreachable = rig.folder / "unreachable.toml"
    text = rig.station_file.read_text()
    unreachable.write_text(text.replace(broker.table(), broker.table(password_file="missing")))
    with rig.running(), publishing(rig.loop, unreachable) as (box, _):
        wait_for((rig.folder / "data" / "published-run").exists)
        assert any(rig.pull().in_colour for _ in range(8))
        rig.command("nudge", ink="C", density=0.01)
        rig.command("job", job="Next")
        wait_for(lambda: box.queued > rig.view.counts["scans"])
    row = run("summary", rig.station_file)["jobs"][0]
    for is_last in (False, True):
        with rig.running(job=False), publishing(rig.loop, rig.station_file) as (box, _):
            wait_for(lambda: heard.on("job_end") and box.is_connected)
            if is_last:
                rig.command("job", job="Job")
                wait_for(lambda: len(heard.on("job_end")) > 1)
    end, unscanned = heard.on("job_end")
    figures = {key: row[key] for key in row.keys() - {"station", "day", "shift"}}
    assert end.items() > figures.items()
    assert (end["job"], end["overrides"], end["result"]) == ("Job", 1, "in colour")
    assert (unscanned["job"], unscanned["result"]) == ("Next", "no scans")
    assert end["id"] != unscanned["id"]


def test_a_looms_job_ends_when_it_is_started_on_another(tmp_path, broker, monkeypatch):
    monkeypatch.setattr(retention, "_TALLY_EVERY_S", 0.02)
    heard = broker.listener()
    with ExitStack() as stack:
        shop = Shop(stack, tmp_path, f'driver = "manual"\n{broker.table()}')
        with shop.running():
            shop.do("loom target", "--measure", sample=cloth(30))
            shop.do("loom cloth", sample=cloth(30))
        (tmp_path / "job.toml").write_text(JOB.replace("Shirting", "Lining"))
        with shop.running() as loop, publishing(loop, shop.station):
            (end,) = wait_for(lambda: heard.on("job_end"))
    assert (end["job"], end["machine"], end["rolls_passed"]) == ("Shirting", "loom", 1)


def test_a_looms_verdict_and_a_loop_that_hangs(tmp_path, broker, monkeypatch):
    heard = broker.listener()
    with ExitStack() as stack:
        shop = Shop(stack, tmp_path, f'driver = "manual"\n{broker.table(topic="chromaloop/quiet")}')
        loop = stack.enter_context(shop.running())
        box, log = stack.enter_context(publishing(loop, shop.station))
        shop.do("loom target", "--measure", sample=cloth(30))
        shop.do("hold")
        wait_for(lambda: box.dropped)  # this user may not write alarms
        assert "refuses messages to chromaloop/quiet/alarm" in log[-1]
        grade = shop.do("loom cloth", sample=cloth(30))["grade"]
        (verdict,) = wait_for(lambda: heard.on("verdict"))
        assert (verdict["job"], verdict["difference"]) == ("Shirting", grade["difference"])
        heard.await_state(lambda state: state["cloth"] and state["cloth"]["passed"])

        monkeypatch.setattr(publisher, "PATIENCE_S", 0.1)
        loop._mailbox.send((freed := threading.Event()).wait)
        stack.callback(freed.set)
        assert "cloth" not in heard.await_state(lambda state: not state["loop_up"])


def test_an_idle_station_repeats_its_state_even_if_its_job_share_hangs(rigs, broker, monkeypatch):
    monkeypatch.setattr(publisher, "REPEAT_EVERY_S", 0.05)
    rig, heard = rigs.running(station=broker.table()), broker.listener()
    monkeypatch.setattr(job_files, "job_files", lambda _: freed.wait() and {})
    rigs.callback((freed := threading.Event()).set)
    rigs.enter_context(publishing(rig.loop, rig.station_file))

    def repeated():
        states = [state | {"at": None} for state in heard.on("state")]
        return next((later for earlier, later in pairwise(states) if earlier == later), None)

    assert wait_for(repeated)["job"] == "Job"


def test_stations_with_one_client_id_slow_down_and_say_so(tmp_path, broker, monkeypatch):
    monkeypatch.setattr(outbox, "_IDLE_S", 0.005)
    monkeypatch.setattr(outbox, "_FIRST_RETRY_S", 0.02)
    monkeypatch.setattr(outbox, "_LONGEST_RETRY_S", 10)
    twin, log = mqtt.Broker(Mqtt(**broker.keys, client_id="twin"), "Press", tmp_path), []
    with outbox.Outbox(twin, log.append), outbox.Outbox(twin, log.append):
        time.sleep(0.8)
    assert 0 < sum("this client_id" in line for line in log) <= 12


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_silent_broker_is_left_and_then_publishes_the_will(tmp_path, broker, monkeypatch):
    heard, log = broker.listener(), []
    with outbox.Outbox(mqtt.Broker(Mqtt(**broker.keys), "Press", tmp_path), log.append) as box:
        wait_for(lambda: box.is_connected)
        with monkeypatch.context() as patch:
            patch.setattr(mqtt, "ANSWER_S", 0.1)
            broker.freeze()
            box.add_event("verdict", b"1")
            wait_for(lambda: "does not answer" in log[-1])
        broker.thaw()
        wait_for(lambda: heard.on("connection") == ["online", "offline", "online"])
        wait_for(lambda: not box.queued)
    assert set(heard.on("verdict")) == {"1"}
