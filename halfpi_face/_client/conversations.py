"""A Face's methods for finding, reading and managing conversations."""

from collections.abc import AsyncIterator

from gateway_core import wire
from gateway_core.wire import ConversationInfo, Event, Mode
from halfpi_face._client.connection import Connection
from halfpi_face._client.following import Feed
from halfpi_face._client.markdown import as_markdown
from halfpi_face._client.sending import send


class ConversationMethods(Connection):
    async def conversations(self, *, search: str | None = None, limit: int = 100) -> list[ConversationInfo]:
        """The most recently used first; with `search`, those with that text in their name, a request or a reply."""
        return await send(self._caller, wire.ListConversations, search=search or None, limit=limit)

    async def conversation(self, name: str) -> ConversationInfo:
        """By name or id. Raises `Refused` if there is none."""
        return await send(self._caller, wire.ShowConversation, conversation=name)

    async def change_conversation(
        self,
        conversation: str | None = None,
        *,
        name: str | None = None,
        hand: str | None = None,
        workspace: str | None = None,
        mode: Mode | str | None = None,
        project: str | None = None,
        model: str | None = None,
        agent: str | None = None,
        request_id: str | None = None,
    ) -> ConversationInfo:
        """Rename it, or change what its next turn gets. An unknown name is created, and none means a new one."""
        where = {"name": name, "hand": hand, "workspace": workspace, "project": project}
        changes = where | {"mode": mode, "model": model, "agent": agent}
        return await send(self._caller, wire.ChangeConversation, request_id, conversation=conversation, **changes)

    async def delete_conversation(self, conversation: str, *, request_id: str | None = None) -> None:
        """Erase it from Mind; the Hands' logs and checkpoints stay. Raises `Refused` while it has unfinished work."""
        await send(self._caller, wire.DeleteConversation, request_id, conversation=conversation)

    async def export(self, conversation: str) -> str:
        """The conversation as Markdown. All that people, models and commands wrote is quoted as code."""
        info = await self.conversation(conversation)
        return as_markdown(info, [event async for event in self.events(info.id)])

    async def events(
        self, conversation: str, *, after: int = 0, follow: bool = False, epoch: str | None = None
    ) -> AsyncIterator[Event]:
        """The stored events past `after`, and with `follow` each new one too."""
        async for item in Feed(self._caller, conversation, after=after, wait=follow, deltas=False, epoch=epoch):
            if isinstance(item, Event):
                yield item

    def follow(self, conversation: str, *, after: int = 0, epoch: str | None = None) -> Feed:
        """The events past `after`, then new events and deltas without end. `epoch` is that of a kept cursor."""
        return Feed(self._caller, conversation, after=after, wait=True, deltas=True, epoch=epoch)
