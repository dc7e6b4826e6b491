"""Learns from a station's journal: first its presets, then its ink models."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError
from chromaloop.config.saving import save_bytes
from chromaloop.config.setup import PressSetup
from chromaloop.config.station import Station
from chromaloop.firmware_bridge.press.learning.model_names import model_name
from chromaloop.firmware_bridge.press.learning.past_jobs import PastJob, jobs_before, read_jobs
from chromaloop.firmware_bridge.press.learning.priors import Knowledge
from chromaloop.firmware_bridge.press.learning.trial import Fitted, fit_presets, try_learning
from chromaloop.firmware_bridge.press.records import Started
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.model_store import FOLDER, LearntModels
from chromaloop.inference.model_file import checksum
from chromaloop.inference.preset.runtime import PlateMisses, PresetForest
from chromaloop.workflows.learning.ink_models import learn_inks

# Which job was the last to be learnt from, so that a model is not tried again after a rollback.
_TRIED_FILE = "presets-tried.txt"
# Losing this file only costs time.
_FITTED_FILE, _FITTED = "presets-fitted.json", TypeAdapter(dict[str, Fitted])


def learn(station: Station) -> Iterator[str]:
    with open_journal(station.data_dir) as journal, FileLock(station.data_dir / "learning.lock"):
        said = _learn_presets(station, read_jobs(journal))
        yield f"{said} {damage}" if (damage := journal.damage()) else said
        yield from learn_inks(station.data_dir)


def fit_ahead(station: Station) -> None:
    """Fits what the running job will test, so that the next job's preset awaits only the test."""
    with open_journal(station.data_dir) as journal:
        running, jobs = journal.newest(Started), read_jobs(journal)
    if running and (seen := jobs_before(running.record.setup, jobs)):
        _fit_once(station.data_dir, seen, running.record.setup)


def _learn_presets(station: Station, jobs: list[PastJob]) -> str:
    store, tried = LearntModels(station.data_dir), station.data_dir / FOLDER / _TRIED_FILE
    newest = str(jobs[-2].entry if len(jobs) > 1 else 0).encode()
    try:
        current = Knowledge.load(store.live(), jobs[-1].setup) if jobs else Knowledge()
        if len(jobs) > 1 and tried.exists() and tried.read_bytes() == newest:
            return "Presets: no new job has finished."
    except InputError:  # a damaged model is as good as none
        current = Knowledge()
    trial = try_learning(jobs, current, station.presets, partial(_fit_once, station.data_dir))
    version = (
        f" This is version {store.publish(trial.files, trial.report).number}."
        if trial.files
        else ""
    )
    tried.parent.mkdir(exist_ok=True)
    save_bytes(tried, newest)
    return trial.report + version


def _fit_once(data_dir: Path, seen: Sequence[PastJob], setup: PressSetup) -> Fitted:
    """Keeps the last fit, under a digest of all that it rests on."""
    basis = [(job.setup, job.points) for job in seen], setup.press_units, setup.zones
    digest = checksum(to_json([*basis, setup.conditions, model_name("preset", setup)]))
    path = data_dir / FOLDER / _FITTED_FILE
    with suppress(OSError, KeyError, ValidationError, InputError):
        fitted = _FITTED.validate_json(path.read_bytes())[digest]
        if fitted.forest:
            PresetForest.from_bytes(fitted.forest)  # which refuses a damaged one
        return fitted
    fitted = fit_presets(seen, setup, _train_forest)
    path.parent.mkdir(exist_ok=True)
    save_bytes(path, _FITTED.dump_json({digest: fitted}))
    return fitted


def _train_forest(plates: Sequence[PlateMisses], conditions: Conditions) -> bytes:
    from chromaloop.inference.preset.training import train_preset_forest

    return train_preset_forest(plates, conditions)
