"""Noting what a request holds, for its turn's card."""

import re
from collections.abc import Callable, Iterator, Sequence

from halfpi_mind.agent.context import INSTRUCTED
from halfpi_mind.agent.items import Item
from halfpi_mind.agent.recollection import Recollected
from halfpi_mind.agent.view import LEFT_OUT
from halfpi_mind.conversations.history import Kind
from halfpi_mind.memory import givens
from halfpi_mind.memory.givens import Reference
from halfpi_mind.models.interface import Reply, ToolResult
from halfpi_mind.store.transaction import Transaction

_FILE = re.compile(r"The workspace's instructions, from (.{1,300})\. Follow them:$", re.MULTILINE)
_SKILLS = "The workspace's skills. When a task matches one"


def noting(
    conversation: str, turn: str, recollected: Recollected, shown: Sequence[Item]
) -> Callable[[Transaction], None]:
    """What notes it. `shown` is the request as it is sent, so what was summarised or left out is not noted."""
    memo = recollected.memo
    references = memo.converted("instructions", shown, Item.is_reply, lambda some, _: list(_instructions(some)))
    references += (Reference("memory", id) for id in _memories(recollected, shown))
    searches = memo.converted("searches", shown, Item.is_reply, lambda some, _: list(_search_results(some)))

    def note(tx: Transaction) -> None:
        passages = givens.passages_at(tx, conversation, searches) if searches else []
        givens.record_all(tx, turn, references + passages)

    return note


def _memories(recollected: Recollected, shown: Sequence[Item]) -> Iterator[str]:
    yield from recollected.pinned_ids
    for item in shown if recollected.recalled else ():
        for id in recollected.recalled.get(item.position, ()):
            if item.kind is Kind.REPLY or id in item.entry.text:
                yield id


def _instructions(shown: Sequence[Item]) -> Iterator[Reference]:
    for item in shown:
        text = item.entry.text
        if item.kind is Kind.CONTEXT and (project := INSTRUCTED.search(text)):
            yield Reference("instructions", f"project:{project[1]}", f"the instructions of the project {project[1]}")
        elif item.kind is Kind.INSTRUCTIONS:
            yield from (Reference("instructions", f"file:{path}", path) for path in _FILE.findall(text))
            if _SKILLS in text:
                yield Reference("instructions", "skills", "the workspace's list of skills")


def _search_results(shown: Sequence[Item]) -> Iterator[int]:
    searches: set[str] = set()
    for item in shown:
        if isinstance(item.entry, Reply):
            searches = {call.id for call in item.entry.calls if call.name == "search"}
        elif isinstance(item.entry, ToolResult) and item.entry.call in searches and item.entry.text != LEFT_OUT:
            yield item.position
