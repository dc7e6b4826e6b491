"""What any machine's register map has in common."""

from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal, NamedTuple

from pydantic import Field

from chromaloop.config.loading import DriverSection
from chromaloop.config.schema import Table
from chromaloop.drivers.machines.plc import MAX_WORD

Stride = Annotated[int, Field(ge=-MAX_WORD, le=MAX_WORD)]
Place = tuple[int, ...]
"""The register of one count, or the two of a 32-bit count."""


class Register(NamedTuple):
    address: int
    key: str  # the one in the map that places it
    which: str = ""  # such as " of unit 1"


class RegisterMap(Table):
    remedy: ClassVar[str] = "Change an address."
    signed: ClassVar[tuple[str, ...]] = ()  # the keys whose registers are

    device_id: int = Field(1, ge=0, le=255)
    word_order: Literal["high_first", "low_first"] = "high_first"

    def join(self, first: int, second: int) -> int:
        """The 32-bit value of two adjacent registers."""
        return first << 16 | second if self.word_order == "high_first" else second << 16 | first

    def split(self, value: int) -> tuple[int, int]:
        high, low = value >> 16 & MAX_WORD, value & MAX_WORD
        return (high, low) if self.word_order == "high_first" else (low, high)


def check_map(
    section: DriverSection, at: RegisterMap, registers: Iterable[Register], *, is_rtu: bool
) -> None:
    """Refuses the first register that is out of range or taken, and a broadcast."""
    owners: dict[int, Register] = {}
    for register in registers:
        address, key, which = register
        owner = owners.setdefault(address, register)
        if not 0 <= address <= MAX_WORD:
            problem = f"outside 0 to {MAX_WORD}"
        elif owner is not register:
            problem = f"as is {owner.key}{owner.which}"
        else:
            continue
        raise section.error(f"map.{key}", f"{key}{which} is at {address}, {problem}. {at.remedy}")
    if at.device_id == 0 and is_rtu:
        raise section.error(
            "map.device_id",
            f"on RTU, 0 addresses every device at once. Use the {section.heading}'s own id.",
        )
