"""The ink train of every unit: one film per roller and zone, split at every nip.

`structures` says which rollers touch. Two films meet in a nip and part in a fixed ratio, so ink
also runs backwards, as far as the duct. Only the plate's image area takes ink. Dead time, time
constants and sideways spread are not set anywhere: they follow from the rollers.
"""

import numpy as np
from numpy.typing import NDArray

from chromaloop.colorimetry.readings import Floats
from chromaloop.simulators.press.build import Build

# These follow the rollers. The feed rides along as a last row, so a sheet is one matrix product.
_PLATE, _BLANKET, _FEED = -3, -2, -1
_TURNS_PER_SHEET = 64  # far less than the smallest roller turns in one step


def sideways(zones: int, share: float, far: float = 0) -> Floats:
    """Hands `share` of each zone to each neighbour, and `far` times that to the zones beyond.

    Nothing leaves at the ends.
    """
    reached = np.eye(zones, k=1) + far * np.eye(zones, k=2)
    reached = reached + reached.T
    mixing: Floats = np.eye(zones) + share * (reached - np.diag(reached.sum(axis=0)))
    return mixing


class InkTrain:
    """Every unit's rollers. Films are in µm, and feed is fresh ink's film on a whole sheet."""

    def __init__(self, build: Build, coverage: Floats, rng: np.random.Generator) -> None:
        units, zones = coverage.shape
        self._build = build
        rollers = len(build.rollers.names)
        self._oscillators = len(build.rollers.oscillators.split())
        sizes = build.roller_size * rng.lognormal(0, build.roller_size_scatter, (units, 1, rollers))
        self._sizes = np.concatenate([sizes, np.ones((units, 1, 2))], axis=-1)
        share = build.oscillation / build.roller_size
        self._oscillation = sideways(zones, share, build.far_oscillation)
        self._films = np.zeros((units, zones, rollers - _PLATE))
        self.mount_plates(coverage)

    def mount_plates(self, coverage: Floats) -> None:
        """Change the image, (units, zones) from 0 to 1. The rollers keep their ink."""
        self._coverage = coverage
        self._one_sheet = self._revolution(np.ones(len(coverage), dtype=bool), printing=True)
        self._at_rest = self._solve_rest()

    @property
    def response(self) -> Floats:
        """(units, zones, zones): the film printed at rest, per unit of each zone's feed."""
        return self._build.paper_split * self._at_rest[:, :, -1]

    @property
    def film_um(self) -> Floats:
        """What the blanket would print now."""
        return self._build.paper_split * self._films[..., _BLANKET]

    def settle(self, feed: Floats) -> None:
        self._films[..., :_FEED] = np.einsum("uzrk,uk->uzr", self._at_rest, feed)

    def run(
        self,
        feeds: list[Floats],
        ductor_on: NDArray[np.bool_] | None = None,
        printing: bool = True,
    ) -> Floats:
        """Turn once for each feed; returns the blanket's print, (sheets, units, zones)."""
        films, step, oscillators = self._films, self._one_sheet, slice(self._oscillators)
        if ductor_on is not None and not (printing and ductor_on.all()):
            step = self._revolution(ductor_on, printing)
        blanket = np.empty((len(feeds), *films.shape[:2]))
        for sheet, feed in enumerate(feeds):
            films[..., _FEED] = feed
            films[..., oscillators] = self._oscillation @ films[..., oscillators]
            films = np.matvec(step, films)
            blanket[sheet] = films[..., _BLANKET]
        self._films = films
        return self._build.paper_split * blanket

    def _revolution(self, ductor_on: NDArray[np.bool_], printing: bool) -> Floats:
        """The matrix that takes each zone's films through one turn of the plate."""
        flows = self._flows(ductor_on, printing)
        flows[..., :_FEED, :] /= self._sizes[..., None] * _TURNS_PER_SHEET
        return np.linalg.matrix_power(np.eye(flows.shape[-1]) + flows, _TURNS_PER_SHEET)

    def _flows(self, ductor_on: NDArray[np.bool_], printing: bool) -> Floats:
        """Ink gained per sheet by each roller (row), per µm on each roller (column)."""
        build, row = self._build, self._build.rollers.names.index
        flows = np.zeros((*self._films.shape, self._films.shape[-1]))

        def nip(giver: int, taker: int, givers_area: Floats | float = 1.0) -> None:
            for roller, passed in ((giver, build.nip_split), (taker, build.nip_split - 1)):
                flows[..., taker, roller] += passed
                flows[..., giver, roller] -= passed * givers_area

        for giver, taker in build.rollers.nips:
            nip(row(giver), row(taker))
        if printing:
            for forme in build.rollers.formes.split():
                nip(row(forme), _PLATE, self._coverage)
            nip(_PLATE, _BLANKET)
            flows[..., _BLANKET, _BLANKET] -= build.paper_split
        ductor = row("ductor")
        flows[ductor_on, :, ductor, ductor] -= build.ductor_contact * (1 - build.nip_split)
        flows[ductor_on, :, ductor, _FEED] = 1
        return flows

    def _solve_rest(self) -> Floats:
        """(units, zones, rollers to blanket, fed zone). Oscillators couple zones, so go first."""
        units, zones = self._films.shape[:2]
        step = self._one_sheet[..., :_FEED, :]
        alone = np.linalg.solve(np.eye(step.shape[-2]) - step[..., :_FEED], step)
        direct = np.einsum("uzr,zk->uzrk", alone[..., _FEED], np.eye(zones))
        moved = self._oscillation - np.eye(zones)
        coupled = np.einsum("uzro,zk->uzrko", alone[..., : self._oscillators], moved)
        size = zones * self._oscillators
        oscillators = np.linalg.solve(
            np.eye(size) - coupled[:, :, : self._oscillators].reshape(units, size, size),
            direct[:, :, : self._oscillators].reshape(units, size, zones),
        )
        spread = coupled.reshape(units, -1, size) @ oscillators
        at_rest: Floats = direct + spread.reshape(direct.shape)
        return at_rest
