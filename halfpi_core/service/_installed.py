"""The note that an installation leaves in its part's folder, with the variables that its unit must not show."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from gateway_core import write_private
from halfpi_core.service._service import Service
from halfpi_core.supervision import SERVICE_FILE, read_service_file

if TYPE_CHECKING:
    from halfpi_core.service._manager import Job


class Manager(StrEnum):
    SYSTEMD = "systemd"
    LAUNCHD = "launchd"


@dataclass(frozen=True)
class Installed:
    manager: Manager
    session_only: bool
    python: str
    also: list[str]
    """The names that --env has added."""
    variables: dict[str, str]
    options: list[str] = field(default_factory=list)
    """Those of the part's own command."""

    @classmethod
    def find(cls, service: Service) -> "Installed | None":
        if (fields := read_service_file(service.folder)) is None:
            return None
        manager = Manager.LAUNCHD if fields.get("manager") == Manager.LAUNCHD else Manager.SYSTEMD
        session_only, python = bool(fields.get("session_only")), str(fields.get("python"))
        also, options = _words(fields.get("also")), _words(fields.get("options"))
        return cls(manager, session_only, python, also, fields["variables"], options)

    def save(self, service: Service) -> None:
        write_private(service.folder / SERVICE_FILE, json.dumps(asdict(self), indent=2).encode() + b"\n")

    def job(self, service: Service) -> "Job":
        from halfpi_core.service._launchd import LaunchdJob
        from halfpi_core.service._systemd import SystemdJob

        return (LaunchdJob if self.manager is Manager.LAUNCHD else SystemdJob)(service, self.session_only)


def _words(saved: object) -> list[str]:
    return [str(word) for word in saved] if isinstance(saved, list) else []
