"""Clocks for a command, a call, a request and a process that goes on running."""

import os
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

SEED = 4127
CHROMALOOP = (sys.executable, "-m", "chromaloop.console")
# An installed copy has its bytecode.
_ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
_REQUESTS = 50


class Taken(NamedTuple):
    cpu_s: float
    wall_s: float


Rows = Iterator[tuple[str, Taken]]


def call(work: Callable, *arguments: object, **keywords: object) -> Taken:
    """With the children that it waits for."""
    cpu_s, wall_s = _cpu_s(), time.perf_counter()
    work(*arguments, **keywords)
    return Taken(_cpu_s() - cpu_s, time.perf_counter() - wall_s)


def process(folder: Path, *words: str, typed: str = "") -> Taken:
    def run() -> None:
        done = subprocess.run(
            words, cwd=folder, env=_ENVIRONMENT, input=typed, capture_output=True, text=True
        )
        # 1 is a station's considered refusal, as when no proposal is waiting.
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            raise RuntimeError(f"{words}: {done.stderr}")

    return call(run)


def command(folder: Path, line: str, typed: str = "") -> Taken:
    return process(folder, *CHROMALOOP, *line.split(), typed=typed)


class Running:
    def __init__(self, child: subprocess.Popen, began_s: float) -> None:
        self._child, self._began_s = child, began_s

    def so_far(self) -> Taken:
        """With the children that have ended."""
        fields = Path(f"/proc/{self._child.pid}/stat").read_text().rpartition(")")[2].split()
        cpu_s = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return Taken(cpu_s, time.perf_counter() - self._began_s)

    def await_children(self) -> None:
        """Waits until it has had no process of its own for a second."""
        children, alone_s = ["pgrep", "--parent", str(self._child.pid)], 0.0
        while alone_s < 1:
            time.sleep(0.2)
            alone_s = 0 if subprocess.run(children, capture_output=True).stdout else alone_s + 0.2

    def line_with(self, text: str) -> str:
        said = []
        for line in self._child.stdout:
            if text in line:
                return line
            said.append(line)
        raise RuntimeError(f"It ended without saying {text!r}: {''.join(said)}")

    def page(self) -> httpx.Client:
        return httpx.Client(
            base_url=self.line_with("page is at").split()[-1], trust_env=False, timeout=60
        )

    def route(self, page: httpx.Client, path: str, fields: dict | None = None) -> Taken:
        """The server's mean for one request, with whatever else it does meanwhile."""
        token = {"X-CSRF-Token": page.get("/api/session").json()["csrf"]}
        before = self.so_far()
        for _ in range(_REQUESTS):
            answer = page.request("POST" if fields else "GET", path, json=fields, headers=token)
            answer.raise_for_status()
        return Taken(*((b - a) / _REQUESTS for a, b in zip(before, self.so_far(), strict=True)))


@contextmanager
def running(folder: Path, line: str, **environment: str) -> Iterator[Running]:
    began_s = time.perf_counter()
    with subprocess.Popen(
        [*CHROMALOOP, *line.split()],
        cwd=folder,
        env=_ENVIRONMENT | {"TMPDIR": str(folder)} | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as child:
        try:
            yield Running(child, began_s)
        finally:
            child.terminate()
            child.communicate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _cpu_s() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
