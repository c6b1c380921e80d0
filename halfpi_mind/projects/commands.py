"""A Face's commands about projects."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from gateway_core.wire import (
    EditProject,
    ListProjects,
    ProjectInfo,
    ProjectPlace,
    RemoveProject,
    Role,
    SaveProject,
    explain,
)
from halfpi_core import verify_call
from halfpi_core.tools import ExecArguments
from halfpi_mind import limits
from halfpi_mind.approvals import rules
from halfpi_mind.audit import chain as audit
from halfpi_mind.conversations.desk import Surroundings
from halfpi_mind.delegations.binding import check_agent
from halfpi_mind.devices import records as devices
from halfpi_mind.devices.records import Device
from halfpi_mind.documents import removing
from halfpi_mind.errors import Conflict, Invalid, OverLimit, Unavailable
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.hands.place import Place
from halfpi_mind.meetings import lifecycle as meetings
from halfpi_mind.memory import expiry
from halfpi_mind.memory_files import records as memory_files
from halfpi_mind.packs import records as packs
from halfpi_mind.projects import records
from halfpi_mind.projects.records import Project
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import project_places
from halfpi_mind.store.transaction import Transaction, new_id

_NAME = re.compile(r"\w[\w .-]{0,63}")


@dataclass(frozen=True)
class ProjectCommands:
    database: Database
    surroundings: Surroundings

    def register(self, router: Router) -> None:
        router.add(ListProjects, self.projects, Role.OBSERVER)
        router.add(SaveProject, self.save, Role.OPERATOR)
        router.add(EditProject, self.edit, Role.OPERATOR)
        router.add(RemoveProject, self.remove, Role.OPERATOR)

    async def projects(self, command: ListProjects, asker: Asker) -> list[ProjectInfo]:
        return await self.database.read(lambda reader: [project.info(reader) for project in records.listed(reader)])

    async def save(self, command: SaveProject, asker: Asker) -> ProjectInfo:
        clean = self._redacted(command)
        return await self.database.write(lambda tx: asker.once(tx, ProjectInfo, lambda: _save(tx, clean, asker)))

    async def edit(self, command: EditProject, asker: Asker) -> ProjectInfo:
        def edit(transaction: Transaction) -> ProjectInfo:
            name = command.project
            project = records.active(transaction, name) or records.find_project(transaction, name)
            if not (command.places or project.places(transaction)):
                raise Invalid(f"{project.name} is on no Hand any more. Give it a place.")
            return _save(transaction, self._redacted(command.applied_to(project.info(transaction))), asker, project)

        return await self.database.write(lambda tx: asker.once(tx, ProjectInfo, lambda: edit(tx)))

    async def remove(self, command: RemoveProject, asker: Asker) -> None:
        def remove(transaction: Transaction) -> None:
            project = records.active(transaction, command.name) or records.find_project(transaction, command.name)
            project.update(transaction, removed_at=transaction.now)
            rules.remove_of_project(transaction, project.id)
            transaction.topics |= {memory_files.TOPIC, packs.TOPIC}
            meetings.remove_of_project(transaction, asker, project.id)
            expiry.project_removed(transaction, project.id, by=asker.device)
            removing.remove_of_project(transaction, project.id, asker.name)
            audit.record(transaction, "project.removed", by=asker.name, project=project.id, name=project.name)

        await self.database.write(lambda tx: asker.once(tx, None, lambda: remove(tx)))
        await self.database.flush_log()

    def _redacted(self, command: SaveProject) -> SaveProject:
        redact = self.surroundings.redact
        return command.model_copy(
            update={"instructions": redact(command.instructions), "verify": command.verify and redact(command.verify)}
        )


def _save(transaction: Transaction, command: SaveProject, asker: Asker, existing: Project | None = None) -> ProjectInfo:
    _check(transaction, command, existing.id if existing else None)
    settings: dict[str, Any] = command.model_dump(exclude={"places", "grants"}) | {"saved_by": asker.device}
    as_granted: dict[str, ProjectPlace] = {}
    if existing is None:
        project = Project(id=new_id("proj"), **settings).insert(transaction)
    else:
        if all(getattr(existing, name) == settings[name] for name in ("verify", "verify_access", "verify_timeout_s")):
            as_granted = existing.places(transaction)
        (project := existing).update(transaction, **settings)
    transaction.execute(project_places.delete().where(project_places.c.project == project.id))
    hands = [_add_place(transaction, project, position, place) for position, place in enumerate(command.places)]
    unchanged = [hand for hand, place in project.places(transaction).items() if as_granted.get(hand) == place]
    rules.remove_of_project(transaction, project.id, but_on=unchanged)
    for hand in hands:
        for grant in command.grants:
            if project.verify and (statement := rules.statement_of(grant)).hand == hand.public_key:
                scope, subject = statement.scope, project.verify
                rules.add(
                    transaction, asker, hand, scope, subject, tool="exec_command", grant=grant, project=project.id
                )
    transaction.topics |= {memory_files.TOPIC, packs.TOPIC}
    info = project.info(transaction)
    facts = info.model_dump(mode="json", exclude={"id", "instructions"})
    audit.record(transaction, "project.saved", by=asker.name, project=project.id, **facts)
    return info


def _check(transaction: Transaction, command: SaveProject, id: str | None) -> None:
    if not _NAME.fullmatch(command.name):
        raise Invalid(f"A project cannot be called {command.name!r}. Use up to 64 letters, digits, dots and dashes.")
    if (holder := records.named(transaction, command.name)) and holder.id != id:
        raise Conflict(f"There is already a project {command.name}. Change it with `halfpi project edit`.")
    if id is None and len(records.listed(transaction)) >= limits.PROJECTS:
        raise OverLimit(f"There are {limits.PROJECTS} projects already. Remove some.")
    if len({place.hand for place in command.places}) < len(command.places):
        raise Invalid("A project has one place on each Hand.")
    check_agent(command.agent)
    if "\0" in command.instructions:
        raise Invalid("The instructions contain a NUL character.")
    if command.verify is not None:
        try:
            ExecArguments.model_validate(
                verify_call(command.verify, "", command.verify_access, command.verify_timeout_s)
            )
        except ValidationError as error:
            raise Invalid(f"Invalid verify {explain(error)}.") from None


def _add_place(transaction: Transaction, project: Project, position: int, place: ProjectPlace) -> Device:
    hand = devices.hand_named(transaction, place.hand)
    _, workspace = Place().choose(transaction, place.hand, place.workspace).resolve(transaction)
    if workspace is None:
        raise Unavailable(f"{hand.name} has not said which workspaces it has. Start it, or name one with --workspace.")
    path = PurePosixPath(place.path)
    if path.is_absolute() or ".." in path.parts or not place.path.isprintable() or len(place.path) > 4096:
        raise Invalid(f"A project's path is a folder inside the workspace, such as apps/site, not {place.path[:80]!r}.")
    transaction.insert(
        project_places, project=project.id, position=position, hand=hand.id, workspace=workspace, path=place.path
    )
    return hand
