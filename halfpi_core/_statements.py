"""What a Face signs for a Hand: the approval of one run, or a grant of standing permission."""

import base64
import hashlib
import re
import secrets
import shlex
from fnmatch import fnmatchcase
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gateway_core import Identity
from gateway_core.wire import Access, JsonObject, Proof, explain
from halfpi_core._errors import HalfPiError
from halfpi_core._prefixes import has_prefix
from halfpi_core._runtime import FrozenCall, call_digest

TURN_GRANT_S = 4 * 3600
RULE_GRANT_S = 90 * 86_400


class _Strict(BaseModel):
    """An unknown field is refused, since it might restrict what is allowed."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class PackScope(_Strict):
    """One version of a pack, and what its runs may do unasked."""

    name: str
    digest: str
    tools: dict[str, Access]
    """Its own, each with its level."""
    commands: dict[str, Access]
    permitted: tuple[str, ...]
    """Other tools, by name or as SERVER.*"""
    worktrees: bool

    def names(self, call: FrozenCall) -> bool:
        """Whether it is one of its own tools or exact commands, at no more than the level stated for that."""
        level = self._level_of(call)
        return level is not None and not call.access.exceeds(level)

    def permits(self, call: FrozenCall) -> bool:
        """Whether a run may make the call at some level."""
        return self._level_of(call) is not None or any(fnmatchcase(call.tool, name) for name in self.permitted)

    def _level_of(self, call: FrozenCall) -> Access | None:
        args = call.args
        if call.tool == "pack_tool" and args.get("digest") == self.digest:
            return self.tools.get(str(args.get("tool")))
        return self.commands.get(str(args.get("command")).strip(" \n")) if call.tool == "exec_command" else None


class Scope(_Strict):
    """The calls that a rule or a grant covers: one exact call, commands with a prefix, or a turn's or pack's calls."""

    workspace: str
    access: Access
    digest: str | None = None
    prefix: tuple[str, ...] | None = None
    turn: str | None = None
    pack: PackScope | None = None
    """With either of these, `access` is a ceiling; otherwise it is the exact level."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(part is not None for part in (self.digest, self.prefix, self.turn, self.pack)) != 1:
            raise ValueError("expected one of digest, prefix, turn and pack")
        return self

    @classmethod
    def of_call(cls, tool: str, workspace: str, access: Access, args: JsonObject) -> Self:
        return cls(workspace=workspace, access=access, digest=call_digest(tool, workspace, access, args))

    @property
    def highest(self) -> Access:
        """The highest level of anything that it covers."""
        named = (*self.pack.tools.values(), *self.pack.commands.values()) if self.pack else ()
        return max((self.access, *named), key=list(Access).index)

    def covers(self, call: FrozenCall, turn: str | None, pack: str | None = None) -> bool:
        """`pack` is the digest of the pack whose run makes the call."""
        if call.needs_a_person:
            return False
        if self.pack is not None:
            workspace = (call.workspace or "").partition("/")[0] if self.pack.worktrees else call.workspace
            here = (pack, workspace) == (self.pack.digest, self.workspace)
            return here and (
                self.pack.names(call) or (self.pack.permits(call) and not call.access.exceeds(self.access))
            )
        if call.workspace != self.workspace:
            return False
        if self.turn is not None:
            return turn == self.turn and not call.access.exceeds(self.access)
        if self.prefix is not None:
            same_level = call.tool == "exec_command" and call.access is self.access
            return same_level and has_prefix(str(call.args.get("command", "")), self.prefix)
        return call.digest == self.digest


class _Statement(_Strict):
    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises HalfPiError. Only the one canonical spelling is taken, so no two readers can differ on it."""
        try:
            statement = cls.model_validate_json(text)
        except ValidationError as error:
            advice = "If Half-Pi's versions differ between your devices, upgrade the older ones."
            raise HalfPiError(f"A signed statement cannot be read: {explain(error)}.", advice) from None
        if statement.text != text:
            raise HalfPiError("A signed statement is not in canonical form.")
        return statement

    @property
    def text(self) -> str:
        return self.model_dump_json(exclude_none=True)

    @property
    def fingerprint(self) -> str:
        """160 bits, so that nobody can make two statements with the same one."""
        return base64.b32encode(hashlib.sha256(self.text.encode()).digest()[:20]).decode().lower()

    def signed(self, identity: Identity) -> Proof:
        return Proof(statement=self.text, signer=identity.signing_key, signature=identity.sign(self.text.encode()))


class ApprovalStatement(_Statement):
    """One call, for one run id in one journal of one Hand. The journal lets it happen once."""

    ID: ClassVar[re.Pattern[str]] = re.compile("appr_[a-z2-7]{32}")
    """The form of `id`, which no other approval's id may have."""

    purpose: Literal["halfpi.approval.1"] = "halfpi.approval.1"
    hand: str
    """The Hand's public key."""
    journal: str
    run: str
    turn: str
    workspace: str
    access: Access
    tool: str
    args: JsonObject

    @property
    def id(self) -> str:
        """The approval's id. It commits to the call, so the call that was read is the one that is signed later."""
        return f"appr_{self.fingerprint}"


class GrantStatement(_Statement):
    """Standing permission on one Hand. Its time runs from when that Hand first sees it, since clocks disagree."""

    purpose: Literal["halfpi.grant.1"] = "halfpi.grant.1"
    hand: str
    journal: str
    nonce: str = Field(default_factory=lambda: secrets.token_hex(8))
    scope: Scope
    subject: Annotated[str, Field(max_length=500)]
    """What it allows, in words, for the Hand's owner."""
    lifetime_s: Annotated[int, Field(gt=0, le=RULE_GRANT_S)]

    @classmethod
    def of(cls, hand: str, journal: str, scope: Scope, subject: str) -> Self:
        lifetime_s = TURN_GRANT_S if scope.turn else RULE_GRANT_S
        return cls(hand=hand, journal=journal, scope=scope, subject=subject[:500], lifetime_s=lifetime_s)

    @property
    def id(self) -> str:
        return f"grant_{self.fingerprint}"


def verify_call(command: str, folder: str, access: Access, timeout_s: float | None) -> JsonObject:
    """The canonical arguments of a project's verify command, on which Mind and the Face that grants it must agree."""
    args: JsonObject = {"command": f"cd -- {shlex.quote(f'./{folder}')} || exit\n{command}" if folder else command}
    if access is not Access.WRITE:
        args["access"] = access.value
    if timeout_s is not None:
        args["timeout"] = float(timeout_s)
    return args
