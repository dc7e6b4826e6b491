"""The press: ducts feed the rollers, the rollers print, and the truth is there to be asked for."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import daqp
import numpy as np
from numpy.typing import ArrayLike

from chromaloop.colorimetry.conditions import DensityStatus
from chromaloop.colorimetry.readings import Floats
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.disturbances import Disturbances
from chromaloop.simulators.press.duct import Ducts
from chromaloop.simulators.press.inks import Ink
from chromaloop.simulators.press.train import InkTrain

_USUAL_SHEETS_PER_HOUR = 12_000
INKED_COVERAGE_PCT = 0.5


@dataclass(frozen=True, eq=False)
class Sheet:
    impression: int
    film_um: Floats  # (units, zones)


@dataclass(frozen=True, eq=False)
class Pile:
    """Sheets printed in a row. Films are (sheets, units, zones)."""

    first_impression: int
    film_um: Floats
    trend_um: Floats  # the same without sheet-to-sheet noise and ripple

    def __getitem__(self, index: int) -> Sheet:
        return Sheet(self.first_impression + range(len(self.film_um))[index], self.film_um[index])


class SimulatedPress:
    """One ink per unit. It starts with clean rollers and closed keys: see `make_ready`.

    With no `build`, the seed draws one. Time passes only in `print_sheets`, `run_idle` and
    `wait`. A unit whose `ductor_on` is false prints from the ink on its rollers alone.
    """

    def __init__(
        self,
        inks: Sequence[Ink],
        coverage_pct: ArrayLike,
        *,
        seed: int = 0,
        build: Build | None = None,
        sheets_per_hour: int = _USUAL_SHEETS_PER_HOUR,
    ) -> None:
        self.inks = tuple(inks)
        self.coverage_pct: Floats = np.array(coverage_pct, dtype=float)
        self.units, self.zones = self.coverage_pct.shape
        self.build = build or Build.random(seed)
        self.sheets_per_hour = sheets_per_hour
        self.impression = 0
        self.ductor_on = np.ones(self.units, dtype=bool)
        rng = np.random.default_rng([seed, 2])
        self.ducts = Ducts(self.build, self.units, self.zones, rng)
        self._train = InkTrain(self.build, self.coverage_pct / 100, rng)
        self._disturbances = Disturbances(self.build, self.coverage_pct / 100, rng)
        self._drift = np.ones_like(self.coverage_pct)
        self.settle()

    def print_sheets(self, count: int) -> Pile:
        """Print one sheet or more."""
        film = self._train.run(self._ducted(count), np.asarray(self.ductor_on, dtype=bool))
        drift, noise = self._disturbances.take(count)
        self._drift = drift[-1]
        film *= drift
        pile = Pile(self.impression + 1, film * noise, film)
        self.impression += count
        self.last_sheet = pile[-1]
        return pile

    def run_idle(self, strokes: ArrayLike) -> None:
        """Give each unit its ductor strokes, with the formes off the plate and no sheet printed.

        All rollers turn until the last unit is done, whatever `ductor_on` says. Keys travel no
        faster than usual, so `wait` for them first. What the blade passes arrives after the duct's
        delay, and the last of it is still on the duct roller afterwards.
        """
        counts = np.broadcast_to(strokes, self.units)
        if not (np.isfinite(counts) & (counts >= 0) & (counts == np.round(counts))).all():
            raise ValueError(f"strokes must be whole numbers from 0 up, not {counts}")
        ends = counts.astype(int) * self.revolutions_per_stroke
        for start, end in pairwise(sorted({0, *ends})):
            self._train.run(self._ducted(end - start), ends >= end, printing=False)
        self._disturbances.stand(ends.max() * 3600 / self.sheets_per_hour)

    @property
    def revolutions_per_stroke(self) -> int:
        return round(self.build.ductor_beat_sheets)

    def wait(self, duration_s: float) -> None:
        """Stand still. Keys travel, and the restart will print darker for a while."""
        self.ducts.move(duration_s)
        self._disturbances.stand(duration_s)

    def mount_plates(self, coverage_pct: ArrayLike) -> None:
        """Start another job on the ink that the last one left."""
        self.coverage_pct[:] = coverage_pct
        self._train.mount_plates(self.coverage_pct / 100)
        self._disturbances.mount_plates(self.coverage_pct / 100)

    def settle(self) -> None:
        """Bring the rollers to the rest that the keys lead to, without printing."""
        feed = self._feed_um()
        self._train.settle(feed)
        self._on_duct_roller = deque([feed] * round(self.build.duct_delay_sheets))
        self.last_sheet = Sheet(self.impression, self.film_um)

    def make_ready(self, film_um: ArrayLike = 1.0, key_factor: ArrayLike = 1.0) -> None:
        """Set sweep and keys for a film per unit, multiply the keys by a factor, and settle.

        The sweep goes where the widest key is near 60 %, as an operator would put it.
        """
        self.ducts.place(0, sweep_pct=100)
        flow = self._flow_for(film_um)
        widest = self.ducts.keys_for(flow).max(axis=1)
        sweep_pct = 100 * (widest.clip(0) / 60) ** (1 / self.build.sweep_exponent)
        self.ducts.place(0, sweep_pct=sweep_pct.round().clip(15, 100))
        self.ducts.place(self.ducts.keys_for(flow).clip(0, 100) * np.asarray(key_factor))
        self.settle()

    @property
    def film_um(self) -> Floats:
        """The film being printed, without sheet-to-sheet noise."""
        return self._train.film_um * self._drift

    def density(self, film_um: Floats | None = None, status: DensityStatus = "T") -> Floats:
        """True absolute density of films (..., units, zones); by default, of `self.film_um`."""
        film = self.film_um if film_um is None else film_um
        by_unit = [ink.density(film[..., unit, :], status) for unit, ink in enumerate(self.inks)]
        return np.stack(by_unit, axis=-2)

    def film_for(self, density: Sequence[float], status: DensityStatus = "T") -> Floats:
        """The film of each unit that has this absolute density."""
        pairs = zip(self.inks, density, strict=True)
        return np.array([ink.film_for(each, status) for ink, each in pairs])

    def ideal_keys_pct(self, density: Sequence[float], status: DensityStatus = "T") -> Floats:
        """The keys that come to rest nearest each unit's density, at this sweep and drift."""
        return self.ducts.keys_for(self._flow_for(self.film_for(density, status))).clip(0, 100)

    def start_badly(self, film_um: ArrayLike, rng: np.random.Generator) -> None:
        """Make ready with keys 10-30 % off in each unit, either way, and about 6 % more by zone."""
        by_unit = rng.uniform(0.1, 0.3, (self.units, 1)) * rng.choice([-1, 1], (self.units, 1))
        self.make_ready(film_um, (1 + by_unit) * rng.normal(1, 0.06, self.coverage_pct.shape))

    def _flow_for(self, film_um: ArrayLike) -> Floats:
        """Least squares on film, with no flow below zero. Empty zones count for little."""
        wanted = np.broadcast_to(film_um, self.units)[:, None] / self._drift
        weight = np.where(self.coverage_pct >= INKED_COVERAGE_PCT, 1.0, 0.2)
        responses = weight[..., None] * self._train.response @ self.ducts.blade
        none, plenty = np.zeros(self.zones), np.full(self.zones, 1e3)
        no_rows = np.empty((0, self.zones))
        flows = [
            daqp.solve(response.T @ response, -response.T @ film, no_rows, plenty, none)[0]
            for response, film in zip(responses, weight * wanted, strict=True)
        ]
        flow: Floats = np.maximum(flows, 0) / self._speed_factor()
        return flow

    def _ducted(self, revolutions: int) -> list[Floats]:
        """Let the keys travel and the duct roller turn; returns what reaches the ductor."""
        feeds: list[Floats] = []
        while len(feeds) < revolutions and self.ducts.move(3600 / self.sheets_per_hour):
            feeds.append(self._feed_um())
        feeds += [self._feed_um()] * (revolutions - len(feeds))
        self._on_duct_roller.extend(feeds)
        return [self._on_duct_roller.popleft() for _ in range(revolutions)]

    def _feed_um(self) -> Floats:
        return self.ducts.feed_um() * self._speed_factor()

    def _speed_factor(self) -> float:
        faster = (self.sheets_per_hour - _USUAL_SHEETS_PER_HOUR) / 3000
        return float((1 - self.build.loss_per_3000_per_hour) ** faster)
