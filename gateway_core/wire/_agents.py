"""Delegations: what a coding agent on a Hand does, and the answers to what it asks."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core.wire._base import Id, JsonObject, Message, Record
from gateway_core.wire._hand import Proof
from gateway_core.wire._usage import Usage
from gateway_core.wire._words import Access, RunStatus

_Label = Annotated[str, StringConstraints(max_length=200)]
_Text = Annotated[str, StringConstraints(max_length=256 * 1024)]
_Reply = Annotated[str, StringConstraints(max_length=2000)]
_Cursor = Annotated[int, Field(ge=0, lt=2**62)]


class AgentNote(Record):
    """One thing that an agent said or did, on its own word. Ignore a `kind` that you don't know.

    | kind | fields | |
    |---|---|---|
    | `thread` | `text` | the id by which its conversation can be resumed |
    | `text` | `text` | a whole message to the user |
    | `call` | `step`, `tool`, `args`, `access`, `asks` | it begins a step; with `asks`, it waits for an answer first |
    | `answered` | `step` | the answer has reached it |
    | `result` | `step`, `status`, `text`, `exit_code` | the step's end and output; a step may never get one |
    | `usage` | `model`, `usage`, `cost_usd` | totals of this delegation so far |
    """

    kind: _Label
    step: Id | None = None
    tool: _Label | None = None
    """`exec_command` (`command`), `read_file` (`path`), `write_file` (`path`, `content`), `edit_file` (`path`, `old`,
    `new`), `patch` (`path`, `diff`) or `ask_user` (`questions`); else the agent's own name for it, with any `args`."""
    args: JsonObject | None = None
    access: Access | None = None
    asks: bool = False
    text: _Text = ""
    status: RunStatus | None = None
    exit_code: Annotated[int, Field(ge=-(2**31), lt=2**31)] | None = None
    model: _Label | None = None
    usage: Usage | None = None
    cost_usd: Annotated[float, Field(ge=0)] | None = None


class Question(Record):
    """One of the `questions` of an `ask_user` step. Any text is a valid answer."""

    text: _Reply
    choices: Annotated[tuple[_Reply, ...], Field(max_length=20)] = ()
    multiple: bool = False


class FetchNotes(Message):
    """Mind asks for a delegation's notes past a cursor. Asking again gives the same notes."""

    type: Literal["fetch_notes"] = "fetch_notes"
    query: int
    run: Id
    after: _Cursor = 0
    wait_s: Annotated[float, Field(ge=0, le=60)] = 0


class FetchedNotes(Message):
    type: Literal["fetched_notes"] = "fetched_notes"
    query: int
    notes: Annotated[tuple[AgentNote, ...], Field(max_length=200)] = ()
    next: _Cursor = 0
    ended: bool = False
    """The run has ended, and no note lies past `next`."""


class AgentAnswer(Message):
    """The answer to a step that asks. Mind sends it on each link until it reads `answered`; the first one counts."""

    type: Literal["agent_answer"] = "agent_answer"
    run: Id
    """The delegation."""
    step: Id
    allow: bool
    reason: _Reply = ""
    answers: Annotated[tuple[_Reply, ...], Field(max_length=20)] = ()
    """One for each question of an `ask_user` step."""
    approved_by: _Label | None = None
    proofs: Annotated[tuple[Proof, ...], Field(max_length=4)] = ()
