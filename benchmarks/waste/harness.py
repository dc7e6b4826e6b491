"""Plays one job with one controller, on the ink that the last job left on the rollers.

outcome = run(Operator, SCENARIOS["pulls"], seed=1, structure="long")
outcome.make_ready, outcome.error_density[sheet, unit, zone], outcome.keys_pct[move, unit, zone]
"""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from benchmarks.waste.protocol import Controller, Job, MakeController, Scan, Station, Step, Truth
from chromaloop.colorimetry.readings import Floats
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.forms import (
    TOLERANCE_DENSITY,
    mount_printable_form,
    random_coverage_pct,
    too_many_zones,
)
from chromaloop.simulators.press.machine import Pile, Sheet, SimulatedPress
from chromaloop.simulators.press.scanner import Scanner, colour_bar

SEEDS = tuple(range(101, 151))
TUNING_SEEDS = tuple(range(1, 101))
GROUPS = {"short and long": ("short", "long"), "third": ("third",)}  # of structures

MAX_STEP_PCT = 15.0
CHANGEOVER_S = 10  # for keys and sweep to travel
ZONES = 32
READY_SHEETS = 50  # good ones in a row
IN_RUN_FROM, IN_RUN_TO = 1000, 20_000

FOGRA51 = {"K": (16, 0, 0), "C": (56, -35, -53), "M": (48, 75, -5), "Y": (89, -4, 92)}
_AIM_LAB = np.array(list(FOGRA51.values()), dtype=float)


@dataclass(frozen=True)
class Scenario:
    name: str
    scan_every: int
    arrives_after: int
    sheets: int  # after which a job is given up
    stop_s: float = 0  # how long the press stands for each scan


SCENARIOS = {
    each.name: each
    for each in (
        Scenario("inline", 10, 5, 1000),
        Scenario("pulls", 75, 0, 1500, stop_s=60),
        Scenario("running", 100, 60, 2000),
    )
}


class Outcome:
    """What a job has printed so far, and every setting from its first sheet on."""

    def __init__(self, press: SimulatedPress, job: Job) -> None:
        self.press, self.job = press, job
        self.spoilt = 0  # sheets of the last job's run-out
        self.ready_at: int | None = None
        self.sheets = self._good_since = 0
        self._limits_um = film_limits_um(press, job)
        self._piles: list[Pile] = []
        self._settings: list[tuple[int, Floats, Floats]] = []

    def print_sheets(self, count: int) -> Pile:
        self._piles.append(pile := self.press.print_sheets(count))
        if self.ready_at is None:
            for sheet, is_good in enumerate(self.is_good(pile.trend_um), self.sheets + 1):
                if not is_good:
                    self._good_since = sheet
                elif sheet - self._good_since == READY_SHEETS:
                    self.ready_at = self._good_since
                    break
        self.sheets += count
        return pile

    def note_setting(self) -> None:
        ducts = self.press.ducts
        keys, sweep = ducts.setpoints_pct.round(1), ducts.sweep_setpoints_pct.copy()
        self._settings.append((self.sheets, keys, sweep))

    @property
    def sheets_since_ready(self) -> int:
        return 0 if self.ready_at is None else self.sheets - self.ready_at

    @property
    def make_ready(self) -> int:
        """A job that is never ready counts with all its sheets."""
        return self.spoilt + (self.sheets if self.ready_at is None else self.ready_at)

    @property
    def film_um(self) -> Floats:
        """(sheets, units, zones)"""
        return np.concatenate([pile.film_um for pile in self._piles])

    @property
    def trend_um(self) -> Floats:
        """The film without sheet-to-sheet noise."""
        return np.concatenate([pile.trend_um for pile in self._piles])

    @property
    def error_density(self) -> Floats:
        """(sheets, units, zones): the trend's true density less the best."""
        best = self.press.density(self.job.truth.best_film_um[:, None])
        return self.press.density(self.trend_um) - best

    @property
    def keys_pct(self) -> Floats:
        """(1 + moves, units, zones)"""
        return np.array([keys for _, keys, _ in self._settings])

    def key_travel_pct(self, from_sheet: int = 0) -> float:
        """How far the average key went."""
        return self._travel_pct(self.keys_pct, from_sheet)

    def sweep_travel_pct(self, from_sheet: int = 0) -> float:
        return self._travel_pct(np.array([sweep for *_, sweep in self._settings]), from_sheet)

    def is_good(self, film_um: Floats, coverage_pct: Floats | None = None) -> NDArray[np.bool_]:
        """(sheets,): no ink has too many of its inked zones out of tolerance."""
        thinnest, thickest = self._limits_um
        coverage_pct = self.job.coverage_pct if coverage_pct is None else coverage_pct
        bad = too_many_zones((film_um < thinnest) | (film_um > thickest), coverage_pct)
        return np.asarray(~bad.any(axis=1))

    def _travel_pct(self, settings_pct: Floats, from_sheet: int) -> float:
        counts = [sheet >= from_sheet for sheet, *_ in self._settings[1:]]
        return float(np.abs(np.diff(settings_pct, axis=0))[counts].sum(axis=0).mean())


def group_of(structure: str | None) -> str:
    return "third" if structure == "third" else "short and long"


def film_limits_um(press: SimulatedPress, job: Job) -> tuple[Floats, Floats]:
    """The thinnest and the thickest film in tolerance, each (units, 1)."""
    best = press.density(job.truth.best_film_um[:, None])[:, 0]
    thinnest, thickest = (press.film_for(best + sign * TOLERANCE_DENSITY) for sign in (-1, 1))
    return thinnest[:, None], thickest[:, None]


def copy_of(press: SimulatedPress) -> SimulatedPress:
    """The copy has the same drift and noise ahead of it."""
    return deepcopy(press, {id(press.inks): press.inks})


def new_press(seed: int, build: Build | None = None) -> SimulatedPress:
    """The seed draws the ink batch, and a form that the press has just printed in colour."""
    inks = builtin_inks(tuple(FOGRA51), seed=seed)
    coverage = random_coverage_pct(len(inks), ZONES, seed + 500)
    press = SimulatedPress(inks, coverage, seed=seed, build=build)
    press.make_ready(_best_film_um(press))
    return press


def draw_job(press: SimulatedPress, seed: int, coverage: Floats | None = None) -> Job:
    """The seed draws the form and the mistakes in its keys. The press is left as it is."""
    trial, best_film = copy_of(press), _best_film_um(press)
    if coverage is None:
        try:
            coverage = mount_printable_form(trial, best_film, seed)
        except ValueError:  # a press that can hold no form in colour still has to print one
            coverage = random_coverage_pct(press.units, press.zones, seed)
    trial.mount_plates(coverage)
    trial.start_badly(best_film, np.random.default_rng([seed, 6]))
    keys, sweep = trial.ducts.setpoints_pct.round(1), trial.ducts.sweep_pct
    truth, inks = Truth(press.inks, best_film), tuple(FOGRA51)
    job = Job(
        inks, "FOGRA51", _AIM_LAB, coverage, keys, sweep, MAX_STEP_PCT, truth, press.impression
    )
    return replace(job, revolutions_per_stroke=press.revolutions_per_stroke)


def set_up(seed: int, structure: str | None = None) -> tuple[SimulatedPress, Job]:
    press = new_press(seed, Build.random(seed, structure))
    return press, draw_job(press, seed)


def run(
    make_controller: MakeController, scenario: Scenario, seed: int, structure: str | None = None
) -> Outcome:
    """A press's first job, until it is ready."""
    press, job = set_up(seed, structure)
    return play(make_controller(job), press, job, scenario, seed)


def play(
    controller: Controller,
    press: SimulatedPress,
    job: Job,
    scenario: Scenario,
    seed: int,
    sheets_once_ready: int | None = READY_SHEETS,
) -> Outcome:
    """Changes over to the job and prints it; with no `sheets_once_ready`, to the scenario's end."""
    scanner, bar = Scanner(press.inks, seed=seed), colour_bar(job.inks, press.zones)
    outcome, station = Outcome(press, job), controller if isinstance(controller, Station) else None
    _change_over(outcome, station)
    told = station.first_pull_sheets if station and job.pulls_when_told else None
    start, late, stopped = press.impression, scenario.arrives_after, bool(scenario.stop_s)
    pulls = iter(range(told or scenario.scan_every, scenario.sheets - late, scenario.scan_every))
    pulled = next(pulls, scenario.sheets)
    waiting: list[tuple[int, Sheet]] = []  # when each pulled sheet's scan arrives
    while outcome.sheets < scenario.sheets:
        until = min(pulled, waiting[0][0]) if waiting else pulled
        ahead = range(press.impression + 1, start + until)
        due = next(filter(station.is_move_due, ahead), None) if station else None
        pile = outcome.print_sheets((due or start + until) - press.impression)
        if sheets_once_ready and outcome.sheets_since_ready >= sheets_once_ready:
            break
        if outcome.sheets == pulled < scenario.sheets:
            waiting.append((pulled + late, pile[-1]))
            pulled = next(pulls, scenario.sheets)
        if waiting and waiting[0][0] == outcome.sheets:
            _, sheet = waiting.pop(0)
            keys, spectra = press.ducts.setpoints_pct.round(1), scanner.read(sheet, bar)
            scan = Scan(spectra, bar, sheet.impression, press.impression, keys, stopped)
            _move(outcome, controller.correct(scan), station)
            if stopped:
                press.wait(scenario.stop_s)
        elif station and station.is_move_due(press.impression):
            _move(outcome, station.make_due_move(press.impression), station)
    return outcome


def _change_over(outcome: Outcome, station: Station | None) -> None:
    press, job, ducts = outcome.press, outcome.job, outcome.press.ducts
    if (ducts.setpoints_pct.round(1) != job.start_keys_pct).any():
        ducts.place(job.start_keys_pct, job.sweep_pct)
    for step in station.change_over() if station else ():
        if (step.run_out_sheets or np.any(step.idle_strokes)) and not job.can_preink:
            raise ValueError("this press can neither de-ink nor pre-ink")
        ducts.setpoints_pct[:], ducts.sweep_setpoints_pct[:] = step.keys_pct, step.sweep_pct
        if step.run_out_sheets:
            _run_out(outcome, step)
        ducts.move(CHANGEOVER_S)
        if np.any(step.idle_strokes):
            press.run_idle(np.broadcast_to(step.idle_strokes, press.units))
    press.mount_plates(job.coverage_pct)
    outcome.note_setting()


def _run_out(outcome: Outcome, step: Step) -> None:
    """The drift and noise are put back, so that the next job meets the same as every other."""
    press = outcome.press
    disturbances = deepcopy(press._disturbances)
    press.ductor_on[:] = step.ductor_on
    trend_um = press.print_sheets(step.run_out_sheets).trend_um
    outcome.spoilt += int((~outcome.is_good(trend_um, press.coverage_pct)).sum())
    press.ductor_on[:], press._disturbances = True, disturbances


def _move(outcome: Outcome, wanted_pct: Floats, station: Station | None) -> None:
    if not np.isfinite(wanted_pct).all():
        raise ValueError("the controller asked for a key that is not a number")
    ducts = outcome.press.ducts
    keys_pct = ducts.setpoints_pct.round(1)
    step = np.clip(wanted_pct - keys_pct, -MAX_STEP_PCT, MAX_STEP_PCT)
    ducts.setpoints_pct[:] = (keys_pct + step).clip(0, 100).round(1)
    if station:
        ducts.sweep_setpoints_pct[:] = station.sweep_pct
    outcome.note_setting()


def _best_film_um(press: SimulatedPress) -> Floats:
    return np.array([ink.best_film_um(aim) for ink, aim in zip(press.inks, _AIM_LAB, strict=True)])
