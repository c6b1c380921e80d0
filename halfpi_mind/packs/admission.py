"""The one way to start a pack run. Its limits are counted from stored runs, in the transaction that adds one."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue
from sqlalchemy import bindparam, select

from gateway_core.wire import JsonObject, PackTrigger, Role, RunPack
from halfpi_core.packs import Manifest, PackError, check_inputs
from halfpi_mind.config import Limits
from halfpi_mind.conversations.desk import Desk, Surroundings
from halfpi_mind.conversations.records import UNLISTED_PREFIX
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Refusal
from halfpi_mind.faces.requests import Asker
from halfpi_mind.hands import worktrees
from halfpi_mind.hands.presence import Presence
from halfpi_mind.packs import placing, records, status
from halfpi_mind.packs.records import Pack, PackRun
from halfpi_mind.packs.running import limits
from halfpi_mind.packs.running.work import Progress
from halfpi_mind.packs.triggers.limits import CLOCK_CORRECTION_S
from halfpi_mind.runs.wording import duration
from halfpi_mind.store.schema import pack_runs
from halfpi_mind.store.transaction import Reader, Transaction, new_id
from halfpi_mind.turns import lifecycle as turns
from halfpi_mind.turns.records import TurnKind

TOPIC = "pack_starts"

Cause = Literal["role", "paused", "setup", "input", "concurrency", "rate"]
_CODES = {"role": "forbidden", "paused": "conflict", "setup": "unavailable", "input": "invalid"}
_HELD = {Role.OPERATOR: {"operator.read", "operator.write"}, Role.AGENT: {"operator.read"}}

_r = pack_runs.c
_BY_KEY = select(pack_runs).where(_r.pack == bindparam("pack"), _r.key == bindparam("key"))
_NTH_NEWEST = (
    select(_r.created_at)
    .where(_r.pack == bindparam("pack"), _r.created_at <= bindparam("believed"))
    .order_by(_r.created_at.desc())
    .limit(1)
    .offset(bindparam("newer"))
)
_ROWS_ONLY = Surroundings(Limits(), Presence(), redact=str)
"""Enough to accept a turn. Every later step is its actor's."""


class Refused(Refusal):
    """Nothing has been written."""

    def __init__(self, kind: Cause, message: str, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.kind, self.message, self.retry_after_s = kind, message, retry_after_s
        self.code = _CODES.get(kind, "limit")


@dataclass(frozen=True)
class Start:
    trigger: PackTrigger
    key: str | None = None
    """A second start with this key gives the first one's run."""
    asker: Asker | None = None
    """None for an automatic start, which is on the authority of whoever granted the pack."""
    inputs: Mapping[str, JsonValue] = field(default_factory=dict)
    data: str | None = None
    """What the trigger brought. It is untrusted."""
    detail: str = ""
    chain: tuple[str, ...] = ()
    """The ids of the packs whose runs led to this one."""


def admit(tx: Transaction, pack: Pack, start: Start) -> PackRun:
    """Store a run and its turn, which begins after the commit. Raises `Refused`."""
    if start.key is not None and (row := tx.first(_BY_KEY, pack=pack.id, key=start.key)):
        return PackRun.of(row)
    manifest = pack.manifest(tx)
    if start.asker:
        _check_role(manifest, start.trigger, start.asker)
    granter = _granter(tx, pack)
    if problems := status.setup_problems(tx, pack):
        raise Refused("setup", f"{pack.name} needs setting up. {problems[0].cause} {problems[0].fix}")
    inputs = _inputs(manifest, start)
    _check_concurrency(tx, pack, manifest)
    _check_rate(tx, pack, manifest)
    asker = start.asker or Asker(granter.id, granter.name, Role.OPERATOR, RunPack(pack=pack.name), None)
    return _accept(tx, pack, manifest, start, asker, inputs)


def may_start(manifest: Manifest, role: Role) -> bool:
    return set(manifest.permissions.roles or _HELD[Role.OPERATOR]) <= _HELD.get(role, set())


def _check_role(manifest: Manifest, trigger: PackTrigger, asker: Asker) -> None:
    if not may_start(manifest, asker.role):
        roles = ", ".join(manifest.permissions.roles) or "an operator"
        raise Refused("role", f"{asker.name} has the role {asker.role}, and starting {manifest.name} takes {roles}.")
    if trigger is PackTrigger.MANUAL and not manifest.triggers.manual:
        raise Refused("role", f"{manifest.name} cannot be started by hand: its manifest says `manual = false`.")


def _granter(reader: Reader, pack: Pack) -> Device:
    granter = Device.referred_to(reader, pack.granted_by) if pack.granted_by else None
    if pack.paused or granter is None or granter.revoked_at is not None:
        reason = f" {pack.pause_reason}" if pack.pause_reason else ""
        raise Refused("paused", f"{pack.name} is paused.{reason} Run `halfpi pack enable {pack.name}`.")
    return granter


def _inputs(manifest: Manifest, start: Start) -> JsonObject:
    try:
        return check_inputs(manifest, start.inputs)
    except PackError as error:
        raise Refused("input", f"{error} {error.advice}".strip()) from None


def _check_concurrency(reader: Reader, pack: Pack, manifest: Manifest) -> None:
    if len(under_way := records.open_runs(reader, pack.id)) >= (most := manifest.max_concurrent):
        raise Refused(
            "concurrency",
            f"{pack.name} is at its limit of {most} run{'s' * (most != 1)} at a time (max_concurrent). "
            f"Wait, or run `halfpi cancel {under_way[0].turn}`.",
        )


def _check_rate(reader: Reader, pack: Pack, manifest: Manifest) -> None:
    if (rate := manifest.rate_limit) is None:
        return
    believed = reader.now + CLOCK_CORRECTION_S  # a run from a clock that was far ahead would count until that day
    oldest = reader.first(_NTH_NEWEST, pack=pack.id, believed=believed, newer=rate.max_requests - 1)
    if oldest and (left := oldest.created_at + rate.window_seconds - reader.now) > 0:
        count = f"{rate.max_requests} run{'s' * (rate.max_requests != 1)}"
        raise Refused("rate", f"{pack.name} is at its rate limit of {count} in {duration(rate.window_seconds)}.", left)


def _accept(tx: Transaction, pack: Pack, manifest: Manifest, start: Start, asker: Asker, inputs: JsonObject) -> PackRun:
    desk, place = Desk(tx, new_id(UNLISTED_PREFIX), _ROWS_ONLY), placing.place_of(tx, pack)
    conversation = desk.conversation
    conversation.hand, conversation.workspace, conversation.project = place.hand, place.workspace, pack.project
    conversation.model = manifest.model
    conversation.worktree = worktrees.new_name(conversation) if manifest.worktree else None
    desk.create()
    id, text = new_id("packrun"), f"Run the pack {pack.name} ({start.trigger})"
    turn = turns.accept(desk, asker, TurnKind.MODEL, text, manifest.mode, place, pack_run=id)
    run = PackRun(
        id=id,
        pack=pack.id,
        conversation=conversation.id,
        turn=turn.id,
        digest=pack.digest,
        overrides=pack.overrides,
        trigger=start.trigger,
        detail=start.detail[: limits.DETAIL_CHARS],
        chain=json.dumps(start.chain),
        key=start.key,
        started_by=start.asker.name if start.asker else None,
        inputs=json.dumps(inputs, ensure_ascii=False),
        data=start.data,
        created_at=tx.now,
    ).insert(tx)
    Progress(id=id, since=tx.now).insert(tx)
    desk.audit("pack.started", turn, pack=pack.id, name=pack.name, pack_run=id, trigger=run.trigger, digest=run.digest)
    desk.close()
    tx.topics.add(TOPIC)
    return run
