"""Every decision of the loom station. No I/O and no clock: the live loop and replay share it."""

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.loom.colour.yarns import Yarn
from chromaloop.firmware_bridge.loom.control.cloth import name_settings, planned_cloth
from chromaloop.firmware_bridge.loom.control.commands import handle_command
from chromaloop.firmware_bridge.loom.control.restock import recoloured
from chromaloop.firmware_bridge.loom.control.state import LoomState
from chromaloop.firmware_bridge.loom.records import Decision, Event, Fault, Results, Seen, Stocked
from chromaloop.firmware_bridge.station.commands import RefusedError


class LoomControl(LoomState):
    def handle(self, event: Event) -> Decision | None:
        decision = self._decide(event)
        # The plan is what a restart takes up.
        if (self.plan.graded, self.plan.proposal) != (self.last.grade, self.proposal):
            kept = {"graded": self.last.grade, "proposal": self.proposal}
            on = self.seen.settings if self.seen else self.plan.graded_on
            self.plan = self.plan.model_copy(update={**kept, "graded_on": on})
        return decision

    def _decide(self, event: Event) -> Decision | None:
        match event:
            case Stocked():
                return self._restock(event.stock)
            case Seen():
                return self._handle_status(event)
            case Fault():
                return self._handle_fault(event)
        self.before_command = self.plan
        try:
            decision = handle_command(self, event)
        except (RefusedError, InputError) as error:
            self.plan = self.before_command
            return Decision(outcome="refused", reason=str(error))
        if planned_cloth(self.plan) != planned_cloth(self.before_command) or self._moves(decision):
            self.outdate("grade")
        found = (name for name in Results.model_fields if getattr(decision, name))
        self.last = self.last.model_copy(update=dict.fromkeys(found, decision))
        return decision

    def _moves(self, decision: Decision) -> bool:
        return bool(decision.settings and self.seen and decision.settings != self.seen.settings)

    def _restock(self, stock: tuple[Yarn, ...]) -> Decision | None:
        self.stock, (self.plan, news) = stock, recoloured(self.plan, stock)
        self.outdate("options", "nearest")
        if self.proposal and (news or self.proposal.weft not in (*stock, self.plan.weft)):
            self.proposal = None
            news = news and f"{news} The proposal is withdrawn."
        return Decision(outcome="noted", reason=news) if news else None

    def _handle_status(self, seen: Seen) -> Decision | None:
        before, unread, was_lost = self.seen, self.unread, self.link_fault
        self.seen, self.unread, self.link_fault = seen, None, None
        unseen, self.unseen = self.unseen, None
        if not before and self.last.grade and self.plan.graded_on not in (None, seen.settings):
            return self._set_at_loom(seen)
        if seen.settings == unread or not before:
            return None
        if unread and not (was_lost and seen.settings == before.settings):
            return self.latch("The loom did not take the settings as sent. Check them.")
        if seen.settings == before.settings:
            self.unseen = unread or unseen
            reason = "The settings never reached the loom. Send them again."
            return Decision(outcome="noted", reason=reason) if unread else None
        if seen.settings == unseen:
            return self._set_at_loom(seen, "The loom has taken the settings late")
        return self._set_at_loom(seen)

    def _set_at_loom(self, seen: Seen, how: str = "Set at the loom") -> Decision:
        self.proposal = None
        self.outdate("grade")
        return Decision(outcome="noted", reason=f"{how}: {name_settings(seen.settings)}.")

    def _handle_fault(self, fault: Fault) -> Decision:
        if fault.loom_lost:
            self.link_fault = fault.reason
        if fault.unsent:
            self.plan, self.unread = self.before_command, None
        if fault.latch:
            return self.latch(fault.reason)
        return Decision(outcome="noted", reason=fault.reason)
