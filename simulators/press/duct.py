"""Ink keys and sweep: from set-points on the console to the ink that leaves each duct."""

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.train import sideways


class Ducts:
    """Every unit's keys and sweep. Arrays are (units, zones), in percent, in the console's order.

    Write to `setpoints_pct` and `sweep_setpoints_pct`; the motors follow as time passes.
    """

    def __init__(self, build: Build, units: int, zones: int, rng: np.random.Generator) -> None:
        shape = (units, zones)
        self._build = build
        self.setpoints_pct = np.zeros(shape)
        self.positions_pct = np.zeros(shape)
        self.sweep_setpoints_pct = np.full(units, 50.0)
        self.sweep_pct = np.full(units, 50.0)
        self.blade = sideways(zones, build.blade_coupling)
        self._zero_pct = rng.normal(0, build.key_zero_sigma_pct, shape)
        self._play_pct = build.key_backlash_pct / 2 * rng.uniform(0.7, 1.3, shape)
        self._gain = build.full_feed_um * rng.lognormal(0, build.unit_gain_scatter, (units, 1))
        self._gain = self._gain * rng.lognormal(0, build.key_gain_scatter, shape)
        self._slack_pct = np.zeros(shape)  # how far each key trails its motor
        self._free = np.ones(shape, dtype=bool)
        self._filled = np.ones((units, 1))
        self._motor_of_key = np.arange(units * zones).reshape(shape)
        self._mirror_pct = np.full(shape, np.nan)  # a reversed key moves backwards about this

    def move(self, duration_s: float) -> bool:
        """Let the motors run. False if they were all at rest."""
        to_go = (self._nearest_step(self.setpoints_pct) - self.positions_pct) * self._free
        sweep_to_go = self.sweep_setpoints_pct - self.sweep_pct
        if max(np.abs(to_go).max(), np.abs(sweep_to_go).max()) < 1e-9:
            return False
        reach = self._build.key_speed_pct_per_s * duration_s
        travel = to_go.clip(-reach, reach)
        self.positions_pct += travel
        self._slack_pct = (self._slack_pct + travel).clip(-self._play_pct, self._play_pct)
        self.sweep_pct += sweep_to_go.clip(-reach, reach)
        return True

    def place(self, keys_pct: Floats | float, sweep_pct: Floats | float | None = None) -> None:
        """Put keys and sweep somewhere at once."""
        self.setpoints_pct[:] = self._nearest_step(keys_pct)
        self.positions_pct[:] = self.setpoints_pct
        self._slack_pct[:] = 0
        if sweep_pct is not None:
            self.sweep_pct[:] = self.sweep_setpoints_pct[:] = sweep_pct

    def feed_um(self) -> Floats:
        turned = self.positions_pct - self._slack_pct
        turned = np.where(np.isnan(self._mirror_pct), turned, 2 * self._mirror_pct - turned)
        gap = np.maximum(turned.take(self._motor_of_key) - self._zero_pct, 0) / 100
        flow = self._full_flow_um() * self._filled * gap**self._build.gap_exponent
        feed: Floats = flow @ self.blade
        return feed

    def keys_for(self, flow_um: Floats) -> Floats:
        """Finds where sound keys pass this flow, before the blade shares it. It may exceed 100."""
        gap = (flow_um / self._full_flow_um()) ** (1 / self._build.gap_exponent)
        keys: Floats = 100 * gap + self._zero_pct
        return keys

    def full_flow_um(self, sweep_pct: Floats | float) -> Floats:
        """What each key passes when wide open, at a sweep for all units or (units, 1)."""
        exponent = self._build.sweep_exponent
        return np.asarray(self._gain * sweep_pct**exponent / 100**exponent)

    def jam(self, unit: int, zone: int) -> None:
        """The set-point still changes; the position does not."""
        self._free[unit, zone] = False

    def empty(self, unit: int) -> None:
        self._filled[unit] = 0

    def refill(self, unit: int) -> None:
        self._filled[unit] = 1

    def reverse_keys(self, unit: int) -> None:
        """Makes a higher set-point close the keys, from here on."""
        self._mirror_pct[unit] = (self.positions_pct - self._slack_pct)[unit]

    def wire_zones_backwards(self, unit: int) -> None:
        order = np.arange(self._free.size).reshape(self._free.shape)
        order[unit] = order[unit, ::-1]
        self._exchange(order)

    def swap_units(self, first: int, second: int) -> None:
        order = np.arange(self._free.size).reshape(self._free.shape)
        order[[first, second]] = order[[second, first]]
        self._exchange(order)

    def _exchange(self, order: np.typing.NDArray[np.intp]) -> None:
        """Swap motors' cables in pairs. No key moves: the console sees them in new places."""
        self._motor_of_key = order.take(self._motor_of_key)
        motors = (self.setpoints_pct, self.positions_pct, self._slack_pct, self._play_pct)
        for by_motor in (*motors, self._free, self._mirror_pct):
            by_motor[:] = by_motor.take(order)

    def _full_flow_um(self) -> Floats:
        return self.full_flow_um(self.sweep_pct[:, None])

    def _nearest_step(self, keys_pct: Floats | float) -> Floats:
        steps = round(100 / self._build.key_resolution_pct)
        return np.asarray(np.rint(np.clip(keys_pct, 0, 100) * (steps / 100)) * (100 / steps))
