"""The station's own decisions, guard, ONNX targets and learning included, without the wires."""

from collections.abc import Generator, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from benchmarks.waste.protocol import Job, Scan, Step
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.presets import Presets
from chromaloop.config.setup import LEAST_COVERAGE_PCT, PressSetup, UnitSetup
from chromaloop.config.station import Ductor, Limits
from chromaloop.drivers.machines.contract import DuctorReport, PressState, PressStatus
from chromaloop.firmware_bridge.press.control.controller import PressControl
from chromaloop.firmware_bridge.press.jobs.left_ink import left_ink
from chromaloop.firmware_bridge.press.learning.past_jobs import PastJob, merged
from chromaloop.firmware_bridge.press.learning.priors import LAWS_FILE, Knowledge, Laws, priors_for
from chromaloop.firmware_bridge.press.learning.trial import fit_presets, try_learning
from chromaloop.firmware_bridge.press.records import (
    Command,
    Decision,
    Due,
    Event,
    OperatingPoints,
    Scanned,
    Seen,
    Started,
)
from chromaloop.inference.ink.runtime import InkLaw
from chromaloop.inference.preset.runtime import PresetForest

_law = cache(InkLaw)
# Sheets are scored against the least CIEDE2000, so the job must be judged in it too. Under the
# default limit in dEab, the station moves the target of an ink that only just passes.
_TOLERANCE_DE00 = 3.5
# One technician's curve for every press: that of the simulator's middle build.
_CURVE = Presets(curve=((0, 7), (10, 21), (25, 41), (40, 60)))


@dataclass
class Memory:
    """What a station's journal and models hold."""

    presets: Presets = _CURVE
    jobs: list[PastJob] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    last: PressControl | None = None  # as the last job ended; several next jobs share it

    @property
    def knowledge(self) -> Knowledge:
        if not self.files:
            return Knowledge()
        laws = Laws.model_validate_json(self.files[LAWS_FILE])
        forests = [PresetForest.from_bytes(self.files[name]) for name in laws.forests]
        return Knowledge(laws, *forests)

    def learn_from(self, ours: "Chromaloop") -> str:
        from chromaloop.inference.preset.training import train_preset_forest

        self.last = ours.control
        if points := merged(reversed(ours.operating_points)):
            self.jobs.append(PastJob(len(self.jobs) + 1, ours.control.setup, points))
        fit = partial(fit_presets, train_forest=train_preset_forest)
        trial = try_learning(self.jobs, self.knowledge, self.presets, fit)
        self.files |= trial.files
        return trial.report


class Chromaloop:
    """With a `memory`, it starts from a preset."""

    is_manual, scan_delay_impressions = False, 0
    first_pull_sheets: int | None = None

    def __init__(self, job: Job, knows_coverage: bool = True, memory: Memory | None = None) -> None:
        units = tuple(
            UnitSetup(
                index=index,
                ink=ink,
                aim_lab=tuple(job.aim_lab[index]),
                tolerance_de00=_TOLERANCE_DE00,
                coverage_pct=tuple(job.coverage_pct[index]) if knows_coverage else None,
            )
            for index, ink in enumerate(job.inks)
            if not knows_coverage or job.coverage_pct[index].max() >= LEAST_COVERAGE_PCT
        )
        limits = Limits(max_step_pct=job.max_step_pct)
        press_units, zones = job.coverage_pct.shape
        setup = PressSetup(
            units=units,
            press_units=press_units,
            zones=zones,
            limits=limits,
            is_manual=self.is_manual,
            scan_delay_impressions=self.scan_delay_impressions,
        )
        self._blank_inks = set(job.inks) - {unit.ink for unit in units}
        self._keys_pct, self.sweep_pct = job.start_keys_pct.copy(), job.sweep_pct.copy()
        self._job, self._impression, self._memory = job, job.impression, memory
        self._state: PressState = "printing"
        self._report: DuctorReport | None = None
        if job.can_preink:
            turns = job.revolutions_per_stroke
            ductor = Ductor(pre_inking=True, de_inking=True, revolutions_per_stroke=turns)
            setup = setup.model_copy(update={"ductor": ductor})
            self._report = DuctorReport(0, "stop", "done", 0, (0,) * press_units)
        self.control = PressControl(
            Started(setup=setup, mode="advise" if self.is_manual else "auto"),
            self._seen(),
            _law(),
            None,
        )
        self.decisions: list[Decision] = []
        self.operating_points: list[OperatingPoints] = []

    @property
    def latched(self) -> str | None:
        return self.control.engagement.latched

    def change_over(self) -> Iterator[Step]:
        if not (memory := self._memory):
            return
        setup, last = self.control.setup, memory.last.setup if memory.last else None
        untouched = list(self.control.units) if last else []
        ended = memory.last
        if ended and self._report:
            ended = yield from self._run_out(ended)
        found = last, untouched, left_ink(ended) if ended else None
        self.control.handle(
            priors_for(setup, memory.presets, memory.knowledge, memory.jobs, *found)
        )
        self._act_on(Command(action="preset"))
        if pull_at := self.control.pull_at:
            self.first_pull_sheets = pull_at - self._impression
        while self.control.ductor.is_busy or self.control.is_move_due(self._impression):
            if self._report and self.control.ductor.is_busy:
                strokes = self._report.counts
                yield Step(self._keys_pct.copy(), self.sweep_pct.copy(), idle_strokes=strokes)
                self._finish_task()
            self._act_on(Due())
        yield Step(self._keys_pct.copy(), self.sweep_pct.copy())
        if self._report:
            self._state = "printing"
            self.control.handle(self._seen())

    def _run_out(self, last: PressControl) -> Generator[Step, None, PressControl]:
        """Ends a copy of the last job as an operator's word would, and goes off impression."""
        own, ended = self.control, deepcopy(last, {id(_law()): _law()})
        ended.setup = ended.setup.model_copy(update={"ductor": own.setup.ductor})
        self.control = ended
        ended.handle(self._seen())
        if request := self._act_on(Command(action="run_out")).ductor:
            sheets, is_on = max(request.counts), np.equal(request.counts, 0)
            yield Step(self._keys_pct.copy(), self.sweep_pct.copy(), sheets, is_on)
            self._impression += sheets
            self._finish_task()
        self._state = "off_impression"
        start = Started(setup=own.setup, mode="auto")
        self.control = PressControl(start, self._seen(), _law(), None)
        return ended

    def _finish_task(self) -> None:
        assert self._report
        self._report = replace(self._report, progress="done")
        self.control.handle(self._seen())

    def is_move_due(self, impression: int) -> bool:
        return self.control.is_move_due(impression)

    def make_due_move(self, impression: int) -> Floats:
        self._impression = impression
        self.control.handle(self._seen())
        self._act_on(Due())
        return self._keys_pct.copy()

    def correct(self, scan: Scan) -> Floats:
        self._keys_pct, self._impression = scan.keys_pct.copy(), scan.impression_now
        self._state = "stopped" if scan.stopped else "printing"
        self.control.handle(self._seen())
        on_bar = [kind not in self._blank_inks for kind, _ in scan.patches]
        scanned = Scanned(
            source="scan",
            impression=self._sheet_named(scan),
            wavelengths_nm=scan.spectra.wavelengths_nm,
            reflectance=scan.spectra.reflectance[on_bar],
        )
        self.decisions.append(self._act_on(scanned))
        if points := self.control.operating_points():
            self.operating_points.append(points)
        if scan.stopped:
            self._state = "printing"
            self.control.handle(self._seen())
        return self._keys_pct.copy()

    def _sheet_named(self, scan: Scan) -> int | None:
        return scan.impression

    def _act_on(self, event: Event) -> Decision:
        decision = self.control.handle(event)
        assert decision
        if decision.outcome == "sent":
            if asked := decision.ductor:
                began = self._impression
                self._report = DuctorReport(asked.number, asked.task, "busy", began, asked.counts)
            for unit, by_zone in decision.keys_pct.items():
                self._keys_pct[unit, list(by_zone)] = list(by_zone.values())
            self.sweep_pct[list(decision.sweeps_pct)] = list(decision.sweeps_pct.values())
            self.control.handle(self._seen())
        return decision

    def _seen(self) -> Seen:
        size = np.shape(self._keys_pct)
        return Seen(
            status=PressStatus(self._state, True, self._impression, 12_000, *size, None),
            setpoints_pct=dict(enumerate(self._keys_pct.tolist())),
            sweeps_pct=dict(enumerate(self.sweep_pct.tolist())),
            ductor=self._report,
        )
