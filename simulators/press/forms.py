"""Made-up printing forms: how much of each zone each plate covers."""

from copy import deepcopy

import numpy as np
from numpy.typing import NDArray

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.setup import PressSetup
from chromaloop.simulators.press.machine import INKED_COVERAGE_PCT, SimulatedPress

TOLERANCE_DENSITY = 0.05
_BAD_ZONE_SHARE = 0.10
_ZONES_PER_PAGE = 6


def random_coverage_pct(units: int, zones: int, seed: int) -> Floats:
    """(units, zones). Pages side by side with gutters between, and margins on a wide press.

    The median is near 12 %. One plate in eight is very light; one in six has a heavy band.
    """
    rng = np.random.default_rng([seed, 5])
    pages = max(round(zones / _ZONES_PER_PAGE), 1)
    page_of_zone = np.arange(zones) * pages // zones
    layout = rng.lognormal(0, 0.3, pages)[page_of_zone] * rng.lognormal(0, 0.15, zones)
    layout[np.flatnonzero(np.diff(page_of_zone))] *= rng.uniform(0.05, 0.9, pages - 1)

    plates = 15 * rng.lognormal(0, 0.3, (units, 1)) * layout
    plates *= rng.lognormal(0, 0.3, (units, pages))[:, page_of_zone]
    plates *= rng.lognormal(0, 0.15, plates.shape)
    for plate in plates:
        if rng.random() < 1 / 8:
            plate *= rng.uniform(0.05, 0.25)
        if rng.random() < 1 / 6:
            start = rng.integers(zones)
            plate[start : start + rng.integers(2, 8)] += rng.uniform(25, 65)

    left, right = rng.integers(0, zones // 10 + 1, 2)
    plates[:, :left] = plates[:, zones - right :] = 0
    return plates.clip(0, 95).round(2)


def mount_printable_form(press: SimulatedPress, best_film_um: Floats, seed: int) -> Floats:
    """Draw forms until the ideal keys hold one in colour.

    Heavy zones can flood a light neighbour whose key is shut. Where that spoils every sheet,
    whatever the keys, the job says nothing about a controller.
    """
    best = press.density(best_film_um[:, None])
    for form_seed in range(seed, seed + 100_000, 1000):
        coverage = random_coverage_pct(press.units, press.zones, form_seed)
        press.mount_plates(coverage)
        press.make_ready(best_film_um)
        if not too_many_zones(np.abs(press.density() - best) > TOLERANCE_DENSITY, coverage).any():
            return coverage
    raise ValueError(f"the press of seed {seed} can hold no form in colour")


def mount_job(press: SimulatedPress, setup: PressSetup, seed: int | None) -> None:
    """Mounts a job's plates, and leaves the keys and the ink on the rollers as they are.

    Where the job gives no coverage, the seed draws a plate. With no seed, the old plate stays.
    """
    coverage = press.coverage_pct.copy()
    if seed is not None:
        coverage = mount_printable_form(deepcopy(press), np.ones(press.units), seed)
    for unit in setup.units:
        if unit.coverage_pct:
            coverage[unit.index] = unit.coverage_pct
        elif unit.partner is not None:
            coverage[unit.index] = coverage[min(unit.index, unit.partner)]
    press.mount_plates(coverage * np.isin(range(press.zones), setup.sheet_zones))


def too_many_zones(bad: NDArray[np.bool_], coverage_pct: Floats) -> NDArray[np.bool_]:
    """Whether an ink is out of colour, given which of its zones (the last axis) are."""
    inked = coverage_pct >= INKED_COVERAGE_PCT
    return np.asarray((bad & inked).sum(axis=-1) > _BAD_ZONE_SHARE * inked.sum(axis=-1))
