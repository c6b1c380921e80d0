"""What a Face gives a pack's Hands through Mind, which can neither forge nor read it: grants and secrets."""

from typing import Annotated

from pydantic import Field

from gateway_core.wire._base import JsonObject, Record
from gateway_core.wire._hand import Digest, Proof, SealedSecret
from gateway_core.wire._requests import Command, _Name


class PackPost(Record):
    """A place where a pack's calls go."""

    hand: str
    workspace: str | None = None
    """None until the Hand has said which it has."""
    own: bool
    """Otherwise only its `each_device` and `any_device` steps run there."""


class PackSecretInfo(Record):
    name: str
    label: str
    optional: bool
    hands: tuple[str, ...]
    """Those that it is sealed for."""


class PackKeys(Record):
    name: str
    digest: Digest
    overrides: JsonObject
    posts: tuple[PackPost, ...]
    secrets: tuple[PackSecretInfo, ...]


class ShowPackKeys(Command[PackKeys]):
    op = "pack_keys"
    pack: _Name


class ReadPackBundle(Command[str]):
    """In base64."""

    op = "read_pack_bundle"
    pack: _Name


class GrantPack(Command[None]):
    """On each Hand that they name, they replace the pack's grants, but for those of runs under way."""

    op = "grant_pack"
    changes = True
    pack: _Name
    grants: Annotated[tuple[Proof, ...], Field(min_length=1, max_length=2000)]


class SetPackSecret(Command[None]):
    op = "set_pack_secret"
    changes = True
    pack: _Name
    name: _Name
    sealed: Annotated[dict[_Name, SealedSecret], Field(min_length=1, max_length=1000)]
    """By the Hand's public key."""


class RemovePackSecret(Command[None]):
    op = "remove_pack_secret"
    changes = True
    pack: _Name
    name: _Name
    hands: Annotated[tuple[_Name, ...], Field(max_length=1000)] = ()
    """With none, from all."""
