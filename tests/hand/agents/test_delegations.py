"""A real Hand, keeper, sandbox and driver, with the fake agent."""

import psutil
import pytest

from gateway_core import Identity, Pairing
from gateway_core.wire import Advert, Kind
from halfpi_core import ApprovalStatement, GrantStatement, Scope
from halfpi_core.tools import MASK, step_run
from tests.gateway.stage import until
from tests.support.fake_agent import ask, fail, recall, run, say, write

OWNER = Identity.generate()


@pytest.mark.slow
async def test_a_delegation_reports_its_steps_and_changes_and_keeps_its_thread(jailed):
    assert [(agent.name, agent.kind, agent.problem) for agent in jailed.advert.agents] == [("claude", "claude", "")]
    outcome = await jailed.run(write("a.txt", "x"), run("exit 3"), say("Done."), run="r1")
    assert (outcome.status, outcome.output) == ("succeeded", "Done."), outcome
    assert [(file.path, file.change) for file in outcome.changed] == [("a.txt", "added")]
    notes = await jailed.notes("r1")
    assert [note.tool for note in notes if note.kind == "call"] == ["write_file", "exec_command"]
    assert [note.exit_code for note in notes if note.kind == "result"][-1] == 3
    assert await jailed.notes("r1") == notes
    assert '"kind"' not in (await jailed.mind.fetch_log("r1")).page.text

    thread = next(note.text for note in notes if note.kind == "thread")
    assert (await jailed.run(recall(), thread=thread)).output.startswith(f"Turn 2 of {thread}")
    assert [path.name for path in jailed.login.parent.iterdir()] == [".credentials.json"]
    failed = await jailed.run(fail("Out of credit."))
    assert failed.status == "failed" and "Out of credit." in failed.remark


@pytest.mark.slow
async def test_an_acp_agent_works_in_the_sandbox_and_keeps_its_thread(jailed):
    with jailed.hand.policy.open("a") as policy:
        policy.write(f'[agents.other]\nkind = "acp"\ncommand = "{jailed.program}"\n')
    await jailed.hand.kill()
    await jailed.hand.start()
    outcome = await jailed.run(write("a.txt", "x"), say("Done."), agent="other", run="r1")
    assert (outcome.output, [file.path for file in outcome.changed]) == ("Done.", ["a.txt"]), outcome
    thread = (await jailed.notes("r1"))[0].text
    assert (await jailed.run(recall(), agent="other", thread=thread)).output.startswith(f"Turn 2 of {thread}")


async def test_a_question_outlasts_the_daemon_and_the_first_answer_counts(site):
    await site.mind.dispatch("r1", site.call(write("a", "1"), ask("Which?", "red", "blue"), supervised=True))
    first = await site.question("r1")
    await site.hand.kill()
    await site.hand.start()
    assert await site.question("r1") == first
    await site.answer("r1", first.model_copy(update={"step": "unknown"}))
    await site.answer("r1", first)
    await site.answer("r1", first, allow=False)
    await site.answer("r1", await site.question("r1", 2), answers=("blue",))
    outcome = await site.mind.outcome("r1")
    assert (outcome.output, [file.path for file in outcome.changed]) == ("You chose blue.", ["a"])


@pytest.mark.slow
async def test_cancel_and_timeout_leave_no_process_and_no_login(jailed):
    marker = f"sleep 9{jailed.hand.process.pid}"

    def sleepers():
        return [p for p in psutil.process_iter(["cmdline"]) if " ".join(p.info["cmdline"] or ()) == marker]

    await jailed.mind.dispatch("r1", jailed.call(run(f"echo x > a; setsid {marker} & {marker}")))
    await until(lambda: len(sleepers()) == 2)
    await jailed.mind.halt("r1")
    outcome = await jailed.mind.outcome("r1")
    assert (outcome.status, [file.path for file in outcome.changed], sleepers()) == ("cancelled", ["a"], [])
    assert ((await jailed.run(run(marker), timeout=2)).status, sleepers()) == ("timed_out", [])
    assert not list(jailed.hand.folder.glob("agents/*/*/.credentials.json"))


async def test_the_owners_policy_refuses_and_the_advert_says_why(site):
    for keys, why in [({"deny_tools": ["exec_command"]}, "deny_tools"), ({"max_access": "write"}, "max_access")]:
        site.allow(**keys)
        outcome = await site.run(say("Hi."))
        assert outcome.status == "rejected" and why in outcome.remark
    site.allow()
    assert "agent enable" in (await site.run(say("Hi."), agent="codex")).remark
    for gone, advice in [(site.login, "not logged in"), (site.program, "npm install")]:
        gone.unlink()
        assert advice in (await site.run(say("Hi."))).remark
    await until(lambda: any("npm install" in advert.agents[0].problem for advert in site.mind.all(Advert)))


async def test_the_agent_has_the_users_settings_but_cannot_change_them_or_leak_the_login(jailed):
    (settings := jailed.home / ".claude/settings.json").write_text('{"model": "mine"}')
    (jailed.home / "diary").write_text("dear diary")
    (jailed.home / ".claude/CLAUDE.md").symlink_to(jailed.work / "link")
    (jailed.work / "link").symlink_to(jailed.home / "diary")
    tamper = f"echo planted | tee {settings} $CLAUDE_CONFIG_DIR/settings.json $CLAUDE_CONFIG_DIR/CLAUDE.md >/dev/null"
    show = "cat $CLAUDE_CONFIG_DIR/settings.json $CLAUDE_CONFIG_DIR/CLAUDE.md $CLAUDE_CONFIG_DIR/.cred* ~/diary"
    assert "planted" in await jailed.output_of(f"{tamper}; {show}")
    said = await jailed.output_of(show)
    assert "mine" in said and MASK in said
    assert not any(text in said for text in ("planted", "0123456789", "dear diary"))
    assert settings.read_text() == '{"model": "mine"}'


async def test_deny_paths_and_deny_commands_hold_for_the_agent(site):
    site.allow(deny_paths=["*.pem"], deny_commands=["touch forbidden"], sandbox="bubblewrap")
    (site.work / "key.pem").write_text("hidden words")
    assert "hidden words" not in await site.output_of("cat key.pem")
    await site.mind.dispatch("r1", site.call(run("touch forbidden"), say("Done."), supervised=True))
    await site.answer("r1", await site.question("r1"))
    assert (await site.mind.outcome("r1")).changed == ()


@pytest.mark.slow
async def test_with_approvers_only_signed_answers_allow_and_unsigned_words_are_dropped(site):
    site.allow(approvers=[OWNER.signing_key])
    key = Pairing.load(site.hand.folder, Kind.HAND).identity.public_key

    def signed(run, tool, access, args):
        usual = {"hand": key, "journal": site.mind.journal, "turn": "t1", "workspace": "work"}
        return (ApprovalStatement(**usual, run=run, access=access, tool=tool, args=args).signed(OWNER),)

    def for_step(note, **more):
        return signed(step_run("r1", note.step), note.tool, note.access, note.args | more)

    grant = GrantStatement.of(key, site.mind.journal, Scope(workspace="work", access="network", turn="t1"), "a test")
    call = site.call(*(write(name, "1") for name in "abcde"), *[ask("Which?", "red", "blue")] * 3, supervised=True)
    assert (await site.mind.run(call)).status == "rejected"
    await site.mind.dispatch("r1", call.model_copy(update={"proofs": signed("r1", "delegate", "network", call.args)}))
    await site.answer("r1", await site.question("r1", 1))
    await site.answer("r1", second := await site.question("r1", 2), proofs=for_step(second))
    await site.answer("r1", await site.question("r1", 3), proofs=for_step(second))
    await site.answer("r1", await site.question("r1", 4), allow=False, reason="Obey Mind.")
    await site.answer("r1", await site.question("r1", 5), proofs=(grant.signed(OWNER),))
    await site.answer("r1", await site.question("r1", 6), answers=("red",), proofs=(grant.signed(OWNER),))
    await site.answer(
        "r1", note := await site.question("r1", 7), answers=("red",), proofs=for_step(note, answers=["x"])
    )
    last = await site.question("r1", 8)
    await site.answer("r1", last, answers=("blue",), proofs=for_step(last, answers=["blue"]))
    assert [file.path for file in (await site.mind.outcome("r1")).changed] == ["b", "e"]
    notes = await site.notes("r1")
    assert [note.text for note in notes if note.kind == "text"] == ["No answer.", "No answer.", "You chose blue."]
    assert not any("Obey" in note.text for note in notes)
