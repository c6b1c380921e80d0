"""A Face's commands for reading conversations."""

from dataclasses import dataclass

from gateway_core.wire import ConversationInfo, Event, ListConversations, Page, ReadEvents, Role, ShowConversation
from halfpi_mind.config import MindConfig
from halfpi_mind.conversations import events, listing, records
from halfpi_mind.conversations.feed import Feeds
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader


@dataclass(frozen=True)
class ConversationCommands:
    database: Database
    feeds: Feeds
    config: MindConfig

    def register(self, router: Router) -> None:
        router.add(ListConversations, self.conversations, Role.OBSERVER)
        router.add(ShowConversation, self.show, Role.OBSERVER)
        router.add(ReadEvents, self.events, Role.OBSERVER)

    async def conversations(self, command: ListConversations, asker: Asker) -> list[ConversationInfo]:
        return await self.database.read(
            lambda reader: listing.recent(reader, self.config, command.limit, command.search)
        )

    async def show(self, command: ShowConversation, asker: Asker) -> ConversationInfo:
        def look(reader: Reader) -> ConversationInfo:
            return listing.one(reader, self.config, records.existing_id(reader, command.conversation))

        return await self.database.read(look)

    async def events(self, command: ReadEvents, asker: Asker) -> Page:
        id = command.conversation
        if self.feeds.of(id).seq is None:  # otherwise it is the id of a conversation that is in use
            id = await self.database.glance(lambda reader: records.existing_id(reader, command.conversation))
        feed = self.feeds.of(id)
        while True:
            change = feed.next_commit if command.live is None else feed.next_change
            page: list[Event] = []
            more = False
            if feed.seq != command.after:
                page, more = await self.database.glance(lambda reader: events.page_after(reader, id, command.after))
            last = page[-1].seq if page else command.after
            # Taken after the events, so that no delta comes later than the event that sums it up.
            deltas, live = ([], 0) if command.live is None else feed.deltas(command.live, command.after, last)
            if page or deltas or not command.wait:
                return Page(conversation=id, events=tuple(page), deltas=tuple(deltas), live=live, more=more)
            await change.wait()
