"""Checks of mind.toml's keys."""

from collections.abc import Iterator
from pathlib import Path

from gateway_core.wire import Check
from halfpi_core.checkup import Subject
from halfpi_mind.config import MindConfig
from halfpi_mind.models.interface import ModelError
from halfpi_mind.models.keys import read_key

MIND = Subject("mind")


def check_keys(config: MindConfig, folder: Path) -> Iterator[Check]:
    """As this process finds them. It asks no provider."""
    if not config.models:
        yield MIND.failed("model", "No model is configured.", "Run `halfpi-mind setup`.")
    found = missing = 0
    for table in config.key_tables:
        try:
            found += read_key(table, folder) is not None
        except ModelError as error:
            again = "export it and run `halfpi-mind install-service` again" if table.key_variable else ""
            yield MIND.failed("keys", str(error), f"For a service, {again}." if again else "Correct the key file.")
            missing += 1
    if found and not missing:
        yield MIND.ok("keys", f"{found} found.")
