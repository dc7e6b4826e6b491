"""What the loom station knows between events."""

from typing import Any

from chromaloop.config.errors import InputError
from chromaloop.drivers.machines.loom_contract import ColourReport, LoomSettings
from chromaloop.firmware_bridge.loom.colour.lot import Construction
from chromaloop.firmware_bridge.loom.colour.shade import ShadeModel, ShadeProblem
from chromaloop.firmware_bridge.loom.colour.yarns import Colour
from chromaloop.firmware_bridge.loom.control.cloth import describe, main_construction
from chromaloop.firmware_bridge.loom.records import Decision, Results, Seen, Started
from chromaloop.firmware_bridge.station.commands import RefusedError
from chromaloop.firmware_bridge.station.engagement import Engagement
from chromaloop.inference.runtime import Model

_RESUME = "The station sends nothing until you resume."


class LoomState:
    def __init__(self, start: Started, model: Model | None, yarn_model: Model | None) -> None:
        self.job, self.plan, self.stock = start.job, start.plan, start.stock
        self.engagement = Engagement(start.mode, start.latched)
        self.shade_model = ShadeModel(model, yarn_model, start.conditions, start.job.tolerance)
        self.link_fault: str | None = None
        self.seen: Seen | None = None
        self.proposal = None if start.latched else start.plan.proposal
        self.last = Results(grade=start.plan.graded)
        self.doubts_readings = start.doubts_readings
        self.limits, self.conditions = start.limits, start.conditions
        self.before_command = self.plan
        self.unread: LoomSettings | None = None  # written, and not yet read back
        self.unseen: LoomSettings | None = None  # sent as the link failed, so it may yet arrive

    @property
    def proposal_number(self) -> int | None:
        """The proposal's number, which counts the cloths and withdrawals that led to it."""
        return self.cloths_learnt + self.plan.withdrawals if self.proposal else None

    @property
    def cloths_learnt(self) -> int:
        """How many of this lot's cloths were learnt from, including any since withdrawn."""
        return len(self.plan.swatches) + self.plan.withdrawals

    def report(self) -> ColourReport | None:
        """The prediction for the plan as it stands."""
        try:
            lab = self.shade_model.predict(self.construction(), self.plan.swatches).lab
        except (RefusedError, InputError):
            return None
        if not self.plan.target:
            return ColourReport(lab, None, False)
        grade = self.shade_model.grade(self.plan.target, Colour(lab=lab))
        return ColourReport(lab, grade.difference, grade.passed)

    def outdate(self, *results: str) -> None:
        self.last = self.last.model_copy(update=dict.fromkeys(results))

    def construction(self) -> Construction:
        return main_construction(self.plan, self.job.reed)

    def problem(self, target: Colour, current: Construction) -> ShadeProblem:
        return ShadeProblem(target, current, self.stock, self.job.picks_range, self.plan.swatches)

    def change(self, **changes: Any) -> None:
        self.plan, self.proposal = self.plan.model_copy(update=changes), None

    def latch(self, reason: str) -> Decision:
        if self.proposal:
            reason += f" Proposal {self.proposal_number} is dropped: {describe(self.proposal)}."
        self.engagement.latch(f"{reason} {_RESUME}")
        self.proposal = None
        return Decision(outcome="held", reason=f"{reason} {_RESUME}")
