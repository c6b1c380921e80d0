"""One person at one UI: the open conversation, what they send to it, and the tasks that keep both current."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from gateway_core.wire import Access, Image, Mode
from halfpi_core import HalfPiError
from halfpi_face._client.face import Face
from halfpi_face._client.signing import Approval
from halfpi_face._errors import FaceError, Refused
from halfpi_face._limits import ATTENTION_S
from halfpi_face._terminal.delegating import Delegation
from halfpi_face._terminal.looking import Looker
from halfpi_face._tui.state.outbox import Letter, Outbox
from halfpi_face._tui.state.room import Room, Settings, title_of
from halfpi_face._tui.state.survey import Survey


def told(error: HalfPiError) -> str:
    return f"{error} {error.advice}".strip()


class Session:
    def __init__(self, face: Face) -> None:
        self.face = face
        self.survey, self.outbox, self.room = Survey(face), Outbox(), Room(face)
        self.changed: Callable[[], None] = lambda: None
        self.returned: Callable[[str], None] = lambda _: None
        """Is given the text of what could not be sent."""
        self._moved = asyncio.Event()
        self._shown_until = 0
        self._attended_until = time.monotonic() + ATTENTION_S
        self._looker = Looker(face, lambda: self.room.info.id if self._attended else None)

    @property
    def _attended(self) -> bool:
        return time.monotonic() < self._attended_until

    def attend(self, present: bool) -> None:
        """The person has shown that they are here, or the window has lost the focus."""
        if present and not self._attended:
            self._looker.hurry()
        self._attended_until = time.monotonic() + ATTENTION_S * present

    @property
    def approvals(self) -> list[Approval]:
        """Those of the open conversation."""
        calls = self.room.fold.calls
        ours = (each for each in self.survey.approvals if each.conversation == self.room.info.id)
        return [each for each in ours if not (each.run in calls and calls[each.run].decision)]

    @property
    def approvals_elsewhere(self) -> list[Approval]:
        return [each for each in self.survey.approvals if each.conversation != self.room.info.id]

    @property
    def turn_at_work(self) -> str | None:
        """The id of the one that the screen shows. Its approval can be there before its events are."""
        if running := self.room.fold.running:
            return running.id
        return next((each.turn for each in self.approvals), None)

    async def begin(self, conversation: str | None, settings: Settings) -> None:
        """Open that conversation, or a new one, with these settings."""
        await self.survey.look()
        if hand := settings.get("hand"):
            self.check_place(hand, settings.get("workspace"))
        if project := settings.get("project"):
            await self.face.project(project)
        if conversation and await self.exists(conversation):
            await self.open(conversation)
        elif conversation:
            settings = settings | {"name": conversation}
        if any(settings.values()):
            await self.room.change(**settings)

    async def exists(self, conversation: str) -> bool:
        try:
            await self.face.conversation(conversation)
        except Refused as error:
            if error.code != "not_found":
                raise
            return False
        return True

    async def open(self, conversation: str) -> None:
        self._enter(Room(self.face, await self.face.conversation(conversation)))

    def open_new(self, name: str | None = None) -> None:
        """In the same place and with the same model or agent, in no mode more trusting than `normal`."""
        old = self.room.info
        mode = Mode.STRICT if old.mode is Mode.STRICT else None
        place: Settings = {"project": old.project} if old.project else {"hand": old.hand, "workspace": old.workspace}
        self._enter(
            Room(self.face, None, **place | {"name": name, "model": old.model, "agent": old.agent, "mode": mode})
        )

    def check_place(self, name: str, workspace: str | None) -> None:
        hand = next((hand for hand in self.survey.hands if hand.name == name), None)
        if hand is None:
            raise HalfPiError(f"There is no Hand called {name}.", "`halfpi hands` lists them.")
        if workspace and workspace not in (offered := [each.name for each in hand.workspaces]):
            raise HalfPiError(f"{name} has no workspace called {workspace}.", f"It has: {', '.join(offered)}.")

    def tell(self, text: str, *, bad: bool = False) -> None:
        self.room.fold.tell(text, bad=bad)
        self.changed()

    def say(self, text: str, *, queued: bool = False) -> None:
        """Steer the running turn, or else start one. Images can only start one, so they queue."""
        room, images = self.room, self.room.images
        steer = room.steerable and not queued and not images
        room.images = {}
        self._post(text, partial(self._deliver, room, text, images, steer))

    def delegate(self, delegation: Delegation) -> None:
        """Start or queue a turn of that agent, which then keeps the conversation."""
        room, (agent, text, worktree) = self.room, delegation

        async def deliver() -> None:
            await self.face.ask(text, conversation=await room.stored(), agent=agent, worktree=worktree)

        self._post(f"/delegate {agent}{' --worktree' * worktree} {text}", deliver)

    def run_command(self, command: str, *, background: bool = False, utmost: bool = False) -> None:
        """With `write` access, or with `utmost` the most that the Hand allows."""
        room, hand = self.room, self.survey.hand_of(self.room.info)
        if hand is None:
            raise HalfPiError("No Hand is chosen to run it on.", "Choose one with /hand.")
        start = self.face.start_task if background else self.face.run_command
        workspace, access = room.info.workspace, (utmost and hand.max_access) or Access.WRITE

        async def deliver() -> None:
            await start(hand.name, command, workspace=workspace, access=access, conversation=await room.stored())

        self._post(f"/task {command}" if background else "!" * (1 + utmost) + command, deliver)

    async def run(self) -> None:
        """Until cancelled, which cancels no turn. Raises what has ended the connection for good."""
        jobs = (self.survey.keep_looking(self.changed), self.outbox.keep_sending(self._settled), self._follow())
        tasks = [asyncio.create_task(job) for job in (*jobs, self._looker.keep_looking())]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _deliver(self, room: Room, text: str, images: dict[str, Image], steer: bool) -> None:
        try:
            if steer:
                await self.face.steer(await room.stored(), text)
            else:
                await self.face.ask(text, conversation=await room.stored(), images=tuple(images.values()))
        except HalfPiError:
            room.images = images | room.images
            raise

    def _post(self, text: str, deliver: Callable[[], Awaitable[object]]) -> None:
        self.outbox.post(Letter(text, deliver))
        self.changed()

    def _settled(self, letter: Letter, failure: HalfPiError | None) -> None:
        if failure:
            self.tell(f"Not sent. {told(failure)}", bad=True)
            self.returned(letter.text)
        self.changed()

    def _enter(self, room: Room) -> None:
        self.room = room
        self._moved.set()
        self._looker.hurry()
        self.changed()

    async def _follow(self) -> None:
        while True:
            self._moved.clear()
            room = self.room
            following, moved = asyncio.create_task(room.follow(self._heard)), asyncio.create_task(self._moved.wait())
            try:
                await asyncio.wait((following, moved), return_when=asyncio.FIRST_COMPLETED)
            finally:
                following.cancel()
                moved.cancel()
                await asyncio.wait((following, moved))
            if not following.cancelled():
                following.result()
                if self.room is room and room.outdated:
                    await self._reopen(room)
                elif self.room is room:
                    self.open_new()
                    self.tell(f"“{title_of(room.info)}” was deleted. This is a new conversation.")

    async def _reopen(self, room: Room) -> None:
        try:
            await self.open(room.info.id)
            self.tell("Mind was restored from a backup. This is the conversation as the backup has it.")
        except FaceError:
            self.open_new()
            self.tell(f"Mind was restored from a backup, without “{title_of(room.info)}”. This is a new conversation.")

    def _heard(self) -> None:
        if (cursor := self.room.fold.cursor) != self._shown_until:
            self._shown_until = cursor
            self._looker.hurry()
        self.changed()
