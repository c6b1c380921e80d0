"""Checking the sources, and recording what that shows. Each source's answer is one transaction."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from halfpi_core.packkit import Failure, Page

from . import comparing, limits
from .deadline import within
from .items import Item, Reading, line
from .sources import Answer, Source, fetch, problem_of, read
from .store import News, Store, What


class Checked(NamedTuple):
    baselines: dict[str, int]
    """For each source that was read for the first time, how many items it has."""
    left: int = 0
    """Sources for which there was no time."""


class _Compared(NamedTuple):
    reading: Reading
    rows: dict[Item, int]
    news: list[News]


def check(store: Store, sources: Sequence[Source], ignore: Sequence[str]) -> Checked:
    due = sorted(filter(_may_be_asked, sources), key=lambda source: source.checked_at)
    baselines, deadline = {}, time.monotonic() + limits.CHECKING_S
    for done, (source, answer) in enumerate(_answers(due), 1):
        compared = None
        if answer.page:
            try:
                compared = within(limits.READING_S, partial(_compare, source, answer.page, store.items(source), ignore))
            except Failure as failure:
                answer = Answer(problem=problem_of(failure))
        if compared and not source.kind:
            baselines[source.entry] = len(compared.reading.items)
        with store.transaction():
            _record(store, source, answer, compared)
        if time.monotonic() > deadline:
            return Checked(baselines, len(due) - done)
    return Checked(baselines)


def _may_be_asked(source: Source) -> bool:
    """Also if the clock has been set back."""
    return not source.checked_at <= time.time() < source.not_before


def _answers(sources: Sequence[Source]) -> Iterator[tuple[Source, Answer]]:
    """A few at a time, whose threads have ended before any answer is given."""
    for start in range(0, len(sources), limits.AT_ONCE):
        some = sources[start : start + limits.AT_ONCE]
        with ThreadPoolExecutor(len(some)) as pool:
            answers = list(pool.map(fetch, some))
        yield from zip(some, answers, strict=True)


def _record(store: Store, source: Source, answer: Answer, compared: _Compared | None) -> None:
    source.checked_at, source.problem, source.not_before = time.time(), line(answer.problem), answer.not_before
    source.failures = source.failures + 1 if answer.problem else 0
    if answer.problem and not source.alerted and (source.failures >= limits.FAILURES_BEFORE_ALERT or not source.kind):
        source.alerted = True
        store.withdraw(source, What.RECOVERED)
        store.add(News(source.entry, What.FAILING, text=source.problem))
    elif not answer.problem and source.alerted:
        source.alerted = False
        if not store.withdraw(source, What.FAILING):
            store.add(News(source.entry, What.RECOVERED))
    if compared:
        store.save_items(source, compared.reading.items, compared.rows)
        for news in compared.news:
            store.add(news)
        source.kind, source.title = compared.reading.kind, line(compared.reading.title)
        source.etag, source.modified = answer.etag, answer.modified
    store.save(source)


def _compare(source: Source, page: Page, stored: Mapping[int, Item], ignore: Sequence[str]) -> _Compared:
    reading = read(source, page)
    items = list(dict.fromkeys(reading.items))
    rows, news = comparing.match(items, stored), []
    for item in items if source.kind else ():
        if item not in rows:
            news.append(News(source.entry, What.NEW, item.title, item.link, item.text[: limits.ITEM_CHARS]))
        elif changes := list(comparing.changes(stored[rows[item]], item, ignore)):
            kept = changes[: limits.KEPT_CHANGES]
            news.append(News(source.entry, What.CHANGED, item.title, item.link, "", kept, len(changes)))
    return _Compared(Reading(reading.kind, reading.title, items), rows, news)
