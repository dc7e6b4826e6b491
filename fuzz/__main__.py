"""Runs one target. Exits with an error if it finds anything, and keeps the inputs that show it."""

import argparse
import os
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["chromaloop"]):
    from chromaloop.config.errors import InputError
    from chromaloop.drivers.errors import DeviceError
    from fuzz import devices, files

TARGETS = files.TARGETS | devices.TARGETS
HANG_S, MEMORY_MB = 10, 1500

_NUMBER = re.compile(rb"-?\d+(?:\.\d+)?")
_AWKWARD = [
    *"nan inf -inf 1e999 1e308 -1e308 1e-320 0 -1 0.5 1,5 1_0 ² ٣ 65536 4294967296".split(),  # noqa: SIM905
    *("", "9" * 25, "9" * 400, "9" * 5000, "\0", "true", "[]", "{}", '""', '"\\u0000"', "()"),
]


def mutate(seeds: list[bytes], data: bytes, max_size: int, random_seed: int) -> bytes:
    """Changes to single bytes seldom make an awkward number or move a whole line."""
    chance = random.Random(random_seed)
    kind = chance.random()
    if kind < 0.25:
        data = chance.choice(seeds)  # most of the corpus is refused before its numbers are used
    if kind < 0.35 and (numbers := list(_NUMBER.finditer(data))):
        start, end = chance.choice(numbers).span()
        data = data[:start] + chance.choice(_AWKWARD).encode() + data[end:]
    elif kind < 0.5 and (lines := data.splitlines(keepends=True)):
        at = chance.randrange(len(lines))
        lines[at : at + chance.randrange(2)] = chance.choices(lines, k=chance.randrange(2))
        data = b"".join(lines)
    else:
        data = atheris.Mutate(data, max_size)
    return data[:max_size]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time")
    parser.add_argument("--folder", type=Path, help="keeps the corpus between runs, and findings")
    arguments = parser.parse_args()
    folder = (arguments.folder or Path(tempfile.mkdtemp(prefix="fuzz-"))) / arguments.target
    corpus, scratch = folder / "corpus", folder / "scratch"
    for each in (corpus, scratch):
        each.mkdir(parents=True, exist_ok=True)

    warnings.simplefilter("ignore")
    make_seeds, parse = TARGETS[arguments.target]
    seeds = list(make_seeds(scratch))
    for number, seed in enumerate(seeds):
        parse(seed, scratch)  # a seed that is refused would reach little
        (corpus / f"seed-{number}").write_bytes(seed)

    found: set[str] = set()
    executions, started_s = 0, time.process_time()

    def execute(data: bytes) -> None:
        nonlocal executions
        executions += 1
        try:
            parse(data, scratch)
        except (InputError, DeviceError):
            pass
        except BaseException as error:  # a panic in a Rust library is no Exception
            if isinstance(error, KeyboardInterrupt | SystemExit):
                raise
            last = traceback.extract_tb(error.__traceback__)[-1]
            name = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
            if name not in found:
                found.add(name)
                (folder / name).write_bytes(data)
                print(f"Finding: {folder / name}\n{traceback.format_exc()}", flush=True)
        if (spent_s := time.process_time() - started_s) > arguments.seconds:
            summary = f"{executions} executions in {spent_s:.0f} s, {len(found)} findings"
            print(f"{arguments.target}: {summary}", flush=True)
            os._exit(bool(found))  # libFuzzer never returns, and its own limit is in wall time

    limits = [f"-timeout={HANG_S}", f"-rss_limit_mb={MEMORY_MB}", "-max_len=16384"]
    flags = [*limits, f"-artifact_prefix={folder}/", str(corpus)]
    atheris.Setup([sys.argv[0], *flags], execute, custom_mutator=partial(mutate, seeds))
    atheris.Fuzz()


main()
