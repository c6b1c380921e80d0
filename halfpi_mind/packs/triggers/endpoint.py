"""`POST /hooks/PACK` on Mind's port."""

import asyncio
import math
from functools import partial

from sqlalchemy import select
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from gateway_core import Identity
from halfpi_core import crash_point
from halfpi_mind.errors import Unavailable
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.records import TOPIC, Pack
from halfpi_mind.packs.triggers import deliveries
from halfpi_mind.packs.triggers.deliveries import Outcome, Receipt
from halfpi_mind.packs.triggers.hooks import Hook
from halfpi_mind.packs.triggers.posts import Post, Rejected, is_signed, read_body
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import pack_hooks, packs
from halfpi_mind.store.transaction import Reader, Transaction

_HOOKS = select(pack_hooks, packs.c.name).join(packs).where(packs.c.removed_at.is_(None))
_NO_HOOK = Hook(id="", salt="")
_NO_STORE = "Mind cannot write to its store. Send this again later."
_UNSIGNED = "X-Hub-Signature-256 does not match the body for this URL. `halfpi pack webhook PACK` shows the secret."


class Webhooks:
    """It checks signatures from memory, so a stranger costs the store nothing and learns no pack's name."""

    def __init__(self, database: Database, identity: Identity, prober: Prober) -> None:
        self._database, self._identity, self._prober = database, identity, prober
        self._hooks: dict[str, Hook] = {}
        self._as_of: int | None = None
        self._reading = asyncio.Lock()
        self.route = Route("/{prefix:path}hooks/{name}", self._answer, methods=["POST"])

    async def _answer(self, request: Request) -> Response:
        headers = {"Connection": "close"}  # Mind's port cuts off old connections, so none may be used again
        try:
            receipt = await self._deliver(request)
        except ClientDisconnect:
            return Response(status_code=400)
        except Unavailable:
            headers["Retry-After"] = "60"
            return JSONResponse({"status": "refused", "message": _NO_STORE}, 503, headers)
        except Rejected as rejection:
            if rejection.retry_after_s:
                headers["Retry-After"] = str(math.ceil(rejection.retry_after_s))
            return JSONResponse({"status": "refused", "message": str(rejection)}, rejection.status, headers)
        status = 202 if receipt.status in (Outcome.STARTED, Outcome.QUEUED) else 200
        return JSONResponse(receipt.model_dump(exclude_none=True), status, headers)

    async def _deliver(self, request: Request) -> Receipt:
        body = await read_body(request)
        hook = (await self._current()).get(request.path_params["name"].lower(), _NO_HOOK)
        if not is_signed(request.headers, body, hook.secret(self._identity)) or hook is _NO_HOOK:
            raise Rejected(401, _UNSIGNED)
        await self._prober.refresh(hook.id)
        answer = await self._database.write(partial(_receive, checked=hook, post=Post.parse(request.headers, body)))
        if isinstance(answer, Rejected):
            raise answer
        crash_point("mind.after.webhook")
        return answer

    async def _current(self) -> dict[str, Hook]:
        if self._database.confirm:
            await self._database.confirm()  # a successor may have changed a secret
        async with self._reading:
            if (mark := await self._database.pulse_of(TOPIC).past(None)) != self._as_of:
                self._hooks, self._as_of = await self._database.read(_hooks_by_name), mark
        return self._hooks


def _hooks_by_name(reader: Reader) -> dict[str, Hook]:
    return {row.name.lower(): Hook.of(row) for row in reader.all(_HOOKS)}


def _receive(tx: Transaction, checked: Hook, post: Post) -> Receipt | Rejected:
    pack, hook = Pack.referred_to(tx, checked.id), Hook.referred_to(tx, checked.id)
    if pack.removed_at is not None or hook.salt != checked.salt:
        return Rejected(401, _UNSIGNED)
    if not pack.manifest(tx).triggers.webhook:
        return Rejected(409, f"This version of {pack.name} takes no webhooks.")
    answer = deliveries.receive(tx, pack, post, same_bodies=hook.same_bodies)
    crash_point("mind.before.webhook")
    return answer
