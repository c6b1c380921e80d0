"""The digest's lines. What needs a person comes first, since a notification holds only the start."""

import re
from collections.abc import Iterator
from datetime import datetime

from halfpi_core import counted
from halfpi_core.packkit import markdown_link, markdown_text

from . import limits
from .account import Account, Approval, Linked, PackTally, Spent, Turn

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_FIGURE_OR_LINK = re.compile(r"\d|://|www\.", re.IGNORECASE)


def digest(account: Account, opening: str = "") -> str:
    parts = [f"# Digest, {_time(account.since)} to {_time(account.until)}", _headline(account)]
    if words := _only_words(opening):
        parts.append(f"In the model's words: {words}")
    counts = account.counts
    sections = (
        ("Waiting on you", [_approval(each) for each in account.waiting], counts.waiting),
        ("Failed", [_turn(each, each.error) for each in account.failed], counts.failed),
        ("Done", [_turn(each, each.answer) for each in account.done if not each.pack], account.requests_done),
        ("Packs", [_pack(each) for each in account.packs], len(account.packs)),
        ("Spent", [_spent(account.spent)], 1),
    )
    parts += [f"## {title}\n\n" + "\n".join(_listed(account, lines, all_)) for title, lines, all_ in sections if all_]
    return "\n\n".join(parts)


def _only_words(opening: str) -> str:
    sentences = _SENTENCE_END.split(opening)
    return markdown_text(" ".join(each for each in sentences if not _FIGURE_OR_LINK.search(each)), limits.OPENING_CHARS)


def _headline(account: Account) -> str:
    counts, runs = account.counts, sum(pack.done for pack in account.packs)
    said = f"{account.requests_done:,} done, {counts.failed:,} failed, {counts.waiting:,} waiting on you"
    said = "A quiet period: no request ended, nothing failed and nothing waits on you" if account.quiet else said
    if runs:
        said += f"; {counted(runs, 'pack run')} completed"
    return _sourced(said, account, "halfpi timeline")


def _listed(account: Account, lines: list[str], total: int) -> Iterator[str]:
    shown = lines[: limits.LINES]
    yield from (f"- {line}" for line in shown)
    if total > len(shown):
        yield "- " + _sourced(f"and {total - len(shown):,} more", account, "halfpi timeline")


def _turn(turn: Turn, outcome: str | None) -> str:
    what = f"the pack {_text(turn.pack)}" if turn.pack else _text(turn.request) or "(no text is kept)"
    where = f", in {_text(turn.project)}" if turn.project else ""
    line = f"{_time(turn.at)}{where}: {what}" + (f" → {_text(outcome)}" if outcome else "")
    return _sourced(line, turn, f"halfpi show {turn.id}")


def _approval(approval: Approval) -> str:
    where = f" on {_text(approval.hand)}" if approval.hand else ""
    subject = f": {_text(approval.subject)}" if approval.subject else ""
    line = f"Since {_time(approval.at)}, {_text(approval.tool)}{where}{subject}"
    return _sourced(line, approval, f"halfpi show {approval.turn}")


def _pack(pack: PackTally) -> str:
    line = f"{_text(pack.name)}: {pack.done:,} completed, {pack.failed:,} failed, {counted(pack.tokens, 'token')}"
    return _sourced(line, pack, f"halfpi pack runs {pack.name}")


def _spent(spent: Spent) -> str:
    line = counted(spent.tokens, "token")
    if spent.tokens and spent.cost_usd is None:
        line += "; the cost is unknown, since a model has no price"
    elif spent.cost_usd:
        line += ", under $0.01" if spent.cost_usd < 0.01 else f", ${spent.cost_usd:,.2f}"
    return _sourced(line, spent, "halfpi usage")


def _sourced(line: str, record: Linked, command: str) -> str:
    return f"{line} · " + (markdown_link("open", record.link) if record.link else f"`{command}`")


def _text(text: str | None) -> str:
    return markdown_text(text or "", limits.TEXT_CHARS)


def _time(moment: datetime) -> str:
    return f"{moment:%a} {moment.day} {moment:%b %H:%M}"
