"""From the model, through both gates, to a server built with the official SDK."""

import pytest

from gateway_core.wire import Advert, ServedTool, ServerInfo
from halfpi_core.tools import MASK
from halfpi_mind import limits
from halfpi_mind.devices.records import Device
from halfpi_mind.hands.served import catalogue
from tests.support.mcp_tables import SDK, table
from tests.support.model_server import batch, call
from tests.support.world import World, until


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        world.start(hand_env={"NOTES_HOME": "passed", "UNNAMED": "kept back"})
        world.ask()
        keys = {"env": {"NOTES_TOKEN": "s3cr3t-Value-1"}, "pass_env": ["NOTES_HOME"]}
        world.hand.configure(tables=table("notes", SDK, world.hand.work, **keys))
        until(lambda: "notes.add" in world.call("hands")[0].tools)
        yield world


def use(tool, **args):
    return call("use_hand", hand="study", tool=f"notes.{tool}", args=args)


def results(world, *steps):
    card = world.ask(batch(*steps))
    return list(zip([run.status for run in card.runs], world.model.requests[-1].results, strict=True))


def test_the_model_discovers_the_tools_and_the_fixed_prompt_stays_as_it_was(shared):
    shared.ask(call("list_hands"))
    first, last = shared.model.requests[0], shared.model.requests[-1]
    assert "notes.add on study (host): Add two numbers. args: {" in last.results[-1]
    assert '"required":["a","b"]' in last.results[-1] and "list_hands shows: notes." in last.text
    assert (first.body["tools"], first.body["messages"][0]) == (last.body["tools"], last.body["messages"][0])


def test_text_structured_error_and_image_results_reach_the_model(shared):
    steps = use("add", a=2, b=3), use("weather"), use("refuse"), use("add", a="x"), use("picture"), use("nope")
    added, weather, refused, invalid, picture, unknown = results(shared, *steps)
    assert (added, weather) == (("succeeded", "5"), ("succeeded", 'Mild.\n{"城市": 18}'))
    assert (refused[0], invalid[0], picture[0], unknown[0]) == ("failed", "failed", "succeeded", "rejected")
    assert "no such note" in refused[1] and "notes.add" in unknown[1]
    assert "data:image/png;base64,iVBOR" in shared.model.requests[-1].text


def test_arguments_pass_exactly(shared):
    args = {"hand": "left", "workspace": None, "command": [1.0, 2**70, {"é": None}], "path": "../x"}
    for step in use("echo", **args), call("notes.echo", **args):
        assert results(shared, step) == [("succeeded", repr(list(args.values())))]


def test_a_server_gets_only_the_variables_that_its_owner_names_and_secrets_are_masked(shared):
    ((_, said),) = results(shared, use("variables"))
    assert f"NOTES_TOKEN={MASK}" in said and "NOTES_HOME=passed" in said
    assert "UNNAMED" not in said and "HALFPI_HOME" not in said


def test_a_call_needs_approval_at_its_level_and_its_changes_are_on_the_card(shared):
    assert [run.status for run in shared.ask(use("jot", text="no"), mode="strict").runs] == ["rejected"]
    turn = shared.begin(use("jot", text="yes"), mode="auto")
    approval = shared.approval(turn)
    assert (approval.tool, approval.access, approval.args) == ("notes.jot", "host", {"text": "yes"})
    assert shared.hand.read("jotted") is None
    shared.call("approve", approval.id)
    assert [change.path for change in shared.result(turn).changed_files] == ["jotted"]
    assert shared.hand.read("jotted") == "yes\n" and shared.call("audit", tool="notes.jot")
    assert shared.result(shared.call("undo", turn.id)).status == "succeeded" and shared.hand.read("jotted") is None


@pytest.mark.slow
def test_a_hand_that_wants_signatures_takes_a_signed_call(shared):
    policy = shared.hand.folder / "hand.toml"
    before = policy.read_text()
    policy.write_text(f'approvers = ["{shared.face.json("whoami")["signing_key"]}"]\n{before}')
    until(lambda: shared.call("hands")[0].approvers)
    turn = shared.begin(use("echo", hand=None))
    shared.call("approve", shared.approval(turn).id)
    assert [run.status for run in shared.result(turn).runs] == ["succeeded"]
    assert shared.hand.cli("log", "-n", 1).stdout.count("(signed)") == 1
    policy.write_text(before)
    until(lambda: not shared.call("hands")[0].approvers)


def test_cancelling_tells_the_server(shared):
    turn = shared.begin(use("wait"))
    until(lambda: shared.hand.read("waiting"))
    shared.call("cancel", turn.id)
    assert [run.status for run in shared.result(turn).runs] == ["cancelled"]
    until(lambda: shared.hand.read("told"))


def test_a_tool_that_a_server_adds_is_offered(shared):
    shared.ask(use("grow"))
    until(lambda: "notes.grown" in shared.call("hands")[0].tools)
    assert results(shared, use("grown")) == [("succeeded", "new")]


def test_many_tools_are_listed_briefly_and_one_can_be_asked_for():
    tools = [ServedTool(name=f"big.t{n}", description="word " * 200, parameters={"n": n}) for n in range(100)]
    server = ServerInfo(name="big", access="read", timeout_s=1, tools=tools)
    advert = Advert(journal="j", os="", workspaces=(), tools=(), max_access="read", mcp_servers=[server])
    hands = [Device.model_construct(name="study", advert=advert.model_dump_json())]
    brief = catalogue(hands, None)
    assert "big.t99" in brief and "args: " not in brief and len(brief) < limits.TOOL_CATALOGUE_CHARS
    assert catalogue(hands, "big.t42").endswith('args: {"n":42}')
