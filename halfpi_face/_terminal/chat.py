"""A plain chat prompt. It connects for each line, so an idle prompt holds no link."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from gateway_core.wire import Mode
from halfpi_core import HalfPiError
from halfpi_core.console import print_link
from halfpi_face._client.connecting import connect
from halfpi_face._client.face import Face
from halfpi_face._client.following import Turn
from halfpi_face._limits import LOOK_BACK_TURNS, TEND_S
from halfpi_face._terminal.browsers import invite_browser
from halfpi_face._terminal.changes import print_patch, undo_turn
from halfpi_face._terminal.chat_input import piped_lines, typed_lines
from halfpi_face._terminal.conversations import print_conversations
from halfpi_face._terminal.delegating import Delegation
from halfpi_face._terminal.piped import repaired
from halfpi_face._terminal.projects import print_projects, project_place
from halfpi_face._terminal.records import place, print_hands
from halfpi_face._terminal.screen import Screen, Style
from halfpi_face._terminal.signals import run_async
from halfpi_face._terminal.watching import exit_status, watch

_HELP = """\
/mode [MODE]            strict: only read; normal: ask before changes;
                        auto: change the workspace unasked; yolo: never ask
/hand [NAME[:SPACE]]    work on another Hand, or in another of its workspaces
/hands                  list the Hands
/project [NAME]         work on a project, or list them
/delegate AGENT TEXT    hand a task to a coding agent, which then keeps the
                        conversation; the AGENT `mind` hands it back
/diff [TURN]            what the last turn that changed files did
/undo [TURN]            take that back
/new [NAME]             start another conversation
/resume [NAME]          list conversations, or carry one on
/web [NAME]             sign a browser or a phone in
/quit                   leave (or Ctrl-D)
Ctrl-C cancels the turn."""


@dataclass
class Chat:
    """`hand`, `workspace`, `project` and `mode` go with the next request, and then stick to the conversation."""

    conversation: str | None = None
    hand: str | None = None
    workspace: str | None = None
    mode: Mode | None = None
    prepare: Callable[[], None] = lambda: None
    """Called before each line is acted on."""
    tend: Callable[[], None] = lambda: None
    """Called now and then during a turn, on a thread."""
    project: str | None = None

    def run(self) -> int:
        """Chat until the input ends. With piped lines, the exit status is 0 only if every one succeeded."""
        typed, status = sys.stdin is not None and sys.stdin.isatty(), 0
        if typed:
            Screen().note("Ask for anything. /help lists the commands, and Ctrl-D leaves.", Style.DIM)
        for line in typed_lines() if typed else piped_lines():
            if line in ("/quit", "/exit"):
                break
            screen = Screen()
            try:
                self.prepare()
                status = max(status, run_async(self._act(repaired(line), screen)))
            except HalfPiError as error:
                screen.note(f"Error: {error}\n{error.advice}".strip(), Style.RED)
                status = 1
            except KeyboardInterrupt:
                status = exit_status(None, interrupted=True)
            sys.stdout.flush()
            if status > 1 and not typed:
                break
        return 0 if typed else status

    async def _act(self, line: str, screen: Screen) -> int:
        word, _, argument = line.partition(" ")
        if word == "/help":
            print(_HELP)
            return 0
        actions = {
            "/mode": self._set_mode,
            "/hand": self._set_hand,
            "/hands": self._list_hands,
            "/project": self._set_project,
            "/diff": self._show_diff,
            "/new": self._start_afresh,
            "/resume": self._resume,
            "/web": self._invite_browser,
        }
        if (
            word not in (*actions, "/undo", "/delegate") and word.startswith("/") and word[1:].isalpha()
        ):  # a path is no command
            raise HalfPiError(f"There is no command {word}.", "/help lists them.")
        async with connect(on_link=screen.link_changed) as face:
            if word == "/undo":
                return await undo_turn(face, argument.strip() or await self._last_change(face), screen)
            if word == "/delegate":
                agent, task, worktree = Delegation.parse(argument)
                return await self._converse(face, self._ask(face, task, agent, worktree=worktree), screen)
            if word not in actions:
                return await self._converse(face, self._ask(face, line), screen)
            if said := await actions[word](face, argument.strip()):
                screen.note(said)
            return 0

    async def _converse(self, face: Face, asking: Awaitable[Turn], screen: Screen) -> int:
        async def keep_tending() -> None:
            try:
                while True:
                    await asyncio.sleep(TEND_S)
                    await asyncio.to_thread(self.tend)
            except (HalfPiError, OSError) as error:
                screen.note(f"Error: {error}", Style.RED)

        tending = asyncio.create_task(keep_tending())
        try:
            return exit_status(*await watch(face, asking, screen))
        finally:
            tending.cancel()
            await asyncio.wait([tending])

    async def _ask(self, face: Face, text: str, agent: str | None = None, *, worktree: bool = False) -> Turn:
        turn = await face.ask(
            text,
            conversation=self.conversation,
            hand=self.hand,
            workspace=self.workspace,
            project=self.project,
            mode=self.mode,
            agent=agent,
            worktree=worktree,
        )
        self.project = None
        self.conversation, self.hand, self.workspace, self.mode = turn.conversation, None, None, None
        return turn

    async def _settings(self, face: Face) -> tuple[str | None, str | None, Mode | None]:
        """The Hand, workspace and mode that the next request would have."""
        for known in await face.conversations(limit=1000):
            if self.conversation and self.conversation in (known.id, known.name):
                workspace = self.workspace if self.hand else self.workspace or known.workspace
                return self.hand or known.hand, workspace, self.mode or known.mode
        return self.hand, self.workspace, self.mode

    async def _set_mode(self, face: Face, name: str) -> str:
        if name:
            if name not in list(Mode):
                raise HalfPiError(f"There is no mode {name}.", f"Choose from {', '.join(Mode)}.")
            self.mode = Mode(name)
        *_, mode = await self._settings(face)
        return f"The mode is {mode or Mode.NORMAL}."

    async def _set_hand(self, face: Face, where: str) -> str:
        if where:
            name, _, space = where.partition(":")
            hands = {hand.name: [offered.name for offered in hand.workspaces] for hand in await face.hands()}
            if name not in hands:
                raise HalfPiError(f"There is no Hand called {name}.", "/hands lists them.")
            if space and space not in hands[name]:
                raise HalfPiError(f"{name} has no workspace called {space}.", "/hands lists them.")
            self.hand, self.workspace = name, space or None
        hand, workspace, _ = await self._settings(face)
        return f"Working on {place(hand, workspace)}." if hand else "No Hand is chosen. /hands lists them."

    async def _list_hands(self, face: Face, _: str) -> None:
        print_hands(await face.hands())

    async def _invite_browser(self, face: Face, name: str) -> None:
        invitation = await invite_browser(face, name)
        print_link(invitation.link, invitation.expires_in_s)

    async def _set_project(self, face: Face, name: str) -> str | None:
        if not name:
            print_projects(await face.projects())
            return f"Working on the project {current}." if (current := await self._project(face)) else None
        project = await face.project(name)
        self.project, self.hand, self.workspace = project.name, None, None
        return f"Working on the project {project.name}, in {project_place(project.places[0])}."

    async def _project(self, face: Face) -> str | None:
        """The project that the next request would have."""
        if self.project or not self.conversation:
            return self.project
        known = await face.conversations(limit=1000)
        return next((c.project for c in known if self.conversation in (c.id, c.name)), None)

    async def _show_diff(self, face: Face, turn: str) -> None:
        print_patch(await face.diff(turn or await self._last_change(face)))

    async def _last_change(self, face: Face) -> str:
        if self.conversation and await _exists(face, self.conversation):
            turns = [e.turn async for e in face.events(self.conversation) if e.type == "turn.ended" and e.turn]
            for turn in reversed(turns[-LOOK_BACK_TURNS:]):
                if (card := await face.card(turn)).changed_files or card.changed_folders:
                    return turn
        raise HalfPiError("No recent turn of this conversation has changed files.")

    async def _start_afresh(self, face: Face, name: str) -> str:
        if name and await _exists(face, name):
            raise HalfPiError(f"There is already a conversation called {name}.", f"/resume {name} carries it on.")
        self.hand, self.workspace, _ = await self._settings(face)
        self.project = await self._project(face)
        self.conversation, self.mode = name or None, None
        return f"This is a new conversation, in mode {Mode.NORMAL}."

    async def _resume(self, face: Face, name: str) -> str | None:
        if not name:
            print_conversations(await face.conversations(limit=20))
            return None
        if not await _exists(face, name):
            raise HalfPiError(f"There is no conversation called {name}.", "/resume alone lists them.")
        self.conversation, self.hand, self.workspace, self.mode = name, None, None, None
        self.project = None
        return f"Carrying on {name}. {await self._set_hand(face, '')} {await self._set_mode(face, '')}"


async def _exists(face: Face, conversation: str) -> bool:
    return any(conversation in (known.id, known.name) for known in await face.conversations(limit=1000))
