"""`summary` on one long job that has no tally yet, and on months of tallied jobs."""

from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.commands.timing import SEED, Rows, command
from chromaloop.firmware_bridge.press.tallies import TALLIES
from chromaloop.firmware_bridge.station.journal.entries import Span
from chromaloop.firmware_bridge.station.journal.opening import open_journal

_RUNNING_SCANS, _JOBS, _SCANS_A_JOB, _JOB_S = 1_000, 2_000, 100, 4_500


def measure(folder: Path, scale: int) -> Rows:
    (running := folder / "running").mkdir()
    report.make(running, _RUNNING_SCANS * scale)
    yield f"summary, {_RUNNING_SCANS:,} scans with no tally", command(running, "summary .")
    make(folder, _JOBS * scale)
    for options in ("", " --json", " --out jobs.csv", " --out jobs.html"):
        name = f"summary{options}, {_JOBS:,} jobs of {_SCANS_A_JOB} scans"
        yield name, command(folder, f"summary .{options}")


def make(folder: Path, jobs: int) -> None:
    """Copies of one job's tally, with random figures, as they stand once their runs are removed."""
    report.make(folder, report.DECIDED)
    rng = np.random.default_rng(SEED)
    with open_journal(folder / "data", writable=True) as journal:
        (real,) = TALLIES.read(journal)
        for number in range(-jobs, 0):
            began_s = int(real.began_s) + number * _JOB_S
            scans = np.arange(1, _SCANS_A_JOB + 1)
            first = round(rng.lognormal(2.5 - 0.3 * number / jobs, 0.4))
            side = {
                "sheets": (scans * report.SHEETS_A_SCAN).tolist(),
                "scanned_s": (began_s + 40 * scans).tolist(),
                "in_colour": ((scans >= first) & (rng.random(len(scans)) < 0.93)).tolist(),
                "counts_to_colour": [0, first * report.SHEETS_A_SCAN],
            }
            own = {
                "span": Span(number, number + 1),
                "began_s": began_s,
                "ended_s": began_s + _JOB_S,
                "job": f"Job {jobs + number}",
                "paper": f"Paper {rng.integers(5)}",
                "overrides_s": [began_s + 600] * rng.poisson(1),
                "alarms_s": [began_s + 900] * rng.poisson(0.1),
                "sides": [real.sides[0].model_copy(update=side)],
            }
            journal.keep_tally(number, own["job"], real.model_copy(update=own).model_dump_json())
