"""What a model call cost. An unknown price is None, never zero."""

import asyncio
from contextlib import suppress

from gateway_core.wire import Usage
from halfpi_mind.models.settings import ModelSettings, Price

_MILLION = 1_000_000


async def cost_usd(settings: ModelSettings, usage: Usage) -> float | None:
    """At the owner's own prices; else, on a provider's own endpoint, at those that genai-prices ships."""
    if settings.price:
        return _at(settings.price, usage)
    return await asyncio.to_thread(listed, settings, usage) if settings.provider else None


def _at(price: Price, usage: Usage) -> float:
    fresh = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
    read, write = (price.input if rate is None else rate for rate in (price.cache_read, price.cache_write))
    cached = usage.cache_read_tokens * read + usage.cache_write_tokens * write
    return (fresh * price.input + cached + usage.output_tokens * price.output) / _MILLION


def listed(settings: ModelSettings, usage: Usage) -> float | None:
    import genai_prices

    with suppress(LookupError, ValueError):
        counts = genai_prices.Usage(**usage.model_dump())
        return float(genai_prices.calc_price(counts, settings.name, provider_api_url=settings.url).total_price) or None
    return None
