"""An OpenAI-compatible `/embeddings` endpoint, asked through the budget and onto the ledger."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import httpx
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from gateway_core import is_loopback
from gateway_core.wire import Usage
from halfpi_mind.config import BudgetSettings
from halfpi_mind.last_check import as_extensions
from halfpi_mind.models.failures import Failure, connection_failure, too_large
from halfpi_mind.models.inflating import body_of
from halfpi_mind.models.interface import ModelError
from halfpi_mind.models.keys import read_key, without_key
from halfpi_mind.models.prices import cost_usd
from halfpi_mind.models.response import read_refusal
from halfpi_mind.models.tokens import estimate_tokens
from halfpi_mind.search import limits
from halfpi_mind.search.embedders.interface import EmbeddingError, Vectors
from halfpi_mind.search.settings import EmbeddingSettings
from halfpi_mind.spending import ledger
from halfpi_mind.store.database import Database


class _Item(BaseModel):
    index: int = 0
    """Gemini leaves out a zero."""
    embedding: Annotated[list[FiniteFloat], Field(min_length=1, max_length=limits.DIMENSIONS)]


class _Usage(BaseModel):
    prompt_tokens: Annotated[int, Field(ge=0, lt=2**31)] = 0


class _Answer(BaseModel):
    data: list[_Item]
    usage: _Usage | None = None


class EndpointEmbedder:
    batch = limits.ENDPOINT_BATCH

    def __init__(self, settings: EmbeddingSettings, folder: Path, database: Database, budget: BudgetSettings) -> None:
        self._settings, self._folder, self._database, self._budget = settings, folder, database, budget
        self._endpoint = endpoint = settings.endpoint
        self.identity = f"{endpoint.url} {settings.model} {settings.dimensions}"
        self._client = httpx.AsyncClient(
            headers={"Accept-Encoding": "identity", "User-Agent": "halfpi"},
            timeout=None,
            trust_env=not is_loopback(endpoint.url),
        )

    async def embed(self, texts: Sequence[str], *, background: bool) -> Vectors:
        """If cancelled, the estimate stays on the ledger."""
        try:
            key = read_key(self._settings, self._folder)
        except ModelError as error:
            raise EmbeddingError(str(error)) from None
        entry = await self._reserve(await self._charge(sum(map(estimate_tokens, texts)), estimated=True), background)
        try:
            answer = await self._ask(texts, key)
        except Failure as failure:
            await self._database.write(lambda transaction: ledger.settle(transaction, entry, None))
            said = without_key(str(failure), key).rstrip(".")
            text = f"The embedding model {self._settings.model} {said}. Check [embeddings] in mind.toml."
            raise EmbeddingError(text, objection=failure.objection or failure.overflow) from None
        if answer.usage and answer.usage.prompt_tokens:
            charge = await self._charge(answer.usage.prompt_tokens, estimated=False)
            await self._database.write(lambda transaction: ledger.settle(transaction, entry, charge))
        return [item.embedding for item in sorted(answer.data, key=lambda item: item.index)]

    async def close(self) -> None:
        await self._client.aclose()

    async def _ask(self, texts: Sequence[str], key: str | None) -> _Answer:
        request: dict[str, object] = {"model": self._settings.model, "input": texts, "encoding_format": "float"}
        if self._settings.dimensions:
            request["dimensions"] = self._settings.dimensions
        url, headers = f"{self._endpoint.url}/embeddings", {"Authorization": f"Bearer {key}"} if key else {}
        body, checked = bytearray(), as_extensions(self._database.confirm)
        try:
            async with (
                asyncio.timeout(limits.BATCH_S),
                self._client.stream("POST", url, json=request, headers=headers, extensions=checked) as response,
            ):
                chunks = body_of(response)
                if not response.is_success:
                    raise await read_refusal(response.status_code, response.headers, chunks, httpx.HTTPError)
                async for chunk in chunks:
                    body += chunk
                    if len(body) > limits.ANSWER_BYTES:
                        raise too_large(f"an answer of over {limits.ANSWER_BYTES} bytes")
            answer = _Answer.model_validate_json(body)
        except TimeoutError:
            raise Failure(f"did not answer within {limits.BATCH_S} s") from None
        except (httpx.HTTPError, OSError) as error:
            raise connection_failure(error) from None
        except ValidationError:
            raise Failure("answered with something other than vectors") from None
        if len(answer.data) != len(texts) or len({len(item.embedding) for item in answer.data}) != 1:
            raise Failure("did not give one vector of the same size for each text")
        return answer

    async def _charge(self, tokens: int, *, estimated: bool) -> ledger.Charge:
        usage = Usage(input_tokens=tokens)
        return ledger.Charge(usage, await cost_usd(self._endpoint, usage), estimated)

    async def _reserve(self, estimate: ledger.Charge, background: bool) -> str:
        share, tokens, usd = limits.BACKGROUND_SHARE, self._budget.daily_tokens, self._budget.daily_usd
        if background:
            tokens, usd = tokens and int(tokens * share), usd and usd * share
        budget, model = BudgetSettings(daily_tokens=tokens, daily_usd=usd), self._settings.model
        try:
            return await self._database.write(lambda tx: ledger.reserve(tx, budget, None, None, model, estimate))
        except ledger.OverBudget as over:
            paused = (
                f"Vectors are made only until {share:.0%} of the daily budget is spent. "
                f"Wait for midnight on Mind, or raise `{over.setting}` under [budget] in mind.toml."
            )
            raise EmbeddingError(paused if background and over.setting else str(over)) from None
