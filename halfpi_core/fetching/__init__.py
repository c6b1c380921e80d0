"""Fetching from the web, for Mind's tools and for packs. `client` is apart, since it is slow to import."""

from halfpi_core.fetching._addresses import Guard
from halfpi_core.fetching._charsets import text_of
from halfpi_core.fetching._extraction import extract
from halfpi_core.fetching._limits import TEXT_CHARS
from halfpi_core.fetching._urls import Url, parse_url, urls_in
from halfpi_core.fetching._waiting import retry_after_s

__all__ = ["TEXT_CHARS", "Guard", "Url", "extract", "parse_url", "retry_after_s", "text_of", "urls_in"]
