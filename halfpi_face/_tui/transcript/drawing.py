"""Each kind of entry, as rows."""

from collections.abc import Sequence

from rich.text import Text

from gateway_core.wire import Card, FileDiff, MemoryInfo, MemoryStatus
from halfpi_core import counted
from halfpi_face._terminal.calls import exact
from halfpi_face._terminal.cards import evidence
from halfpi_face._terminal.records import outcome, place
from halfpi_face._transcript import wording
from halfpi_face._transcript.entries import Call, Entry, Notice, Reply, Request, Result, Summary
from halfpi_face._tui import text as t
from halfpi_face._tui.limits import CARD_DIFF_LINES, ENDED_ROWS, LIVE_ROWS, REQUEST_ROWS, TYPED_ROWS
from halfpi_face._tui.text import ACCENT, BAD, DIM, GOOD, WARN, hang, label
from halfpi_face._tui.transcript.markdown import markdown

_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": ACCENT}
_BAR = label("  │ ", DIM)
"""Output stands behind this, so that it cannot pass for a row of ours."""


def foldable(entry: Entry) -> bool:
    if isinstance(entry, Result):
        return bool(entry.card and entry.card.changed_files)
    if isinstance(entry, Request):
        text = entry.event.text or ""
        return text.count("\n") >= REQUEST_ROWS or len(text) > REQUEST_ROWS * 80
    return isinstance(entry, Call | Summary)


def draw(entry: Entry, width: int, *, unfolded: bool, me: str) -> list[Text]:
    """`me` is this Face's name: what it did itself needs no signature."""
    match entry:
        case Request():
            return _request(entry, width, unfolded, me)
        case Reply():
            return hang(markdown(entry.text, width - 2), "● ")
        case Call(created=created) if created.parent:
            return hang(_call(entry, width - 2, unfolded, me), "  ")
        case Call():
            return _call(entry, width, unfolded, me)
        case Result():
            return _result(entry, width, unfolded)
        case Summary():
            head = label(f"{'▾' if unfolded else '▸'} The history up to here was summarised for the model", DIM)
            return [head, *(hang(markdown(entry.text, width - 4), _BAR, _BAR) if unfolded else ())]
        case Notice():
            style = BAD if entry.bad else DIM
            return hang(t.prose(entry.text, width - 2, style), label("✗ " if entry.bad else "· ", style))
    return []


def patch(diffs: Sequence[FileDiff]) -> list[Text]:
    """Each file under its name, with everything invisible spelled out."""
    rows = []
    for file in diffs:
        where = label(f"  {file.change} on {place(file.hand, file.workspace)}", DIM)
        rows += [Text(), label(exact(file.path), "bold") + where]
        missing = "(This diff has expired.)" if file.expired else "(No diff of it was kept.)"
        body = file.diff.removesuffix("\n").split("\n") if file.diff else [missing]
        hunks = next((index for index, row in enumerate(body) if row.startswith("@@")), 0)
        head = [row for row in body[:hunks] if row.startswith(("old mode", "new mode"))]
        rows += [label(exact(row).expandtabs(4), _DIFF_STYLES.get(row[:1], "")) for row in (*head, *body[hunks:])]
    return rows[1:]


def _request(request: Request, width: int, unfolded: bool, me: str) -> list[Text]:
    event = request.event
    whole = event.text or ""
    shown = whole if unfolded or not foldable(request) else whole[: REQUEST_ROWS * 80]
    rows = t.prose(shown, width - 2, "bold")
    if foldable(request) and not unfolded:
        rows = [*rows[: REQUEST_ROWS - 1], label(f"▸ {counted(len(whole), 'character')} in all", DIM)]
    remarks = t.dotted(
        label(f"from {event.by}" if event.by not in (None, me) else "", DIM),
        label(f"with {counted(event.images, 'image')}" if event.images else "", DIM),
    )
    return hang([*rows, remarks] if remarks else rows, label("❯ ", f"bold {ACCENT}"))


def _call(call: Call, width: int, unfolded: bool, me: str) -> list[Text]:
    created, ended = call.created, call.ended
    state, style = _state(call)
    name = Text.assemble(("▾ " if unfolded else "▸ ", style), label(wording.verb(created.tool), "bold"), " ")
    right = t.dotted(label("" if created.parent else created.hand or "Mind", DIM), label(state, style))
    head = name + label(created.subject)
    rows, body = [t.spread(head, right, width)], []
    if unfolded and head.cell_len + right.cell_len + 2 > width:
        body += t.chop(label(created.subject), width - 4)
    body += _output(call, width - 4, unfolded)
    if ended and ended.remark and (unfolded or call.status != "succeeded" or created.tool == "undo"):
        body += t.prose(ended.remark, width - 4, DIM if call.status == "succeeded" else style)
    if call.waiting and call.waiting.remark:
        body += t.prose(call.waiting.remark, width - 4, WARN)
    decision = call.decision
    decided = f"{decision.status} by {decision.by}" if decision and decision.by else ""
    if unfolded:
        body += t.wrap(t.dotted(*(label(part, DIM) for part in (created.access, decided, created.run))), width - 4)
    elif decision and decided and decision.by != me:
        body.append(label(decided, DIM))
    return rows + hang(body, _BAR, _BAR)


def _state(call: Call) -> tuple[str, str]:
    if call.ended is None:
        words = "its Hand is offline" if call.waiting and not call.waiting.remark else call.status.replace("_", " ")
        return words, ACCENT if call.status == "running" and not call.waiting else WARN
    if call.status != "succeeded":
        return f"✗ {outcome(call.ended)}", WARN if call.status == "cancelled" else BAD
    seconds = (call.ended.at - call.started.at).total_seconds() if call.started else 0
    return f"✓ {wording.duration(seconds)}" if seconds >= 1 else "✓", GOOD


def _output(call: Call, width: int, unfolded: bool) -> list[Text]:
    output = call.output.rstrip()
    if not output or not (unfolded or call.created.tool in ("exec_command", "pack_tool")):
        return []
    if unfolded:
        return [row for line in t.lines(output) for row in t.chop(line, width)]
    room = TYPED_ROWS if call.typed else ENDED_ROWS if call.ended else LIVE_ROWS
    every = output.split("\n")
    shown = every if len(every) <= room + 1 else every[-room:]
    more = [label("…", DIM)] if len(shown) < len(every) else []
    if call.typed:
        return more + [row for line in t.lines("\n".join(shown)) for row in t.chop(line, width)]
    return more + [t.fit(line, width) for line in t.lines("\n".join(shown), DIM)]


def _result(result: Result, width: int, unfolded: bool) -> list[Text]:
    event, card, rows = result.event, result.card, []
    if event.status == "cancelled":
        rows.append(label("■ Cancelled", WARN))
    elif event.status == "failed" and not result.explained:
        rows += hang(t.prose(event.error or "The turn failed.", width - 2, BAD), label("✗ ", BAD))
    if card is None:
        return rows
    rows += [row for memory in card.proposals for row in _proposal(memory, width)]
    facts = [row for line in evidence(card) for row in t.wrap(t.from_line(line), width - 4)]
    if card.given:
        facts += t.wrap(t.dotted(label(f"Given {wording.given(card.given)}", DIM), label("/given", DIM)), width - 4)
    if not card.changed_files:
        return rows + hang([*facts, *filter(None, [_spent(card)])], "  ")
    if unfolded and result.diffs:
        changes = patch(result.diffs)
        facts += [Text(), *(row for line in changes[:CARD_DIFF_LINES] for row in t.chop(line, width - 4))]
        if len(changes) > CARD_DIFF_LINES:
            facts.append(label("… /diff shows the rest", WARN))
    title = f"{'Restored' if card.undoes else 'Changed'} {counted(len(card.changed_files), 'file')}"
    head = Text.assemble(("▾ " if unfolded else "▸ ", ACCENT), (title, "bold"))
    actions = t.keys(("/diff", "shows it"), ("/undo", "takes it back"))
    body = [*facts, *filter(None, [_spent(card)])]
    return [*rows, t.spread(head, actions, width), *hang(body, _BAR, _BAR)]


def _proposal(memory: MemoryInfo, width: int) -> list[Text]:
    waits = memory.status is MemoryStatus.PROPOSED
    style = WARN if waits else GOOD if memory.status is MemoryStatus.CONFIRMED else DIM
    head = label(f"◆ {memory.status.capitalize()} memory", style) + label(f"  {memory.project or 'personal'}", DIM)
    body = t.prose(memory.text, width - 4, "" if waits else DIM) if memory.text else []
    return [t.spread(head, t.keys(("/review", "to decide")) if waits else Text(), width), *hang(body, _BAR, _BAR)]


def _spent(card: Card) -> Text:
    if not card.model:
        return Text()
    used = card.usage
    spent = f"{wording.tokens(used.input_tokens)} in, {wording.tokens(used.output_tokens)} out"
    parts = (
        card.model,
        spent if used.input_tokens or used.output_tokens else "tokens unknown",
        wording.cost(card.cost_usd),
    )
    return label(" · ".join(parts), DIM)
