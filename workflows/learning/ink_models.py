"""The station learns ink models from its own journal, and keeps those that prove better."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.bar import PAPER
from chromaloop.config.errors import InputError
from chromaloop.config.saving import save_bytes
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.learning.ink_batches import InkScan, present_batch, scans_of
from chromaloop.firmware_bridge.press.learning.ink_trial import target_errors
from chromaloop.firmware_bridge.press.learning.model_names import model_name, paper_of
from chromaloop.firmware_bridge.press.learning.solids import ScannedJob, scanned_job, solids_table
from chromaloop.firmware_bridge.press.records import Started
from chromaloop.firmware_bridge.station.journal.entries import END, FILE_NAME, Journal
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.runs import Run, newest_runs
from chromaloop.firmware_bridge.station.model_store import FOLDER, LearntModels
from chromaloop.inference.ink.runtime import InkLaw, InkModel

_MOST_RUNS, _MOST_JOBS, _HELD_OUT_JOBS = 200, 8, 2
_LEAST_SOLIDS, _LEAST_SPAN_DENSITY = 40, 0.1
_MARGIN_DENSITY = 0.001  # about what hindsight itself errs by
# By model name, the newest run that was looked at. Losing the file only costs time.
_LOOKED_FILE, _LOOKED = "inks-looked-at.json", TypeAdapter(dict[str, int])

_Errors = dict[str, Floats]  # by casefolded ink, for each held-out job


def learn_inks(data_dir: Path) -> list[str]:
    """Sentences that say what was done, or why nothing was."""
    if not (data_dir / FILE_NAME).exists():
        return ["Ink models: there is no journal to learn from."]
    with open_journal(data_dir) as journal:
        said = _learn(journal, data_dir) or ["Ink models: no new job has finished."]
    return [*said, f"Ink models: {damage}"] if (damage := journal.damage()) else said


def _learn(journal: Journal, data_dir: Path) -> list[str]:
    store, looked_path = LearntModels(data_dir), data_dir / FOLDER / _LOOKED_FILE
    looked: dict[str, int] = {}
    with suppress(OSError, ValidationError):
        looked = _LOOKED.validate_json(looked_path.read_bytes())
    said = []
    for name, own in _finished_runs(journal).items():
        setup, newest = own[0].start.setup, own[0].first
        model = _PaperModel(store, name, setup)
        if model.damage or looked.get(name) != newest:
            read = (scanned_job(journal, run) for run in own[: 3 * _MOST_JOBS])
            jobs = list(islice((job for job in read if job.sheets), _MOST_JOBS))
            said += [f"Inks on {paper_of(setup)}: {each}" for each in model.learn(jobs)]
            looked[name] = newest
            looked_path.parent.mkdir(exist_ok=True)
            save_bytes(looked_path, _LOOKED.dump_json(looked))
    return said


def _finished_runs(journal: Journal) -> dict[str, list[Run[Started]]]:
    """The finished runs by model name, newest first. The journal's last may still be printing."""
    found: dict[str, list[Run[Started]]] = {}
    for run in islice(newest_runs(journal, Started), _MOST_RUNS):
        if run.end != END and not run.start.trial:
            own = found.setdefault(model_name("inks", run.start.setup), [])
            if not own or run.start.setup.conditions == own[0].start.setup.conditions:
                own.append(run)
    return found


class _PaperModel:
    """One paper and ink set."""

    def __init__(self, store: LearntModels, name: str, setup: PressSetup) -> None:
        self._store, self._name, self._setup = store, name, setup
        versions = store.versions()
        # A new seed makes a new file, so a damaged copy is never taken up again.
        self._seed = len(versions)
        self._versions = [version for version in versions if name in version.files]
        self._live: InkModel | None = None
        self.damage: str | None = None
        if path := store.live().get(name):
            try:
                self._live = InkModel.load(path, setup.conditions)
            except InputError:
                self.damage = f"the live model {path} is damaged, or cannot be used here."

    def learn(self, jobs: list[ScannedJob]) -> Iterator[str]:
        """Learns from the jobs, which come newest first, and yields lines that say what it did."""
        law, newest = InkLaw(), jobs[0].number if jobs else 0
        if self.damage:
            yield self.damage
        elif any(version.newest_job == newest for version in self._versions):
            yield "no new job has scans that count."
            return
        batches, stale = {}, set()
        for ink in dict.fromkeys(unit.ink for unit in self._setup.units):
            scans = scans_of(ink, jobs)
            batches[ink] = present_batch(scans, law)
            if earlier := scans[len(batches[ink]) :]:
                yield (
                    f"{ink} has changed colour since job {earlier[0].job.setup.job_name!r}, as "
                    "with a new batch. Its earlier scans are left out."
                )
                if self._live_saw() <= earlier[0].job.number:
                    stale.add(ink.casefold())

        held_out = jobs[:_HELD_OUT_JOBS]
        by_law, by_live = _errors(held_out, law, None), _errors(held_out, law, self._live)
        stale |= {i for i in by_law if np.mean(by_live[i] - by_law[i]) > _MARGIN_DENSITY}
        withdrawn = [i for i in (self._live.inks if self._live else ()) if i.casefold() in stale]
        if withdrawn:
            yield f"the live model no longer fits {', '.join(withdrawn)}."
        must_replace = bool(self.damage or withdrawn)

        refused = any(v.rolled_back and v.newest_job == newest for v in self._versions)
        found = {} if refused else _training_set(batches, held_out, by_law)
        content, errors = self._better_than_law(found, held_out, law, by_law)
        if content and (must_replace or _gain(by_live, errors) >= _MARGIN_DENSITY):
            inks = ", ".join(InkModel.from_bytes(content).inks)
            yield self._publish(
                content,
                f"learnt {inks}. On {len(held_out)} held-out jobs, targets erred by "
                f"{_mean(errors):.4f} D, against {_mean(by_live):.4f} D before.",
                newest,
            )
        elif must_replace:
            from chromaloop.inference.ink.graph import blank_model

            blank = blank_model(self._setup.conditions, self._seed)
            yield self._publish(blank, "the ink law sets the targets again.", newest)
        elif found:
            yield "a new model did not beat the present targets on held-out jobs. Nothing changed."
        else:
            yield (
                f"too little to learn from. It takes {_HELD_OUT_JOBS + 1} finished jobs on one "
                "batch of ink, with spectra of solids both at and away from their colour aim."
            )

    def _live_saw(self) -> int:
        live = [version for version in self._versions if not version.rolled_back]
        return (live[-1].newest_job or 0) if live else 0

    def _better_than_law(
        self,
        found: dict[str, list[InkScan]],
        held_out: list[ScannedJob],
        law: InkLaw,
        by_law: _Errors,
    ) -> tuple[bytes | None, _Errors]:
        """A model of only those inks that win on every held-out job, and its errors."""
        while found:
            content = self._train(found)
            errors = _errors(held_out, law, InkModel.from_bytes(content))
            gains = {ink: by_law[ink.casefold()] - errors[ink.casefold()] for ink in found}
            won = [ink for ink, g in gains.items() if g.min() > 0 and g.mean() >= _MARGIN_DENSITY]
            if len(won) == len(found):
                return content, errors
            found = {ink: found[ink] for ink in won}
        return None, by_law

    def _train(self, found: dict[str, list[InkScan]]) -> bytes:
        from chromaloop.inference.ink.training import train_ink

        rows = {ink: [s.spectra.reflectance[s.solids.rows] for s in found[ink]] for ink in found}
        recent = min(found.values(), key=len)  # a change of paper shows as a change of ink
        rows[PAPER] = [s.spectra.reflectance[s.sheet.paper_rows] for s in recent]
        table = solids_table(recent[0].spectra.wavelengths_nm, rows)
        return train_ink(*table, self._setup.conditions, seed=self._seed).onnx

    def _publish(self, content: bytes, what: str, newest: int) -> str:
        reason = f"Inks on {paper_of(self._setup)}: {what} Jobs up to journal entry {newest}."
        version = self._store.publish({self._name: content}, reason, newest)
        return f"{what} This is version {version.number}."


def _training_set(
    batches: dict[str, list[InkScan]], held_out: list[ScannedJob], judged: _Errors
) -> dict[str, list[InkScan]]:
    """The earlier scans of the inks that have enough of them, and that can be judged."""
    found = {}
    for ink, batch in batches.items():
        scans = [scan for scan in batch if scan.job not in held_out]
        density = [
            d for s in scans for d in s.sheet.patches.density[s.solids.rows, s.solids.filter]
        ]
        if (
            ink.casefold() in judged
            and len(density) >= _LEAST_SOLIDS
            and np.ptp(density) >= _LEAST_SPAN_DENSITY
        ):
            found[ink] = scans
    return found


def _errors(jobs: Sequence[ScannedJob], law: InkLaw, model: InkModel | None) -> _Errors:
    """Each job's target error, for the inks that every one of the jobs can judge."""
    by_job = [target_errors(job, law, model) for job in jobs]
    inks = [ink for each in by_job[:1] for ink in each if all(ink in job for job in by_job)]
    return {ink: np.array([job[ink] for job in by_job]) for ink in inks}


def _gain(before: _Errors, after: _Errors) -> float:
    """Summed over the inks."""
    return float(sum(np.mean(before[ink] - after[ink]) for ink in before))


def _mean(errors: _Errors) -> float:
    return float(np.mean(list(errors.values())))
