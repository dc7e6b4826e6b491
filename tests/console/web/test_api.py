import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from chromaloop.colorimetry.draft import named_weave
from chromaloop.colorimetry.readings import Spectra
from chromaloop.config.loom import load_loom_job, load_loom_station
from chromaloop.console.running import in_background
from chromaloop.drivers.files.wif import write_wif
from chromaloop.firmware_bridge.loom.assembly import open_loom_station
from chromaloop.firmware_bridge.press.records import Command
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.looms.cloth import WAVELENGTHS_NM
from tests.console.web.client import client_of, decide, send, state
from tests.firmware_bridge.loom.shop import Shop, cloth


@pytest.fixture
def rig(rigs):
    return rigs.running("approve")


@pytest.fixture
def client(rigs, rig):
    return rigs.enter_context(client_of(rig.loop, rig.station_file))


@pytest.mark.fault(31, "press")
def test_two_approvals_at_once_move_the_keys_once_and_name_their_sender(rig, client):
    before = state(client)
    assert (before["machine"], before["station"], before["simulated"]) == ("press", "Rig", False)
    proposed = rig.pull().keys_pct
    number = state(client, after=before["version"])["view"]["proposal"]
    with ThreadPoolExecutor(2) as pool:
        both = pool.map(lambda by: decide(client, "approve", proposal=number, by=by), "AB")
    assert sorted(decision["outcome"] for decision in both) == ["refused", "sent"]
    for unit, keys in proposed.items():
        assert np.allclose(rig.keys_pct[unit, list(keys)], list(keys.values()))
    with open_journal(rig.folder / "data") as journal:
        senders = [Command.model_validate_json(e.body).by for e in journal.entries("command")]
    assert senders == ["page at 127.0.0.1"] * 2


def test_many_browsers_cost_the_loop_no_more_than_one(rig, client, monkeypatch):
    ask, looks = rig.loop.ask, []
    monkeypatch.setattr(rig.loop, "ask", lambda: looks.append(1) or ask())
    time.sleep(0.1)
    assert not looks
    start_s = time.monotonic()
    with ThreadPoolExecutor(20) as pool:
        assert all("view" in seen for seen in pool.map(lambda _: state(client), range(100)))
    assert len(looks) <= 1 + 25 * (time.monotonic() - start_s)


def test_a_stopped_loop_shows_its_age_and_takes_no_command(rig, client):
    state(client)
    rig.loop.stop()
    assert state(client)["age_s"] > 0.9
    assert send(client, "hold").status_code == 503


def test_bad_requests_are_explained_and_move_nothing(rig, client):
    headers = {"Content-Type": "application/json"}
    for body, status in [
        ('{"action": "move", "keys_pct": {"0": {"0": 50}}}', 400),
        ('{"action": "explode"}', 400),
        ('{"action": "mode", "mode": "fast"}', 400),
        ('{"action": "hold", "colour": 1}', 400),
        ("[]", 400),
        ("[" * 5000, 400),
        ('{"action": "hold"}' + " " * 70_000, 413),
    ]:
        response = client.post("/api/command", content=body, headers=headers)
        assert (response.status_code, list(response.json())) == (status, ["error"])
    assert client.get("/api/state?after=soon").status_code == 400
    assert client.get("/api/command").status_code == 405
    assert not rig.console.key_writes
    assert not rig.view.alarms


def test_a_weaver_works_through_the_api(rigs, tmp_path):
    plc = rigs.enter_context(SimulatedLoomPlc())
    shop = Shop(rigs, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"')
    write_wif(tmp_path / "Satin.WIF", named_weave("satin_face"))
    files = load_loom_station(shop.station), load_loom_job(tmp_path / "job.toml")
    loop = rigs.enter_context(open_loom_station(*files))
    rigs.enter_context(in_background(loop))
    client = rigs.enter_context(client_of(loop, shop.station))

    first = state(client)
    sky = next(yarn for yarn in first["stock"] if yarn["id"] == "sky")
    assert first["view"]["plan"]["weft"]["colour"]["hex"] == sky["hex"]
    assert "draft" not in first["view"]["plan"]
    assert first["drafts"] == ["Satin.WIF"]

    shop.reader.place(Spectra(WAVELENGTHS_NM, cloth(30)[None]))
    decide(client, "target", measure=True)
    assert decide(client, "send")["outcome"] == "sent"
    assert decide(client, "cloth", measure=True)["grade"]["passed"]
    assert state(client)["last"]["grade"]["grade"]["passed"]
    typed = shop.do("loom target", "--lab", "40,10,10")
    assert state(client)["last"]["options"]["reason"] == typed["reason"]

    assert send(client, "draft", draft_file="job.toml").status_code == 400
    assert send(client, "draft", draft=client.get("/api/draft").json()).status_code == 400
    decide(client, "draft", draft_file="Satin.WIF")
    assert state(client)["draft_version"] != first["draft_version"]
    assert client.get("/api/draft").json()["shafts"] == 5
    assert client.get("/api/cloth.png").content.startswith(b"\x89PNG")
