"""Watches how far a press's keys and sweeps open, which proves their scale."""

from chromaloop.drivers.errors import DeviceError, LinkError
from chromaloop.drivers.machines.contract import AssumesScale, Press
from chromaloop.firmware_bridge.press.control.scale import Scale, is_past, lowest_end_pct


class ScaleWatch:
    """Proves a press's scale. `known`, from the last run, counts only for the same press."""

    def __init__(self, press: Press, known: Scale | None = None) -> None:
        self._press, self._known = press, known or Scale()
        self._key_ends = press.short_key_ends_pct if isinstance(press, AssumesScale) else ()
        self._sweep_ends = press.short_sweep_ends_pct if isinstance(press, AssumesScale) else ()

    def look(
        self, where: str, setpoints_pct: dict[int, list[float]], sweeps_pct: dict[int, float]
    ) -> Scale:
        """Updates the scale from keys whose set-points and positions are both past its end."""
        known = self._known
        key_end = known.key_end_pct if known.keys_of == where else 0
        sweep_end = known.sweep_end_pct if known.sweeps_of == where else 0
        key_end = lowest_end_pct(self._key_ends, key_end)
        sweep_end = lowest_end_pct(self._sweep_ends, sweep_end)
        for unit, keys in setpoints_pct.items():
            if is_past(key_end, max(keys)):
                pairs = zip(keys, self._press.read_positions_pct(unit).tolist(), strict=True)
                stood = max((min(pair) for pair in pairs if max(pair) <= 100), default=0)
                key_end = max(key_end, lowest_end_pct(self._key_ends, stood))
        for unit, sweep in sweeps_pct.items():
            if is_past(sweep_end, sweep):
                stood = min(sweep, self._sweep_position_pct(unit))
                sweep_end = max(sweep_end, lowest_end_pct(self._sweep_ends, stood))
        self._known = Scale(
            key_end_pct=key_end,
            sweep_end_pct=sweep_end,
            keys_of=where if self._key_ends else "",
            sweeps_of=where if self._sweep_ends else "",
        )
        return self._known

    def _sweep_position_pct(self, unit: int) -> float:
        """A press that refuses to tell, or tells nonsense, proves nothing."""
        try:
            position_pct = self._press.read_sweep_position_pct(unit)
        except LinkError:
            raise
        except DeviceError:
            return 0
        return position_pct if position_pct <= 100 else 0
