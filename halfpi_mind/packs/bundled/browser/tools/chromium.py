"""Finding and starting the browser."""

import os
import re
import shutil
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright, ProxySettings

from halfpi_core.packkit import Failure

from . import limits

_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
"""The headless shell is first since it needs no Unix socket, which a sandbox on an older kernel refuses."""
_FLAGS = (
    "--disable-gpu",
    # A SOCKS proxy carries no UDP, so these would go around it. The shell and the full browser name one differently.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
_INSTALL = "Run `sudo apt install chromium-headless-shell`, or `halfpi pack configure browser --set chromium=PATH`."


def find(setting: str | None) -> str:
    for name in [os.path.expanduser(setting)] if setting else _NAMES:  # noqa: PTH111
        if path := shutil.which(name):
            return path
    if setting:
        raise Failure(
            f"The setting chromium names {setting}, which is no program that the sandbox can see.",
            "Correct it, or add its folder to readable_paths in hand.toml.",
        )
    raise Failure("This Hand has no Chromium.", _INSTALL)


def through(proxy: str) -> ProxySettings:
    """Chromium would otherwise reach loopback and link-local addresses directly."""
    return {"server": proxy, "bypass": "<-loopback>"}


async def launch(playwright: Playwright, program: str, proxy: str, downloads: Path) -> Browser:
    try:
        return await playwright.chromium.launch(
            executable_path=program,
            args=_FLAGS,
            proxy=through(proxy),
            downloads_path=downloads,
            timeout=limits.START_S * 1000,
        )
    except Error as error:
        if "socket() failed" in error.message:
            cause = "it needs a Unix socket, which the sandbox refuses on this kernel. The headless shell needs none"
        else:
            cause = (re.findall(r"\[err\] (.+)", error.message) or error.message.splitlines())[-1][: limits.LINE_CHARS]
        raise Failure(f"{program} did not start: {cause}.", _INSTALL) from None
