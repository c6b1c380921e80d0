"""`halfpi web`: from its options to a running server."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from pydantic import ConfigDict

from gateway_core import is_loopback
from halfpi_core import HalfPiError, Settings, Stopping, WebUrl, announcing_web, check_web_url, home, load_config
from halfpi_core.listening import Address, listen, split_address
from halfpi_face._web import limits
from halfpi_face._web.certificates import Certificate
from halfpi_face._web.minds import NAME_A_MIND, ServedMind
from halfpi_face._web.site import NEEDS_TLS, Site

log = logging.getLogger(__name__)


class _MindFile(Settings):
    """What the web Face takes from this home's mind.toml."""

    model_config = ConfigDict(extra="ignore")

    web_url: WebUrl | None = None


def serve_web(listen_at: str, mind_url: str | None, url: str | None, cert: Path | None, key: Path | None) -> None:
    """Serve until SIGTERM or SIGINT."""
    certificate = Certificate.load(cert, key)
    site = Site(_public_url(url), certificate.names if certificate else None)
    listener, address = listen(*_split(listen_at), "Choose another with --listen.")
    with listener:
        proxied = url is not None and (site.url or "").startswith("https:")  # `web_url` alone opens no plain port
        if not (address.loopback_only or certificate or proxied):
            raise _needs_tls(address)
        private = address.loopback_only and (site.url is None or is_loopback(site.url))
        mind = ServedMind(home(), mind_url, adopts=private)
        if not (private or mind.expected):
            raise HalfPiError("Beyond loopback, the web Face must know which Mind it serves.", NAME_A_MIND)
        link_url = site.url or _own_url(address, certificate)
        with asyncio.Runner() as runner, announcing_web(link_url):
            stop = Stopping(runner.get_loop(), limits.STOPPING_S)
            whose = "this home's Mind" if mind.expected else "the Mind of the first ticket"
            whose = f"the Mind at {place.url}" if (place := mind.place) else whose
            log.info(
                "The web Face is at %s (listening on %s), for %s.", link_url, address, whose, extra={"event": "started"}
            )
            log.info("To pair a browser or a phone, run `halfpi web pair NAME`.")
            from halfpi_face._web.port import serve_port  # a slow import; callers queue meanwhile

            runner.run(serve_port(listener, site, mind, certificate, stop))


def check_options(listen_at: str, mind_url: str | None, url: str | None, cert: Path | None, key: Path | None) -> None:
    """Raise for the mistakes that show without listening."""
    certificate, public_url = Certificate.load(cert, key), _public_url(url)
    ServedMind(home(), mind_url, adopts=False)
    address = Address(*_split(listen_at))
    proxied = url is not None and (public_url or "").startswith("https:")
    with suppress(ValueError):  # a host name
        if not (address.loopback_only or certificate or proxied):
            raise _needs_tls(address)


def _split(listen_at: str) -> tuple[str, int]:
    try:
        return split_address(listen_at, limits.DEFAULT_PORT)
    except ValueError as error:
        raise HalfPiError(f"--listen: {error}.") from None


def _needs_tls(address: Address) -> HalfPiError:
    return HalfPiError(f"The web Face does not serve plain HTTP beyond loopback, as on {address}.", NEEDS_TLS)


def _public_url(given: str | None) -> str | None:
    if given is None:
        path = home() / "mind" / "mind.toml"
        return load_config(path, _MindFile).web_url if path.exists() else None
    try:
        return check_web_url(given)
    except ValueError as error:
        raise HalfPiError(f"--url: {error}.") from None


def _own_url(address: Address, certificate: Certificate | None) -> str:
    if certificate is None:
        return f"http://{address}"
    name = next((name for name in certificate.names if "*" not in name), address.host)
    return f"https://{Address(name, address.port)}"
