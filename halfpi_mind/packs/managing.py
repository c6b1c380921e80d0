"""A Face's commands for listing and managing packs."""

import asyncio
import base64
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from gateway_core.wire import (
    ConfigurePack,
    EnablePack,
    InstallPack,
    JsonObject,
    ListPacks,
    PackDetail,
    PackInfo,
    PackReview,
    PausePack,
    RemovePack,
    ReviewPack,
    Role,
    ShowPack,
    UpdatePack,
)
from halfpi_core.packs import Bundle, PackError, zone_named
from halfpi_mind.config import MindConfig
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk, Surroundings
from halfpi_mind.errors import Conflict, Invalid, NotFound
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.packs import bundles, lifecycle, records, views
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.proposals import Proposal, propose
from halfpi_mind.packs.records import Pack, find_pack
from halfpi_mind.packs.shelf import Shelf
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader, Transaction
from halfpi_mind.turns import lifecycle as turns

_Change = ReviewPack | InstallPack | UpdatePack


@dataclass(frozen=True)
class PackCommands:
    database: Database
    actors: Actors
    surroundings: Surroundings
    config: MindConfig
    shelf: Shelf
    prober: Prober

    def register(self, router: Router) -> None:
        router.add(ListPacks, self.packs, Role.OBSERVER)
        router.add(ShowPack, self.show, Role.OBSERVER)
        router.add(ReviewPack, self.review, Role.OPERATOR)
        router.add(InstallPack, self.install, Role.OPERATOR)
        router.add(UpdatePack, self.update, Role.OPERATOR)
        router.add(ConfigurePack, self.configure, Role.OPERATOR)
        router.add(EnablePack, self.enable, Role.OPERATOR)
        router.add(PausePack, self.pause, Role.OPERATOR)
        router.add(RemovePack, self.remove, Role.OPERATOR)

    async def packs(self, command: ListPacks, asker: Asker) -> list[PackInfo]:
        presence = self.surroundings.presence
        await self.prober.refresh()
        return await self.database.read(lambda r: [views.info(r, pack, presence) for pack in records.listed(r)])

    async def show(self, command: ShowPack, asker: Asker) -> PackDetail:
        await self.prober.refresh(command.pack)
        return await self.database.read(lambda reader: self._detail(reader, find_pack(reader, command.pack)))

    async def review(self, command: ReviewPack, asker: Asker) -> PackReview:
        sent = await _sent(command)
        with _refusing():
            return await self.database.read(lambda reader: self._proposal(reader, command, sent).review)

    async def install(self, command: InstallPack, asker: Asker) -> PackDetail:
        def install(tx: Transaction) -> Pack:
            (proposal := self._proposal(tx, command, sent)).check_shown(command.shown)
            source = self.surroundings.redact(command.source)
            return lifecycle.install(tx, proposal, asker, source, _zone(command.timezone))

        sent = await _sent(command)
        return await self._change(asker, install)

    async def update(self, command: UpdatePack, asker: Asker) -> PackDetail:
        def update(tx: Transaction) -> Pack:
            (proposal := self._proposal(tx, command, sent)).check_shown(command.shown)
            pack, source = find_pack(tx, command.pack), command.source and self.surroundings.redact(command.source)
            lifecycle.update(tx, pack, proposal, asker, source)
            return pack

        sent = await _sent(command)
        return await self._change(asker, update)

    async def configure(self, command: ConfigurePack, asker: Asker) -> PackDetail:
        def configure(tx: Transaction) -> Pack:
            pack = find_pack(tx, command.pack)
            proposal = propose(tx, pack, pack.bundle(tx), self._checked(command.overrides))
            if proposal.review.more:
                proposal.check_shown(command.shown)
            lifecycle.configure(tx, pack, proposal, asker)
            return pack

        return await self._change(asker, configure)

    async def enable(self, command: EnablePack, asker: Asker) -> PackDetail:
        def enable(tx: Transaction) -> Pack:
            pack = find_pack(tx, command.pack)
            (proposal := propose(tx, pack, pack.bundle(tx), {})).check_shown(command.shown)
            lifecycle.enable(tx, pack, proposal, asker, _zone(command.timezone))
            return pack

        return await self._change(asker, enable)

    async def pause(self, command: PausePack, asker: Asker) -> PackDetail:
        def pause(tx: Transaction) -> Pack:
            lifecycle.pause(tx, pack := find_pack(tx, command.pack), by=asker.name)
            return pack

        return await self._change(asker, pause)

    async def remove(self, command: RemovePack, asker: Asker) -> None:
        def remove(tx: Transaction) -> dict[str, str]:
            pack = find_pack(tx, command.pack)
            if (under_way := records.open_runs(tx, pack.id)) and not command.cancel:
                raise Conflict(f"{pack.name} has a run under way. Wait for it, or remove the pack with --cancel.")
            lifecycle.remove(tx, pack, by=asker.name)
            self.shelf.stock(tx)
            return {run.conversation: run.turn for run in under_way}

        def cancel(desk: Desk, turn: str) -> None:
            turns.cancel(desk, desk.turn(turn), asker.name)

        # The stored answer names the turns, so a Face that sends this again after a crash still has them cancelled.
        stopping = await self.database.write(lambda tx: asker.once(tx, dict[str, str], lambda: remove(tx)))
        await asyncio.gather(
            *(self.actors.change(id, partial(cancel, turn=turn), "cancel") for id, turn in stopping.items())
        )
        await self.database.flush_log()

    async def _change(self, asker: Asker, change: Callable[[Transaction], Pack]) -> PackDetail:
        with _refusing():
            id = await self.database.write(lambda tx: asker.once(tx, str, lambda: change(tx).id))
        await self.prober.refresh(id)
        return await self.database.read(lambda reader: self._detail(reader, find_pack(reader, id)))

    def _detail(self, reader: Reader, pack: Pack) -> PackDetail:
        return views.detail(reader, pack, self.surroundings.presence, self.shelf)

    def _proposal(self, reader: Reader, command: _Change, sent: Bundle | None) -> Proposal:
        pack = None if isinstance(command, InstallPack) or not command.pack else find_pack(reader, command.pack)
        bundle = sent or (bundles.load(reader, command.digest) if command.digest else pack and pack.bundle(reader))
        if not bundle:
            raise Invalid("Give a pack's bundle, or the digest of one.")
        pack = pack or records.named(reader, bundle.manifest.name)
        known = (pack and pack.digest, *(each.digest for each in self.shelf.by_name.values()))
        return propose(reader, pack, bundle, self._checked(command.overrides), foreign=bundle.digest not in known)

    def _checked(self, patch: JsonObject) -> JsonObject:
        if (model := patch.get("model")) and str(model) not in self.config.models:
            raise NotFound(f"There is no model {str(model)[:80]!r}. Mind has: {', '.join(self.config.models)}.")
        if self.surroundings.redact(text := json.dumps(patch)) != text:
            raise Invalid("That holds a provider's key, and settings reach the model. Use `halfpi pack secret`.")
        return patch


async def _sent(command: _Change) -> Bundle | None:
    return None if command.bundle is None else await uploaded(command.bundle)


async def uploaded(encoded: str) -> Bundle:
    try:
        data = base64.b64decode(encoded, validate=True)
    except ValueError:
        raise Invalid("The pack's bundle is not in base64.") from None
    with _refusing():
        return await asyncio.to_thread(Bundle.from_bytes, data)


def _zone(name: str | None) -> str | None:
    return zone_named(name).key if name else None


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except PackError as error:
        raise Invalid(f"{error} {error.advice}".strip()) from None
