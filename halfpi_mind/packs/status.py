"""A pack's status, and what to do about it."""

import shlex
from collections.abc import Iterator

from gateway_core.wire import PackProblem, PackRunStatus, PackStatus
from halfpi_mind.devices import records as devices
from halfpi_mind.devices.records import Device
from halfpi_mind.hands.presence import Presence
from halfpi_mind.packs import models, needs, placing, posts
from halfpi_mind.packs.files import records as watches
from halfpi_mind.packs.records import Pack, latest_run, open_runs
from halfpi_mind.projects import records as projects
from halfpi_mind.store.transaction import Reader

_FIRST_TO_LAST = (
    PackStatus.PAUSED,
    PackStatus.NEEDS_APPROVAL,
    PackStatus.SETUP_NEEDED,
    PackStatus.UNAVAILABLE,
    PackStatus.RUNNING,
    PackStatus.ERROR,
    PackStatus.IDLE,
)


def status_of(reader: Reader, pack: Pack, problems: tuple[PackProblem, ...]) -> PackStatus:
    """The first that applies."""
    under_way = {run.status(reader) for run in open_runs(reader, pack.id)}
    found = {PackStatus.RUNNING if under_way else PackStatus.IDLE, *(problem.status for problem in problems)}
    if PackRunStatus.NEEDS_APPROVAL in under_way:
        found.add(PackStatus.NEEDS_APPROVAL)
    if pack.paused:
        found.add(PackStatus.PAUSED)
    return min(found, key=_FIRST_TO_LAST.index)


def problems_of(reader: Reader, pack: Pack, presence: Presence) -> tuple[PackProblem, ...]:
    problems = setup_problems(reader, pack)
    if pack.paused and pack.pause_reason:
        fix = f"Run `halfpi pack enable {pack.name}`."
        problems.insert(0, PackProblem(status=PackStatus.PAUSED, cause=pack.pause_reason, fix=fix))
    if (hand := _hand_needed(reader, pack)) and presence.link(hand.id) is None:
        fix = f"Start `halfpi-hand run` on {hand.name}."
        problems.append(PackProblem(status=PackStatus.UNAVAILABLE, cause=f"{hand.name} is offline.", fix=fix))
    for watch in watches.matching(reader, pack=pack.id):
        if watch.problem:
            problems.append(PackProblem(status=PackStatus.SETUP_NEEDED, cause=f"{watches.UNWATCHED} {watch.problem}"))
    if (last := latest_run(reader, pack.id)) and last.state is PackRunStatus.FAILED:
        error = " ".join((last.error or "").split())
        cause = f"Its last run failed. {error[:200]}{'…' * (len(error) > 200)}".strip()
        problems.append(PackProblem(status=PackStatus.ERROR, cause=cause, fix=f"See `halfpi pack result {last.id}`."))
    return tuple(problems)


def setup_problems(reader: Reader, pack: Pack) -> list[PackProblem]:
    """What must be put right before it can run."""
    found = [*(list(_misplaced(reader, pack)) or posts.missing_grant(reader, pack)), *needs.lacking(reader, pack)]
    found += models.lacking(reader, pack)
    return [PackProblem(status=PackStatus.SETUP_NEEDED, cause=cause, fix=fix) for cause, fix in found]


def _hand_needed(reader: Reader, pack: Pack) -> Device | None:
    id = placing.place_of(reader, pack).hand if placing.needs_hand(pack.manifest(reader)) else None
    hand = Device.referred_to(reader, id) if id else None
    return hand if hand and hand.revoked_at is None else None


def _misplaced(reader: Reader, pack: Pack) -> Iterator[tuple[str, str]]:
    manifest, binding = pack.manifest(reader), placing.binding_of(reader, pack)
    configure, enable = f"halfpi pack configure {pack.name}", f"halfpi pack enable {pack.name}"
    project = projects.active(reader, binding.project)
    if manifest.project and project is None:
        if projects.named(reader, manifest.project):
            yield f"The project {manifest.project} is newer than the pack's grant.", f"Run `{enable}`."
        else:
            add = f"halfpi project add {shlex.quote(manifest.project)}"
            fix = f"Run `{add}` and `{enable}`, or `{configure} --project NAME`."
            yield f"There is no project {manifest.project}.", fix
        return
    if not placing.needs_hand(manifest):
        if any(step.roams for step in manifest.prepare) and not devices.hands(reader, 1):
            yield "It has no device to work on.", devices.hands_on_offer(reader)
        return
    place, choose = placing.place_for(reader, manifest, binding), f"Run `{configure} --device NAME`."
    if place.hand is None:
        cause = f"There is no Hand named {manifest.device}." if manifest.device else "It has no device to work on."
        yield cause, f"{choose} {devices.hands_on_offer(reader)}"
        return
    hand = Device.referred_to(reader, place.hand)
    if hand.revoked_at is not None:
        fix = f"Change the project with `halfpi project edit`, or run `{configure} --device NAME`."
        yield f"Its device, {hand.name}, was removed.", f"{fix if project else choose} {devices.hands_on_offer(reader)}"
    elif project and hand.id not in project.places(reader):
        yield f"The project {project.name} is not on {hand.name}.", choose
    elif hand.offer and place.workspace not in (None, *(names := [each.name for each in hand.offer.workspaces])):
        fix = f"Run `{configure} --workspace NAME`. It has: {', '.join(names) or 'none'}."
        yield f"{hand.name} has no workspace {place.workspace}.", fix
