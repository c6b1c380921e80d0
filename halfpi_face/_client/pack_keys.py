"""A Face's methods for what it gives a pack's Hands: secrets, and the signed grant of a version."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gateway_core import wire
from gateway_core.wire import HandInfo, JsonObject
from halfpi_core import HalfPiError, PackSecret, Scope
from halfpi_face._client.connection import Connection
from halfpi_face._client.pack_vouchers import PackVouchers, Voucher
from halfpi_face._client.sending import send
from halfpi_face._errors import CannotSign, InvalidArgument

if TYPE_CHECKING:
    from halfpi_core.packs import Manifest


@dataclass(frozen=True)
class PackGrant:
    """What would be signed, worked out on this Face from the pack's own files. Show it to a person."""

    name: str
    digest: str
    rights: tuple[str, ...]
    places: tuple[tuple[HandInfo, Scope], ...]
    vouched: bool
    """This Face installed these very files, and was given their mode and place. Otherwise Mind chose them."""
    overrides: JsonObject


class PackKeyMethods(Connection):
    async def pack_secrets(self, pack: str) -> list[wire.PackSecretInfo]:
        """Those that it asks for, and where each is set. Nothing can read a value back."""
        return list((await send(self._caller, wire.ShowPackKeys, pack=pack)).secrets)

    async def set_pack_secret(
        self, pack: str, name: str, value: str, *, hands: Sequence[str] = (), request_id: str | None = None
    ) -> list[str]:
        """Seal it for those Hands, or else for those that the pack runs on, and return their names.

        This pins their keys. Raises `CannotSign` if a pin differs.
        """
        from halfpi_core.packs import pack_name

        keys = await send(self._caller, wire.ShowPackKeys, pack=pack)
        if pack_name(pack) != keys.name:  # or Mind could have it sealed for a pack of its own
            raise InvalidArgument("A secret is sealed with its pack's name.", "Give that name, and not an id.")
        try:
            secret = PackSecret.of(keys.name, name, value)
        except HalfPiError as error:
            raise InvalidArgument(str(error), error.advice) from None
        known = {hand.name: hand for hand in await send(self._caller, wire.ListHands)}
        if not (chosen := list(dict.fromkeys(hands or [post.hand for post in keys.posts]))):
            raise InvalidArgument(
                f"{keys.name} has no device yet.", f"Run `halfpi pack configure {keys.name} --device NAME`."
            )
        if unknown := [hand for hand in chosen if hand not in known]:
            raise InvalidArgument(f"There is no Hand named {unknown[0]}.", "`halfpi hands` lists them.")
        sealed = {
            known[hand].public_key: await self._signer.seal(hand, known[hand].public_key, secret) for hand in chosen
        }
        await send(self._caller, wire.SetPackSecret, request_id, pack=pack, name=name, sealed=sealed)
        return chosen

    async def remove_pack_secret(
        self, pack: str, name: str, *, hands: Sequence[str] = (), request_id: str | None = None
    ) -> None:
        """From those Hands, or from all."""
        await send(self._caller, wire.RemovePackSecret, request_id, pack=pack, name=name, hands=tuple(hands))

    async def review_pack_grant(self, pack: str) -> PackGrant | None:
        """None if no Hand of the pack's both wants signatures and trusts this Face. Raises `CannotSign`."""
        from halfpi_core.packs import Rights, scope_of

        trusting = {it.name: it for it in await send(self._caller, wire.ListHands) if self._signer.key in it.approvers}
        keys = await send(self._caller, wire.ShowPackKeys, pack=pack) if trusting else None
        if keys is None or not (posts := [post for post in keys.posts if post.hand in trusting and post.workspace]):
            return None
        manifest = _manifest(keys, await send(self._caller, wire.ReadPackBundle, pack=pack))
        if sum(post.own for post in posts) > 1 or not all(_fits(post, manifest) for post in posts):
            raise CannotSign(f"Mind places {keys.name} somewhere that its manifest does not.", "Sign nothing for it.")
        places = [(trusting[it.hand], scope_of(manifest, keys.digest, it.workspace or "", own=it.own)) for it in posts]
        vouched = await asyncio.to_thread(self._vouchers.read, keys.name) == Voucher.of(keys.digest, keys.overrides)
        return PackGrant(keys.name, keys.digest, Rights.of(manifest).lines, tuple(places), vouched, keys.overrides)

    async def grant_pack(self, grant: PackGrant, *, request_id: str | None = None) -> None:
        """Sign what was reviewed, for 90 days. Raises `CannotSign`."""
        subject = f"the pack {grant.name} ({grant.digest[:12]})"
        proofs = [
            await self._signer.grant(hand.name, hand.public_key, hand.journal or "", scope, subject)
            for hand, scope in grant.places
        ]
        await send(self._caller, wire.GrantPack, request_id, pack=grant.name, grants=proofs)
        if not grant.vouched:
            before = await asyncio.to_thread(self._vouchers.read, grant.name)
            voucher = Voucher.of(grant.digest, grant.overrides, before.source if before else "")
            await asyncio.to_thread(self._vouchers.write, grant.name, voucher)

    async def _sign_for(self, pack: str, files: Voucher | None, patch: JsonObject, *, new: bool) -> bool:
        """After a person has changed a pack: sign, if nothing in it rests on Mind's word. True if it did.

        `files` are those that they supplied, and `patch` holds the overrides that they gave.
        """
        before = None if new else await asyncio.to_thread(self._vouchers.read, pack)
        if not (files := files or before):
            return False
        voucher = Voucher.of(files.digest, (before.overrides if before else {}) | patch, files.source)
        await asyncio.to_thread(self._vouchers.write, pack, voucher)
        try:
            grant = await self.review_pack_grant(pack)
            if grant is None or voucher != Voucher.of(grant.digest, grant.overrides):
                return False
            await self.grant_pack(grant)
        except CannotSign:  # the pack's status names `pack grant`, which gives the cause
            return False
        return True

    @property
    def _vouchers(self) -> PackVouchers:
        return PackVouchers(self._folder / "packs" if self._folder else None)


def _manifest(keys: wire.PackKeys, data: str) -> Manifest:
    from halfpi_core.packs import Bundle, Overrides, configured

    try:
        bundle = Bundle.from_bytes(base64.b64decode(data))
        manifest = configured(bundle.manifest, Overrides.model_validate(keys.overrides))
    except (HalfPiError, ValueError):
        raise CannotSign(f"This Face cannot read {keys.name}.", "Upgrade Half-Pi here.") from None
    if (bundle.digest, manifest.name) != (keys.digest, keys.name):
        raise CannotSign(f"The files that Mind sent are not those of {keys.name}.", "Try again.")
    return manifest


def _fits(post: wire.PackPost, manifest: Manifest) -> bool:
    if not post.own:
        return any(step.roams for step in manifest.prepare)
    return manifest.device in (None, post.hand) and manifest.workspace in (None, post.workspace)
