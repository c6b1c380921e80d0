"""What a command inherits from the Hand's environment, and which of its values are secrets."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import translate
from functools import lru_cache

from halfpi_hand import limits
from halfpi_hand.policy.model import Policy

_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_*", "TZ", "TMPDIR", "XDG_*"),
    *(
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
        "HTTP_PROXY",
        "HTTPS_PROXY",
        "NO_PROXY",
        "http_proxy",
        "https_proxy",
        "no_proxy",
    ),
    *("CARGO_HOME", "RUSTUP_HOME", "GOPATH", "GOROOT", "JAVA_HOME", "NVM_DIR", "PYENV_ROOT"),
)
_UNATTENDED = {"TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0", "PYTHONUNBUFFERED": "1"}
_DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin"

_SECRET_NAME = re.compile(r"(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|(^|_)(KEY|PASS|PAT))S?(_|$)")
_NAMES_A_PLACE = re.compile(r"_(FILE|PATH|DIR|URL|URI|ID|NAME|ENV|TYPE)$")
_ORDINARY_VALUE = re.compile(r"[a-z]{1,12}|\d{1,10}|~?(/[a-z_.][\w.-]*)+/?")
"""Masking a word such as `postgres` would hide it in every file, and say what the password is."""
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")


def command_environment(policy: Policy, own: Mapping[str, str]) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in own.items()
        if _listed(name, _INHERITED) and not _looks_secret(name) and not _URL_PASSWORD.search(value)
    }
    return {"PATH": _DEFAULT_PATH} | inherited | _UNATTENDED | owners_variables(policy, own)


def wanted_variables(policy: Policy) -> list[str]:
    """Patterns for what commands and MCP servers inherit."""
    of_servers = [name for each in policy.mcp.values() for name in (*each.pass_env, each.token_env) if name]
    of_a_login = ("XDG_*", "TMPDIR")
    return [*(name for name in _INHERITED if name not in of_a_login), *policy.pass_env, *policy.mask_env, *of_servers]


def owners_variables(policy: Policy, own: Mapping[str, str]) -> dict[str, str]:
    return named_in(own, policy.pass_env) | policy.set_env


def named_in(own: Mapping[str, str], patterns: Iterable[str]) -> dict[str, str]:
    return {name: value for name, value in own.items() if _listed(name, patterns)}


def secrets_in(policy: Policy, own: Mapping[str, str]) -> set[str]:
    servers = policy.mcp.values()
    tables = [
        {**own, **policy.set_env},
        *(each.env for each in servers),
        *(each.env for each in policy.agents.values()),
    ]
    variables = [each for table in tables for each in table.items()]
    masked = [*policy.mask_env, *(server.token_env for server in servers if server.token_env)]
    named = {value.strip() for name, value in variables if _listed(name, masked)}
    guessed = {value.strip() for name, value in variables if _looks_secret(name)}
    texts = [*(value for _, value in variables), *(word for server in servers for word in server.args)]
    guessed.update(password for text in texts for password in _URL_PASSWORD.findall(text))
    return {value for value in named if len(value) >= limits.NAMED_SECRET_MIN_CHARS} | {
        value
        for value in guessed
        if len(value) >= limits.GUESSED_SECRET_MIN_CHARS and not _ORDINARY_VALUE.fullmatch(value)
    }


def _listed(name: str, patterns: Iterable[str]) -> bool:
    return bool(_any_of(*patterns).match(name))


@lru_cache(maxsize=32)
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)")


def _looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name.upper())) and not _NAMES_A_PLACE.search(name.upper())
