"""What the loom station journals: every input to its decisions, and the decisions themselves."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.draft import Draft
from chromaloop.config.loom import LoomJob
from chromaloop.drivers.machines.loom_contract import LoomSettings, LoomStatus
from chromaloop.firmware_bridge.loom.colour.identify import Certainty
from chromaloop.firmware_bridge.loom.colour.lot import Construction, Swatch
from chromaloop.firmware_bridge.loom.colour.shade import Grade, Option
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Yarn
from chromaloop.firmware_bridge.station.engagement import Mode
from chromaloop.firmware_bridge.station.journal.recorder import Gap, Record

Outcome = Literal["sent", "proposed", "noted", "held", "refused"]
INSTRUMENT_IS_BACK = "The instrument is back."  # journalled as a `Fault`, but no alarm


class Decision(Record):
    """The outcome of a loom event. After "sent", a PLC gets `settings` and a dobby the lifts."""

    kind: Literal["loom_decision"] = "loom_decision"
    outcome: Outcome
    reason: str
    settings: LoomSettings | None = None
    proposal: int | None = None
    options: list[Option] = []
    reachable: bool | None = None
    grade: Grade | None = None
    trial_picks_per_cm: float | None = None  # the swatch to weave before density can be proposed
    nearest: dict[str, float] = {}  # stocked yarns, by difference
    certainty: Certainty | None = None  # that the first of them is the weft
    withdrawn: Swatch | None = None


class Plan(Record):
    """The job as the weaver has set it up so far. A restart takes up the last one."""

    kind: Literal["loom_plan"] = "loom_plan"
    warp: Yarn | None = None
    weft: Yarn | None = None
    yarns: dict[int, Yarn] = {}  # for a draft's other colours, by their numbers
    draft: Draft | None = None
    weave: str | None = None  # if the draft is a named weave
    draft_file: str | None = None  # the name of the file that it came from, if known
    picks_per_cm: float
    target: Colour | None = None
    selectors: dict[str, int] = {}
    swatches: tuple[Swatch, ...] = ()
    sent_lifts: tuple[int, ...] = ()  # of the draft at the last send: what a dobby is weaving
    sent_settings: LoomSettings | None = None  # what a PLC loom was last given
    set_up: dict[str, str] | None = None  # how the loom is known to be set; None: as planned
    doubted: Swatch | None = None  # a reading that waits to be kept or withdrawn
    withdrawals: int = 0  # of this lot's swatches
    graded: Decision | None = None  # the last grade, while it applies
    graded_on: LoomSettings | None = None  # what a PLC loom was set to then
    proposal: Construction | None = None


class LoomLimits(Record):
    is_dobby: bool
    shafts: int | None
    selectors: int
    max_step_per_cm: float
    density_step_per_cm: float
    driver_shafts: int | None = None  # the most that its protocol can lift
    is_scale_assumed: bool = False  # the station file does not say what a count of density is
    is_manual: bool = False  # it has no link


class Started(Record):
    kind: Literal["loom_started"] = "loom_started"
    job: LoomJob
    job_path: str = ""
    draft_digest: str = ""
    plan: Plan
    stock: tuple[Yarn, ...]
    conditions: Conditions
    limits: LoomLimits
    mode: Mode  # the same rules hold in each
    latched: str | None = None  # a hold from before the restart
    model: str | None = None  # the station's copies, from data_dir
    yarn_model: str | None = None
    release: str = ""
    doubts_readings: bool = False  # earlier releases learnt from every one


class Stocked(Record):
    kind: Literal["loom_stocked"] = "loom_stocked"
    stock: tuple[Yarn, ...]


class Seen(Record):
    """What a PLC loom said. After a write, this is the read-back."""

    kind: Literal["loom_seen"] = "loom_seen"
    status: LoomStatus
    settings: LoomSettings


Action = Literal[
    "warp", "weft", "draft", "target", "choose", "density", "send", "pick", "cloth", "identify",
    "approve", "reject", "hold", "resume", "mode", "confirm", "keep", "withdraw",
]  # fmt: skip


class Command(Record):
    """A weaver's wish, with whatever was measured for it."""

    kind: Literal["loom_command"] = "loom_command"
    action: Action
    by: str = ""
    name: str | None = None  # of a yarn, a weave, a draft's file or a cloth
    colour: Colour | None = None
    draft: Draft | None = None
    number: int | None = None  # of a draft's colour, an option, a selector, a pick or a cloth
    picks_per_cm: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    mode: Mode | None = None
    proposal: int | None = None


class Fault(Record):
    kind: Literal["loom_fault"] = "loom_fault"
    reason: str
    latch: bool = False
    loom_lost: bool = False  # until it is seen again
    unsent: bool = False  # the last move never left


class Picked(Record):
    kind: Literal["loom_pick"] = "loom_pick"
    pick: int


class Latched(Record):
    """A hold began or, with no reason, ended. A restart takes up the last one."""

    kind: Literal["loom_latch"] = "loom_latch"
    reason: str | None


class Results(Record):
    """The latest decision that had each of these, for as long as it still applies."""

    options: Decision | None = None
    grade: Decision | None = None
    nearest: Decision | None = None


Event = Stocked | Seen | Command | Fault
AnyRecord = Started | Event | Decision | Plan | Picked | Latched | Gap
parse_record = TypeAdapter[AnyRecord](
    Annotated[AnyRecord, Field(discriminator="kind")]
).validate_json
