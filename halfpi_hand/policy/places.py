"""The places that no call below `host` may reach or change, even inside a workspace."""

import sys
import sysconfig
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from halfpi_core import home

_CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".mozilla", "Library/Keychains"),
    *(".netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".vault-token", ".cargo/credentials.toml"),
    *(".config/gcloud", ".config/gh", ".config/git/credentials", ".config/rclone", ".config/google-chrome"),
    *(".config/chromium", ".local/share/keyrings", ".claude/.credentials.json", ".codex/auth.json"),
    *(".cargo/credentials", ".gem/credentials", ".local/share/uv/credentials", ".m2/settings.xml"),
    *(".local/share/halfpi", "Library/Application Support/halfpi"),
)
_PACKAGES = ("gateway_core", "halfpi_core", "halfpi_mind", "halfpi_hand", "halfpi_face")


def protected_places() -> tuple[Path, ...]:
    """Half-Pi's own home and the usual credential stores."""
    return (home(), *_credentials(Path.home()))


@cache
def _credentials(user_home: Path) -> tuple[Path, ...]:
    return tuple(user_home / name for name in _CREDENTIALS)


@cache
def installation() -> tuple[Path, ...]:
    """The code that this Hand runs. Of a checkout that is the packages' folders, so the rest can still be worked on."""
    specs = filter(None, map(find_spec, _PACKAGES))
    places = [folder for spec in specs for folder in spec.submodule_search_locations or ()]
    places += [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    places.append(sys.prefix if sys.prefix != sys.base_prefix else sys.executable)
    return tuple({Path(place).resolve(): None for place in places})
