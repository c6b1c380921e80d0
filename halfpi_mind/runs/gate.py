"""Mind's gate: the mode, what the Hand has said that it wants, and the rules that stand in for a person."""

from dataclasses import dataclass

from gateway_core.wire import Access
from halfpi_core import Decision, FrozenCall, Verdict, verdict_of
from halfpi_core.packs import STATE_TOOLS
from halfpi_core.tools import is_host_command
from halfpi_mind.approvals import rules
from halfpi_mind.approvals.rules import Rule
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.devices.records import Device
from halfpi_mind.packs.running import bounds
from halfpi_mind.packs.standing import Standing
from halfpi_mind.turns.records import Turn
from halfpi_mind.web import known


@dataclass
class Gate:
    """It decides on one call, and remembers on whose authority."""

    desk: Desk
    turn: Turn
    hand: Device | None
    typed_by: str | None = None
    """The operator who typed the call. That is its approval, though not a signature."""
    verifying: bool = False
    step: str | None = None
    """The pack's prepare step that makes the call."""
    rule: Rule | None = None
    granted_by: str | None = None
    """The Face whose grant to the turn's pack stood in for a person."""

    def __call__(self, call: FrozenCall) -> Decision:
        if self.turn.pack_run and not self.verifying:
            if reason := bounds.refusal(self.desk, self.turn, call, self.hand, self.step):
                return Decision(Verdict.REFUSE, reason)
            if call.tool in STATE_TOOLS:  # they touch nothing of the user's
                return Decision(Verdict.RUN)
        verdict = Verdict.RUN if self.typed_by else verdict_of(self.turn.mode, call.access)
        if verdict is Verdict.REFUSE:
            reason = f"Mind refused: {self.turn.mode} mode allows only reading, and this is {call.access}."
            return Decision(verdict, reason)
        if self.hand is None and known.must_ask(self.desk.tx, self.turn.conversation, self.turn.mode, call):
            return Decision(Verdict.ASK)
        if self.hand is None:
            return Decision(verdict)
        return self._on_hand(self.hand, call, verdict)

    def _on_hand(self, hand: Device, call: FrozenCall, verdict: Verdict) -> Decision:
        pack = Standing() if self.verifying else Standing.of(self.desk.tx, self.turn, hand, call)
        if pack.refusal:
            return Decision(Verdict.REFUSE, pack.refusal)
        if call.needs_a_person:
            return Decision(Verdict.ASK)
        if verdict is Verdict.RUN and not self._hand_insists(call):
            return Decision(verdict)
        if pack.granted_by and not (hand.offer and hand.offer.approvers):
            self.granted_by = pack.granted_by
        elif pack.signed and (pack.granted_by or (verdict is Verdict.RUN and not self._is_an_exception(call))):
            self.rule = pack.signed
        else:
            project = self.turn.project if self.verifying else None
            self.rule = rules.covering(self.desk.tx, hand, call, self.turn.id, project)
        if self.rule or self.granted_by:
            return Decision(Verdict.RUN)
        if verdict is Verdict.ASK and (why := bounds.instead_of_asking(self.desk, self.turn, call, hand, self.step)):
            return Decision(Verdict.REFUSE, why)
        return Decision(Verdict.ASK)

    @property
    def approved_by(self) -> str | None:
        return self.rule.created_by if self.rule else self.granted_by or self.typed_by

    @property
    def rule_kind(self) -> rules.Kind | None:
        return self.rule.kind if self.rule else rules.Kind.PACK if self.granted_by else None

    def _hand_insists(self, call: FrozenCall) -> bool:
        if not (offer := self.hand.offer if self.hand else None) or call.access is Access.READ:
            return False
        return bool(offer.approvers) or (self._is_an_exception(call) and not self.typed_by)

    def _is_an_exception(self, call: FrozenCall) -> bool:
        offer = self.hand.offer if self.hand else None
        return bool(offer and call.access.exceeds(offer.max_access) and is_host_command(call.args, offer.host_commands))
