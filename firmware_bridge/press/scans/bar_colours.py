"""A whole colour bar, with the tints, overprints and greys that the loop passes over."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.bar import PAPER, BarPatch
from chromaloop.config.inks import find_ink
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.records import Scanned
from chromaloop.firmware_bridge.press.scans.patches import Patches
from chromaloop.firmware_bridge.press.scans.placement import place
from chromaloop.firmware_bridge.press.scans.sheet import (
    ScannedSheet,
    Solids,
    counted_zones,
    read_sheet,
)

Recipe = frozenset[tuple[str, float]]  # inks and their tones in percent; empty for paper
BARE: Recipe = frozenset()


class Colour(NamedTuple):
    lab: Floats
    density: Floats  # through each filter, above the paper


_UNMEASURED = Colour(np.full(3, np.nan), np.full(4, np.nan))


@dataclass(frozen=True, eq=False)
class BarColours:
    patches: Patches
    zones: list[int]  # by patch, from 0; negative where it has none
    recipes: list[Recipe | None]  # by patch; None where it is not known
    means: dict[Recipe, Colour]
    solids: dict[str, Solids]  # by ink

    def of(self, *tones_pct: tuple[str, float]) -> Colour:
        """NaN where the bar lacks the patch."""
        return self.means.get(frozenset(tones_pct), _UNMEASURED)


def read_bar(scan: Scanned, setup: PressSetup, sheet: ScannedSheet | None = None) -> BarColours:
    sheet = sheet or read_sheet(scan, setup)
    patches = sheet.patches
    placement = place(scan, patches, setup)
    counted = {unit.ink: counted_zones(unit, setup) for unit in setup.units}
    tones = list(map(_laid_out, placement.patches) if placement.patches else _stated(scan))
    spelt = {each: _recipe(each, counted) for each in set(tones)}
    recipes, zones = [spelt[each] for each in tones], placement.zones.tolist()

    rows: dict[Recipe, list[int]] = {}
    for row, (recipe, zone) in enumerate(zip(recipes, zones, strict=True)):
        is_mixed = recipe and (len(recipe) > 1 or min(recipe)[1] < 100)
        if recipe and is_mixed and (zone < 0 or all(counted[ink][zone] for ink, _ in recipe)):
            rows.setdefault(recipe, []).append(row)
    # Paper and solids are those that the loop believed.
    rows[BARE] = np.flatnonzero(sheet.paper_rows).tolist()
    by_ink = {}
    for unit in setup.units:
        if solids := sheet.solids.get(unit.index):
            rows[frozenset({(unit.ink, 100)})] = np.flatnonzero(solids.typical).tolist()
            by_ink[unit.ink] = solids
    return BarColours(patches, zones, recipes, _means(patches, rows), by_ink)


def _means(patches: Patches, rows: dict[Recipe, list[int]]) -> dict[Recipe, Colour]:
    lab = np.full((len(patches.density), 3), np.nan) if patches.lab is None else patches.lab
    means = {
        recipe: Colour(lab[good].mean(axis=0), patches.density[good].mean(axis=0))
        for recipe, own in rows.items()
        if (good := [row for row in own if patches.possible[row]])
    }
    paper = 0 if patches.is_relative else means.get(BARE, _UNMEASURED).density
    return {recipe: Colour(mean.lab, mean.density - paper) for recipe, mean in means.items()}


_Tones = tuple[tuple[str, float], ...] | None


def _recipe(tones: _Tones, inks: Iterable[str]) -> Recipe | None:
    """A patch's inks and tones. None if it takes an ink that the job does not print."""
    if tones is None:
        return None
    recipe = frozenset((find_ink(ink, inks) or "", round(pct, 1)) for ink, pct in tones)
    return recipe if all(ink for ink, _ in recipe) else None


def _stated(scan: Scanned) -> Iterator[_Tones]:
    for row in np.column_stack(list(scan.tints_pct.values())).tolist():
        tones = tuple((ink, pct) for ink, pct in zip(scan.tints_pct, row, strict=True) if pct)
        yield tones if all(0 < pct <= 100 for _, pct in tones) else None


def _laid_out(patch: BarPatch) -> _Tones:
    if patch.ink:
        return () if patch.ink == PAPER else ((patch.ink, 100),)
    return patch.tints_pct or None
