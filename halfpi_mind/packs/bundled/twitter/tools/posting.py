"""Publishing each post at most once. X takes no idempotency key, so a lost answer is settled by looking."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime

from halfpi_core import crash_point

from . import limits
from .allowances import moment
from .answers import Post
from .api import POSTING, Api, Duplicate, Refused, Rejected, Trouble, Unanswered
from .ledger import Intent, Ledger
from .text import essence, outline
from .threads import Thread
from .wording import link, quoted


class InDoubt(Trouble):
    def __init__(self, intent: Intent, why: str) -> None:
        super().__init__(
            f"It is not known whether X published {quoted(intent.text, 80)}. {why}",
            "Nothing is posted until that is settled, which each run tries. To give it up, look at the account"
            f" yourself, and then run `halfpi pack run twitter --input forget={intent.label}`.",
        )


def publish(api: Api, ledger: Ledger, thread: Thread) -> tuple[list[str], int]:
    """The ids of all its posts, and how many were on X before. Raises `Failure`."""
    settle(api, ledger)
    ids = ledger.published(thread)
    earlier = len(ids)
    ledger.begin(thread)
    if shortage := api.allowances.shortage(POSTING, len(thread.posts) - earlier):
        raise Refused(shortage, "Nothing was sent. Run the pack again after that.")
    for text in thread.posts[earlier:]:
        crash_point("twitter_before_intent")
        intent = ledger.intend(thread, ids[-1] if ids else thread.reply_to, text)
        crash_point("twitter_after_intent")
        try:
            id = _send(api, ledger, intent)
        except Refused as refusal:
            ledger.withdraw(intent)
            if isinstance(refusal, Rejected) and not ids:
                ledger.forget(thread.label)
            raise
        crash_point("twitter_after_answer")
        ledger.confirm(intent, id)
        crash_point("twitter_after_record")
        ids.append(id)
    return ids, earlier


def settle(api: Api, ledger: Ledger) -> None:
    """Find out what became of a post whose answer was lost. Raises `InDoubt` if that cannot be known."""
    if (intent := ledger.in_doubt()) is None:
        return
    settled = time.time() >= intent.ended + limits.SETTLE_S
    if id := _find(api, ledger, intent):
        ledger.confirm(intent, id)
    elif settled:
        ledger.withdraw(intent)
    else:
        raise InDoubt(intent, _too_early(intent.ended))


def _send(api: Api, ledger: Ledger, intent: Intent) -> str:
    try:
        return api.create(intent.text, intent.parent)
    except Duplicate as refusal:
        try:
            recent = api.own_posts(max_results=limits.PAGE_POSTS).data
        except Trouble:
            recent = []
        if id := next((post.id for post in recent if _is(post, intent)), None):
            return id
        raise refusal from None
    except Unanswered as silence:
        ledger.unanswered(intent)
        if id := _find(api, ledger, intent, f"{silence} "):
            return id
        raise InDoubt(intent, f"{silence} {_too_early(time.time())}") from None


def _too_early(ended: float) -> str:
    return f"It is not among the account's posts, but could appear until {moment(ended + limits.SETTLE_S)}."


def _find(api: Api, ledger: Ledger, intent: Intent, preface: str = "") -> str | None:
    """Its id; or None if all the account's posts since then were read, and none could be it."""
    alike = None
    try:
        for post in _posts_since(api, intent.sent - limits.CLOCK_SLACK_S):
            if post.parent != intent.parent or ledger.knows(post.id):
                continue
            if _is(post, intent):
                return post.id
            if outline(post.written) == outline(intent.text) or len(post.edit_history_tweet_ids) > 1:
                alike = post
    except Trouble as trouble:
        raise InDoubt(intent, f"{preface}The account's posts could not be checked. {trouble}") from None
    if alike:
        raise InDoubt(intent, f"{preface}{link(alike.id)} may be it, but its text differs.")
    return None


def _is(post: Post, intent: Intent) -> bool:
    reply = bool(intent.parent)
    return post.parent == intent.parent and essence(post.written, reply=reply) == essence(intent.text, reply=reply)


def _posts_since(api: Api, start: float) -> Iterator[Post]:
    start_time, token = f"{datetime.fromtimestamp(start, UTC):%Y-%m-%dT%H:%M:%SZ}", None
    for _ in range(limits.PAGES):
        page = api.own_posts(start_time=start_time, max_results=limits.PAGE_POSTS, pagination_token=token)
        yield from page.data
        if page.errors:
            raise Trouble("X left some of them out.")
        if not (token := page.meta.next_token):
            return
    raise Trouble(f"There are over {limits.PAGES * limits.PAGE_POSTS:,} since then.")
