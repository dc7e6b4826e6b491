"""What is proved of the scale that a press counts its keys and sweeps in, and the limits meanwhile.

A PLC that counts 0-100 or 0-255 reads, under the default map, like one whose keys stand low. A
scale is ruled out only when a key stands past its end, which no write of ours can fake.
"""

from collections.abc import Sequence

from chromaloop.config.station import Limits
from chromaloop.firmware_bridge.station.journal.recorder import Record

_PAST_END_PCT = 0.5  # a position sensor may read a little over
# A key may be sent this far past the end, to prove that it goes on. One that does not is jammed.
_TRIAL_PCT = 3.0
_SHARES_OF_TRAVEL = ("max_step_pct", "max_neighbour_pct", "max_travel_pct")


class Scale(Record):
    """The lowest reading, in the driver's percent, at which full travel may still end."""

    key_end_pct: float = 100
    sweep_end_pct: float = 100
    # The presses that were watched for this. Empty where the scale was stated or taken on trust.
    keys_of: str = ""
    sweeps_of: str = ""

    @property
    def keys_proved(self) -> bool:
        return self.key_end_pct == 100

    @property
    def sweeps_proved(self) -> bool:
        return self.sweep_end_pct == 100

    def key_limits(self, limits: Limits) -> Limits:
        return _within(limits, self.key_end_pct, "max_key_pct")

    def sweep_limits(self, limits: Limits) -> Limits:
        return _within(limits, self.sweep_end_pct, "max_sweep_pct")

    def notice(self, *, has_sweeps: bool) -> str | None:
        ends = {"key": self.key_end_pct, "sweep": self.sweep_end_pct if has_sweeps else 100}
        notices = [
            f"The {what} scale is not proved, so {what}s move in smaller steps, and less far, "
            f"until one has stood well open. {remedy(what)}"
            for what, end_pct in ends.items()
            if end_pct < 100
        ]
        return " ".join(notices) or None


def remedy(what: str) -> str:
    return f"Look up what one count is worth in the PLC, and give {what}_step_pct in [press.map]."


def is_past(end_pct: float, opening_pct: float) -> bool:
    return end_pct + _PAST_END_PCT < opening_pct <= 100


def lowest_end_pct(short_ends_pct: Sequence[float], stood_pct: float) -> float:
    """The shortest scale that is still possible, once something has stood this far open."""
    return min((end for end in short_ends_pct if not is_past(end, stood_pct)), default=100)


def trial_pct(end_pct: float) -> float:
    return end_pct + _TRIAL_PCT


def _within(limits: Limits, end_pct: float, highest: str) -> Limits:
    """Limits that hold on any scale from this one up. The lowest opening already does."""
    if end_pct == 100:
        return limits
    scaled = {key: getattr(limits, key) * end_pct / 100 for key in (*_SHARES_OF_TRAVEL, highest)}
    if getattr(limits, highest) == 100:
        scaled[highest] = trial_pct(end_pct)
    return limits.model_copy(update=scaled)
