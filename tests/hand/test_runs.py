"""A real Hand, answering a Mind that repeats, reorders and withdraws what it says."""

import asyncio
import json

import psutil
import pytest

from gateway_core.wire import Call, Output, Report, Started
from halfpi_core.tools import MASK
from halfpi_hand import limits
from tests.gateway.stage import until
from tests.support.fake_mind import call, sh

TALLY = sh("echo x >> tally; echo done")
WAIT = "until [ -e go ]; do sleep 0.01; done"


async def test_a_repeat_is_answered_from_the_journal_and_another_call_is_refused(mind, hand):
    first = await mind.run(TALLY, "r1")
    assert (first.status, first.exit_code, first.output) == ("succeeded", 0, "done\n")
    assert await mind.run(TALLY, "r1") == first
    assert (await mind.run(sh("echo y >> tally"), "r1")).status == "rejected"
    assert await mind.run(TALLY, "r1", started=True) == first

    slow = sh(f"echo x >> tally; {WAIT}")
    for _ in range(5):
        await mind.dispatch("r2", slow)
    assert (await mind.run(TALLY, "r2")).status == "rejected"
    (hand.work / "go").touch()
    assert (await mind.outcome("r2")).status == "succeeded"
    assert hand.text("tally") == "x\nx\n"


async def test_what_is_halted_first_or_meant_for_another_record_never_runs(mind, hand):
    await mind.halt("early")
    assert (await mind.outcome("early")).status == "cancelled"
    assert (await mind.run(TALLY, "early")).status == "cancelled"
    assert (await mind.run(TALLY, "foreign", journal="j_other")).status == "lost"
    assert (await mind.run(TALLY, "foreign")).status == "lost"
    assert (await mind.run(TALLY, "rolled_back", started=True)).status == "lost"
    await mind.halt("h1", journal="j_other")
    await mind.halt("h2", started=True)
    assert [(await mind.outcome(run)).status for run in ("h1", "h2")] == ["lost", "lost"]
    assert hand.text("tally") is None


async def test_a_halt_at_any_moment_ends_the_command(mind, hand):
    for number in range(20):
        await mind.dispatch(f"r{number}", sh("sleep 300"))
        for _ in range(number % 5):
            await mind.fetch_log("passing_time")
        await mind.halt(f"r{number}")
    assert {(await mind.outcome(f"r{number}")).status for number in range(20)} == {"cancelled"}
    assert "sleep" not in [child.name() for child in psutil.Process(hand.process.pid).children(recursive=True)]


async def test_a_halt_drops_a_slow_search(mind, hand):
    (hand.work / "a").write_text("a" * 200 + "b\n")
    await mind.dispatch("slow", call("grep", pattern=r"^(a+)+\1(?=c)"))
    await until(lambda: psutil.Process(hand.process.pid).children())
    await mind.halt("slow")
    assert (await mind.outcome("slow")).status == "cancelled"


async def test_each_way_of_ending_is_told_with_only_the_extra_facts(mind, hand):
    failed, killed, late, littered = await asyncio.gather(
        mind.run(sh("echo 坏 >&2; exit 3")),
        mind.run(sh("kill -KILL $$")),
        mind.run(sh("sleep 300", timeout=0.1)),
        mind.run(sh("sleep 300 &")),
    )
    assert (failed.status, failed.exit_code, failed.output, failed.remark) == ("failed", 3, "坏\n", "")
    assert (killed.status, killed.exit_code) == ("failed", 137)
    assert (late.status, late.exit_code) == ("timed_out", None)
    assert littered.status == "succeeded" and "1 process" in littered.remark and "`background`" in littered.remark
    assert (await mind.run(sh("-x"))).exit_code == 127
    assert (await mind.run(sh(": " + "x" * (128 * 1024 - 3)))).status == "succeeded"


async def test_each_new_link_hears_what_runs_and_what_is_unacknowledged(mind, hand):
    await mind.run(TALLY, "acked")
    await mind.dispatch("running", sh(WAIT))
    await mind.dispatch("unacked", TALLY)
    await mind.take(Started, run="running")
    first = await mind.outcome("unacked", ack=False)
    await mind.next_link(mind.link.close())
    await mind.take(Started, run="running")
    assert await mind.outcome("unacked") == first
    assert mind.all(Report) == []
    (hand.work / "go").touch()
    assert (await mind.outcome("running")).status == "succeeded"


async def test_output_is_live_and_can_be_paged_in_whole_characters(mind, hand):
    await mind.dispatch("r1", sh(rf"printf 'wait \344\270'; {WAIT}; printf '\255'; yes 中文 | head -n 20000"))
    assert await mind.take(Output) == Output(run="r1", offset=0, text="wait ")
    page = (await mind.fetch_log("r1", offset=5)).page
    assert (page.text, page.next, page.ended) == ("", 5, False)
    waiting = asyncio.create_task(mind.fetch_log("r1", offset=5, wait_s=60))
    await mind.fetch_log("r1")
    (hand.work / "go").touch()
    assert (await waiting).page.text.startswith("中")
    await mind.outcome("r1")
    assert not any("\ufffd" in output.text for output in mind.all(Output))

    text, offset = "", 0
    while (page := (await mind.fetch_log("r1", offset=offset, wait_s=60)).page).text:
        assert len(page.text.encode()) <= limits.PAGE_BYTES and page.ended
        text, offset = text + page.text, page.next
    assert text == "wait 中" + "中文\n" * 20000
    assert (await mind.fetch_log("r1", offset=-5)).page.text == "文\n"
    assert (await mind.fetch_log("r1", offset=-(10**30))).page.offset == 0
    assert (await mind.fetch_log("r1", offset=10**30)).page.next == offset
    assert "no log" in (await mind.fetch_log("unknown")).error


@pytest.mark.slow
@pytest.mark.real_start
async def test_a_flood_leaves_memory_flat_and_other_runs_unharmed(mind, hand):
    daemon = psutil.Process(hand.process.pid)
    await mind.run(TALLY)
    before = daemon.memory_info().rss
    await mind.dispatch("flood", sh("echo first; yes 0123456789"))
    await until(lambda: any(output.offset > 30_000_000 for output in mind.all(Output)))
    assert (await mind.run(TALLY)).output == "done\n"
    await mind.halt("flood")
    outcome = await mind.outcome("flood")
    assert outcome.output.startswith("first\n") and len(outcome.output) < 60_000 and "cut" in outcome.remark
    assert daemon.memory_info().rss - before < 8 * 2**20


@pytest.mark.slow
async def test_commands_past_the_limit_are_refused_while_reads_go_on(mind, hand):
    runs = [f"r{number}" for number in range(limits.CONCURRENT_COMMANDS)]
    for run in runs:
        await mind.dispatch(run, sh("exec sleep 300"))
    await until(lambda: len({started.run for started in mind.all(Started)}) == len(runs))
    refused = await mind.run(TALLY)
    assert refused.status == "rejected" and f"limit of {len(runs)}" in refused.remark
    assert (await mind.run(call("list_files"))).status == "succeeded"
    await mind.halt("r0")
    await mind.outcome("r0")
    assert (await mind.run(TALLY)).status == "succeeded"


async def test_secrets_are_masked_in_output_files_remarks_and_the_log(mind, paired):
    secret, own = "s3cr3t-Value-91", json.loads((paired.folder / "pairing.json").read_text())["seed"]
    paired.allow(mask_env=["PIN"], pass_env=["PIN"])
    (paired.work / "notes").write_text(f"{secret} {own}\n")
    await paired.start(DEPLOY_TOKEN=secret, PIN="4711")
    assert (await mind.run(sh("cat notes; echo $PIN ${DEPLOY_TOKEN-unset}"))).output == f"{MASK} {MASK}\n{MASK} unset\n"
    assert (await mind.run(call("read_file", path="notes"))).output == f"{MASK} {MASK}\n"
    assert MASK in (await mind.run(call("read_file", path=secret))).remark
    assert (await mind.run(call("write_file", path="notes", content=MASK))).status == "rejected"
    assert not any(secret.encode() in path.read_bytes() for path in paired.folder.rglob("*") if path.is_file())


async def test_the_policy_is_read_before_each_call_and_survives_a_mistake(mind, hand):
    (hand.work / ".env").write_text("private")
    hand.allow(deny_tools=["exec_command"], deny_paths=[".env"])
    line = hand.policy.read_text().splitlines().index('deny_tools = ["exec_command"]') + 1
    assert f"line {line} of {hand.policy}" in (await mind.run(TALLY)).remark
    assert (await mind.run(call("read_file", path=".env"))).status == "rejected"
    hand.allow(deny_tools=["exec_comand"])
    assert (await mind.run(TALLY)).status == "rejected"
    assert "exec_comand" in hand.said()
    hand.allow()
    assert (await mind.run(Call(**dict(TALLY), only_on="tuesday"))).status == "rejected"
    assert (await mind.run(TALLY)).status == "succeeded"
    assert hand.text("tally") == "x\n"


async def test_keys_are_out_of_reach_even_inside_a_workspace(mind, paired):
    (paired.root / "user/.ssh").mkdir()
    (paired.root / "user/.ssh/id_ed25519").write_text("private")
    paired.policy.write_text(f'workspaces = [{{ name = "all", path = "{paired.root}" }}]')
    await paired.start()
    for attempt in (
        call("read_file", path="user/.ssh/id_ed25519"),
        call("read_file", path="halfpi/hand/pairing.json"),
        call("write_file", path="halfpi/hand/hand.toml", content=""),
    ):
        assert (await mind.run(attempt)).status == "rejected"
