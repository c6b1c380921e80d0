"""The one loop around both adapters: the key, time limits, retries, and errors that are safe to show."""

import asyncio
import logging
import random
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from gateway_core.wire import Usage
from halfpi_mind.models import limits, prices
from halfpi_mind.models.failures import Failure
from halfpi_mind.models.history import acceptable
from halfpi_mind.models.images import Selection, Verdicts
from halfpi_mind.models.interface import ContextOverflow, ModelError, Permit, Progress, Prompt, Reply
from halfpi_mind.models.keys import read_key, without_key
from halfpi_mind.models.response import Watchdog
from halfpi_mind.models.settings import ModelSettings
from halfpi_mind.models.text import well_formed

log = logging.getLogger(__name__)


class Adapter(Protocol):
    async def attempt(self, prompt: Prompt, key: str | None, progress: Progress, watchdog: Watchdog) -> Reply:
        """Ask once, or raise Failure. Cancelling closes the stream."""

    async def close(self) -> None: ...


class RetryingModel:
    """A Model. `load` is called on first use, in a thread, because imports and certificates take a while."""

    def __init__(self, settings: ModelSettings, folder: Path, load: Callable[[], Adapter]) -> None:
        self.name = settings.name
        self.prompt_tokens = settings.context_window - settings.reply_tokens
        self._settings = settings
        self._folder = folder
        self._load = load
        self._loading = asyncio.Lock()
        self._adapter: Adapter | None = None
        self._verdicts = Verdicts()

    async def reply(self, prompt: Prompt, progress: Progress, permit: Permit | None = None) -> Reply:
        """Stream one reply, retrying what is worth retrying. Cancelling closes the stream, or ends the wait."""
        key = read_key(self._settings, self._folder)
        adapter = await self._loaded()
        selection = Selection(acceptable(prompt.entries, self._settings, prompt.memo), self._verdicts, prompt.memo)
        patience = Patience(self._settings.retries)
        failure: Failure | None = None
        while True:
            if failure and permit:
                await permit()
            prompt = replace(prompt, system=well_formed(prompt.system), entries=selection.entries())
            try:
                async with asyncio.timeout(None) as timeout:
                    watchdog = Watchdog(self._settings, timeout)
                    reply = await adapter.attempt(prompt, key, progress, watchdog)
                selection.succeeded()
                return reply
            except TimeoutError:
                failure = watchdog.failure()
            except Failure as error:
                failure = error
            # Out here, the errors raised below are not chained to one that may hold the key.
            cause = self._describe(failure, key)
            if failure.objection and selection.narrow():
                progress("retry", f"{cause} Trying again with fewer images.")
                continue
            if (wait_s := patience.wait_after(failure, watchdog.fruitless_s)) is None:
                kind = ContextOverflow if failure.overflow else ModelError
                raise kind(" ".join(filter(None, (cause, patience.account(failure), failure.advice))))
            reason = f"{cause} Trying again in {wait_s:.1f} s."
            facts = {"event": "model.retry", "model": self.name, "wait_s": round(wait_s, 1)}
            log.info("%s", cause.partition(": ")[0], extra=facts)  # the provider's own words may quote the request
            progress("retry", reason)
            await asyncio.sleep(wait_s)

    async def cost_usd(self, usage: Usage) -> float | None:
        return await prices.cost_usd(self._settings, usage)

    async def close(self) -> None:
        adapter, self._adapter = self._adapter, None
        if adapter:
            await adapter.close()

    async def _loaded(self) -> Adapter:
        async with self._loading:
            if self._adapter is None:
                try:
                    self._adapter = await asyncio.to_thread(self._load)
                except Exception as error:  # not quoted, since a proxy's URL may hold a password
                    raise ModelError(
                        f"Cannot make a client for the model {self.name} ({type(error).__name__}). Check its base_url, "
                        "and Mind's HTTPS_PROXY, ALL_PROXY (only http:// proxies work) and SSL_CERT_FILE."
                    ) from None
            return self._adapter

    def _describe(self, failure: Failure, key: str | None) -> str:
        said = without_key(well_formed(str(failure)[: limits.ERROR_BODY_MAX_BYTES]), key)
        said = " ".join("".join(c if c.isprintable() else " " for c in said).split())
        if len(said) > limits.ERROR_MAX_CHARS:
            said = said[: limits.ERROR_MAX_CHARS] + "…"
        full_stop = "" if said.endswith((".", "!", "?", "…", "。")) else "."
        return f"The model {self.name} at {urlsplit(self._settings.url).netloc} {said}{full_stop}"


class Patience:
    """Decides whether to try again, and when. No I/O and no clock."""

    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._failures = 0
        self._fruitless_s = 0.0

    def wait_after(self, failure: Failure, fruitless_s: float) -> float | None:
        """The seconds to wait before the next attempt, or None to give up."""
        self._failures += 1
        self._fruitless_s += fruitless_s
        if not failure.retry or self._failures > self._retries or self._asks_too_much(failure):
            return None
        if self._failures > 1 and self._fruitless_s > self._retries * limits.FRUITLESS_S_PER_RETRY:
            return None
        backoff_s = min(limits.FIRST_BACKOFF_S * 2.0 ** (self._failures - 1), limits.BACKOFF_MAX_S)
        if failure.wait_s is not None:
            return failure.wait_s + random.uniform(0, limits.FIRST_BACKOFF_S / 4)
        backoff_s *= random.uniform(0.75, 1)
        self._fruitless_s += backoff_s
        return backoff_s

    def account(self, failure: Failure) -> str:
        """Why we gave up, where the failure itself does not say."""
        if failure.retry and self._asks_too_much(failure):
            return f"It asks for a wait of {failure.wait_s:.0f} s; ask again after that."
        return f"Gave up after {self._failures} attempts." if failure.retry and self._failures > 1 else ""

    @staticmethod
    def _asks_too_much(failure: Failure) -> bool:
        return (failure.wait_s or 0) > limits.RETRY_AFTER_MAX_S
