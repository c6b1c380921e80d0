"""Checking the sources, and recording what that shows. Each source's answer is one transaction."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from . import comparing, limits
from .items import Reading, line
from .sources import Answer, Source, fetch
from .store import News, Store, What


def check(store: Store, sources: Sequence[Source], ignore: Sequence[str]) -> dict[str, int]:
    """For each source that was read for the first time, how many items it has."""
    baselines = {}
    with ThreadPoolExecutor(limits.AT_ONCE) as pool:
        fetching = {pool.submit(fetch, source): source for source in sources}
        for future in as_completed(fetching):
            source, answer = fetching.pop(future), future.result()
            if answer.reading and not source.kind:
                baselines[source.entry] = len(set(answer.reading.items))
            with store.transaction():
                _record(store, source, answer, ignore)
    return baselines


def _record(store: Store, source: Source, answer: Answer, ignore: Sequence[str]) -> None:
    source.checked_at, source.problem = time.time(), line(answer.problem)
    source.failures = source.failures + 1 if answer.problem else 0
    if answer.problem and not source.alerted and (source.failures >= limits.FAILURES_BEFORE_ALERT or not source.kind):
        source.alerted = True
        store.withdraw(source, What.RECOVERED)
        store.add(News(source.entry, What.FAILING, text=source.problem))
    elif not answer.problem and source.alerted:
        source.alerted = False
        if not store.withdraw(source, What.FAILING):
            store.add(News(source.entry, What.RECOVERED))
    if answer.reading:
        _take_items(store, source, answer.reading, ignore)
        source.kind, source.title = answer.reading.kind, line(answer.reading.title)
        source.etag, source.modified = answer.etag, answer.modified
    store.save(source)


def _take_items(store: Store, source: Source, reading: Reading, ignore: Sequence[str]) -> None:
    items, stored = list(dict.fromkeys(reading.items)), store.items(source)
    rows = comparing.match(items, stored)
    store.save_items(source, items, rows)
    for item in items if source.kind else ():
        if item not in rows:
            store.add(News(source.entry, What.NEW, item.title, item.link, item.text[: limits.ITEM_CHARS]))
        elif changes := list(comparing.changes(stored[rows[item]], item, ignore)):
            kept = changes[: limits.KEPT_CHANGES]
            store.add(News(source.entry, What.CHANGED, item.title, item.link, changes=kept, change_count=len(changes)))
