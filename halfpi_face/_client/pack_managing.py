"""A Face's methods for managing packs. Rights are granted by handing back the review that showed them."""

from __future__ import annotations

import asyncio
import base64
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from gateway_core import wire
from gateway_core.wire import JsonObject
from halfpi_face._client.pack_keys import PackKeyMethods
from halfpi_face._client.pack_vouchers import Voucher
from halfpi_face._client.sending import send
from halfpi_face._errors import InvalidArgument

if TYPE_CHECKING:
    from halfpi_core.packs import Bundle


@dataclass(frozen=True)
class PackChange:
    """A change that Mind has worked out and not made. Show its `review` to a person."""

    review: wire.PackReview
    overrides: JsonObject = field(default_factory=dict)
    bundle: Bundle | None = None
    """None if Mind has the content."""
    source: str | None = None
    first_hand: bool = False
    """The person said where the bundle is, and it did not come through Mind."""


class PackManagingMethods(PackKeyMethods):
    """For Hands that want signatures, a change also signs the pack's grant, if its files came from this Face."""

    async def review_pack(
        self,
        pack: str | None = None,
        *,
        source: str | os.PathLike[str] | Bundle | None = None,
        digest: str | None = None,
        overrides: Mapping[str, JsonValue] | None = None,
    ) -> PackChange:
        """What a pack would be allowed with that content and those overrides. It changes nothing.

        `source` is a manifest, its folder, a git URL, a catalogue's pack or a bundle.
        `digest` names content that Mind has.
        `overrides` is a JSON merge patch, in which None gives a value back to the manifest.
        """
        bundle, origin, patch = None, None, dict(overrides or {})
        warnings: tuple[str, ...] = ()
        first_hand = source is not None
        if isinstance(source, str | os.PathLike):
            from halfpi_core.packs import PackError
            from halfpi_face._packs.fetching import fetch_pack
            from halfpi_face._packs.listed import fetch_listed, is_listed

            if isinstance(source, str) and is_listed(source):
                fetched, first_hand = await fetch_listed(self._caller, source), False
            else:
                try:
                    fetched = await asyncio.to_thread(fetch_pack, source)
                except PackError as error:
                    raise InvalidArgument(str(error), error.advice) from None
            bundle, origin, warnings = fetched.bundle, fetched.source, fetched.warnings
        elif source is not None:
            bundle, origin = source, ""
        content = {"bundle": _encoded(bundle)} if bundle else {"digest": digest}
        review = await send(self._caller, wire.ReviewPack, None, pack=pack, overrides=patch, **content)
        warnings = tuple(dict.fromkeys((*warnings, *(bundle.warnings if bundle else ()), *review.warnings)))
        return PackChange(review.model_copy(update={"warnings": warnings}), patch, bundle, origin, first_hand)

    async def review_pack_update(self, pack: str, *, overrides: Mapping[str, JsonValue] | None = None) -> PackChange:
        """As `review_pack`, with what is now where the pack came from."""
        from halfpi_face._packs.addresses import is_git_address
        from halfpi_face._packs.listed import PREFIX

        found = await send(self._caller, wire.ShowPack, pack=pack)
        if found.bundled:
            return await self.review_pack(pack, digest=found.shipped, overrides=overrides)
        elsewhere = found.source.startswith(PREFIX) or is_git_address(found.source)
        if not found.source or not (elsewhere or await asyncio.to_thread(_exists, found.source)):
            cause = f"came from {found.source}, which is not on this device" if found.source else "has no source"
            raise InvalidArgument(f"{found.name} {cause}.", f"Run `halfpi pack update {found.name} PATH|GIT_URL`.")
        change = await self.review_pack(pack, source=found.source, overrides=overrides)
        known = await asyncio.to_thread(self._vouchers.read, found.name)
        return change if known and known.source == found.source else replace(change, first_hand=False)

    async def install_pack(
        self, change: PackChange, *, timezone: str | None = None, request_id: str | None = None
    ) -> wire.PackDetail:
        """Grant what was reviewed, and enable it. `timezone` is the person's; the default is this computer's."""
        arguments = _content(change) | {"source": change.source or "", "timezone": timezone or _local_zone()}
        return await self._signed(change, await send(self._caller, wire.InstallPack, request_id, **arguments))

    async def update_pack(self, change: PackChange, *, request_id: str | None = None) -> wire.PackDetail:
        """Grant what was reviewed. Runs under way keep their version, and a paused pack stays paused."""
        arguments = _content(change) | {"pack": change.review.name, "source": change.source}
        return await self._signed(change, await send(self._caller, wire.UpdatePack, request_id, **arguments))

    async def configure_pack(self, change: PackChange, *, request_id: str | None = None) -> wire.PackDetail:
        """Apply the reviewed overrides."""
        pack, shown = change.review.name, change.review.shown
        made = await send(
            self._caller, wire.ConfigurePack, request_id, pack=pack, overrides=change.overrides, shown=shown
        )
        return await self._signed(change, made)

    async def enable_pack(
        self, change: PackChange, *, timezone: str | None = None, request_id: str | None = None
    ) -> wire.PackDetail:
        """Grant the rights that `review_pack(name)` showed, and let the pack run."""
        pack, shown, zone = change.review.name, change.review.shown, timezone or _local_zone()
        made = await send(self._caller, wire.EnablePack, request_id, pack=pack, timezone=zone, shown=shown)
        return await self._signed(change, made)

    async def pause_pack(self, pack: str, *, request_id: str | None = None) -> wire.PackDetail:
        """Runs under way go on."""
        return await send(self._caller, wire.PausePack, request_id, pack=pack)

    async def remove_pack(self, pack: str, *, cancel: bool = False, request_id: str | None = None) -> None:
        """Raises `Refused` if a run is under way, unless it is to be cancelled."""
        await send(self._caller, wire.RemovePack, request_id, pack=pack, cancel=cancel)

    async def _signed(self, change: PackChange, made: wire.PackDetail) -> wire.PackDetail:
        bundle = change.bundle if change.first_hand else None
        name = bundle.manifest.name if bundle else change.review.name
        files = Voucher(bundle.digest, {}, change.source or "") if bundle else None
        signed = await self._sign_for(name, files, change.overrides, new=bool(bundle and not change.review.installed))
        return await send(self._caller, wire.ShowPack, pack=name) if signed else made


def _content(change: PackChange) -> dict[str, object]:
    content = {"bundle": _encoded(change.bundle)} if change.bundle else {"digest": change.review.digest}
    return {**content, "overrides": change.overrides, "shown": change.review.shown}


def _encoded(bundle: Bundle) -> str:
    return base64.b64encode(bundle.to_bytes()).decode()


def _exists(path: str) -> bool:
    return Path(path).is_absolute() and os.path.lexists(path)


def _local_zone() -> str:
    from halfpi_core.packs import local_zone

    return local_zone()
