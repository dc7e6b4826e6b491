"""The `chromaloop` command."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from chromaloop.config.errors import InputError, options_worded
from chromaloop.config.messages import as_flag
from chromaloop.console.commands import operate
from chromaloop.console.commands.audit import audit
from chromaloop.console.commands.backup import backup
from chromaloop.console.commands.calibrate import calibrate
from chromaloop.console.commands.check import check
from chromaloop.console.commands.commission import commission
from chromaloop.console.commands.convert import convert
from chromaloop.console.commands.coverage import coverage
from chromaloop.console.commands.demo import demo
from chromaloop.console.commands.grade import grade
from chromaloop.console.commands.init import init
from chromaloop.console.commands.learn import learn, rollback
from chromaloop.console.commands.loom import loom
from chromaloop.console.commands.match import match
from chromaloop.console.commands.measure import measure
from chromaloop.console.commands.ports import ports
from chromaloop.console.commands.predict import predict
from chromaloop.console.commands.replay import replay
from chromaloop.console.commands.report import report
from chromaloop.console.commands.run import run
from chromaloop.console.commands.simulate import simulate
from chromaloop.console.commands.simulate_loom import looms
from chromaloop.console.commands.simulate_press import presses
from chromaloop.console.commands.simulate_table import table
from chromaloop.console.commands.study import compare, explain
from chromaloop.console.commands.train import train
from chromaloop.console.output import tell
from chromaloop.console.running import unwinding_at_end
from chromaloop.drivers.errors import DeviceError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"chromaloop {version('chromaloop')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the release.")
    ] = False,
) -> None:
    """Closed-loop colour control."""


for command in (
    *(grade, demo, init, check, commission, run),
    *operate.COMMANDS,
    *(report, replay, backup, learn, rollback, convert, coverage, ports, calibrate, measure),
    *(train, predict, match, compare, explain, audit),
):
    app.command()(options_worded(as_flag)(command))  # also where it calls the Python API
simulate.add_typer(presses)
simulate.add_typer(looms)
simulate.command()(table)
app.add_typer(loom, name="loom")
app.add_typer(simulate, name="simulate")


def main() -> None:
    # The matrices are small. Threads would only wait for each other on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # a last search for garbage would be a fifth of a quick command
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not stop an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with unwinding_at_end():
            app()
    except InputError as error:
        tell(str(error))
        sys.exit(2)
    except DeviceError as error:
        tell(str(error))
        sys.exit(1)
