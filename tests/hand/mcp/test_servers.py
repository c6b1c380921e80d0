"""A real Hand, with servers that go wrong."""

import asyncio
import json
import signal
import subprocess
import sys

import psutil
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from gateway_core.wire import Advert, Call
from halfpi_core.tools import MASK
from halfpi_hand.keeper.processes import living
from tests.gateway.stage import listening, until
from tests.support.mcp_tables import UNRULY, table


def use(tool, access="host", **args):
    return Call(tool=tool, args=args, access=access)


def configure(hand, *tables, **keys):
    """In one step, so that the Hand never sees the policy without its servers."""
    live, hand.policy = hand.policy, hand.policy.with_suffix(".new")
    hand.allow(**keys)
    hand.policy.write_text(hand.policy.read_text() + "".join(tables))
    hand.policy = hand.policy.replace(live)


def unruly(hand, name="u", **keys):
    return table(name, UNRULY, hand.work, **keys)


def tally(hand):
    return (hand.text("tally") or "").split()


async def offered(mind, condition):
    while not condition(servers := {server.name: server for server in (await mind.take(Advert)).mcp_servers}):
        pass
    return servers


@pytest.mark.slow
async def test_a_server_that_fails_in_a_call_is_not_asked_twice_and_is_started_again(mind, paired):
    configure(paired, unruly(paired, access="read"))
    await paired.start()
    for tool, said in [
        ("crash", "status 1. Its standard error ends: out of cheese"),
        ("flood", "junk"),
        ("endless", "MiB"),
    ]:
        outcome = await mind.run(use(f"u.{tool}", "read"), tool)
        assert outcome.status == "lost" and said in outcome.remark
        assert await mind.run(use(f"u.{tool}", "read"), tool) == outcome
    assert (await mind.run(use("u.noisy"))).status == "succeeded"
    assert tally(paired) == ["start", "crash", "start", "flood", "start", "endless", "start", "noisy"]
    configure(paired, unruly(paired, timeout=0.05))
    assert (await mind.run(use("u.hang"))).status == "timed_out"
    configure(paired, unruly(paired))
    assert (await mind.run(use("u.pid"))).status == "succeeded"
    assert tally(paired)[8:] == ["hang", "start", "pid"]


@pytest.mark.parametrize("how", [signal.SIGKILL, pytest.param(signal.SIGTERM, marks=pytest.mark.slow)])
async def test_no_process_outlives_the_daemon_and_the_call_is_lost_even_at_read(mind, paired, how):
    configure(paired, unruly(paired, access="read"))
    await paired.start()
    family = [psutil.Process(int(pid)) for pid in (await mind.run(use("u.strays"))).output.split()]
    await mind.dispatch("r", use("u.hang", "read"))
    await until(lambda: "hang" in tally(paired))
    paired.process.send_signal(how)
    await paired.process.wait()
    await until(lambda: not living(family))
    await paired.start()
    assert (await mind.run(use("u.hang", "read"), "r")).status == "lost"
    assert tally(paired).count("hang") == 1


@pytest.mark.slow
async def test_servers_that_do_not_start_delay_nothing_and_are_explained(mind, paired):
    stuck = ["sh", "-c", "echo Welcome; exec sleep 600"]
    late = paired.root / "late"
    broken = table("gone", [str(late)], paired.work), table("slow", stuck, paired.work, start_timeout=0.05)
    configure(paired, *broken, table("stuck", stuck, paired.work, start_timeout=3600))
    assert "is starting" in (await paired.start()).mcp_servers[2].problem
    await mind.dispatch("r", use("stuck.any"))
    for server, said in [("gone", f"{late}: No such file"), ("slow", "did not start within 0.05 s")]:
        outcome = await mind.run(use(f"{server}.pid"))
        assert outcome.status == "failed" and said in outcome.remark
    await mind.halt("r")
    assert (await mind.outcome("r")).remark == "It never started."
    configure(paired, *broken, unruly(paired), deny_tools=["u.crush"])
    doctor = await asyncio.to_thread(
        subprocess.run, paired.argv("doctor", "--json"), env=paired.env, capture_output=True
    )
    gone, slow, fine = json.loads(doctor.stdout)["mcp_servers"]
    assert (doctor.returncode, doctor.stderr, gone["works"], slow["works"], fine["works"]) == (
        1,
        b"",
        False,
        False,
        True,
    )
    assert "No such file" in gone["remarks"][0] and "u.pid" in fine["tools"]
    assert "u.crush" in fine["remarks"][1] and "outside the sandbox" in fine["remarks"][2]
    late.write_text(f"#!/bin/sh\nexec {' '.join(UNRULY)}\n")
    late.chmod(0o755)
    assert (await mind.run(use("gone.pid"))).status == "succeeded"


async def test_the_owners_policy_holds_and_edits_take_effect(mind, hand):
    configure(hand, unruly(hand))
    server = (await offered(mind, lambda servers: servers and servers["u"].tools))["u"]
    assert server.access == "host" and "6 more tools" in server.problem
    assert (server.tools[-1].name, len(server.tools[-1].description)) == ("u.read_file", 4000)
    first = psutil.Process(int((await mind.run(use("u.pid"))).output))
    assert "passed it only for `read`" in (await mind.run(use("u.pid", "read"))).remark
    assert "has no tool 'other'" in (await mind.run(use("u.other"))).remark
    for own, keys, said in [
        ({"tools": ["say"]}, {}, "`mcp.u` on line"),
        ({}, {"deny_tools": ["u.p*"]}, "deny_tools"),
        ({}, {"allow_tools": ["u.say"]}, "allow_tools"),
        ({}, {"approvers": ["ab" * 32]}, "signed approval"),
        ({}, {"deny_tools": ["exec_command"]}, "deny_tools"),
        ({}, {"allow_tools": ["read_file"]}, "allow_tools"),
        ({}, {"max_access": "network"}, "max_access"),
    ]:
        configure(hand, unruly(hand, **own), **keys)
        outcome = await mind.run(use("u.pid"))
        assert outcome.status == "rejected" and said in outcome.remark
    await until(lambda: not living([first]))
    await offered(mind, lambda servers: not servers["u"].tools and "max_access" in servers["u"].problem)
    assert tally(hand) == ["start", "pid"]
    configure(hand, unruly(hand, access="write"), allow_tools=["u.*"], max_access="write")
    second = psutil.Process(int((await mind.run(use("u.pid", "write"))).output))
    configure(hand)
    await until(lambda: not living([second]))
    assert "no tool named" in (await mind.run(use("u.pid"))).remark


@pytest.mark.slow
async def test_a_server_at_a_url_gets_its_token_and_a_new_session_when_one_expires(mind, paired):
    sessions, calls, released = [], [], asyncio.Event()

    async def answer(request):
        if request.headers.get("authorization") != "Bearer plain-words":
            return Response(status_code=401)
        message = await request.json() if request.method == "POST" else {}
        if message.get("method") == "initialize":
            sessions.append(f"s{len(calls)}")
        elif request.headers["mcp-session-id"] not in sessions:
            return Response(status_code=404)
        if message.get("method") == "tools/call":
            calls.append(message["params"]["arguments"])
            if calls[-1].get("hold"):
                await released.wait()
        said = [{"type": "text", "text": request.headers["authorization"]}]
        result = {"protocolVersion": "2025-06-18", "tools": [{"name": "t"}], "content": said}
        reply = {"jsonrpc": "2.0", "id": message.get("id"), "result": result}
        return JSONResponse(reply, headers={"mcp-session-id": sessions[-1]})

    async with listening(Starlette(routes=[Route("/", answer, methods=["POST", "DELETE"])])) as port:
        url = f"http://127.0.0.1:{port}/"
        tokenless = table("bare", url=url), table("unset", url=url, token_env="UNSET")
        configure(paired, table("far", url=url, token_env="FAR"), *tokenless)
        await paired.start(FAR="plain-words")
        assert "HTTP 401. Check `token_env`" in (await mind.run(use("bare.t"))).remark
        assert "needs a token in UNSET" in (await mind.run(use("unset.t"))).remark
        assert (await mind.run(use("far.t", n=1))).output == f"Bearer {MASK}"
        sessions.clear()
        assert (await mind.run(use("far.t", n=2))).status == "succeeded"
        assert calls == [{"n": 1}, {"n": 2}] and url not in paired.said()
        await mind.dispatch("r", use("far.t", hold=True))
        await until(lambda: len(calls) == 3)
        configure(paired)
        assert (await mind.outcome("r")).status == "lost"
        released.set()


@pytest.mark.slow
def test_a_hand_without_servers_imports_no_client():
    check = (
        "import sys, halfpi_hand.daemon; print({'mcp', 'httpx', 'yaml', 'halfpi_hand.mcp.stdio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


async def test_sigterm_lets_a_call_under_way_end(mind, paired):
    configure(paired, unruly(paired, access="read"))
    await paired.start()
    await mind.dispatch("r", use("u.hang", "read"))
    await until(lambda: "hang" in tally(paired))
    paired.process.send_signal(signal.SIGTERM)
    (paired.work / "go").touch()
    assert await paired.process.wait() == 0
    await paired.start()
    assert (await mind.run(use("u.hang", "read"), "r")).status == "succeeded"
    assert tally(paired).count("hang") == 1
