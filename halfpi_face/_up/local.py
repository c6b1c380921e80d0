"""Brings up whatever is missing of Mind, a Hand, the web Face and this Face, chats, and stops what it started."""

import asyncio
import os
import re
import shutil
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from gateway_core import Pairing, is_loopback, split_urls
from gateway_core.wire import Access, HandInfo, Kind, Record, WorkspaceInfo
from halfpi_core import AlreadyRunning, HalfPiError, exclusive, holds_own_clone, home, private_folder
from halfpi_face._client.connecting import connect, join, move
from halfpi_face._errors import ConnectionFailed
from halfpi_face._limits import POLL_S, START_S
from halfpi_face._terminal import keyboard
from halfpi_face._terminal.calls import Line
from halfpi_face._terminal.chat import Chat
from halfpi_face._terminal.screen import Screen, Style
from halfpi_face._terminal.signals import ended_by_signals, run_async
from halfpi_face._tui.launch import converse
from halfpi_face._up.mind import LocalMind, foreign
from halfpi_face._up.programs import Daemon, Program
from halfpi_face._up.web import LocalWeb


def run_locally(
    folder: Path, chat: Chat, web: LocalWeb | None, *, listen: str | None, max_access: Access | None, plain: bool
) -> int:
    if sys.platform == "win32":
        raise HalfPiError("A Hand does not run on Windows itself.", "Run `halfpi up` under WSL2.")
    if not folder.is_dir():
        raise HalfPiError(f"{folder} is not a folder.", "Name the folder to work in, or none for this one.")
    site = _Site(folder.resolve(), listen, max_access)
    try:
        with ended_by_signals():
            hand, workspace = site.bring_up(web)
            welcome = _welcome(site, hand, workspace, _web_welcome(web) if web else [])
            chat.hand, chat.workspace = hand.name, workspace.name
            chat.prepare, chat.tend = site.revive, site.mind.restart_if_crashed
            return converse(chat, plain=plain, notes=welcome)
    finally:
        if web:
            web.stop()
        site.stop()


class _HandStatus(BaseModel):
    """The answer of `halfpi-hand status`."""

    running: bool


class _Site:
    """Mind, a Hand and a Face in one home."""

    def __init__(self, folder: Path, listen: str | None, max_access: Access | None) -> None:
        self.mind = LocalMind(listen)
        self.hand: Daemon | None = None
        """The process, if we started it."""
        self._folder, self._max_access = folder, max_access

    def bring_up(self, web: LocalWeb | None = None) -> tuple[HandInfo, WorkspaceInfo]:
        with _one_at_a_time():
            face, hand = _pairing(Kind.FACE), _pairing(Kind.HAND)
            pairings = [pairing for pairing in (face, hand) if pairing]
            if pairings and not (home() / "mind" / "mind.toml").exists():
                raise foreign(pairings[0])
            Screen().note("Starting Mind and a Hand…", Style.DIM)
            self.mind.ensure_running(split_urls(pairings[0].url)[0] if pairings else None)
            for pairing in pairings:
                self.mind.recognise(pairing)
            if face is None:
                run_async(join(self.mind.invite(Kind.FACE, f"{_machine_name()}-terminal")))
            elif self._has_moved(face):
                move(self.mind.url)
            if web:
                web.begin(self._provider_keys())
            return self._bring_up_hand(hand)

    def revive(self) -> None:
        """Start again what has ended since: it crashed, or another `halfpi up` had started it and has left."""
        if not run_async(_hand_is_online()):
            self.bring_up()

    def stop(self) -> None:
        if self.hand:
            self.hand.stop(signal.SIGINT)  # first, so that Mind hears how its runs ended
        self.mind.stop()

    def _provider_keys(self) -> set[str]:
        return {*self.mind.status.key_variables, *(name for name in os.environ if name.endswith("_API_KEY"))}

    def _has_moved(self, pairing: Pairing) -> bool:
        urls = split_urls(pairing.url)
        return all(map(is_loopback, urls)) and self.mind.url not in urls

    def _bring_up_hand(self, pairing: Pairing | None) -> tuple[HandInfo, WorkspaceInfo]:
        program = Program("hand", withheld=self._provider_keys())
        if pairing is None:
            level = self._max_access or _offer_commands(program)
            limit = ["--max-access", level] if level else []
            ticket = self.mind.invite(Kind.HAND, _machine_name())
            program.call("join", ticket, "--workspace", str(self._folder), "--quiet", *limit)
            _offer_agents(program)
            pairing = Pairing.load(home() / "hand", Kind.HAND)
        else:
            if self._has_moved(pairing):
                program.call("set-url", self.mind.url)
            if self._max_access:  # before the folder is offered at a level that nobody asked for
                self._check_access(self._running_hand(program, pairing, None))
        workspace = program.query(WorkspaceInfo, "workspace", "add", str(self._folder))
        return self._running_hand(program, pairing, workspace.name), workspace

    def _check_access(self, hand: HandInfo) -> None:
        if hand.max_access != self._max_access:
            raise HalfPiError(
                f"This machine's Hand already has max_access = {hand.max_access}, and only its own file changes that.",
                f"Edit {home() / 'hand' / 'hand.toml'}, or leave out --max-access.",
            )

    def _running_hand(self, program: Program, pairing: Pairing, workspace: str | None) -> HandInfo:
        if not (self.hand and self.hand.alive):
            self.hand = None if run_async(_hand_is_online()) else Daemon(program, "run")
        return run_async(self._offering(program, pairing.device, workspace))

    async def _offering(self, program: Program, device: str, workspace: str | None) -> HandInfo:
        """The Hand, once it is online, and offers that workspace if one is named."""
        deadline = time.monotonic() + START_S
        async with connect() as face:
            while time.monotonic() < deadline:
                if self.hand and not self.hand.alive:
                    if not program.query(_HandStatus, "status").running:
                        raise self.hand.failure()
                    self.hand = None  # one from before is about to redial
                for hand in await face.hands():
                    if hand.id == device and hand.online and workspace in (None, *(w.name for w in hand.workspaces)):
                        return hand
                await asyncio.sleep(POLL_S)
        if self.hand:
            raise self.hand.failure()
        raise HalfPiError("The Hand that runs here does not reach Mind.", "Run `halfpi-hand stop`, and try again.")


class _Diagnosis(Record):
    """What `up` needs of `halfpi-hand doctor`."""

    sandbox: str | None = None
    reason: str | None = None


def _offer_agents(hand: Program) -> None:
    if keyboard.attended() and sys.stderr.isatty() and any(map(shutil.which, ("claude", "codex"))):
        keyboard.discard_typed()
        hand.interact("agent", "offer")


def _offer_commands(hand: Program) -> Access | None:
    """The level for a new Hand, if the person at the terminal raises it."""
    if not (keyboard.attended() and sys.stderr.isatty()):
        return None
    if (diagnosis := hand.query(_Diagnosis, "doctor", "--quick")).sandbox:
        return None
    Screen().note(
        f"This machine has no sandbox: {diagnosis.reason}.\n"
        "So every command counts as `host` access: it can do all that your user can."
    )
    keyboard.discard_typed()
    print("Allow commands here? In mode normal, each one still needs your approval. [y/N] ", end="", file=sys.stderr)
    sys.stderr.flush()
    answer = run_async(keyboard.read_line()) or ""
    return Access.HOST if answer.strip().lower() in ("y", "yes") else None


async def _hand_is_online() -> bool:
    """Whether Mind answers, and has a link to this home's Hand."""
    pairing = Pairing.load(home() / "hand", Kind.HAND)
    try:
        async with connect(connect_s=0) as face:
            return any(hand.id == pairing.device and hand.online for hand in await face.hands())
    except ConnectionFailed:
        return False


def _web_welcome(web: LocalWeb) -> list[Line]:
    try:
        return run_async(web.welcome(web.finish(), f"{_machine_name()}-browser"))
    except HalfPiError as error:
        return [Line(f"Web   {error} {error.advice}".strip(), Style.YELLOW)]


def _welcome(site: _Site, hand: HandInfo, workspace: WorkspaceInfo, web: list[Line]) -> list[Line]:
    kept = "  (already running, and stays)"
    lines = [
        Line(f"Mind  {site.mind.url}, with the model {site.mind.status.model}{'' if site.mind.daemon else kept}"),
        Line(f"Hand  {hand.name}, in {workspace.path}, up to {hand.max_access} access{'' if site.hand else kept}"),
    ]
    if not any(w.sandboxed for w in hand.workspaces if w.name == workspace.name) and hand.max_access != Access.HOST:
        no_commands = (
            "      It has no sandbox here (`halfpi-hand doctor` says why), so it refuses commands. To allow them, set\n"
            f'      max_access = "host" in {home() / "hand" / "hand.toml"}'
        )
        lines.append(Line(no_commands, Style.YELLOW))
    if holds_own_clone(Path(workspace.path)):
        own_clone = (
            "      Half-Pi runs from this folder, so a file written here can run outside the sandbox. Read each\n"
            "      change that you approve, or work elsewhere: `halfpi up DIR`."
        )
        lines.append(Line(own_clone, Style.YELLOW))
    more_machines = (
        "\nTo add a machine, run `halfpi invite hand NAME` in another terminal, and paste its line there.\n"
        "Mind must listen where that machine can reach it, as with `halfpi up --listen 0.0.0.0:15708`.\n"
    )
    return [*lines, *web, Line(more_machines, Style.DIM)]


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Two that start at once would each pair a Hand."""
    with ExitStack() as stack:
        told = False
        while True:
            with suppress(AlreadyRunning):
                stack.enter_context(exclusive(private_folder("face") / "up.lock", "halfpi up"))
                break
            if not told:
                told = True
                Screen().note("Waiting for another `halfpi up` to finish starting…", Style.DIM)
            time.sleep(POLL_S)
        yield


def _pairing(kind: Kind) -> Pairing | None:
    return Pairing.load(home() / kind, kind) if Pairing.exists(home() / kind) else None


def _machine_name() -> str:
    return re.sub("[^a-z0-9]+", "-", socket.gethostname().partition(".")[0].lower())[:40].strip("-") or "local"
