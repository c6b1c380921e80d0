"""Trying the answers before they are saved."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import httpx

from gateway_core import is_loopback, write_private
from halfpi_mind.models.interface import ModelError
from halfpi_mind.models.providers import open_model
from halfpi_mind.models.trial import TRIAL_PROMPT
from halfpi_mind.setup.choice import Choice

MODEL_WAIT_S = 120
HEALTH_WAIT_S = 5


async def try_model(choice: Choice, folder: Path) -> str | None:
    """Send one tiny request, and say what is wrong, if anything. The key that is in use stays as it is."""
    settings = choice.settings.model_copy(update={"retries": 1})
    with TemporaryDirectory(dir=folder, prefix="setup-") as scratch:
        if choice.new_key and settings.api_key_file:
            folder = Path(scratch)
            write_private(folder / settings.api_key_file, choice.new_key.encode())
        model = open_model(settings, folder)
        try:
            async with asyncio.timeout(MODEL_WAIT_S):
                await model.reply(TRIAL_PROMPT, lambda kind, text: None)
        except TimeoutError:
            return f"The model {settings.name} did not finish a short answer within {MODEL_WAIT_S} s."
        except ModelError as error:
            return str(error)
        finally:
            await model.close()
    return None


async def try_public_url(url: str) -> str | None:
    """Ask for /healthz there, and say what is wrong, if anything."""
    parts = urlsplit(url)
    health = f"{parts.scheme.replace('ws', 'http')}://{parts.netloc}{parts.path.rstrip('/')}/healthz"
    try:
        async with (
            asyncio.timeout(HEALTH_WAIT_S),
            httpx.AsyncClient(verify=httpx.create_ssl_context(), trust_env=not is_loopback(url)) as client,
            client.stream("GET", health) as response,
        ):
            return None if response.status_code == 200 else f"{health} answered with HTTP {response.status_code}."
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ImportError, ValueError) as error:  # the last two: a bad proxy
        reason = str(error) if isinstance(error, httpx.HTTPError) else ""
        return f"{health} did not answer ({reason or type(error).__name__})."
