"""Puts a press station together from its files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import chain

from chromaloop.config.errors import InputError
from chromaloop.config.job import Job
from chromaloop.config.messages import phrase
from chromaloop.config.station import Station
from chromaloop.drivers.errors import LinkError, WrongDeviceError
from chromaloop.drivers.machines.contract import HasDuctor
from chromaloop.drivers.registry import make_instrument, make_press
from chromaloop.firmware_bridge.press.control.moves import Steps
from chromaloop.firmware_bridge.press.jobs.last_job import last_job
from chromaloop.firmware_bridge.press.jobs.last_stop import standing_latches, unfinished_move
from chromaloop.firmware_bridge.press.jobs.past_runs import first_new_sheet, job_name, past_runs
from chromaloop.firmware_bridge.press.jobs.reprint import keep_signed_colours
from chromaloop.firmware_bridge.press.jobs.start import JobStarter
from chromaloop.firmware_bridge.press.link import PressLink
from chromaloop.firmware_bridge.press.loop import PressLoop
from chromaloop.firmware_bridge.press.records import Command, Decision, Fault, Seen, Started
from chromaloop.firmware_bridge.press.tallies import TALLIES
from chromaloop.firmware_bridge.station import remote
from chromaloop.firmware_bridge.station.commands import Request
from chromaloop.firmware_bridge.station.engagement import OPERATOR_HOLDS_KEYS, Engagement, Mode
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Recorder
from chromaloop.firmware_bridge.station.journal.retention import Starts, pruning
from chromaloop.firmware_bridge.station.journal.runs import naming_damage
from chromaloop.firmware_bridge.station.scan_folder import make_first_scan_folder

STARTS = Starts(Started, job_name)
_MAY_BE_LOST = "A hold or locks may be lost. Check the job, the keys and the locks."


@contextmanager
def open_station(
    station: Station,
    job: Job | None,
    mode: Mode | None = None,
    on_decision: Callable[[Decision], None] = lambda _: None,
    *,
    await_press: Callable[[Callable[[], Seen]], Seen] = lambda look: look(),
    trial: bool = False,
    learn_command: Sequence[str] = (),
    port: remote.CommandPort | None = None,
    was_held: bool = False,
) -> Iterator[PressLoop]:
    """A loop that is ready to `run`. Without a job, it takes up the last one.

    A `mode` is an operator's choice, and ends a latch. With none, it advises and stays latched.
    `await_press` may repeat the first look at the press. `learn_command` runs as each job starts.
    `was_held` tells of a hold that an earlier process took while it waited, and never journalled.
    """
    press, instrument = make_press(station.press), make_instrument(station.instrument)
    if station.press.is_manual and (trial or mode not in (None, "advise")):
        raise InputError(f"{station.path}: this press has no link, so the station can only advise.")
    if station.press.ductor.pre_inking and not isinstance(press, HasDuctor):
        raise station.press.error("ductor", "this driver cannot reach a ductor. Remove the table.")
    make_first_scan_folder(station)

    def note(text: str) -> None:
        on_decision(Decision(outcome="noted", reason=text))

    with ExitStack() as stack:
        port = port or stack.enter_context(remote.CommandPort(station.data_dir))
        journal = stack.enter_context(open_journal(station.data_dir, writable=True))
        last = next(past_runs(journal), None)
        latches = [] if trial else [*standing_latches(journal), *[OPERATOR_HOLDS_KEYS] * was_held]
        # What was read so far is what says how the last run ended.
        damage = None if trial else journal.damage(after=last.first if last else 0)
        with naming_damage(journal):
            job = job or last_job(station, last, note)
        folder = job.path.resolve().parent
        steps = Steps(press.key_step_pct, press.sweep_step_pct)
        jobs = JobStarter(station, journal, steps, folder, trial=trial)
        ready = jobs.prepare(job)
        last_scale = left.record.scale if (left := journal.newest(Seen)) else None
        link = PressLink(stack.enter_context(closing(press)), ready.setup, last_scale)
        try:
            first = await_press(lambda: _first_look(link))
        except WrongDeviceError as error:
            raise InputError(f"{station.path}: {error}") from error
        first_sheet = first_new_sheet(journal, first.status.impression)
        unfinished = unfinished_move(journal, last, first)
        engagement, news = _engage("advise" if trial else mode, latches, unfinished, damage)
        start, control, dropped = jobs.start(ready, first, engagement, first_sheet)
        faults = [Fault(reason=text, is_notice=True) for text in (news, dropped) if text]
        told = [decision for fault in faults if (decision := control.handle(fault))]
        recorder = Recorder(journal)
        recorder.begin(start, first, *chain(*zip(faults, told, strict=True)))
        for decision in told:
            on_decision(decision)
        devices = link, instrument, station.instrument.readings
        loop = PressLoop(control, first, *devices, recorder, jobs, learn_command, on_decision)
        port.answer_with(partial(_answer, loop))
        with pruning(
            recorder,
            None if trial else station.journal.keep_days,
            STARTS,
            TALLIES,
            note,
            partial(keep_signed_colours, journal),
        ):
            yield loop


def _first_look(link: PressLink) -> Seen:
    try:
        return link.look()
    except LinkError:
        link.drop()
        raise


def _engage(
    mode: Mode | None, latches: list[str], unfinished: str | None, damage: str | None
) -> tuple[Engagement, str | None]:
    """Who is in control at the start, and what to say of the last run."""
    latched = " ".join(dict.fromkeys(latches))
    if mode and not damage:  # whoever named the mode cannot have known of the damage
        ended = latched and phrase(
            'Starting with {mode} {} has ended this hold: "{}"', mode, latched
        )
        return Engagement(mode), " ".join(filter(None, [unfinished, ended])) or None
    if found := " ".join(filter(None, [damage and f"{damage} {_MAY_BE_LOST}", unfinished])):
        latched = f"{found} {latched or 'Then choose a mode to resume.'}"
    news = f"The station starts held. {latched}" if latched else None
    return Engagement(mode or "advise", latched or None), news


def _answer(loop: PressLoop, line: str, asked_s: float) -> str:
    return loop.ask(Request[Command].model_validate_json(line).command, asked_s).model_dump_json()
