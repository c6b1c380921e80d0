"""Turning `git push` off for a program and whatever it starts."""

from collections.abc import Mapping

_VARIABLE = "GIT_CONFIG_PARAMETERS"
"""How git hands on `-c`. It leaves GIT_CONFIG_COUNT to the user."""
_SETTINGS = "'push.recurseSubmodules=pushing is off for this task' 'push.gpgSign=pushing is off for this task'"
"""Only `push` and `send-pack` read these, and they stop at a bad value before they connect. Git quotes the first.

A pushInsteadOf would miss a remote that has a pushurl, and a hook would yield to --no-verify.
"""


def without_git_push(environment: Mapping[str, str]) -> dict[str, str]:
    """A copy in which every `git push` fails. It is no boundary: a program can change its own environment."""
    return {**environment, _VARIABLE: f"{_SETTINGS} {environment.get(_VARIABLE, '')}".strip()}
