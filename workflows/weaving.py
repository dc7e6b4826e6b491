"""Prepares a weaver's commands: measures the sample, and checks the fields."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pydantic import ValidationError

from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomStation
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.firmware_bridge.loom.links import instrument_watch
from chromaloop.firmware_bridge.loom.records import Command
from chromaloop.firmware_bridge.station import remote
from chromaloop.firmware_bridge.station.journal.recorder import entry_of, first_mistake
from chromaloop.workflows.measuring.bench import Bench, Operator, open_bench


def checked_fields(**fields: object) -> dict[str, object]:
    """Turn a command's fields into JSON values. What cannot be journalled is an `InputError`."""
    try:
        command = Command.model_validate(fields)
    except ValidationError as error:
        raise InputError(first_mistake(error)) from None
    entry_of(command)
    return command.model_dump(mode="json")


def measure(
    station: LoomStation,
    sample: str,
    operator: Operator,
    *,
    name: str | None = None,
    is_standard: bool = False,
) -> Colour:
    """Measure one sample with the station's instrument. `EOFError` means that the operator quit.

    `name` and `is_standard` say which is meant, if a folder's file holds several.
    """
    conditions = station.measurement.conditions
    if station.instrument_kind == "folder":
        from chromaloop.workflows.measuring.filed_colour import colour_in, next_table

        with ExitStack() as stack:
            try:  # or two steps would take the same file
                stack.enter_context(remote.claim(instrument_watch.instrument_dir(station)))
            except remote.ClaimedError:
                raise InputError("Another step is waiting for a file. Finish that first.") from None
            return colour_in(next_table(station, sample, operator), conditions, name, is_standard)
    with _bench(station, operator) as bench:
        prompt = f"Place {sample}, and {bench.how_to_measure}"
        readings = bench.measure(sample, bench.wait(prompt) if operator.attended else "")
    return Colour.of(readings, conditions)


def calibrate(station: LoomStation, operator: Operator) -> None:
    """Calibrate the instrument of a station that may be running."""
    with _bench(station, operator) as bench:
        bench.calibrate()


@contextmanager
def _bench(station: LoomStation, operator: Operator) -> Iterator[Bench]:
    bench_station = station.model_copy(
        update={"data_dir": instrument_watch.instrument_dir(station)}
    )
    with instrument_watch.reporting_loss(station), ExitStack() as stack:
        with instrument_watch.watch_paused(station):
            bench = stack.enter_context(open_bench(bench_station, operator))
        yield bench
