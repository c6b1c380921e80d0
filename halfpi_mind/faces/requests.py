"""Request ids. Each is stored with its effect, so a command that is sent twice is done once."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import bindparam

from gateway_core.wire import Command, Role
from halfpi_mind.errors import Conflict
from halfpi_mind.store.schema import requests
from halfpi_mind.store.transaction import Transaction

T = TypeVar("T")

DONE_BEFORE_RESTORE = ""
"""The digest of a request whose effect a restored store has no other record of."""
_MADE_ANEW = {"signature", "grant", "grants", "sealed"}
"""A Face signs again when it repeats a request, so these don't make it another."""
_FIND = requests.select().where(requests.c.device == bindparam("device"), requests.c.id == bindparam("id"))


@dataclass(frozen=True)
class Asker:
    """A Face, in the middle of one command."""

    device: str
    name: str
    role: Role
    command: Command[Any]
    request_id: str | None

    def once(self, transaction: Transaction, answer_type: Hashable, effect: Callable[[], T]) -> T:
        """Have the effect and store its answer, or give the answer stored under this request id.

        A refusal is not stored, since it changed nothing.
        """
        arguments = self.command.model_dump_json(exclude_defaults=True, exclude=_MADE_ANEW)
        id = _hash(self.request_id or "")  # like the arguments, it is the Face's own text and may hold a secret
        digest = _hash(f"{self.device}\n{self.request_id}\n{self.command.op}\n{arguments}")
        adapter: TypeAdapter[T] = _adapter(answer_type)
        if row := transaction.first(_FIND, device=self.device, id=id):
            if row.digest == DONE_BEFORE_RESTORE:
                raise Conflict(
                    f"The request {self.request_id!r} was accepted before Mind was restored from an earlier backup. "
                    "Check what it did, and use a new id to do it again."
                )
            if row.digest != digest:
                raise Conflict(f"The request id {self.request_id!r} was used for a different request. Use a new one.")
            return adapter.validate_json(row.answer)
        answer = effect()
        stored = adapter.dump_json(answer).decode()
        transaction.insert(
            requests, device=self.device, id=id, digest=digest, answer=stored, created_at=transaction.now
        )
        return answer


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _adapter(answer_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(answer_type)
