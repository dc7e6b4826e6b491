"""A PLC's values by name, whichever link carries them.

A value is a list of whole counts, such as one for each zone. Its name is its key in the map.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Protocol, Self

from pydantic import Field, field_validator, model_validator

from chromaloop.config.schema import Mistake, Table, refuse

MAX_WORD = 0xFFFF
BUSY_WAITS_S = (0.02, 0.05, 0.1, 0.2)  # short, since the heartbeat waits meanwhile

Word = Annotated[int, Field(ge=0, le=MAX_WORD)]
Step = Annotated[float, Field(ge=1e-6, le=1000)]
"""What one count is worth."""
Counts = Mapping[str, Mapping[int, int]]
"""By name, and then by place in the value."""


class Plc(Protocol):
    """Calls raise `DeviceError`. `unit` matters only for a value that each unit has."""

    def open(self) -> str:
        """Connect afresh, and say where."""

    def close(self) -> None: ...

    def read(self, names: Iterable[str], unit: int = 0) -> list[list[int]]: ...

    def write(self, counts: Counts, unit: int = 0, *, moves: bool = True) -> None:
        """Writes these places and no others, once."""

    def span(self, name: str, unit: int = 0) -> range:
        """The counts that the value can hold."""

    def may_mix(self, counts: Counts, unit: int = 0) -> bool:
        """Whether, during this write, the PLC could see some old counts and some new."""


class StateCodes(Table):
    """A table of a machine's state codes. Each key of a subclass is a state."""

    @field_validator("*", mode="before")
    @classmethod
    def _one_or_several(cls, codes: object) -> object:
        return codes if isinstance(codes, list | tuple) else [codes]

    @model_validator(mode="after")
    def _one_meaning_each(self) -> Self:
        meanings: dict[int, str] = {}
        refuse(
            Mistake((state,), f"{code} also means {other}. Give each state its own codes, or [].")
            for state, codes in self
            for code in codes
            if (other := meanings.setdefault(code, state)) != state
        )
        return self

    def meaning(self, code: int) -> str:
        return next((state for state, codes in self if code in codes), "unknown")


class PlcMachine:
    """What the station does alike with the PLC of a press and of a loom."""

    def __init__(self, plc: Plc) -> None:
        self._plc = plc

    def open(self) -> str:
        return self._plc.open()

    def close(self) -> None:
        self._plc.close()

    def write_heartbeat(self, count: int) -> None:
        wrap = min(self._plc.span("heartbeat").stop, MAX_WORD + 1)
        self._plc.write({"heartbeat": {0: count % wrap}}, moves=False)

    def _read_each(self, *names: str, unit: int = 0) -> list[int]:
        """Reads values of one count each."""
        return [count for (count,) in self._plc.read(names, unit)]

    def _write_flagged(self, counts: Mapping[str, float], valid: str, unit: int = 0) -> None:
        """Writes counts so that `valid` is 1 only while all of them are in place.

        If one does not fit, none is written: a clipped one would be untrue.
        """
        plc, lowered, raised = self._plc, {valid: {0: 0}}, {valid: {0: 1}}
        fits = all(
            (span := plc.span(name, unit))[0] <= count <= span[-1] for name, count in counts.items()
        )
        values = {name: {0: round(count)} for name, count in counts.items()} if fits else {}
        if not values:
            writes = [lowered]
        elif plc.may_mix(values | raised, unit):
            writes = [lowered, values, raised]
        else:
            writes = [values | raised]
        for write in writes:
            plc.write(write, unit, moves=False)


def runs(places: Iterable[int], longest: int) -> Iterator[Sequence[int]]:
    """Groups adjacent registers or elements, lowest first."""
    run: list[int] = []
    for place in sorted(places):
        if run and (place != run[-1] + 1 or len(run) == longest):
            yield run
            run = []
        run.append(place)
    if run:
        yield run
