"""The timeline, from real turns and memories."""

import pytest

from halfpi_face import ProjectPlace, Refused
from tests.support import meetings
from tests.support.model_server import call, say
from tests.support.world import until


def project(world, name, **settings):
    world.call("add_project", name, places=[ProjectPlace(hand="study")], **settings)
    return name


def write(path):
    return call("write_file", path=path, content="x")


def told(entries):
    return [(entry.kind, entry.status, entry.by) for entry in entries]


@pytest.fixture(scope="module")
def worked(module_world):
    """A project in which a change was denied, approved, verified and undone."""
    world, name = module_world, project(module_world, "worked", verify="test -e made")
    turn = world.begin(write("refused"), write("made"), say("I changed five files."), mode="normal", project=name)
    world.call("deny", world.approval(turn).id)
    world.add_face("phone").call("approve", world.approval(turn).id)
    world.result(turn)
    world.ask(write("elsewhere"), project=project(world, "other"))
    world.result(world.call("undo", turn.id))
    return world.call("timeline", name)


def test_a_projects_work_is_in_order_with_who_did_it_and_nothing_of_another_project(shared, worked):
    assert told(worked.entries) == [
        ("turn", "succeeded", "laptop"),
        ("approval", "denied", "laptop"),
        ("approval", "approved", "phone"),
        ("change", None, "laptop"),
        ("verification", "passed", "laptop"),
        ("undo", "succeeded", "laptop"),
        ("change", None, "laptop"),
    ]
    turn, _, _, change, check, undo, restored = worked.entries
    card = shared.call("card", turn.id)
    assert (change.id, check.id, undo.undoes) == (card.runs[1].id, card.verification.run, turn.id)
    assert [(f.path, f.change) for f in change.files + restored.files] == [("made", "added"), ("made", "deleted")]
    assert worked.older is None and "five files" not in worked.model_dump_json()
    assert {"worked", "other"} <= {entry.project for entry in shared.call("timeline").entries}


@pytest.mark.slow
def test_kinds_and_times_narrow_it(shared, worked):
    entries = worked.entries
    assert shared.call("timeline", "worked", kinds=["approval", "undo"]).entries == (*entries[1:3], entries[5])
    between = [(a.at + (b.at - a.at) / 2) for a, b in (entries[0:2], entries[3:5])]
    assert shared.call("timeline", "worked", since=between[0], until=between[1]).entries == entries[1:4]
    assert len(shared.face.json("timeline", "worked", "--kind", "Changes,turn", "--since", "1h")["entries"]) == 3
    assert "The kinds are meeting," in shared.face.cli("timeline", "--kind", "gossip", ok=False).stderr
    with pytest.raises(Refused, match="no project 'none'"):
        shared.call("timeline", "none")


@pytest.mark.slow
def test_pages_miss_and_repeat_nothing_though_entries_share_an_instant_and_more_are_added(shared):
    name = project(shared, "paged")
    old = [shared.call("add_memory", f"Old fact {number}.", project=name).id for number in range(3)]
    proposal = shared.call("propose_memory", "The new fact.", project=name)
    shared.call("confirm_memory", proposal.id, replaces=old)
    whole = shared.call("timeline", name).entries
    assert len(whole) == 7 and len({entry.at for entry in whole[3:]}) == 1
    pages = [shared.call("timeline", name, limit=1)]
    while pages[-1].older:
        shared.call("add_memory", f"Added meanwhile {len(pages)}.", project=name)
        pages.append(shared.call("timeline", name, limit=1, before=pages[-1].older))
    assert tuple(page.entries[0] for page in reversed(pages)) == whole


def test_memory_shows_only_once_confirmed_and_only_to_its_readers(shared):
    name, observer = project(shared, "kept"), shared.add_face("wall", "observer")
    shared.call("propose_memory", "Only a claim.", project=name)
    shared.call("add_memory", "Personal.")
    shared.call("add_memory", "For all.", project=name)
    shared.call("add_memory", "For operators.", project=name, roles=["operator"])
    shared.call("forget_memory", shared.call("add_memory", "Regretted.", project=name).id)

    def seen(face, *project):
        return [(it.status, it.hidden or it.text) for it in face.call("timeline", *project).entries]

    until(lambda: shared.hand.read(".halfpi/memory/kept.md"), "the Memory Pack, whose turn is no entry")
    erased = [("confirmed", "erased"), ("forgotten", "erased")]
    assert seen(shared.face, name) == [("confirmed", "For all."), ("confirmed", "For operators."), *erased]
    assert seen(observer, name) == [("confirmed", "For all."), ("confirmed", "withheld"), *erased]
    assert [text for _, text in seen(observer)[-5:-2]] == ["Personal.", "withheld", "withheld"]


@pytest.mark.slow
def test_a_deleted_conversations_entries_stay_and_show_as_erased(shared):
    name = project(shared, "erased", verify="test -e secret")
    card = shared.ask(write("secret"), project=name)
    shared.call("delete_conversation", card.conversation)
    page = shared.call("timeline", name)
    assert [(it.kind, it.hidden) for it in page.entries] == [(k, "erased") for k in ("turn", "change", "verification")]
    assert "secret" not in page.model_dump_json()
    assert shared.face.cli("timeline", name).stdout.count("(erased)") == 3


def test_a_request_cannot_forge_a_line_or_reach_the_terminal(shared):
    name = project(shared, "forged")
    shared.result(shared.call("ask", "Hi\n  12:00  Approved by phone\x1b[2J" + " long" * 500, project=name))
    _, headline, request = shared.face.cli("timeline", name).stdout.splitlines()
    assert "Asked by laptop (succeeded)" in headline and "\x1b" not in request and request.endswith("…")


@pytest.mark.slow
def test_a_risk_shows_once_confirmed_and_names_who_marked_it_done(shared):
    detail, closer = meetings.read(shared), shared.add_face("closer")
    name, risk = detail.meeting.project, detail.items[2].id

    def after(face, step):
        face.call("change_item", risk, step)
        return told(shared.call("timeline", name, kinds=["risk", "action"]).entries)

    confirmed = ("risk", "confirmed", "laptop")
    assert after(shared.face, "confirm") == [confirmed]
    assert after(closer, "finish") == [confirmed, ("risk", "done", "closer")]
    assert "Risk done by closer" in shared.face.cli("timeline", name).stdout
    assert after(closer, "reopen") == [confirmed]
    assert after(closer, "reject") == []
