"""The station file's `[prepress]` and `[hot_folder]`: how forms reach this press and lie on it."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from chromaloop.config.schema import RelativePath, Table


class Prepress(Table):
    zone_1_edge: Literal["left", "right"] = "left"
    offset_mm: float = Field(0, ge=-500, le=500)
    print_length_mm: float | None = Field(None, ge=100, le=3000)
    plate_rotation_deg: Literal[0, 90, 180, 270] = 0
    plate_width_mm: float | None = Field(None, ge=100, le=3000)
    negative_plates: bool = False


class HotFolderSection(Table):
    path: RelativePath = Field(examples=["from-prepress"])
    template: RelativePath = Field(examples=["template.toml"])
    jobs: RelativePath = Field(Path("jobs"), validate_default=True)
