"""The arguments of a delegation. The Hand has a coding agent carry it out."""

import hashlib
from base64 import b32encode
from typing import Annotated

from pydantic import Field

from halfpi_core import _limits as limits
from halfpi_core._runtime import Arguments

DELEGATE_TOOL = "delegate"


class DelegateArguments(Arguments):
    agent: Annotated[str, Field(min_length=1, max_length=64)]
    task: Annotated[str, Field(min_length=1, max_length=limits.TASK_CHARS)]
    context: Annotated[str, Field(max_length=limits.TASK_CHARS)] = ""
    """Standing instructions and background, given beside the agent's own system prompt."""
    memory: Annotated[str, Field(max_length=limits.TASK_CHARS)] = ""
    summary: Annotated[str, Field(max_length=limits.TASK_CHARS)] = ""
    """Of the conversation. It and `memory` go before the task, so they stay in the agent's thread."""
    thread: Annotated[str, Field(pattern=r"^\w[\w.:-]{0,199}$")] | None = None
    """The agent's id for the conversation to resume."""
    supervised: bool = False
    """Each edit and command waits for an approval."""
    push: bool = True
    """False makes `git push` fail for the agent."""
    timeout: Annotated[float, Field(gt=0, le=limits.MAX_TIMEOUT_S)] | None = None

    @property
    def timeout_s(self) -> float:
        return self.timeout or limits.DELEGATION_TIMEOUT_S


def step_run(delegation: str, step: str) -> str:
    """The run id of an agent's step. Mind and Hand both derive it, so a signature for one step fits no other."""
    digest = hashlib.sha256(f"{delegation} {step}".encode()).digest()
    return f"run_{b32encode(digest).decode().lower()[:14]}"
