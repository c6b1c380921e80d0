"""A strict stand-in for X's API v2 on loopback, written from docs.x.com. It shares no code with the pack or oauthlib.

What X would refuse as malformed is also kept in `violations`, and so is every attempt to publish a text again.
"""

import base64
import hmac
import html
import itertools
import json
import re
import threading
import time
import unicodedata
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

KEYS = {
    "X_API_KEY": "app-key-41c7",
    "X_API_SECRET": "app secret/+&=9be2",
    "X_ACCESS_TOKEN": "2244-token-77d0",
    "X_ACCESS_TOKEN_SECRET": "token~secret%5a13",
}
ME, STRANGER = "2244", "9001"
NAMES = {ME: "ann", STRANGER: "bob"}
LINK = re.compile(r"(?:https?://|\b(?=example\.(?:com|org)\b))[^\s]*[^\s.,!?]")
FIELDS = {"author_id", "created_at", "entities", "public_metrics", "referenced_tweets"}
PAGING = {"max_results", "since_id", "until_id", "start_time", "pagination_token"}


class Problem(Exception):
    def __init__(self, status, detail):
        self.status, self.body = status, {"title": "Problem", "type": "about:blank", "status": status, "detail": detail}


class Violation(Problem):
    pass


def require(condition, detail, status=400):
    if not condition:
        raise Violation(status, detail)


def signature(method, url, pairs, *secrets):
    def escaped(text):
        return quote(text, safe="")

    parameters = "&".join(f"{key}={value}" for key, value in sorted((escaped(k), escaped(v)) for k, v in pairs))
    base = "&".join(map(escaped, (method, url, parameters)))
    return base64.b64encode(hmac.digest("&".join(map(escaped, secrets)).encode(), base.encode(), "sha1")).decode()


def weighed(text):
    """Good for the tests' texts, which have no emoji of several code points."""
    light = "[\0-\u10ff\u2000-\u200d\u2010-\u201f\u2032-\u2037]"
    text = LINK.sub("x" * 23, unicodedata.normalize("NFC", text))
    return len(text) + len(re.sub(light, "", text))


class XServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts, self.requests, self.violations = [], [], []
        self.faults = defaultdict(list)
        """By endpoint, for its next requests: functions from the work to a status and a body, or None to hang up."""
        self.windows = {}
        """By endpoint: [the headers' prefix, requests left, reset]."""
        self.unlisted = set()
        """Ids that the timelines do not show yet."""
        self._ids, self._nonces = itertools.count(1_900_000_000_000_000_001), set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert not self.violations

    @property
    def published(self):
        return [post["sent"] for post in self.posts if post["author_id"] == ME]

    def is_one_thread(self):
        own = [post for post in self.posts if post["author_id"] == ME]
        return [post["parent"] for post in own] == [None, *(post["id"] for post in own[:-1])]

    def add(self, text, author=ME, parent=None, **metrics):
        id, urls = str(next(self._ids)), []

        def shortened(found):
            target = found[0] if "://" in found[0] else f"http://{found[0]}"
            urls.append({"url": f"https://t.co/{id[-6:]}L{len(urls):03}", "expanded_url": target})
            return urls[-1]["url"]

        shown = html.escape(LINK.sub(shortened, unicodedata.normalize("NFC", text).strip()), quote=False)
        above = next((post for post in self.posts if post["id"] == parent), None)
        if above and above["author_id"] != author:
            shown = f"@{NAMES[above['author_id']]} {shown}"
        counts = ("retweet", "reply", "like", "quote", "bookmark", "impression")
        post = {"id": id, "text": shown, "edit_history_tweet_ids": [id], "author_id": author, "parent": parent}
        post |= {"sent": text, "created_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}.000Z"}
        post["public_metrics"] = {f"{name}_count": metrics.get(name, 0) for name in counts}
        post |= {"entities": {"urls": urls}} if urls else {}
        post |= {"referenced_tweets": [{"type": "replied_to", "id": parent}]} if parent else {}
        self.posts.append(post)
        return id

    def mention(self, text):
        return self.add(f"@ann {text}", STRANGER)

    def authenticate(self, method, path, query, header):
        require(header.startswith("OAuth "), "This needs OAuth 1.0a User Context.", 403)
        given = {key: unquote(value) for key, value in re.findall(r'(\w+)="([^"]*)"', header)}
        claimed = given.pop("oauth_signature", None)
        names = {
            f"oauth_{name}" for name in ("consumer_key", "nonce", "signature_method", "timestamp", "token", "version")
        }
        require(given.keys() == names, f"OAuth parameters: {sorted(given)}", 401)
        require((given["oauth_signature_method"], given["oauth_version"]) == ("HMAC-SHA1", "1.0"), "method", 401)
        require(abs(int(given["oauth_timestamp"]) - time.time()) < 300, "timestamp", 401)
        require(given["oauth_nonce"] not in self._nonces, "a used nonce", 401)
        self._nonces.add(given["oauth_nonce"])
        key, secret, token, token_secret = KEYS.values()
        right = signature(method, self.url + path, [*query, *given.items()], secret, token_secret)
        if (given["oauth_consumer_key"], given["oauth_token"], claimed) != (key, token, right):
            raise Problem(401, "Unauthorized")

    def count(self, endpoint, headers):
        window = self.windows.get(endpoint)
        prefix, left, reset = window if window and window[2] > time.time() else ("x-rate-limit", 100, time.time() + 900)
        for name in {"x-rate-limit", prefix}:
            remaining, at = (max(left - 1, 0), reset) if name == prefix else (99, time.time() + 900)
            headers |= {f"{name}-limit": 100, f"{name}-remaining": remaining, f"{name}-reset": int(at)}
        if not left:
            raise Problem(429, "Too Many Requests")
        if window:
            window[1] = left - 1

    def me(self, query, body):
        require(not query, "parameters")
        return 200, {"data": {"id": ME, "name": "Ann", "username": NAMES[ME]}}

    def create(self, query, body):
        require(not query and isinstance(body, dict) and body.keys() <= {"text", "reply"}, "the body's keys")
        text, reply = body.get("text"), body.get("reply", {"in_reply_to_tweet_id": None})
        require(isinstance(text, str) and text.strip() and weighed(text) <= 280, "the text's length")
        require(reply.keys() == {"in_reply_to_tweet_id"}, "the reply's keys")
        parent = reply["in_reply_to_tweet_id"]
        require("reply" not in body or (isinstance(parent, str) and re.fullmatch("[0-9]{1,19}", parent)), "the id")
        if parent and all(post["id"] != parent for post in self.posts):
            raise Problem(403, "You attempted to reply to a Tweet that is deleted or not visible to you.")
        require(text not in self.published, "You are not allowed to create a Tweet with duplicate content.", 403)
        self.add(text, parent=parent)
        return 201, {"data": self._shown(self.posts[-1], ())}

    def tweets(self, query, body):
        require(query.pop("exclude", "retweets") == "retweets", "exclude")
        return self._page(query, lambda post: post["author_id"] == ME)

    def mentions(self, query, body):
        return self._page(query, lambda post: "@ann" in post["text"])

    def _page(self, query, belongs):
        require(query.keys() <= PAGING | {"tweet.fields", "expansions", "user.fields"}, f"parameters: {sorted(query)}")
        fields, size = query.get("tweet.fields", "author_id").split(","), int(query.get("max_results", 10))
        require(set(fields) <= FIELDS and 5 <= size <= 100, "tweet.fields or max_results")
        start = query.get("start_time", "2010-11-06T00:00:00Z")
        require(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", start), "start_time")
        below = min(int(query.get("until_id", 1 << 63)), int(query.get("pagination_token", "z" * 13), 36))
        found = [
            post
            for post in reversed(self.posts)
            if belongs(post) and post["id"] not in self.unlisted and post["created_at"][:19] >= start[:19]
            if int(query.get("since_id", 0)) < int(post["id"]) < below
        ]
        if not (page := found[:size]):
            return 200, {"meta": {"result_count": 0}}
        meta = {"result_count": len(page), "newest_id": page[0]["id"], "oldest_id": page[-1]["id"]}
        if len(found) > size:
            meta["next_token"] = _base36(int(page[-1]["id"]))
        answer = {"data": [self._shown(post, fields) for post in page], "meta": meta}
        if query.get("expansions") == "author_id":
            authors = {post["author_id"] for post in page}
            answer["includes"] = {"users": [{"id": id, "name": NAMES[id], "username": NAMES[id]} for id in authors]}
        return 200, answer

    def _shown(self, post, fields):
        return {key: post[key] for key in ("id", "text", "edit_history_tweet_ids", *fields) if key in post}


def _base36(number):
    return (_base36(number // 36) if number >= 36 else "") + "0123456789abcdefghijklmnopqrstuvwxyz"[number % 36]


_ROUTES = {
    ("GET", "/2/users/me"): "me",
    ("POST", "/2/tweets"): "create",
    ("GET", f"/2/users/{ME}/tweets"): "tweets",
    ("GET", f"/2/users/{ME}/mentions"): "mentions",
}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        headers = {}
        try:
            answer = self._answer(headers)
        except Problem as problem:
            self.server.violations += [problem.body["detail"]] * isinstance(problem, Violation)
            answer = problem.status, problem.body
        if answer:
            content = json.dumps(answer[1]).encode()
            with suppress(OSError):
                self.send_response(answer[0])
                for name, value in {
                    **headers,
                    "content-type": "application/json",
                    "content-length": len(content),
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

    do_POST = do_GET

    def _answer(self, headers):
        x, parts = self.server, urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        query = parse_qsl(parts.query, keep_blank_values=True)
        require(endpoint := _ROUTES.get((self.command, parts.path)), f"no route {parts.path}", 404)
        x.requests.append(endpoint)
        x.authenticate(self.command, parts.path, query, self.headers.get("authorization", ""))
        require(bool(content) == (self.headers.get("content-type") == "application/json"), "content-type")
        x.count(endpoint, headers)
        fault = (x.faults[endpoint].pop(0) if x.faults[endpoint] else None) or (lambda work: work())
        return fault(lambda: getattr(x, endpoint)(dict(query), json.loads(content) if content else None))
