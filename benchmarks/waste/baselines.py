"""The controllers to beat. Both are told each ink's true best film and true density curve."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.waste.harness import group_of
from benchmarks.waste.protocol import Job, Scan
from chromaloop.colorimetry.density import spectra_to_density
from chromaloop.colorimetry.readings import Floats

GAINS_FILE = Path(__file__).with_name("pi_gains.json")
_TYPICAL_COVERAGE_PCT = 12


def film_ratio(job: Job, scan: Scan) -> Floats:
    """(units, zones): measured film over the best."""
    zones = job.coverage_pct.shape[1]
    densities = spectra_to_density(scan.spectra).reshape(zones, -1, 4)
    inks = job.truth.inks
    films = np.array(
        [ink.film_for(densities[:, unit, ink.filter]) for unit, ink in enumerate(inks)]
    )
    return np.clip(films / job.truth.best_film_um[:, None], 0.3, 3)


class Operator:
    """Moves each key by 70 % of its film error at each scan."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def correct(self, scan: Scan) -> Floats:
        opening = np.maximum(scan.keys_pct, 2)  # or a closed key would never open
        return scan.keys_pct + 0.7 * opening * (1 / film_ratio(self._job, scan) - 1)


@dataclass(frozen=True)
class Gains:
    proportional: float
    integral: float  # per scan
    offset_pct: float  # a zone's load is its coverage plus this; integral action follows the load
    proportional_power: float  # proportional action follows the load to this power
    smoothing: float  # share of the last filtered error that is kept
    carry: float  # share of a move cut by a limit that is tried again


class ZonePI:
    """PI in velocity form on log film error, from the real keys; `carry` bounds wind-up."""

    def __init__(self, job: Job, gains: Gains) -> None:
        self._job = job
        self._gains = gains
        self._load = (job.coverage_pct + gains.offset_pct) / (
            _TYPICAL_COVERAGE_PCT + gains.offset_pct
        )
        self._error: Floats | None = None
        self._wanted_pct = job.start_keys_pct
        self._key_per_load: Floats | None = None

    def correct(self, scan: Scan) -> Floats:
        gains = self._gains
        measured = -np.log(film_ratio(self._job, scan))
        if self._error is None:
            # The first scan shows what the start keys give, and so each unit's gain.
            needed = self._job.start_keys_pct * np.exp(measured)
            self._key_per_load = (needed.sum(axis=1) / self._load.sum(axis=1))[:, None]
            change = self._error = measured
        else:
            change = (1 - gains.smoothing) * (measured - self._error)
            self._error = self._error + change
        move = self._key_per_load * (
            gains.proportional * self._load**gains.proportional_power * change
            + gains.integral * self._load * self._error
        )
        self._wanted_pct = scan.keys_pct + move + gains.carry * (self._wanted_pct - scan.keys_pct)
        return self._wanted_pct


def tuned_gains(structure: str | None, scenario: str, figure: str) -> Gains:
    stored = json.loads(GAINS_FILE.read_text(encoding="utf-8"))
    return Gains(**stored[group_of(structure)][scenario][figure])
