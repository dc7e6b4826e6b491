"""Who may move the machine."""

from dataclasses import dataclass, field
from typing import Literal

Mode = Literal["advise", "approve", "auto"]
OPERATOR_HOLDS_KEYS = "An operator holds the keys. Choose a mode to resume."


@dataclass
class Engagement:
    mode: Mode
    # Why nothing may move until an operator chooses a mode again. The first cause is kept.
    latched: str | None = None
    # How often each was asked for, even if that changed nothing.
    holds: int = field(default=0, compare=False)
    choices: int = field(default=0, compare=False)

    def latch(self, reason: str) -> None:
        self.latched = self.latched or reason
        self.holds += 1

    def engage(self, mode: Mode) -> None:
        self.mode, self.latched = mode, None
        self.choices += 1

    def refusal(self, *, approved: bool) -> str | None:
        if self.latched:
            return self.latched
        return None if approved or self.mode == "auto" else "No operator has approved this move."
