"""The Face protocol's client: commands that outlive any one link."""

import asyncio
import functools
import itertools
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from gateway_core._channel import unsendable
from gateway_core._dial import stay_connected
from gateway_core._errors import (
    CommandError,
    GatewayError,
    LinkClosed,
    MessageTooLarge,
    ProtocolError,
    Unanswered,
    Unreachable,
    Unsendable,
)
from gateway_core._exchange import Exchange
from gateway_core._limits import DEFAULT_TIMING, Timing
from gateway_core._link import Link
from gateway_core._news import AddressBook
from gateway_core._pairing import Pairing
from gateway_core.wire import Command, Request, Response, Welcome, explain

A = TypeVar("A")


class Caller:
    """An async context manager that keeps a Face connected and carries its commands. Safe for concurrent use.

    Entering retries for `connect_s` and then raises Unreachable; a first attempt is always allowed to finish.
    After that, `on_state` hears once of each outage (the error) and of its end (None). `book` is `stay_connected`'s.
    """

    def __init__(
        self,
        pairing: Pairing,
        *,
        patience_s: float | None = 60,
        connect_s: float = 5,
        on_state: Callable[[GatewayError | None], None] | None = None,
        book: AddressBook | None = None,
        timing: Timing = DEFAULT_TIMING,
    ) -> None:
        self._pairing = pairing
        self._patience_s = patience_s
        self._connect_s = connect_s
        self._on_state = on_state
        self._book = book
        self._timing = timing
        self._calls = itertools.count(1)
        self._task: asyncio.Task[None] | None = None
        self._exchange: Exchange | None = None
        """That of the latest link, which may have ended."""
        self._outage: GatewayError | None = None
        self._changed = asyncio.Event()

    @property
    def welcome(self) -> Welcome:
        """Mind's greeting on the latest link."""
        if self._exchange is None:
            raise RuntimeError("Enter the Caller with `async with` first.")
        return self._exchange.welcome

    @property
    def online(self) -> bool:
        return self._is_online()

    async def until_online(self, timeout_s: float) -> None:
        """Raises Unreachable after that long without a link, or whatever has ended the connection for good."""
        await self._until(self._is_online, timeout_s)
        if not self._is_online():
            raise Unreachable(str(self._outage or "The link to Mind was lost."))

    async def __aenter__(self) -> Self:
        if self._task is not None:
            raise RuntimeError("A Caller can be entered only once.")
        self._task = asyncio.create_task(
            stay_connected(self._pairing, self._serve, self._went_offline, book=self._book, timing=self._timing),
            name="caller",
        )
        self._task.add_done_callback(lambda _: self._changed.set())
        try:
            await self._until(lambda: self._exchange is not None, self._connect_s)
            await self._until(lambda: self._exchange is not None or self._outage is not None, None)
            if self._exchange is None:
                raise self._outage or Unreachable()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        """Close the link. Calls that still wait raise LinkClosed."""
        if self._task is not None:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)  # each call has raised any failure already

    async def call(
        self, command: Command[A], *, request_id: str | None = None, patient: bool = False, epoch: str | None = None
    ) -> A:
        """Send a command, again on each new link under the same request id, until Mind answers it.

        Raises CommandError for a refusal, Unanswered after `patience_s` offline unless `patient`, or an error whose
        `retry` is False. Cancelling ends Mind's wait for the answer, and never undoes a change. `epoch` is that of
        a cursor among its arguments.
        """
        if request_id is None and command.changes:
            request_id = secrets.token_hex(16)
        try:
            request = self._request(command, request_id, epoch)
            response = await self._deliver(request, command.changes, None if patient else self._patience_s)
        except Unsendable as error:
            refusal = CommandError("limit" if isinstance(error, MessageTooLarge) else "invalid", str(error))
            refusal.advice = error.advice
            raise refusal from None
        if response.error:
            raise CommandError(response.error.code, response.error.message)
        try:
            answer: A = _answer_reader(type(command)).validate_python(response.result)
        except ValidationError as error:
            cause = f"Mind's answer to `{command.op}` is malformed: {explain(error)}."
            raise ProtocolError(cause, "Upgrade Half-Pi here and on Mind to the same version.") from None
        return answer

    def _request(self, command: Command[A], request_id: str | None, epoch: str | None) -> Request:
        try:
            args = command.model_dump(mode="json", exclude_defaults=True)
            return Request(call=next(self._calls), op=command.op, args=args, request_id=request_id, epoch=epoch)
        except ValueError as error:
            raise unsendable(error) from None

    async def _deliver(self, request: Request, changes: bool, patience_s: float | None) -> Response:
        offline_s = 0.0
        while True:
            since = time.monotonic()
            await self._until(self._is_online, None if patience_s is None else patience_s - offline_s)
            if (exchange := self._exchange) is None or exchange.link.closed:
                raise self._unanswered(request, changes)
            online_at = time.monotonic()
            if request.epoch is None:
                request = request.model_copy(update={"epoch": exchange.welcome.epoch})
            if response := await exchange.ask(request):
                return response
            # Links that keep dropping at once count as one outage.
            steady = time.monotonic() - online_at >= self._timing.steady_s
            offline_s = 0 if steady else offline_s + online_at - since

    def _unanswered(self, request: Request, changes: bool) -> Unanswered:
        cause = f"Gave up after {self._patience_s:g} s without a link to Mind. {self._outage or ''}".strip()
        advice = self._outage.advice if self._outage else ""
        maybe_done = changes and request.epoch is not None
        if maybe_done:
            cause += f" The change may have been made; its request id is {request.request_id}."
            advice = "Once Mind is back, check, or repeat it with that request id, which cannot make it twice."
        elif changes:
            cause += f" Request {request.request_id} was not sent, so this call changed nothing."
        return Unanswered(cause, advice, request_id=request.request_id, maybe_done=maybe_done)

    def _is_online(self) -> bool:
        return self._exchange is not None and not self._exchange.link.closed

    async def _until(self, condition: Callable[[], bool], timeout_s: float | None) -> None:
        """Wait for the condition or the timeout. Raises whatever has ended the connection for good."""
        if self._task is None:
            raise RuntimeError("Enter the Caller with `async with` first.")
        if condition():
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while not condition() and not self._task.done():
                    self._changed.clear()
                    await self._changed.wait()
        if self._task.cancelled():
            raise LinkClosed("This connection to Mind has been closed.")
        if self._task.done():
            self._task.result()

    async def _serve(self, link: Link, welcome: Welcome) -> None:
        returning = self._exchange is not None
        self._exchange, self._outage = Exchange(link, welcome), None
        self._changed.set()
        if returning and self._on_state:
            self._on_state(None)
        await self._exchange.run()

    def _went_offline(self, error: GatewayError) -> None:
        news = self._exchange is not None and self._outage is None
        self._outage = error
        self._changed.set()
        if news and self._on_state:
            self._on_state(error)


@functools.cache
def _answer_reader(command: type[Command[Any]]) -> TypeAdapter[Any]:
    return TypeAdapter(command.answer_type())
