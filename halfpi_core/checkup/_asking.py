"""The checks that need Mind."""

import asyncio
import re
from collections.abc import Iterator

from gateway_core import VERSION, Caller, CommandError, Pairing, Unreachable, check_pairing
from gateway_core.wire import Check, Checkup, Command, Kind, Role, TryModels
from halfpi_core.checkup import _limits as limits
from halfpi_core.checkup._subject import Subject

_MIND = Subject("mind")
_SEE_LOG = "Look at Mind's log, and restart it if it is stuck."


def check_link(subject: Subject, pairing: Pairing) -> Iterator[Check]:
    """A whole handshake, which leaves the device's live link alone."""
    try:
        welcome = asyncio.run(check_pairing(pairing))
    except Unreachable as error:
        program = "halfpi-hand" if pairing.kind is Kind.HAND else "halfpi"
        yield subject.failed("link", str(error), f"{error.advice} If it has moved, run `{program} set-url URL`.")
        return
    yield subject.ok("link", f"The Mind at {pairing.url} knows this device as {welcome.name}.")
    yield compare_versions(subject, VERSION, welcome.version)


def compare_versions(subject: Subject, device: str, mind: str) -> Check:
    """Parts of different versions work together, or the link would have been refused."""
    if device == mind:
        return subject.ok("version", f"{device}, as Mind has.")
    older = "Mind" if _numbers(mind) < _numbers(device) else "that device"
    return subject.warning("version", f"{device}, while Mind has {mind}.", f"Upgrade {older}: see docs/upgrading.md.")


def ask_mind(pairing: Pairing, *, try_models: bool) -> list[Check]:
    checks = _MIND.probe("answer", lambda: _call(pairing, Checkup()), _SEE_LOG)
    if any(check.name == "answer" for check in checks):
        return checks
    if not try_models:
        return [*checks, _MIND.skipped("model", "No model was asked, because of --no-model.")]
    if pairing.role is not Role.OPERATOR:
        return [*checks, _MIND.skipped("model", "Only an operator's Face may spend tokens on this.")]
    return checks + _MIND.probe("model", lambda: _call(pairing, TryModels()), _SEE_LOG, limits.MODELS_S)


def _call(pairing: Pairing, command: Command[list[Check]]) -> list[Check]:
    async def call() -> list[Check]:
        async with Caller(pairing, connect_s=0, patience_s=0) as caller:
            return await caller.call(command)

    try:
        return asyncio.run(call())
    except CommandError as error:
        if error.code != "unsupported":
            raise
        return [_MIND.warning("answer", "Mind is too old to check itself.", "Upgrade Mind: see docs/upgrading.md.")]


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]{1,9}", version)]
