"""A pack that the model drafts. What the person is shown of it is worked out here, and is all that gets installed."""

from itertools import islice
from typing import Annotated, Literal

import tomlkit
from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from gateway_core.wire import Access, InstallPack, JsonObject, Outcome, Report, Role, RunStatus
from halfpi_core import Arguments
from halfpi_core.packs import (
    CAPABILITIES,
    Bundle,
    PackError,
    Parameter,
    ParameterType,
    Rights,
    firings,
    local_zone,
    pack_name,
    schedule_event,
    zone_named,
)
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.errors import Conflict, Forbidden, Invalid
from halfpi_mind.faces.requests import Asker
from halfpi_mind.hands import worktrees
from halfpi_mind.hands.place import Place
from halfpi_mind.packs import lifecycle, records, status
from halfpi_mind.packs.chat import limits
from halfpi_mind.packs.proposals import Proposal, propose
from halfpi_mind.runs import reports
from halfpi_mind.store.transaction import Reader, instant
from halfpi_mind.turns.records import Turn

DRAFT_PACK = "draft_pack"
DESCRIPTION = "Draft a pack: a task that repeats on a schedule. The user confirms it."
_COMMON = ("file.read", "file.write", "shell.exec", "web.fetch", "web.search")


def _listed(*, split: bool) -> BeforeValidator:
    """Models often give a list's only item, or its JSON as text."""
    return BeforeValidator(
        lambda value: (
            Parameter(name="_", type=ParameterType.LIST, split=split).read(value)
            if isinstance(value, str) and value
            else value or []
        )
    )


class Draft(Arguments):
    name: str
    prompt: Annotated[str, Field(pattern=r"\S", max_length=limits.DRAFT_PROMPT_CHARS, description="What one run does")]
    cron: Annotated[str, Field(description="In the user's time, like 0 8 * * 1-5")]
    requires: Annotated[
        list[str], Field(json_schema_extra={"items": {"type": "string", "enum": [*_COMMON]}}), _listed(split=True)
    ]
    hand: str | None = None
    workspace: str | None = None
    commands: Annotated[
        tuple[str, ...],
        Field(max_length=limits.DRAFT_COMMANDS, description="Exact ones to run unasked, at `access`"),
        _listed(split=False),
    ] = ()
    access: Literal["read", "write", "network", "host"] = "read"
    mode: Literal["normal", "auto"] = "normal"
    timezone: str | None = None

    # Mind fills these in, whatever the model gave.
    rights: SkipJsonSchema[str] = ""
    next: SkipJsonSchema[str] = ""
    level: SkipJsonSchema[Access] = Access.READ
    shown: SkipJsonSchema[str] = ""


def completed(desk: Desk, turn: Turn, draft: Draft, place: Place) -> Draft:
    """With its place, zone, rights and firings. Raises a `Refusal` or `PackError`."""
    requires = list(dict.fromkeys([*draft.requires, *["shell.exec"] * bool(draft.commands)]))
    if unknown := [name for name in requires if name not in CAPABILITIES]:
        raise Invalid(f"There is no capability {unknown[0][:80]!r}. There are: {', '.join(CAPABILITIES)}.")
    update: JsonObject = {
        "name": pack_name(draft.name),
        "requires": [*requires],
        "timezone": _zone(draft.timezone, turn.timezone),
    }
    if draft.hand or draft.workspace or any(name.startswith(("file.", "shell.", "agent.")) for name in requires):
        place = Place(place.hand, worktrees.parent_of(place.workspace), place.unknown)
        hand, workspace = place.choose(desk.tx, draft.hand, draft.workspace).resolve(desk.tx)
        update |= {"hand": hand.name, "workspace": workspace}
    draft = draft.model_copy(update=update)
    proposal = _proposal(desk.tx, draft)
    coming = islice(firings(proposal.manifest, "UTC", instant(desk.now)), limits.FIRINGS_SHOWN)
    return draft.model_copy(
        update={
            "rights": "\n".join(proposal.review.rights),
            "next": "; ".join(f"{moment:%a %Y-%m-%d %H:%M}" for moment in coming),
            "level": Rights.of(proposal.manifest).access,
            "shown": proposal.review.shown,
        }
    )


def install(desk: Desk, run_id: str, draft: Draft) -> Outcome:
    """On the authority of the Face that approved the run, which ends in the same commit. Raises as `completed`."""
    run = desk.run(run_id)
    if run.state.ended:
        return Outcome(status=RunStatus.CANCELLED)
    person = desk.device(run.approved_by) if run.approved_by else None
    if person is None or person.role is not Role.OPERATOR or person.revoked_at is not None:
        raise Forbidden("No operator has confirmed it.")
    (proposal := _proposal(desk.tx, draft)).check_shown(draft.shown)
    asker = Asker(person.id, person.name, person.role, InstallPack(shown=draft.shown), None)
    pack = lifecycle.install(desk.tx, proposal, asker, "", draft.timezone)
    name, lacks = pack.name, [f"{each.cause} {each.fix}" for each in status.setup_problems(desk.tx, pack)]
    first = next(firings(proposal.manifest, "UTC", instant(desk.now)))
    text = (
        f"The user confirmed it, and the pack {name} is installed. It first runs on {first:%A %Y-%m-%d at %H:%M}"
        f" ({draft.timezone}). `halfpi pack show {name}` shows it, and `halfpi pack pause {name}` stops it."
    )
    outcome = Outcome(status=RunStatus.SUCCEEDED, output=text, remark=" ".join(lacks))
    reports.ended(desk, Report(run=run.id, outcome=outcome))
    return outcome


def _zone(named: str | None, askers: str | None) -> str:
    """A Face may have a zone that Mind does not know; the one that is used is shown."""
    try:
        return zone_named(named or askers or local_zone()).key
    except PackError:
        if named:
            raise
        return local_zone()


def _proposal(reader: Reader, draft: Draft) -> Proposal:
    bundle = Bundle.of({"HAND.toml": _manifest_text(draft).encode()}, "the draft")
    if records.named(reader, bundle.manifest.name):
        raise Conflict(f"There is a pack named {bundle.manifest.name} already, and a draft never replaces one.")
    return propose(reader, None, bundle, {})


def _manifest_text(draft: Draft) -> str:
    event = schedule_event(draft.cron)
    table = {
        "name": draft.name,
        "version": "1",
        "description": " ".join(draft.prompt.split())[:200],
        "prompt": draft.prompt,
        "device": draft.hand,
        "workspace": draft.workspace,
        "mode": draft.mode,
        "commands": [{"command": command, "access": draft.access} for command in draft.commands],
        "permissions": {"requires": draft.requires},
        "notify": {"result": True},
        "triggers": {"timezone": draft.timezone, "events": [{"type": event.type.value, "pattern": event.pattern}]},
    }
    return tomlkit.dumps({"hand": {key: value for key, value in table.items() if value}})
