"""`install-service`."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from halfpi_core import HalfPiError, home
from halfpi_core.listening import split_address
from halfpi_core.service import AlsoVariables, ManagerOption, PrintOnly, SessionOnly, Uninstall, Wants, manage
from halfpi_core.supervision import MIND, read_service_file
from halfpi_mind.server.address import announced

_OF_LIBRARIES = ("PG*", "HF_*")


def install_service(
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Default: `listen` in mind.toml.")] = None,
    also: AlsoVariables = None,
    session_only: SessionOnly = False,
    manager: ManagerOption = None,
    print_only: PrintOnly = False,
    uninstall: Uninstall = False,
) -> None:
    """Keep Mind running, from boot on, with systemd or launchd."""
    manage(MIND, partial(_wants, listen), print_only, uninstall, session_only, manager, also)


def borrow_login(folder: Path) -> None:
    """Let a command reach PostgreSQL as the service does, from cron for instance. The shell's own variables win."""
    with suppress(HalfPiError):  # `doctor` names a damaged file
        for name, value in (read_service_file(folder) or {}).get("variables", {}).items():
            if name.startswith("PG"):
                os.environ.setdefault(name, value)


def _wants(listen: str | None) -> Wants:
    from halfpi_mind.config import DEFAULT_PORT, load_mind_config

    folder = home() / "mind"
    config = load_mind_config(folder)
    if config.default_model is None:
        raise HalfPiError(f"{folder / 'mind.toml'} names no model yet.", "Run `halfpi-mind setup` first.")
    try:
        split_address(config.listen if listen is None else listen, DEFAULT_PORT)
    except ValueError as error:
        raise HalfPiError(f"--listen: {error}.") from None
    key = config.default_model.key_variable
    return Wants(
        process=lambda: running.pid if (running := announced(folder)) else None,
        options=[f"--listen={listen}"] if listen else [],
        variables=[*filter(None, (table.key_variable for table in config.key_tables)), *_OF_LIBRARIES],
        required={key: "Export it, or let `halfpi-mind setup` keep the key in a file."} if key else {},
        drain_s=config.limits.drain_s,
    )
