"""The simulated crew and weaver, beside real stations."""

import re
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.config.job import load_job
from chromaloop.config.loom import load_loom_job, load_loom_station
from chromaloop.config.station import load_station
from chromaloop.console.running import in_background
from chromaloop.console.simulation.press_crew import ManualCrew, PressCrew
from chromaloop.console.simulation.weaver import Weaver
from chromaloop.firmware_bridge.loom.assembly import open_loom_station
from chromaloop.firmware_bridge.press.assembly import open_station
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.press.modbus import ModbusPress
from chromaloop.workflows.operating import press_view, send
from tests.console.commands.running import run, simulating
from tests.drivers.wire import needs_pty

COVERAGE_PCT = [12, 30, 28, 5]
NEXT_JOB = f"""
name = "Next"
aim = "FOGRA51"
units = ["K", "C", "M", "Orange"]
[inks]
C.coverage_pct = {COVERAGE_PCT}
Orange.density = 1.2
"""


def edit(path, old, new):
    path.write_text(re.sub(old, new, path.read_text(), count=1))


def until(condition, step=lambda: None):
    end_s = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < end_s
        step()
        time.sleep(0.01)


@contextmanager
def crewed(folder, *, manual):
    run("init", "press", folder, *["--manual"] * manual)
    (folder / "next.toml").write_text(NEXT_JOB)
    press = SimulatedPress(builtin_inks(), np.full((4, 4), 20.0))
    press.make_ready()
    with ExitStack() as stack:
        if not manual:
            url = stack.enter_context(ModbusPress(press)).url
            edit(folder / "station.toml", "tcp://127.0.0.1:5020", url)
        station = load_station(folder / "station.toml")
        loop = stack.enter_context(open_station(station, load_job(folder / "job.toml")))
        stack.enter_context(in_background(loop))
        assert loop._feed.ready.wait(10)
        crew = ManualCrew if manual else PressCrew
        yield press, crew(station, press, builtin_inks, folder / "scans", 0), station.data_dir


def test_the_hands_make_only_what_is_confirmed(tmp_path):
    with crewed(tmp_path, manual=True) as (press, crew, data):

        def scanned(sheet):
            until(lambda: press_view(data).scan_number == sheet, lambda: crew.work(0))

        scanned(75)
        keys = press.ducts.setpoints_pct.copy()
        for _ in range(3):
            crew.work(0)
        assert press.impression == 75
        send(data, action="reject")
        scanned(150)
        assert (press.ducts.setpoints_pct == keys).all()

        send(data, action="approve", moves=[{"ink": "cyan", "zones": [1, 2], "by_pct": 4}])
        scanned(150 + press_view(data).pull_in_sheets)
        keys[1, 1:3] += 4
        assert press.ducts.setpoints_pct == pytest.approx(keys)

        send(data, action="job", job="Next")
        send(data, action="preset")
        preset = crew.follow().preset[1]
        assert press.impression == 0
        send(data, action="approve")
        crew.follow()
        assert press.ducts.setpoints_pct[1].tolist() == preset.keys_pct
        assert press.ducts.sweep_setpoints_pct[1] == preset.sweep_pct


@pytest.mark.parametrize("manual", [True, False])
def test_a_sheet_dries_and_plates_change_on_inked_rollers(tmp_path, manual):
    with crewed(tmp_path, manual=manual) as (press, crew, data):

        def pull():
            crew.scan(press.print_sheets(50)[-1])
            until(lambda: press_view(data).scan_number == press.impression)

        crew.follow()
        pull()
        send(data, action="dry", sheet=50)
        until(lambda: crew.follow().awaited_dry is None)
        black, *_, yellow = press_view(data).last_scan.inks
        assert 0.12 > black.dry_back > 0.03 > yellow.dry_back >= 0

        film, keys, black_plate = press.film_um, press.ducts.setpoints_pct.copy(), [20] * 4
        send(data, action="job", job="Next")
        crew.follow()
        assert press.coverage_pct[1].tolist() == COVERAGE_PCT
        assert press.coverage_pct[0].tolist() != black_plate
        assert press.film_um == pytest.approx(film, rel=0.05)
        assert (press.ducts.setpoints_pct == keys).all()

        def scan_again():  # the folder takes a moment to reopen, and sets aside what it finds
            crew.scan(press.print_sheets(10)[-1])
            time.sleep(0.05)

        until(lambda: press_view(data).last_scan, scan_again)
        assert [ink.ink for ink in press_view(data).last_scan.inks] == ["K", "C", "M", "Orange"]


def test_a_plc_weaves_what_it_was_sent_and_not_the_plan(tmp_path):
    run("init", "loom", tmp_path)
    with SimulatedLoomPlc() as plc:
        loom = f'driver = "modbus"\nurl = "{plc.url}"\n'
        edit(tmp_path / "station.toml", 'driver = "seguin".*\n.*\n.*\n', loom)
        station = load_loom_station(tmp_path / "station.toml")
        weaver = Weaver(station, plc)
        assert weaver.new_cloth() is None
        with (
            open_loom_station(station, load_loom_job(tmp_path / "job.toml")) as loop,
            in_background(loop),
        ):
            name, sky = weaver.new_cloth()
            assert name == "sky on ecru, plain, 22 picks per cm"
            send(station.data_dir, action="weft", name="navy")
            send(station.data_dir, action="density", picks_per_cm=25)
            assert weaver.new_cloth() is None
            send(station.data_dir, action="send")
            name, navy = weaver.new_cloth()
    assert name == "navy on ecru, plain, 25 picks per cm"
    assert spectra_to_lab(sky, "D65", 10)[0] == pytest.approx((69.42, -2.70, -9.82), abs=0.05)
    assert spectra_to_lab(navy, "D65", 10)[0, 0] < 60


@needs_pty
@pytest.mark.parametrize("driver", ["cm700d", "folder"])
def test_the_joined_instrument_reads_a_manual_looms_cloth(tmp_path, driver):
    run("init", "loom", tmp_path)
    path = tmp_path / "station.toml"
    edit(path, 'driver = "seguin".*\n.*\n', 'driver = "manual"\n')
    place = 'path = "scans"' if driver == "folder" else f'port = "{tmp_path / "tty"}"'
    edit(path, 'driver = "cm700d".*\n.*\n.*\n', f'driver = "{driver}"\n{place}\n')
    with (
        simulating("loom", path) as (_, log),
        open_loom_station(load_loom_station(path), load_loom_job(tmp_path / "job.toml")) as loop,
        in_background(loop),
    ):
        run("loom", "density", path, 25)
        assert any(b"25 picks" in line for line in log)
        run("loom", "confirm", path)
        assert run("loom", "cloth", path)["decision"]["grade"]["difference"] < 0.1


@pytest.mark.parametrize(
    ("machine", "command", "remedy"),
    [
        ("press", ["manual"], "simulate modbus"),
        ("press", ["modbus", "--zones", 8], "Leave out --zones"),
        ("loom", ["manual"], "a press is needed"),
    ],
)
def test_a_station_that_does_not_suit_is_explained(tmp_path, machine, command, remedy):
    run("init", machine, tmp_path)
    with pytest.raises(InputError, match=remedy):
        run("simulate", *command, tmp_path / "station.toml")
