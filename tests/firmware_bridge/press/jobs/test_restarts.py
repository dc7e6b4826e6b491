"""What a press station takes up from its last run, and what from its files."""

import signal
import subprocess
import time
from pathlib import Path

import pytest

from chromaloop.config.errors import InputError
from chromaloop.config.station import load_station
from chromaloop.drivers.files.prepress.read import read_forms
from chromaloop.firmware_bridge.press.jobs.form_jobs import make_job
from chromaloop.simulators.press.builtin_inks import builtin_inks
from tests.console.commands.running import COMMAND, call
from tests.drivers.files.prepress.making import jdf
from tests.firmware_bridge.press.rig import light_press, printing, wait_for


def test_a_restart_loads_an_edited_job_file_and_survives_a_lost_one(rigs):
    rig = rigs.idle(coverage=False)
    with rig.running():
        assert len(rig.view.inks) == 4
    rig.job_file.write_text(f"unused_units = [4]\n{rig.job_file.read_text()}")
    for then in (lambda path: path.write_text('name = "Next"'), Path.unlink, Path.touch):
        with rig.running(job=False):
            assert (rig.view.job, list(rig.view.inks)) == ("Job", [0, 1, 2])
        then(rig.job_file)
    with pytest.raises(InputError, match=r"job\.toml"), rig.running(job=False):
        pass


def test_a_restart_leaves_the_hot_folders_newer_form_until_it_is_chosen(rigs):
    rig = rigs.idle()
    station, source = load_station(rig.station_file), rig.folder / "flyer.jdf"

    def arrive(share):
        source.write_text(jdf({("A", "Front"): dict.fromkeys(rig.names, (share,) * 12)}))
        [form] = read_forms(source, station.prepress)
        make_job(station, {"aim": "FOGRA51", "prepress": {}}, source, [form], rig.folder)

    arrive(0.2)
    [rig.job_file] = rig.folder.glob("flyer*.toml")
    with rig.running():
        rig.command("lock", ink="K")
    arrive(0.4)
    with rig.running(job=False):
        assert (rig.loop.setup.units[0].coverage_pct[0], len(rig.view.locks[0])) == (20, 12)
    with rig.running():
        assert (rig.loop.setup.units[0].coverage_pct[0], len(rig.view.locks[0])) == (40, 12)


def end_commissioning(rig, number):
    """While its key is away."""
    command = [*COMMAND, "commission", rig.station_file, "--yes"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        assert rig.console.await_heartbeat(30)
        rig.scanner.drop(rig.scans, rig.console.print_sheets(75)[-1], rig.bar)
        wait_for(lambda: rig.console.key_writes)
        for _ in range(20):  # as a lost terminal does, it comes again during the unwinding
            process.send_signal(number)
            time.sleep(0.0002)
        process.wait(20)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_wiring_test_puts_its_key_back_when_it_is_ended(rigs, number):
    rig = rigs.idle(light_press(builtin_inks("K")))
    before = rig.keys_pct
    end_commissioning(rig, number)
    assert rig.keys_pct == pytest.approx(before, abs=0.051)
    with rig.running(None):
        assert not rig.view.latched


def test_a_key_left_by_a_killed_wiring_test_is_an_alarm_until_a_mode_is_chosen(rigs):
    rig = rigs.idle(light_press(builtin_inks("K")))
    before = rig.keys_pct
    end_commissioning(rig, signal.SIGKILL)
    zone = abs(rig.keys_pct - before).argmax()
    with printing(rig):
        call("commission", rig.station_file, input="n\n")
    advice = f"Put key {zone + 1} of unit 1 back to {before[0, zone]:.1f} %"
    with rig.running(None):
        assert advice in rig.view.latched
        rig.command("job", job="Job")
    for _ in range(2):
        with rig.running(None):
            assert advice in rig.view.latched
    with rig.running(None):
        rig.command("mode", mode="advise")
    with rig.running(None):
        assert not rig.view.latched
