"""Keeps track of how far a unit's keys are overdriven, and of the move that eases them off."""

from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask


class SteadyKeys(NamedTuple):
    """The keys at which the film comes to rest on target."""

    keys_pct: Floats  # with the backlash evenly shared
    harmless_pct: Floats  # a key this near leaves its zone in tolerance
    backlash_pct: float = 0.0


class Overdrive:
    """Easing off needs no scan, so it only takes keys back over travel that they have made."""

    def __init__(self, keys_pct: Floats) -> None:
        self._steady: SteadyKeys | None = None
        self._lowest_pct = self._highest_pct = keys_pct

    @property
    def travelled_pct(self) -> tuple[Floats, Floats]:
        """The lowest and highest places to which each key may go back."""
        return self._lowest_pct, self._highest_pct

    def aim(self, steady: SteadyKeys, keys_pct: Floats, fixed: Mask) -> None:
        """Take a scan's word for the steady keys. `keys_pct` are those before its move."""
        if (self.eased_pct(keys_pct, fixed) == keys_pct).all():
            self._lowest_pct = self._highest_pct = keys_pct
        self._steady = steady

    def ease_to(self, steady: SteadyKeys) -> None:
        """Ease off to these keys, wherever the keys have been."""
        self._steady = steady
        self.moved(steady.keys_pct)

    def leave(self, zones: Mask, keys_pct: Floats) -> None:
        """Accepts where an operator has put these keys, which is no overdrive."""
        if self._steady:
            steady_pct = np.where(zones, keys_pct, self._steady.keys_pct)
            self._steady = self._steady._replace(keys_pct=steady_pct)

    def moved(self, keys_pct: Floats) -> None:
        self._lowest_pct = np.minimum(self._lowest_pct, keys_pct)
        self._highest_pct = np.maximum(self._highest_pct, keys_pct)

    def eased_pct(self, keys_pct: Floats, fixed: Mask) -> Floats:
        """Gives the keys as eased off. They all stay if no zone would end out."""
        if not (steady := self._steady):
            return keys_pct
        way_pct = steady.keys_pct - keys_pct
        wanted = steady.keys_pct + np.sign(way_pct) * steady.backlash_pct / 2
        fixed = fixed | (np.abs(way_pct) <= steady.backlash_pct)  # or it would go to and fro
        ends = np.minimum(self._lowest_pct, keys_pct), np.maximum(self._highest_pct, keys_pct)
        wanted = np.where(fixed, keys_pct, wanted.clip(*ends))
        is_harmful = np.abs(wanted - keys_pct) > steady.harmless_pct + steady.backlash_pct
        return wanted if is_harmful.any() else keys_pct
