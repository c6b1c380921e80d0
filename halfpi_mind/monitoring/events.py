"""Mind's log of what happens. It follows the audit trail, so it tells only what was committed, and holds no content."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from halfpi_mind.audit.chain import COLUMNS

log = logging.getLogger(__name__)

_FACTS = ("status", "exit_code", "refused_by", "access", "approval", "device", "pack", "pack_run", "trigger", "memory")
"""Ids and fixed words. Other facts can hold a path, a command or a reason in somebody's own words."""
_ROUTINE = ("turn.accepted", "run.created", "output.expired")


def log_entry(entry: Mapping[str, Any]) -> None:
    kind = entry["type"]
    went_well = kind == "run.ended" and '"status": "succeeded"' in entry["facts"]
    level = logging.DEBUG if went_well or kind in _ROUTINE else logging.INFO
    if log.isEnabledFor(level):
        facts = json.loads(entry["facts"])
        fields = {name: entry[name] for name in COLUMNS} | {name: facts.get(name) for name in _FACTS}
        fields |= {"event": kind, "audit_seq": entry["seq"], "label": facts.get("name")}
        log.log(level, "%s.", kind.replace(".", " ").replace("_", " ").capitalize(), extra=fields)
