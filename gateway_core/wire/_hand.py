"""Messages between Mind and a Hand."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, JsonValue, StringConstraints, field_validator

from gateway_core.wire._base import Id, JsonObject, Message, Record
from gateway_core.wire._words import Access, RunStatus

_Label = Annotated[str, StringConstraints(max_length=200)]
_Offset = Annotated[int, Field(ge=0, lt=2**62)]
_Text = Annotated[str, StringConstraints(max_length=256 * 1024)]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
SealedSecret = Annotated[str, StringConstraints(max_length=200_000, pattern=r"^[A-Za-z0-9+/]+={0,2}$")]
"""A pack's name, a variable and its value, which only one Hand can read."""


class WorkspaceInfo(Record):
    name: _Label
    path: Annotated[str, StringConstraints(max_length=4096)]
    sandboxed: bool = False
    """Commands here are held to their level. Otherwise each counts as `host`."""


class ServedTool(Record):
    name: _Label
    """SERVER.TOOL"""
    description: Annotated[str, StringConstraints(max_length=4000)] = ""
    parameters: JsonObject
    """The JSON Schema of its arguments. The server checks them."""


class ServerInfo(Record):
    """An MCP server that a Hand's owner has named."""

    name: _Label
    access: Access
    """The level of all its tools, on the owner's word."""
    timeout_s: Annotated[float, Field(ge=0, le=7 * 86_400)]
    """The longest that a call may take, with starting the server."""
    tools: Annotated[tuple[ServedTool, ...], Field(max_length=256)] = ()
    problem: Annotated[str, StringConstraints(max_length=2000)] = ""


class AgentInfo(Record):
    """A coding agent that a Hand's owner has enabled."""

    name: _Label
    kind: _Label
    """`claude`, `codex` or `acp`."""
    problem: Annotated[str, StringConstraints(max_length=2000)] = ""
    """Why it cannot be used now, and what to do."""


class Advert(Message):
    """What a Hand offers: its first message on each link, and again whenever that changes."""

    type: Literal["advert"] = "advert"
    journal: Id
    description: Annotated[str, StringConstraints(max_length=2000)] = ""
    os: _Label
    workspaces: Annotated[tuple[WorkspaceInfo, ...], Field(max_length=100)]
    """The first is the default."""
    tools: Annotated[tuple[_Label, ...], Field(max_length=5000)]
    max_access: Access
    sandbox: _Label | None = None
    """What holds commands to their level, if anything does."""
    host_commands: Annotated[tuple[_Text, ...], Field(max_length=1000)] = ()
    """Exact commands that count as `host`, and that may run after an approval whatever `max_access` says."""
    approvers: Annotated[tuple[_Label, ...], Field(max_length=100)] = ()
    """If there are any, a call above `read` needs a proof signed by one of these keys."""
    dead_grants: Annotated[tuple[_Label, ...], Field(max_length=10_000)] = ()
    """The ids of grants that the owner has revoked."""
    mcp_servers: Annotated[tuple[ServerInfo, ...], Field(max_length=16)] = ()
    agents: Annotated[tuple[AgentInfo, ...], Field(max_length=16)] = ()


class Proof(Record):
    """A statement, and a Face's signature of its exact UTF-8 bytes. Mind only carries it."""

    model_config = ConfigDict(extra="forbid")

    statement: str
    signer: _Label
    signature: _Label


class Enclosure(Record):
    """What `write_memory` puts into its file. It is made at sending, and neither Mind nor the Hand records it."""

    revision: _Offset
    text: _Text | None = None
    """None removes the file."""


class PackContext(Record):
    """The pack run that a call is part of. It is made at sending. The last two fields come only with a program."""

    model_config = ConfigDict(extra="forbid")

    id: Id
    name: _Label
    digest: Digest
    """Of the bundle, which the Hand fetches and reads for itself."""
    run: Id
    given: JsonObject = Field(default_factory=dict, repr=False)
    """What a pack's tool finds on stdin, but for its own `args`."""
    secrets: Annotated[tuple[SealedSecret, ...], Field(max_length=200)] = ()


class Call(Record):
    """One frozen tool call.

    Unknown fields are kept in `model_extra`, and the Hand refuses a call that has any: they might restrict it.
    """

    model_config = ConfigDict(extra="allow")

    tool: _Label
    args: JsonObject
    workspace: _Label | None = None
    access: Access
    """The level that Mind's gate passed. The Hand refuses a call that needs more."""
    turn: Id | None = None
    asked_by: _Label | None = None
    approved_by: _Label | None = None
    """The Face that approved it, typed it or made its rule; on Mind's word alone."""
    proofs: Annotated[tuple[Proof, ...], Field(max_length=4)] = ()
    """A signed approval of this run, or grants. The Hand stores a grant when it first sees it."""
    enclosure: Enclosure | None = None
    pack: PackContext | None = None


class ChangedFile(Record):
    path: Annotated[str, StringConstraints(max_length=4096)]
    change: Literal["added", "modified", "deleted"]
    before: _Label | None = None
    after: _Label | None = None
    """Stand for the file's content and mode, where known. Equal values mean equal files."""
    diff: _Text = ""
    """As git writes one, header included, and masked. Empty if it did not fit the run's quota."""
    uncertain: bool = False
    """Another run was changing the workspace at the same time."""
    warning: Annotated[str, StringConstraints(max_length=500)] = ""
    """Why a person should look at this change, such as that it is a git hook; or that it cannot be undone."""


class Image(Record):
    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    data: Annotated[str, StringConstraints(max_length=5 * 1024 * 1024, pattern=r"^[A-Za-z0-9+/]+={0,2}$")]
    """In base64."""


class PackResult(Record):
    """What a pack's program wrote to $HALFPI_RESULT. Its `text`, `images` and `failed` are in the outcome itself."""

    data: JsonValue = Field(default=None, repr=False)
    """For later steps, and not for the model."""
    done: bool = False
    """The pack run ends with this outcome's output: completed if the call succeeded, and otherwise failed."""
    notify: bool | None = None


class Outcome(Record):
    """How a run ended."""

    status: RunStatus
    output: _Text = ""
    """What the tool itself produced, already cut to size."""
    remark: _Text = ""
    """Our own sentences about it: the cause of a failure, what was cut, what to do next."""
    images: Annotated[tuple[Image, ...], Field(max_length=2)] = ()
    data: Annotated[str, StringConstraints(max_length=4 * 1024 * 1024)] = Field(default="", repr=False)
    """In base64: the bulk of an answer that Mind waits for. No journal keeps it, so a repeated report has none."""
    exit_code: Annotated[int, Field(ge=-(2**31), lt=2**31)] | None = None
    changed: Annotated[tuple[ChangedFile, ...], Field(max_length=10_000)] = ()
    folders: Annotated[tuple[ChangedFile, ...], Field(max_length=1_000)] = ()
    """Those that it made, removed or gave another mode. Their paths end in `/`, and they have no diff."""
    uncovered: Annotated[tuple[Annotated[str, StringConstraints(max_length=500)], ...], Field(max_length=20)] = ()
    """What the run may have changed that `changed` and undo do not cover, as sentences."""
    pack: PackResult | None = None

    @field_validator("status")
    @classmethod
    def _is_an_end(cls, status: RunStatus) -> RunStatus:
        if not status.ended:
            raise ValueError("an outcome needs an end state")
        return status


class Dispatch(Message):
    """Mind asks for a run. It may always be sent again: the Hand answers a repeat from its journal."""

    type: Literal["dispatch"] = "dispatch"
    run: Id
    journal: Id
    """The journal that Mind committed to. A Hand with any other reports `lost` and executes nothing."""
    call: Call
    started: bool = False
    """Mind has heard that it started, so a journal without it has been rolled back."""


class Halt(Message):
    """Mind asks for a run to be cancelled. An unknown id leaves a tombstone."""

    type: Literal["halt"] = "halt"
    run: Id
    journal: Id
    started: bool = False


class Started(Message):
    """A command is running. Sent when it starts, and again on each new link."""

    type: Literal["started"] = "started"
    run: Id


class Queued(Message):
    """A delegation waits for others in its workspace. Sent when that changes, and again on each new link."""

    type: Literal["queued"] = "queued"
    run: Id
    behind: Id
    """The run at the head of the queue."""
    ahead: Annotated[int, Field(ge=1, lt=2**31)]


class Output(Message):
    """Live output, which may be dropped. `offset` counts bytes of the run's log."""

    type: Literal["output"] = "output"
    run: Id
    offset: _Offset
    text: _Text


class Report(Message):
    """A run's end. Sent on each new link until it is acknowledged."""

    type: Literal["report"] = "report"
    run: Id
    outcome: Outcome


class Ack(Message):
    """Mind has committed a report."""

    type: Literal["ack"] = "ack"
    run: Id


class LogPage(Record):
    """A stretch of a command's output. `offset` is past the one asked for when a quota removed what lay between."""

    offset: _Offset
    next: _Offset
    size: _Offset
    """All that the command has written so far, in bytes."""
    text: _Text
    ended: bool


class FetchLog(Message):
    """Mind asks for a page of a command's output."""

    type: Literal["fetch_log"] = "fetch_log"
    query: int
    run: Id
    offset: int = 0
    """A negative offset counts from the end."""
    wait_s: Annotated[float, Field(ge=0, le=60)] = 0
    """How long to wait for output when there is none past `offset` and the command still runs."""


class FetchedLog(Message):
    type: Literal["fetched_log"] = "fetched_log"
    query: int
    page: LogPage | None = None
    error: _Text | None = None
