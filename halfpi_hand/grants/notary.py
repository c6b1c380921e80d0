"""Checking the signatures that come with a call. Mind carries them, and is trusted with nothing about them."""

import time
from collections.abc import Callable
from contextlib import suppress

from gateway_core import verify_signature
from gateway_core.wire import Access, Call, PackContext, Proof
from halfpi_core import ApprovalStatement, FrozenCall, GrantStatement, HalfPiError, ToolRefused, call_digest
from halfpi_core.tools import is_pack_program
from halfpi_hand.grants.shelf import Shelf
from halfpi_hand.policy.source import LoadedPolicy


class Notary:
    def __init__(self, shelf: Shelf, own_key: Callable[[], str], journal: str) -> None:
        self._shelf, self._own_key, self._journal = shelf, own_key, journal

    def authority(self, policy: LoadedPolicy, run: str, sent: Call, call: FrozenCall) -> str | None:
        """Whose signature allows the call; None if it needs none. Raises `ToolRefused` if it lacks one."""
        if not policy.rules.approvers:
            return None
        voucher = self._voucher(policy, sent, sent.pack) if sent.pack and is_pack_program(sent) else None
        return (
            voucher if call.access is Access.READ and not call.needs_a_person else self.signer(policy, run, sent, call)
        )

    def signer(self, policy: LoadedPolicy, run: str, sent: Call, call: FrozenCall) -> str:
        """As `authority`, for what needs a signature at any level."""

        def check(statement: ApprovalStatement | GrantStatement) -> None:
            if isinstance(statement, ApprovalStatement):
                approved = call_digest(statement.tool, statement.workspace, statement.access, statement.args)
                if (statement.run, statement.turn, approved) != (run, sent.turn, call.digest):
                    raise HalfPiError("What was signed is not this call.")
            elif not statement.scope.covers(call, sent.turn, sent.pack.digest if sent.pack else None):
                raise HalfPiError("Its grant does not cover this call.")

        return self._first(policy, sent, check, f"a signed approval for `{call.access}` access")

    def _voucher(self, policy: LoadedPolicy, sent: Call, pack: PackContext) -> str:
        """A pack's program gets its secrets and may change its state even at `read`, so Mind must not pick the code."""

        def check(statement: ApprovalStatement | GrantStatement) -> None:
            granted = statement.scope.pack if isinstance(statement, GrantStatement) else None
            if granted is None or (granted.name, granted.digest) != (pack.name, pack.digest):
                raise HalfPiError("What was signed is not this version of the pack.")

        return self._first(policy, sent, check, "a signed grant for each version of a pack")

    def _first(
        self, policy: LoadedPolicy, sent: Call, check: Callable[[ApprovalStatement | GrantStatement], None], wanted: str
    ) -> str:
        allowing, problems = [], []
        for proof in sent.proofs:  # all of them, so that a grant is stored when it comes with its approval
            try:
                check(statement := self._valid(proof, policy))
            except HalfPiError as problem:
                problems.append(str(problem))
            else:
                allowing.append(proof.signer + f" by {statement.id}" * isinstance(statement, GrantStatement))
        if not allowing:
            raise ToolRefused(
                f"This device's owner wants {wanted}. "
                f"{' '.join(problems) or 'The call came with none.'} See {policy.cite('approvers')}."
            )
        return allowing[0]

    def _valid(self, proof: Proof, policy: LoadedPolicy) -> ApprovalStatement | GrantStatement:
        if proof.signer not in policy.rules.approvers:
            raise HalfPiError("It is signed by a key that this Hand does not trust.")
        if not verify_signature(proof.signer, proof.statement.encode(), proof.signature):
            raise HalfPiError("Its signature is not valid.")
        statement = _parse(proof.statement)
        if statement.hand != self._own_key() or statement.journal != self._journal:
            raise HalfPiError("It was signed for another Hand, or for a journal that this one no longer has.")
        if isinstance(statement, GrantStatement):
            self._check_alive(proof, statement)
        return statement

    def _check_alive(self, proof: Proof, statement: GrantStatement) -> None:
        now = time.time()
        try:
            grant = self._shelf.hold(proof, statement, now)
        except OSError as error:
            raise HalfPiError(f"Its grant could not be stored: {error.strerror}.") from None
        if grant.revoked:
            raise HalfPiError("Its grant has been revoked on this device.")
        if grant.left_s(now) <= 0:
            raise HalfPiError("Its grant has expired.")


def _parse(text: str) -> ApprovalStatement | GrantStatement:
    with suppress(HalfPiError):
        return GrantStatement.parse(text)
    return ApprovalStatement.parse(text)
