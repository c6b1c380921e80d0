"""One attempt at a Chat Completions reply, over connections that are kept alive."""

import httpx
from pydantic_core import to_json

from halfpi_mind.last_check import Confirm
from halfpi_mind.models.failures import Failure, connection_failure
from halfpi_mind.models.inflating import body_of
from halfpi_mind.models.interface import Progress, Prompt, Reply
from halfpi_mind.models.openai.clients import client_for
from halfpi_mind.models.openai.reply import ChatDraft
from halfpi_mind.models.openai.request import known_quirks, quirks_in, request_body
from halfpi_mind.models.response import Watchdog, read_refusal, read_reply
from halfpi_mind.models.settings import ModelSettings


class OpenAIAdapter:
    def __init__(self, settings: ModelSettings, confirm: Confirm | None) -> None:
        self._settings = settings
        self._quirks = known_quirks(settings)
        self._client = client_for(f"{settings.url}/chat/completions", confirm)

    async def attempt(self, prompt: Prompt, key: str | None, progress: Progress, watchdog: Watchdog) -> Reply:
        """Ask once. If the server objects to our dialect, ask again in its own, and keep to that from now on."""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        quirks = self._quirks
        body = request_body(prompt, self._settings, quirks)
        while True:
            try:
                async with self._client.post(headers, to_json(body)) as response:
                    if response.is_success:
                        self._quirks |= quirks
                        draft = ChatDraft(self._settings.name, prompt, progress)
                        return await read_reply(body_of(response), draft, watchdog, httpx.HTTPError)
                    failure = await read_refusal(
                        response.status_code, response.headers, body_of(response), httpx.HTTPError
                    )
            except (httpx.HTTPError, OSError) as error:
                raise connection_failure(error) from None
            quirks |= quirks_in(str(failure)) if _is_objection(response, failure) else frozenset()
            refused, body = body, request_body(prompt, self._settings, quirks)
            if body == refused:
                raise failure

    async def close(self) -> None:
        await self._client.close()


def _is_objection(response: httpx.Response, failure: Failure) -> bool:
    return response.status_code in (400, 422) and not failure.overflow
