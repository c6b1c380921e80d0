"""Projects, and the commands that manage them."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core.wire._base import Record
from gateway_core.wire._hand import Proof
from gateway_core.wire._requests import Command, _Name
from gateway_core.wire._words import Access, Mode


class ProjectPlace(Record):
    hand: str
    workspace: str | None = None
    path: str = ""
    """The project's folder in the workspace. The verify command runs there."""


class ProjectInfo(Record):
    id: str
    name: str
    places: tuple[ProjectPlace, ...]
    """The first is the preferred one."""
    instructions: str
    mode: Mode | None
    verify: str | None
    verify_access: Access
    verify_timeout_s: float | None
    agent: str | None = None
    memory_file: bool = True
    """Its Memory Pack is kept in its folder on each Hand."""


class ListProjects(Command[list[ProjectInfo]]):
    op = "projects"


class SaveProject(Command[ProjectInfo]):
    """Add a project."""

    op = "save_project"
    changes = True
    name: _Name
    places: Annotated[tuple[ProjectPlace, ...], Field(min_length=1, max_length=20)]
    instructions: Annotated[str, StringConstraints(max_length=20_000)] = ""
    mode: Mode | None = None
    verify: str | None = None
    verify_access: Access = Access.WRITE
    verify_timeout_s: float | None = None
    agent: _Name | None = None
    memory_file: bool = True
    grants: Annotated[tuple[Proof, ...], Field(max_length=20)] = ()
    """Of the verify command, for the Hands that want signatures. Without one, it asks each time."""


class EditProject(Command[ProjectInfo]):
    """Change the settings that are given, and unset those in `clear`."""

    op = "edit_project"
    changes = True
    project: _Name
    name: _Name | None = None
    places: Annotated[tuple[ProjectPlace, ...], Field(min_length=1, max_length=20)] | None = None
    instructions: Annotated[str, StringConstraints(max_length=20_000)] | None = None
    mode: Mode | None = None
    verify: str | None = None
    verify_access: Access | None = None
    verify_timeout_s: float | None = None
    agent: _Name | None = None
    memory_file: bool | None = None
    clear: Annotated[tuple[Literal["mode", "verify", "verify_timeout_s", "agent"], ...], Field(max_length=4)] = ()
    grants: Annotated[tuple[Proof, ...], Field(max_length=20)] = ()

    def applied_to(self, project: ProjectInfo) -> SaveProject:
        given = {name: value for name, value in self if value is not None} | dict.fromkeys(self.clear)
        settings = dict(project) | given
        return SaveProject.model_validate({name: settings[name] for name in SaveProject.model_fields})


class RemoveProject(Command[None]):
    op = "remove_project"
    changes = True
    name: _Name
