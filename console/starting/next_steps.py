"""The commands to type after `init`, with hardware and without."""

import os
import shlex
import subprocess
from pathlib import Path

from chromaloop.config.scaffold import EXAMPLES, Answers
from chromaloop.console.starting.questions import SIMULATED_PLCS

_SIMULATED = (
    "",
    *SIMULATED_PLCS.values(),
    EXAMPLES["loom"].port,
    *(e.address for e in EXAMPLES.values()),
)


def next_steps(answers: Answers, folder: Path) -> str:
    station = folder / "station.toml"
    files = (station, "--job", folder / "job.toml")
    pinning = [_command("certificates", station)] * (answers.driver == "opcua")
    lines = [
        *_notes(answers, folder),
        f"At the {answers.machine}, type:",
        *pinning,
        _command("check", *files),
    ]
    if answers.machine == "press" and answers.driver != "manual":
        lines.append(_command("commission", *files))
    lines.append(_command("run", *files))
    if simulator := _simulator(answers):
        lines += [
            "With no hardware, type each of these in a terminal of its own:",
            _command("simulate", simulator, station),
            *pinning,
            _command("run", *files),
        ]
    else:
        manual = ["--manual"] if answers.driver == "manual" else []
        lines += [
            "No simulator plays this set-up. To practise with no hardware, type:",
            _command("init", answers.machine, folder / "practice", *manual),
        ]
    return "\n".join(lines)


def _notes(answers: Answers, folder: Path) -> list[str]:
    if answers.machine == "loom":
        notes = ["The yarns and the job's target are examples. Replace them with your own."]
    else:
        notes = ["If your colour bar is not each solid and then paper in every zone, give [bar]."]
    if answers.unused_units:
        units = ", ".join(f"{unit} ({answers.inks[unit - 1]})" for unit in answers.unused_units)
        notes.append(
            f"The job lists these in unused_units: {units}. To control a spot ink, give its lab "
            "or density. If a repeated ink prints the back, give back_units and side. "
            "For a double hit, give it double_hit = true."
        )
    if answers.driver == "opcua":
        notes.append("Nothing connects until you add the line that `certificates` gives you.")
    if answers.instrument == "xrite528":
        notes.append("The 528 gives only densities, so give each ink a density in the job.")
    if answers.instrument == "folder":
        notes.append(f"Have the instrument's software save its files in {folder / 'scans'}.")
    return notes


def _simulator(answers: Answers) -> str | None:
    """Names the `simulate` command that plays this station's devices, if there is one."""
    if answers.address not in _SIMULATED or answers.port not in _SIMULATED:
        return None
    if answers.machine == "loom":
        return "loom"
    return answers.driver if answers.instrument == "folder" else None


def _command(*words: object) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return "  " + join(["chromaloop", *map(str, words)])
