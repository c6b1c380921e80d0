"""Packs: the list, one pack with its runs, and the catalogue."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from rich.text import Text

from gateway_core.wire import Listing, PackDetail, PackInfo, PackRunInfo
from halfpi_core import HalfPiError
from halfpi_face._packs.metrics import metrics_of
from halfpi_face._terminal.pack_detail import detail_lines, when
from halfpi_face._terminal.pack_history import run_texts, stats_texts
from halfpi_face._tui import text as t
from halfpi_face._tui.commands.context import Context
from halfpi_face._tui.dialogs.consent import Consent
from halfpi_face._tui.dialogs.pager import Pager
from halfpi_face._tui.dialogs.picker import Item, Picker, among
from halfpi_face._tui.limits import LISTED_PACK_RUNS
from halfpi_face._tui.state.session import told

_CATALOGUE = "/catalogue"
"""No pack has this name."""
_COLOURS = {
    **dict.fromkeys(("idle", "completed"), t.GOOD),
    **dict.fromkeys(("running", "pending"), t.ACCENT),
    **dict.fromkeys(("needs_approval", "setup_needed", "unavailable"), t.WARN),
    **dict.fromkeys(("error", "failed"), t.BAD),
}


async def browse(context: Context, name: str) -> None:
    async def rows() -> list[Item]:
        more = Item(_CATALOGUE, t.label("Find more in the catalogue", t.ACCENT))
        return [*map(_pack_row, await context.face.packs()), more]

    if name.strip():
        await _visit(context, name.strip())
        return
    while chosen := await _choose(context, "Packs", rows):
        if not await (_shop(context, "") if chosen == _CATALOGUE else _visit(context, chosen)):
            return


async def catalogue(context: Context, words: str) -> None:
    await _shop(context, words.strip())


async def _shop(context: Context, words: str) -> bool:
    """As `_visit`."""
    from halfpi_face._packs.listed import source_for

    async def search(words: str) -> list[Item]:
        return [*map(_listing_row, await context.face.search_packs(words))]

    empty = "No pack matches. `halfpi pack catalogue add GIT_URL` adds a catalogue."
    while picked := await context.show(Picker("Catalogue", search, {"enter": "see its rights"}, empty, words)):
        source, _, name = picked.value.rpartition("/")
        if not source:  # bundled, so it is already in the list
            return await _visit(context, name)
        change = await context.face.review_pack(source=source_for(name, source))
        if await context.show(Consent(change.review, change.review.rights, "grant and install")):
            return await _visit(context, (await context.face.install_pack(change)).name)
    return True


async def _visit(context: Context, name: str) -> bool:
    """False if a run's turn has been opened, which the person now wants to see."""

    async def rows() -> list[Item]:
        runs = await context.face.pack_runs(name, limit=LISTED_PACK_RUNS)
        return [*_deeds(await context.face.pack(name)), *map(_run_row, runs)]

    name = (await context.face.pack(name)).name
    while deed := await _choose(context, name, rows):
        try:
            if run := await _do(context, await context.face.pack(name), deed):
                await context.session.open(run.conversation)
                return False
        except HalfPiError as error:
            await context.show(Pager(name, t.lines(told(error), t.BAD), prose=True))
    return True


async def _do(context: Context, pack: PackDetail, deed: str) -> PackRunInfo | None:
    """The run to open, if any."""
    from halfpi_face._tui.commands import pack_forms as forms

    face, configuring = context.face, {"schedule": forms.schedule, "settings": forms.settings, "place": forms.place}
    if deed == "run":
        return await forms.run(context, pack)
    if deed in configuring:
        await configuring[deed](context, pack)
    elif deed == "pause":
        await face.pause_pack(pack.name)
    elif deed == "enable":
        change = await face.review_pack(pack.name)
        if await context.show(Consent(change.review, change.review.rights, "grant and enable")):
            await face.enable_pack(change)
    elif deed == "show":
        facts = [t.label(line) for line in detail_lines(pack, await metrics_of(face, pack))]
        stats = await face.pack_stats(pack.name)
        rows = [*facts, Text(), *_lines(stats_texts(stats, len(stats.skips)))]
        await context.show(Pager(pack.name, rows, prose=True))
    else:
        return await _look_at(context, await face.pack_run(deed))
    return None


async def _look_at(context: Context, run: PackRunInfo) -> PackRunInfo | None:
    deeds = {"show": "Show its input, output and cost", "open": "Open its turn: calls, approvals, diff and undo"}
    deeds |= {"files": "List its files"} if run.status.ended else {"cancel": "Cancel it"}
    title = f"{run.pack}, {when(run.created_at)}"
    match await context.choose(title, [Item(deed, t.label(words)) for deed, words in deeds.items()]):
        case "open":
            return run
        case "show":
            await context.show(Pager(title, _lines(run_texts(await context.face.pack_run(run.id))), prose=True))
        case "cancel":
            await context.face.turn_of(run).cancel()
        case "files":
            found = await context.face.pack_files(run.id)
            how = f"`halfpi pack download {run.id}` saves them." if found.files else "No files are known."
            rows = [t.label(file.name) for file in found.files] + [t.label(n, t.DIM) for n in (*found.remarks, how)]
            await context.show(Pager(title, rows, prose=True))
    return None


async def _choose(context: Context, title: str, rows: Callable[[], Awaitable[list[Item]]]) -> str | None:
    async def search(words: str) -> Sequence[Item]:
        return await among(await rows())(words)

    picked = await context.show(Picker(title, search, {"enter": "choose"}, live=True))
    return picked.value if picked else None


def _deeds(pack: PackDetail) -> list[Item]:
    paused, manifest = pack.status == "paused", pack.manifest
    manual = isinstance(triggers := manifest["triggers"], dict) and triggers["manual"]
    next_run = f"next {when(pack.next_run_at)}" if pack.next_run_at else ""
    deeds = [
        Item("show", t.label("Details, rights and success rate"), _status(pack.status), _about(pack)),
        Item("enable", t.label("Enable")) if paused else Item("run", t.label("Run now")) if manual else None,
        Item("schedule", t.label("Schedule"), t.label(next_run, t.DIM)),
        Item("settings", t.label("Settings")) if manifest["config"] or manifest["settings"] else None,
        Item("place", t.label("Device, model and mode"), t.label(f"{pack.device or 'default'} · {pack.mode}", t.DIM)),
        None if paused else Item("pause", t.label("Pause")),
    ]
    return [deed for deed in deeds if deed]


def _pack_row(pack: PackInfo) -> Item:
    next_run = t.label(f"next {when(pack.next_run_at)}", t.DIM) if pack.next_run_at else None
    return Item(pack.name, t.label(pack.name), t.dotted(next_run, _status(pack.status)), _about(pack))


def _about(pack: PackInfo) -> Text:
    problem = next((each for each in pack.problems if each.status is pack.status), None)
    return t.label(f"{problem.cause} {problem.fix}", t.WARN) if problem else t.label(pack.description, t.DIM)


def _run_row(run: PackRunInfo) -> Item:
    return Item(run.id, t.label(f"{when(run.created_at)}  {run.trigger}"), _status(run.status))


def _listing_row(each: Listing) -> Item:
    held = (
        "" if not each.installed else "installed" if each.installed == each.digest else "another version is installed"
    )
    state = t.dotted(t.label(held, t.GOOD), t.label(each.version, t.DIM), t.label(each.catalogue or "bundled", t.DIM))
    return Item(f"{each.catalogue or ''}/{each.name}", t.label(each.name), state, t.label(each.description, t.DIM))


def _status(status: str) -> Text:
    return t.label(status.replace("_", " "), _COLOURS.get(status, t.DIM))


def _lines(texts: Iterable[str]) -> list[Text]:
    return [row for text in texts for row in t.lines(text)]
