"""What people are shown of a running loom station."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import Field

from chromaloop.colorimetry.draft import Area
from chromaloop.config.errors import InputError
from chromaloop.drivers.machines.loom_contract import ColourReport
from chromaloop.firmware_bridge.loom.colour.forecast import Prediction
from chromaloop.firmware_bridge.loom.colour.lot import Construction
from chromaloop.firmware_bridge.loom.control.cloth import constructions, name_swatch
from chromaloop.firmware_bridge.loom.control.controller import LoomControl
from chromaloop.firmware_bridge.loom.records import Decision, Plan, Results, Seen
from chromaloop.firmware_bridge.loom.ticket import TicketLine
from chromaloop.firmware_bridge.station.activity import Counted, Device
from chromaloop.firmware_bridge.station.commands import Reply
from chromaloop.firmware_bridge.station.engagement import Mode
from chromaloop.firmware_bridge.station.journal.recorder import Record

_MOST_AREAS = 64
_MOST_CLOTHS = 200
# What a view's JSON leaves out.
BULKY: dict[str, Any] = {"plan": {"draft", "swatches", "sent_lifts", "graded"}, "last": True}


class AreaView(Record):
    area: Area
    construction: Construction | None  # None while a yarn is not known
    prediction: Prediction | None


class View(Record):
    job: str
    mode: Mode
    alarms: list[str]
    disk_days_left: int | None = None  # None: the journal is not on course to fill the disk
    links: dict[Device, bool] = Field(default_factory=dict)  # whether each can be reached
    counts: dict[Counted, int] = Field(default_factory=dict)  # since the program started
    latched: str | None = None  # why the loom is held until an operator resumes
    plan: Plan
    areas: list[AreaView]
    report: ColourReport | None
    formula: str
    lc: str
    limit: float
    loom: Seen | None  # a PLC loom, while it can be reached
    last_pick: int | None  # of a dobby
    pick_unconfirmed: bool
    proposal: int | None
    proposed: Construction | None
    approval_refusal: str | None  # why it cannot be approved now
    last: Results
    graded_at: datetime | None = None  # of the last cloth since the program started
    is_manual: bool
    is_dobby: bool
    ticket: list[TicketLine]  # of a manual loom
    by_hand: str = ""  # the changes that the weaver has yet to make and confirm
    cloths: tuple[tuple[int, str], ...] = ()  # the lot's latest measurements, by number


LoomReply = Reply[Decision, View]


def cloth_lines(plan: Plan) -> tuple[tuple[int, str], ...]:
    return tuple((each.number, name_swatch(each)) for each in plan.swatches[-_MOST_CLOTHS:])


def area_views(control: LoomControl) -> list[AreaView]:
    views = []
    for area, construction in constructions(control.plan, control.job.reed)[:_MOST_AREAS]:
        prediction = None
        with suppress(InputError):  # such as a model of one-yarn cloths
            if construction:
                prediction = control.shade_model.predict(construction, control.plan.swatches)
        views.append(AreaView(area=area, construction=construction, prediction=prediction))
    return views
