"""What people are shown of a running press station."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from chromaloop.config.console_scale import ConsoleScale
from chromaloop.config.job import SheetSide
from chromaloop.config.station import PressSide
from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.press.hand_move import HandMove
from chromaloop.firmware_bridge.press.records import Decision, KeysByUnit, Locks
from chromaloop.firmware_bridge.station.activity import Counted, Device
from chromaloop.firmware_bridge.station.commands import Reply
from chromaloop.firmware_bridge.station.engagement import Mode
from chromaloop.firmware_bridge.station.journal.recorder import Record


class TrendPoint(Record):
    impression: int
    corrected: bool  # keys moved on this scan's word
    error: dict[int, float | None]  # the mean zone's density less its target, by unit


class UnitView(Record):
    ink: str
    side: SheetSide
    aim_srgb: str | None  # as "#rrggbb"


class UnitPreset(Record):
    keys_pct: list[float]
    sweep_pct: float | None


class SideView(Record):
    scan_number: int | None  # of its last scan that counted
    scanned_at: datetime | None
    ok_sheet: int | None
    awaited_dry: int | None


class GreyPatch(Record):
    patch: str  # such as "50/40/40"
    da: float  # from G7's aim
    db: float
    wdch: float


class GreyView(Record):
    """The grey balance and mid-tone spread of a side's last scan that counted."""

    scan_number: int | None
    is_stale: bool = False  # the scan is too old, or a later one did not count
    patches: list[GreyPatch]
    cast: str | None  # such as "blue", if the greys are over a limit
    spread_pct: float | None
    spread_limit_pct: float
    within: bool
    cause: Literal["solids", "curves", "unknown"] | None  # None while all is within its limits
    inks: list[str]  # that are the cause
    findings: list[str]  # all of that in words, and the remedy


class View(Record):
    job: str
    jobs: list[str]
    running_job: str | None  # which of `jobs` it is, as two files may share a name
    job_faults: list[str]  # why the hot folder made no job of a file
    mode: Mode
    alarms: list[str]
    disk_days_left: int | None = None  # None: the journal is not on course to fill the disk
    links: dict[Device, bool] = Field(default_factory=dict)  # whether each can be reached
    counts: dict[Counted, int] = Field(default_factory=dict)  # since the program started
    latched: str | None  # why the keys are held until a mode is chosen
    prompt: str | None
    can_scan: bool
    can_calibrate: bool
    reads_few_zones: bool = False  # so the operator may ask for the whole bar
    zone_1_side: PressSide
    zones: int
    inks: dict[int, str]  # each unit's name, which commands take
    units: dict[int, UnitView]
    press: PressStatus | None  # None while it cannot be reached
    keys_pct: dict[int, list[float]]
    locks: Locks
    proposal: int | None
    approval_refusal: str | None  # why it cannot be approved now
    proposed_pct: KeysByUnit
    sweeps_pct: dict[int, float]
    proposed_sweeps_pct: dict[int, float]
    nudges: dict[int, float]  # of the target density, by unit
    locked_sweeps: tuple[int, ...]
    can_preset: bool
    can_run_out: bool
    preset_skips: tuple[int, ...]  # units in colour, unless the operator insists
    last_scan: Decision | None  # the last that counted, with every unit's latest report
    by_side: dict[SheetSide, SideView]
    scanned_at: datetime | None  # when that one arrived
    de_by_zone: dict[int, list[float | None]]  # its dE00 from the aim, by unit; no key if unknown
    ignored: str | None  # why the latest scan did not count
    ok_sheet: int | None
    awaited_dry: int | None
    sheets_to_show: int  # until the last key move shows
    trend: list[TrendPoint]
    is_manual: bool  # so `press`, the keys and the sweeps are not known
    console: ConsoleScale
    advice: list[HandMove]  # the most useful first
    full_advice: list[HandMove]  # in its place, for every key
    preset: dict[int, UnitPreset]  # that is to be set by hand
    scan_number: int | None  # by which commands name the last scan: its sheet, if that is known
    pull_in_sheets: int | None  # from now; on a manual press, from the last confirmed moves
    # No key for a side whose last scan lacks the patches.
    grey: dict[SheetSide, GreyView] = Field(default_factory=dict)


PressReply = Reply[Decision, View]
