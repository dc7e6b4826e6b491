"""Runs a preset forest."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.model_file import Card, ModelFile

FEATURES = ("ink", "place", "coverage", "step_to_next", "step_to_near", "plate_mean", "plate_peak")


class PlateMisses(NamedTuple):
    ink: str
    coverage: Floats  # by zone, from 0 to 1
    misses: Floats  # the log of the film found over the law's; NaN where it is not known


class PresetCard(Card):
    recipe: Literal["preset"] = "preset"
    inks: tuple[str, ...]  # the feature `ink` is an index in this


def features(ink: int, coverage: Floats) -> Floats:
    zones, padded = len(coverage), np.pad(coverage, 2, "edge")
    next_, near = (padded[1:-3] + padded[3:-1]) / 2, (padded[:-4] + padded[4:]) / 2
    own = np.linspace(0, 1, zones), coverage, next_ - coverage, near - coverage
    return np.column_stack(np.broadcast_arrays(ink, *own, coverage.mean(), coverage.max()))


@dataclass(frozen=True)
class PresetForest:
    file: ModelFile[PresetCard]

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(ModelFile.load(path, PresetCard))

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(ModelFile.from_bytes(content, Path("preset.onnx"), PresetCard))

    def misses(self, ink: str, coverage: Floats) -> Floats:
        if ink.casefold() not in (inks := self.file.card.inks):
            return np.zeros_like(coverage)
        inputs = {"features": features(inks.index(ink.casefold()), coverage)}
        return self.file.graph.run(inputs)["miss"][:, 0]
