"""The last word on every move, whoever asks. It knows limits, and nothing about colour."""

from dataclasses import dataclass

import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask
from chromaloop.config.station import Ductor, Limits
from chromaloop.drivers.machines.contract import DuctorTask, PressStatus

_ROUNDING_PCT = 1e-6


@dataclass(frozen=True, eq=False)
class KeyWindow:
    """The range of each key of a unit in one correction. Staying put is always inside."""

    keys_pct: Floats
    lowest_pct: Floats
    highest_pct: Floats
    neighbour_pct: Floats  # the widest step allowed between each pair

    @classmethod
    def around(
        cls, keys_pct: Floats, adopted_pct: Floats, fixed: Mask, limits: Limits
    ) -> "KeyWindow":
        lowest = np.maximum(keys_pct - limits.max_step_pct, adopted_pct - limits.max_travel_pct)
        highest = np.minimum(keys_pct + limits.max_step_pct, adopted_pct + limits.max_travel_pct)
        # Keys found outside a limit may come back toward it, and go no further out.
        return cls(
            keys_pct,
            np.where(fixed, keys_pct, np.minimum(np.maximum(lowest, limits.min_key_pct), keys_pct)),
            np.where(
                fixed, keys_pct, np.maximum(np.minimum(highest, limits.max_key_pct), keys_pct)
            ),
            np.maximum(limits.max_neighbour_pct, _gaps_pct(keys_pct)),
        )

    def narrowed(self, lowest_pct: Floats, highest_pct: Floats) -> "KeyWindow":
        return KeyWindow(
            self.keys_pct,
            np.minimum(np.maximum(lowest_pct, self.lowest_pct), self.keys_pct),
            np.minimum(np.maximum(highest_pct, self.keys_pct), self.highest_pct),
            self.neighbour_pct,
        )

    def only(self, free: Mask) -> "KeyWindow":
        """The same window, with all other keys held where they are."""
        lowest, highest = np.where(free, (self.lowest_pct, self.highest_pct), self.keys_pct)
        return KeyWindow(self.keys_pct, lowest, highest, self.neighbour_pct)

    def violations(self, wanted_pct: Floats) -> Mask:
        # Written as "not inside", so that NaN is a violation.
        outside = ~(
            (wanted_pct >= self.lowest_pct - _ROUNDING_PCT)
            & (wanted_pct <= self.highest_pct + _ROUNDING_PCT)
        )
        apart = _gaps_pct(wanted_pct) > self.neighbour_pct + _ROUNDING_PCT
        outside[:-1] |= apart
        outside[1:] |= apart
        return outside

    def nearest(self, wanted_pct: Floats, step_pct: float) -> Floats:
        """Rounds a move to whole steps inside the window.

        Keys that would end too far apart stay.
        """
        keys = self.keys_pct
        steps = np.rint((wanted_pct - keys) / step_pct).clip(
            np.ceil((self.lowest_pct - keys) / step_pct - 1e-9),
            np.floor((self.highest_pct - keys) / step_pct + 1e-9),
        )
        allowed = np.where(steps == 0, keys, (keys + steps * step_pct).round(6))
        while (barred := self.violations(allowed) & (allowed != keys)).any():
            allowed = np.where(barred, keys, allowed)
        return allowed


def _gaps_pct(keys_pct: Floats) -> Floats:
    return np.abs(keys_pct[1:] - keys_pct[:-1])


def sweep_window(sweep_pct: float, adopted_pct: float, limits: Limits) -> KeyWindow:
    """The sweep's window. It is limited as one more key, in a range of its own."""
    ends = {"min_key_pct": limits.min_sweep_pct, "max_key_pct": limits.max_sweep_pct}
    now, adopted = np.array([[sweep_pct], [adopted_pct]])
    fixed = np.array([not limits.move_sweep])
    return KeyWindow.around(now, adopted, fixed, limits.model_copy(update=ends))


def press_refusal(status: PressStatus) -> str | None:
    if not status.remote_allowed:
        return "The press does not allow remote key moves. Allow them at the console."
    if status.state not in ("stopped", "off_impression", "printing"):
        return f"The press is in state {status.state.replace('_', ' ')}. Keys wait until it ends."
    return None


def ductor_refusal(
    task: DuctorTask, counts: list[int], status: PressStatus, ductor: Ductor, limits: Limits
) -> str | None:
    """Why the press may not run out for so many sheets, or pre-ink with so many strokes."""
    if task == "run_out":
        key, is_offered, most = "de_inking", ductor.de_inking, limits.max_run_out_sheets
        state, wrong_state = "printing", "The ink can be run out only while the press prints."
    else:
        key, is_offered, most = "pre_inking", ductor.pre_inking, limits.max_strokes
        state, wrong_state = "off_impression", "The press must run off impression to pre-ink."
    if not is_offered:
        return f"The station file does not set {key} in [press.ductor]."
    if status.state != state:
        return wrong_state
    if not counts:
        return "No unit would gain by it. One needs coverage, a scan, and no locked key."
    if not all(0 < count <= most for count in counts):
        return "The ductor's task breaks one of the [limits]."
    return None
