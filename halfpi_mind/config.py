"""mind.toml."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from gateway_core import GatewayError, check_urls
from gateway_core.wire import Mode
from halfpi_core import Settings, WebUrl, load_config, running_web_url
from halfpi_core.listening import split_address
from halfpi_mind.models.settings import KeySettings, ModelSettings
from halfpi_mind.monitoring.settings import MetricsSettings
from halfpi_mind.notifications.settings import NotificationSettings
from halfpi_mind.retention.settings import RetentionSettings
from halfpi_mind.search.settings import EmbeddingSettings
from halfpi_mind.store.location import check_database_url
from halfpi_mind.web.settings import WebSettings

DEFAULT_PORT = 15708
_Seconds = Annotated[float, Field(gt=0, le=365 * 86_400)]


class Limits(Settings):
    max_steps: Annotated[int, Field(ge=1, le=100_000)] = 500
    """Model calls in one turn."""
    approval_wait_s: _Seconds = 86_400
    hand_wait_s: _Seconds = 86_400
    """How long a run waits for an offline Hand before it ends as never started."""
    lease_grace_s: _Seconds = 600
    """How long a Hand may stay silent, beyond a run's own timeout, before the run is lost."""
    drain_s: Annotated[float, Field(ge=0, le=3600)] = 3
    """How long a Mind that is told to stop waits for the model calls under way."""


class BudgetSettings(Settings):
    daily_tokens: Annotated[int, Field(ge=0)] | None = None
    daily_usd: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    turn_tokens: Annotated[int, Field(ge=0)] | None = None
    turn_usd: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None


class MindFile(Settings):
    """Each key is valid, but `model` may name no table. `setup` starts from this, so that it can repair that."""

    model: str | None = None
    models: dict[str, ModelSettings] = Field(default_factory=dict)
    listen: str = f"127.0.0.1:{DEFAULT_PORT}"
    public_url: str | None = None
    """A list in the file is held with commas between its URLs."""
    web_url: WebUrl | None = None
    database: str | None = Field(default=None, repr=False)
    default_mode: Mode = Mode.NORMAL
    limits: Limits = Field(default_factory=Limits)
    budget: BudgetSettings = Field(default_factory=BudgetSettings)
    notifications: NotificationSettings = Field(default_factory=NotificationSettings)
    web: WebSettings = Field(default_factory=WebSettings)
    embeddings: EmbeddingSettings | None = None
    metrics: MetricsSettings | None = None
    retention: RetentionSettings = Field(default_factory=RetentionSettings)

    @property
    def key_tables(self) -> tuple[KeySettings, ...]:
        return *self.models.values(), self.web, *filter(None, [self.embeddings])

    @property
    def links_url(self) -> str | None:
        """What links for a browser start with: `web_url`, else the address of a web Face that runs in this home."""
        return self.web_url or running_web_url()

    @field_validator("database")
    @classmethod
    def _is_a_database_url(cls, url: str | None) -> str | None:
        return url if url is None else check_database_url(url)

    @field_validator("listen")
    @classmethod
    def _is_an_address(cls, listen: str) -> str:
        split_address(listen, DEFAULT_PORT)
        return listen

    @field_validator("public_url", mode="before")
    @classmethod
    def _are_gateway_urls(cls, given: object) -> str | None:
        urls = given if isinstance(given, list) else [given]
        if given is not None and not (urls and all(isinstance(url, str) for url in urls)):
            raise ValueError("it should be a URL in quotes, or a list of them")
        try:
            return None if given is None else check_urls(*urls)
        except GatewayError as error:
            raise ValueError(f"{error} {error.advice}".strip()) from None


class MindConfig(MindFile):
    @model_validator(mode="after")
    def _names_a_model(self) -> Self:
        if self.model not in self.models and (self.model is not None or len(self.models) > 1):
            tables = ", ".join(self.models) or "there are none yet"
            raise ValueError(
                f"`model` should name one of the [models.*] tables ({tables}); `halfpi-mind setup` sets it"
            )
        for name, settings in self.models.items():
            if settings.fallback is not None and settings.fallback not in self.models.keys() - {name}:
                raise ValueError(f"`models.{name}.fallback` should name another of the [models.*] tables")
        return self

    @property
    def default_name(self) -> str | None:
        return self.model or next(iter(self.models), None)

    @property
    def default_model(self) -> ModelSettings | None:
        return self.models[self.default_name] if self.default_name else None


def load_mind_config(folder: Path) -> MindConfig:
    """The settings in that folder; the defaults if it has none."""
    path = folder / "mind.toml"
    return load_config(path, MindConfig) if path.exists() else MindConfig()


def load_mind_file(folder: Path) -> MindFile:
    path = folder / "mind.toml"
    return load_config(path, MindFile) if path.exists() else MindFile()
