"""The tools that every Hand offers. Mind uses their schemas, and a Hand runs them on a `Device`."""

from halfpi_core._limits import EXCERPT_BYTES
from halfpi_core.tools._command import ExecArguments, excerpt, is_host_command
from halfpi_core.tools._delegation import DELEGATE_TOOL, DelegateArguments, step_run
from halfpi_core.tools._device import Device, FileChange
from halfpi_core.tools._fence import Fence
from halfpi_core.tools._git import GIT_CONTROLS, common_git_folder, git_folder, linked_controls, read_start
from halfpi_core.tools._globs import Globs
from halfpi_core.tools._images import image_of
from halfpi_core.tools._masks import MASK, masked_slice
from halfpi_core.tools._memory_file import MEMORY_TOOL, is_memory_folder, memory_path
from halfpi_core.tools._names import fold, real, shown, unshown
from halfpi_core.tools._pack_reads import FILES_TOOL, NEEDS_TOOL, FilesArguments, NeedsArguments
from halfpi_core.tools._pack_tool import PACK_PROGRAMS, PACK_TOOL, PackToolArguments, is_pack_program
from halfpi_core.tools._raw import RAW_EXEC, RawExecArguments
from halfpi_core.tools._replace import is_staged, settle, staged_name
from halfpi_core.tools._served import server_of
from halfpi_core.tools._table import DEVICE_TOOLS, PEOPLES_TOOLS
from halfpi_core.tools._transfer import RECEIVE_TOOL, SEND_TOOL, ReceiveArguments, SendArguments
from halfpi_core.tools._undo import UndoArguments
from halfpi_core.tools._workspace import Place, Workspace, explained, locate, open_file, open_folder
from halfpi_core.tools._worktrees import WORKTREES, is_in_worktrees, origin_of

__all__ = [
    "DELEGATE_TOOL",
    "DEVICE_TOOLS",
    "EXCERPT_BYTES",
    "FILES_TOOL",
    "GIT_CONTROLS",
    "MASK",
    "MEMORY_TOOL",
    "NEEDS_TOOL",
    "PACK_PROGRAMS",
    "PACK_TOOL",
    "PEOPLES_TOOLS",
    "RAW_EXEC",
    "RECEIVE_TOOL",
    "SEND_TOOL",
    "WORKTREES",
    "DelegateArguments",
    "Device",
    "ExecArguments",
    "Fence",
    "FileChange",
    "FilesArguments",
    "Globs",
    "NeedsArguments",
    "PackToolArguments",
    "Place",
    "RawExecArguments",
    "ReceiveArguments",
    "SendArguments",
    "UndoArguments",
    "Workspace",
    "common_git_folder",
    "excerpt",
    "explained",
    "fold",
    "git_folder",
    "image_of",
    "is_host_command",
    "is_in_worktrees",
    "is_memory_folder",
    "is_pack_program",
    "is_staged",
    "linked_controls",
    "locate",
    "masked_slice",
    "memory_path",
    "open_file",
    "open_folder",
    "origin_of",
    "read_start",
    "real",
    "server_of",
    "settle",
    "shown",
    "staged_name",
    "step_run",
    "unshown",
]
