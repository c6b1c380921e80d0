"""What reaches the model, judged by the raw requests."""

import json
import threading

import pytest

from halfpi_face import ProjectPlace
from tests.support.model_server import batch, call, held, say, shell
from tests.support.world import until

RECALL = call("recall", query="Where do the deploys go?")


def sent(world):
    return json.dumps(world.model.requests[-1].body, ensure_ascii=False)


def given(card):
    return [(each.kind, each.label) for each in card.given]


def test_a_recall_cites_confirmed_memory_of_its_own_project_and_stores_only_ids(mind):
    ours = mind.call("add_memory", "Deploys go to osprey.", project="site")
    mind.call("add_memory", "Deploys go to kite.", project="shop")
    mind.call("propose_memory", "Deploys go to heron.", project="site")
    card = mind.ask(RECALL, project="site")
    assert (
        mind.model.requests[-1]
        .results[0]
        .startswith(f"[{ours.id}] Deploys go to osprey.\n  (from the Face laptop; confirmed by laptop on ")
    )
    assert "kite" not in sent(mind) and "heron" not in sent(mind)
    assert given(card) == [("memory", "Deploys go to osprey.")]
    assert "osprey" not in repr(mind.call("events", card.conversation) + mind.call("audit", turn=card.turn))


def expire(world, memory):
    world.call("edit_memory", memory, holds_s=0.01)
    until(lambda: world.call("memory", memory).status == "expired", "its expiry")


ENDS = {
    "forgotten": lambda world, memory: world.call("forget_memory", memory),
    "expired": expire,
    "superseded": lambda world, memory: world.call("add_memory", "It is another now.", replaces=[memory]),
    "moved": lambda world, memory: world.call("edit_memory", memory, project="shop"),
}


@pytest.mark.parametrize("end", ENDS)
def test_a_memory_that_ends_in_mid_turn_leaves_the_proposal_the_recall_and_the_pins(mind, end):
    card = mind.ask(call("propose_memory", text="Deploys go to osprey."), project="site")
    memory = mind.call("confirm_memory", card.proposals[0].id, pinned=True).id
    release = threading.Event()
    turn = mind.begin(RECALL, held(call("list_hands"), release), conversation=card.conversation)
    until(
        lambda: (
            mind.model.requests and mind.model.requests[-1].waiting.is_set() and mind.model.requests[-1].results[1:]
        ),
        "the recall",
    )
    assert sent(mind).count("osprey") == 3
    ENDS[end](mind, memory)
    release.set()
    assert [each.id for each in mind.result(turn).given] == [memory]
    assert "osprey" not in sent(mind) and f"[{memory}] is no longer available" in sent(mind)
    assert mind.ask(conversation=card.conversation).given == ()
    assert "osprey" not in sent(mind)


def test_a_proposal_leaves_the_view_when_it_is_rejected_or_reworded(mind):
    card = mind.ask(call("propose_memory", text="Use osprey."), call("propose_memory", text="The pin is 9x9x."))
    assert "osprey" in sent(mind) and "9x9x" in sent(mind)
    mind.call("reject_memory", card.proposals[0].id)
    mind.call("confirm_memory", card.proposals[1].id, text="The pin is in the safe.")
    mind.ask(conversation=card.conversation)
    assert "osprey" not in sent(mind) and "9x9x" not in sent(mind) and "in the safe" in sent(mind)


def test_a_conversation_that_changes_project_leaves_the_old_memory_behind(mind):
    mind.call("add_memory", "Deploys go to osprey.", project="site", pinned=True)
    card = mind.ask(RECALL, call("propose_memory", text="Staging is heron."), project="site")
    assert given(mind.ask(conversation=card.conversation)) == [("memory", "Deploys go to osprey.")]
    assert mind.ask(conversation=card.conversation, project="shop").given == ()
    assert "osprey" not in sent(mind) and "heron" not in sent(mind)


@pytest.mark.slow
def test_a_memory_pack_that_a_tool_reads_shows_only_what_the_turn_may_read_now(mind):
    memory = mind.call("add_memory", "Deploys go to osprey.\n\nOr else to heron.", project="site")
    mind.call("add_memory", "Backups go to kite.", project="site")
    path = ".halfpi/memory/site.md"
    file = mind.hand.work / path
    until(lambda: file.exists() and "kite" in file.read_text(), "the Memory Pack")
    reads = call("read_file", path=path), call("grep", pattern="Deploys", path=path), shell(f"cat {path}")

    assert mind.ask(*reads, project="shop").given == ()
    assert all(f"[{memory.id}] (withheld" in result for result in mind.model.requests[-1].results)
    assert not any(word in sent(mind) for word in ("osprey", "heron", "kite"))

    card = mind.ask(*reads, project="site")
    assert sent(mind).count("osprey") == 3 and memory.id in [each.id for each in card.given]
    mind.call("forget_memory", memory.id)
    mind.ask(conversation=card.conversation)
    assert "kite" in sent(mind) and "osprey" not in sent(mind) and "heron" not in sent(mind)
    mind.result(mind.call("compact", card.conversation))
    assert memory.id in sent(mind) and "kite" not in sent(mind) and "osprey" not in sent(mind)


def test_only_an_operator_reads_the_words_of_a_proposal_in_the_audit_trail(mind):
    turn = mind.ask(call("propose_memory", text="Staging is heron."), RECALL).turn
    assert "heron" in repr(mind.call("audit", turn=turn))
    seen = repr(mind.bot.call("audit", turn=turn))
    assert "propose_memory" in seen and "Where do" in seen and "heron" not in seen


def test_an_agents_turn_gets_nothing_that_only_an_operator_may_read(mind):
    mind.call("add_memory", "Deploys go to osprey.", roles=["operator"], pinned=True)
    mind.call("add_memory", "Deploys go out on Friday.")
    conversation = mind.result(mind.bot.call("ask", "Hello")).conversation
    card = mind.ask(RECALL, call("propose_memory", text="Staging is heron."), conversation=conversation)
    assert "osprey" in sent(mind)
    mind.result(mind.bot.call("ask", mind.model.script(RECALL), conversation=conversation))
    assert "Friday" in sent(mind) and "osprey" not in sent(mind) and "heron" not in sent(mind)
    seen = mind.bot.call("card", card.turn)
    assert seen.proposals == () and "osprey" not in repr(seen) and "Friday" in repr(seen)


def test_pins_keep_each_request_the_start_of_the_next(mind):
    for text in ("Write British English.", "Use tabs."):
        mind.call("add_memory", text, pinned=True)
    conversation = mind.ask(RECALL).conversation
    before = mind.model.requests[-1].body["messages"]
    mind.call("add_memory", "Something else, not pinned.")
    mind.ask(conversation=conversation)
    assert mind.model.requests[-1].body["messages"][: len(before)] == before
    assert sent(mind).count("British English") == 1


def test_a_card_lists_the_instructions_that_its_turn_was_given(mind):
    folder = mind.hand.work / "told"
    (folder / "skills/ship").mkdir(parents=True)
    (folder / "AGENTS.md").write_text("Be brief.")
    (folder / "skills/ship/SKILL.md").write_text("---\nname: ship\ndescription: Ships it.\n---\n")
    mind.call("add_project", "told", places=[ProjectPlace(hand="study", path="told")], instructions="No emoji.")
    first = mind.ask(project="told")
    labels = ["the instructions of the project told", "told/AGENTS.md", "the workspace's list of skills"]
    assert given(first) == given(mind.ask(conversation=first.conversation)) == [("instructions", x) for x in labels]


@pytest.mark.slow
def test_no_summary_holds_memory_and_pins_outlast_compaction_and_restarts_in_a_small_window(world):
    world.model.context_window = 6000
    world.start(api="anthropic", hand=False)
    world.call("add_memory", "Write British English.", pinned=True)
    world.call("add_memory", "长" * 1200, pinned=True)
    recalled = world.call("add_memory", "Deploys go to osprey.")
    steps = RECALL, batch(say("", thinking="So osprey."), call("propose_memory", text="Staging is heron."))
    first, second = (world.ask(*steps).conversation for _ in range(2))
    assert "osprey" in sent(world) and "长" not in sent(world) and "1 more did not fit" in sent(world)

    world.result(world.call("compact", first))
    assert world.model.requests[-1].summarising and "propose_memory" in sent(world)
    assert not any(word in sent(world) for word in ("osprey", "heron", "British"))
    world.call("forget_memory", recalled.id)
    world.mind.restart()
    for conversation in (first, second):
        assert given(world.ask(conversation=conversation)) == [("memory", "Write British English.")]
        assert "British English" in sent(world) and "osprey" not in sent(world)


def test_a_passage_is_on_the_card_of_each_turn_that_still_has_it_in_context(mind):
    meeting = mind.call("add_meeting", "The pelican moves on Monday.", project="shop", title="Kickoff")
    mind.call("card", meeting.turn, wait=True)
    first = mind.ask(call("search", query="pelican", **{"in": "documents"}), project="shop")
    assert [(each.kind, each.document) for each in first.given] == [("passage", meeting.document)]
    assert mind.ask(conversation=first.conversation).given == first.given
    mind.result(mind.call("compact", first.conversation))
    assert mind.ask(conversation=first.conversation).given == ()
