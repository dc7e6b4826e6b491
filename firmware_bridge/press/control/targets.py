"""The density that each ink should have, asked of an ONNX model at every scan."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.aims import Lab
from chromaloop.config.inks import find_ink
from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.config.windows import Window
from chromaloop.firmware_bridge.press.control.passing import Ask, InkColours, Passing
from chromaloop.firmware_bridge.press.control.reach import out_of_reach
from chromaloop.firmware_bridge.press.scans.paper import Paper
from chromaloop.firmware_bridge.press.scans.sheet import ScannedSheet, Solids
from chromaloop.inference.ink.runtime import InkAnswer, InkLaw, InkModel

# A target follows scans this fast while the ink stands still, and at once if it moves this far.
_BLEND = 0.25
_BLEND_SPAN_DENSITY = 0.1
# Beyond these, the ink on the press is not the one that the model was trained on.
_MODEL_MISS_DE = 2.0
_MODEL_MISS_DENSITY = 0.05
_LEARNT_MISS_DE = 0.2  # the station's own model gains so little on the law that it must fit closely
_WILD_DENSITY = 0.2
WORTH_TELLING_DENSITY = 0.005


@dataclass
class Target:
    """One ink's measured and wanted densities, in the station's status and base."""

    measured: Floats  # by zone
    bare: float = 0.0  # what paper reads
    lab: Lab | None = None
    zone_lab: Floats | None = None
    window: Window = (0.0, np.inf)
    density: float | None = None
    zone_density: Floats | None = None  # where the zones' targets differ
    nudge: float = 0.0
    dry_back: float = 0.0
    error_bound: float | None = None
    de_now: float | None = None
    de_left: float | None = None  # at the target
    de_least: float | None = None  # at any density
    best_lab: Lab | None = None  # at the job's own target
    at_window: bool = False  # the density window, not the colour, decided the target
    papers: tuple[Lab, Lab] | None = None  # the aim's, and the one that was scanned
    ok_lab: Lab | None = None  # on the OK sheet
    passing: Passing | None = None  # where the report has a limit for this ink
    model: str | None = None
    unread: str | None = None  # why `measured` cannot be used
    unaimed: str | None = None  # why `density` cannot be trusted
    notes: list[str] = field(default_factory=list)

    @property
    def hold(self) -> str | None:
        """Why this unit's keys must stay."""
        return self.unread or self.unaimed

    @property
    def by_zone(self) -> Floats:
        if self.zone_density is None:
            return np.full(len(self.measured), self.density)
        return self.zone_density


@dataclass(frozen=True, eq=False)
class _Question:
    """One ink that has a colour aim, as this sheet shows it."""

    unit: UnitSetup
    solids: Solids
    target: Target  # to be filled in
    aim: Lab
    lab: Lab | None
    density: float
    window: Floats
    zero: float  # the absolute density that the station calls 0

    def could_be(self, density: float) -> bool:
        """A sound model answers inside the window."""
        low, high = self.window
        return bool(low - _WILD_DENSITY <= density <= high + _WILD_DENSITY)


class Targets:
    def __init__(
        self,
        setup: PressSetup,
        law: InkLaw,
        model: InkModel | None,
        limits_de76: Mapping[str, float] | None = None,
    ) -> None:
        self._setup, self._law, self._model = setup, law, model
        # Of a signed colour, only the nearest match will do.
        tolerances = {
            unit.ink: unit.deviation_tolerance for unit in setup.units if not unit.is_signed
        }
        own = {ink: limit for ink, (formula, limit) in tolerances.items() if formula == "dEab"}
        self._limits_de76 = own if limits_de76 is None else limits_de76
        self._colours: dict[tuple[int, str], InkColours] = {}  # by unit and model
        self._paper = Paper()
        self._last: dict[int, tuple[float, float]] = {}  # mean density and target, by unit

    def of(self, sheet: ScannedSheet) -> dict[int, Target]:
        self._paper.update(sheet)
        targets = {unit.index: self._measure(unit, sheet) for unit in self._setup.units}
        questions = [
            self._question(unit, unit.aim_lab, sheet, targets[unit.index])
            for unit in self._setup.units
            if unit.aim_lab and not targets[unit.index].hold
        ]
        self._ask_model(questions)
        self._ask_law([each for each in questions if not each.target.model], sheet)
        if seen := [each for each in questions if each.lab]:
            now = ciede2000(np.array([q.aim for q in seen]), np.array([q.lab for q in seen]))
            for question, difference in zip(seen, now.tolist(), strict=True):
                question.target.de_now = difference
        self._check_reach([each for each in questions if each.unit.density is None])
        for unit in self._setup.units:
            target = targets[unit.index]
            if unit.density is not None:
                target.density, target.error_bound = unit.density, 0.0
            elif target.density is None and not target.hold:
                target.unaimed = (
                    f"{unit.ink} has a colour aim, which needs spectra of its solid and of the "
                    "paper, or a model of this ink. Scan both, or give it a density in the job."
                )
        return targets

    def measured(self, sheet: ScannedSheet) -> dict[int, Floats]:
        """Densities alone, for a sheet that must not shift the targets."""
        read = {unit.index: self._measure(unit, sheet) for unit in self._setup.units}
        return {index: target.measured for index, target in read.items() if not target.unread}

    def _measure(self, unit: UnitSetup, sheet: ScannedSheet) -> Target:
        if not (solids := sheet.solids.get(unit.index)):
            absent = f"The scan shows no solid of {unit.ink}. Check the colour bar."
            return Target(np.full(self._setup.zones, np.nan), unread=absent)
        target, paper = (
            Target(solids.density, zone_lab=solids.lab),
            self._paper.density(solids.filter),
        )
        if sheet.patches.lab is not None:
            target.lab = tuple(sheet.patches.lab[solids.typical].mean(0).tolist())
        if self._setup.conditions.density_base == "absolute":
            target.bare = paper
        elif not sheet.patches.is_relative:
            target.measured = solids.density - paper
            if not self._paper.spectra:
                target.unread = "No paper patch has been scanned. Scan one."
        low, high = unit.density_window
        target.window = (low - (paper - target.bare), high - (paper - target.bare))
        return target

    def _question(
        self, unit: UnitSetup, aim: Lab, sheet: ScannedSheet, target: Target
    ) -> _Question:
        solids, patches = sheet.solids[unit.index], sheet.patches
        zero = self._paper.density(solids.filter) - target.bare
        density = patches.density[solids.typical, solids.filter].mean()
        return _Question(
            unit,
            solids,
            target,
            aim,
            lab=target.lab,
            density=float(density if patches.is_relative else density - zero),
            window=np.full(2, unit.density) if unit.density else np.array(target.window),
            zero=zero,
        )

    def _ask_model(self, questions: list[_Question]) -> None:
        """Takes targets from the trained model, for the inks that it still recognises."""
        model = self._model
        known = [each for each in questions if model and find_ink(each.unit.ink, model.inks)]
        if not (model and known):
            return
        inks, unseen = [each.unit.ink for each in known], (np.nan,) * 3
        answer = model.predict(inks, [each.aim for each in known], [each.window for each in known])
        seen = model.predict(inks, [each.lab or unseen for each in known])
        filters = {ink.name: ink.filter for ink in model.card.inks}
        is_named = self._setup.model is not None
        most_de = _MODEL_MISS_DE if is_named else _LEARNT_MISS_DE
        for row, each in enumerate(known):
            same_filter = filters[str(find_ink(each.unit.ink, filters))] == each.solids.filter
            # Beyond its training range, a model may miss the density of an ink that it knows.
            missed = (
                seen.in_domain[row] and abs(seen.density[row] - each.density) > _MODEL_MISS_DENSITY
            )
            if (
                answer.in_domain[row]
                and same_filter
                and each.could_be(answer.density[row])
                and not (missed or seen.de_left[row] > most_de)
            ):
                self._adopt(each, model.name, answer, row, partial(_of_model, model, each))
            elif is_named:
                each.target.notes.append(
                    f"{model.name} is set aside: this ink or aim is unlike its training."
                )

    def _ask_law(self, questions: list[_Question], sheet: ScannedSheet) -> None:
        spectra = sheet.patches.spectra
        if not (questions and spectra and self._paper.spectra):
            return
        paper, conditions = self._paper.spectra, self._setup.conditions
        means = np.array([spectra.reflectance[q.solids.typical].mean(axis=0) for q in questions])
        solids = Spectra(spectra.wavelengths_nm, means)
        filters = [each.solids.filter for each in questions]
        zeros = np.array([each.zero for each in questions])

        def ask(which: ArrayLike, aims: Floats, windows: Floats) -> InkAnswer:
            rows = np.full(len(aims), which)
            absolute = windows + zeros[rows, None]
            found = self._law.best(paper, solids, filters, aims, absolute, conditions, rows)
            found.density[:] -= zeros[rows]
            return found

        aims, windows = [q.aim for q in questions], [q.window for q in questions]
        answer = ask(range(len(questions)), np.array(aims), np.array(windows))
        for row, each in enumerate(questions):
            if each.could_be(answer.density[row]):
                self._adopt(each, self._law.name, answer, row, partial(ask, row))
            elif each.unit.density is None:
                each.target.unaimed = (
                    f"The model has no believable density for {each.unit.ink}. "
                    "Scan again, or give it a density in the job."
                )

    def _adopt(
        self, question: _Question, model: str, answer: InkAnswer, row: int, ask: Ask
    ) -> None:
        target, now, best = question.target, question.density, float(answer.density[row])
        if np.isfinite(answer.de_left[row]):
            target.de_left = target.de_least = float(answer.de_left[row])
        passing = target.passing = self._passing(question, model, best, answer.lab[row], ask)
        moved, target.at_window = 0.0, bool(answer.at_window[row])
        if np.isfinite(lab := passing.lab if passing else answer.lab[row]).all():
            target.best_lab = tuple(lab.tolist())
        if passing and passing.density != best:
            moved, best = passing.density - best, passing.density
            target.de_left = float(ciede2000(np.array(question.aim), passing.lab))
        before, last = self._last.get(question.unit.index, (now, best))
        best = last + (best - last) * min(1, _BLEND + abs(now - before) / _BLEND_SPAN_DENSITY)
        self._last[question.unit.index] = now, best
        target.density, target.model = best, model
        target.error_bound = float(answer.error_bound[row])
        if question.unit.density is not None:
            return
        if abs(moved) > WORTH_TELLING_DENSITY:
            target.notes.append(
                f"The target is moved by {moved:+.2f} D for a lower dEab, which the report judges."
            )
        elif target.at_window:
            target.notes.append("The target stops at the edge of the ink's density window.")
        elif answer.flat[row]:
            target.notes.append("The target stops where more ink barely helps.")

    def _passing(
        self, question: _Question, model: str, nearest: float, lab: Floats, ask: Ask
    ) -> Passing | None:
        unit, window = question.unit, question.window
        limit_de76 = self._limits_de76.get(unit.ink)
        if limit_de76 is None or unit.density is not None or not np.isfinite(lab).all():
            return None
        colours = self._colours.get((unit.index, model))
        if not (colours and colours.still_fit(nearest, lab, window)):
            colours = InkColours(ask, question.aim, window, unit.tolerance_density)
            self._colours[unit.index, model] = colours
        return colours.passing(nearest, lab, limit_de76)

    def _check_reach(self, questions: list[_Question]) -> None:
        targets = {each.unit.ink: each.target for each in questions}
        left = {ink: t.de_least for ink, t in targets.items() if t.de_least is not None}
        if left and self._paper.spectra:
            paper = tuple(spectra_to_lab(self._paper.spectra)[0].tolist())
            if self._setup.paper_lab:
                for target in targets.values():
                    target.papers = self._setup.paper_lab, paper
            solids = {each.unit.ink: each.lab for each in questions if each.lab}
            for ink, reason in out_of_reach(self._setup, paper, solids, left).items():
                targets[ink].unaimed = reason


def _of_model(model: InkModel, question: _Question, aims: Floats, windows: Floats) -> InkAnswer:
    return model.predict([question.unit.ink] * len(aims), aims, windows)
