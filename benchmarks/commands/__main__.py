"""Every command, API route and Python entry point, on an input and on one ten times as large.

    python -m benchmarks.commands [PART ...]

All inputs are simulated. A command is timed once, as a whole process. Each cell has CPU seconds
and, in brackets, seconds by the clock, which count only on an idle machine. Linux only.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.commands import grading, learning, loom, press, starting, summary, tables

PARTS = {
    "quick": starting.quick,
    "demos": starting.demos,
    "files": tables.files,
    "models": tables.models,
    "python": tables.python,
    "compare": tables.compare,
    "grade": grading.measure,
    "press": press.measure,
    "learn": learning.measure,
    "loom": loom.measure,
    "summary": summary.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for part in parser.parse_args().parts or PARTS:
        rows: dict[str, list[str]] = {}
        for scale in (1,) if part in ("quick", "demos") else (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                for name, taken in PARTS[part](Path(folder), scale):
                    rows.setdefault(name, []).append(f"{taken.cpu_s:9.3f} ({taken.wall_s:7.3f})")
        for name, cells in rows.items():
            print(f"{name:52}", *cells, flush=True)


if __name__ == "__main__":
    main()
