"""The `[web]` table of mind.toml."""

from typing import Literal, Self

from pydantic import field_validator, model_validator

from halfpi_core import ToolFailed
from halfpi_core.fetching import Guard, parse_url
from halfpi_mind.models.settings import KeySettings


class WebSettings(KeySettings):
    allow_private: tuple[str, ...] = ()
    search: Literal["duckduckgo", "searxng", "brave", "off"] = "duckduckgo"
    search_url: str | None = None

    @property
    def key_user(self) -> str:
        return "Brave Search"

    @property
    def usual_variable(self) -> str | None:
        return "BRAVE_API_KEY" if self.search == "brave" and not self.search_url else None

    @field_validator("allow_private")
    @classmethod
    def _hosts_or_networks(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        try:
            Guard(entries)
        except ValueError:
            raise ValueError(
                'expected names, addresses or networks with no scheme or port, such as ["nas.lan", "192.168.1.0/24"]'
            ) from None
        return entries

    @field_validator("search_url")
    @classmethod
    def _an_endpoint(cls, text: str | None) -> str | None:
        try:
            url = None if text is None else parse_url(text)
        except ToolFailed as error:
            raise ValueError(str(error)) from None
        if url and "?" in url.target:
            raise ValueError("expected a URL with no query, such as http://127.0.0.1:8888")
        return str(url) if url else None

    @model_validator(mode="after")
    def _suits_the_engine(self) -> Self:
        if self.search == "searxng" and not self.search_url:
            raise ValueError('search = "searxng" needs search_url, such as "http://127.0.0.1:8888"')
        if self.search_url and "search" not in self.model_fields_set:
            raise ValueError('say what answers at search_url, such as search = "searxng"')
        if (self.api_key_env or self.api_key_file) and self.search not in ("brave", "off"):
            raise ValueError('a key is for search = "brave"')
        return self
