"""Which commit failed. A delivery gives a commit id and a label, and nothing that is run or fetched from."""

import json
import re
from dataclasses import dataclass
from typing import Any

from halfpi_core.packkit import Call, Failure

from . import limits


@dataclass(frozen=True)
class Build:
    revision: str
    branch: str = ""
    exact: bool = False
    """`revision` is a commit's id or the start of one, and never a name."""
    from_fork: bool = False


def build_of(call: Call) -> Build:
    if call.trigger.get("kind") != "webhook":
        return Build(str(call.inputs.get("commit") or "HEAD").strip())
    try:
        body = json.loads(call.trigger.get("data") or "")
    except (ValueError, RecursionError):
        body = None
    if run := _at(body, "workflow_run"):
        source, home = _at(run, "head_repository", "id"), _at(body, "repository", "id")
        sha, branch, foreign = _at(run, "head_sha"), _at(run, "head_branch"), source is None or source != home
    else:
        sha, branch, foreign = _at(body, "sha"), _at(body, "branch"), False
    if not isinstance(sha, str) or not re.fullmatch(r"[0-9a-fA-F]{7,64}", sha):
        advice = 'Send GitHub\'s workflow_run event, or {"sha": "COMMIT ID", "branch": "NAME"}.'
        raise Failure("The delivery has no commit id of 7 to 64 hexadecimal digits.", advice, done=True)
    label = re.sub(r"[^\w./+-]", "_", branch)[: limits.LABEL_CHARS] if isinstance(branch, str) else ""
    return Build(sha.lower(), label, exact=True, from_fork=foreign)


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
