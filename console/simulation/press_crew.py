"""The crew of a simulated press, who change plates, scan sheets and make the confirmed moves."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import numpy as np

from chromaloop.config.errors import InputError
from chromaloop.config.setup import PressSetup
from chromaloop.config.station import Station
from chromaloop.console.output import tell
from chromaloop.console.simulation.station_reader import StationReader
from chromaloop.firmware_bridge.press.hand_move import HandMove
from chromaloop.firmware_bridge.press.records import Command, Decision, Scanned, Started
from chromaloop.firmware_bridge.press.view import PressReply, UnitPreset, View
from chromaloop.firmware_bridge.station.journal.recorder import Record
from chromaloop.simulators.press.forms import mount_job
from chromaloop.simulators.press.halftone import double_hit_density
from chromaloop.simulators.press.inks import Ink
from chromaloop.simulators.press.machine import Sheet, SimulatedPress
from chromaloop.simulators.press.scan_desk import ScanDesk

_USUAL_PULL_SHEETS = 75
_LONGEST_ANSWER_S = 10


class PressCrew:
    """Follows the station's job with the plates, and its dry scans with a dried sheet."""

    def __init__(
        self,
        station: Station,
        press: SimulatedPress,
        inks: Callable[[Sequence[str]], list[Ink]],
        folder: Path | None,
        seed: int,
        lock: AbstractContextManager[object] | None = None,
    ) -> None:
        self._station, self._reader = station, StationReader(station.data_dir)
        self._press, self._lock = press, lock or nullcontext()
        self._inks, self._folder, self._seed = inks, folder, seed
        self._setup: PressSetup | None = None
        self._desk: ScanDesk | None = None
        self._jobs, self._is_dry_owed = 0, True

    def follow(self) -> View | None:
        """Acts on what the station has done since the last call. None if it does not answer."""
        if not (news := self._reader.read(Started, Command, Decision, Scanned)):
            return None
        view = PressReply.model_validate_json(news[0]).view
        self._take(view, news[1])
        if self._desk:
            self._desk.ok_sheets = [side.ok_sheet for side in view.by_side.values()]
            if view.awaited_dry is not None and self._is_dry_owed:
                self._is_dry_owed = False
                self._scan_dry(self._desk, view)
        return view

    def _scan_dry(self, desk: ScanDesk, view: View) -> None:
        for name, side in view.by_side.items():
            if side.awaited_dry is not None:
                with saving_in(self._folder):
                    is_kept = desk.scan_dry(side.awaited_dry, self._prefix, name)
                done = "scanned again, dry." if is_kept else "was not kept. Name a later one."
                tell(f"Sheet {side.awaited_dry} {done}")

    def scan(self, sheet: Sheet) -> None:
        """Scans a pulled sheet, once the station's job is known."""
        if self._desk:
            with saving_in(self._folder):
                self._desk.scan(sheet, self._prefix)
            tell_scanned(self._press, self._setup)

    @property
    def _prefix(self) -> str:
        """Keeps files apart, since a sheet's number may come again."""
        return time.strftime("%Y%m%d-%H%M%S_")

    def _take(self, view: View, records: Sequence[Record]) -> None:
        for record in records:
            if isinstance(record, Started):
                self._start(record.setup)
            elif isinstance(record, Command) and record.action == "dry":
                self._is_dry_owed = True

    def _start(self, setup: PressSetup) -> None:
        old, press = self._setup, self._press
        if (setup.press_units, setup.zones) != (press.units, press.zones):
            raise InputError(f"{self._station.path}: the press has changed. Start this again.")
        if old and _plates(old) == _plates(setup):
            return
        is_new_job = old is not None and old.job_name != setup.job_name
        self._setup, self._jobs = setup, self._jobs + is_new_job
        inks = self._inks([unit.ink for unit in setup.units])
        loaded = {unit.index: ink for unit, ink in zip(setup.units, inks, strict=True)}
        with self._lock:
            press.inks = tuple(loaded.get(unit, ink) for unit, ink in enumerate(press.inks))
            mount_job(press, setup, self._seed + self._jobs if is_new_job else None)
        if self._folder:
            self._desk = ScanDesk(setup, inks, self._folder, self._seed + 2 * self._jobs)
        tell(f"The plates of {setup.job_name} are on the press.")
        for unit in setup.units:
            tell(f"{unit.name}: coverage_pct = {press.coverage_pct[unit.index].tolist()}")
        self._mounted(is_first=old is None, is_new_job=is_new_job)

    def _mounted(self, *, is_first: bool, is_new_job: bool) -> None:
        """Does whatever else new plates call for."""


class ManualCrew(PressCrew):
    """Also works the console. The press stands still while advice waits for an answer."""

    _due_s = 0.0  # when the next sheet is pulled
    _busy_s = 0.0  # when there was last something to wait for
    _action: str | None = None
    _preset: dict[int, UnitPreset] | None = None  # only the view has it, and only until approved

    def work(self, every_s: float) -> None:
        """Follows the station, then prints and scans if `every_s` has passed with no question."""
        began_s, view = time.monotonic(), self.follow()
        if view is None or view.proposal is not None:
            self._busy_s = time.monotonic()
        elif began_s > max(self._due_s, self._busy_s + every_s):
            self.scan(self._press.print_sheets(view.pull_in_sheets or _USUAL_PULL_SHEETS)[-1])
            self._due_s = time.monotonic() + _LONGEST_ANSWER_S
            if delay := self._station.measurement.scan_delay_impressions:
                self._press.print_sheets(delay)

    def _take(self, view: View, records: Sequence[Record]) -> None:
        is_past = self._setup is None
        super()._take(view, records)
        if is_past:  # the counter goes on from the job's last scan
            delay = self._station.measurement.scan_delay_impressions
            self._press.impression = view.scan_number + delay if view.scan_number else 0
        for record in () if is_past else records:
            if isinstance(record, Command):
                self._action = record.action
            elif isinstance(record, Scanned):
                self._due_s = 0
            elif isinstance(record, Decision):
                if self._action == "approve" and record.outcome == "noted":
                    self._carry_out(record)
                self._action = None
        self._preset = view.preset or self._preset
        if records:
            self._busy_s = time.monotonic()

    def _mounted(self, *, is_first: bool, is_new_job: bool) -> None:
        if is_first:
            self._press.start_badly(1.0, np.random.default_rng(self._seed))
        if is_new_job:
            self._press.impression = 0

    def _carry_out(self, confirmed: Decision) -> None:
        if confirmed.proposal == 0:
            self._set_preset()
        for move in confirmed.advice:
            self._move(move)

    def _set_preset(self) -> None:
        ducts, preset, self._preset = self._press.ducts, self._preset, None
        for unit, wanted in (preset or {}).items():
            ducts.setpoints_pct[unit] = wanted.keys_pct
            if wanted.sweep_pct:
                ducts.sweep_setpoints_pct[unit] = wanted.sweep_pct
        tell("The preset is set." if preset else "The preset went by unseen. Ask for it again.")

    def _move(self, move: HandMove) -> None:
        assert self._setup
        ducts = self._press.ducts
        unit = self._setup.units_called(move.ink)[0].index
        if move.zones:
            setpoints, places = ducts.setpoints_pct[unit], list(move.zones)
        else:
            setpoints, places = ducts.sweep_setpoints_pct, [unit]
        setpoints[places] = (setpoints[places] + move.by_pct).clip(0, 100)
        tell(move.words(self._setup.console))


def tell_scanned(press: SimulatedPress, setup: PressSetup | None = None) -> None:
    names, density = [ink.name for ink in press.inks], press.density()
    for unit in setup.units if setup else ():
        names[unit.index] = unit.name
        if unit.partner is not None:
            first, second = press.film_um[sorted((unit.index, unit.partner))]
            density[unit.index] = double_hit_density(press.inks[unit.index], first, second)
    spans = zip(names, density, strict=True)
    text = ", ".join(f"{name} {row.min():.2f}-{row.max():.2f}" for name, row in spans)
    tell(f"Sheet {press.impression} scanned. True density: {text}")


@contextmanager
def saving_in(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: {error.strerror}. Name a folder for the scans that can be written to."
        ) from error


def _plates(setup: PressSetup) -> object:
    units = [(unit.index, unit.name, unit.coverage_pct) for unit in setup.units]
    return setup.job_name, units, setup.sheet_zones, setup.bar, setup.back
