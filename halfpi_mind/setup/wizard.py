"""The order of setup's steps. Nothing is written until the last answer is in."""

import asyncio
import os
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationError

from gateway_core import check_urls, is_loopback, split_urls
from halfpi_core import HalfPiError
from halfpi_core.console import warn
from halfpi_mind.config import MindFile, load_mind_file
from halfpi_mind.setup.choice import Choice, ask_for_model, from_environment
from halfpi_mind.setup.dialogue import NoAnswer, ask, at_terminal, choose, confirm, tell


def run_setup(folder: Path, *, if_needed: bool) -> None:
    """Ask, try the answers and write mind.toml. With `if_needed`, only see to a missing model, and send nothing."""
    config = load_mind_file(folder)
    if if_needed and config.models:
        return
    from halfpi_mind.setup.document import save

    path = folder / "mind.toml"
    if if_needed:
        choice = _first_model(folder)
        save(path, choice, {})
        key = f", with the key in {variable}" if (variable := choice.settings.key_variable) else ""
        tell(f"Using {choice.settings.name} at {choice.settings.url}{key}.")
        tell(f"This is saved in {path}. To change it, run `halfpi-mind setup`.")
    else:
        choice = _working_model(config, folder)
        save(path, choice, _addresses(config))
        tell(f"Saved {path}. Start Mind with `halfpi-mind serve`, or restart it if it is running.")


def _first_model(folder: Path) -> Choice:
    try:
        return from_environment() or ask_for_model({}, folder)
    except NoAnswer as error:
        advice = "Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or run `halfpi-mind setup` at a terminal."
        raise HalfPiError(f"No model is configured. {error}", advice) from None


def _working_model(config: MindFile, folder: Path) -> Choice:
    from halfpi_mind.setup.trials import try_model

    table = _default_table(config)
    present = config.models.get(table)
    keep = present and confirm(f"Keep the model {present.name} at {present.url}?", default=True)
    choice = Choice(table, present) if present and keep else ask_for_model(config.models, folder)
    while True:
        if (variable := choice.settings.api_key_env) and not os.environ.get(variable):
            warn(f"Warning: {variable} is not set here, so the model was not tried. Set it where Mind runs.")
            return choice
        tell(f"Trying {choice.settings.name}...")
        if (problem := asyncio.run(try_model(choice, folder))) is None:
            tell("The model answered.")
            return choice
        if not at_terminal():
            raise HalfPiError(problem, "Nothing was saved.")
        warn(problem)
        if confirm("Save it anyway?", default=False):
            return choice
        choice = ask_for_model(config.models, folder)


def _default_table(config: MindFile) -> str:
    if config.model in config.models:
        return config.model or ""
    tables = list(config.models)
    if len(tables) > 1:
        tell("`model` in mind.toml names none of its [models.*] tables. Which is the default?")
        return tables[choose("Table", tables)]
    return tables[0] if tables else ""


def _addresses(config: MindFile) -> dict[str, str | None]:
    from halfpi_mind.setup.trials import try_public_url

    tell(
        "Other machines need a URL for Mind, such as ws://192.168.1.20:15708, or wss://mind.example.com behind a proxy."
    )
    url = ask(
        "Public URL", lambda text: None if text.lower() == "none" else check_urls(text), config.public_url or "none"
    )
    if url is None:
        return {"public_url": None}
    urls = split_urls(url)
    values: dict[str, str | None] = {} if url == config.public_url else {"public_url": url}
    if not all(map(is_loopback, urls)):
        values["listen"] = ask("Address to listen on", _listen_address, _likely_listen(url, config))
    if all(problems := [asyncio.run(try_public_url(each)) for each in urls]):
        warn(f"Warning: {' '.join(map(str, problems))} That is to be expected if Mind is not running yet.")
    else:
        tell("The URL answered.")
    return values


def _likely_listen(url: str, config: MindFile) -> str:
    """With wss://, or with no port, a proxy stands in front. Otherwise devices dial Mind itself."""
    parts = urlsplit(split_urls(url)[0])
    if parts.scheme == "wss" or parts.port is None or url == config.public_url:
        return config.listen
    return f"{'[::]' if ':' in (parts.hostname or '') else '0.0.0.0'}:{parts.port}"


def _listen_address(text: str) -> str:
    try:
        return MindFile(listen=text).listen
    except ValidationError:
        raise HalfPiError("Expected HOST:PORT, such as 0.0.0.0:15708.") from None
