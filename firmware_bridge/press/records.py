"""What the press loop journals: every input to its decisions, and the decisions themselves."""

from collections.abc import Set
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, TypeAdapter

from chromaloop.colorimetry.readings import Floats, Readings, Spectra
from chromaloop.config.aims import Lab
from chromaloop.config.bar import MAX_ZONES
from chromaloop.config.job import SheetSide
from chromaloop.config.setup import PressSetup
from chromaloop.drivers.instruments.contract import Purpose, Scan
from chromaloop.drivers.machines.contract import DuctorReport, DuctorRequest, PressStatus
from chromaloop.firmware_bridge.press.control.scale import Scale
from chromaloop.firmware_bridge.press.hand_move import HandMove
from chromaloop.firmware_bridge.press.inking.unit_prior import UnitPrior
from chromaloop.firmware_bridge.press.packing import Packed, rounded
from chromaloop.firmware_bridge.station.engagement import Mode
from chromaloop.firmware_bridge.station.journal.recorder import Gap, Record


def as_listed(density: Floats) -> list[float | None]:
    return [None if each != each else each for each in density.round(4).tolist()]


KeysByUnit = dict[int, dict[int, float]]  # unit, then zone, both from 0
LockCause = Literal["operator", "jammed"]
Locks = dict[int, dict[int, LockCause]]
# at_best: at its target density, but out of tolerance. out: keys can fix it.
Verdict = Literal["in_colour", "at_best", "out"]
# What keeps an ink out of tolerance. target: the job's density, a nudge or the density window.
Cause = Literal["ink", "paper", "dirt", "target"]


class OkSheet(Record):
    number: int
    # By unit, then zone; the scan's noise is filtered out. A unit that is missing has its own aim.
    density: dict[int, list[float]]
    scanned: dict[int, list[float | None]]
    lab: dict[int, Lab] = {}  # of each unit's typical solids
    numbers: dict[int, int] = {}  # in place of `number`, for the units of a side marked earlier

    def only(self, units: Set[int]) -> "OkSheet | None":
        """The part that is of these units, if any is."""
        parts = {
            name: {unit: each for unit, each in getattr(self, name).items() if unit in units}
            for name in ("density", "scanned", "lab")
        }
        if not parts["density"]:
            return None
        numbers = {unit: self.numbers.get(unit, self.number) for unit in parts["density"]}
        number = max(numbers.values())
        parts["numbers"] = {unit: own for unit, own in numbers.items() if own != number}
        return self.model_copy(update={"number": number, **parts})


class Adjustments(Record):
    """What a job keeps through a restart, beside its locks."""

    nudges: dict[int, float] = {}  # by unit
    dry_back: dict[str, float] = {}  # learnt, by the unit's name
    ok_sheet: OkSheet | None = None
    locked_sweeps: tuple[int, ...] = ()  # units
    in_colour_once: tuple[int, ...] = ()  # units that were on target when last judged
    eased_pct: KeysByUnit = {}  # where overdriven keys should go if no scan comes


class Started(Record):
    kind: Literal["started"] = "started"
    setup: PressSetup
    mode: Mode
    key_step_pct: float = 0.1
    sweep_step_pct: float = 0.1
    latched: str | None = None  # neither a restart nor a change of job ends a hold
    locks: Locks = {}
    adjustments: Adjustments = Adjustments()
    job: dict[str, object] = {}  # the keys of the job file
    job_path: str = ""
    model: str | None = None  # the station's copy of the trained model, from data_dir
    first_sheet: int = 0  # earlier sheets were acted on, or show keys that have since moved
    trial: bool = False  # a wiring test, which `run` does not take up again
    release: str = ""


class Seen(Record):
    """What the press said. After a write, this is the read-back."""

    kind: Literal["seen"] = "seen"
    status: PressStatus
    setpoints_pct: dict[int, list[float]]
    sweeps_pct: dict[int, float] = {}  # set-points, of the units that report one
    scale: Scale = Scale()
    ductor: DuctorReport | None = None


class Scanned(Record):
    kind: Literal["scanned"] = "scanned"
    source: str
    digest: str | None = None
    impression: int | None = None
    impression_guessed: bool = False
    purpose: Purpose = "production"
    backlog: bool = False
    problem: str | None = None
    declared: dict[str, object] = {}
    wavelengths_nm: tuple[float, ...] = ()
    reflectance: Packed | None = None
    lab: Packed | None = None
    density: Packed | None = None
    tints_pct: dict[str, Packed] = {}
    zones: Packed | None = None
    has_few_zones: bool = False  # the bar's zones take turns over the sheets
    side: SheetSide | None = None  # as the scan says
    is_simulated: bool = False  # likewise

    @property
    def is_old_file(self) -> bool:
        """Whether it was there before the job. A new scan of doubtful age is backlog too."""
        has_readings = any(each is not None for each in (self.reflectance, self.lab, self.density))
        return self.backlog and not (self.problem and has_readings)

    @classmethod
    def of(cls, scan: Scan) -> "Scanned":
        readings, spectra = scan.readings, scan.readings.spectra
        return cls(
            # A file name may hold bytes that are no text.
            source=scan.source.encode(errors="replace").decode(),
            digest=scan.digest,
            impression=scan.impression,
            impression_guessed=scan.impression_guessed,
            purpose=scan.purpose,
            backlog=scan.backlog,
            problem=scan.problem and scan.problem.encode(errors="replace").decode(),
            declared=dict(readings.declared),
            wavelengths_nm=spectra.wavelengths_nm if spectra else (),
            reflectance=rounded(spectra.reflectance) if spectra else None,
            lab=readings.lab,
            density=readings.density,
            tints_pct=dict(scan.tints_pct),
            zones=scan.zones,
            side=scan.side,
            is_simulated=scan.is_simulated,
        )

    @property
    def named_sheet(self) -> int | None:
        return None if self.impression_guessed else self.impression

    @property
    def readings(self) -> Readings:
        if self.reflectance is None:
            return Readings(lab=self.lab, density=self.density)
        return Readings(Spectra(self.wavelengths_nm, self.reflectance))


Action = Literal[
    "preset",
    "plan_preset",
    "approve",
    "reject",
    "hold",
    "mode",
    "lock",
    "release",
    "nudge",
    "ok_sheet",
    "clear_ok_sheet",
    "dry",
    "cancel_dry",
    "scan",
    "whole_bar",
    "calibrate",
    "job",
    "move",
    "keys",
    "run_out",
]


class Command(Record):
    """An operator's wish."""

    kind: Literal["command"] = "command"
    action: Action
    by: str = ""
    mode: Mode | None = None
    proposal: int | None = None  # approve or reject only this one
    ink: str | None = None
    zones: Annotated[tuple[int, ...], Field(min_length=1)] | None = None  # from 0; None: all
    density: FiniteFloat | None = None  # a nudge
    sheet: int | None = None
    side: SheetSide | None = None  # of the sheet, in a job that controls both
    job: str | None = None
    insist: bool = False  # on a preset, for units that are in colour too
    keys_pct: KeysByUnit = {}  # where to move
    moves: Annotated[tuple[HandMove, ...], Field(max_length=1000)] | None = (
        None  # as they were made
    )
    # What the console shows, in its own numbers.
    keys: Annotated[tuple[FiniteFloat, ...], Field(max_length=MAX_ZONES)] = ()
    sweep: FiniteFloat | None = None
    recalled: "Decision | None" = None  # on the scan of `sheet`; the loop finds it in the journal


class Priors(Record):
    """What earlier jobs and the technician's curves lead the station to expect."""

    kind: Literal["briefed"] = "briefed"
    outlooks: dict[int, UnitPrior]
    scan_interval: int | None = None  # as on the last job, in sheets
    first_scan_wait: int | None = None  # the longest of the last few jobs
    count_step: int | None = None  # as on the last job
    sheets_per_hour: int | None = None


class Due(Record):
    """A move that waits for no scan: a preset's next step, easing off, or one to meet a speed."""

    kind: Literal["due"] = "due"


class OperatingPoint(Record):
    """What a unit in colour shows of its press. Densities are above paper."""

    keys_pct: list[float]  # less backlash
    sweep_pct: float | None
    steady_density: list[float | None]  # where those lead; None if not measured, or locked
    target_density: float
    bare_density: float
    evidence: dict[str, tuple[float, float]]  # by constant: precision, and that times the mean
    surprised: bool  # its zones are not as a learnt prior predicted


class OperatingPoints(Record):
    """Journalled now and then, for learning. Nothing in the run depends on it."""

    kind: Literal["lesson"] = "lesson"
    sheets_per_hour: int | None = None
    scan_interval: int | None = None
    first_scan_wait: int | None = None  # sheets from the start, or from the preset
    count_step: int | None = None  # the usual rise of the press's count between two looks
    units: dict[
        int, OperatingPoint
    ] = {}  # none: a fault has been found, which may have been growing


class Fault(Record):
    kind: Literal["fault"] = "fault"
    reason: str
    latch: bool = False
    press_lost: bool = False  # until it is seen again
    unsent: tuple[int, ...] = ()  # units of the last move that were not written
    jammed: dict[int, list[int]] = {}
    is_notice: bool = False  # it only tells how a job starts, and is no new alarm


class InkReport(Record):
    """One unit on one sheet. Densities are in the station's status and base."""

    unit: int
    ink: str
    density: list[float | None]  # None: not measured
    steady_density: list[float | None] = []  # as judged: with the scan's noise filtered out
    counted: list[bool]  # whether the zone is under the sheet and prints this ink
    tolerance: float
    lab: Lab | None = None  # of its typical solids
    target_density: float | None = None  # for the wet sheet, with the nudge and dry-back in it
    zone_targets: list[float] | None = None  # from the OK sheet
    nudge: float = 0.0
    dry_back: float = 0.0
    error_bound: float | None = None
    de_now: float | None = None
    de_left: float | None = None
    model: str | None = None
    in_colour: bool = False
    # Nine zones in ten are at their target density, whatever their colour.
    on_target: bool = Field(default_factory=lambda ink: ink["in_colour"])
    verdict: Verdict | None = None  # None: it cannot be judged, or the record is of format 1
    cause: Cause | None = None
    finding: str = ""  # the verdict in words, with its figures, cause and zones
    # Zones that must yet be measured in colour. If any are named, those of this sheet are in.
    unconfirmed: list[int] = []
    locked_out: bool = False  # it is on target only because locked zones do not count
    held: bool = False  # the target cannot be trusted; the first note says why
    unfit: str | None = None  # why this sheet cannot be the OK sheet
    notes: list[str] = []
    zone_notes: dict[int, str] = {}

    def error(self, zone: int) -> float | None:
        target = self.zone_targets[zone] if self.zone_targets else self.target_density
        density = (self.steady_density or self.density)[zone]
        return None if density is None or target is None else density - target

    @property
    def zone_errors(self) -> list[float]:
        """Of the zones that count and were measured."""
        errors = (self.error(zone) for zone, counts in enumerate(self.counted) if counts)
        return [error for error in errors if error is not None]

    @property
    def mean_error(self) -> float | None:
        return round(sum(errors) / len(errors), 4) if (errors := self.zone_errors) else None


# sent: `keys_pct` went to the press. proposed, advised: it did not. steady: no move is needed.
# held: the scan counted, but nothing may move. ignored: it did not count.
Outcome = Literal["sent", "proposed", "advised", "steady", "held", "ignored", "noted", "refused"]


class Decision(Record):
    kind: Literal["decision"] = "decision"
    outcome: Outcome
    reason: str
    impression: int | None = None  # of the scanned sheet
    side: SheetSide | None = None  # that was scanned, in a job that controls both
    proposal: int | None = None
    keys_pct: KeysByUnit = {}
    sweeps_pct: dict[int, float] = {}
    ductor: DuctorRequest | None = None  # that went to the press; a stop is only "noted"
    advice: list[HandMove] = []  # advised or, on an approval, reported as made
    is_sheet_known: bool = True  # if not, `impression` only numbers a manual press's scans
    preset_step: bool = False  # the preset goes on until a step is "steady"
    ink_lost: bool = False  # the colour stopped following the keys
    inks: list[InkReport] = []
    locks: Locks = {}
    adjustments: Adjustments = Adjustments()
    latched: str | None = None  # from here on; unset in format 1, where earlier records tell

    @property
    def is_move(self) -> bool:
        """Whether a move was sent or, on a manual press, reported as made."""
        return self.outcome == "sent" or bool(self.advice and not self.inks)

    @property
    def in_colour(self) -> bool:
        return bool(self.inks) and all(ink.in_colour for ink in self.inks)


Command.model_rebuild()
Event = Seen | Scanned | Command | Fault | Priors | Due
AnyRecord = Started | Event | Decision | OperatingPoints | Gap
parse_record = TypeAdapter[AnyRecord](
    Annotated[AnyRecord, Field(discriminator="kind")]
).validate_json
