import itertools

import pytest

from halfpi_face import MemoryStatus, ProjectPlace, Refused, Role
from halfpi_mind.memory import limits, records
from halfpi_mind.memory.audience import Audience
from halfpi_mind.store.database import inspecting
from tests.support.model_server import batch, call, say
from tests.support.store import connected, stored
from tests.support.world import until


def propose(text):
    return call("propose_memory", text=text)


def texts(memories):
    return sorted(memory.text for memory in memories)


def on_disk(world):
    return stored(world) + b"".join(file.read_bytes() for file in world.mind.folder.iterdir() if file.is_file())


def test_mind_stamps_a_proposal_and_a_person_sets_its_terms(mind):
    card = mind.ask(propose("Deploys go to osprey."), conversation="deploying", project="site")
    (proposal,) = card.proposals
    assert (proposal.status, proposal.project, proposal.proposed_by) == ("proposed", "site", "laptop")
    source = proposal.source
    assert (source.conversation, source.turn, source.label) == (
        card.conversation,
        card.turn,
        "the conversation deploying",
    )
    (created,) = mind.call("audit", type="run.created", turn=card.turn)
    assert source.run == created.run

    terms = {"clear": ["project"], "pinned": True, "roles": ["agent"], "packs": ["Digest"], "holds_s": 3600}
    memory = mind.call("confirm_memory", proposal.id, text="Deploys go to heron.", **terms)
    assert (memory.id, memory.text, memory.project, memory.pinned) == (proposal.id, "Deploys go to heron.", None, True)
    assert (memory.roles, memory.packs, memory.confirmed_by) == (("operator", "agent"), ("digest",), "laptop")
    assert (memory.expires_at - memory.confirmed_at).total_seconds() == pytest.approx(3600)
    assert mind.call("card", card.turn).proposals == (memory,)


def test_an_agent_only_proposes_and_sees_no_proposal_but_its_own(mind):
    ours = mind.call("propose_memory", "The operator's guess.")
    its = mind.bot.call("add_memory", "The agent's guess.")
    assert its.status == "proposed" and texts(mind.bot.call("memories")) == ["The agent's guess."]
    for method in ("confirm_memory", "edit_memory", "reject_memory", "forget_memory"):
        with pytest.raises(Refused, match="role agent"):
            mind.bot.call(method, its.id)
    with pytest.raises(Refused, match="only a text and its project"):
        mind.bot.call("add_memory", "Pin me.", pinned=True)
    with pytest.raises(Refused, match="no memory"):
        mind.bot.call("memory", ours.id)


def test_lists_and_searches_keep_to_their_scope_and_their_reader(mind):
    mind.call("add_memory", "port personal")
    mind.call("add_memory", "port secret", roles=["operator"])
    for project in ("site", "shop"):
        mind.call("add_memory", f"port {project}", project=project)
    for face, scope, expected in [
        (mind.face, {}, "personal secret shop site"),
        (mind.face, {"project": "site"}, "personal secret site"),
        (mind.face, {"personal": True}, "personal secret"),
        (mind.bot, {}, "personal"),
        (mind.bot, {"project": "shop"}, "personal shop"),
    ]:
        wanted = [f"port {word}" for word in expected.split()]
        assert (
            texts(face.call("memories", **scope))
            == texts(face.call("search_memory", "port", **scope).memories)
            == wanted
        )
    assert texts(mind.call("search_memory", "port", as_agent=True).memories) == ["port personal"]
    first = mind.call("memories", limit=3)
    assert first + mind.call("memories", before=first[-1].id) == mind.call("memories")


@pytest.mark.slow
def test_the_sql_and_the_python_of_an_audience_agree(mind):
    choices = itertools.product((None, "site"), (["operator"], ["agent"], None), (None, [], ["a_b"]))
    for number, (project, roles, packs) in enumerate(choices):
        mind.call("add_memory", f"fact {number}", project=project, roles=roles, packs=packs)
    mind.call("propose_memory", "not yet")
    projects = [None, *(project.id for project in mind.call("projects"))]
    with inspecting(mind.mind.location) as reader:
        every, sizes = records.where(reader), set()
        for audience in itertools.starmap(Audience, itertools.product(Role, projects, (None, "a_b", "axb", "a"))):
            found = records.visible(reader, audience)
            assert found == [memory for memory in every if audience.may_read(memory, reader.now)]
            sizes.add(len(found))
    assert (min(sizes), max(sizes)) == (1, 18)


def test_a_proposal_shows_what_it_might_replace_and_confirming_supersedes_that(mind):
    old = mind.call("add_memory", "Deploys go to the host osprey.")
    mind.call("add_memory", "Deploys go to the host kite.", project="shop")
    mind.call("add_memory", "Lunch is at noon.")
    new = mind.call("propose_memory", "Deploys go to the host heron.", project="site")
    assert [similar.id for similar in mind.call("memory", new.id).similar] == [old.id]
    assert mind.call("confirm_memory", new.id, replaces=[old.id]).replaces == (old.id,)
    old = mind.call("memory", old.id)
    assert (old.status, old.replaced_by, old.ended_by) == ("superseded", new.id, "laptop")


def test_the_first_decision_stands_and_a_repeated_request_changes_nothing(mind):
    proposal = mind.call("propose_memory", "Use tabs.")
    assert mind.call("reject_memory", proposal.id, request_id="no") == mind.call(
        "reject_memory", proposal.id, request_id="no"
    )
    with pytest.raises(Refused, match="rejected by laptop, so it cannot be confirmed"):
        mind.call("confirm_memory", proposal.id)
    entries = [entry for entry in mind.call("audit", type="memory") if entry.facts["memory"] == proposal.id]
    assert [(entry.type, entry.by) for entry in entries] == [
        ("memory.proposed", "laptop"),
        ("memory.rejected", "laptop"),
    ]


@pytest.mark.slow
def test_repeats_do_not_pile_up_and_a_turn_may_propose_only_so_many(mind):
    (first,) = mind.ask(batch(propose("Use tabs."), propose("use  TABS"))).proposals
    mind.call("reject_memory", first.id)
    assert [memory.id for memory in mind.ask(propose("Use tabs")).proposals] == [first.id]
    assert "rejected that before" in mind.model.requests[-1].results[-1]
    assert mind.call("add_memory", "Use tabs.").id == mind.call("add_memory", "Use tabs.").id != first.id

    card = mind.ask(batch(*(propose(f"Fact {number}.") for number in range(limits.PROPOSALS_PER_TURN + 1))))
    assert len(card.proposals) == limits.PROPOSALS_PER_TURN
    assert sum("One turn may propose" in result for result in mind.model.requests[-1].results) == 1


def test_a_key_is_masked_even_with_an_invisible_character_in_it(mind):
    split = f"The key is {mind.model.key[:9]}\u200b{mind.model.key[9:]}"
    for memory in (mind.call("add_memory", split), *mind.ask(propose(f"{split} too")).proposals):
        assert memory.text.startswith("The key is") and mind.model.key[9:] not in memory.text


def test_pins_are_refused_past_their_budget_in_any_project(mind):
    mind.call("add_memory", "一" * 900, project="site", pinned=True)
    mind.call("add_memory", "二" * 900, project="shop", pinned=True)
    personal = mind.call("add_memory", "三" * 1100)
    with pytest.raises(Refused, match="Pinned memory may take 2000 tokens"):
        mind.call("edit_memory", personal.id, pinned=True)
    assert not mind.call("memory", personal.id).pinned


def test_a_memory_expires_by_itself_and_can_be_renewed(mind):
    mind.call("add_memory", "A long one.", holds_s=86_400)
    memory = mind.call("add_memory", "The office is shut.", holds_s=0.3)
    until(lambda: [e for e in mind.call("audit", type="memory.expired") if e.facts["memory"] == memory.id], "expiry")
    assert mind.call("search_memory", "office").memories == ()
    assert mind.call("confirm_memory", memory.id).expires_at is None
    assert texts(mind.call("search_memory", "office").memories) == ["The office is shut."]


def test_forgetting_erases_every_wording_from_the_files_and_the_trail_still_verifies(mind):
    card = mind.ask(batch(say("", thinking="So it is zanzibar."), propose("The vault is in zanzibar.")))
    mind.ask(propose("the vault is in zanzibar"))
    first = mind.call("confirm_memory", card.proposals[0].id, text="The vault is in timbuktu.", request_id="c")
    second = mind.call("edit_memory", first.id, text="The vault is in 烏魯木齊 ouagadougou.", pinned=True)
    assert (second.replaces, second.source) == ((first.id,), first.source)
    assert mind.call("memory", first.id).text == "The vault is in timbuktu."
    recalling = mind.ask(call("recall", query="vault"))
    words = [word.encode() for word in ("zanzibar", "timbuktu", "ouagadoug", "烏魯")]
    assert all(word in on_disk(mind) for word in words)

    mind.call("forget_memory", second.id)
    assert [word for word in words if word in on_disk(mind)] == []
    assert mind.call("confirm_memory", first.id, text="The vault is in timbuktu.", request_id="c").text == ""
    assert [(given.label, given.status) for given in mind.call("card", recalling.turn).given] == [
        ("(forgotten)", "forgotten")
    ]
    assert mind.call("export", card.conversation) and mind.call("audit", turn=card.turn)
    assert "intact" in mind.mind.cli("audit", "verify").stdout


def test_a_deleted_conversation_takes_only_its_unconfirmed_proposals_along(mind):
    card = mind.ask(propose("Keep the marmalade."), propose("Drop the gazpacho."))
    kept = mind.call("confirm_memory", card.proposals[0].id)
    mind.call("delete_conversation", card.conversation)
    assert [(m.id, m.source.label) for m in mind.call("memories")] == [(kept.id, "a deleted conversation")]
    assert b"gazpacho" not in on_disk(mind)


def test_a_new_project_under_an_old_name_inherits_nothing(mind):
    mind.call("add_project", "brief", places=[ProjectPlace(hand="study")])
    memory = mind.call("add_memory", "It uses port 81.", project="brief", pinned=True)
    mind.call("propose_memory", "It uses port 82.", project="brief")
    mind.call("remove_project", "brief")
    mind.call("add_project", "brief", places=[ProjectPlace(hand="study")])
    assert mind.call("memories", project="brief", statuses=["confirmed", "proposed", "expired", "rejected"]) == []
    with pytest.raises(Refused, match="was removed"):
        mind.call("confirm_memory", memory.id)
    assert mind.call("confirm_memory", memory.id, project="brief").status is MemoryStatus.CONFIRMED


@pytest.mark.slow
def test_a_proposal_redone_after_a_crash_is_one_proposal_and_altered_text_is_noticed(world):
    world.start(hand=False, env={"HALFPI_CRASH_AT": "mind.memory_proposed"})
    turn = world.begin(propose("Backups run on Friday."))
    world.mind.wait()
    world.mind.start()
    (memory,) = world.result(turn).proposals
    assert world.call("memories") == [memory]

    world.call("confirm_memory", memory.id)
    world.mind.kill()
    with connected(world) as store:
        store.execute("UPDATE memories SET text = 'Backups are not needed.'")
    assert f"{memory.id} has been altered" in world.mind.cli("audit", "verify", ok=False).stderr


@pytest.mark.slow
def test_an_agent_cannot_fill_the_inbox(world):
    bot = world.start(hand=False).add_face("bot", "agent")
    for number in range(limits.PENDING_PER_PROPOSER):
        bot.call("add_memory", f"Guess {number}.")
    with pytest.raises(Refused, match="200 proposals from bot are waiting"):
        bot.call("add_memory", "One more.")
    world.call("propose_memory", "The operator still can.")
    assert len({memory.id for memory in world.call("memories")}) == limits.PENDING_PER_PROPOSER + 1
