"""Giving approvals: those that a person decides on, and those of what a person has just typed."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gateway_core import Caller
from gateway_core.wire import Accepted, Access, ApprovalInfo, Card, Decide, JsonObject, ListApprovals, Proof, StartTask
from halfpi_core import ApprovalStatement, HalfPiError, Scope, check_prefix, has_prefix, simple_words
from halfpi_face._client.questions import check_answers
from halfpi_face._client.sending import send
from halfpi_face._client.signing import Signer
from halfpi_face._errors import CannotSign, InvalidArgument, Refused

Expectation = Callable[[str, ApprovalStatement], bool]
"""Whether a statement, for the Hand of that name, is what was asked for."""


@dataclass(frozen=True)
class Standing:
    """What an approval allows besides its own call: at most one of these."""

    always: bool = False
    prefix: tuple[str, ...] | None = None
    rest_of_turn: Access | None = None

    @classmethod
    def of(cls, always: bool, prefix: str | Sequence[str] | None, rest_of_turn: Access | str | None) -> "Standing":
        if always + (prefix is not None) + (rest_of_turn is not None) > 1:
            raise InvalidArgument("Choose one of always, a prefix and the rest of the turn.")
        if rest_of_turn is not None and rest_of_turn not in list(Access):
            raise InvalidArgument(f"There is no level {rest_of_turn!r}.", f"Choose from {', '.join(Access)}.")
        words = None if prefix is None else _prefix_words(prefix)
        return cls(always, words, None if rest_of_turn is None else Access(rest_of_turn))

    def check(self, call: ApprovalInfo | ApprovalStatement) -> None:
        """Raises `InvalidArgument` if the rule would not cover the call that it is made from."""
        command = call.args.get("command") if call.tool == "exec_command" else None
        if call.workspace is None and self != Standing():
            raise InvalidArgument("A rule is about a workspace, and this call has none.", "Approve it by itself.")
        if call.tool == "ask_user" and self != Standing():
            raise InvalidArgument("No rule can answer a question.", "Give the answer by itself.")
        if call.tool == "pack_tool" and call.args.get("approval") and self.always:
            raise InvalidArgument("Its pack wants each call of this tool shown to a person.", "Approve it by itself.")
        if self.prefix is None:
            return
        if not isinstance(command, str) or simple_words(command) is None:
            cause = "A prefix is only for a simple command: one with no operator, expansion, glob or assignment."
            raise InvalidArgument(cause, "Allow exactly this call with --always.")
        if not has_prefix(command, self.prefix):
            raise InvalidArgument(f"The command does not begin with the words `{shlex.join(self.prefix)}`.")

    def scope(self, call: ApprovalStatement) -> tuple[Scope, str] | None:
        """What to grant, and that in words."""
        if self.always:
            subject = call.args.get("command") or call.args.get("path") or call.args.get("tool") or ""
            return Scope.of_call(call.tool, call.workspace, call.access, call.args), f"{call.tool}: {subject}"
        if self.prefix:
            scope = Scope(workspace=call.workspace, access=call.access, prefix=self.prefix)
            return scope, f"{shlex.join(self.prefix)} …"
        if self.rest_of_turn:
            return Scope(workspace=call.workspace, access=self.rest_of_turn, turn=call.turn), f"the rest of {call.turn}"
        return None


@dataclass(frozen=True)
class Approving:
    caller: Caller
    signer: Signer

    async def pending(self, approval: str) -> ApprovalInfo | None:
        return next((info for info in await send(self.caller, ListApprovals, id=approval) if info.id == approval), None)

    async def approve(self, approval: str, standing: Standing, answers: Sequence[str], request_id: str | None) -> None:
        signature, grant = None, None
        if info := await self.pending(approval):  # if it is not, Mind says what became of it
            statement = await self.signer.signable(info)
            standing.check(statement or info)
            check_answers(statement or info, answers)
            if statement:
                signature = self.signer.signature(statement, answers)
                grant = await self._grant(info.hand, statement, standing)
        given = {"signature": signature, "grant": grant, "answers": tuple(answers)}
        await send(self.caller, Decide, request_id, approval=approval, allow=True, **vars(standing), **given)

    async def sign_own(self, accepted: Accepted, runs: Sequence[str], expected: Expectation) -> None:
        """Sign for those runs of a typed request that are as expected, if this Face may. Others stay pending."""
        unsigned = set(runs)
        for info in await send(self.caller, ListApprovals):
            if info.run not in unsigned or self.signer.key not in info.approvers:
                continue
            unsigned.remove(info.run)
            with suppress(CannotSign, Refused):  # `Face.approvals` tells why it still waits, if it does
                call = await self.signer.signable(info)
                if call and (call.run, call.turn) == (info.run, accepted.turn) and expected(info.hand, call):
                    await send(self.caller, Decide, approval=info.id, allow=True, signature=self.signer.signature(call))

    async def _grant(self, hand: str, call: ApprovalStatement, standing: Standing) -> Proof | None:
        granted = standing.scope(call)
        return await self.signer.grant(hand, call.hand, call.journal, *granted) if granted else None


def likely_prefix(call: ApprovalInfo) -> str:
    """The first words of the command, if a rule can be made of its prefix."""
    command = call.args.get("command") if call.tool == "exec_command" else None
    words = simple_words(command) if isinstance(command, str) else None
    return shlex.join(words[:2]) if words else ""


def typed_command(task: StartTask, further: JsonObject | None = None) -> Expectation:
    """The level may have become `host`, where nothing holds the command to the one that its arguments name."""
    args: JsonObject = {"command": task.command} | (further or {})
    if not task.foreground:
        args["background"] = True
    if task.access is not Access.WRITE:
        args["access"] = task.access.value
    if task.timeout_s is not None:
        args["timeout"] = task.timeout_s

    def expected(name: str, call: ApprovalStatement) -> bool:
        there = name == task.hand and task.workspace in (None, call.workspace)
        return there and (call.tool, call.args) == ("exec_command", args) and call.access in (task.access, Access.HOST)

    return expected


def typed_undo(card: Card, uncertain: bool) -> Expectation:
    """An undo of nothing but runs on that card."""
    own = [card.verification.run, *(run.id for run in card.runs)]

    def expected(name: str, call: ApprovalStatement) -> bool:
        args = call.args.copy()
        runs = args.pop("runs", None)
        alike = (call.tool, call.access, args) == ("undo", Access.WRITE, {"uncertain": True} if uncertain else {})
        return alike and isinstance(runs, list) and all(run in own for run in runs)

    return expected


def _prefix_words(prefix: str | Sequence[str]) -> tuple[str, ...]:
    words = simple_words(prefix) if isinstance(prefix, str) else list(prefix)
    if not words:
        raise InvalidArgument("A prefix is a program and its first arguments, as plain words.", "For one: git status")
    try:
        check_prefix(words)
    except HalfPiError as error:
        raise InvalidArgument(str(error), error.advice) from None
    return tuple(words)
