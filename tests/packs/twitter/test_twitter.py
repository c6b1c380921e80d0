"""The pack through the three real processes."""

import threading
from contextlib import suppress

import psutil
import pytest

from tests.support.model_server import call
from tests.support.pack_runs import completed, ended, run_pack
from tests.support.world import PATIENCE_S, until
from tests.support.x_server import KEYS, XServer

THREAD = [
    "Version 2 is out, at last:\n\n- faster, smaller\n- R&D notes: https://example.com/v2",
    "谢谢，各位 🎉",
    "Bye.",
]


@pytest.fixture(scope="module")
def x(module_world):
    """The address is set while the pack is paused, so that nothing can run against the default."""
    with XServer() as server:
        module_world.face.cli("pack", "configure", "twitter", "--set", f"api_url={server.url}", "--schedule", "off")
        module_world.face.cli("pack", "enable", "twitter")
        for name, value in KEYS.items():
            module_world.call("set_pack_secret", "twitter", name, value)
        until(lambda: module_world.call("pack", "twitter").status == "idle")
        yield server


def start(world, *steps):
    return world.call("run_pack", "twitter", {"brief": world.model.script(*steps)})


def offer(posts):
    return call("draft", posts=posts), call("post", posts=posts)


def kill_the_posting_tool(world):
    for process in world.strays():
        with suppress(psutil.Error):
            if process.cmdline()[-3:] == ["-m", "tools", "post"]:
                process.kill()


@pytest.mark.slow
def test_an_approved_thread_is_published_exactly_and_once_though_its_tool_is_killed(shared, x):
    world, mention = shared, x.mention("when is v2?\nThanks")
    stored, go = threading.Event(), threading.Event()
    x.faults["create"] = [None, lambda work: (work(), stored.set(), go.wait(PATIENCE_S))[1]]
    run = start(world, *offer(["字" * 141]), *offer(THREAD), call("finish"))
    approval = world.approval()
    assert approval.args["args"] == {"posts": THREAD} and not x.published
    too_long, unasked = world.model.requests[-1].results[:2]
    assert "counts 282 of 280" in too_long and "call draft with exactly these arguments" in unasked
    assert f'> {mention} @bob: "@ann when is v2?\\nThanks"' in world.model.requests[-1].messages[-7].text
    assert "│ - faster, smaller" in world.face.cli("approvals").stdout
    world.call("approve", approval.id)
    assert stored.wait(PATIENCE_S)
    kill_the_posting_tool(world)
    assert "Posting was interrupted" in ended(world, run).error
    go.set()

    run = start(world, *offer(THREAD), call("finish"))
    world.call("approve", world.approval().id)
    output = ended(world, run).output
    assert x.published == THREAD and x.is_one_thread()
    assert f'https://x.com/i/status/{x.posts[-1]["id"]} "Bye."' in output and f"{mention} @bob" in output

    asked = len(world.model.requests)
    output = world.face.json("pack", "run", "twitter")["output"]
    assert "No new mentions." in output and '"Bye.": views 0' in output and len(world.model.requests) == asked


@pytest.mark.slow
def test_a_denied_text_is_shown_whole_and_never_sent(shared, x):
    text, before = "[1] Apples, pears,\nand plums", x.requests.count("create")
    run = start(shared, *offer(text), call("finish"))
    approval = shared.approval()
    assert approval.args["args"] == {"posts": [text]}
    shared.call("deny", approval.id)
    assert ended(shared, run).output.startswith("Nothing was posted.") and x.requests.count("create") == before


@pytest.mark.slow
def test_a_run_that_x_refuses_fails_with_the_cause_and_the_next_step(shared, x):
    x.faults.update({name: [lambda work: (401, {"detail": "Unauthorized"})] for name in ("tweets", "mentions")})
    error = run_pack(shared, "twitter").error
    assert "X answered 401" in error and "halfpi pack secret twitter" in error
    assert completed(shared, "twitter")
