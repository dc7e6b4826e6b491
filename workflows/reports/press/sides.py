"""The results of a job's sides, taken together. Each side's files go in a folder of its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from chromaloop.config.errors import InputError
from chromaloop.config.job import SheetSide
from chromaloop.config.messages import phrase
from chromaloop.workflows.reports.job import refuse_measured_folder

if TYPE_CHECKING:  # `grade` should not wait for a station's modules
    from chromaloop.firmware_bridge.station.machine import Report

_Part = TypeVar("_Part", bound="Report")
_RESULTS = {True: "passes", False: "fails", None: "cannot be judged"}
_WORDS = {True: "PASS", False: "FAIL", None: "NOT JUDGED"}
_UNSCANNED = "has no scan that counts"


@dataclass(frozen=True, eq=False)
class BySide(Generic[_Part]):
    job: str
    sides: Mapping[SheetSide, _Part | None]  # None: it has no scan

    @property
    def passed(self) -> bool | None:
        """A side that has no scan fails. None if none fails, but one cannot be judged."""
        results = [each["pass"] for each in self._side_figures.values()]
        return False if False in results else all(results) or None

    @property
    def reason(self) -> str:
        figures = self._side_figures
        return " ".join(
            f"The {side} {_RESULTS[figures[side]['pass']] if part else _UNSCANNED}."
            for side, part in self.sides.items()
        )

    @property
    def figures(self) -> dict[str, object]:
        """The score is the lowest side's."""
        by_side = self._side_figures
        scores = [each["score"] for each in by_side.values()]
        return {
            "machine": "press",
            "job": self.job,
            "pass": self.passed,
            "score": None if None in scores else min(scores),
            "reason": self.reason,
            "sides": by_side,
        }

    @property
    def _side_figures(self) -> dict[SheetSide, Mapping[str, Any]]:
        unscanned = {"pass": False, "score": None, "reason": f"This side {_UNSCANNED}."}
        return {side: part.figures if part else unscanned for side, part in self.sides.items()}

    @property
    def summary(self) -> str:
        parts = [f"The {side}:\n{part.summary}" for side, part in self.sides.items() if part]
        return "\n\n".join([f"{_WORDS[self.passed]}. {self.reason}", *parts])

    def save(self, folder: Path, force: bool, *inputs: Path) -> list[Path]:
        parts = {folder / side: part for side, part in self.sides.items() if part}
        for place in (folder, *parts):
            refuse_measured_folder(place, inputs)
        for side, part in self.sides.items():
            if not part and (folder / side / "report.html").exists():
                raise InputError(
                    f"{folder / side}: the {side} {_UNSCANNED}, and this older report would pass "
                    "for its own. " + phrase("Move it, or name another folder with {out}.")
                )
        return [path for place, part in parts.items() for path in part.save(place, force, *inputs)]
