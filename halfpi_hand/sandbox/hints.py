"""Guesses from a failed command's output whether the sandbox stopped it, and says which level would not."""

import re

from gateway_core.wire import Access
from halfpi_hand.policy.source import LoadedPolicy
from halfpi_hand.sandbox.guest import NO_GUEST

_NETWORK = re.compile(
    r"network is unreachable|could(n't| not) (resolve|connect)|name resolution|name or service not known|getaddrinfo"
    r"|connection refused|failed to (connect|lookup|establish)|unable to (resolve|connect)|dns error|dial (tcp|udp)"
    r"|\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED)\b|socket: |/dev/(tcp|udp)/|(connect|listen) EPERM"
    r"|urlopen error|socket\.py|no matching distribution",
    re.IGNORECASE,
)
_REFUSED = re.compile(
    r"read-only file system|permission denied|operation not permitted|resource busy|\bE(ROFS|ACCES|PERM|BUSY)\b"
    r"|no new privileges|must be (setuid|owned by uid 0)|readonly database",
    re.IGNORECASE,
)
_ABSENT = re.compile(r"no such file|\bENOENT\b|cannot connect to the|failed to connect to .*bus", re.IGNORECASE)
_FULL_PATH = re.compile(r"""(?<![\w.:/-])(?:\.\.)?/[^\s'"`:,)]+""")
_SHELLS = ("/bin/bash", "/bin/sh")
_GIT_CONTROLS = re.compile(r"\.git/(hooks|config)")
_OUTSIDE = "files outside the workspace, credentials, `deny_paths`, git's hooks and config, or other programs' sockets"
_STAND_IN_ROOT = re.compile(r"^tmpfs\s.*%\s+/$", re.MULTILINE)


def caveat(output: str) -> str:
    """For output of `df` under bubblewrap, which would make a full disk look empty."""
    said = "That tmpfs on / is the sandbox's own. For the system's disk, run `df /etc`."
    return said if _STAND_IN_ROOT.search(output) else ""


def hint(output: str, access: Access, root: str, policy: LoadedPolicy, raising: str = NO_GUEST.raising) -> str:
    """Empty if the failure does not look like the sandbox's doing."""
    refused = [line for line in output.splitlines() if _REFUSED.search(line)]
    absent = [line for line in output.splitlines() if _ABSENT.search(line)]
    if access is not Access.NETWORK and _NETWORK.search(output):
        needed, cause = Access.NETWORK, f"At `{access}` access a command has no network, not even this machine's own."
    elif access is Access.READ and any(not _leads_outside(line, root) for line in refused):
        needed, cause = Access.WRITE, "At `read` access a command cannot change the workspace."
    elif refused or any(_leads_outside(line, root) for line in absent):
        needed, cause = Access.HOST, f"Below `host` access a command cannot reach {_OUTSIDE}. For scratch, use $TMPDIR."
    else:
        return ""
    if needed.exceeds(allowed := policy.rules.max_access):
        advice = f"That needs `{needed}`, but this device's owner allows at most `{allowed}`."
        return f"The sandbox may have caused this. {cause} {advice} See {policy.cite('max_access')}."
    return f"The sandbox may have caused this. {cause} If it needs that, {raising.format(needed)}."


def _leads_outside(line: str, root: str) -> bool:
    paths = _FULL_PATH.findall(line.replace(root, "."))
    return any(not path.endswith(_SHELLS) for path in paths) or bool(
        _GIT_CONTROLS.search(line) and "No such" not in line
    )
