"""Why commands in a workspace cannot be held below `host`, when they cannot."""

import os
from pathlib import Path

from halfpi_core import home
from halfpi_hand.policy.model import OfferedFolder, Policy
from halfpi_hand.policy.places import installation, protected_places
from halfpi_hand.sandbox.backends import Backend, choose
from halfpi_hand.sandbox.denied import reaches_into
from halfpi_hand.sandbox.jail.plan import Kind, is_within
from halfpi_hand.sandbox.paths import real, resolve, within_any

_KERNELS_OWN = ("/proc", "/sys", "/dev", "/run")
_WAY_OUT = "Install bubblewrap, or offer a narrower folder."


def secret_places() -> list[Path]:
    """With hand.toml, which may be a link to somewhere else."""
    return [*protected_places(), home() / "hand" / "hand.toml"]


def obstacle(policy: Policy, workspace: OfferedFolder) -> str | None:
    """As sentences. None if the sandbox holds there."""
    if not isinstance(backend := choose(policy.sandbox), Backend):
        return f"This device has no sandbox: {backend}."
    root = real(workspace.path)
    writable = [root, *map(real, policy.writable_paths)]
    if whole := next((path for path in writable if path == "/" or path in _KERNELS_OWN), None):
        return f"No sandbox can hold a command that may change {whole}. Offer a narrower folder."
    seen: dict[str, str] = {}
    for place in secret_places():
        target, links = resolve(place, seen)
        if is_within(root, target):
            return f"The workspace is inside {place}, which no sandboxed command may reach."
        if link := next((link for link in links if within_any(link, writable)), None):
            return f"A command could replace the link {link}, and so uncover {place}. Offer a narrower folder."
        if backend.kind is Kind.LANDLOCK and within_any(target, [*writable, "/dev/shm"]):
            return f"Landlock cannot hide {place} inside a folder that commands may change. {_WAY_OUT}"
    return _landlock_obstacle(policy, writable) if backend.kind is Kind.LANDLOCK else None


def _landlock_obstacle(policy: Policy, writable: list[str]) -> str | None:
    for place in map(os.fspath, installation()):
        if any(is_within(place, folder) or is_within(folder, place) for folder in writable):
            return f"Landlock cannot keep the running Half-Pi, in {place}, read-only there. {_WAY_OUT}"
    full_paths = [pattern for pattern in policy.deny_paths if pattern.startswith(("/", "~"))]
    if reaches_into(policy.deny_paths, writable[0]) or any(reaches_into(full_paths, path) for path in writable[1:]):
        return "Landlock cannot hide `deny_paths` inside a folder that commands may change. Install bubblewrap."
    return None
