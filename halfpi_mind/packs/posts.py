"""The places where a pack's calls go, and whether those that want signatures have them."""

from collections.abc import Iterator
from dataclasses import dataclass

from halfpi_mind.approvals import rules
from halfpi_mind.devices import records as devices
from halfpi_mind.devices.records import Device
from halfpi_mind.hands.place import Place
from halfpi_mind.packs import placing
from halfpi_mind.packs.records import Pack
from halfpi_mind.packs.standing import unsigned
from halfpi_mind.store.transaction import Reader, instant


@dataclass(frozen=True)
class Post:
    hand: Device
    workspace: str | None
    own: bool
    """Otherwise only its `each_device` and `any_device` steps run there."""


def posts_of(reader: Reader, pack: Pack) -> list[Post]:
    """Its own comes first."""
    manifest, place = pack.manifest(reader), placing.place_of(reader, pack)
    posts = []
    if place.hand and placing.needs_hand(manifest) and Device.referred_to(reader, place.hand).revoked_at is None:
        posts.append(Post(*place.resolve(reader), own=True))
    taken = [(post.hand.id, post.workspace) for post in posts]
    for hand in devices.hands(reader) if any(step.roams for step in manifest.prepare) else ():
        if (hand.id, workspace := Place(hand.id).resolve(reader)[1]) not in taken:
            posts.append(Post(hand, workspace, own=False))
    return posts


def missing_grant(reader: Reader, pack: Pack) -> Iterator[tuple[str, str]]:
    """The cause and the fix, if its own Hand would refuse its programs."""
    manifest = pack.manifest(reader)
    for post in posts_of(reader, pack)[:1] if manifest.tools or manifest.permits("exec_command") else ():
        if post.own and _wants_signatures(post) and not rules.of_pack(reader, post.hand, pack.digest):
            yield unsigned(pack.name, post.hand)


def signatures(reader: Reader, pack: Pack) -> tuple[str, ...]:
    """A sentence for each of its Hands that wants them."""
    lines = []
    for hand in {post.hand.id: post.hand for post in posts_of(reader, pack) if _wants_signatures(post)}.values():
        if not (grants := rules.of_pack(reader, hand, pack.digest)):
            lines.append(f"Not signed for {hand.name}.")
            continue
        signer, until = Device.referred_to(reader, grants[0].created_by), instant(grants[0].expires_at or 0)
        lines.append(f"Signed for {hand.name} by {signer.name}, until {until:%Y-%m-%d}.")
    return tuple(lines)


def _wants_signatures(post: Post) -> bool:
    return bool(post.hand.offer and post.hand.offer.approvers)
