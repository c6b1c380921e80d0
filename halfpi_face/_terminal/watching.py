"""Follows one turn at a terminal, from the request to its card, with Ctrl-C to cancel it."""

import asyncio
import signal
from collections.abc import Awaitable

from gateway_core.wire import Card, Delta, Event, TurnStatus
from halfpi_face._client.face import Face
from halfpi_face._client.following import Turn
from halfpi_face._errors import Refused
from halfpi_face._limits import BACKLOG_ITEMS, NOTICE_AFTER_S
from halfpi_face._terminal.approver import Approver
from halfpi_face._terminal.cards import summary
from halfpi_face._terminal.looking import Looker, recently_typed
from halfpi_face._terminal.records import call_line, run_state
from halfpi_face._terminal.screen import Screen, Style
from halfpi_face._terminal.signals import handling
from halfpi_face._terminal.transcript import Transcript


async def watch(face: Face, asking: Awaitable[Turn], screen: Screen) -> tuple[Card | None, bool]:
    """The turn's card, and whether Ctrl-C was pressed. One press cancels the turn, and a second leaves with no card.

    Cancelling this leaves the turn running.
    """
    watcher = _Watcher(face, screen)
    watching = asyncio.create_task(watcher.run(asking))

    def pressed() -> None:
        if watcher.interrupted.is_set():
            watching.cancel()
        watcher.interrupted.set()

    loop = asyncio.get_running_loop()
    with handling(signal.SIGINT, lambda: loop.call_soon_threadsafe(pressed)):
        try:
            await asyncio.wait([watching])
        finally:
            watching.cancel()
            await asyncio.wait([watching])
            screen.end_answer()
    if watching.cancelled():
        screen.note(watcher.parting_words(), Style.YELLOW)
        return None, True
    return watching.result(), watcher.interrupted.is_set()


def exit_status(card: Card | None, interrupted: bool) -> int:
    if card and card.status == TurnStatus.SUCCEEDED:
        return 0
    return 128 + signal.SIGINT if interrupted else 1


class _Watcher:
    def __init__(self, face: Face, screen: Screen) -> None:
        self.interrupted = asyncio.Event()
        self._screen, self._transcript = screen, Transcript(screen)
        self._approver = Approver(face, screen)
        self._backlog: asyncio.Queue[Event | Delta] = asyncio.Queue()
        self._turn: asyncio.Future[Turn] = asyncio.get_running_loop().create_future()
        self._looker = Looker(face, lambda: self._turn.result().conversation if recently_typed() else None)
        self._begun = False
        self._cancel_recorded = False

    async def run(self, asking: Awaitable[Turn]) -> Card:
        try:
            async with asyncio.TaskGroup() as tasks:
                helpers = [tasks.create_task(self._cancel_on_request())]
                turn = await asking
                self._turn.set_result(turn)
                helpers += [tasks.create_task(self._read(turn)), tasks.create_task(self._explain_queueing(turn))]
                helpers.append(tasks.create_task(self._looker.keep_looking()))
                await self._show()
                for helper in helpers:
                    helper.cancel()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        card = await turn.result()
        self._transcript.conclude(card.text)
        self._summarise(card)
        await self._looker.look(0)
        return card

    def parting_words(self) -> str:
        if not self._turn.done() or self._turn.cancelled():
            return "Left before Mind answered, so the request may have arrived. `halfpi conversations` will tell."
        turn = self._turn.result().id
        if self._cancel_recorded:
            return f"Left while the turn is being cancelled. `halfpi show {turn}` tells when it has stopped."
        return f"Left before Mind confirmed, so the turn may still run. Cancel it with `halfpi cancel {turn}`."

    async def _read(self, turn: Turn) -> None:
        """Keep reading while a question is open. Past the backlog's limit deltas are dropped, and events never."""
        async for item in turn:
            self._begun |= item.type != "turn.accepted"
            if isinstance(item, Event):
                self._approver.notice(item)
            if isinstance(item, Event) or self._backlog.qsize() < BACKLOG_ITEMS:
                self._backlog.put_nowait(item)

    async def _show(self) -> None:
        while True:
            item = await self._backlog.get()
            self._transcript.show(item)
            if item.type == "turn.ended":
                return
            if isinstance(item, Event) and item.type == "approval.requested" and item.approval:
                await self._approver.handle(item.approval)
                self._looker.hurry()

    async def _cancel_on_request(self) -> None:
        await self.interrupted.wait()
        self._approver.withdraw()
        self._screen.note("\nCancelling the turn… Press Ctrl-C again to leave at once.", Style.YELLOW)
        try:
            await (await self._turn).cancel()
        except Refused as refusal:
            self._screen.note(str(refusal), Style.RED)
        else:
            self._cancel_recorded = True

    async def _explain_queueing(self, turn: Turn) -> None:
        await asyncio.sleep(NOTICE_AFTER_S)
        if not self._begun and (await turn.card()).status == TurnStatus.QUEUED:
            self._screen.note("Waiting for an earlier turn of this conversation to end…", Style.YELLOW)

    def _summarise(self, card: Card) -> None:
        for text, style in summary(card):
            self._screen.note(f"  {text}", style)
        for run in card.runs:
            if not run.status.ended:
                line = f"  {run_state(run)}: {call_line(run.tool, run.subject, run.hand)} (`halfpi logs {run.id} -f`)"
                self._screen.note(line, Style.YELLOW)
        if card.status == TurnStatus.FAILED:
            self._screen.note(f"Error: {card.error}", Style.RED)
        elif card.status == TurnStatus.CANCELLED:
            self._screen.note("The turn was cancelled.", Style.YELLOW)
        elif not card.text.strip():
            self._screen.note(f"{card.agent or 'The model'} finished without an answer.", Style.YELLOW)
