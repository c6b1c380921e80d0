"""One attempt at a Messages reply, through Anthropic's SDK.

The SDK makes the request. The body is read here, because the SDK's stream has no bound on an event's size, hides
pings, and ends quietly when a reply is cut short.
"""

import os
import re
from dataclasses import replace

import anthropic
import httpx2

from gateway_core import is_loopback
from halfpi_mind.last_check import Confirm, as_extensions
from halfpi_mind.models import limits
from halfpi_mind.models.anthropic.reply import MessageDraft
from halfpi_mind.models.anthropic.request import is_thinking, request_body
from halfpi_mind.models.catalog import ANTHROPIC
from halfpi_mind.models.draft import Body
from halfpi_mind.models.failures import Failure, connection_failure
from halfpi_mind.models.interface import Progress, Prompt, Reply
from halfpi_mind.models.response import Watchdog, read_refusal, read_reply
from halfpi_mind.models.settings import ModelSettings

_STALE_THINKING = re.compile(r"invalid.{0,20}thinking.{0,3} block|thinking.{0,40}cannot be modified", re.IGNORECASE)


class _Refused(anthropic.AnthropicError):
    """Carries a failure out through the SDK, which lets only its own errors pass."""

    def __init__(self, failure: Failure) -> None:
        super().__init__("refused")
        self.failure = failure


class AnthropicAdapter:
    def __init__(self, settings: ModelSettings, confirm: Confirm | None) -> None:
        async def extend(request: httpx2.Request) -> None:
            request.extensions |= as_extensions(confirm)

        self._settings = settings
        self._takes_temperature = True
        self._rejected: dict[int, None] = {}
        """Marks of the thinking blocks that the provider no longer takes, oldest first."""
        timeout = httpx2.Timeout(None, connect=limits.CONNECT_TIMEOUT_S)
        http_client = httpx2.AsyncClient(
            timeout=timeout,
            limits=httpx2.Limits(
                max_connections=None,
                max_keepalive_connections=limits.IDLE_CONNECTIONS_MAX,
                keepalive_expiry=limits.IDLE_CONNECTION_S,
            ),
            verify=httpx2.create_ssl_context(),
            trust_env=not is_loopback(settings.url),  # a proxy has another loopback
            event_hooks={"request": [extend], "response": [_check_status]},
        )
        # Given any key and a URL, the SDK looks for neither in the environment or in its profiles.
        self._client = anthropic.AsyncAnthropic(
            api_key="set-for-each-request",
            base_url=settings.url,
            max_retries=0,
            timeout=timeout,
            http_client=http_client,
            open_telemetry=False,
        )
        self._messages = self._client.messages.with_streaming_response

    async def attempt(self, prompt: Prompt, key: str | None, progress: Progress, watchdog: Watchdog) -> Reply:
        """Newer models, and any that thinks, refuse a temperature."""
        if prompt.temperature is not None and self._takes_temperature:
            try:
                return await self._attempt(prompt, key, progress, watchdog)
            except Failure as failure:
                if "temperature" not in str(failure).lower():
                    raise
                self._takes_temperature = False
        return await self._attempt(replace(prompt, temperature=None), key, progress, watchdog)

    async def _attempt(self, prompt: Prompt, key: str | None, progress: Progress, watchdog: Watchdog) -> Reply:
        """Ask once; and again without the earlier thinking, if that is refused.

        A signature covers what came before its block, so it lapses when old history is shortened or the system
        prompt changes. Left in, it would fail every later request of the conversation.
        """
        body = request_body(prompt, self._settings, self._usable)
        try:
            return await self._ask(body, key, MessageDraft(self._settings.name, prompt, progress), watchdog)
        except _Refused as refused:
            sent = [block for message in body["messages"] for block in message["content"] if is_thinking(block)]
            if not (sent and _STALE_THINKING.search(str(refused.failure))):
                raise refused.failure from None
        marks = [*self._rejected, *map(_mark, sent)]
        self._rejected = dict.fromkeys(marks[-max(limits.REJECTED_SIGNATURES_MAX, len(sent)) :])
        body = request_body(prompt, self._settings, self._usable)
        try:
            return await self._ask(body, key, MessageDraft(self._settings.name, prompt, progress), watchdog)
        except _Refused as refused:
            raise refused.failure from None

    async def close(self) -> None:
        await self._client.close()

    def _usable(self, block: Body) -> bool:
        return _mark(block) not in self._rejected

    async def _ask(self, body: Body, key: str | None, draft: MessageDraft, watchdog: Watchdog) -> Reply:
        # The SDK has no parameter for it any more.
        extra = {"temperature": body.pop("temperature")} if "temperature" in body else {}
        try:
            async with self._messages.create(
                **body, stream=True, extra_headers=self._headers(key), extra_body=extra | self._settings.extra_body
            ) as response:
                return await read_reply(response.http_response.aiter_bytes(), draft, watchdog, httpx2.HTTPError)
        except (anthropic.APIConnectionError, httpx2.HTTPError, OSError) as error:
            raise connection_failure(error) from None

    def _headers(self, key: str | None) -> dict[str, str | anthropic.Omit]:
        ambient = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").split("\n")  # meant for some other endpoint
        headers: dict[str, str | anthropic.Omit] = {
            line.partition(":")[0].strip().lower(): anthropic.omit for line in ambient if ":" in line
        }
        headers["accept-encoding"] = "identity"
        headers["authorization"] = f"Bearer {key}" if key else anthropic.omit
        if key and self._settings.provider != ANTHROPIC:
            headers["x-api-key"] = key  # compatible servers may know only this older header
        return headers


def _mark(block: Body) -> int:
    return hash(str(block.get("signature") or block.get("data")))


async def _check_status(response: httpx2.Response) -> None:
    if not response.is_success:
        chunks = response.aiter_bytes()
        raise _Refused(await read_refusal(response.status_code, response.headers, chunks, httpx2.HTTPError))
