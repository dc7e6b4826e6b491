"""`chromaloop run`"""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from chromaloop.console.commands.learn import background_command
from chromaloop.console.options import JobFile, StationFile
from chromaloop.firmware_bridge.engagement import Mode

if TYPE_CHECKING:
    from chromaloop.firmware_bridge.loom.loop import LoomLoop
    from chromaloop.firmware_bridge.press.loop import PressLoop

_MODE_HELP = "advise moves nothing; approve waits for an operator; auto moves a press's keys."


def run(
    station: StationFile,
    job: JobFile = None,
    mode: Annotated[Mode, typer.Option(case_sensitive=False, help=_MODE_HELP)] = "advise",
) -> None:
    """Run the station. Without --job, it takes up the last job where that stood."""
    from chromaloop.config.loom import LoomStation, load_any_station, load_loom_job
    from chromaloop.console.log import Log
    from chromaloop.console.running import in_foreground, trigger_on_enter

    settings = load_any_station(station)
    how = "" if isinstance(settings, LoomStation) else f" in {mode} mode"
    greeting = f"{settings.name} is running{how}. Ctrl-C stops it, and moves nothing."
    with Log() as log, ExitStack() as stack:
        if isinstance(settings, LoomStation):
            from chromaloop.firmware_bridge.loom.station import open_loom_station

            order = load_loom_job(job) if job else None
            loop: LoomLoop | PressLoop = stack.enter_context(
                open_loom_station(settings, order, mode, lambda d: log.add(d.reason))
            )
        else:
            from chromaloop.config.job import load_job
            from chromaloop.console.zone_view import narrator
            from chromaloop.firmware_bridge.press.hot_folder import watching
            from chromaloop.firmware_bridge.press.station import open_station

            form = load_job(job) if job else None
            learning, say = background_command(station), narrator(log.add)
            loop = stack.enter_context(
                open_station(settings, form, mode, say, patient=True, learn_command=learning)
            )
            stack.enter_context(watching(settings, log.add))
            trigger_on_enter(loop)
        if settings.web.enabled:
            from chromaloop.console.web.server import serving

            url = stack.enter_context(serving(loop, settings, job_folder=job and job.parent))
            greeting += f"\nThe operator's page is at {url}"
        in_foreground(loop, greeting)
