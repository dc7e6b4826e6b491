import json
import os
import zipfile

import pytest

from chromaloop.config.errors import InputError
from tests.console.commands.running import back_up, call, free_port, run, simulating
from tests.firmware_bridge.press.rig import Rig, light_press
from tests.plc_links import PASSWORD


def verdict(station, part):
    return next(each for each in run("check", station)["checks"] if each["part"] == part)


def test_from_init_to_a_pinned_link_with_the_simulator(tmp_path):
    url, station = f"opc.tcp://127.0.0.1:{free_port()}", tmp_path / "station.toml"
    run("init", "press", tmp_path, "--driver", "opcua", "--address", url)
    early = call("certificates", station, "--json")
    made = json.loads(early.stdout)
    assert (early.exit_code, made["plc"]) == (1, None)
    assert "cannot connect" in made["failure"]
    assert os.name == "nt" or (tmp_path / "opcua/station-key.pem").stat().st_mode & 0o077 == 0
    with simulating("opcua", station):
        assert "not pinned" in verdict(station, "press")["text"]
        line = call("certificates", station).stdout.splitlines()[-1]
        station.write_text(station.read_text().replace("[press]\n", f"[press]\n{line}\n"))
        assert verdict(station, "press")["ok"]
        found = run("certificates", station)
        assert (found["pinned"], found["station"]) == (True, made["station"])
        station.write_text(station.read_text().replace(found["plc"]["sha256"], "0" * 64))
        changed = call("certificates", station)
    assert (changed.exit_code, "NOT the one that is pinned" in changed.stdout) == (1, True)
    assert "in place of the old one" in changed.stdout


def test_a_certificate_that_is_named_pem_is_made_so(tmp_path):
    url, station = f"opc.tcp://127.0.0.1:{free_port()}", tmp_path / "station.toml"
    run("init", "loom", tmp_path, "--driver", "opcua", "--address", url)
    station.write_text(station.read_text().replace("[loom]\n", '[loom]\ncert_file = "own.pem"\n'))
    assert "has been made" in call("certificates", station).stdout
    assert (tmp_path / "own.pem").read_text().startswith("-----BEGIN CERTIFICATE-----")


def test_another_link_has_none(tmp_path):
    run("init", "loom", tmp_path)
    with pytest.raises(InputError, match='only "opcua" has certificates'):
        run("certificates", tmp_path / "station.toml")


def test_a_backup_names_the_key_and_the_password_and_holds_neither(tmp_path, opcua):
    with opcua.press(light_press()) as console, Rig(tmp_path, console).running() as rig:
        pass
    left_out = " ".join(back_up(rig.station_file, tmp_path / "backup.zip")["left_out"])
    assert ("key_file" in left_out, "password_file" in left_out) == (True, True)
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        held = b"".join(map(archive.read, archive.namelist()))
    assert b"PRIVATE KEY" not in held
    assert PASSWORD.encode() not in held
