"""What the station asks of a press. Units and zones count from 0. Calls raise `DeviceError`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from chromaloop.colorimetry.readings import Floats

PressState = Literal["stopped", "off_impression", "printing", "wash_up", "fault", "unknown"]


@dataclass(frozen=True)
class PressStatus:
    state: PressState
    remote_allowed: bool
    impression: int
    sheets_per_hour: int
    units: int
    zones: int
    last_pull: int | None


@dataclass(frozen=True)
class Prediction:
    density: float
    de_left: float
    error_bound: float


# run_out: print with the ductor off. pre_ink: stroke the ductor, off impression.
DuctorTask = Literal["stop", "run_out", "pre_ink"]


@dataclass(frozen=True)
class DuctorRequest:
    number: int  # the press acts on a number once
    task: DuctorTask
    counts: tuple[int, ...]  # sheets or strokes, for every unit of the press


@dataclass(frozen=True)
class DuctorReport:
    """How far the press has come with the last run-out or pre-inking that it took on."""

    number: int
    task: DuctorTask  # "stop" if there has been none
    progress: Literal["done", "busy", "aborted"]
    began: int  # the impression
    counts: tuple[int, ...]  # made so far


@dataclass(frozen=True)
class Remedies:
    """What to tell the user when the station finds that a press's readings cannot be right."""

    wrong_value: str = "Check [press] in the station file."  # a size, or a key beyond its travel
    count_jump: str = wrong_value


class Press(Protocol):
    """A driver may also have `remedies`, a `Remedies` that names its own settings."""

    @property
    def key_step_pct(self) -> float:
        """The finest change of a set-point."""

    @property
    def sweep_step_pct(self) -> float: ...

    def open(self) -> str:
        """Connect, or connect again after a `LinkError`, and say where. It writes nothing."""

    def close(self) -> None: ...

    def read_status(self) -> PressStatus: ...

    def read_setpoints_pct(self, unit: int) -> Floats: ...

    def read_positions_pct(self, unit: int) -> Floats: ...

    def read_sweep_setpoint_pct(self, unit: int) -> float:
        """0 if the press has none to offer."""

    def read_sweep_position_pct(self, unit: int) -> float: ...

    def write_sweep_pct(self, unit: int, sweep_pct: float) -> None:
        """Once, with no retry."""

    def write_setpoints_pct(self, unit: int, by_zone: Mapping[int, float]) -> None:
        """Send absolute set-points to these zones and no others, once, with no retry."""

    def write_prediction(self, unit: int, prediction: Prediction | None) -> None:
        """Tells the press a unit's prediction. None marks it as not valid."""

    def write_heartbeat(self, count: int) -> None:
        """The driver wraps the count to fit its register."""

    def write_finished_scan(self, impression: int) -> None: ...


@runtime_checkable
class AssumesScale(Protocol):
    """A press driver that may have to assume what a count is worth.

    Each property lists what full travel would read as on the other likely scales, if it does.
    """

    @property
    def short_key_ends_pct(self) -> tuple[float, ...]: ...

    @property
    def short_sweep_ends_pct(self) -> tuple[float, ...]: ...


@runtime_checkable
class HasDuctor(Protocol):
    """A press driver that can de-ink and pre-ink. The press counts, and owns the interlocks."""

    def read_ductor(self) -> DuctorReport: ...

    def write_ductor(self, request: DuctorRequest) -> None:
        """Once, with no retry."""
