"""The rows of packs and their runs. Each change to one wakes those who wait on `TOPIC`."""

import json
from typing import Self

from sqlalchemy import bindparam, func, select

from gateway_core.wire import PackRunInfo, PackRunStatus, PackTrigger, TurnStatus
from halfpi_core.packs import Bundle, Manifest
from halfpi_mind.errors import NotFound
from halfpi_mind.packs import bundles
from halfpi_mind.packs.triggers import arming
from halfpi_mind.spending import ledger
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import pack_runs, packs
from halfpi_mind.store.transaction import Reader, Transaction, instant
from halfpi_mind.turns.records import Turn

TOPIC = "packs"

_ARMING = {"digest", "overrides", "timezone", "paused", "armed_at", "granted_by"}
_KEPT = packs.select().where(packs.c.removed_at.is_(None)).order_by(packs.c.name)
_BY_NAME = _KEPT.where(func.lower(packs.c.name) == bindparam("name"))
_RUNS = select(pack_runs).where(pack_runs.c.pack == bindparam("pack"))
_IS_OPEN = pack_runs.c.state.in_([PackRunStatus.PENDING.value, PackRunStatus.RUNNING.value])
_OPEN = _RUNS.where(_IS_OPEN).order_by(pack_runs.c.created_at)
_LATEST = _RUNS.order_by(pack_runs.c.created_at.desc()).limit(1)


class _Watched(Stored):
    def insert(self, transaction: Transaction) -> Self:
        transaction.topics.add(TOPIC)
        return super().insert(transaction)

    def update(self, transaction: Transaction, **values: object) -> None:
        transaction.topics.add(TOPIC)
        super().update(transaction, **values)


class _Configured(_Watched):
    digest: str
    overrides: str = "{}"
    """`Overrides`, as JSON."""

    def manifest(self, reader: Reader) -> Manifest:
        """With the overrides applied."""
        return bundles.manifest_of(reader, self.digest, self.overrides)

    def bundle(self, reader: Reader) -> Bundle:
        return bundles.load(reader, self.digest)


class Pack(_Configured):
    table = packs

    name: str
    source: str = ""
    timezone: str = "UTC"
    """That of the person who installed it."""
    bundled: bool = False
    hand: str | None = None
    project: str | None = None
    """The ids that the manifest's names stood for when it was granted. A project chooses the Hand if none is named."""
    granted_by: str | None = None
    """The operator's Face on whose authority it starts by itself. A pack without one is paused."""
    granted_at: float | None = None
    paused: bool = False
    pause_reason: str = ""
    """Empty if a person paused it."""
    armed_at: float
    """When it was last enabled or its schedule changed. No earlier instant is due."""
    failures: int = 0
    """In a row."""
    created_at: float
    removed_at: float | None = None

    def zone(self, reader: Reader) -> str:
        """The time zone that its schedule is read in."""
        return self.manifest(reader).triggers.timezone or self.timezone

    def update(self, transaction: Transaction, **values: object) -> None:
        """Its schedule and subscriptions follow, in the same transaction."""
        super().update(transaction, **values)
        if values.keys() & _ARMING and self.paused:
            arming.disarm(transaction, self.id)
        elif values.keys() & _ARMING:
            arming.arm(transaction, self.id, self.manifest(transaction), self.timezone, self.armed_at)


class PackRun(_Configured):
    """It keeps the digest and overrides with which it was admitted."""

    table = pack_runs

    pack: str
    conversation: str
    turn: str
    state: PackRunStatus = PackRunStatus.PENDING
    """Never `needs_approval`, which `status` reads from the turn."""
    trigger: PackTrigger
    detail: str = ""
    chain: str = "[]"
    """The ids of the packs whose runs led to this one, as JSON."""
    key: str | None = None
    """A start with the same key is this run again."""
    origin: str | None = None
    """The pack run at the head of its chain."""
    private: bool = False
    """Its data is from a pack that does not log its outputs, so it is erased at its end whatever `log_inputs` says."""
    started_by: str | None = None
    approved_by: str | None = None
    """These two are Faces' names."""
    inputs: str | None = None
    """A JSON object."""
    data: str | None = None
    """What the trigger brought. It is untrusted."""
    output: str | None = None
    error: str | None = None
    notify: bool | None = None
    """What a tool has said in place of the manifest's `notify.result`."""
    approval_wait_s: float = 0
    created_at: float
    started_at: float | None = None
    ended_at: float | None = None
    erased: str = ""
    """Which of `inputs`, `outputs` and `messages` are not kept, with spaces between them."""
    expired: bool = False
    """Past its retention. The row stays for its key, its times and its cost."""
    expires_at: float | None = None
    erase_at: float | None = None
    """When to erase what has been added to its conversation since that was erased."""

    def status(self, reader: Reader) -> PackRunStatus:
        if not self.state.ended and Turn.referred_to(reader, self.turn).state is TurnStatus.NEEDS_APPROVAL:
            return PackRunStatus.NEEDS_APPROVAL
        return self.state

    def info(self, reader: Reader) -> PackRunInfo:
        spent = ledger.totals(reader, "turn", self.turn)
        return PackRunInfo(
            **self.model_dump(exclude={"pack", "erased", "created_at", "started_at", "ended_at"}),
            pack=Pack.referred_to(reader, self.pack).name,
            status=self.status(reader),
            input=json.loads(self.inputs) if self.inputs else None,
            created_at=instant(self.created_at),
            started_at=instant(self.started_at) if self.started_at else None,
            ended_at=instant(self.ended_at) if self.ended_at else None,
            erased=tuple(self.erased.split()),
            usage=spent.usage,
            cost_usd=spent.cost_usd,
        )


def listed(reader: Reader) -> list[Pack]:
    return [Pack.of(row) for row in reader.all(_KEPT)]


def named(reader: Reader, name: str) -> Pack | None:
    """In any letter case."""
    row = reader.first(_BY_NAME, name=name.lower() if name.isascii() else name)
    return Pack.of(row) if row else None


def find_pack(reader: Reader, name: str) -> Pack:
    """By name or id."""
    pack = named(reader, name) or Pack.get(reader, name)
    if pack is None or pack.removed_at is not None:
        raise NotFound(f"There is no pack {name[:80]!r}. `halfpi pack list` shows them.")
    return pack


def find_pack_run(reader: Reader, id: str) -> PackRun:
    if (run := PackRun.get(reader, id)) is None:
        raise NotFound(f"There is no pack run {id[:80]!r}. `halfpi pack runs PACK` shows a pack's runs.")
    return run


def open_runs(reader: Reader, pack: str) -> list[PackRun]:
    """Those that have not ended, the oldest first."""
    return [PackRun.of(row) for row in reader.all(_OPEN, pack=pack)]


def latest_run(reader: Reader, pack: str) -> PackRun | None:
    row = reader.first(_LATEST, pack=pack)
    return PackRun.of(row) if row else None
