"""The constants that make one press differ from the next.

No maker publishes these. The ranges are estimates, chosen so that the dead time, time constants
and sideways spread that emerge from the rollers match what printers and patents describe.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from chromaloop.simulators.press.structures import BY_NAME, USUAL_ROLLERS, Rollers

STRUCTURES = tuple(BY_NAME)


def _between(low: float, high: float) -> Any:
    return field(default=(low + high) / 2, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Build:
    """A press's constants. `Build()` is the middle of every range. Shares are fractions."""

    # Keys
    key_resolution_pct: float = _between(0.2, 1.0)
    key_speed_pct_per_s: float = _between(12, 32)
    key_backlash_pct: float = _between(0.5, 2.0)
    key_zero_sigma_pct: float = _between(1.0, 2.0)
    key_gain_scatter: float = _between(0.03, 0.08)
    gap_exponent: float = _between(1.0, 1.15)  # a wider gap passes more than its share
    blade_coupling: float = _between(0.09, 0.15)  # of a key's ink, to each neighbour

    # Duct
    full_feed_um: float = _between(1.5, 2.1)  # spread over a whole sheet, keys and sweep at 100 %
    unit_gain_scatter: float = _between(0.05, 0.10)
    duct_delay_sheets: float = _between(7, 21)  # from the blade round to the ductor
    ductor_contact: float = _between(0.011, 0.035)  # sets how much ink flows back to the duct

    # Rollers
    roller_size: float = _between(0.18, 0.36)  # mean circumference, in plate circumferences
    roller_size_scatter: float = _between(0.05, 0.2)
    nip_split: float = _between(0.49, 0.51)  # to the roller nearer the paper
    paper_split: float = _between(0.47, 0.60)
    oscillation: float = _between(0.004, 0.008)  # ink to each neighbouring zone, per sheet

    # Disturbances, as shares of the film: 0.10 is about 0.09 D on coated paper
    water_sigma: float = _between(0.02, 0.04)
    water_sheets: float = _between(500, 2000)
    warm_up: float = _between(0.06, 0.12)  # negative if the press prints lighter when warm
    warm_up_sheets: float = _between(2000, 4000)  # time constant
    loss_per_3000_per_hour: float = _between(0.025, 0.06)
    surge: float = _between(0.06, 0.18)  # after a long stop
    surge_stop_s: float = _between(200, 400)  # a stop this long gives 63 % of it
    surge_sheets: float = _between(10, 35)  # time constant
    sheet_sigma: float = _between(0.011, 0.022)
    common_share: float = _between(0.2, 0.4)  # of the variance, across a unit's zones
    ripple: float = _between(0.003, 0.008)
    ductor_beat_sheets: float = _between(3, 6)

    # Changed only by a structure
    rollers: Rollers = USUAL_ROLLERS
    far_oscillation: float = 0.0  # ink to each zone two away, against that to a neighbour
    sweep_exponent: float = 1.0  # at 1, the feed is proportional to the sweep

    @classmethod
    def random(cls, seed: int, structure: str | None = None) -> Self:
        """A press of one of `STRUCTURES`, or the usual one. The seed alone sets the noise."""
        rng = np.random.default_rng([seed, 1])
        ranges = {each.name: each.metadata["range"] for each in fields(cls) if each.metadata}
        drawn = {name: rng.uniform(*limits) for name, limits in ranges.items()}
        drawn["warm_up"] *= rng.choice([-1, 1])
        if structure is None:
            return cls(**drawn)
        if structure not in STRUCTURES:
            raise ValueError(f"no structure is called {structure!r}: use {', '.join(STRUCTURES)}")
        kind = BY_NAME[structure]
        rng = np.random.default_rng([seed, 1, 1 + STRUCTURES.index(structure)])
        # Even in the logarithm, so that little spill is as likely as much.
        drawn |= {name: np.exp(rng.uniform(*np.log(ends))) for name, ends in kind.ranges.items()}
        return cls(**drawn, rollers=kind.rollers)

    def steady(self) -> Self:
        """The same press with no drift, surge or noise."""
        return replace(self, water_sigma=0, warm_up=0, surge=0, sheet_sigma=0, ripple=0)
