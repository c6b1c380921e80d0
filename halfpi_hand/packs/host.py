"""Packs' programs, from a call's arrival to its end. In between each is a command like any other, with its keeper."""

import asyncio
import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from gateway_core import Identity, Link
from gateway_core.wire import Call, FetchBundle, FetchedBundle, HeldPacks, Outcome, PackContext, ReleasedPacks
from halfpi_core import ToolFailed
from halfpi_core.packs import Bundle, Manifest
from halfpi_core.tools import PACK_TOOL
from halfpi_hand.keeper.protocol import Request
from halfpi_hand.packs import bundles, holdings, limits, results
from halfpi_hand.packs.folders import PackFolder
from halfpi_hand.packs.programs import Program
from halfpi_hand.packs.site import Site
from halfpi_hand.packs.vault import Vault
from halfpi_hand.policy.model import Policy
from halfpi_hand.runs.active import ActiveRun
from halfpi_hand.runs.uplink import Uplink
from halfpi_hand.sandbox.guest import Guest

log = logging.getLogger(__name__)


class PackHost:
    def __init__(self, root: Path, uplink: Uplink, identity: Callable[[], Identity]) -> None:
        self.vault = Vault(PackFolder.all(root), identity)
        self._root, self._uplink = root, uplink
        self._manifests: dict[Path, Manifest] = {}
        """By the folder of each bundle that this process has verified and unpacked."""
        self._fetches: dict[str, asyncio.Future[str | None]] = {}
        self._released = ReleasedPacks()
        self._disk, self._changed = asyncio.Lock(), asyncio.Event()

    async def make_ready(self, run: ActiveRun, policy: Policy) -> None:
        """Get the pack's files and folders here, unless the run is halted. Raises `ToolFailed` and `ToolRefused`."""
        call, pack = _call_of(run)
        bundle = None
        async with self._disk:  # a sweep that began before the run came may be deleting this very bundle
            manifest = self._manifest(pack)
        if manifest is None:
            if (bundle := await self._fetch(run, pack)) is None:
                return
            manifest = bundle.manifest
        Program.of(call, pack, manifest, policy)
        try:
            async with self._disk:
                await asyncio.to_thread(self._furnish, self._site(run), pack, manifest, bundle)
        except OSError as error:
            raise ToolFailed(f"The pack's folders could not be made on the Hand: {error.strerror}.") from None
        finally:
            self._changed.set()

    def prepare(self, run: ActiveRun, request: Request, policy: Policy) -> tuple[Request, Guest]:
        """What to ask of the keeper and of the sandbox. Raises `ToolFailed` and `ToolRefused`."""
        call, pack = _call_of(run)
        if (manifest := self._manifest(pack)) is None:
            raise ToolFailed("The pack's files were deleted on the Hand just now.", "Try again.")
        site, program = self._site(run), Program.of(call, pack, manifest, policy)
        try:
            site.note()
        except OSError as error:
            raise ToolFailed(f"The call could not be recorded on the Hand: {error.strerror}.") from None
        return program.furnished(request, site, self.vault.open(pack, manifest), policy)

    async def conclude(self, run: ActiveRun, outcome: Outcome, mask: results.Mask) -> Outcome:
        site = Site.noted_in(run.spool, self._root)
        return await asyncio.to_thread(results.conclude, site, outcome, mask) if site else outcome

    def take(self, message: FetchedBundle | ReleasedPacks) -> None:
        if isinstance(message, ReleasedPacks):
            self._released = message
            self._changed.set()
        elif (fetch := self._fetches.get(message.run)) and not fetch.done():
            fetch.set_result(message.data)

    async def report(self, link: Link, active: Callable[[], Iterable[ActiveRun]]) -> None:
        """For as long as the link lasts: tell Mind what is held here, and delete what it says is over."""
        told = HeldPacks()
        while True:
            self._changed.clear()
            async with self._disk:
                in_use = [site for run in active() if (site := self._in_use_by(run))]
                held = await asyncio.to_thread(self._sweep, over := self._released, in_use)
            if held != told:
                await link.send(told := held)
            left = any(set(getattr(over, kind)) & set(getattr(held, kind)) for kind in ("packs", "running", "outputs"))
            with suppress(TimeoutError):
                async with asyncio.timeout(limits.RELEASE_RETRY_S if left else None):
                    await self._changed.wait()

    def _sweep(self, over: ReleasedPacks, in_use: list[Site]) -> HeldPacks:
        for pack in PackFolder.all(self._root):
            try:
                holdings.release(pack, over, in_use)
            except OSError as error:
                log.warning("%s could not be tidied: %s.", pack.path, error.strerror)
            if not pack.path.exists():
                self.vault.forget(pack)
        self._manifests = {folder: it for folder, it in self._manifests.items() if folder.exists()}
        return holdings.held(self._root)

    def _in_use_by(self, run: ActiveRun) -> Site | None:
        return self._site(run) if run.call and run.call.pack else Site.noted_in(run.spool, self._root)

    def _site(self, run: ActiveRun) -> Site:
        call, pack = _call_of(run)
        return Site(PackFolder.of(self._root, pack.name, pack.id), pack.run, run.spool, call.tool == PACK_TOOL)

    def _manifest(self, pack: PackContext) -> Manifest | None:
        folder = PackFolder.of(self._root, pack.name, pack.id).bundles / pack.digest
        manifest = self._manifests.get(folder)
        return manifest if manifest and manifest.name == pack.name and folder.exists() else None

    def _furnish(self, site: Site, pack: PackContext, manifest: Manifest, bundle: Bundle | None) -> None:
        files = site.folder.bundles / pack.digest
        if not site.folder.path.exists() and len(PackFolder.all(self._root)) >= limits.PACKS:
            raise ToolFailed(f"This Hand holds {limits.PACKS:,} packs, which is its limit.", "Remove some.")
        for folder in site.writable:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)  # an earlier tool may have locked itself out
        if bundle:
            bundles.unpack(bundle, files)
            self._manifests = self._manifests | {files: manifest}
        os.utime(files)
        self.vault.learn(site.folder, pack, manifest)

    async def _fetch(self, run: ActiveRun, pack: PackContext) -> Bundle | None:
        """It asks on each new link. None if the run is halted first."""
        fetch = self._fetches[run.id] = asyncio.get_running_loop().create_future()
        asked_on = None
        try:
            while not (fetch.done() or run.halted):
                if asked_on is not self._uplink.link:
                    asked_on = self._uplink.link
                    await self._uplink.send(FetchBundle(run=run.id))
                await asyncio.wait([fetch], timeout=limits.FETCH_CHECK_S)
        finally:
            del self._fetches[run.id]
        if run.halted:
            return None
        if (data := fetch.result()) is None:
            raise ToolFailed("It never started: Mind no longer has the pack's files for this run.")
        return await asyncio.to_thread(bundles.verified, data, pack)


def _call_of(run: ActiveRun) -> tuple[Call, PackContext]:
    assert run.call and run.call.pack  # the gate refuses a pack's tool outside a pack's run
    return run.call, run.call.pack
