"""What this Face signs. Mind may be lying, so a call is read from the very bytes that a signature would cover."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

from gateway_core import Identity, wire
from gateway_core.wire import ApprovalInfo, HandInfo, Proof, RawInput
from halfpi_core import ApprovalStatement, GrantStatement, HalfPiError, PackSecret, Scope
from halfpi_face._client.pins import HeldPins, Pins
from halfpi_face._client.questions import questions_of
from halfpi_face._errors import CannotSign

_ID = re.compile(r"\w{1,64}", re.ASCII)
_DISTRUST = "Deny it. If it happens again, Mind may be in the wrong hands."


class Approval(ApprovalInfo):
    """A pending approval. If it has a `statement`, all that describes the call is read from that."""

    problem: str | None = None
    """Why this Face cannot approve it, with the next step. If the call itself is in doubt, it is left out."""

    @property
    def questions(self) -> tuple[wire.Question, ...]:
        """What a coding agent asks the user, if this is such a call. Approving it takes an answer to each."""
        return questions_of(self)


class Signer:
    def __init__(self, identity: Identity, pins: Pins | HeldPins, key: str) -> None:
        self.key = key
        self._identity, self._pins = identity, pins

    async def shown(self, info: ApprovalInfo) -> Approval:
        """The approval as it may be put to a person. This pins a Hand that is new."""
        fields, problem = dict(info), None
        try:
            statement = _statement_of(info)
        except CannotSign as error:
            fields.update(tool="unknown", args={}, statement=None)
            return Approval(**fields, problem=_told(error))
        if statement:
            fields |= {
                name: getattr(statement, name) for name in ("run", "turn", "workspace", "tool", "access", "args")
            }
            try:
                await self._check_pin(info.hand, statement.hand)
            except CannotSign as error:
                problem = _told(error)
            if not problem and self.key not in info.approvers:
                problem = _who_must_approve(info)
        return Approval(**fields, problem=problem)

    async def signable(self, info: ApprovalInfo) -> ApprovalStatement | None:
        """The statement to sign, if the Hand wants that. Raises `CannotSign`."""
        if statement := _statement_of(info):
            await self._check_pin(info.hand, statement.hand)
            if statement.tool == "receive_files" and isinstance(origin := statement.args.get("origin"), dict):
                await self._check_pin(str(origin.get("hand")), str(origin.get("key")))  # it vouches for the content
        return statement

    def signature(self, statement: ApprovalStatement, answers: Sequence[str] = ()) -> str:
        if answers:
            statement = statement.model_copy(update={"args": statement.args | {"answers": list(answers)}})
        return statement.signed(self._identity).signature

    async def grant(self, hand: str, key: str, journal: str, scope: Scope, subject: str) -> Proof:
        """Raises `CannotSign` unless `key` is the one pinned for `hand`."""
        await self._check_pin(hand, key)
        return GrantStatement.of(key, journal, scope, subject).signed(self._identity)

    async def input(self, hand: str, key: str, run: str, given: RawInput) -> RawInput:
        """The input, signed. Raises `CannotSign` unless `key` is the one pinned for `hand`."""
        await self._check_pin(hand, key)
        return given.model_copy(
            update={"signer": self.key, "signature": self._identity.sign(given.statement(key, run))}
        )

    async def seal(self, hand: str, key: str, secret: PackSecret) -> str:
        """Raises `CannotSign` unless `key` is the one pinned for `hand`."""
        await self._check_pin(hand, key)
        return secret.sealed_for(key)

    async def notice(self, hands: list[HandInfo]) -> None:
        """Pin the Hands that want signatures, as early as possible. A conflict matters only when signing."""
        for hand in hands:
            if hand.approvers:
                with suppress(CannotSign):
                    await self._check_pin(hand.name, hand.public_key)

    async def _check_pin(self, hand: str, key: str) -> None:
        await asyncio.to_thread(self._pins.check, hand, key)


def _statement_of(info: ApprovalInfo) -> ApprovalStatement | None:
    if info.statement is None:
        # Or Mind could show anything under a statement's id now, and produce the statement when that id is approved.
        if ApprovalStatement.ID.search(info.id) or not _ID.fullmatch(info.id):
            raise CannotSign("Mind sent this approval without the statement that its id stands for.", _DISTRUST)
        return None
    try:
        statement = ApprovalStatement.parse(info.statement)
    except HalfPiError as error:
        raise CannotSign(str(error), error.advice or _DISTRUST) from None
    if statement.id != info.id:
        raise CannotSign("Mind sent a statement that is not the one that this approval's id stands for.", _DISTRUST)
    return statement


def _who_must_approve(info: ApprovalInfo) -> str:
    keys = ", ".join(f"{key[:12]}…" for key in info.approvers)
    return (
        f"{info.hand} takes approvals only from the Faces with these signing keys: {keys} "
        f"Approve it on one of those; `halfpi whoami` shows a Face's key."
    )


def _told(error: CannotSign) -> str:
    return f"{error} {error.advice}".strip()
