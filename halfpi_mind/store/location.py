"""Where a store is: a SQLite file, or a PostgreSQL database."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote

FILE = "mind.db"
"""The SQLite store's name in Mind's folder."""
MOVED = "mind.db.moved"
"""What that file is called once the store has moved to PostgreSQL."""

_URL = re.compile(r"postgres(?:ql)?://(?:(?P<user>[^:@/?]*)(?::[^@/?]*)?@)?(?P<place>[^@?]*)(?:\?(?P<options>[^@]*))?")
_HOST = re.compile(r"(\[[^\]]*\]|[^:\[\]]*)(:\d{0,5})?")
_SHOWN_OPTIONS = ("host", "hostaddr", "port", "dbname", "user", "service")


@dataclass(frozen=True)
class Location:
    """Exactly one of `path` and `url` is set. Neither `str` nor `repr` shows a password."""

    path: Path | None = None
    url: str | None = field(default=None, repr=False)
    folder: Path | None = field(default=None, compare=False)
    """Mind's, where the store is backed up before a migration."""

    @classmethod
    def of(cls, database: str | None, folder: Path) -> Self:
        """From the setting `database` and Mind's folder."""
        if database is None:
            return cls(path=folder / FILE, folder=folder)
        return cls(url=check_database_url(database), folder=folder)

    @property
    def is_postgresql(self) -> bool:
        return self.url is not None

    def __str__(self) -> str:
        if not (parts := _URL.fullmatch(self.url or "")):
            return str(self.path)
        options = "&".join(each for each in _options(parts) if unquote(each.partition("=")[0]) in _SHOWN_OPTIONS)
        user = f"{parts['user']}@" if parts["user"] else ""
        return f"postgresql://{user}{parts['place']}{'?' if options else ''}{options}"


def check_database_url(url: str) -> str:
    """Raises a ValueError that quotes none of it. It refuses what libpq would misread, and then quote."""
    if not url.startswith(("postgresql://", "postgres://")):
        raise ValueError("it should look like postgresql://USER:PASSWORD@HOST:5432/DATABASE")
    parts = _URL.fullmatch(url)
    if (
        not parts
        or not url.isprintable()
        or re.search(r" |%(?![0-9a-fA-F]{2})|%00", url)
        or not all(_HOST.fullmatch(host) for host in parts["place"].partition("/")[0].split(","))
        or not all(option.count("=") == 1 for option in _options(parts))
    ):
        raise ValueError(
            "it is no valid PostgreSQL URL. In a password, name or option, write @ as %40, / as %2F, ? as %3F, "
            "& as %26, = as %3D, % as %25 and a space as %20"
        )
    return url


def _options(parts: re.Match[str]) -> list[str]:
    return parts["options"].split("&") if parts["options"] else []
