"""Steps that are tied to no device: those for each Hand, and those for any one."""

from halfpi_mind.devices import records as devices
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Unavailable
from halfpi_mind.packs.running import limits, results
from halfpi_mind.packs.running.work import Work


def first_online(work: Work) -> Device:
    """Else the first of all. Raises a `Refusal` if there is none."""
    if not (hands := devices.hands(work.desk.tx)):
        raise Unavailable(devices.hands_on_offer(work.desk.tx))
    return next((hand for hand in hands if work.desk.presence.link(hand.id)), hands[0])


def any_hand(work: Work) -> Device:
    """One that has just shown that it runs this pack, if a step has visited them all. Raises a `Refusal`."""
    desk = work.desk
    visits = [each for each in results.of_turn(desk.tx, work.turn.id, work.manifest) if each.step.each_device]
    if not visits:
        return first_online(work)
    last = [each for each in visits if each.step == visits[-1].step]
    worked = {each.device for each in last if each.ok}
    if hands := [hand for hand in devices.hands(desk.tx) if hand.name in worked]:
        return next((hand for hand in hands if desk.presence.link(hand.id)), hands[0])
    causes = "\n".join(f"{each.device}: {each.text}" for each in last)[: limits.FAILURE_CHARS]
    raise Unavailable(f"The step {last[0].step.id} failed on every Hand.\n{causes}")
