"""Finding, renaming and deleting conversations, on real processes."""

import pytest

from halfpi_face import Refused
from tests.support.model_server import call, say, shell
from tests.support.store import dump, sql
from tests.support.world import UNTIL_GO


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("LIGHTHOUSE", True),
        ("灯塔", True),
        ('"50%"', True),
        ("ÉTÉ", True),
        ("harbour-n", True),
        ("text", False),
        ("l_g", False),
    ],
)
def test_search_looks_in_names_requests_and_replies(shared, search, found):
    text = shared.model.script(say('It is "50%" done, this été.')) + " the lighthouse 灯塔"
    shared.result(shared.call("ask", text, conversation="harbour-notes"))
    assert [each.name for each in shared.call("conversations", search=search)] == ["harbour-notes"] * found


def test_settings_and_names_change_without_a_turn(shared):
    made = shared.call("change_conversation", None, mode="auto", hand="study")
    renamed = shared.call("change_conversation", made.id, name="fresh")
    assert (renamed.id, renamed.name, renamed.mode, renamed.hand) == (made.id, "fresh", "auto", "study")
    assert shared.ask(say("hi", usage=(70, 7)), mode=None, conversation="fresh").mode == "auto"
    shown = shared.call("conversation", "fresh")
    assert (shown.context_tokens, shown.tokens, shown.busy) == (77, 77, False) and shown.title.startswith("Please")
    with pytest.raises(Refused, match="already"):
        shared.call("change_conversation", None, name="fresh")


def test_a_persons_own_command_is_shown_to_the_model(shared):
    turn = shared.call("run_command", "study", "echo seen-$((6*7)); exit 3", conversation="bang")
    assert "exit code 3" in shared.result(turn).error
    shared.ask(conversation="bang")
    assert "seen-42" in shared.model.requests[-1].text


@pytest.mark.slow
def test_deleting_erases_the_content_from_the_disk_and_keeps_the_audit_chain(shared):
    steps = call("write_file", path="canary-path", content="canary-args"), shell(f"{UNTIL_GO}; echo canary-out")
    text = f"canary-text {shared.model.script(*steps, say('canary-reply'))}"
    turn = shared.call("ask", text, conversation="canary-name", mode="yolo", request_id="kept")
    with pytest.raises(Refused, match="under way"):
        shared.call("delete_conversation", turn.conversation)
    shared.hand.go()
    shared.result(turn)
    spent = shared.call("usage").tokens
    for _ in range(2):
        shared.call("delete_conversation", "canary-name", request_id="delete")
    assert [path.name for path in shared.mind.folder.iterdir() if b"canary" in path.read_bytes()] == []
    assert "intact" in shared.mind.cli("audit", "verify").stdout
    assert (shared.call("card", turn.id).text, shared.call("usage").tokens) == ("", spent)
    assert shared.call("ask", text, conversation="canary-name", mode="yolo", request_id="kept").id == turn.id
    with pytest.raises(Refused, match="no conversation"):
        shared.call("ask", "hello", conversation=turn.conversation)


def test_deleting_leaves_no_digest_of_a_call_that_failed(shared):
    card = shared.ask(shell("exit 1"))
    [(digest,)] = sql(shared, "select fingerprint from runs where turn = ?", [card.turn])
    shared.call("delete_conversation", card.conversation)
    assert digest not in dump(shared)


def test_a_long_title_is_cut_between_words_and_says_so(shared):
    for text, title in (("Too low. " * 20, "Too low. " * 10 + "Too low…"), ("潮" * 200, "潮" * 99 + "…")):
        assert shared.call("conversation", shared.call("ask", text).conversation).title == title
