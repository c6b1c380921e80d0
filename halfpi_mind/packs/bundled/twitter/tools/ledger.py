"""What was sent to X for one account. A post's row is written before its request, and gets its id afterwards."""

import json
import sqlite3
import time
from dataclasses import dataclass

from halfpi_core.packkit import Failure

from . import limits
from .text import essence
from .threads import Thread
from .wording import link

_ONE = "account = ? AND parent = ? AND essence = ?"


@dataclass(frozen=True)
class Intent:
    """A post whose request may have reached X."""

    parent: str
    text: str
    label: str
    sent: float
    ended: float
    """When its request was last known to be under way."""


@dataclass(frozen=True)
class Ledger:
    db: sqlite3.Connection
    account: str
    run: str

    def published(self, thread: Thread) -> list[str]:
        """The ids of its posts that are on X. Raises `Failure` if the rest would repeat something."""
        ids: list[str] = []
        for text in thread.posts:
            if not (id := self._id(_ONE, *self._key(ids[-1] if ids else thread.reply_to, text))):
                break
            ids.append(id)
        if len(ids) == len(thread.posts):
            return ids
        parent = ids[-1] if ids else thread.reply_to
        if parent and (id := self._id("account = ? AND parent = ?", self.account, parent)):
            raise Failure(f"{link(parent)} has our answer already: {link(id)}.", "Do not answer it again.")
        for number, text in enumerate(thread.posts[len(ids) :], len(ids) + 1):
            if id := self._id("account = ? AND essence = ?", self.account, essence(text)):
                raise Failure(f"Post {number} has been published before: {link(id)}.", "Leave it out.")
        return ids

    def begin(self, thread: Thread) -> None:
        row = (self.account, thread.label, thread.reply_to, json.dumps(thread.posts), self.run, time.time())
        self.db.execute("REPLACE INTO threads VALUES (?, ?, ?, ?, ?, ?)", row)

    def intend(self, thread: Thread, parent: str, text: str) -> Intent:
        now = time.time()
        row = (*self._key(parent, text), text, thread.label, self.run, now, now)
        self.db.execute("INSERT INTO posts VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", row)
        return Intent(parent, text, thread.label, now, now)

    def confirm(self, intent: Intent, id: str) -> None:
        key = self._key(intent.parent, intent.text)
        self.db.execute(f"UPDATE posts SET id = ?, run = ? WHERE {_ONE}", (id, self.run, *key))

    def unanswered(self, intent: Intent) -> None:
        self.db.execute(
            f"UPDATE posts SET ended = ? WHERE {_ONE}", (time.time(), *self._key(intent.parent, intent.text))
        )

    def withdraw(self, intent: Intent) -> None:
        self.db.execute(f"DELETE FROM posts WHERE {_ONE}", self._key(intent.parent, intent.text))

    def in_doubt(self) -> Intent | None:
        """There is at most one, since nothing is sent while there is."""
        query = "SELECT parent, text, label, sent, ended FROM posts WHERE account = ? AND id IS NULL"
        row = self.db.execute(query, (self.account,)).fetchone()
        return Intent(**row) if row else None

    def knows(self, id: str) -> bool:
        return self._id("account = ? AND id = ?", self.account, id) is not None

    def of_this_run(self) -> list[tuple[str, str]]:
        """The ids and texts of the posts that it published, or found to be published."""
        query = "SELECT id, text FROM posts WHERE account = ? AND run = ? AND id IS NOT NULL ORDER BY rowid"
        return [(id, text) for id, text in self.db.execute(query, (self.account, self.run))]

    def unfinished(self, *, this_run: bool = False) -> list[tuple[Thread, int]]:
        """Approved threads that stopped early, and how many posts of each are on X."""
        query = "SELECT posts, reply_to, run FROM threads WHERE account = ? AND at > ? ORDER BY at"
        found = []
        for posts, reply_to, run in self.db.execute(query, (self.account, time.time() - limits.UNFINISHED_S)):
            thread = Thread(tuple(json.loads(posts)), reply_to)
            try:
                done = len(self.published(thread))
            except Failure:
                continue  # it was finished in other words
            if done < len(thread.posts) and (run == self.run or not this_run):
                found.append((thread, done))
        return found

    def forget(self, label: str) -> bool:
        """Give up a thread and its post in doubt. What is known to be published stays known."""
        key = (self.account, label)
        doubts = self.db.execute("DELETE FROM posts WHERE account = ? AND label = ? AND id IS NULL", key).rowcount
        return bool(doubts + self.db.execute("DELETE FROM threads WHERE account = ? AND label = ?", key).rowcount)

    def _key(self, parent: str, text: str) -> tuple[str, str, str]:
        return self.account, parent, essence(text)

    def _id(self, condition: str, *values: str) -> str | None:
        row = self.db.execute(f"SELECT id FROM posts WHERE {condition} AND id IS NOT NULL", values).fetchone()
        return row["id"] if row else None
