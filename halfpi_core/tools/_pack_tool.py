"""A call of one of a pack's own tools. It names no command: the Hand reads that from the pack's manifest."""

from typing import Annotated

from pydantic import Field

from gateway_core.wire import Access, Call, Digest, JsonObject
from halfpi_core import _limits as limits
from halfpi_core._runtime import Arguments

PACK_TOOL = "pack_tool"
PACK_PROGRAMS = (PACK_TOOL, "exec_command")


class PackToolArguments(Arguments):
    pack: Annotated[str, Field(max_length=200)]
    digest: Digest
    tool: Annotated[str, Field(max_length=200)]
    args: JsonObject = Field(default_factory=dict)
    access: Access
    timeout: Annotated[float, Field(gt=0, le=limits.MAX_TIMEOUT_S)]
    approval: bool = False
    """These three repeat the manifest, for those who decide on the call."""
    background: bool = False

    @property
    def timeout_s(self) -> float:
        return self.timeout


def is_pack_program(call: Call) -> bool:
    """Whether the call gets a pack's folders, settings and secrets."""
    return call.pack is not None and call.tool in PACK_PROGRAMS
