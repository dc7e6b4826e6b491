"""What a controller under test is told, and what it answers. Units and zones count from 0."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from numpy.typing import ArrayLike

from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.simulators.press.inks import Ink
from chromaloop.simulators.press.scanner import Patch


@dataclass(frozen=True, eq=False)
class Truth:
    """A head start for the baselines. The product must not look."""

    inks: tuple[Ink, ...]
    best_film_um: Floats  # (units,)


@dataclass(frozen=True, eq=False)
class Job:
    inks: tuple[str, ...]  # in unit order
    aim_name: str
    aim_lab: Floats  # (units, 3)
    coverage_pct: Floats  # (units, zones)
    start_keys_pct: Floats  # (units, zones), in place at the start
    sweep_pct: Floats  # (units,), likewise
    max_step_pct: float
    truth: Truth
    impression: int = 0  # the last sheet printed, before any run-out
    revolutions_per_stroke: int = 3  # of the ductor, as the press's manual would say
    can_preink: bool = False  # the press can stop its ductors, and make idle strokes
    pulls_when_told: bool = False  # the first sheet is pulled at `Station.first_pull_sheets`


@dataclass(frozen=True, eq=False)
class Scan:
    spectra: Spectra
    patches: list[Patch]  # one per row: in each zone, every ink and then "paper"
    impression: int  # of the scanned sheet
    impression_now: int  # the last sheet printed
    keys_pct: Floats  # (units, zones): the set-points now
    stopped: bool = False  # the press stands for this scan


class Controller(Protocol):
    def correct(self, scan: Scan) -> Floats:
        """New set-points, (units, zones). They are cut to the step limit and to 0-100."""


@dataclass(frozen=True, eq=False)
class Step:
    """Part of a changeover: keys and sweep are set, sheets run out, and the rollers idle."""

    keys_pct: Floats
    sweep_pct: Floats
    run_out_sheets: int = 0  # of the last job, which are waste if they are not good
    ductor_on: ArrayLike = True  # for each unit, during those sheets
    idle_strokes: ArrayLike = 0  # for each unit


@runtime_checkable
class Station(Controller, Protocol):
    """A controller that does more than answer scans with keys."""

    sweep_pct: Floats  # (units,): the set-points that it wants now
    first_pull_sheets: int | None  # the earliest useful sheet, counted from the job's start

    def change_over(self) -> Iterator[Step]:
        """Each step is played before the next is asked for. The plates change after the last."""

    def is_move_due(self, impression: int) -> bool:
        """Whether it would move with no scan, once this sheet is printed."""

    def make_due_move(self, impression: int) -> Floats:
        """New set-points, as from `correct`."""


MakeController = Callable[[Job], Controller]
