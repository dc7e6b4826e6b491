"""A move that an operator makes at the press's own console."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from chromaloop.config.bar import MAX_ZONES
from chromaloop.config.console_scale import ConsoleScale
from chromaloop.config.inks import INK_NAMES
from chromaloop.firmware_bridge.station.journal.recorder import Record


class HandMove(Record):
    ink: str
    # Adjacent, and from 0. None is the sweep.
    zones: Annotated[tuple[int, ...], Field(min_length=1, max_length=MAX_ZONES)] | None
    by_pct: float = Field(ge=-100, le=100)  # in points of full travel

    def words(self, console: ConsoleScale) -> str:
        """Such as "Cyan, zones 8-12: open 4", in the console's own numbers."""
        ink, more = INK_NAMES.get(self.ink, self.ink), self.by_pct > 0
        if self.zones is None:
            amount = console.sweep.reading(abs(self.by_pct))
            return f"{ink}, sweep: {'up' if more else 'down'} {amount:g}"
        first, last = self.zones[0] + 1, self.zones[-1] + 1
        where = f"zone {first}" if first == last else f"zones {first}-{last}"
        amount = console.keys.reading(abs(self.by_pct))
        return f"{ink}, {where}: {'open' if more else 'close'} {amount:g}"


def numbered(moves: Iterable[HandMove], console: ConsoleScale) -> list[str]:
    """Lists moves in words, under the numbers that `approve` takes."""
    return [f"{number:3}. {move.words(console)}" for number, move in enumerate(moves, 1)]
