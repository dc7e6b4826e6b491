"""The `chromaloop` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Annotated

import typer

from chromaloop.config.errors import InputError, options_worded
from chromaloop.config.messages import as_flag
from chromaloop.console.output import tell
from chromaloop.console.running import unwinding_at_end
from chromaloop.drivers.errors import DeviceError

# The modules of `console/commands`, in the order of `--help`. Each has the command of its name,
# or else lists its commands in `COMMANDS`.
_MODULES = (
    *("grade", "demo", "init", "check", "commission", "run", "operate", "report", "replay"),
    *("summary", "curves", "backup", "learn", "convert", "coverage", "ports", "certificates"),
    *("calibrate", "measure", "train", "predict", "match", "study", "audit"),
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"chromaloop {version('chromaloop')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the release.")
    ] = False,
) -> None:
    """Closed-loop colour control."""


def _module(name: str) -> ModuleType:
    return import_module(f"chromaloop.console.commands.{name}")


def _commands(*modules: str) -> Iterator[Callable[..., None]]:
    for name in modules:
        module = _module(name)
        yield from getattr(module, "COMMANDS", None) or [getattr(module, name)]


def _app_of(*modules: str) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_options)
    for command in _commands(*modules):
        app.command()(options_worded(as_flag)(command))  # also where it calls the Python API
    return app


@cache
def _whole_app() -> typer.Typer:
    app, simulate = _app_of(*_MODULES), _module("simulate").simulate
    simulate.add_typer(_module("simulate_press").presses)
    simulate.add_typer(_module("simulate_loom").looms)
    simulate.command()(_module("simulate_table").table)
    app.add_typer(_module("loom").loom, name="loom")
    app.add_typer(simulate, name="simulate")
    return app


def __getattr__(name: str) -> typer.Typer:
    """Makes `app`, with every command, only for those who ask for it."""
    if name != "app":
        raise AttributeError(name)
    return _whole_app()


def _app_for(words: list[str]) -> typer.Typer:
    """Loading every command takes a tenth of a second, so one with a module comes alone."""
    name = words[0] if words else ""
    return _app_of(name) if name in _MODULES and hasattr(_module(name), name) else _whole_app()


def main() -> None:
    # The matrices are small. Threads would only wait for each other on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] in (["grade"], ["curves"], ["summary"]):  # they make little garbage
        gc.set_threshold(500_000)
    atexit.register(gc.freeze)  # a last search for garbage would be a fifth of a quick command
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not stop an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with unwinding_at_end():
            _app_for(sys.argv[1:])()
    except InputError as error:
        tell(str(error))
        sys.exit(2)
    except DeviceError as error:
        tell(str(error))
        sys.exit(1)
