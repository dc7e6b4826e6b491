"""Puts a loom station together from its files."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError, NoJobError
from chromaloop.config.loom import LoomJob, LoomStation, check_job_fits, load_loom_job
from chromaloop.config.messages import phrase
from chromaloop.drivers.files.wif import read_wif
from chromaloop.drivers.machines.loom_contract import Dobby, PlcLoom
from chromaloop.drivers.registry import make_loom
from chromaloop.firmware_bridge.loom import records
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Yarn
from chromaloop.firmware_bridge.loom.control.by_hand import set_up_for
from chromaloop.firmware_bridge.loom.control.cloth import draft_of_weave, seen_under, stocked
from chromaloop.firmware_bridge.loom.control.controller import LoomControl
from chromaloop.firmware_bridge.loom.control.guard import woven_refusal
from chromaloop.firmware_bridge.loom.control.restock import marked_from_stock
from chromaloop.firmware_bridge.loom.links.instrument import prepare_instrument
from chromaloop.firmware_bridge.loom.loop import LoomLoop, current_stock
from chromaloop.firmware_bridge.loom.records import Command, Decision, Plan, Started
from chromaloop.firmware_bridge.loom.tallies import TALLIES
from chromaloop.firmware_bridge.station import remote
from chromaloop.firmware_bridge.station.commands import RefusedError, Request
from chromaloop.firmware_bridge.station.edits import as_edited, file_digest
from chromaloop.firmware_bridge.station.engagement import Mode
from chromaloop.firmware_bridge.station.journal.entries import Journal
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Recorder
from chromaloop.firmware_bridge.station.journal.retention import Starts, pruning
from chromaloop.firmware_bridge.station.journal.runs import naming_damage, newest_runs
from chromaloop.firmware_bridge.station.model_store import keep_copy
from chromaloop.firmware_bridge.station.restored import as_restored
from chromaloop.inference.runtime import Model

STARTS = Starts(Started, lambda start: start.job.name)
_HAND_DENSITY_STEP_PER_CM = 0.1
_UNTIL_RESUMED = "The station sends nothing until you resume."
_UNFINISHED = f"The last run stopped during a move. Check the loom's settings. {_UNTIL_RESUMED}"
_DAMAGED = "A hold or a change may be lost. Check the job, the plan and the loom."
_PLANNED = {"name", "draft", "weave", "picks", "warp", "weft", "target", "yarns", "selectors"}


@contextmanager
def open_loom_station(
    station: LoomStation,
    job: LoomJob | None,
    mode: Mode = "advise",
    on_decision: Callable[[Decision], None] = lambda _: None,
    *,
    port: remote.CommandPort | None = None,
) -> Iterator[LoomLoop]:
    """A loop that is ready to `run`. With the last job or none, it goes on where that stood."""
    prepare_instrument(station)  # refused now, not at the first measurement
    loom = make_loom(station.loom)
    data_dir, conditions = station.data_dir, station.measurement.conditions
    with ExitStack() as stack:
        port = port or stack.enter_context(remote.CommandPort(data_dir))
        journal = stack.enter_context(open_journal(data_dir, writable=True))
        stock = current_stock(station)

        def note(text: str) -> None:
            on_decision(Decision(outcome="noted", reason=text))

        with naming_damage(journal):
            job, plan, last_pick = _take_up(station, journal, job, stock, note)
        start = Started(
            job=job,
            job_path=str(job.path.resolve()),
            draft_digest=file_digest(job.draft),
            plan=plan,
            stock=stock,
            conditions=conditions,
            limits=records.LoomLimits(
                is_dobby=isinstance(loom, Dobby),
                shafts=station.loom.shafts,
                driver_shafts=getattr(loom, "max_shafts", None),
                selectors=station.loom.selectors,
                max_step_per_cm=station.limits.max_step_picks_per_cm,
                density_step_per_cm=loom.density_step_per_cm
                if isinstance(loom, PlcLoom)
                else _HAND_DENSITY_STEP_PER_CM,
                is_scale_assumed=getattr(loom, "is_scale_assumed", False),
                is_manual=station.loom.is_manual,
            ),
            mode=mode,
            latched=_hold(journal),
            release=version("chromaloop"),
            doubts_readings=True,
        )
        control = LoomControl(start, *load_models(job, conditions))
        copies = {
            "model": keep_copy(job.model, data_dir),
            "yarn_model": keep_copy(job.yarn_model, data_dir),
        }
        recorder = Recorder(journal)
        # Each run holds all that a restart takes up, since earlier runs may be removed.
        taken_up = start.plan, records.Picked(pick=last_pick), records.Latched(reason=start.latched)
        recorder.begin(start.model_copy(update=copies), *taken_up)
        if start.latched:
            on_decision(Decision(outcome="held", reason=start.latched))
        stack.enter_context(closing(loom))
        loop = LoomLoop(station, control, loom, last_pick, recorder, on_decision)
        stack.callback(loop.close)
        port.answer_with(partial(_answer, loop))
        with pruning(recorder, station.journal.keep_days, STARTS, TALLIES, note):
            yield loop


def _hold(journal: Journal) -> str | None:
    """The one that the last run ended in, or a new one if that ended before a read-back.

    Call it after `_take_up`: a damaged entry that either needed holds the loom too.
    """
    latch, known = journal.newest(records.Latched), journal.newest(records.Seen, records.Latched)
    since = list(journal.records(Decision, after=known.id if known else 0))
    is_unread = any(entry.record.settings for entry in since)
    reason = (latch.record.reason if latch else None) or (_UNFINISHED if is_unread else None)
    if damage := journal.damage():
        return f"{damage} {_DAMAGED} {reason or _UNTIL_RESUMED}"
    return reason


def load_models(job: LoomJob, conditions: Conditions) -> tuple[Model | None, Model | None]:
    return _load(job.model, "fabric", conditions), _load(job.yarn_model, "yarn", conditions)


def first_plan(station: LoomStation, job: LoomJob, stock: tuple[Yarn, ...]) -> Plan:
    check_job_fits(station, job)
    try:
        return Plan(
            draft=seen_under(read_wif(job.draft), station.measurement.conditions)
            if job.draft
            else draft_of_weave(job.weave, station.loom.shafts)
            if job.weave
            else None,
            weave=job.weave,
            draft_file=job.draft.name if job.draft else None,
            warp=stocked(stock, job.warp) if job.warp else None,
            weft=stocked(stock, job.weft) if job.weft else None,
            yarns={number: stocked(stock, name) for number, name in job.yarns.items()},
            picks_per_cm=job.picks,
            target=Colour(lab=job.target) if job.target else None,
            selectors=job.selectors,
        )
    except RefusedError as error:
        raise InputError(f"{job.path}: {error}") from None


def _load(path: Path | None, recipe: str, conditions: Conditions) -> Model | None:
    model = Model.load(path, conditions) if path else None
    if model and model.card.recipe != recipe:
        raise InputError(f"{path}: is a {model.card.recipe} model. Name a {recipe} model.")
    return model


def _take_up(
    station: LoomStation,
    journal: Journal,
    job: LoomJob | None,
    stock: tuple[Yarn, ...],
    note: Callable[[str], None],
) -> tuple[LoomJob, Plan, int]:
    """An edit of the job costs only what it outdates. The loom's place outlives any job."""
    started, picked = next(newest_runs(journal, Started), None), journal.newest(records.Picked)
    if not started:
        if not job:
            raise NoJobError(
                phrase("{}: it has run no job yet. Name one with {job}.", station.path)
            )
        plan = first_plan(station, job, stock)
        return job, plan.model_copy(update={"set_up": set_up_for(plan)}), 0
    planned = journal.newest(Plan, after=started.first, before=started.end)
    last, before = started.start, planned.record if planned else started.start.plan
    if last.stock and not last.stock[0].from_stock:  # an earlier release began that run
        rows = {yarn for entry in journal.records(Started) for yarn in entry.record.stock}
        rows |= {yarn for entry in journal.records(records.Stocked) for yarn in entry.record.stock}
        before = marked_from_stock(before, rows)
    tables = last.job.model_dump(mode="json")
    tables_now, path = as_restored(station, started.first, tables, last.job_path)
    last_job = LoomJob.model_validate(tables_now, context=path)
    job = job or as_edited(last_job, load_loom_job, note)
    edited = {key for key, value in job if value != getattr(last_job, key)}
    if (digest := file_digest(job.draft)) and last.draft_digest:  # wherever it now lies
        edited = edited - {"draft"} if digest == last.draft_digest else edited | {"draft"}
    same_light = last.conditions == station.measurement.conditions
    outdating = sorted(edited & _PLANNED) + ["the measuring conditions"] * (not same_light)
    plan = first_plan(station, job, stock) if outdating else before
    if outdating and "name" not in edited:
        note(f"The plan starts again from the job file, after a change of {', '.join(outdating)}.")
    is_same_lot = same_light and not edited & {"name", "lot"}
    swatches = before.swatches if is_same_lot else ()
    slips = [s for s in swatches if woven_refusal(s.construction.picks, job.picks_range)]
    for slip in slips:
        note(
            f"The cloth given as {slip.construction.picks:g} picks per cm is not learnt from. "
            f"Correct or delete its row in {station.training_table}."
        )
    is_on_loom = last.limits.is_manual == station.loom.is_manual and (
        "name" not in edited or last.limits.is_dobby
    )
    learnt = enumerate((swatch for swatch in swatches if swatch not in slips), start=1)
    is_graded = not (edited or outdating or slips) and is_on_loom
    is_stocked = before.proposal and before.proposal.weft in (*stock, before.weft)
    kept = {
        "sent_lifts": before.sent_lifts if is_on_loom else (),
        "swatches": tuple(s.model_copy(update={"number": s.number or n}) for n, s in learnt),
        "withdrawals": before.withdrawals + sum(s.number > 0 for s in slips) if is_same_lot else 0,
        "doubted": before.doubted if is_same_lot else None,
        "set_up": before.set_up or set_up_for(before),
        "graded": before.graded if is_graded else None,
        "proposal": before.proposal if is_graded and is_stocked else None,
    }
    return job, plan.model_copy(update=kept), picked.record.pick if picked else 0


def _answer(loop: LoomLoop, line: str, asked_s: float) -> str:
    return loop.ask(Request[Command].model_validate_json(line).command, asked_s).model_dump_json()
