"""Why one attempt failed, in the provider's words, and whether another could help."""

import html
import json
import os
import re
import ssl
from collections.abc import Mapping

from halfpi_core.fetching import retry_after_s
from halfpi_mind.models.text import compact

_OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|prompt (is )?too long|input is too long|request_too_large"
    r"|input token count.{0,40}exceeds|exceeded model token limit|maximum prompt length",
    re.IGNORECASE,
)
_OUT_OF_QUOTA = re.compile(r"insufficient_quota|billing_(error|hard_limit|not_active)|spend_limit|PerDay|per-day")
_IMAGES = re.compile(r"image(?!/|-)|multi-?modal|\bvision\b", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]{1,12})s"')
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}
_ADVICE = {
    401: "Check the key, or run `halfpi-mind setup`.",
    404: "Check the model's name and base_url in mind.toml.",
} | dict.fromkeys((301, 302, 307, 308), "Keys do not follow redirects: correct base_url in mind.toml.")


class Failure(Exception):
    """One attempt gave no reply. Its text goes on from the model's name, and may still hold the key."""

    def __init__(
        self,
        text: str,
        *,
        retry: bool = False,
        wait_s: float | None = None,
        overflow: bool = False,
        objection: bool = False,
        advice: str = "",
    ) -> None:
        super().__init__(text)
        self.retry = retry
        self.wait_s = wait_s
        self.overflow = overflow
        self.objection = objection
        """Whether something that the request holds, such as an image, may be the cause."""
        self.advice = advice


def cut_short() -> Failure:
    return Failure("broke off in the middle of its reply", retry=True)


def too_large(what: str) -> Failure:
    return Failure(f"sent {what}", advice="Ask for less at a time.")


def http_failure(status: int, headers: Mapping[str, str], body: str) -> Failure:
    return _judge(f"answered with HTTP {status}", status, body, headers)


def reported_failure(error: object) -> Failure:
    """An error that came after status 200. Unless it says what kind it is, it is the server's own."""
    fields = error if isinstance(error, dict) else {}
    code = str(fields.get("code"))
    status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else _STATUS_OF_TYPE.get(str(fields.get("type")), 500)
    return _judge("reported an error", status, compact(error), {})


def connection_failure(error: BaseException) -> Failure:
    """A network error, by its root cause: the HTTP libraries' wrappers often have no text of their own."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause)
    kinds = {type(link).__name__ for link in chain}
    if refused := next((link for link in chain if isinstance(link, ssl.SSLCertVerificationError)), None):
        advice = "If it comes from your own authority, name that in SSL_CERT_FILE."
        return Failure(f"has a certificate that cannot be trusted: {refused}", advice=advice)
    reason = next(filter(None, map(_reason, reversed(chain))), type(error).__name__)
    if kinds & {"ConnectError", "ConnectTimeout", "ProxyError"}:
        reason = "connecting timed out" if "ConnectTimeout" in kinds else reason
        advice = "Check that the server is running, and base_url in mind.toml."
        return Failure(f"cannot be reached: {reason}", retry=True, advice=advice)
    return Failure(f"lost its connection: {reason}", retry=True)


def quote(body: str) -> str:
    """What a person needs of an error's body, be it JSON in any provider's shape, a web page or plain text."""
    try:
        return _message(json.loads(body)) or body
    except (ValueError, RecursionError):
        if not body.lstrip().startswith("<"):
            return body
    title = re.search(r"<title[^<>]*>([^<]+)", body, re.IGNORECASE)
    return html.unescape(title[1] if title else re.sub(r"<[^<>]*>", " ", body))


def _judge(what: str, status: int, body: str, headers: Mapping[str, str]) -> Failure:
    said = quote(body).strip()
    text = f"{what}: {said}" if said else what
    if status == 402 or _OUT_OF_QUOTA.search(body):
        return Failure(text, advice="Check the account's credit and limits.")
    if status == 413 or (status in (400, 422, 500) and _OVERFLOW.search(body)):
        return Failure(text, overflow=True, objection=status == 413, advice="Check context_window in mind.toml.")
    passing = status in (408, 409, 425, 429) or (status >= 500 and status not in (501, 505))
    retry = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing)
    # For a model without vision, OpenRouter answers 404 and llama.cpp 500.
    objection = status in (400, 415, 422) or (status not in (401, 429) and _IMAGES.search(body) is not None)
    wait_s = _asked_wait(headers, body)
    return Failure(text, retry=retry, wait_s=wait_s, objection=objection, advice=_ADVICE.get(status, ""))


def _message(value: object) -> str:
    match value:
        case str():
            return value
        case [first, *_]:  # Gemini wraps its error in a list
            return _message(first)
        case {"message": str(message), "metadata": {"raw": str(upstream)}}:  # OpenRouter
            return f"{message}: {quote(upstream)}"
        case dict():
            return next(filter(None, (_message(value.get(name)) for name in ("error", "message", "detail"))), "")
    return ""


def _reason(error: BaseException) -> str:
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return str(error)


def _asked_wait(headers: Mapping[str, str], body: str) -> float | None:
    in_body = found[1] if (found := _RETRY_DELAY.search(body)) else ""
    if (milliseconds := retry_after_s({"retry-after": headers.get("retry-after-ms", "")})) is not None:
        return milliseconds / 1000
    asked = retry_after_s(headers)
    return retry_after_s({"retry-after": in_body}) if asked is None else asked
