"""What a press station takes up from its last run, and what from its files."""

import signal
import subprocess
from pathlib import Path

import pytest

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.journal import FILE_NAME
from chromaloop.simulators.press.builtin_inks import builtin_inks
from tests.console.test_station_commands import COMMAND, call
from tests.firmware_bridge.rig import light_press, wait_for


def test_a_restart_obeys_an_edited_job_file_and_outlives_a_lost_one(rigs):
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


def end_commissioning(rig, number):
    """While its key is away."""
    command = [*COMMAND, "commission", rig.station_file, "--yes"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        assert rig.console.await_heartbeat(30)
        rig.scanner.drop(rig.scans, rig.console.print_sheets(75)[-1], rig.bar)
        wait_for(lambda: rig.console.key_writes)
        process.send_signal(number)
        process.wait(20)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_wiring_test_puts_its_key_back_when_it_is_ended(rigs, number):
    rig = rigs.idle(light_press(builtin_inks("K")))
    before = rig.keys_pct
    end_commissioning(rig, number)
    assert rig.keys_pct == pytest.approx(before, abs=0.051)
    with rig.running("advise"):
        assert not rig.view.latched


def test_a_key_left_by_a_killed_wiring_test_is_an_alarm_until_a_mode_is_chosen(rigs):
    rig = rigs.idle(light_press(builtin_inks("K")))
    before = rig.keys_pct
    end_commissioning(rig, signal.SIGKILL)
    zone = abs(rig.keys_pct - before).argmax()
    advice = f"Put key {zone + 1} of unit 1 back to {before[0, zone]:.1f} %"
    with rig.running("advise"):
        assert advice in rig.view.latched
        rig.command("job", job="Job")
    for _ in range(2):
        with rig.running("advise"):
            assert advice in rig.view.latched
    with rig.running("advise"):
        rig.command("mode", mode="advise")
    with rig.running("advise"):
        assert not rig.view.latched


def test_a_damaged_record_is_named(rigs):
    rig = rigs.idle()
    with rig.running():
        pass
    path = rig.folder / "data" / FILE_NAME
    path.write_bytes(path.read_bytes().replace(b'"key_step_pct"', b'"kdy_step_pct"'))
    with pytest.raises(InputError, match="entry 1 is damaged"), rig.running():
        pass
    with pytest.raises(InputError, match="entry 1 is damaged"):
        call("replay", rig.station_file)
