"""A PLC's values as Modbus holding registers."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from chromaloop.drivers.machines.modbus.link import ModbusLink
from chromaloop.drivers.machines.modbus.register_map import Place, RegisterMap
from chromaloop.drivers.machines.plc import MAX_WORD, Counts


class ModbusPlc:
    """`places` gives the registers of a value's counts, from its name and unit."""

    def __init__(
        self, link: ModbusLink, at: RegisterMap, places: Callable[[str, int], Sequence[Place]]
    ) -> None:
        self._link, self._map, self._places = link, at, cache(places)

    def open(self) -> str:
        self._link.open()
        return self._link.name

    def close(self) -> None:
        self._link.close()

    def read(self, names: Iterable[str], unit: int = 0) -> list[list[int]]:
        values = [self._places(name, unit) for name in names]
        words = self._link.read([at for places in values for place in places for at in place])
        join = self._map.join
        return [
            [words[at[0]] if len(at) == 1 else join(words[at[0]], words[at[1]]) for at in places]
            for places in values
        ]

    def write(self, counts: Counts, unit: int = 0, *, moves: bool = True) -> None:
        self._link.write(self._words(counts, unit), moves=moves)

    def span(self, name: str, unit: int = 0) -> range:
        size = 1 << 16 * len(self._places(name, unit)[0])
        return range(-size // 2, size // 2) if name in self._map.signed else range(size)

    def may_mix(self, counts: Counts, unit: int = 0) -> bool:
        addresses = self._words(counts, unit)
        return max(addresses) - min(addresses) >= len(addresses)  # a gap takes a second request

    def _words(self, counts: Counts, unit: int) -> dict[int, int]:
        words = {}
        for name, by_index in counts.items():
            places = self._places(name, unit)
            for index, count in by_index.items():
                if len(place := places[index]) == 1:
                    words[place[0]] = count & MAX_WORD
                else:
                    words.update(zip(place, self._map.split(count), strict=True))
        return words
