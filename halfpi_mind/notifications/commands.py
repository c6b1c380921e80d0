"""A Face's commands about notifications."""

import asyncio
import itertools
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NoReturn

from gateway_core.wire import (
    AddTarget,
    ListTargets,
    Look,
    NotificationKind,
    RemoveTarget,
    Role,
    TargetInfo,
    TargetResult,
    TryTargets,
    Undelivered,
)
from halfpi_mind.audit import chain as audit
from halfpi_mind.config import MindConfig
from halfpi_mind.conversations.records import existing_id
from halfpi_mind.errors import Conflict, Forbidden, Invalid, NotFound, OverLimit
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.notifications import errands, limits, messages, records
from halfpi_mind.notifications.courier import Courier
from halfpi_mind.notifications.outbox import TOPIC, Outbox
from halfpi_mind.notifications.records import Notification, State, Target
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import notification_targets, notifications
from halfpi_mind.store.transaction import Reader, Transaction, instant, new_id

_NAME = re.compile(r"\w[\w.-]{0,63}")


class _NotYetAnswered(Exception):
    pass


@dataclass(frozen=True)
class NotificationCommands:
    database: Database
    outbox: Outbox
    courier: Courier
    _room: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(limits.TARGETS))

    def register(self, router: Router) -> None:
        router.add(ListTargets, self.targets, Role.OBSERVER)
        router.add(AddTarget, self.add, Role.OPERATOR)
        router.add(RemoveTarget, self.remove, Role.OPERATOR)
        router.add(TryTargets, self.try_out, Role.OPERATOR)
        router.add(Look, self.look, Role.OPERATOR)

    async def targets(self, command: ListTargets, asker: Asker) -> list[TargetInfo]:
        """For operators, also by a browser's reading key, which may send only an observer's commands."""

        def listed(reader: Reader) -> list[TargetInfo]:
            if asker.role is not Role.OPERATOR:
                raise Forbidden(f"{asker.name} is no operator, and may not do this. Use an operator's Face.")
            return [self._info(reader, target) for target in records.targets(reader)]

        return await self.database.read(listed)

    async def add(self, command: AddTarget, asker: Asker) -> TargetInfo:
        if command.name and not _NAME.fullmatch(command.name):
            raise Invalid("A target's name has up to 64 letters, digits, dots and dashes.")
        checked = await self._errand(command.url, None)
        if checked.problem:
            raise Invalid(f"The target was not added. {checked.problem}")
        return await self.database.write(
            lambda tx: asker.once(tx, TargetInfo, lambda: self._info(tx, _add(tx, command, checked, asker)))
        )

    async def remove(self, command: RemoveTarget, asker: Asker) -> None:
        def remove(transaction: Transaction) -> None:
            target = _named(transaction, command.name)
            transaction.execute(notifications.delete().where(notifications.c.target == target.id))
            transaction.execute(notification_targets.delete().where(notification_targets.c.id == target.id))
            audit.record(transaction, "target.removed", by=asker.name, name=target.name)

        await self.database.write(lambda tx: asker.once(tx, None, lambda: remove(tx)))
        await self.database.flush_log()

    async def try_out(self, command: TryTargets, asker: Asker) -> list[TargetResult]:
        def unanswered() -> NoReturn:
            raise _NotYetAnswered

        async def attempt(target: Target) -> TargetResult:
            answer = await self._errand(target.url, messages.trial(self.outbox.config.links_url))
            return TargetResult(name=target.name, sent=not answer.problem, reason=answer.problem)

        with suppress(_NotYetAnswered):
            return await self.database.write(lambda tx: asker.once(tx, list[TargetResult], unanswered))
        targets = await self.database.read(lambda r: [_named(r, command.name)] if command.name else records.targets(r))
        results = await asyncio.gather(*map(attempt, targets))

        def record(transaction: Transaction) -> list[TargetResult]:
            reached = [target.id for target, result in zip(targets, results, strict=True) if result.sent]
            sent = notification_targets.update().where(notification_targets.c.id.in_(reached))
            transaction.execute(sent.values(last_sent_at=transaction.now))
            return results

        return await self.database.write(lambda tx: asker.once(tx, list[TargetResult], lambda: record(tx)))

    async def look(self, command: Look, asker: Asker) -> None:
        def find(reader: Reader) -> tuple[str, list[Notification]]:
            id = existing_id(reader, command.conversation)
            return id, records.waiting_in(reader, id)

        def mark_seen(transaction: Transaction) -> None:
            for each in records.waiting_in(transaction, conversation):
                if each.id in seen:
                    each.finish(transaction, State.SEEN)

        conversation, waiting = await self.database.read(find)
        if seen := {each.id for each in waiting if each.kind != NotificationKind.APPROVAL}:
            await self.database.write(mark_seen)
        shortened = self.outbox.attention.left_s(conversation) > command.for_s
        self.outbox.attention.look(conversation, asker.device, command.for_s)
        if shortened:
            self.database.pulse_of(TOPIC).beat()

    async def _errand(self, url: str, message: errands.Message | None) -> errands.Answer:
        async with self._room:
            return await errands.run(url, message, self.database.confirm)

    def _info(self, reader: Reader, target: Target) -> TargetInfo:
        open = [
            each
            for each in records.of_target(reader, target.id)
            if each.state is State.WAITING
            or (each.state is State.FAILED and each.due_at > reader.now - limits.FAILURE_LISTED_S)
        ]
        return TargetInfo(
            name=target.name,
            service=target.service,
            kinds=target.wanted,
            details=target.details,
            last_sent_at=instant(target.last_sent_at) if target.last_sent_at else None,
            waiting=sum(each.state is State.WAITING for each in open),
            failed=sum(each.state is State.FAILED for each in open),
            undelivered=tuple(map(self._undelivered, open[: limits.LISTED_PER_TARGET])),
            warnings=_warnings(self.outbox.config),
        )

    def _undelivered(self, notification: Notification) -> Undelivered:
        waiting = notification.state is State.WAITING
        if waiting and self.outbox.attention.left_s(notification.conversation) > 0:
            reason = "Somebody is looking at its conversation."
        elif self.courier.throttled_s(notification.target) > 0:
            reason = notification.error or f"At most {limits.MESSAGES_PER_WINDOW} messages go out in a minute."
        else:
            reason = notification.error or "It is on its way."
        return Undelivered(
            title=notification.title,
            status="waiting" if waiting else "failed",
            created_at=instant(notification.created_at),
            attempts=notification.attempts,
            reason=reason,
        )


def _add(transaction: Transaction, command: AddTarget, checked: errands.Answer, asker: Asker) -> Target:
    others = {target.name: target for target in records.targets(transaction)}
    if command.name in others:
        raise Conflict(f"There is already a target {command.name}. Choose another name, or remove that one first.")
    if twin := next((target for target in others.values() if target.url == command.url), None):
        raise Conflict(f"The target {twin.name} has this URL already. To change its settings, remove it first.")
    if len(others) >= limits.TARGETS:
        raise OverLimit(f"There are {limits.TARGETS} targets already. Remove one.")
    names = itertools.chain([checked.scheme], (f"{checked.scheme}-{number}" for number in itertools.count(2)))
    target = Target(
        id=new_id("target"),
        name=command.name or next(name for name in names if name not in others),
        url=command.url,
        service=checked.service,
        kinds=" ".join(kind for kind in NotificationKind if kind in command.kinds),
        details=command.details,
    ).insert(transaction)
    facts = {"name": target.name, "service": target.service, "kinds": target.wanted, "details": target.details}
    audit.record(transaction, "target.added", by=asker.name, **facts)
    return target


def _warnings(config: MindConfig) -> tuple[str, ...]:
    if config.web_url:
        return ()
    links = f"link to {url}, which may not work from elsewhere" if (url := config.links_url) else "have no links"
    return (f"Notifications {links}. Set `web_url` in mind.toml to the address at which you reach `halfpi web`.",)


def _named(reader: Reader, name: str) -> Target:
    for target in records.targets(reader):
        if target.name == name:
            return target
    which = name if _NAME.fullmatch(name) else "of that name"  # it may be a URL
    raise NotFound(f"There is no notification target {which}. `halfpi notify` lists them.")
