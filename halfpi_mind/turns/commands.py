"""A Face's commands for starting, watching and cancelling turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from gateway_core.wire import (
    Accepted,
    Ask,
    Cancel,
    Card,
    Compact,
    Image,
    JsonObject,
    Mode,
    Role,
    ShowTurn,
    StartTask,
    Steer,
)
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.feed import Feed, Feeds
from halfpi_mind.conversations.openings import Openings
from halfpi_mind.delegations.binding import agent_of
from halfpi_mind.errors import Forbidden, Invalid, OverLimit
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.hands import worktrees
from halfpi_mind.hands.place import Place
from halfpi_mind.hands.presence import Presence
from halfpi_mind.meetings import acting
from halfpi_mind.memory.reading import Viewer
from halfpi_mind.packs.history.handover import Handover
from halfpi_mind.projects import records as projects
from halfpi_mind.runs import intake
from halfpi_mind.runs import lifecycle as runs
from halfpi_mind.runs.records import find_run
from halfpi_mind.runs.states import State
from halfpi_mind.spending import ledger
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader
from halfpi_mind.turns import direct, lifecycle, steering
from halfpi_mind.turns.card import card_of
from halfpi_mind.turns.records import Turn, TurnKind, find_turn


@dataclass(frozen=True)
class TurnCommands:
    database: Database
    actors: Actors
    feeds: Feeds
    presence: Presence
    openings: Openings
    handover: Handover

    def register(self, router: Router) -> None:
        router.add(Ask, self.ask, Role.AGENT)
        router.add(Steer, self.steer, Role.AGENT)
        router.add(Compact, self.compact, Role.OPERATOR)
        router.add(StartTask, self.start_task, Role.OPERATOR)
        router.add(ShowTurn, self.show, Role.OBSERVER)
        router.add(Cancel, self.cancel, Role.AGENT)

    async def ask(self, command: Ask, asker: Asker) -> Accepted:
        def accept(desk: Desk) -> Accepted:
            asked = acting.request_for(desk.tx, command, asker) if command.action else command
            mode = self.openings.apply(desk, asked, asker)
            accepted = self._request(desk, asker, _not_empty(asked.text), mode, command.timezone, asked.images)
            if command.action:
                acting.link(desk, desk.turn(accepted.turn), command.action, asker)
            return accepted

        return await self.openings.open(command.conversation, asker, Accepted, accept)

    async def steer(self, command: Steer, asker: Asker) -> Accepted:
        def steer(desk: Desk) -> Accepted:
            text = _not_empty(command.text)
            if (turn := steering.listener(desk)) is None:
                return self._request(desk, asker, text, self.openings.mode_for(desk, asker), command.timezone)
            steering.send(desk, turn, text, asker, self.openings.mode_for(desk, asker))
            return Accepted(turn=turn.id, conversation=turn.conversation, after=desk.conversation.seq - 1)

        return await self.openings.open(command.conversation, asker, Accepted, steer, create=False)

    async def compact(self, command: Compact, asker: Asker) -> Accepted:
        def accept(desk: Desk) -> Accepted:
            if agent := _agent(desk):
                raise Invalid(f"{agent} takes this conversation's turns, and compacts its own history.")
            text = f"Compact: {command.focus}" if command.focus else "Compact"
            place = Place(desk.conversation.hand, desk.conversation.workspace)
            return _accepted(lifecycle.accept(desk, asker, TurnKind.COMPACTION, text, desk.conversation.mode, place))

        return await self.openings.open(command.conversation, asker, Accepted, accept, create=False)

    async def start_task(self, command: StartTask, asker: Asker) -> Accepted:
        def accept(desk: Desk) -> Accepted:
            place = worktrees.place_of(desk.tx, desk.conversation)
            hand, workspace = place.choose(desk.tx, command.hand, command.workspace).resolve(desk.tx)
            line = desk.redact(command.command)
            args: JsonObject = {"command": line, "access": command.access, "timeout": command.timeout_s}
            args["background"] = not command.foreground
            return direct.accept(
                desk, asker, line, [intake.Intent("exec_command", args, hand=hand, workspace=workspace)]
            )

        return await self.openings.open(command.conversation, asker, Accepted, accept)

    async def show(self, command: ShowTurn, asker: Asker) -> Card:
        def look(reader: Reader) -> Card | Turn:
            turn = find_turn(reader, command.turn)
            return (
                turn
                if command.wait and turn.open
                else card_of(reader, self.presence, turn, Viewer(asker.role, asker.device))
            )

        async def look_again(feed: Feed) -> Card | Turn:
            await feed.while_open(command.turn)
            return await self.database.glance(look)

        seen = await self.database.glance(look)
        while isinstance(seen, Turn):
            feed = self.feeds.of(seen.conversation)
            seen = await feed.until(partial(look_again, feed), lambda seen: isinstance(seen, Card))
        held = self.handover.held_for(seen.turn, asker.device)
        return seen.model_copy(update={"text": held.output or "", "error": held.error}) if held else seen

    async def cancel(self, command: Cancel, asker: Asker) -> None:
        is_run = command.id.startswith("run_")

        def owner(reader: Reader) -> Turn:
            return find_turn(reader, find_run(reader, command.id).turn if is_run else command.id)

        def cancel(desk: Desk) -> None:
            if is_run:
                run = desk.run(command.id)
                if run.parent and run.state in (State.SENT, State.RUNNING):
                    raise Invalid(
                        f"This step stops only with its agent. To stop that, run `halfpi cancel {run.parent}`."
                    )
                runs.cancel(desk, run, asker.name)
            else:
                lifecycle.cancel(desk, desk.turn(command.id), asker.name)

        turn = await self.database.read(owner)
        if asker.role is not Role.OPERATOR and turn.asked_by != asker.device:
            raise Forbidden(f"{asker.name} has the role {asker.role}, which may cancel only what it asked for.")
        await self.actors.change(
            turn.conversation, lambda desk: asker.once(desk.tx, None, lambda: cancel(desk)), "cancel"
        )

    def _request(
        self, desk: Desk, asker: Asker, text: str, mode: Mode, timezone: str | None, images: Sequence[Image] = ()
    ) -> Accepted:
        if agent := _agent(desk):
            if images:
                raise Invalid(f"{agent} cannot be sent images. Copy them into the workspace, and name them.")
            if spent := ledger.used_up(desk.tx, self.openings.config.budget):
                raise OverLimit(str(spent))
        kind, place = TurnKind.AGENT if agent else TurnKind.MODEL, worktrees.place_of(desk.tx, desk.conversation)
        turn = lifecycle.accept(desk, asker, kind, text, mode, place, images=images, agent=agent, timezone=timezone)
        return _accepted(turn)


def _agent(desk: Desk) -> str | None:
    project = projects.active(desk.tx, desk.conversation.project)
    return agent_of(desk.conversation.agent, project.agent if project else None)


def _not_empty(text: str) -> str:
    if not text.strip():
        raise Invalid("The request is empty. Say what you want done.")
    return text


def _accepted(turn: Turn) -> Accepted:
    return Accepted(turn=turn.id, conversation=turn.conversation, after=turn.seq - 1)
