"""Ten simulated stations in one real Prometheus and one real Mosquitto, all on loopback.

    python -m benchmarks.plant [--latency]

Each station is `chromaloop run` in a process of its own. Prometheus has the example files, with
only the targets changed. `--latency` runs benchmarks.latency on a station that is being watched.
It needs `prometheus` and `mosquitto` on PATH, and Linux.
"""

import argparse
import re
import secrets
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import numpy as np

from benchmarks import latency
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from tests.console.commands.running import COMMAND, chromaloop, free_port
from tests.firmware_bridge.press.manual_rig import ManualRig
from tests.firmware_bridge.press.rig import Rigs, wait_for
from tests.mosquitto import Mosquitto

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
KINDS = ["linked"] * 6 + ["manual", "waiting", "loom", "loom"]
SCAN_EVERY_S, WATCHED_S = 7.5, 60  # 25 sheets at 12,000 an hour


@contextmanager
def process(*command: object, folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([*map(str, command)], cwd=folder, stderr=subprocess.DEVNULL) as running:
        try:
            yield running
        finally:
            running.terminate()


@contextmanager
def repeating(step: Callable[[], object], every_s: float) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(every_s):
            step()

    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def start_station(
    stack: ExitStack, kind: str, folder: Path, tables: str
) -> subprocess.Popen[bytes]:
    arguments = [] if kind == "waiting" else ["--job", "job.toml"]
    if kind == "loom":
        plc = stack.enter_context(SimulatedLoomPlc())
        chromaloop("init", "loom", folder, "--driver", "modbus", "--address", plc.url)
        station = f'name = "Loom"\n[loom]\ndriver = "modbus"\nurl = "{plc.url}"\n{tables}'
        (folder / "station.toml").write_text(station)
    else:
        folder.mkdir()
        if kind == "manual":
            rig = ManualRig(folder, station=tables)
        else:
            rig = stack.enter_context(Rigs(folder)).idle(station=tables)
            arguments += ["--mode", "auto"]
        printer = rig.press if kind == "manual" else rig.console

        def scan() -> None:
            rig.scanner.drop(rig.scans, printer.print_sheets(25)[-1], rig.bar)

        stack.enter_context(repeating(scan, SCAN_EVERY_S))
    return stack.enter_context(process(*COMMAND, "run", "station.toml", *arguments, folder=folder))


def start_prometheus(
    stack: ExitStack, folder: Path, ports: list[int]
) -> Callable[[str], list[float]]:
    """Gives a function that answers a query."""
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    settings, targets = folder / "prometheus.yml", [f"127.0.0.1:{port}" for port in ports]
    settings.write_text(re.sub("(?s)- targets:.*", f"- targets: {targets}", settings.read_text()))
    address = f"127.0.0.1:{free_port()}"
    options = f"--web.listen-address={address}", "--storage.tsdb.path=tsdb"
    stack.enter_context(process("prometheus", f"--config.file={settings}", *options, folder=folder))
    client = stack.enter_context(httpx.Client(base_url=f"http://{address}", trust_env=False))

    def query(text: str) -> list[float]:
        time.sleep(0.25)
        with suppress(httpx.HTTPError):  # it is still starting
            answer = client.get("/api/v1/query", params={"query": text}).raise_for_status()
            return [float(each["value"][1]) for each in answer.json()["data"]["result"]]
        return []

    return query


def cpu_s(station: subprocess.Popen[bytes]) -> float:
    return sum(map(int, Path(f"/proc/{station.pid}/stat").read_text().split()[13:15])) / 100


def plant(stack: ExitStack, folder: Path, broker: Mosquitto) -> None:
    (folder / "metrics-token.txt").write_text(secrets.token_urlsafe())
    heard, ports = broker.listener(), [free_port() for _ in KINDS]
    access = 'password_file = "password.txt"\nmetrics_token_file = "../metrics-token.txt"'
    stations = [
        start_station(
            stack, kind, folder / str(port), f"[web]\nport = {port}\n{access}\n{broker.table()}"
        )
        for kind, port in zip(KINDS, ports, strict=True)
    ]
    wait_for(lambda: len(heard.on("connection")) == len(KINDS), 120)
    query = start_prometheus(stack, folder, ports)
    wait_for(lambda: query("sum(chromaloop_loop_up)") == [len(KINDS)], 120)
    before_s = cpu_s(stations[0])
    time.sleep(WATCHED_S)
    share_pct = 100 * (cpu_s(stations[0]) - before_s) / WATCHED_S
    print(f"up throughout: {sum(query('min_over_time(chromaloop_loop_up[1m]) * up')):.0f}")
    print(f"topics: {len({message.topic.rpartition('/')[0] for message in heard.heard})}")
    series = query("scrape_samples_scraped")
    print(f"series: {sum(series):.0f}, from {min(series):.0f} to {max(series):.0f} a station")
    (median_s,) = query("quantile(0.5, quantile_over_time(0.5, scrape_duration_seconds[1m]))")
    (longest_s,) = query("max(max_over_time(scrape_duration_seconds[1m]))")
    print(f"a scrape: median {1000 * median_s:.0f} ms, longest {1000 * longest_s:.0f} ms")
    print(f"a linked press's station takes {share_pct:.1f} % of a core")
    firing = partial(query, 'ALERTS{alertstate="firing"}')
    print(f"alerts firing: {len(firing())}")

    killed_s = time.monotonic()
    stations[0].kill()
    wait_for(lambda: "offline" in heard.on("connection"))
    print(f"one station killed: offline after {time.monotonic() - killed_s:.2f} s")
    labels = f'alertname="ChromaloopStationDown",instance="127.0.0.1:{ports[0]}"'
    wait_for(lambda: query(f'ALERTS{{alertstate="firing",{labels}}}'), 180)
    print(f"its alert fires after {time.monotonic() - killed_s:.0f} s; {len(firing())} in all")


def watched_latency(broker: Mosquitto) -> None:
    for case in ("alone", "watched", "broker frozen", "broker dead"):
        port = free_port()
        tables = f"port = {port}\n" + broker.table() * (case != "alone")
        with ExitStack() as stack:
            folder, console = stack.enter_context(latency.running_station(tables))
            if case != "alone":
                client = stack.enter_context(httpx.Client(trust_env=False))
                scrape = partial(client.get, f"http://127.0.0.1:{port}/metrics")
                stack.enter_context(repeating(scrape, 1))
            {"broker frozen": broker.freeze, "broker dead": broker.kill}.get(case, list)()
            median_ms, p99_ms = np.percentile(latency.measure(folder, console), [50, 99])
        print(f"{case}: scan to read-back, median {median_ms:.1f} ms, p99 {p99_ms:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plant")
    parser.add_argument("--latency", action="store_true", help="of a station that is watched")
    is_latency = parser.parse_args().latency
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Mosquitto(folder))
        if is_latency:
            watched_latency(broker)
        else:
            plant(stack, folder, broker)


if __name__ == "__main__":
    main()
