"""What the station asks of an instrument. Calls block, have deadlines and raise `DeviceError`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

from chromaloop.colorimetry.readings import Floats, Readings
from chromaloop.config.job import SheetSide

Purpose = Literal["production", "reference", "dry"]
# Shows the operator an instruction and returns when it has been carried out.
Prompt = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Scan:
    """One sheet's colour bar. What the instrument cannot tell is left out."""

    source: str  # the file's or the instrument's name
    readings: Readings
    tints_pct: Mapping[str, Floats] = field(default_factory=dict)  # by ink, one value per patch
    zones: Floats | None = None  # from 1; NaN for a patch in no zone
    impression: int | None = None
    impression_guessed: bool = False  # from the press's count, not from the sheet
    purpose: Purpose = "production"
    backlog: bool = False  # it was there before the instrument was opened, or may be old
    problem: str | None = None  # why it cannot be used; `readings` may then be empty
    digest: str | None = None  # of the content: the same scan has the same one after a restart
    dates: tuple[str, ...] = ()  # of its first and last patch, as its file states them
    side: SheetSide | None = None
    is_simulated: bool = False  # its file says that our simulator made it


@dataclass(frozen=True)
class Strip:
    patches: int
    patch_mm: float
    gap_mm: float


class Instrument(Protocol):
    def open(self) -> str:
        """Connect, or connect again after a `LinkError`, and say which device this is."""

    def close(self) -> None: ...


@runtime_checkable
class Scanner(Instrument, Protocol):
    def next_scan(self, wait_s: float) -> Scan | None:
        """The next whole scan, once only; None if none arrives in time."""


@runtime_checkable
class SpotReader(Instrument, Protocol):
    @property
    def has_button(self) -> bool:
        """Whether it has a button.

        If not, `next_spot` gives nothing and the host calls `measure`.
        """

    @property
    def has_trigger(self) -> bool:
        """Whether the host can start a reading. If not, `measure` waits for the operator."""

    def calibrate(self, prompt: Prompt) -> None: ...

    def measure(self) -> Readings:
        """One reading of one sample, now."""

    def next_spot(self, wait_s: float) -> Readings | None:
        """The sample that the operator measures with the instrument's button, if in time."""


@runtime_checkable
class StripReader(Instrument, Protocol):
    def next_strip(self, strip: Strip, wait_s: float) -> Readings | None:
        """The strip that the operator feeds, in the order read, if in time."""
