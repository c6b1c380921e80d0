"""From settings to a model."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from gateway_core.wire import Usage
from halfpi_mind.last_check import Confirm
from halfpi_mind.models import prices
from halfpi_mind.models.interface import Model
from halfpi_mind.models.retrying import Adapter, RetryingModel
from halfpi_mind.models.settings import ModelSettings


def open_model(settings: ModelSettings, folder: Path, confirm: Confirm | None = None) -> Model:
    """A model that reads its key, imports its client and connects only when it is asked for a reply."""
    return RetryingModel(settings, folder, partial(_load_adapter, settings, confirm))


def load_ahead(tables: Iterable[ModelSettings]) -> None:
    """Import in the background what their first replies would, which for Anthropic's SDK takes seconds."""

    def load() -> None:
        for settings in tables:
            with suppress(Exception):  # the first reply tries again, and says what is wrong
                _load_adapter(settings, None)  # it has no connection yet
                if settings.provider and not settings.price:
                    prices.listed(settings, Usage())

    threading.Thread(target=load, name="load-ahead", daemon=True).start()


def _load_adapter(settings: ModelSettings, confirm: Confirm | None) -> Adapter:
    if settings.api == "anthropic":
        from halfpi_mind.models.anthropic.adapter import AnthropicAdapter

        return AnthropicAdapter(settings, confirm)
    from halfpi_mind.models.openai.adapter import OpenAIAdapter

    return OpenAIAdapter(settings, confirm)
