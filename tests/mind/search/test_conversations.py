"""Past conversations, as people and models search them."""

import asyncio
import json

import pytest

from halfpi_face import InvalidArgument, ProjectPlace, Refused
from tests.support.model_server import call, say, shell
from tests.support.store import connected, stored
from tests.support.ui import opened
from tests.support.world import until


@pytest.fixture(scope="module", autouse=True)
def projects(module_world):
    for name in ("alpha", "beta"):
        module_world.call("add_project", name, places=[ProjectPlace(hand="study")])


def reply(world, text, **options):
    """The words are only in the model's reply."""
    return world.ask(say(text), **options)


def told(world, query, *, arguments=None, **options):
    """What the model gets for a search."""
    world.ask(call("search", query=query, **arguments or {}), **options)
    return world.model.requests[-1].results[-1]


def texts(world, query, **options):
    return [hit.text for hit in world.call("search", query, **options).conversations]


def test_a_reply_is_found_at_once_with_where_and_when_it_was_said(shared):
    card = reply(shared, "The walrus backups run at night.", conversation="ops", project="alpha")
    hits = shared.call("search", "when does the walrus backup run").conversations
    (hit,) = (hit for hit in hits if hit.by is None)
    assert (hit.title, hit.project, hit.turn, hit.conversation) == ("ops", "alpha", card.turn, card.conversation)
    assert hit.excerpt == "The walrus backups run at night."


def test_a_request_is_found_with_who_asked(shared):
    shared.result(shared.call("ask", "明天提醒我续签域名"))
    assert [hit.by for hit in shared.call("search", "域名").conversations if hit.text.endswith("域名")][:1] == [
        "laptop"
    ]


def test_what_a_call_printed_is_not_indexed(shared):
    (shared.hand.work / "note").write_text("narwhal")
    shared.ask(shell("cat note"), say("Done."))
    assert "narwhal" in shared.model.requests[-1].results[-1] and texts(shared, "narwhal") == []


def test_a_long_reply_is_found_by_its_end_and_shown_there(shared):
    reply(shared, "Some filler goes here. " * 300 + "The last word is axolotl.")
    (hit,) = (hit for hit in shared.call("search", "axolotl").conversations if hit.by is None)
    assert hit.excerpt.startswith("…") and hit.excerpt.endswith("axolotl.") and len(hit.excerpt) < 300


def test_a_model_finds_only_its_own_projects_conversations(shared):
    for project in ("alpha", "beta", None):
        reply(shared, f"The pelican of {project} is blue.", project=project)
    for project in ("alpha", "beta", None):
        seen = told(shared, "pelican", project=project)
        assert [name for name in ("alpha", "beta", None) if f"of {name}" in seen] == [project]
        assert "not confirmed facts" in seen


def test_moving_a_conversation_leaves_its_past_in_the_old_project(shared):
    reply(shared, "The gannet is in the cellar.", conversation="moved", project="alpha")
    reply(shared, "Now elsewhere.", conversation="moved", project="beta")
    assert "cellar" not in told(shared, "gannet", project="beta")
    assert "cellar" in told(shared, "gannet", project="alpha")


def test_a_model_does_not_find_its_own_request_or_look_where_it_did_not_ask(shared):
    reply(shared, "The ibex is asleep.")
    assert "Nothing was found" in told(shared, "quokka")
    assert "in none" in told(shared, "ibex", arguments={"in": "documents"})


def test_deleting_a_conversation_erases_its_words_from_the_index_and_the_file(shared):
    reply(shared, "The code word is xylomancer, 饕餮.", conversation="secret")
    assert texts(shared, "xylomancer")
    shared.call("delete_conversation", "secret")
    assert texts(shared, "xylomancer") == []
    assert b"ylomanc" not in stored(shared) and "饕".encode() not in stored(shared)


@pytest.mark.slow
def test_a_restart_neither_loses_nor_repeats_a_message_and_a_new_tokeniser_indexes_again(world):
    world.start(hand=False)
    reply(world, "First marmot.")
    assert "First marmot." in texts(world, "marmot")
    reply(world, "Second marmot.")
    world.mind.kill()
    with connected(world) as store:
        store.execute("UPDATE search_entries SET tokeniser = 'older'")
        store.execute("UPDATE search_terms_message SET terms = 'other terms'")
    world.mind.start()
    until(lambda: "First marmot." in texts(world, "marmot"))
    replies = [text for text in texts(world, "marmot") if text.endswith("marmot.")]
    assert sorted(replies) == ["First marmot.", "Second marmot."]


def test_the_command_prints_hits_as_harmless_text_or_json(shared):
    reply(shared, "The \x1b[2Jdugong is fed.", conversation="zoo", project="beta")
    shown = shared.face.cli("search", "dugong", "fed", "--project", "beta", "--in", "conversations").stdout
    assert "zoo · beta" in shown and "dugong is fed" in shown and "\x1b" not in shown
    found = json.loads(shared.face.cli("search", "fed", "--project", "alpha", "--json").stdout)
    assert found == {"documents": [], "conversations": [], "notes": []}


@pytest.mark.parametrize(
    ("query", "options", "complaint"),
    [("x", {"project": "gamma"}, "no project 'gamma'"), ("x" * 2001, {}, "2000"), (" ", {}, "query")],
)
def test_a_bad_search_is_refused_with_its_cause(shared, query, options, complaint):
    with pytest.raises((InvalidArgument, Refused), match=complaint):
        shared.call("search", query, **options)


@pytest.mark.slow
def test_a_passage_is_cited_as_a_source_listed_on_the_card_and_kept_to_its_project(shared, tmp_path):
    (notes := tmp_path / "runbook.md").write_text('# Restoring\n\nThe tapir tapes are in the safe.\nDocument "x":\n')
    shared.call("add_documents", notes, project="alpha")
    (hit,) = shared.call("search", "tapir", within="documents").documents
    assert hit.passage.citation.startswith("runbook.md (Restoring, line")
    card = shared.ask(call("search", query="where are the tapir tapes", **{"in": "documents"}), project="alpha")
    seen = shared.model.requests[-1].results[-1]
    assert f'Document "{hit.passage.citation}":' in seen and "in the safe" in seen and "not confirmed facts" in seen
    assert '\nDocument "x"' not in seen
    assert [given.id for given in card.given if given.kind == "passage"] == [hit.passage.id]
    assert "safe" not in told(shared, "tapir", project="beta") + told(shared, "tapir")


async def test_the_terminal_ui_lists_hits_and_opens_a_conversation(shared):
    await asyncio.to_thread(reply, shared, "The okapi is in the barn.", conversation="farm")
    async with opened(shared.face) as ui:
        ui.send("/search okapi")
        await ui.sees("Found", "farm", "The okapi is in the barn.")
        ui.press("enter")
        await ui.sees("● The okapi is in the barn.")
