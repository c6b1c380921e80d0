"""A pack's tools and secrets, through the three real processes."""

import json

import pytest

from halfpi_core.tools import MASK
from halfpi_face import InvalidArgument
from tests.support.model_server import batch, call, shell
from tests.support.pack_folders import install
from tests.support.pack_hand import PY, python_tool
from tests.support.pack_runs import ended, holding
from tests.support.world import until

pytestmark = pytest.mark.slow

TOOLS = python_tool("look") + python_tool("change", 'access = "write"') + python_tool("post", "approval = true")
SECRET = "plum-orchard-seventeen"


def start(world, name, *steps, tables="", secret=None, **options):
    install(world, name, *steps, tables=TOOLS + tables, files={"tool.py": PY}, **options)
    if secret:
        world.face.cli("pack", "secret", name, "API_WORD", input=f"{secret}\n")
    return world.call("run_pack", name)


def pending(world, run):
    return until(lambda: [each for each in world.call("approvals") if each.turn == run.turn])


def step(id, code):
    return f'[[hand.prepare]]\nid = "{id}"\ntool = "look"\nargs = {{code = {json.dumps(code)}}}\n'


def test_a_secret_reaches_the_tools_and_is_in_no_home_log_or_prompt(shared):
    world, word = shared, "word = os.environ['API_WORD']; "
    run = start(
        world,
        "leaky",
        call("change", code=word + "print(word, len(word)); Path('leak').write_text(word + '\\n')"),
        call("read_file", path="leak"),
        shell('echo "$API_WORD"', access="read"),
        call("look", code=word + 'answer(done=True, text=f\'{word} {given["steps"]["first"]}\')'),
        tables=step("first", word + "answer(data=[word])"),
        top='secrets = ["API_WORD"]',
        requires=("file.read", "shell.exec"),
        secret=SECRET,
    )
    assert ended(world, run).output == f"{MASK} ['{MASK}']"
    assert f"{MASK} {len(SECRET)}" in world.model.requests[-1].results[0]
    assert [file.path for file in world.call("card", run.turn).changed_files] == ["leak"]
    assert not any(SECRET in request.text for request in world.model.requests)
    kept = {path.relative_to(world.root).parts[:3] for path in holding(SECRET, world.root)}
    assert kept == {("study-work", "leak")}
    world.face.cli("undo", run.turn)
    assert world.hand.read("leak") is None


def test_a_tool_is_told_of_its_run_and_its_folders_go_when_their_time_is_up(shared):
    world = shared
    code = "(output / 'a').touch(); (state / given['run']['id']).touch(); answer(done=True, text=json.dumps(given))"
    first = ended(world, start(world, "told", tables="[hand.config]\ndepth = 2\n" + step("only", code)))
    second = ended(world, world.call("run_pack", "told"))
    given = json.loads(second.output)
    assert given.pop("run").items() >= {"id": second.id, "device": "study"}.items()
    assert given == {
        "args": {"code": code},
        "inputs": {},
        "settings": {"depth": 2},
        "steps": {},
        "trigger": {"kind": "manual", "detail": second.detail, "data": None},
    }
    assert [json.loads(run.output)["run"]["last_completed_at"] for run in (first, second)] == [
        None,
        first.ended_at.isoformat(),
    ]
    assert [json.loads(run.output)["run"]["last_completed_id"] for run in (first, second)] == [None, first.id]
    (folder,) = (world.hand.folder / "packs").glob("told.*")
    until(lambda: not any((folder / "scratch").iterdir()))
    assert {path.name for path in (folder / "state").iterdir()} == {first.id, second.id}
    assert (folder / "outputs" / first.id / "a").exists()
    world.call("remove_pack", "told")
    until(lambda: not folder.exists())


def test_steps_too_large_for_a_tools_input_fail_the_run_with_the_cause(shared):
    steps = "".join(step(f"s{number}", "answer(data='x' * 1_000_000)") for number in range(10))
    assert "over 8 MiB" in ended(shared, start(shared, "bulky", tables=steps)).error


def test_a_checked_tool_is_put_to_nobody_until_its_check_has_passed_those_arguments(shared):
    checked = python_tool("send", 'approval = true\nchecked_by = "look"')
    bad, good = "sys.exit(1)", "print(1)"
    steps = [("send", good), ("look", bad), ("send", bad), ("look", good), ("send", "print(2)"), ("send", good)]
    run = start(shared, "checked", *(call(tool, code=code) for tool, code in steps), tables=checked)
    (approval,) = pending(shared, run)
    refused = ["call look with exactly these" in result for result in shared.model.requests[-1].results]
    assert refused == [True, False, True, False, True] and approval.args["args"] == {"code": good}
    shared.call("approve", approval.id)
    assert ended(shared, run).status == "completed"


@pytest.mark.parametrize("signed", [False, True])
def test_each_call_of_a_tool_with_approval_is_shown_and_no_rule_answers_for_it(world, signed):
    world.start()
    if signed:
        world.hand.configure(top=f'approvers = ["{world.face.json("whoami")["signing_key"]}"]')
        until(lambda: world.call("hands")[0].approvers)
    posts = batch(call("post", code="# one\nprint('\u202e1')"), call("post", code="print(2)"))
    writes = batch(call("change", code="Path('a').touch()"), call("write_file", path="b", content=""))
    run = start(world, "poster", writes, posts, top='mode = "auto"', requires=("file.write",))
    first, second = until(lambda: len(found := pending(world, run)) == 2 and found)
    assert (world.hand.read("a"), world.hand.read("b")) == ("", "")
    shown = world.face.cli("approvals").stdout
    assert "tool       post\n  · code     2 lines:\n  │ # one\n  │ print('\\u202e1')" in shown
    with pytest.raises(InvalidArgument, match="each call"):
        world.call("approve", first.id, always=True)
    world.call("approve", first.id, rest_of_turn="host")
    assert [each.id for each in world.call("approvals")] == [second.id]
    world.call("approve", second.id)
    assert ended(world, run).status == "completed"
    assert world.model.requests[-1].results[-1].startswith("2\n")
    if signed:
        world.hand.cli("grants", "revoke", "--all")
        until(lambda: world.call("pack", "poster").status == "setup_needed")
        world.face.cli("pack", "grant", "poster")
        assert world.call("pack", "poster").status == "idle"
