"""One run's queue of companies, which its tools hand on through the scratch folder."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Self

from pydantic import BaseModel

from halfpi_core.packkit import Call, Failure

from . import limits
from .brief import Brief
from .companies import Company
from .crawler import Crawler, Moved
from .domains import domain_of, home_of, is_platform
from .ledger import Ledger, Outcome, opened
from .verdicts import Verdict

SEEN, EXCLUDED = "seen before", "excluded"


class Candidate(BaseModel):
    url: str
    found_by: str


class Row(BaseModel):
    domain: str
    url: str
    found_by: str
    outcome: Outcome
    why: str = ""
    facts: dict[str, str] = {}
    verdicts: list[Verdict] = []
    score: int | None = None


class Progress(BaseModel):
    excluded: set[str] = set()
    queue: dict[str, Candidate] = {}
    """By domain. The company that is shown is no longer in it."""
    shown: tuple[Candidate, Company] | None = None
    rows: list[Row] = []
    dropped: dict[str, str] = {}
    """Why, by domain."""
    notes: list[str] = []
    searched: bool = False


class Hunt:
    def __init__(self, brief: Brief, ledger: Ledger, progress: Progress) -> None:
        self.brief, self.ledger, self.progress = brief, ledger, progress

    @classmethod
    @contextmanager
    def resumed(cls, call: Call) -> Iterator[Self]:
        """One call at a time. Its changes to the progress are kept whole, and only if it raises nothing."""
        file, draft = call.scratch / "progress.json", call.scratch / "progress.part"
        with (call.scratch / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            progress = Progress.model_validate_json(file.read_bytes()) if file.exists() else Progress()
            with opened(call.state) as ledger:
                yield cls(Brief.of(call), ledger, progress)
            draft.write_text(progress.model_dump_json(), encoding="utf-8")
            draft.replace(file)

    @cached_property
    def crawler(self) -> Crawler:
        return Crawler(self.brief.private_hosts, self.brief.delay_s)

    @property
    def judged(self) -> int:
        return sum(bool(row.verdicts) for row in self.progress.rows)

    @property
    def most_visits(self) -> int:
        return self.brief.companies * limits.TRIES_PER_COMPANY

    @property
    def is_full(self) -> bool:
        return self.judged >= self.brief.companies or len(self.progress.rows) >= self.most_visits

    def offer(self, address: str, found_by: str) -> str | None:
        """Queue the site, or say why not. Only its front page is ever asked for."""
        if (home := home_of(address)) is None:
            return "not a web address"
        if (domain := domain_of(home)) in self.progress.queue:
            return "already in this run"
        if (why := self._drop(domain)) is None:
            self.progress.queue[domain] = Candidate(url=home, found_by=found_by)
        return why

    def advance(self) -> None:
        """Read sites until one can be shown. Those that failed in earlier runs come last."""
        progress, deadline = self.progress, time.monotonic() + limits.CALL_S
        while progress.queue and not (progress.shown or self.is_full) and time.monotonic() < deadline:
            domain = min(progress.queue, key=self.ledger.last_failed_at)
            candidate = progress.queue.pop(domain)
            try:
                if company := self._visit(candidate.url):
                    progress.shown = (candidate, company)
            except Failure as failure:
                progress.rows.append(Row(domain=domain, outcome=Outcome.UNREAD, why=str(failure), **dict(candidate)))

    def _visit(self, url: str) -> Company | None:
        for _ in range(limits.REDIRECTS + 1):
            if self._drop(domain_of(url)):
                return None
            try:
                return Company.read(self.crawler, url)
            except Moved as moved:
                if (goal := home_of(moved.url)) is None or is_platform(domain_of(goal)):
                    raise
                self.ledger.note_redirect(domain_of(url), domain_of(goal))
                url = goal
        raise Failure(f"It redirects more than {limits.REDIRECTS} times.")

    def _drop(self, domain: str) -> str | None:
        progress, names = self.progress, self.ledger.names_of(domain)
        if is_platform(domain):
            return "not a company's own site"
        if any(row.domain in names for row in progress.rows) or (progress.shown and progress.shown[1].domain in names):
            return "already in this run"
        if names & progress.excluded:
            why = EXCLUDED
        elif not self.brief.again and any(self.ledger.has_seen(name, self.brief.fingerprint) for name in names):
            why = SEEN
        else:
            return None
        if not names & progress.dropped.keys():
            progress.dropped[domain] = why
        return why
