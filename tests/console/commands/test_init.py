import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from chromaloop.config.errors import InputError
from chromaloop.config.job import load_job
from chromaloop.config.resolving import resolve
from chromaloop.config.station import load_station
from chromaloop.console.commands.init import init
from chromaloop.drivers.port_list import FoundPort
from chromaloop.drivers.registry import make_instrument, make_press
from chromaloop.workflows import installing
from chromaloop.workflows.installing import unit_file
from tests.console.commands.running import call


def run_init(folder, *options, machine="press"):
    app = typer.Typer()
    app.command()(init)
    return CliRunner().invoke(
        app, [machine, str(folder), "--json", *options], catch_exceptions=False
    )


def load(folder):
    station = load_station(folder / "station.toml")
    make_instrument(station.instrument)
    make_press(station.press)
    return resolve(station, load_job(folder / "job.toml"))


def test_the_written_files_load(tmp_path):
    folder = tmp_path / "new/press"
    assert json.loads(run_init(folder).stdout)["job"] == str(folder / "job.toml")
    assert [unit.ink for unit in load(folder).units] == ["K", "C", "M", "Y"]
    assert (folder / "scans").is_dir()


def test_every_commented_line_works_when_switched_on_and_shows_the_true_default(tmp_path):
    run_init(tmp_path)
    before = load(tmp_path)
    for path in tmp_path.glob("*.toml"):
        path.write_text(re.sub(r"(?m)^# (?=\w+ = |\[)", "", path.read_text()))
    after = load(tmp_path)
    assert (after.units[1].density, len(after.bar.strips[0])) == (1.4, 26)
    for key in ("limits", "conditions", "zone_1_side", "scan_delay_impressions"):
        assert getattr(after, key) == getattr(before, key)


@pytest.mark.parametrize("name", ["station.toml", "job.toml"])
def test_nothing_is_written_if_either_file_exists(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name}: exists.*--force"):
        run_init(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.glob("*.toml")} == {name: "mine"}


def written(kind, *arguments, **options):
    return Path(json.loads(run_init(*arguments, **options).stdout)[kind])


@pytest.mark.parametrize("machine", ["press", "loom"])
def test_systemd_accepts_the_unit_and_reads_an_awkward_path_as_text(tmp_path, machine):
    if not shutil.which("systemd-analyze"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no systemd-analyze on PATH")
    folder = tmp_path / 'Hall 2, 100%h "né" $HOME; a\\b'
    unit = written("systemd", folder, "--systemd", machine=machine)
    verify = ["systemd-analyze", "verify", unit.rename(tmp_path / unit.name)]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    debug = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    understood = subprocess.run(verify, capture_output=True, text=True, env=debug).stdout
    assert f"ReadWritePaths: {folder} " in understood
    assert "Type: notify" in understood
    assert "WatchdogSec: 1min" in understood
    assert re.search(r"User: (?!root\n)", understood)
    # It is shown quoted as for a shell. $$ becomes $ as the station starts.
    target = re.sub(r'(["\\$])', r"\\\1", str(folder / "station.toml").replace("$", "$$"))
    assert f' run "{target}" --unattended\n' in understood


def test_a_unit_for_an_edited_station_may_write_where_that_does(tmp_path):
    run_init(tmp_path)
    station = tmp_path / "station.toml"
    edited = station.read_text().replace('"data"', '"/srv/my data"')
    edited += '[hot_folder]\npath = "/mnt/in"\ntemplate = "job.toml"\njobs = "/mnt/jobs"'
    station.write_text(edited)
    unit = written("systemd", tmp_path, "--systemd", "--user", "printer").read_text()
    assert station.read_text() == edited
    assert 'ReadWritePaths="-/srv/my data"\nReadWritePaths="-/mnt/jobs"\n' in unit
    assert "User=printer\n" in unit
    after = set(re.findall(r"^After=(.*)", unit, re.MULTILINE))
    assert after >= {"mnt.mount", "mnt-in.mount", "mnt-jobs.mount", r"srv-my\x20data.mount"}
    assert any(name.endswith("-scans.mount") for name in after)
    assert "Requires" not in unit  # a share that is down must not keep the page down
    with pytest.raises(InputError, match=r"\.service: exists.*--force"):
        run_init(tmp_path, "--systemd")


def test_the_release_is_told():
    assert call("--version").stdout == f"chromaloop {version('chromaloop')}\n"


def test_tmp_is_private_unless_the_station_uses_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/opt/chromaloop/bin/python")

    def unit(kind, folder):
        (text,) = unit_file(kind, Path(folder, "station.toml"), "printer").values()
        return text.decode()

    assert "PrivateTmp=yes" in unit("press", "/srv/press")
    assert "PrivateTmp" not in unit("press", "/tmp/press")
    assert "PrivateTmp" not in unit("loom", "/srv/loom")  # its simulators' ports are there


def test_udev_rules_name_each_adapter(tmp_path, monkeypatch):
    by_path = "/dev/serial/by-path/pci-0000:00:14.0-usb-0:2:1.0-port0"
    twin = FoundPort(by_path, "/dev/ttyUSB7", None, by_path, "067b:2303", None, "")
    monkeypatch.setattr(installing, "list_ports", lambda: [twin])
    options = "--udev", '0403:60AB:A5"*\n%', "--udev", "loom=/dev/ttyUSB7"
    with pytest.raises(InputError, match="no USB serial adapter"):
        run_init(tmp_path / "Loom 1", *options)
    options = options[0], '0403:60AB:A5"*%', *options[2:]
    path = written("udev", tmp_path / "Loom 1", *options, machine="loom")
    first, second = re.findall(r"(?m)^ACTION.*", path.read_text().replace("\\\n  ", ""))
    assert path.name == "99-chromaloop-loom-1.rules"
    assert first == (
        'ACTION!="remove", SUBSYSTEM=="tty", ATTRS{idVendor}=="0403", ATTRS{idProduct}=="60ab", '
        'ATTRS{serial}=="A5???", SYMLINK+="chromaloop-loom-1/instrument", GROUP="dialout", '
        'MODE="0660", ENV{ID_MM_DEVICE_IGNORE}="1", ENV{ID_MM_PORT_IGNORE}="1"'
    )
    assert f'SYMLINK=="{by_path[5:]}", SYMLINK+="chromaloop-loom-1/loom"' in second


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("new", ["--systemd", "--user", "root"], "other than root"),
        ("new", ["--systemd", "--user", "a\nUser=root"], "other than root"),
        ("new\nline", ["--systemd"], "cannot hold this path"),
        ("new", ["--udev", "0403:6001", "--udev", "loom=0403:6001"], "given twice"),
    ],
)
def test_a_refused_unit_or_rule_writes_nothing(tmp_path, name, options, cause):
    with pytest.raises(InputError, match=cause):
        run_init(tmp_path / name, *options)
    assert not list(tmp_path.iterdir())


def test_a_manual_press_has_no_address(tmp_path):
    run_init(tmp_path, "--manual")
    station = load_station(tmp_path / "station.toml")
    assert resolve(station, load_job(tmp_path / "job.toml")).is_manual
    assert "tcp://" not in (tmp_path / "station.toml").read_text()
