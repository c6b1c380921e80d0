"""One short request to a model, through the budget and onto the ledger."""

import asyncio
import time
from pathlib import Path

from gateway_core.wire import Check, Usage
from halfpi_mind.checkup import limits
from halfpi_mind.checkup.settings import MIND
from halfpi_mind.config import MindConfig
from halfpi_mind.errors import Unavailable
from halfpi_mind.models.interface import Model, ModelError, Reply
from halfpi_mind.models.providers import open_model
from halfpi_mind.models.trial import TRIAL_PROMPT, TRIAL_TOKENS
from halfpi_mind.spending import ledger
from halfpi_mind.spending.ledger import Charge, OverBudget
from halfpi_mind.store.database import Database


async def try_model(name: str, config: MindConfig, folder: Path, database: Database) -> Check:
    title, table = f"model {name}", f"[models.{name}] in mind.toml"
    model, started = open_model(config.models[name].model_copy(update={"retries": 0}), folder), time.monotonic()
    try:
        async with asyncio.timeout(limits.MODEL_S):
            reply = await _ask(model, config, database)
    except TimeoutError:
        cause = f"{model.name} did not finish a short answer in {limits.MODEL_S} s. An estimate is on the ledger."
        return MIND.failed(title, cause, f"Check its server, and `base_url` under {table}.")
    except ModelError as error:
        return MIND.failed(title, str(error), f"Correct {table} or its key, or run `halfpi-mind setup`; restart Mind.")
    except (OverBudget, Unavailable) as error:
        return MIND.skipped(title, f"It was not asked. {error}")
    finally:
        await model.close()
    spent = reply.usage.input_tokens + reply.usage.output_tokens
    detail = f"{model.name} answered in {time.monotonic() - started:.1f} s, for {spent:,} tokens."
    return MIND.ok(title, detail).model_copy(update={"usage": reply.usage})


async def _ask(model: Model, config: MindConfig, database: Database) -> Reply:
    """If it is cancelled, or fails once the reply has begun, the estimate stands."""
    expected = Usage(input_tokens=TRIAL_TOKENS, output_tokens=limits.MODEL_REPLY_TOKENS)
    estimate = Charge(expected, await model.cost_usd(expected), estimated=True)
    entry = await database.write(lambda tx: ledger.reserve(tx, config.budget, None, None, model.name, estimate))
    heard: list[str] = []
    try:
        reply = await model.reply(TRIAL_PROMPT, lambda kind, text: heard.append(kind))
    except ModelError:
        if not heard:
            await database.write(lambda tx: ledger.settle(tx, entry, None))
        raise
    charge = Charge(reply.usage, await model.cost_usd(reply.usage))
    await database.write(lambda tx: ledger.settle(tx, entry, charge))
    return reply
