"""Counting a webhook's deliveries, each once. One is recorded only together with its run, or its place in the queue."""

import json
from enum import StrEnum, auto
from hashlib import sha256

from sqlalchemy import bindparam, func, select

from gateway_core.wire import PackTrigger, Record
from halfpi_mind.packs import skips
from halfpi_mind.packs.admission import Refused, Start, admit
from halfpi_mind.packs.records import Pack
from halfpi_mind.packs.triggers import backlog, limits
from halfpi_mind.packs.triggers.backlog import Full, Waiting
from halfpi_mind.packs.triggers.posts import Post, Rejected
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import pack_deliveries
from halfpi_mind.store.transaction import Transaction

_d = pack_deliveries.c
_OF_PACK = _d.pack == bindparam("pack")
_BY_BODY = pack_deliveries.select().where(_OF_PACK, _d.body_digest == bindparam("digest")).order_by(_d.received_at)
_BETWEEN = select(func.count()).where(_OF_PACK, _d.received_at.between(bindparam("since"), bindparam("now")))
_EXPIRE = pack_deliveries.delete().where(_OF_PACK, _d.received_at < bindparam("before"))


class Outcome(StrEnum):
    STARTED = auto()
    QUEUED = auto()
    REPEAT = auto()
    PONG = auto()
    IGNORED = auto()


class Receipt(Record):
    status: Outcome
    run: str | None = None
    message: str | None = None


class Delivery(Stored):
    table = pack_deliveries

    pack: str
    body_digest: str
    echoed: bool = False
    """Its body has come again under another id, and that has been reported."""
    received_at: float


def receive(tx: Transaction, pack: Pack, post: Post, *, same_bodies: bool) -> Receipt | Rejected:
    """Take a delivery whose signature is good. A refusal is returned, so that the record of it is committed."""
    tx.execute(_EXPIRE, pack=pack.id, before=tx.now - limits.DELIVERIES_KEPT_S)
    id = sha256(f"{pack.id}\n{post.delivery}".encode()).hexdigest()
    if Delivery.get(tx, id):
        return Receipt(status=Outcome.REPEAT, message="This delivery has been counted already.")
    if not same_bodies and (row := tx.first(_BY_BODY, pack=pack.id, digest=post.body_digest)):
        return Receipt(status=Outcome.PONG) if post.event == "ping" else _echo(tx, pack, Delivery.of(row))
    filters = () if post.event == "ping" else pack.manifest(tx).triggers.webhook_filters
    body = _parsed(post.text) if filters else None
    by_body = [each for each in filters if each.takes_body(body)]
    if filters and not any(each.takes_event(post.event) for each in by_body):
        if by_body:  # only its unsigned header kept it out, so it must not come again with another
            Delivery(id=id, pack=pack.id, body_digest=post.body_digest, received_at=tx.now).insert(tx)
        return Receipt(status=Outcome.IGNORED, message=f"It passes none of the webhook filters of {pack.name}.")
    if tx.all(_BETWEEN, pack=pack.id, since=tx.now - 60, now=tx.now)[0][0] >= limits.DELIVERIES_PER_MINUTE:
        limit = f"The limit of {limits.DELIVERIES_PER_MINUTE} deliveries a minute is reached."
        return _refuse(tx, pack, Rejected(429, limit, 60))
    try:
        # A ping is counted too, since its header is not signed and could be taken off.
        receipt = Receipt(status=Outcome.PONG) if post.event == "ping" else _start(tx, pack, post, id)
    except Full as full:
        return _refuse(tx, pack, Rejected(429, str(full), 60))
    except Refused as refusal:
        return _refuse(tx, pack, Rejected(429 if refusal.kind == "rate" else 409, str(refusal), refusal.retry_after_s))
    Delivery(id=id, pack=pack.id, body_digest=post.body_digest, received_at=tx.now).insert(tx)
    return receipt


def forget(tx: Transaction, delivery: str) -> None:
    """For one that was queued and never ran, so that it can be delivered again."""
    tx.execute(pack_deliveries.delete().where(_d.id == delivery))


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _start(tx: Transaction, pack: Pack, post: Post, delivery: str) -> Receipt:
    if pack.paused or backlog.oldest_of(tx, pack.id) is None:  # or it would overtake those that wait
        try:
            run = admit(tx, pack, Start(PackTrigger.WEBHOOK, data=post.text, detail=post.detail))
            return Receipt(status=Outcome.STARTED, run=run.id)
        except Refused as refusal:
            if refusal.kind != "concurrency":
                raise
    Waiting(pack=pack.id, trigger=PackTrigger.WEBHOOK, detail=post.detail, data=post.text, delivery=delivery).join(tx)
    return Receipt(status=Outcome.QUEUED)


def _echo(tx: Transaction, pack: Pack, first: Delivery) -> Receipt:
    message = (
        "A body came again under a new delivery id, as a replay would, and started no run. "
        f"Put the time in the body, or run `halfpi pack webhook {pack.name} --same-bodies`."
    )
    if not first.echoed:
        first.update(tx, echoed=True)
        skips.record(tx, pack, PackTrigger.WEBHOOK, message)
    return Receipt(status=Outcome.REPEAT, message=message)


def _refuse(tx: Transaction, pack: Pack, rejection: Rejected) -> Rejected:
    skips.record(tx, pack, PackTrigger.WEBHOOK, str(rejection))
    return rejection
