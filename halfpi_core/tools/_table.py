"""The device tools as the model sees them. Every word of a description is paid for in every request."""

from typing import Any

from gateway_core.wire import Access, Outcome
from halfpi_core._runtime import Tool
from halfpi_core.tools._briefing import BriefingArguments, briefing
from halfpi_core.tools._command import ExecArguments
from halfpi_core.tools._delegation import DELEGATE_TOOL, DelegateArguments
from halfpi_core.tools._device import Device
from halfpi_core.tools._documents import ListDocumentsArguments, ReadDocumentArguments, list_documents, read_document
from halfpi_core.tools._edit import EditArguments, edit_file
from halfpi_core.tools._folder import FolderArguments, list_folder
from halfpi_core.tools._grep import GrepArguments, grep
from halfpi_core.tools._list import ListArguments, list_files
from halfpi_core.tools._memory_file import MEMORY_TOOL, MemoryFileArguments, write_memory
from halfpi_core.tools._pack_reads import FILES_TOOL, NEEDS_TOOL, FilesArguments, NeedsArguments
from halfpi_core.tools._pack_tool import PACK_TOOL, PackToolArguments
from halfpi_core.tools._read import ReadArguments, read_file
from halfpi_core.tools._transfer import RECEIVE_TOOL, SEND_TOOL, ReceiveArguments, SendArguments
from halfpi_core.tools._undo import UndoArguments
from halfpi_core.tools._write import WriteArguments, write_file


async def _exec_command(args: ExecArguments, device: Device) -> Outcome:
    return await device.command(args)


async def _delegate(args: DelegateArguments, device: Device) -> Outcome:
    return await device.delegate(args)


async def _pack_tool(args: PackToolArguments, device: Device) -> Outcome:
    return await device.pack_tool(args)


async def _pack_needs(args: NeedsArguments, device: Device) -> Outcome:
    return await device.pack_needs(args)


async def _pack_files(args: FilesArguments, device: Device) -> Outcome:
    return await device.pack_files(args)


async def _undo(args: UndoArguments, device: Device) -> Outcome:
    return await device.undo(args)


async def _send(args: SendArguments, device: Device) -> Outcome:
    return await device.send(args)


async def _receive(args: ReceiveArguments, device: Device) -> Outcome:
    return await device.receive(args)


PEOPLES_TOOLS: tuple[Tool[Any, Device], ...] = (
    Tool("undo", "Take back what earlier runs changed.", UndoArguments, lambda _: Access.WRITE, _undo),
    Tool(SEND_TOOL, "Be the source of a copy.", SendArguments, lambda _: Access.READ, _send),
    Tool(RECEIVE_TOOL, "Be the destination of a copy.", ReceiveArguments, lambda _: Access.WRITE, _receive),
    Tool("list_folder", "Name what is in one folder.", FolderArguments, lambda _: Access.READ, list_folder),
    Tool(
        "list_documents", "Find the documents at a path.", ListDocumentsArguments, lambda _: Access.READ, list_documents
    ),
    Tool("read_document", "Give a document's bytes.", ReadDocumentArguments, lambda _: Access.READ, read_document),
    Tool("briefing", "Read AGENTS.md and list the skills.", BriefingArguments, lambda _: Access.READ, briefing),
    Tool(MEMORY_TOOL, "Keep a project's Memory Pack.", MemoryFileArguments, lambda _: Access.WRITE, write_memory),
    Tool(
        DELEGATE_TOOL, "Run a coding agent.", DelegateArguments, lambda _: Access.NETWORK, _delegate, runs_programs=True
    ),
    Tool(PACK_TOOL, "Run a pack's tool.", PackToolArguments, lambda args: args.access, _pack_tool, runs_programs=True),
    Tool(NEEDS_TOOL, "Say what packs lack here.", NeedsArguments, lambda _: Access.READ, _pack_needs),
    Tool(FILES_TOOL, "Give the files that a pack's run made.", FilesArguments, lambda _: Access.READ, _pack_files),
)
"""Those that the model cannot call: a person does, or Mind on their behalf."""

DEVICE_TOOLS: tuple[Tool[Any, Device], ...] = (
    Tool(
        "read_file",
        "Read a text file or image. path is relative to the workspace; offset (from 1) and limit count lines.",
        ReadArguments,
        lambda _: Access.READ,
        read_file,
    ),
    Tool(
        "write_file",
        "Create or replace a file. path is relative to the workspace.",
        WriteArguments,
        lambda _: Access.WRITE,
        write_file,
    ),
    Tool(
        "edit_file",
        "Replace old, which must match exactly once, with new. path is relative to the workspace.",
        EditArguments,
        lambda _: Access.WRITE,
        edit_file,
    ),
    Tool(
        "list_files",
        "List files under path (relative to the workspace). pattern is a glob.",
        ListArguments,
        lambda _: Access.READ,
        list_files,
    ),
    Tool(
        "grep",
        "Search files under path (relative to the workspace) for a regex.",
        GrepArguments,
        lambda _: Access.READ,
        grep,
    ),
    Tool(
        "exec_command",
        "Run a bash command in the workspace. access: the least it needs. timeout: seconds.",
        ExecArguments,
        lambda args: args.access,
        _exec_command,
        runs_programs=True,
    ),
)
