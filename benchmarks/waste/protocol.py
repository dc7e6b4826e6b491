"""What a controller under test is told, and what it answers. Units and zones count from 0."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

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
    impression: int = 0  # at the start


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


@runtime_checkable
class Presetter(Controller, Protocol):
    sweep_pct: Floats  # (units,): the set-points that it wants now

    def begin(self) -> Floats:
        """The keys for the first sheet."""


MakeController = Callable[[Job], Controller]
