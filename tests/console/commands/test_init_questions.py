"""`init` with answers, typed or given as options."""

import itertools
import json
import shlex
import subprocess
from pathlib import Path

import pytest

from chromaloop.config.aims import AIMS
from chromaloop.config.errors import InputError
from chromaloop.config.job import load_job
from chromaloop.config.scaffold import template
from chromaloop.config.station import load_station
from chromaloop.console.starting.questions import INSTRUMENTS, LINKS
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.press.modbus import ModbusPress
from chromaloop.workflows.machines import check_station
from tests.console.commands.running import COMMAND, call, chromaloop
from tests.firmware_bridge.press.rig import light_press


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def failures(folder):
    findings = check_station(Path(folder, "station.toml"), Path(folder, "job.toml"))
    return [finding.part for finding in findings if not finding.ok]


def texts(folder):
    return {path.name: path.read_text() for path in Path(folder).glob("*.*")}


@pytest.mark.parametrize("machine", ["press", "loom"])
def test_a_machine_and_a_folder_give_the_examples_and_ask_nothing(machine):
    assert "]: " not in chromaloop("init", machine, "new").stderr
    for name in ("station.toml", "job.toml"):
        assert Path("new", name).read_bytes() == template(machine, name)


def test_enter_alone_gives_a_manual_press_and_commands_that_work():
    told = call("init", input="\n" * 10).stderr
    press = load_station("press1/station.toml").press
    assert (press.is_manual, press.zones) == (True, 32)
    assert "chromaloop simulate manual press1/station.toml" in told
    check = next(line for line in told.splitlines() if line.startswith("  chromaloop check"))
    chromaloop(*shlex.split(check)[1:])


def test_wrong_answers_are_asked_again_and_options_give_the_same_files():
    typed = [
        *("pres", "Press", "none", "", "5", 'black, C, Warm "Red", K', "9", "1,35"),
        *("65", "2.5", "23", "3", "32,5 mm", "SWOP", "fogra 52", "0-255", "24", "asked"),
    ]
    told = call("init", input="\r\n".join(typed)).stderr
    assert told.count("That will not do") == 7
    assert "65 is above the maximum of 64" in told
    assert "unused_units: 4 (K)" in told
    options = shlex.split(
        "--manual --zones 23 --aim FOGRA52 --key-scale 255 --sweep-scale 24 --inks"
    )
    chromaloop("init", "press", "given", *options, 'K,C,Warm "Red",K', "--densities", "1.35")
    assert texts("asked") == texts("given")
    press, job = load_station("asked/station.toml").press, load_job("asked/job.toml")
    assert (press.inks, press.zones) == (("K", "C", 'Warm "Red"', "K"), 23)
    assert (press.zone_width_mm, press.key_scale, press.sweep_scale) == (32.5, 255, 24)
    assert (job.aim, job.unused_units, job.inks['Warm "Red"'].density) == ("FOGRA52", (4,), 1.35)
    assert "zones = 23                        # ink keys" in texts("asked")["station.toml"]
    assert "coverage_pct = [...]" in texts("asked")["job.toml"]


def test_no_input_names_the_options_and_writes_nothing(tmp_path):
    done = subprocess.run(
        [*COMMAND, "init"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30
    )
    assert (done.returncode, "--manual --instrument folder" in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("press new --zones 0", "--zones: 0 is below"),
        ("press new --inks Gold,Teal", "--densities: no ink would have a target"),
        ("press new --address nowhere", "--address: .*not a Modbus address"),
        ("press new --manual --address COM3", "--address: .*no use"),
        ("loom new --zones 8", "--zones: .*no use"),
        ("loom new --driver toika --shafts 12", "--shafts: .*multiple of 8"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        call("init", *options.split())
    assert not list(tmp_path.iterdir())


def test_every_size_of_manual_press_and_every_aim_passes_check():
    inks = ["K", "kcmy", "K,C,M,Y,K,C,M,Y", "K,C,M,Y,Gold", "Gold,Teal"]
    sizes = [(1, 10), (23, 32.5), (64, 200)]
    cases = zip(itertools.product(inks, sizes), itertools.cycle(AIMS))
    for number, ((names, (zones, mm)), aim) in enumerate(cases):
        options = "--inks", names, "--zones", zones, "--zone-width-mm", mm, "--aim", aim
        spots = ["--densities", "Gold=0.9,Teal=1,2"] if "Teal" in names else []
        chromaloop("init", "press", number, "--manual", *options, *spots)
        assert not failures(str(number))


@pytest.mark.parametrize("machine", ["press", "loom"])
def test_check_faults_only_the_unplugged_devices_of_every_link_and_instrument(
    machine, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))  # so that no spotread is found
    with ModbusPress(light_press()) if machine == "press" else SimulatedLoomPlc() as plc:
        size = ["--zones", plc.press.zones] if machine == "press" else []
        for link, instrument in itertools.product(LINKS[machine], INSTRUMENTS[machine]):
            urls = {"manual": None, "modbus": plc.url, "opcua": f"opc.{plc.url}"}
            address = urls.get(link, tmp_path / "no-loom")
            options = ["--driver", link, "--instrument", instrument, *size]
            options += ["--address", address] if address else []
            if instrument not in ("folder", "spotread"):
                options += ["--port", tmp_path / "no-instrument"]
            chromaloop("init", machine, link + instrument, *options)
            unplugged = ["instrument"] * (instrument != "folder")
            unplugged += [machine] * (
                link in ("seguin", "toika", "opcua")
            )  # the last is not pinned
            assert failures(link + instrument) == unplugged


def test_answers_beside_systemd_are_not_dropped_where_a_station_stands():
    written = json.loads(
        chromaloop("init", "loom", "new", "--manual", "--systemd", "--json").stdout
    )
    assert Path(written["systemd"]).exists()
    with pytest.raises(InputError, match=r"station\.toml: exists"):
        call("init", "loom", "new", "--driver", "toika", "--systemd")
