"""Calls of a pack's own tools."""

from dataclasses import replace

from halfpi_core import Admission
from halfpi_core.packs import PackError, check_arguments
from halfpi_core.tools import PACK_TOOL, PackToolArguments
from halfpi_mind.errors import Invalid, NotFound
from halfpi_mind.packs.records import PackRun
from halfpi_mind.runs import intake
from halfpi_mind.runs.gate import Gate
from halfpi_mind.runs.intake import Intent
from halfpi_mind.store.transaction import Reader


def intent_for(reader: Reader, pack_run: PackRun, asked: Intent, *, background: bool = False) -> Intent:
    """The call to `pack_tool` that stands for one of a tool by its own name. Raises a `Refusal`."""
    manifest = pack_run.manifest(reader)
    if (tool := manifest.tool(asked.tool)) is None:
        raise NotFound(f"The pack {manifest.name} has no tool named {asked.tool[:80]!r}.")
    try:
        args = check_arguments(tool, asked.args)
    except PackError as error:
        raise Invalid(f"Invalid arguments for {tool.name}. {error} {error.advice}".strip()) from None
    call = PackToolArguments(
        pack=manifest.name,
        digest=pack_run.digest,
        tool=tool.name,
        args=args,
        access=tool.access,
        timeout=tool.timeout,
        approval=tool.approval,
        background=background,
    )
    frozen = call.model_dump(mode="json", exclude_defaults=True)
    return replace(asked, tool=PACK_TOOL, args=frozen, own=False, subject=tool.name)


def admit(intent: Intent, gate: Gate) -> Admission:
    """For what `intent_for` gave. The gate knows the pack's rights from its turn."""
    return intake.admit_for_hand(intent, gate, intake.peoples_runtime)
