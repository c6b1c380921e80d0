"""A Face's commands for changing and deleting conversations."""

from dataclasses import dataclass
from functools import partial

from gateway_core.wire import ChangeConversation, ConversationInfo, DeleteConversation, Role
from halfpi_mind.audit import chain as audit
from halfpi_mind.conversations import erasing, listing, records
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.feed import Feeds
from halfpi_mind.conversations.openings import Openings, check_name
from halfpi_mind.errors import Conflict
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.memory import forgetting
from halfpi_mind.notifications import outbox
from halfpi_mind.packs.history import keeping
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import conversations


@dataclass(frozen=True)
class ManagingCommands:
    database: Database
    actors: Actors
    openings: Openings
    feeds: Feeds

    def register(self, router: Router) -> None:
        router.add(ChangeConversation, self.change, Role.OPERATOR)
        router.add(DeleteConversation, self.delete, Role.OPERATOR)

    async def change(self, command: ChangeConversation, asker: Asker) -> ConversationInfo:
        def change(desk: Desk) -> str:
            self.openings.apply(desk, command, asker)
            if command.name and command.name != desk.conversation.name:
                _rename(desk, command.name)
            desk.emit("conversation.changed", by=asker.name)
            return desk.conversation.id

        id = await self.openings.open(command.conversation, asker, str, change)
        return await self.database.read(lambda reader: listing.one(reader, self.openings.config, id))

    async def delete(self, command: DeleteConversation, asker: Asker) -> None:
        delete = partial(delete_conversation, by=asker.name, device=asker.device)
        id = await self.openings.open(command.conversation, asker, str, delete, create=False)
        self.feeds.of(id).forget()
        await self.database.flush_log()


def _rename(desk: Desk, name: str | None) -> None:
    if name:
        check_name(desk, name)
        if records.id_for(desk.tx, name):
            raise Conflict(f"There is already a conversation named {name!r}.")
    desk.tx.update(conversations, desk.conversation.id, {"name": name})
    desk.conversation.name = name


def delete_conversation(desk: Desk, by: str, device: str) -> str:
    """Its content goes. The sequence numbers, request ids, spending and audit entries that refer to it stay."""
    conversation, tx = desk.conversation, desk.tx
    if unfinished := [*desk.turns, *desk.runs]:
        raise Conflict(f"It still has work under way. Wait for that, or run `halfpi cancel {unfinished[0].id}`.")
    erasing.erase_changes(desk)
    erasing.erase_content(desk)
    forgetting.conversation_deleted(tx, conversation.id, by=device)
    outbox.erase(tx, conversation.id)
    if run := keeping.run_in(tx, conversation.id):
        run.update(tx, inputs=None, data=None, output=None, error=None, erased="inputs outputs messages")
    _rename(desk, None)
    conversation.deleted_at = desk.now
    desk.emit("conversation.deleted", by=by)
    audit.record(tx, "conversation.deleted", by=by, conversation=conversation.id)
    return conversation.id
