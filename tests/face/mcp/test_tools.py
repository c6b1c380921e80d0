"""The tools of `halfpi mcp`, through the official client."""

import base64
import re

import pytest
from mcp import MCPError

from halfpi_face._mcp import limits
from tests.support.mcp_client import mcp_client, text_of
from tests.support.mcp_tables import SDK, table
from tests.support.model_server import call, say, shell
from tests.support.world import PATIENCE_S, UNTIL_GO, World, until

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        world.start(start=False)
        world.hand.configure(top='deny_paths = ["private"]', tables=table("notes", SDK, world.hand.work))
        world.hand.start()
        yield world


@pytest.fixture(scope="module")
def client(module_world):
    with mcp_client(module_world.face) as client:
        yield client


@pytest.fixture(scope="module")
def hasty(module_world):
    """It speaks an older revision, and gets an id after a second."""
    with mcp_client(module_world.face, "--wait", 1, "-c", "hasty", mode="legacy") as client:
        yield client


@pytest.fixture
def mode(shared, client):
    """Sets the mode of the server's conversation, which it finds as a person would."""
    client.text("list_files")
    (name,) = [found.name for found in shared.call("conversations") if (found.name or "").startswith("laptop-mcp")]
    yield lambda mode: shared.call("change_conversation", name, mode=mode)
    shared.call("change_conversation", name, mode="normal")


def id_in(text, kind="run"):
    return re.search(rf"{kind}_[a-z2-7]{{14}}", text)[0]


def finished(client, run):
    return until(lambda: "Not finished" not in (text := client.text("await_run", run=run)) and text)


def test_the_core_tools_have_the_schemas_that_minds_model_gets(shared, client):
    shared.ask()
    models = {
        tool["function"]["name"]: tool["function"]["parameters"] for tool in shared.model.requests[-1].body["tools"]
    }
    tools = {tool.name: tool for tool in shared.wait_for(client.client.list_tools()).tools}
    for name in ("read_file", "write_file", "edit_file", "list_files", "grep", "exec_command"):
        schema = tools[name].input_schema
        for place in ("hand", "workspace"):
            del schema["properties"][place]["description"]
        assert schema == models[name]
    changing = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    assert not tools["propose_memory"].annotations.destructive_hint
    assert changing - {"propose_memory"} == {
        "write_file",
        "edit_file",
        "exec_command",
        "use_hand",
        "ask",
        "cancel_run",
        "cancel_turn",
    }


def test_it_lists_reads_and_searches_unasked(shared, client):
    (shared.hand.work / "poem.txt").write_text("".join(f"line {n} 行\n" for n in range(1000)))
    (shared.hand.work / "dot.png").write_bytes(base64.b64decode(PNG))
    assert "study: online" in client.text("list_hands")
    assert "poem.txt" in client.text("list_files", hand="study", workspace="work")
    poem = client.text("read_file", path="poem.txt")
    assert "line 0 行" in poem and "line 999 行" in poem
    assert "line 42 行" in client.text("grep", pattern="line 42 ")
    image = client.call("read_file", path="dot.png").content[1]
    assert (image.mime_type, image.data) == ("image/png", PNG)


def test_a_change_waits_for_approval_while_reads_go_on_and_can_be_undone(shared, client):
    writing = client.begin("write_file", path="a.txt", content="one\n")
    approval = shared.approval()
    until(lambda: any("waits for the user's approval" in message for message in client.progress))
    assert "a.txt" not in client.text("list_files")
    shared.call("approve", approval.id)
    turn = id_in(text_of(writing.result(PATIENCE_S)), "turn")
    assert "+one" in client.text("get_diff", turn=turn)
    assert "File added: study:a.txt" in client.text("get_card", turn=turn)
    (entry,) = shared.call("audit", type="run.created", turn=turn)
    assert entry.by == "laptop-mcp"
    shared.result(shared.call("undo", turn))
    assert shared.hand.read("a.txt") is None


def test_a_refusal_is_an_error_that_says_who_refused_and_why(shared, client, mode):
    writing = client.begin("write_file", path="no", content="")
    shared.call("deny", shared.approval().id, reason="Not today")
    assert re.match("Refused by the user.*Not today", text_of(writing.result(PATIENCE_S), failed=True))
    assert re.match("Refused by the Hand study.*deny_paths", client.error("read_file", path="private"))
    mode("strict")
    assert re.match("Refused by Mind.*strict mode", client.error("exec_command", command="touch no"))
    assert shared.hand.read("no") is None


def test_bad_calls_name_the_cause(client):
    assert "path" in client.error("read_file")
    assert "colour" in client.error("read_file", path="a", colour="red")
    assert "hand" in client.error("read_file", path="a", hand=3)
    assert "study" in client.error("read_file", path="a", hand="attic")
    assert "no run 'run_x'" in client.error("await_run", run="run_x")
    assert "may not raise" in client.error("ask", text="hello", mode="yolo")
    with pytest.raises(MCPError, match="no tool 'approve'"):
        client.call("approve")


def test_parallel_edits_of_one_file_all_land_in_one_conversation(shared, client, mode):
    mode("auto")
    (shared.hand.work / "list").write_text("".join(f"old{n}\n" for n in range(8)))
    before = len(shared.call("conversations"))
    for edit in [client.begin("edit_file", path="list", old=f"old{n}", new=f"new{n}") for n in range(8)]:
        text_of(edit.result(PATIENCE_S))
    assert shared.hand.read("list") == "".join(f"new{n}\n" for n in range(8))
    assert len(shared.call("conversations")) == before


def test_long_output_and_diffs_are_cut_and_can_be_paged(client, mode):
    mode("yolo")
    text = client.error("exec_command", command="seq 9000 > numbers; seq 100000; exit 3")
    assert "Exit code 3" in text and len(text) < limits.TEXT_CHARS
    assert client.text("read_output", run=id_in(text), offset=-7).startswith("100000\n")
    assert "Go on with offset=" in client.text("read_output", run=id_in(text))
    assert "offset=40000" in client.text("get_diff", turn=id_in(text, "turn"))
    assert client.text("get_diff", turn=id_in(text, "turn"), offset=40000).endswith("+9000\n")


def test_a_background_command_returns_at_once_and_can_be_cancelled(client, mode):
    mode("yolo")
    run = id_in(client.text("exec_command", command=UNTIL_GO, background=True))
    assert f"{run} running" in client.text("list_runs")
    assert client.text("cancel_run", run=run) == f"{run} is cancelled."


def test_a_hands_own_mcp_tools_are_listed_and_called(client, mode):
    mode("yolo")
    assert client.text("use_hand", hand="study", tool="notes.add", args={"a": 20, "b": 22}).startswith("42")
    until(lambda: "Add two numbers" in client.text("list_hands", tool="notes.add"))


def test_a_slow_call_gives_an_id_and_repeating_it_asks_only_once(shared, hasty):
    assert hasty.text("list_runs") == "None."
    command = f"echo x >> tally; {UNTIL_GO}; echo done"
    first, again = (hasty.text("exec_command", command=command) for _ in range(2))
    assert "Do not repeat" in first and id_in(first) == id_in(again)
    (approval,) = shared.call("approvals")
    shared.call("approve", approval.id)
    until(lambda: "is running" in hasty.text("await_run", run=id_in(first)))
    shared.hand.go()
    assert finished(hasty, id_in(first)).startswith("done") and shared.hand.read("tally") == "x\n"


def test_cancelling_a_call_withdraws_its_approval_or_stops_its_command(shared, client):
    writing = client.begin("write_file", path="never", content="")
    approval = shared.approval()
    writing.cancel()
    assert shared.call("run", approval.run, wait=True).status == "cancelled" and not shared.call("approvals")
    running = client.begin("exec_command", command="sleep 987", access="read")
    process = shared.hand.process_of("sleep 987")
    running.cancel()
    until(lambda: not process.is_running())


def test_a_turn_is_asked_for_followed_up_and_cancelled(shared, client):
    asking = client.begin("ask", text=shared.model.script(call("write_file", path="b", content="b\n"), say("Wrote b.")))
    shared.call("approve", shared.approval().id)
    card = text_of(asking.result(PATIENCE_S))
    assert "succeeded" in card and "File added: study:b" in card and card.endswith("Wrote b.")
    slow = shared.model.script(shell(UNTIL_GO, access="read"))
    turn = id_in(client.text("ask", text=slow, conversation=id_in(card, "conv"), detach=True), "turn")
    assert "Not finished" in client.text("await_turn", turn=turn, timeout=0.1)
    assert client.text("cancel_turn", turn=turn).splitlines()[0].endswith("cancelled")
    assert "coding agent claude is not enabled" in client.error("ask", text="Fix it", agent="claude")


@pytest.mark.slow
def test_a_waiting_write_is_a_repeat_only_if_no_other_change_of_its_file_came_between(shared):
    with mcp_client(shared.face, "--wait", 1, "--conversation", "back-and-forth") as client:
        writes = [("f", "A"), ("g", "A"), ("f", "A"), ("./f", "B"), ("f", "A")]
        runs = [id_in(client.text("write_file", path=path, content=content)) for path, content in writes]
        assert runs[0] == runs[2] and len(set(runs)) == 4
        for approval in shared.call("approvals"):
            shared.call("approve", approval.id)
            finished(client, approval.run)
    assert shared.hand.read("f") == "A"


@pytest.mark.slow
def test_it_proposes_memory_and_recalls_only_what_an_agent_may_read(shared, client):
    for name in ("ours", "theirs"):
        shared.call("add_project", name, places=[{"hand": "study"}], memory_file=False)
    shared.call("add_memory", "Deploy with the master key", project="ours", roles=["operator"])
    shared.call("add_memory", "Deploy on Sundays", project="theirs")
    proposed = id_in(client.text("propose_memory", text="Deploy on Fridays", project="ours"), "mem")
    memory = shared.call("memory", proposed)
    assert (memory.status, memory.project) == ("proposed", "ours") and memory.proposed_by.startswith("laptop-mcp")
    assert client.text("recall", query="deploy", project="ours") == "No confirmed memory matches."
    shared.call("confirm_memory", proposed)
    (line,) = client.text("recall", query="deploy", project="ours").splitlines()
    assert proposed in line and line.endswith("Deploy on Fridays")
    assert "name a `project`" in client.text("recall", query="deploy")
    assert "already confirmed" in client.text("propose_memory", text="Deploy on Fridays", project="ours")
    assert "no project" in client.error("propose_memory", text="A fact", project="nowhere")
    assert "confirm" in client.error("propose_memory", text="A fact", confirm=True)
