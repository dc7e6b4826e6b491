"""A station's view, cut down to what a plant watches. None is a figure that is not known."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, cast

from chromaloop.config.job import SheetSide
from chromaloop.config.loom import Tolerance
from chromaloop.firmware_bridge.press.records import InkReport, Verdict
from chromaloop.firmware_bridge.press.view import View as PressView
from chromaloop.firmware_bridge.station.activity import Counted, Device
from chromaloop.firmware_bridge.station.engagement import Mode
from chromaloop.firmware_bridge.station.standby import Standby

if TYPE_CHECKING:
    from chromaloop.firmware_bridge.loom.colour.shade import Grade
    from chromaloop.firmware_bridge.loom.loop import LoomLoop
    from chromaloop.firmware_bridge.loom.view import View as LoomView
    from chromaloop.firmware_bridge.press.loop import PressLoop

PATIENCE_S = 3.0  # as on the page, a loop that is silent for longer counts as down
_MOST_DISK_DAYS = 3650  # a longer forecast changes with every file that anyone writes
STARTING = "The station is starting."


@dataclass(frozen=True)
class Ink:
    unit: int  # from 1
    ink: str
    in_colour: bool | None = None
    verdict: Verdict | None = None
    de00: float | None = None
    density_error: float | None = None  # of the mean zone
    worst_density_error: float | None = None


@dataclass(frozen=True)
class Side:
    side: SheetSide
    in_colour: bool | None
    inks: list[Ink]
    scanned_at: datetime | None


@dataclass(frozen=True)
class Cloth:
    passed: bool
    difference: float
    formula: str
    limit: float
    shade_code: str

    @classmethod
    def of(cls, grade: "Grade", tolerance: Tolerance) -> "Cloth":
        formula, limit = tolerance.formula_name, tolerance.limit
        return cls(grade.passed, grade.difference, formula, limit, grade.shade_code)


@dataclass(frozen=True)
class Status:
    waiting: str | None = None  # why the station cannot start yet
    held: bool = False
    job: str | None = None
    mode: Mode | None = None
    alarms: list[str] = field(default_factory=list)
    links: dict[Device, bool] = field(default_factory=dict)
    running: bool | None = None  # whether the machine prints or weaves
    counts: dict[Counted, int] = field(default_factory=dict)
    disk_days_left: int | None = None
    sides: list[Side] = field(default_factory=list)
    cloth: Cloth | None = None
    graded_at: datetime | None = None


def status_of(source: object) -> Status:
    """Asks a station's loop or its `Standby`, and waits for the answer. It reads no share."""
    if isinstance(source, Standby):
        return Status(source.reason or STARTING, source.is_held)
    view = cast("PressLoop | LoomLoop", source).view()
    return _press_status(view) if isinstance(view, PressView) else _loom_status(view)


def ink_of(unit: int, ink: str, report: InkReport | None) -> Ink:
    if not report:
        return Ink(unit + 1, ink)
    worst = max(report.zone_errors, key=abs, default=None)
    errors = report.mean_error, None if worst is None else round(worst, 4)
    in_colour = report.in_colour if report.verdict else None
    return Ink(unit + 1, ink, in_colour, report.verdict, report.de_now, *errors)


def all_in_colour(inks: list[Ink]) -> bool | None:
    """One ink that is out decides it. Otherwise it is known only if every ink has been judged."""
    verdicts = {ink.in_colour for ink in inks}
    return False if False in verdicts else True if verdicts == {True} else None


def _press_status(view: PressView) -> Status:
    reports = {ink.unit: ink for ink in view.last_scan.inks} if view.last_scan else {}
    sides = []
    for side, own in view.by_side.items():
        units = {index: unit for index, unit in view.units.items() if unit.side == side}
        inks = [ink_of(index, unit.ink, reports.get(index)) for index, unit in units.items()]
        sides.append(Side(side, all_in_colour(inks), inks, own.scanned_at))
    status = _common_status(view, view.press.state if view.press else "unknown")
    return replace(status, mode=view.mode, sides=sides)


def _loom_status(view: "LoomView") -> Status:
    grade = view.last.grade.grade if view.last.grade and not view.plan.doubted else None
    tolerance = Tolerance.model_validate(view.model_dump(include={"formula", "lc", "limit"}))
    status = _common_status(view, view.loom.status.state if view.loom else "unknown")
    cloth = Cloth.of(grade, tolerance) if grade else None
    return replace(status, cloth=cloth, graded_at=view.graded_at)


def _common_status(view: "PressView | LoomView", machine_state: str) -> Status:
    days = view.disk_days_left
    return Status(
        held=bool(view.latched),
        job=view.job,
        alarms=view.alarms,
        links=view.links,
        running=None if machine_state == "unknown" else machine_state in ("printing", "weaving"),
        counts=view.counts,
        disk_days_left=days if days is not None and days <= _MOST_DISK_DAYS else None,
    )
