"""Real `chromaloop` processes that start at once: each is forked from one that has imported all.

A process can be told to kill itself at one of its steps. Those lie before, inside and after each
journal commit, and before and after each write that moves a machine or saves a file.
"""

import json
import mmap
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

from chromaloop.config.errors import InputError
from chromaloop.drivers.errors import DeviceError
from chromaloop.firmware_bridge.station import remote
from tests.firmware_bridge.press.rig import wait_for

ROOT = Path(__file__).parents[3]
_IMPORTED = (
    "console.cli",
    "console.running",
    "console.terminal.press_view",
    "drivers.instruments.folder",
    "workflows.backup",
    "firmware_bridge.loom.assembly",
    "firmware_bridge.press.jobs.hot_folder",
    "firmware_bridge.press.assembly",
)
_WRITES = (
    ("chromaloop.firmware_bridge.station.journal.entries", "Journal.append"),
    ("chromaloop.firmware_bridge.station.journal.entries", "Journal.remove_oldest"),
    ("chromaloop.drivers.machines.modbus.press", "ModbusPress.write_setpoints_pct"),
    ("chromaloop.drivers.machines.modbus.press", "ModbusPress.write_sweep_pct"),
    ("chromaloop.drivers.machines.modbus.loom", "ModbusLoom.write_settings"),
    ("chromaloop.drivers.machines.seguin", "Seguin.send_lift"),
    ("os", "fsync"),
    ("pathlib", "Path.replace"),
)


class Forks:
    """One process at a time."""

    def __init__(self, parent):
        self._parent, self.pid = parent, None

    def start(self, *arguments, step=0, delay_s=0.0, after=None):
        """It dies `delay_s` after this step, counted from the first entry of the kind `after`."""
        order = [list(map(str, arguments)), step, delay_s, after]
        print(json.dumps(order), file=self._parent.stdin, flush=True)
        self.pid = int(self._parent.stdout.readline())

    def run_station(self, station, *arguments, **death):
        """Returns its first view."""
        left_behind = _address(station)
        self.start("run", station, *arguments, **death)
        wait_for(lambda: _address(station) != left_behind, 30)
        return wait_for(lambda: ask(station), 30)["view"]

    def wait(self):
        """Its exit code, and how many steps it took."""
        print(file=self._parent.stdin, flush=True)
        self.pid = None
        return json.loads(self._parent.stdout.readline())

    def kill(self, number=signal.SIGKILL):
        os.kill(self.pid, number)  # it is not reaped before `wait`, so the id is still its own
        return self.wait()

    def is_dead(self):
        return Path(f"/proc/{self.pid}/stat").read_text().rpartition(") ")[2][0] == "Z"


def _address(station):
    with suppress(FileNotFoundError):
        return (station.parent / "data" / "station.json").read_bytes()
    return None


def ask(station, action=None, **fields):
    """The reply of a press or loom station; None if there is none."""
    request = {"command": action and {"action": action, **fields}}
    with suppress(InputError, DeviceError):
        return json.loads(remote.ask(station.parent / "data", json.dumps(request)))
    return None


@contextmanager
def forking():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", __name__], cwd=ROOT, **pipes) as parent:
        yield Forks(parent)


class _Fuse:
    def __init__(self):
        self.count = memoryview(mmap.mmap(-1, 8)).cast("q")  # shared with the forks
        self.fatal, self.delay_s, self.after = 0, 0.0, None

    def step(self):
        if self.after:
            return
        self.count[0] += 1
        if self.count[0] == self.fatal and self.delay_s:
            threading.Thread(target=self._blow).start()
        elif self.count[0] == self.fatal:
            self._blow()

    def _blow(self):
        if self.delay_s:
            time.sleep(self.delay_s)
        os.kill(os.getpid(), signal.SIGKILL)

    def around(self, write):
        def stepping(*arguments, **options):
            if write.__name__ == "append" and any(e.kind == self.after for e in arguments[1]):
                self.after = None
            self.step()
            result = write(*arguments, **options)
            self.step()
            return result

        return stepping

    def inside_commits(self, connect):
        def connecting(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(lambda sql: "COMMIT" in sql and self.step())
            return connection

        return connecting


def _serve():
    for name in _IMPORTED:
        import_module(f"chromaloop.{name}")
    import_module("numpy.ma")  # which a median loads
    import_module("chromaloop.inference.ink.runtime").InkLaw()
    fuse = _Fuse()
    for module, name in _WRITES:
        owner, _, name = name.rpartition(".")
        owner = getattr(import_module(module), owner) if owner else import_module(module)
        setattr(owner, name, fuse.around(getattr(owner, name)))
    sqlite3.connect = fuse.inside_commits(sqlite3.connect)
    command = import_module("typer.main").get_command(import_module("chromaloop.console.cli").app)
    import_module("gc").freeze()
    for line in sys.stdin:
        arguments, fuse.fatal, fuse.delay_s, fuse.after = json.loads(line)
        fuse.count[0] = 0
        if not (pid := os.fork()):
            _become(command, arguments)
        print(pid, flush=True)
        if not sys.stdin.readline():
            os.kill(pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        print(json.dumps([code, fuse.count[0]]), flush=True)


def _become(command, arguments):
    nowhere, code = os.open(os.devnull, os.O_RDWR), 1
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    try:
        code = command(arguments, standalone_mode=False) or 0
    except InputError as error:
        code = 2
        print(error, file=sys.stderr)
    except BaseException:  # noqa: BLE001 - a fork must never return into its parent's loop
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(code)


if __name__ == "__main__":
    _serve()
