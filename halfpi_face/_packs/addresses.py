"""Git addresses: `URL`, `URL#REF`, `URL#REF:FOLDER` and `URL#:FOLDER`."""

import re
from dataclasses import dataclass
from pathlib import Path

from halfpi_face._errors import InvalidArgument
from halfpi_face._packs import limits

PROTOCOLS = ("https", "http", "ssh", "git", "file")
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)(://|::)")
_SCP = re.compile(r"([\w.-]+@[\w.-]+|[\w-]+(\.[\w-]+)+):")
_CREDENTIALS = re.compile(r"(?i)(https?://)[^/\s]*@|(://[^/\s:@]*):[^/\s]*(?=@)")
_REF = re.compile(r"\w[\w./+@-]*")


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub(lambda match: match[1] or match[2], text)


def is_git_address(text: str) -> bool:
    """A URL, `user@host:path`, or the path of a bare repository."""
    if _SCHEME.match(text):
        return True
    path = Path(text.partition("#")[0])
    try:
        if (path / "HEAD").is_file() and (path / "objects").is_dir():
            return True
        return bool(_SCP.match(text)) and not Path(text).exists()
    except (OSError, ValueError):
        return False


@dataclass(frozen=True)
class GitAddress:
    url: str
    ref: str = ""
    """A branch, a tag or a whole commit id. Default: the repository's default branch."""
    folder: str = ""
    """Or a file."""

    @classmethod
    def parse(cls, text: str) -> "GitAddress":
        """Raises `InvalidArgument` for anything that git could take as an option, or as a program to run."""
        if len(text) > limits.ADDRESS_CHARS or not text.isprintable():
            raise InvalidArgument(f"A git URL is one line of at most {limits.ADDRESS_CHARS:,} characters.")
        url, _, fragment = text.partition("#")
        ref, _, folder = fragment.partition(":")
        if scheme := _SCHEME.match(url):
            name = scheme[1].lower().removeprefix("git+")
            if scheme[2] == "::" or name not in PROTOCOLS:
                raise InvalidArgument(f"Half-Pi does not fetch by {scheme[0]}", f"Use one of: {', '.join(PROTOCOLS)}.")
            url = f"{name}://{url[scheme.end() :]}"
        elif not _SCP.match(url):
            url = str(Path(url).absolute())
        if re.match(r"(\w+://)?([^/]*@)?\[?-", url):
            raise InvalidArgument("The user or host of a git URL cannot begin with a dash.")
        if ref and not _REF.fullmatch(ref):
            raise InvalidArgument(f"{ref[:80]!r} is not a branch, a tag or a commit.", "Write URL#REF:FOLDER.")
        parts = [part for part in folder.split("/") if part not in ("", ".")]
        if ".." in parts:
            raise InvalidArgument("The folder must be inside the repository.", "Write URL#REF:FOLDER.")
        return cls(url, ref, "/".join(parts))

    def __str__(self) -> str:
        """Without a password or token."""
        fragment = f"{self.ref}:{self.folder}" if self.folder else self.ref
        return without_credentials(self.url) + (f"#{fragment}" if fragment else "")
