"""What the journal keeps of a call."""

import hashlib
import json
from collections.abc import Callable

from pydantic import JsonValue

from gateway_core.wire import Call
from halfpi_core import FrozenCall
from halfpi_core.tools import DELEGATE_TOOL, PACK_TOOL
from halfpi_hand import limits
from halfpi_hand.journal.journal import Heading
from halfpi_hand.policy.model import Policy


def digest_of(call: Call) -> str:
    """Tells a repeat from another call under the same id, also for calls that are not valid."""
    bare = _without_memory(call)
    fields = bare.model_dump(mode="json", exclude_defaults=True, exclude={"asked_by", "approved_by", "proofs"})
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:32]


def heading_of(
    call: Call, frozen: FrozenCall | None, rules: Policy, mask: Callable[[str], str], signed_by: str | None = None
) -> Heading:
    call = _without_memory(call)
    named = ("pack", "tool") if call.tool == PACK_TOOL else ("command", "pattern", "path", "task")
    subject = " ".join(str(call.args[key]) for key in named if call.args.get(key))
    offered = rules.workspace(call.workspace)
    return Heading(
        digest=digest_of(call),
        tool=call.tool,
        workspace=offered.name if offered else call.workspace,
        access=frozen.access if frozen else call.access,
        subject=mask(subject[: limits.SUBJECT_CHARS + limits.TOKEN_BYTES])[: limits.SUBJECT_CHARS],
        spooled=bool(frozen and frozen.runs_programs),
        arguments=json.dumps({name[:80]: _brief(value, mask) for name, value in list(call.args.items())[:20]}),
        asked_by=call.asked_by,
        approved_by=call.approved_by,
        signed_by=signed_by,
    )


def _without_memory(call: Call) -> Call:
    """Memory may be forgotten, even between a call and its repeat, so the journal keeps nothing of it."""
    left_out = ("memory", "summary") if call.tool == DELEGATE_TOOL else ()
    args = {name: value for name, value in call.args.items() if name not in left_out}
    pack = call.pack and call.pack.model_copy(update={"given": {}, "secrets": ()})  # they are made at each sending
    return call.model_copy(update={"args": args, "enclosure": None, "pack": pack})


def _brief(value: JsonValue, mask: Callable[[str], str]) -> JsonValue:
    text = value if isinstance(value, str) else json.dumps(value)
    if len(text) <= limits.LOGGED_ARGUMENT_CHARS:
        return value if (masked := mask(text)) == text else masked
    start = mask(text[: limits.LOGGED_ARGUMENT_CHARS + limits.TOKEN_BYTES])[: limits.LOGGED_ARGUMENT_CHARS]
    return {"start": start, "characters": len(text), "sha256": hashlib.sha256(text.encode()).hexdigest()}
