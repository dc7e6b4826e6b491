"""`chromaloop learn` and `chromaloop rollback`"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from chromaloop.console.options import StationFile
from chromaloop.console.output import JsonFlag, show_result

_UNSHOWN = {"newest_job"}  # a version's reason says it already


def learn(
    station: StationFile,
    as_json: JsonFlag = False,
    background: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Learn presets and ink models from the journal. A running station does so by itself."""
    from chromaloop.config.station import load_station
    from chromaloop.firmware_bridge.station.model_store import LearntModels
    from chromaloop.workflows.learning import presets as learning

    settings, said = load_station(station), []
    for line in learning.learn(settings):
        said.append(line)
        if not as_json:
            print(line, flush=True)
        if background and len(said) == 1 and sys.platform != "win32":
            os.nice(10)  # a preset waits for the first line alone
    if background:
        learning.fit_ahead(settings)
    if as_json:
        versions = [
            each.model_dump(exclude=_UNSHOWN) for each in LearntModels(settings.data_dir).versions()
        ]
        show_result("", {"said": said, "versions": versions}, as_json)


def background_command(station: Path) -> list[str]:
    # -P keeps a file in the working folder from standing in for a library.
    return [
        sys.executable,
        "-P",
        "-m",
        "chromaloop.console",
        "learn",
        str(station.resolve()),
        "--background",
    ]


def rollback(station: StationFile, as_json: JsonFlag = False) -> None:
    """Withdraw the newest learnt model. A job that is under way keeps the one that it has."""
    from chromaloop.config.station import load_station
    from chromaloop.firmware_bridge.station.model_store import LearntModels

    version = LearntModels(load_station(station).data_dir).roll_back()
    text = f"Version {version.number} is withdrawn. It said: {version.reason}"
    show_result(text, version.model_dump(exclude=_UNSHOWN), as_json)


COMMANDS = (learn, rollback)
