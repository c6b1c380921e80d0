"""Each Hand, from what it last told Mind."""

from collections.abc import Iterator, Sequence

from gateway_core import VERSION
from gateway_core.wire import Access, Check, HandInfo
from halfpi_core.checkup import Subject, compare_versions
from halfpi_mind.checkup.settings import MIND


def check_hands(hands: Sequence[HandInfo]) -> Iterator[Check]:
    if not hands:
        yield MIND.warning("hands", "No Hand has joined, so no work can be done.", "Run `halfpi invite hand NAME`.")
    for hand in hands:
        yield from _check(Subject(f"hand {hand.name}"), hand)


def _check(subject: Subject, hand: HandInfo) -> Iterator[Check]:
    if hand.online:
        yield subject.ok("link", "It is online.")
    else:  # only a warning, since a laptop may be asleep
        since = f" since {hand.last_heard_at:%Y-%m-%d %H:%M} UTC" if hand.last_heard_at else ""
        fix = f"Run `halfpi doctor` on that device. If it is gone for good, `halfpi revoke {hand.name}`."
        yield subject.warning("link", f"It is offline{since}.", fix)
    yield compare_versions(subject, hand.version, VERSION)
    why = f"`halfpi-hand doctor` on {hand.name} says why."
    if hand.max_access is None:
        yield subject.skipped("sandbox", "It has never connected.")
    elif loose := [workspace.name for workspace in hand.workspaces if not workspace.sandboxed]:
        effect = "can do all that its user can" if hand.max_access is Access.HOST else "are refused"
        yield subject.warning("sandbox", f"There is none in {', '.join(loose)}, so commands there {effect}.", why)
    elif hand.sandbox:
        yield subject.ok("sandbox", hand.sandbox)
    else:
        yield subject.warning("sandbox", "It has none.", why)
    for agent in hand.agents:
        if agent.problem:
            yield subject.warning(f"agent {agent.name}", "It is not ready.", agent.problem)
