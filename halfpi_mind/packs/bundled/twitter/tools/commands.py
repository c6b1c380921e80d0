"""The four tools. Only `look` and `post` have the keys and the network."""

import sqlite3
from typing import TYPE_CHECKING

from halfpi_core.packkit import Call, Failure, Result

from . import limits
from .ledger import Ledger
from .store import opened
from .text import weight
from .threads import Thread
from .wording import link, quoted, section

if TYPE_CHECKING:
    from .api import Api


def look(call: Call) -> Result:
    """Settle what an earlier run left, and read. With nothing to write, that is the whole run."""
    from .mentions import Mentions
    from .posting import settle
    from .reading import Reading, read

    with opened(call.state) as db:
        last = call.run.get("last_completed_at") or ""
        api = _api(db, call)
        me = api.me()
        ledger, mentions = Ledger(db, me.id, call.run["id"]), Mentions(db, me.id)
        mentions.acknowledge(last)
        if (label := (call.inputs.get("forget") or "").strip()) and not ledger.forget(label):
            raise Failure(f"No thread has the label {quoted(label, 40)}.", "Copy it from a run's error.", done=True)
        settle(api, ledger)
        reading = read(api, mentions, last) if call.settings.get("read") else Reading()
        unfinished = [f"{thread.label}: {thread.arguments}" for thread, _ in ledger.unfinished()]
        answering = reading.mentions and call.settings.get("replies")
        standing = call.settings.get("standing_brief") and not label
        if not (unfinished or answering or standing or call.inputs.get("brief") or call.trigger.get("data")):
            if len(reading.troubles) == 2 and not reading.mentions:
                raise reading.troubles[0]
            return _report(ledger, [f"Gave up {label}."] * bool(label) + reading.sections, reading.mentions)
    sections = [f"The account is @{me.username}.", *section("Unfinished threads:", unfinished), *reading.sections]
    data = {"account": me.id, "sections": reading.sections, "mentions": reading.mentions}
    return Result("\n\n".join(sections), data=data)


def draft(call: Call) -> Result:
    thread = Thread.checked(call.args)
    with opened(call.state) as db:
        ids = _ledger(db, call).published(thread)
    if len(ids) == len(thread.posts):
        raise Failure(f"That has been published already: {link(ids[0])}.", "Do not post it again.")
    lines = [
        f"Post {number}: {weight(text)} of {limits.POST_WEIGHT}{', published already' * (number <= len(ids))}."
        for number, text in enumerate(thread.posts, 1)
    ]
    return Result("\n".join([*lines, "It passes. Call post with the same arguments."]))


def post(call: Call) -> Result:
    from .posting import publish

    thread = Thread.checked(call.args)
    with opened(call.state) as db:
        ledger = _ledger(db, call)
        api = _api(db, call)
        if api.me().id != ledger.account:
            raise Failure("The keys are now those of another account.", "Run the pack again.", done=True)
        try:
            ids, earlier = publish(api, ledger, thread)
        except Failure as failure:
            text = "\n\n".join([*_progress(ledger), f"{failure} {failure.advice}".strip()])
            return Result(text, failed=True, done=failure.done)
    lines = [f"{'Published earlier' if n < earlier else 'Published'}: {link(id)}" for n, id in enumerate(ids)]
    return Result("\n".join([*lines, "Go on, or call finish."]))


def finish(call: Call) -> Result:
    with opened(call.state) as db:
        ledger = _ledger(db, call)
        if ledger.in_doubt() or ledger.unfinished(this_run=True):
            advice = "Posting was interrupted. Run the pack again: it checks the account, and offers what is left."
            return Result("\n\n".join([*_progress(ledger), advice]), failed=True, done=True)
        return _report(ledger, call.steps["look"]["sections"], call.steps["look"]["mentions"])


def _api(db: sqlite3.Connection, call: Call) -> "Api":
    from .api import Api

    return Api(db, call.settings.get("api_url"))


def _ledger(db: sqlite3.Connection, call: Call) -> Ledger:
    return Ledger(db, call.steps["look"]["account"], call.run["id"])


def _report(ledger: Ledger, sections: list[str], mentions: int) -> Result:
    progress = _progress(ledger)
    text = "\n\n".join([*(progress or ["Nothing was posted."]), *sections])
    return Result(text, done=True, notify=None if progress or mentions else False)


def _progress(ledger: Ledger) -> list[str]:
    published = [f"{link(id)} {quoted(text, 60)}" for id, text in ledger.of_this_run()]
    unfinished = [
        f"{thread.label} {quoted(thread.posts[0], 60)}: {done} of {len(thread.posts)} known to be published"
        for thread, done in ledger.unfinished()
    ]
    return section("Published:", published) + section("Unfinished, and offered again in the next run:", unfinished)
