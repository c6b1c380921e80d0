"""Mentions are stored as they are fetched, and count as reported once a run that held them has completed."""

import sqlite3
from dataclasses import dataclass

from . import limits
from .answers import Page
from .api import Api
from .wording import quoted


@dataclass(frozen=True)
class Mentions:
    db: sqlite3.Connection
    account: str

    def fetch(self, api: Api) -> None:
        """X gives the newest first, so `until` marks a gap that an interrupted fetch has left to fill."""
        cursor = self.db.execute("SELECT since, until FROM cursors WHERE account = ?", (self.account,)).fetchone()
        since, until = cursor or (0, None)
        filling = until is not None
        for _ in range(limits.PAGES):
            size = limits.PAGE_POSTS if cursor else limits.FIRST_MENTIONS
            page = api.mentions(max_results=size, since_id=since, until_id=until)
            with self.db:
                self.db.execute("BEGIN")
                self._keep(page)
                until = (
                    min(int(post.id) for post in page.data) if cursor and page.data and page.meta.next_token else None
                )
                if until is None:
                    newest = self.db.execute("SELECT max(id) FROM mentions WHERE account = ?", (self.account,))
                    since = max(since, newest.fetchone()[0] or 0)
                self.db.execute("REPLACE INTO cursors VALUES (?, ?, ?)", (self.account, since, until))
            if until is None:
                if not filling:
                    return
                filling = False

    def acknowledge(self, last_completed_at: str) -> None:
        """Every run begins with this. If a run has completed since the last offer, it was the one that made it."""
        self.db.execute("UPDATE mentions SET done = 1, text = '' WHERE offered_after < ?", (last_completed_at,))
        self.db.execute("UPDATE mentions SET offered_after = NULL")
        self.db.execute(
            "DELETE FROM mentions WHERE done AND id <= (SELECT since FROM cursors WHERE account = mentions.account)"
        )

    def offer(self, last_completed_at: str) -> tuple[list[str], int]:
        """A line for each mention in this run's report, the oldest first, and how many more wait."""
        query = "SELECT id, author, text FROM mentions WHERE account = ? AND NOT done ORDER BY id"
        waiting = self.db.execute(query, (self.account,)).fetchall()
        if chosen := waiting[: limits.REPORTED_MENTIONS]:
            values = (last_completed_at, self.account, chosen[-1]["id"])
            self.db.execute("UPDATE mentions SET offered_after = ? WHERE account = ? AND id <= ?", values)
        return [f"{id} {author}: {quoted(text)}" for id, author, text in chosen], len(waiting) - len(chosen)

    def _keep(self, page: Page) -> None:
        names = {user.id: f"@{user.username}" for user in page.includes.users}
        for post in page.data:
            own = post.author_id == self.account
            row = (self.account, int(post.id), names.get(post.author_id or "", "someone"), post.written, own)
            self.db.execute("INSERT OR IGNORE INTO mentions VALUES (?, ?, ?, ?, NULL, ?)", row)
