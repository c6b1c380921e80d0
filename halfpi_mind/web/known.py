"""The URLs that a conversation may fetch unasked: those that the model had no hand in writing.

Only digests are stored, apart from the history, so a lookup is one row, and neither a restart nor compaction matters.
"""

import hashlib
import re
from collections.abc import Iterable
from urllib.parse import unquote_plus

from sqlalchemy import bindparam, select

from gateway_core.wire import Mode
from halfpi_core import FrozenCall, ToolFailed
from halfpi_core.fetching import Url, parse_url, urls_in
from halfpi_mind.store.schema import known_urls
from halfpi_mind.store.transaction import Reader, Transaction

WEB_FETCH = "web_fetch"

_STORED = select(known_urls.c.digest).where(
    known_urls.c.conversation == bindparam("conversation"),
    known_urls.c.digest.in_(bindparam("digests", expanding=True)),
)


def must_ask(reader: Reader, conversation: str, mode: Mode, call: FrozenCall) -> bool:
    if call.tool != WEB_FETCH or mode is Mode.YOLO:
        return False
    try:
        url = parse_url(str(call.args["url"]))
    except ToolFailed:
        return False  # the tool fails in the same way, before it sends anything
    return reader.first(_STORED, conversation=conversation, digests=[_digest(conversation, url)]) is None


def note_users_words(transaction: Transaction, conversation: str, text: str) -> None:
    remember(transaction, conversation, urls_in(text, bare=True))


def remember(transaction: Transaction, conversation: str, urls: Iterable[Url]) -> None:
    if digests := {_digest(conversation, url) for url in urls}:
        digests -= {row.digest for row in transaction.all(_STORED, conversation=conversation, digests=list(digests))}
    if digests:
        transaction.insert_all(known_urls, [{"conversation": conversation, "digest": digest} for digest in digests])


def vouched_by_page(asked: Url, text: str) -> set[Url]:
    """Its links, less any that were part of the request. And its own URL, which has nothing new to carry out."""
    return {asked} | {url for url in urls_in(text) if _plain(url) not in _fold(asked.target)}


def vouched_by_search(query: str, urls: Iterable[Url]) -> set[Url]:
    """The results, less any that the engine may have made from the query."""
    words = _fold(query).split()
    pages = {_plain(url) for word in words if word[:5] != "site:" for url in urls_in(word, bare=True) if url.target[1:]}
    terms = set(re.findall(r"\w{3,}", _fold(query)))

    def echoes(url: Url) -> bool:
        plain = _plain(url)
        if plain in _fold(query) or any(page in plain for page in pages):
            return True
        return any(term in plain.partition("?")[2] for term in terms)

    return {url for url in urls if not echoes(url)}


def _plain(url: Url) -> str:
    return _fold(url.authority + url.target).rstrip("/")


def _fold(text: str) -> str:
    return unquote_plus(unquote_plus(text)).casefold()


def _digest(conversation: str, url: Url) -> str:
    return hashlib.sha256(f"{conversation} {url}".encode()).hexdigest()[:32]
