"""X's API v2, signed with OAuth 1.0a for one account. No request is ever repeated here."""

import hashlib
import json
import os
import re
import sqlite3
import time
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import urlencode

import httpx
from oauthlib.oauth1 import Client
from pydantic import BaseModel, ValidationError

from halfpi_core.packkit import Failure

from . import limits
from .allowances import Allowances
from .answers import Created, Me, Page, User
from .wording import quoted

_Answer = TypeVar("_Answer", bound=BaseModel)
_ADDRESS = re.compile(
    r"https://api\.(?:x|twitter)\.com|(https?://(?:127\.0\.0\.1|\[::1\]|localhost)(?::([0-9]{1,5}))?)"
)
_SECRETS = ("X_API_KEY", "X_API_SECRET", "X_ACCESS_TOKEN", "X_ACCESS_TOKEN_SECRET")
_ADVICE = {
    401: "Check the four keys with `halfpi pack secret twitter`, and the Hand's clock.",
    402: "Check the credit of your X developer account.",
    403: "If that names no cause, check that your plan includes this, and that the token may read and write.",
}
POSTING = "posting"


class Trouble(Failure):
    def __init__(self, cause: str, advice: str = "Run the pack again later.") -> None:
        super().__init__(cause, advice, done=True)


class Refused(Trouble):
    """The request certainly had no effect."""


class Rejected(Refused):
    """And it would be no use to send it again."""


class Duplicate(Rejected):
    """X has that text already."""


class Unanswered(Trouble):
    """The request may have had its effect."""


def checked_address(given: object) -> tuple[str, bool]:
    """The address, and whether it is on loopback."""
    found = _ADDRESS.fullmatch(str(given).strip().lower().removesuffix("/"))
    if not found or int(found[2] or 0) > 65_535:
        raise Trouble(
            f"The setting api_url is {quoted(str(given))}, which is neither https://api.x.com nor on loopback.",
            "Nothing was sent. Undo it with `halfpi pack configure twitter --reset api_url`.",
        )
    return found[0], bool(found[1])


class Api:
    def __init__(self, db: sqlite3.Connection, address: object) -> None:
        self._db = db
        self._address, local = checked_address(address)
        secrets = [os.environ.get(name, "") for name in _SECRETS]
        self._signer = Client(*secrets)
        self._keys = hashlib.sha256(json.dumps([local and self._address, *secrets]).encode()).hexdigest()
        self._http = httpx.Client(timeout=limits.REQUEST_S, trust_env=not local, headers={"Connection": "close"})
        self.allowances = Allowances(db, self._keys)

    def me(self) -> User:
        """X is asked once for each set of keys."""
        if row := self._db.execute("SELECT id, username FROM login WHERE keys = ?", (self._keys,)).fetchone():
            return User(**row)
        user = self._request("the account", Me, "/2/users/me").data
        self._db.execute("INSERT INTO login VALUES (?, ?, ?)", (self._keys, user.id, user.username))
        return user

    def create(self, text: str, parent: str) -> str:
        reply = {"reply": {"in_reply_to_tweet_id": parent}} if parent else {}
        return self._request(POSTING, Created, "/2/tweets", {"text": text, **reply}).data.id

    def own_posts(self, **query: str | int | None) -> Page:
        fields = {"tweet.fields": "entities,referenced_tweets,public_metrics", "exclude": "retweets"}
        return self._timeline("the account's posts", "tweets", {**fields, **query})

    def mentions(self, **query: str | int | None) -> Page:
        fields = {"tweet.fields": "entities,author_id", "expansions": "author_id", "user.fields": "username"}
        return self._timeline("mentions", "mentions", {**fields, **query})

    def _timeline(self, endpoint: str, name: str, query: Mapping[str, str | int | None]) -> Page:
        given = urlencode({key: value for key, value in query.items() if value})
        return self._request(endpoint, Page, f"/2/users/{self.me().id}/{name}?{given}")

    def _request(self, endpoint: str, shape: type[_Answer], path: str, body: object = None) -> _Answer:
        if shortage := self.allowances.shortage(endpoint):
            raise Refused(shortage)
        try:
            status, content = self._exchange(endpoint, self._address + path, body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Refused(f"Cannot reach {self._address}: {error}.", "Check the Hand's network.") from None
        except httpx.HTTPError as error:
            raise Unanswered(f"X gave no answer for {endpoint} ({type(error).__name__}).") from None
        if status not in (200, 201):
            raise self._trouble(endpoint, status, content)
        try:
            return shape.model_validate_json(content)
        except ValidationError:
            raise Unanswered(f"X's answer for {endpoint} is not as documented: {_detail(content)}.") from None

    def _exchange(self, endpoint: str, url: str, body: object) -> tuple[int, bytes]:
        method = "GET" if body is None else "POST"
        _, signed, _ = self._signer.sign(url, method)  # a JSON body is no part of the signature
        content, deadline = bytearray(), time.monotonic() + limits.REQUEST_S
        with self._http.stream(method, url, headers=signed, json=body) as response:
            self.allowances.note(endpoint, response.status_code, response.headers)
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > limits.ANSWER_BYTES or time.monotonic() > deadline:
                    raise Unanswered(f"X's answer for {endpoint} is too long or too slow.")
            return response.status_code, bytes(content)

    def _trouble(self, endpoint: str, status: int, content: bytes) -> Trouble:
        cause = f"X answered {status} for {endpoint}: {_detail(content)}."
        if status == 429:
            return Refused(f"{cause} {self.allowances.shortage(endpoint) or ''}".strip())
        if status == 408 or not 400 <= status < 500:
            return Unanswered(cause)
        if status == 403 and b"duplicate content" in content:
            return Duplicate(cause, "Write something else.")
        return (Refused if status in (401, 402) else Rejected)(cause, _ADVICE.get(status, ""))


def _detail(content: bytes) -> str:
    try:
        problem = json.loads(content)
    except (ValueError, RecursionError):
        problem = None
    match problem:
        case {"errors": [{"message": str(said)} | {"detail": str(said)}, *_]} | {"detail": str(said)}:
            return quoted(said, 300)
    return quoted(content[:1000].decode(errors="replace"), 100)
