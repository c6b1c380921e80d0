"""From settings to a model."""

from functools import partial
from pathlib import Path

from halfpi_mind.last_check import Confirm
from halfpi_mind.models.interface import Model
from halfpi_mind.models.retrying import Adapter, RetryingModel
from halfpi_mind.models.settings import ModelSettings


def open_model(settings: ModelSettings, folder: Path, confirm: Confirm | None = None) -> Model:
    """A model that reads its key, imports its client and connects only when it is asked for a reply."""
    return RetryingModel(settings, folder, partial(_load_adapter, settings, confirm))


def _load_adapter(settings: ModelSettings, confirm: Confirm | None) -> Adapter:
    if settings.api == "anthropic":
        from halfpi_mind.models.anthropic.adapter import AnthropicAdapter

        return AnthropicAdapter(settings, confirm)
    from halfpi_mind.models.openai.adapter import OpenAIAdapter

    return OpenAIAdapter(settings, confirm)
