"""The documents of the conversation's project."""

import shlex

from rich.text import Text

from gateway_core.wire import DocumentInfo
from halfpi_core import HalfPiError, counted
from halfpi_face._documents import display, limits
from halfpi_face._documents.records import DocumentProgress, DocumentReport
from halfpi_face._tui import text as t
from halfpi_face._tui.commands.context import Context
from halfpi_face._tui.dialogs.base import Confirmation
from halfpi_face._tui.dialogs.pager import Pager
from halfpi_face._tui.dialogs.picker import Item, Picker

CHOICES = {"add": "files or folders: PATH or HAND:PATH", "sync": "re-read what has changed"}


async def docs(context: Context, words: str) -> None:
    def show(now: DocumentProgress) -> None:
        context.remark(f"Reading {now.done + 1} of {now.total}: {now.name}")

    project = context.room.info.project
    verb, _, rest = words.strip().partition(" ")
    if verb == "add":
        if not project:
            raise HalfPiError("Documents belong to a project.", "Choose one with /project.")
        await _tell(context, await context.face.add_documents(*_paths(rest), project=project, on_progress=show))
    elif verb == "sync" and not rest:
        await _tell(context, await context.face.sync_documents(project=project, on_progress=show))
    elif verb:
        raise HalfPiError("Use /docs, /docs add PATH or /docs sync.")
    else:
        await _browse(context, project)


async def _browse(context: Context, project: str | None) -> None:
    async def listed(words: str) -> list[Item]:
        return [
            _item(each) for each in await context.face.documents(project=project, search=words, limit=limits.LISTED)
        ]

    title, deeds = f"Documents of {project or 'all projects'}", {"enter": "read", "ctrl+x": "remove"}
    if not (picked := await context.show(Picker(title, listed, deeds, "None. /docs add PATH adds some."))):
        return
    page = await context.face.document(picked.value)
    document = page.document
    if picked.key == "enter":
        rows = [t.label(note, t.WARN) for note in (display.NOT_FACTS, display.staleness(document)) if note]
        for passage in page.passages:
            rows += [Text(), t.label(str(passage.place), t.ACCENT), *t.lines(passage.text)]
        if len(page.passages) < document.passages:
            rows.append(t.label(f"… `halfpi docs show {document.id}` prints the rest", t.WARN))
        await context.show(Pager(document.name, rows))
    elif await context.show(Confirmation(f"Erase {document.name}?", [t.label("The file stays where it is.")], "erase")):
        await context.face.remove_documents(document.id)
        context.remark("Removed.")


def _item(document: DocumentInfo) -> Item:
    state = t.label("not re-read", t.WARN) if document.problem else t.label(document.format, t.DIM)
    detail = f"{document.project} · {document.device or 'upload'} · {counted(document.passages, 'passage')}"
    return Item(document.id, t.label(document.name), state, t.label(detail, t.DIM))


def _paths(words: str) -> list[str]:
    try:
        paths = [path.removeprefix("@") for path in shlex.split(words)]
    except ValueError:
        raise HalfPiError(
            "A quotation mark is not closed.", "Put a name with an apostrophe in double quotes."
        ) from None
    if not paths:
        raise HalfPiError("/docs add needs more: /docs add PATH")
    return paths


async def _tell(context: Context, done: DocumentReport) -> None:
    context.remark(display.summary(done))
    if skipped := [t.label(display.skip_notice(file)) for file in done.files if file.status == "skipped"]:
        await context.show(Pager("Skipped files", [t.label(display.summary(done), "bold"), *skipped]))
