"""A long-running part's side of being a service, and of being upgraded while it runs."""

from halfpi_core.supervision._parts import HAND, MIND, WEB, Part
from halfpi_core.supervision._running import (
    MANAGER_VARIABLE,
    SERVICE_FILE,
    SERVICE_LOG,
    Exit,
    read_service_file,
    restart_if_upgraded,
    supervised,
)

__all__ = [
    "HAND",
    "MANAGER_VARIABLE",
    "MIND",
    "SERVICE_FILE",
    "SERVICE_LOG",
    "WEB",
    "Exit",
    "Part",
    "read_service_file",
    "restart_if_upgraded",
    "supervised",
]
