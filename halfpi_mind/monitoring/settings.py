"""The table `[metrics]` of mind.toml."""

from pydantic import field_validator

from halfpi_core import Settings
from halfpi_core.listening import split_address

DEFAULT_PORT = 15710


class MetricsSettings(Settings):
    listen: str = f"127.0.0.1:{DEFAULT_PORT}"
    """A port of their own: on Mind's, a reverse proxy would make every stranger look local."""

    @field_validator("listen")
    @classmethod
    def _is_an_address(cls, listen: str) -> str:
        split_address(listen, DEFAULT_PORT)
        return listen
