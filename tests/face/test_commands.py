import json
from dataclasses import replace

import pytest

from gateway_core import VERSION, Ticket
from tests.support.model_server import call, say
from tests.support.world import UNTIL_GO, Face, finish, until


def test_a_face_is_invited_joins_moves_and_is_revoked(shared):
    phone = Face(shared, "phone")
    ticket = shared.face.json("invite", "face", "phone", "--role", "observer")["ticket"]
    joined = phone.json("join", ticket)
    assert (joined["name"], joined["role"], len(joined["signing_key"])) == ("phone", "observer", 64)
    assert "observer" in phone.cli("ask", "hello", ok=False).stderr

    foreign = replace(Ticket.parse(ticket), mind_key="ab" * 32).encode()
    assert "--replace" in phone.cli("join", foreign, ok=False).stderr
    assert "ws://" in phone.cli("set-url", "nonsense", ok=False).stderr
    moved = f"ws://localhost:{shared.mind.port}"
    phone.cli("set-url", moved)

    assert shared.face.json("revoke", "phone") == {"revoked": "phone"}
    assert "join again" in phone.cli("hands", ok=False).stderr
    assert phone.json("whoami") == joined | {"url": moved}


@pytest.mark.slow
def test_lists_are_tables_or_json(shared):
    shared.ask(conversation="清单")
    assert [(hand["name"], hand["online"]) for hand in shared.face.json("hands")] == [("study", True)]
    assert shared.face.cli("hands").stdout.splitlines()[1].split()[:4] == ["study", "online", VERSION, "host"]
    assert "laptop" in shared.face.cli("devices").stdout
    assert "清单" in shared.face.cli("conversations").stdout


def test_a_card_and_its_events_are_shown_with_the_models_text_made_harmless(shared):
    card = shared.ask(call("write_file", path="made", content="1"), say("Made\x1b[2J it."))
    text = shared.face.cli("show", card.turn).stdout
    assert "added study:made" in text and text.endswith("Made\\x1b[2J it.\n")
    assert shared.face.json("show", card.turn, "--wait")["text"] == "Made\x1b[2J it."
    assert "Made\\x1b[2J it." in shared.face.cli("events", card.conversation).stdout

    following = shared.face.spawn("face", "events", card.conversation, "--after", 2, "--follow", "--json")
    assert json.loads(following.stdout.readline())["seq"] == 3
    shared.call("ask", "a later one", conversation=card.conversation)
    assert any(json.loads(line).get("text") == "a later one" for line in following.stdout)


@pytest.mark.slow
def test_always_makes_a_rule_that_can_be_removed_and_a_denial_gives_its_reason(shared):
    write = call("write_file", path="ruled", content="the content")
    turn = shared.begin(write, mode="normal")
    approval = shared.approval(turn)
    assert "+ the content" in shared.face.cli("approvals").stdout
    shared.face.cli("approve", approval.id, "--always")
    assert "laptop" in shared.face.cli("deny", approval.id, ok=False).stderr
    assert shared.result(turn).runs[0].status == "succeeded"

    (rule,) = shared.face.json("rules")
    shared.face.cli("rules", "remove", rule["id"])
    turn = shared.begin(write, mode="normal")
    shared.face.cli("deny", shared.approval(turn).id, "--reason", "not on Sundays")
    assert shared.result(turn).runs[0].refused_by == "user"
    assert "not on Sundays" in shared.model.requests[-1].messages[-1].text


@pytest.mark.slow
def test_one_word_is_a_shell_line_and_several_are_arguments(shared):
    line = shared.face.cli("runs", "start", "study", "--", "echo $((6 * 7)); exit 3").stdout.strip()
    assert shared.face.json("runs", "wait", line, ok=False)["exit_code"] == 3
    assert shared.face.cli("logs", line).stdout == "42\n"
    words = shared.face.cli("runs", "start", "study", "--", "printf", "%s|", "a b", "$HOME", "--json").stdout.strip()
    assert shared.face.cli("logs", words, "--follow").stdout == "a b|$HOME|--json|"


@pytest.mark.slow
def test_a_task_is_listed_tailed_and_cancelled(shared):
    run = shared.call("start_task", "study", f"seq 20000; touch written; {UNTIL_GO}").id
    until(lambda: shared.call("log", run, offset=-6)[-1].text == "20000\n", "the output")
    assert run in shared.face.cli("runs").stdout
    assert shared.face.json("logs", run, "--tail", 10_000)["text"].split() == [str(n) for n in range(10_001, 20_001)]

    following = shared.face.spawn("face", "logs", run, "--tail", 1, "--follow", bufsize=0)
    assert following.stdout.readline() == b"20000\n"
    shared.face.cli("cancel", run)
    assert finish(following).stdout == ""
    shared.call("run", run, wait=True)
    assert "cancelled" in shared.face.cli("runs", "show", run).stdout


def test_mistakes_are_named_on_stderr(shared):
    for args, named in [
        (("show", "nothing", "--json"), "nothing"),
        (("logs", b"caf\xe9"), "UTF-8"),
        (("runs", "start", "cellar", "--", "true"), "cellar"),
        (("--mode", "yolo", "ask", "hello"), "after the command"),
    ]:
        done = shared.face.cli(*args, ok=False)
        assert (done.stdout, named in done.stderr) == ("", True), done


@pytest.mark.slow
@pytest.mark.real_start
def test_exec_loads_only_its_own_methods_of_the_client(shared):
    done = shared.face.cli("exec", "study", "--", "true", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "halfpi_face._exec.client" in imported and "halfpi_face._client.face" not in imported


def test_starting_loads_nothing_heavy(shared):
    done = shared.face.cli("--version", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert done.stdout == f"halfpi {VERSION}\n"
    assert "typer" in imported and not imported & {"rich", "sqlalchemy", "starlette", "anthropic", "httpx", "psutil"}
