"""`install-service`: one implementation for Mind, a Hand and the web Face, on systemd and on launchd."""

from halfpi_core.service._command import AlsoVariables, ManagerOption, PrintOnly, SessionOnly, Uninstall, manage
from halfpi_core.service._installed import Installed, Manager
from halfpi_core.service._service import Service, Wants

__all__ = [
    "AlsoVariables",
    "Installed",
    "Manager",
    "ManagerOption",
    "PrintOnly",
    "Service",
    "SessionOnly",
    "Uninstall",
    "Wants",
    "manage",
]
