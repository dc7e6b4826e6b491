"""`chromaloop run`"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chromaloop.console.commands.learn import background_command
from chromaloop.console.options import JobFile, StationFile
from chromaloop.console.output import tell
from chromaloop.firmware_bridge.engagement import Mode

if TYPE_CHECKING:
    from chromaloop.config.loom import LoomStation
    from chromaloop.config.station import Station
    from chromaloop.console.lobby import Lobby
    from chromaloop.firmware_bridge.loom.loop import LoomLoop
    from chromaloop.firmware_bridge.press.loop import PressLoop

_MODE_HELP = "advise moves nothing; approve waits for an operator; auto moves a press's keys."
_UNATTENDED_HELP = "If no job can be started, say why and wait for one, rather than exit."

_Say = Callable[[str], None]


def run(
    station: StationFile,
    job: JobFile = None,
    mode: Annotated[Mode, typer.Option(case_sensitive=False, help=_MODE_HELP)] = "advise",
    unattended: Annotated[bool, typer.Option("--unattended", help=_UNATTENDED_HELP)] = False,
) -> None:
    """Run the station. Without --job, it takes up the last job where that stood."""
    from chromaloop.console.running import StopSignals

    with StopSignals() as signals, ExitStack() as stack:
        from chromaloop.config.loom import LoomStation, load_any_station
        from chromaloop.console.lobby import Lobby
        from chromaloop.console.log import Log
        from chromaloop.firmware_bridge.supervisor import notify_ready, notify_stopping

        settings, say = load_any_station(station), stack.enter_context(Log()).add
        how = "" if isinstance(settings, LoomStation) else f" in {mode} mode"
        start: Callable[[Path | None], LoomLoop | PressLoop]
        with Lobby(settings, signals, say) as lobby:
            if isinstance(settings, LoomStation):
                start = partial(_start_loom, stack, settings, mode, say)
            else:
                from chromaloop.firmware_bridge.press.hot_folder import watching

                lobby.job_faults = stack.enter_context(watching(settings, say))
                start = partial(_start_press, stack, settings, mode, say, lobby)
            loop = lobby.await_start(start, job) if unattended else start(job)
        greeting = f"{settings.name} is running{how}. Ctrl-C stops it, and moves nothing."
        if settings.web.enabled:
            from chromaloop.console.web.server import serving

            url = stack.enter_context(serving(loop, settings, job_folder=job and job.parent))
            greeting += f"\nThe operator's page is at {url}"
        tell(greeting)
        notify_ready(f"{settings.name} is running.")
        signals.run(loop)
        notify_stopping()


def _start_loom(
    stack: ExitStack, station: "LoomStation", mode: Mode, say: _Say, job: Path | None
) -> "LoomLoop":
    from chromaloop.config.loom import load_loom_job
    from chromaloop.firmware_bridge.loom.station import open_loom_station

    order = load_loom_job(job) if job else None
    return stack.enter_context(open_loom_station(station, order, mode, lambda d: say(d.reason)))


def _start_press(
    stack: ExitStack, station: "Station", mode: Mode, say: _Say, lobby: "Lobby", job: Path | None
) -> "PressLoop":
    from chromaloop.config.job import load_job
    from chromaloop.console.running import trigger_on_enter
    from chromaloop.console.zone_view import narrator
    from chromaloop.firmware_bridge.press.station import open_station

    opening = open_station(
        station,
        load_job(job) if job else None,
        mode,
        narrator(say),
        await_press=lobby.await_press,
        learn_command=background_command(station.path),
    )
    loop = stack.enter_context(opening)
    loop.job_faults = lobby.job_faults
    trigger_on_enter(loop)
    return loop
