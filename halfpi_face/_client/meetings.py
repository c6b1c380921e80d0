"""A Face's methods for meetings, and for their decisions, action items and risks."""

from __future__ import annotations

import base64
import datetime as dt
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from gateway_core import wire
from gateway_core.wire import Accepted
from halfpi_face._client.connection import Connection
from halfpi_face._client.following import Turn
from halfpi_face._client.sending import send
from halfpi_face._errors import InvalidArgument

Step = Literal["confirm", "reject", "finish", "reopen"]


class MeetingMethods(Connection):
    async def add_meeting(
        self,
        content: bytes | str,
        *,
        project: str,
        file_name: str | None = None,
        title: str | None = None,
        date: dt.date | str | None = None,
        participants: Sequence[str] = (),
        model: str | None = None,
        request_id: str | None = None,
    ) -> wire.MeetingInfo:
        """Keep notes or a transcript, and start the turn that reads them. `reading` follows that turn."""
        data = content.encode(errors="replace") if isinstance(content, str) else content
        if len(data) > wire.MEETING_BYTES:
            raise InvalidArgument(f"A meeting's file may have {wire.MEETING_BYTES >> 20} MiB.", "Add it as several.")
        about = {"project": project, "file_name": file_name, "title": title, "date": date, "participants": participants}
        encoded = base64.b64encode(data).decode()
        return await send(self._caller, wire.AddMeeting, request_id, data=encoded, model=model, **about)

    def reading(self, meeting: wire.MeetingInfo) -> Turn:
        """The latest turn that read it, which may still be under way."""
        return Turn(self._caller, Accepted(turn=meeting.turn, conversation=meeting.conversation, after=0))

    async def read_meeting(
        self, id: str, *, model: str | None = None, request_id: str | None = None
    ) -> wire.MeetingInfo:
        """Have the model go on where it stopped, or read it all again. What was proposed before is left as it is."""
        return await send(self._caller, wire.ReadMeeting, request_id, meeting=id, model=model)

    async def meetings(self, *, project: str | None = None, limit: int = 100) -> list[wire.MeetingInfo]:
        """The latest first."""
        return await send(self._caller, wire.ListMeetings, project=project, limit=limit)

    async def meeting(self, id: str, *, transcript: bool = False) -> wire.MeetingDetail:
        """With its items; and with `transcript`, its passages and where the quotations lie in them."""
        return await send(self._caller, wire.ShowMeeting, meeting=id, transcript=transcript)

    async def meeting_original(self, id: str) -> bytes:
        return base64.b64decode((await send(self._caller, wire.FetchMeeting, meeting=id)).data)

    async def remove_meeting(self, id: str, *, request_id: str | None = None) -> None:
        """Erase its text and its items. Confirmed decisions stay, as memory."""
        await send(self._caller, wire.RemoveMeeting, request_id, meeting=id)

    async def items(
        self,
        *,
        kinds: Sequence[wire.ItemKind | str] = (),
        statuses: Sequence[str] = (),
        project: str | None = None,
        meeting: str | None = None,
        owner: str | None = None,
        due_by: dt.date | str | None = None,
        limit: int = 200,
    ) -> list[wire.MeetingItem]:
        """Across meetings, those that are due first. `owner` is any part of a name."""
        filters = {"project": project, "meeting": meeting, "owner": owner, "due_by": due_by}
        return await send(self._caller, wire.ListItems, None, kinds=kinds, statuses=statuses, limit=limit, **filters)

    async def item(self, id: str) -> wire.MeetingItem:
        return await send(self._caller, wire.ShowItem, item=id)

    async def change_item(
        self,
        id: str,
        step: Step | None = None,
        *,
        text: str | None = None,
        owner: str | None = None,
        due: dt.date | str | None = None,
        request_id: str | None = None,
    ) -> wire.MeetingItem:
        """Edit it, and then take the step. An empty `owner` or `due` takes that away. `ask` starts an action item."""
        return await send(
            self._caller, wire.ChangeItem, request_id, item=id, step=step, text=text, owner=owner, due=due
        )


def read_meeting_file(path: Path) -> bytes:
    """Of one that is too large, only enough for `add_meeting` to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(wire.MEETING_BYTES + 1)
    except OSError as error:
        raise InvalidArgument(f"Cannot read {path}: {error.strerror}.", "Name one file of notes or captions.") from None
