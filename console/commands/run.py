"""`chromaloop run`"""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chromaloop.console.commands.learn import background_command
from chromaloop.console.options import JobFile, StationFile
from chromaloop.console.output import tell
from chromaloop.firmware_bridge.station.engagement import Mode

if TYPE_CHECKING:
    from chromaloop.console.web.backend import Backend, Page
    from chromaloop.firmware_bridge.station.machine import Loop

_MODE_HELP = (
    "advise moves nothing; approve waits for an operator; auto moves a press's keys. Naming a "
    "mode ends a press's hold. Without one, the station advises and a hold stays. On a loom it "
    "changes nothing."
)
_LOOM_HAS_NO_MODES = (
    "--mode changes nothing on a loom. It gets only what a weaver sends or approves, and a hold "
    "stays until `chromaloop loom resume`."
)
_UNATTENDED_HELP = "If the job cannot be started, say why and keep trying, rather than exit."


def run(
    station: StationFile,
    job: JobFile = None,
    mode: Annotated[Mode | None, typer.Option(case_sensitive=False, help=_MODE_HELP)] = None,
    unattended: Annotated[bool, typer.Option("--unattended", help=_UNATTENDED_HELP)] = False,
) -> None:
    """Run the station. Without --job, it takes up the last job, or waits for a first one."""
    from chromaloop.console.running import StopSignals, share_free_memory, trigger_on_enter

    share_free_memory()
    with StopSignals() as signals, ExitStack() as stack:
        from chromaloop.console.terminal.log import Log
        from chromaloop.firmware_bridge.station.standby import Standby
        from chromaloop.firmware_bridge.station.supervisor import notify_ready, notify_stopping
        from chromaloop.workflows.machines import load_machine

        machine, say = load_machine(station), stack.enter_context(Log()).add
        settings = machine.station
        page: Page | None = None
        publisher = None

        def show_page(backend: "Backend") -> str | None:
            nonlocal page
            if not settings.web.enabled:
                return None
            from chromaloop.console.web.server import serving_backend

            page = page or standby.enter_context(serving_backend(backend, settings))
            page.backend, page.outbox = backend, publisher and publisher.outbox
            return page.url

        def start(job: Path | None) -> "Loop":
            learn_command = background_command(settings.path)
            return stack.enter_context(machine.open(job, mode, standby, learn_command))

        ends_hold = machine.has_modes and bool(mode)
        standby = Standby(machine, say, show_page, lambda: signals.received, ends_hold=ends_hold)
        stack.enter_context(standby)
        if settings.mqtt:
            from chromaloop.console.plant.publisher import Publisher

            publisher = stack.enter_context(Publisher(machine, standby))
        if mode and not machine.has_modes:
            say(_LOOM_HAS_NO_MODES)
        standby.job_faults = stack.enter_context(machine.watching_jobs(say))
        loop = standby.await_start(start, job, retries=unattended)
        trigger_on_enter(loop)
        standby.hand_over(loop)
        if publisher:
            publisher.follow(loop)
        how = f" in {mode or 'advise'} mode" if machine.has_modes else ""
        greeting = f"{settings.name} is running{how}. Ctrl-C stops it, and moves nothing."
        if settings.web.enabled:
            from chromaloop.console.web.server import backend_of

            url = show_page(backend_of(loop, settings, job and job.parent))
            greeting += f"\nThe operator's page is at {url}"
        tell(greeting)
        notify_ready(f"{settings.name} is running.")
        signals.run(loop)
        notify_stopping()
