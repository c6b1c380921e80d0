"""Packs: managing them, and their runs."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Annotated, Generic

from pydantic import Field, StringConstraints

from gateway_core.wire._base import ONE_LINE, JsonObject, Record
from gateway_core.wire._requests import A, Command, _Count, _Name
from gateway_core.wire._usage import Usage
from gateway_core.wire._words import Mode

_Bundle = Annotated[str, StringConstraints(min_length=1, max_length=15 * 1024 * 1024)]
_Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
_Source = Annotated[str, StringConstraints(max_length=4096, pattern=ONE_LINE)]


class PackStatus(StrEnum):
    IDLE = auto()
    RUNNING = auto()
    NEEDS_APPROVAL = auto()
    ERROR = auto()
    UNAVAILABLE = auto()
    SETUP_NEEDED = auto()
    PAUSED = auto()


class PackRunStatus(StrEnum):
    PENDING = auto()
    RUNNING = auto()
    NEEDS_APPROVAL = auto()
    COMPLETED = auto()
    FAILED = auto()
    CANCELLED = auto()

    @property
    def ended(self) -> bool:
        return self in ("completed", "failed", "cancelled")


class PackTrigger(StrEnum):
    MANUAL = auto()
    SCHEDULE = auto()
    WEBHOOK = auto()
    EVENT = auto()
    CHAT = auto()


class PackProblem(Record):
    """Something that keeps a pack from running, or that made its last run fail."""

    status: PackStatus
    """The one that it leads to."""
    cause: str
    fix: str = ""


class PackRunInfo(Record):
    id: str
    pack: str
    """Its name."""
    status: PackRunStatus
    trigger: PackTrigger
    detail: str = ""
    """Which instant, delivery or event started it."""
    turn: str
    conversation: str
    started_by: str | None = None
    """None for an automatic start."""
    approved_by: str | None = None
    input: JsonObject | None = None
    output: str | None = None
    """These two are None if the pack does not log them, or no longer keeps them."""
    error: str | None = None
    erased: tuple[str, ...] = ()
    """Which of `inputs`, `outputs` and `messages` are not kept."""
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None
    approval_wait_s: float = 0
    usage: Usage = Usage()
    cost_usd: float | None = None


class PackInfo(Record):
    id: str
    name: str
    title: str = ""
    icon: str = ""
    version: str
    description: str
    type: str
    tags: tuple[str, ...] = ()
    status: PackStatus
    problems: tuple[PackProblem, ...] = ()
    bundled: bool = False
    digest: str
    mode: Mode
    device: str | None = None
    triggers: tuple[str, ...] = ()
    """What starts it, for people."""
    next_run_at: datetime | None = None
    last_run_at: datetime | None = None
    last_run_status: PackRunStatus | None = None


class PackDetail(PackInfo):
    manifest: JsonObject
    """As configured."""
    overrides: JsonObject
    rights: tuple[str, ...]
    granted_by: str | None = None
    granted_at: datetime | None = None
    signatures: tuple[str, ...] = ()
    """A sentence for each of its Hands that wants a signed grant."""
    source: str = ""
    shipped: str | None = None
    """Of a bundled pack: the digest of the version that Mind ships now."""
    timezone: str
    """The one that its schedule is read in."""
    files: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class PackReview(Record):
    """What a pack would be allowed, to show to a person before the command that allows it."""

    name: str
    version: str
    description: str
    digest: str
    installed: str | None = None
    """The digest that is granted now."""
    changed_files: tuple[str, ...] = ()
    rights: tuple[str, ...]
    more: tuple[str, ...] = ()
    """What goes beyond the present grant."""
    warnings: tuple[str, ...] = ()
    shown: str
    """Stands for this content with these rights. The command that grants them carries it."""
    manifest: JsonObject
    """As configured."""


class _Change(Command[A], Generic[A]):
    """New content, new overrides, or both. What is left out stays."""

    bundle: _Bundle | None = Field(default=None, repr=False)
    """In base64."""
    digest: _Digest | None = None
    """Of a bundle that Mind has, in place of `bundle`."""
    overrides: JsonObject = Field(default_factory=dict)
    """A JSON merge patch of the pack's overrides."""


class ReviewPack(_Change[PackReview]):
    op = "review_pack"
    pack: _Name | None = None


class InstallPack(_Change[PackDetail]):
    """Add a pack and enable it. One of the same name is replaced, and keeps its overrides, state and history."""

    op = "install_pack"
    changes = True
    source: _Source = ""
    timezone: _Name | None = None
    """The person's own, for a schedule that names none."""
    shown: _Digest


class UpdatePack(_Change[PackDetail]):
    op = "update_pack"
    changes = True
    pack: _Name
    source: _Source | None = None
    shown: _Digest


class ConfigurePack(Command[PackDetail]):
    op = "configure_pack"
    changes = True
    pack: _Name
    overrides: JsonObject
    shown: _Digest | None = None
    """Needed if the rights grow."""


class EnablePack(Command[PackDetail]):
    op = "enable_pack"
    changes = True
    pack: _Name
    timezone: _Name | None = None
    shown: _Digest


class PausePack(Command[PackDetail]):
    """Start no more runs. Those under way go on."""

    op = "pause_pack"
    changes = True
    pack: _Name


class RemovePack(Command[None]):
    op = "remove_pack"
    changes = True
    pack: _Name
    cancel: bool = False
    """Cancel its runs that are under way. Otherwise one of those is a reason to refuse."""


class ListPacks(Command[list[PackInfo]]):
    op = "packs"


class ShowPack(Command[PackDetail]):
    op = "pack"
    pack: _Name


class RunPack(Command[PackRunInfo]):
    op = "run_pack"
    changes = True
    pack: _Name
    inputs: JsonObject = Field(default_factory=dict)


class ShowPackState(Command[dict[str, str]]):
    """The keys and values that its completed runs have kept."""

    op = "pack_state"
    pack: _Name


class ClearPackState(Command[int]):
    """Answered with the number of keys removed."""

    op = "clear_pack_state"
    changes = True
    pack: _Name
    key: _Name | None = None


class ListPackRuns(Command[list[PackRunInfo]]):
    """The newest first."""

    op = "pack_runs"
    pack: _Name
    before: _Name | None = None
    """Only those older than this pack run."""
    limit: _Count = 50


class ShowPackRun(Command[PackRunInfo]):
    op = "pack_run"
    run: _Name
