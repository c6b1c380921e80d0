"""From a conversation's name to its actor, and the settings that stick to it."""

import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from gateway_core.wire import Ask, ChangeConversation, Mode, Role
from halfpi_mind.config import MindConfig
from halfpi_mind.conversations import records
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.delegations.binding import check_agent
from halfpi_mind.errors import Forbidden, Invalid, NotFound
from halfpi_mind.faces.requests import Asker
from halfpi_mind.hands import worktrees
from halfpi_mind.packs.running import seclusion
from halfpi_mind.projects.binding import bind
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import new_id

T = TypeVar("T")

_ID = re.compile(rf"{records.ID_PREFIX}_[a-z2-7]{{14}}")


class _Moved(Exception):
    """Another request created or deleted the conversation after its name was looked up."""


@dataclass(frozen=True)
class Openings:
    database: Database
    actors: Actors
    config: MindConfig

    async def open(
        self, name: str | None, asker: Asker, answer: Hashable, change: Callable[[Desk], T], *, create: bool = True
    ) -> T:
        """Commit a Face's change once, together with its conversation if that is new."""

        def create_and_change(desk: Desk) -> T:
            if desk.conversation.deleted_at or (not desk.exists and name and records.id_for(desk.tx, name)):
                raise _Moved
            if not desk.exists:
                if name and (not create or _ID.fullmatch(name)):
                    raise NotFound(f"There is no conversation {name!r}. `halfpi conversations` lists them.")
                check_name(desk, name or "")
                desk.conversation.name, desk.conversation.mode = name, self.config.default_mode
                desk.conversation.started_by = None if asker.role is Role.OPERATOR else asker.device
                desk.create()
            _check_own(desk, asker)
            return change(desk)

        def once(desk: Desk) -> T:
            return asker.once(desk.tx, answer, lambda: create_and_change(desk))

        while True:
            known = await self.database.glance(lambda reader: records.id_for(reader, name)) if name else None
            with suppress(_Moved):
                return await self.actors.change(known or new_id(records.ID_PREFIX), once, "request")

    def apply(self, desk: Desk, command: Ask | ChangeConversation, asker: Asker) -> Mode:
        """Make what the command names stick to the conversation, and return the mode of this Face's next turn."""
        seclusion.keep_out(desk)
        conversation, project = desk.conversation, bind(desk, command)
        if project and project.mode and (asker.role is Role.OPERATOR or conversation.mode.exceeds(project.mode)):
            conversation.mode = project.mode
        if command.model and command.model not in self.config.models:
            raise NotFound(f"There is no model {command.model!r}. mind.toml has: {', '.join(self.config.models)}.")
        conversation.model = command.model or conversation.model
        check_agent(command.agent and desk.redact(command.agent))
        conversation.agent = command.agent or conversation.agent
        if isinstance(command, Ask) and command.worktree and conversation.worktree is None:
            conversation.worktree = worktrees.new_name(conversation)
            place = worktrees.place_of(desk.tx, conversation)
            conversation.hand, conversation.workspace = place.hand, worktrees.parent_of(place.workspace)
        ceiling = self.mode_for(desk, asker)
        if command.mode and command.mode.exceeds(ceiling) and asker.role is not Role.OPERATOR:
            raise Forbidden(f"{asker.name} has the role {asker.role}, which may not raise the mode above {ceiling}.")
        conversation.mode = command.mode or conversation.mode
        if isinstance(command, ChangeConversation) and command.mode:
            conversation.granted_mode = command.mode
        elif conversation.granted_mode and conversation.granted_mode.exceeds(conversation.mode):
            conversation.granted_mode = conversation.mode
        return command.mode or ceiling

    def mode_for(self, desk: Desk, asker: Asker) -> Mode:
        """An agent gains nothing from a mode that only came along with an operator's request, or with a project."""
        mode, most = desk.conversation.mode, desk.conversation.granted_mode or self.config.default_mode
        return most if asker.role is not Role.OPERATOR and mode.exceeds(most) else mode


def _check_own(desk: Desk, asker: Asker) -> None:
    """Elsewhere an agent could move the work, and leave words that a later turn would obey under a higher mode."""
    if asker.role is not Role.OPERATOR and desk.conversation.started_by != asker.device:
        raise Forbidden(
            f"{asker.name} has the role {asker.role}, which may work only in conversations that it started. "
            "Give a new name, or none."
        )


def check_name(desk: Desk, name: str) -> None:
    if desk.redact(name) != name:
        raise Invalid("That name holds the model's key. Call the conversation something else.")
    if _ID.fullmatch(name):
        raise Invalid("A conversation's name cannot have the form of an id.")
