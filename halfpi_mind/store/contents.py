"""Erasable content. `shown` is the small part that events and cards carry; `body` is the whole."""

import hashlib
import secrets

from gateway_core.wire import Record
from halfpi_mind.store.schema import contents
from halfpi_mind.store.transaction import Reader, Transaction, new_id

BLANK = ("", "{}", "{}")


class Shown(Record):
    text: str | None = None
    subject: str | None = None
    output: str | None = None
    remark: str | None = None
    error: str | None = None
    uncovered: tuple[str, ...] | None = None


def put(transaction: Transaction, conversation: str, shown: Shown, body: str | None = None) -> str:
    id = new_id("content")
    brief = shown.model_dump_json(exclude_none=True)
    salt = secrets.token_hex(16)
    transaction.insert(contents, id=id, conversation=conversation, salt=salt, shown=brief, body=body)
    transaction.digests[id] = digest_of(salt, brief, body)
    return id


def blank(transaction: Transaction, id: str) -> None:
    """Erase a call's arguments, and leave none in their place."""
    transaction.update(contents, id, dict(zip(("salt", "shown", "body"), BLANK, strict=True)))


def rewrite(transaction: Transaction, id: str, shown: Shown, body: str | None) -> str:
    """Put other content in its place, under a new salt. Returns its digest."""
    brief, salt = shown.model_dump_json(exclude_none=True), secrets.token_hex(16)
    transaction.update(contents, id, {"salt": salt, "shown": brief, "body": body})
    return digest_of(salt, brief, body)


def digest_of(salt: str, shown: str, body: str | None) -> str:
    """The salt is erased with the content, so the digest then gives nothing away."""
    return hashlib.sha256(f"{salt}\n{shown}\n{body or ''}".encode()).hexdigest()


def parse(shown: str | None) -> Shown:
    return Shown.model_validate_json(shown) if shown else Shown()


def shown(reader: Reader, id: str | None) -> Shown:
    row = reader.get(contents, id) if id else None
    return parse(row.shown if row else None)


def body(reader: Reader, id: str) -> str:
    row = reader.get(contents, id)
    if row is None or row.body is None:
        raise LookupError(f"{id} has been erased")
    return str(row.body)
