"""What stands in for a part that has expired. Each is still of its sort, so every reader can go on reading it."""

import json

from pydantic import JsonValue

from gateway_core.wire import Outcome
from halfpi_mind.models.interface import Reply, ToolCall
from halfpi_mind.retention import limits
from halfpi_mind.retention.parts import Sort
from halfpi_mind.store.contents import Shown

OUTPUT = "[This output has expired.]"
IMAGES = "[The images that came with this have expired.]"
REST = "… [The rest has expired.]"


def stub(sort: Sort, shown: Shown, body: str | None) -> tuple[Shown, str | None]:
    match sort:
        case Sort.OUTPUT:
            return shown.model_copy(update={"output": OUTPUT}), _outcome(body or "")
        case Sort.VERIFICATION:
            return shown, _outcome(body or "")
        case Sort.DIFFS:
            return shown, "null"
        case Sort.ARGUMENTS:
            return shown, _arguments(body or "")
        case Sort.REPLY:
            reply = Reply.model_validate_json(body or "")
            shorter = reply.model_copy(update={"calls": tuple(map(_call, reply.calls)), "native": None})
            return shown, shorter.model_dump_json(exclude_defaults=True)
        case Sort.IMAGES:
            return shown.model_copy(update={"text": f"{shown.text or ''}\n{IMAGES}"}), None
        case Sort.PACK_REQUEST:
            return shown.model_copy(update={"text": _cut(shown.text or "")}), None
        case Sort.NOTE:
            return shown, f"{shown.text} {OUTPUT}"


def _outcome(body: str) -> str:
    was = Outcome.model_validate_json(body)
    remark = _cut(was.remark)
    kept = Outcome(status=was.status, exit_code=was.exit_code, output=OUTPUT, remark=remark, uncovered=was.uncovered)
    return kept.model_dump_json(exclude_defaults=True)


def _call(call: ToolCall) -> ToolCall:
    return call.model_copy(update={"arguments": _arguments(call.arguments)})


def _arguments(text: str) -> str:
    try:
        whole = json.loads(text)
        return text if (shorter := _shorter(whole)) == whole else json.dumps(shorter)
    except (ValueError, RecursionError):  # the model's, which ran nothing
        return _cut(text)


def _shorter(value: JsonValue) -> JsonValue:
    """A command stays whole: it is what the audit trail is read for."""
    if isinstance(value, dict):
        return {name: each if name == "command" else _shorter(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_shorter, value))
    return _cut(value) if isinstance(value, str) else value


def _cut(text: str) -> str:
    return text[: limits.KEPT_START_CHARS] + REST if len(text) > limits.LONGEST_ARGUMENT_CHARS else text
