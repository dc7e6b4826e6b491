"""Moves of keys and sweeps, and the proposal in which they wait for an operator."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from chromaloop.firmware_bridge.press.control.moves import Move
from chromaloop.firmware_bridge.press.hand_move import HandMove
from chromaloop.firmware_bridge.press.records import KeysByUnit


class Moves(NamedTuple):
    """The keys and sweeps that change, with their new set-points."""

    keys_pct: KeysByUnit
    sweeps_pct: dict[int, float]

    @classmethod
    def joined(cls, parts: Iterable["Moves"]) -> "Moves":
        """Joins the moves of different units."""
        whole = cls({}, {})
        for part in parts:
            whole.keys_pct.update(part.keys_pct)
            whole.sweeps_pct.update(part.sweeps_pct)
        return whole

    def __bool__(self) -> bool:
        return bool(self.keys_pct or self.sweeps_pct)

    def __str__(self) -> str:
        return count_controls(sum(map(len, self.keys_pct.values())), len(self.sweeps_pct))


@dataclass(frozen=True)
class Proposal:
    sheet: int  # that it rests on
    moves: Moves
    eases: bool = False  # it takes back an overdrive, and rests on no one scan
    advice: tuple[HandMove, ...] = ()
    full_advice: tuple[HandMove, ...] = ()
    preset: dict[int, Move] = field(default_factory=dict)  # that is to be set by hand
    number: int = 0  # by which an operator names it; `State.offer` gives it

    @classmethod
    def joined(cls, parts: Sequence["Proposal"]) -> "Proposal":
        """Joins the proposals of different sides, under the newest one's number."""
        return cls(
            sheet=max(part.sheet for part in parts),
            moves=Moves.joined(part.moves for part in parts),
            eases=all(part.eases for part in parts),
            advice=tuple(move for part in parts for move in part.advice),
            full_advice=tuple(move for part in parts for move in part.full_advice),
            preset={index: move for part in parts for index, move in part.preset.items()},
            number=max(part.number for part in parts),
        )


def count_controls(keys: int, sweeps: int) -> str:
    counts = {"key": keys, "sweep": sweeps}
    return " and ".join(f"{n} {what}{'s' * (n > 1)}" for what, n in counts.items() if n)
