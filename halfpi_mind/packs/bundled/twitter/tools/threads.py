"""A post or a thread, and the checks that need nothing but its text."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from halfpi_core.packkit import Failure

from . import limits
from .text import essence, weight

_FORBIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Thread:
    posts: tuple[str, ...]
    reply_to: str = ""

    @classmethod
    def checked(cls, args: Mapping[str, Any]) -> "Thread":
        thread = cls(tuple(args.get("posts") or ()), str(args.get("reply_to") or "").strip())
        if problems := list(thread._problems()):
            raise Failure(" ".join(problems), "Fix that, and call draft again.")
        return thread

    @property
    def arguments(self) -> str:
        reply = {"reply_to": self.reply_to} if self.reply_to else {}
        return json.dumps({"posts": self.posts, **reply}, ensure_ascii=False)

    @property
    def label(self) -> str:
        return "t" + hashlib.sha256(self.arguments.encode()).hexdigest()[:8]

    def _problems(self) -> Iterator[str]:
        if self.reply_to and not re.fullmatch("[1-9][0-9]{0,18}", self.reply_to):
            yield "reply_to must be a post's id, in digits. Leave it out unless this is a reply."
        if not 1 <= len(self.posts) <= limits.THREAD_POSTS:
            yield f"Give 1 to {limits.THREAD_POSTS} posts, not {len(self.posts)}."
            return
        seen: dict[str, int] = {}
        for number, text in enumerate(self.posts, 1):
            if problem := _problem(text):
                yield f"Post {number} {problem}."
            elif (first := seen.setdefault(essence(text), number)) != number:
                yield f"Post {number} repeats post {first}."


def _problem(text: str) -> str | None:
    if not text.strip():
        return "is empty"
    if len(text) > limits.POST_CHARS:
        return f"has {len(text):,} characters, and a post holds {limits.POST_WEIGHT}"
    if found := _FORBIDDEN.search(text):
        return f"holds the control character U+{ord(found[0]):04X}"
    if (over := weight(text) - limits.POST_WEIGHT) > 0:
        return f"counts {limits.POST_WEIGHT + over} of {limits.POST_WEIGHT}: cut at least {over}, or split it"
    return None
