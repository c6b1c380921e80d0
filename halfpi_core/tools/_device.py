"""What the tools need from the Hand that runs them."""

from typing import Protocol

from gateway_core.wire import Enclosure, Outcome, Record
from halfpi_core.tools._command import ExecArguments
from halfpi_core.tools._delegation import DelegateArguments
from halfpi_core.tools._pack_reads import FilesArguments, NeedsArguments
from halfpi_core.tools._pack_tool import PackToolArguments
from halfpi_core.tools._transfer import ReceiveArguments, SendArguments
from halfpi_core.tools._undo import UndoArguments
from halfpi_core.tools._workspace import Workspace


class FileChange(Record):
    """A file's SHA-256 before a change (None if it is new) and after it. `path` is relative, with links resolved."""

    path: str
    before: str | None
    after: str


class Device(Protocol):
    """One run's view of its Hand."""

    @property
    def run(self) -> str:
        """The run's id."""

    @property
    def workspace(self) -> Workspace: ...

    @property
    def enclosure(self) -> Enclosure | None:
        """What came with the call."""

    async def intend(self, change: FileChange) -> None:
        """Durably record a change that is staged and about to be made. If this raises, it is not made."""

    async def command(self, args: ExecArguments) -> Outcome:
        """Run a shell command to its end."""

    async def delegate(self, args: DelegateArguments) -> Outcome:
        """Have a coding agent work on a task, to its end."""

    async def pack_tool(self, args: PackToolArguments) -> Outcome:
        """Run one of a pack's own tools to its end."""

    async def pack_needs(self, args: NeedsArguments) -> Outcome:
        """Say which of those programs, modules and variables a command would find."""

    async def pack_files(self, args: FilesArguments) -> Outcome:
        """List a pack run's output folder, or give a piece of a file that the run made."""

    async def undo(self, args: UndoArguments) -> Outcome:
        """Take back what those runs changed in the workspace."""

    async def send(self, args: SendArguments) -> Outcome:
        """Give a copy's receiver what it asks for, until it has it all."""

    async def receive(self, args: ReceiveArguments) -> Outcome:
        """Fetch a copy, check it, and put it in place."""

    def mask(self, text: str) -> str:
        """The text with `MASK` in place of each secret. Called from worker threads."""
