"""Which files a watch is about, and which folders can hold one."""

from collections.abc import Sequence

from halfpi_core.tools import Globs, fold

_PASSING = Globs(
    (
        *("*~", ".*.sw[a-z]", "4913", ".#*", r"\#*#", "*.kate-swp", "*___jb_???___", ".goutputstream-*"),  # editors
        *("~$*", ".~lock.*#", ".ds_store", "._*", "thumbs.db"),  # office programs and file managers
        *("*.tmp", "*.part", "*.partial", "*.crdownload", "*.crswap", ".nfs????????*"),  # on the way
    )
)
_NEVER = (".git", ".halfpi")
_ONLY_BY_NAME = frozenset(("node_modules", "__pycache__", ".venv", ".stversions"))


class Patterns:
    """Lines as in .gitignore. Paths are given as their names, folded."""

    def __init__(self, patterns: Sequence[str]) -> None:
        lines = [_line(pattern) for pattern in patterns]
        self._globs = Globs(lines)
        self._ways = Globs(way for line in lines if not line.startswith("!") for way in _ways_to(line))
        self._skipped = _ONLY_BY_NAME - {name for line in lines for name in line.split("/")}

    def match(self, parts: Sequence[str]) -> bool:
        if parts[-1] in _NEVER or _PASSING.decide(parts[-1:], folder=False):
            return False
        verdicts = (self._globs.decide(parts[:end], folder=end < len(parts)) for end in range(len(parts), 0, -1))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def lead_through(self, parts: Sequence[str]) -> bool:
        name = parts[-1]
        if name in _NEVER or name in self._skipped or name.startswith(".halfpi-"):
            return False
        return bool(self._ways.decide(parts, folder=True)) or self._globs.cover(parts, folder=True)


def _line(pattern: str) -> str:
    line = fold(pattern.strip())
    sign, line = ("!", line[1:]) if line.startswith("!") else ("", line)
    if line in (".", "./", "/"):
        return f"{sign}*"
    return sign + (line[1:] if line.startswith("./") else f"\\{line}" if line.startswith("#") else line)


def _ways_to(line: str) -> list[str]:
    """Patterns for the folders on the way to a match."""
    if "/" not in line.rstrip("/"):
        return ["*"]
    names = [name for name in line.split("/") if name]
    return ["/" + "/".join(names[:end]) for end in range(1, len(names))]
