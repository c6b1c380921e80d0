"""A pack's tools on a real Hand, under each sandbox."""

import json
import subprocess
import sys

import pytest

from gateway_core.wire import FetchBundle, HeldPacks, ReleasedPacks, Started
from halfpi_core.tools import MASK
from halfpi_hand.sandbox.backends import Backend, choose
from tests.gateway.stage import until
from tests.support.fake_mind import HandProcess, call
from tests.support.pack_hand import Served, python_tool
from tests.support.pack_runs import holding

TOOLS = (
    python_tool("look")
    + python_tool("change", 'access = "write"')
    + python_tool("blind", "secrets = []")
    + python_tool("hasty", "timeout = 1")
    + python_tool("post", "approval = true")
    + '[[hand.tools]]\nname = "module"\ncommand = ["{python}", "-m", "sibling"]\n'
    + '[[hand.tools]]\nname = "words"\ncommand = ["echo", "$HOME; *"]\n'
    + '[[hand.tools]]\nname = "absent"\ncommand = ["no-such-program"]\n'
)
SHELL = 'permissions = {requires = ["shell.exec"]}\n'
SECRET = 'hunter2/"plain" word'
SECRETS = 'secrets = [{name = "API_WORD", optional = true}, {name = "OWNED", optional = true}]\n'
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1"
WAIT = "import time\nwhile not Path('go').exists(): time.sleep(0.02)\n"


def served(hand, name="kit", top=SHELL + SECRETS):
    return Served(hand, name, TOOLS, top, sibling="WHO = 'the pack'\nif __name__ == '__main__': print(WHO)")


async def sandboxed(hand, kind="auto", **keys):
    if not isinstance(found := choose(kind), Backend):
        pytest.skip(found)
    hand.allow(**{"sandbox": kind, "max_access": "network"} | keys)
    await hand.start()
    return served(hand)


@pytest.mark.parametrize("kind", ["bubblewrap", "landlock"])
async def test_a_tool_has_its_own_folders_and_imports_and_nothing_of_another_packs(paired, kind):
    kit, other = await sandboxed(paired, kind), served(paired, "other")
    await other.json("look", "(state / 'a').write_text('x'); (scratch / 'a').write_text('x'); print(1)")
    theirs = [other.folder.state, other.folder.scratch / "prun_other", other.folder.bundles / other.bundle.digest]
    (paired.work / "sibling.py").write_text("print('the workspace')")
    found = await kit.json(
        "look",
        f"""
        import halfpi_core.packkit, pydantic, sibling
        def can(act):
            try: act()
            except OSError: return False
            return True
        print(json.dumps({{
            "writes": [can((folder / "new").touch) for folder in (state, scratch, output, pack, Path.cwd())],
            "sees": [can(lambda: os.listdir(path)) for path in {list(map(str, theirs))}],
            "reads": [can(Path(path).read_bytes) for path in {[str(theirs[0] / "a"), str(paired.policy)]}],
            "replaces": can(lambda: scratch.rename(state / "moved")),
            "sibling": sibling.WHO, "cwd": os.getcwd(), "inputs": given["inputs"]["topic"].count("é"),
            "state": str(state),
        }}))
        """,
        context={"given": {"inputs": {"topic": "é" * 100_000}}},
    )
    assert found == {
        "writes": [True, True, True, False, False],
        "sees": [False] * 3,
        "reads": [False] * 2,
        "replaces": False,
        "sibling": "the pack",
        "cwd": str(paired.work),
        "inputs": 100_000,
        "state": str(kit.folder.state),
    }
    assert (await kit.run("module")).output == "the pack\n"
    later = "print(json.dumps([os.listdir(state), os.listdir(scratch), os.listdir(output.parent / 'prun_2')]))"
    assert await kit.json("look", later, context={"run": "prun_2"}) == [["new"], [], []]
    assert (await kit.send(kit.shell('ls "$HALFPI_SCRATCH"'))).output == "new\n"
    refused = await kit.run("look", "Path('a').touch()")
    assert 'its manifest must give the tool access = "write"' in refused.remark
    assert kit.fetches == 1
    assert not any((paired.folder / "checkpoints").glob("*"))
    await kit.run("change", "pass")
    assert any((paired.folder / "checkpoints").glob("*"))


async def test_a_tool_outlives_its_daemon_and_its_changes_and_result_are_reported_masked_and_undone(paired, mind):
    kit = await sandboxed(paired)
    code = WAIT + "word = os.environ['API_WORD']; Path('made').write_text(word + '\\n'); answer(text=word, data=[word])"
    await mind.dispatch("r1", kit.call("change", code, context={"secrets": (kit.sealed("API_WORD", SECRET),)}))
    await mind.take(FetchBundle)
    await paired.kill()  # while it waits for the bundle
    await paired.start()
    await mind.dispatch("r1", kit.call("change", code, context={"secrets": (kit.sealed("API_WORD", SECRET),)}))
    await kit.supply("r1")
    await mind.take(Started, run="r1")
    await paired.kill()
    await paired.start()
    (paired.work / "go").touch()
    outcome = await mind.outcome("r1")
    assert (outcome.status, outcome.output, outcome.pack.data) == ("succeeded", MASK, [MASK])
    assert f"+{MASK}" in next(change.diff for change in outcome.changed if change.path == "made")
    assert MASK in (await mind.run(call("read_file", path="made"))).output
    undo = kit.other(tool="undo", args={"runs": ["r1"]}, access="write", pack=None)
    assert (await mind.run(undo)).status == "succeeded"
    assert paired.text("made") is None


async def test_a_secret_reaches_only_its_own_pack_and_tools_and_is_kept_nowhere(paired):
    paired.env["OWNED"] = "ownerword"
    kit = await sandboxed(paired, pass_env=["OWNED"])
    given = {"secrets": (kit.sealed("API_WORD", SECRET),)}
    leak = """
        from urllib.parse import quote
        word = os.environ["API_WORD"]
        print(word, json.dumps(word), quote(word), os.environ["OWNED"], len(word), file=sys.stderr)
        answer(data={word: [1, {"in": f"<{word}>"}]})
    """
    outcome = await kit.run("look", leak, context=given)
    assert outcome.output == f'{MASK} "{MASK}" {MASK} {MASK} {len(SECRET)}\n'
    assert outcome.pack.data == {MASK: [1, {"in": f"<{MASK}>"}]}
    broken = await kit.run("look", "answer(**{os.environ['API_WORD']: 1})", context=given)
    assert MASK in broken.remark
    assert (await kit.send(kit.shell('echo "$API_WORD"', context=given))).output == f"{MASK}\n"
    has = "print(json.dumps([name in os.environ for name in ('API_WORD', 'BASH_ENV')]))"
    foreign = {"secrets": (kit.sealed("API_WORD", "another's", pack="other"), kit.sealed("BASH_ENV", "/x/y"), "AAAA")}
    assert await kit.json("blind", has, context=given) == await kit.json("look", has, context=foreign) == [False] * 2
    assert holding("hunter2", paired.root) == []
    lacking = await served(paired, "needy", 'secrets = ["API_WORD"]').run("look", "print(1)")
    assert (lacking.status, lacking.output) == ("failed", "")
    assert "halfpi pack secret needy API_WORD" in lacking.remark


@pytest.mark.slow
async def test_the_result_file_shapes_the_outcome_and_a_bad_one_fails_it_with_the_cause(paired):
    kit = await sandboxed(paired)
    (paired.root / "private.png").write_bytes(PNG)
    done = await kit.run(
        "look",
        f"""
        print("noise"); (output / "a.png").write_bytes({PNG!r})
        (scratch / "b.png").symlink_to("{paired.root}/private.png")
        answer(text="All well.", data=0, done=True, notify=False, images=["a.png", str(scratch / "b.png")])
        """,
    )
    assert (done.status, done.output, len(done.images)) == ("succeeded", "All well.", 1)
    assert done.pack.model_dump() == {"data": 0, "done": True, "notify": False}
    assert "b.png is not shown" in done.remark
    failed = await kit.run("look", "answer(text='No.', done=True, failed=True)")
    assert (failed.status, failed.exit_code, failed.output, failed.pack.done) == ("failed", None, "No.", True)
    long = await kit.run("look", "answer(text='x\\n' * 500_000)")
    assert (len(long.output) < 60_000, long.remark) == (True, "Its text was cut.")
    for code, cause in {
        "answer(data=float('nan'))": "no NaN",
        "result.write_text('[1]')": "one JSON object",
        "answer(done='yes')": "done: ",
        "answer(data='x' * 2**20)": "over 1 MiB",
        "result.write_text('{\"data\":' + '[' * 99 + ']' * 99 + '}')": "nested over 64",
        f"result.symlink_to('{paired.policy}')": "symbolic link",
        "os.mkfifo(result)": "named pipe",
    }.items():
        outcome = await kit.run("look", code)
        assert (outcome.status, outcome.pack, cause in outcome.remark) == ("failed", None, True), outcome
    assert (await kit.run("words")).output == "$HOME; *\n"
    assert "no-such-program" in (await kit.run("absent")).output
    late = await kit.run("hasty", "answer(done=True)\n" + WAIT)
    assert (late.status, late.pack, "its pack gives it" in late.remark) == ("timed_out", None, True)
    assert not any(kit.folder.results.iterdir())


async def test_the_hand_goes_by_its_own_reading_of_the_manifest_and_by_its_owners_lists(paired):
    kit, mark = await sandboxed(paired), "(state / 'ran').touch()"
    plain = served(paired, "plain", top="")

    async def refuses(why, call, pack=kit, **options):
        outcome = await pack.send(call, **options)
        assert outcome.status == "rejected" and why in outcome.remark, outcome

    await refuses("not those of the pack", kit.call("look", mark), data=plain.bundle.to_bytes())
    await refuses("cannot read", kit.call("look", mark), data=b"junk")
    await refuses("not those of the pack", kit.call("look", mark, context={"name": "../plain"}))
    await refuses("other terms", kit.call("change", mark, said={"access": "read"}))
    await refuses("other terms", kit.call("post", mark, said={"approval": False}))
    await refuses("a person's approval", kit.call("post", mark))
    await refuses("no argument named", kit.call("look", said={"args": {"command": "true"}}))
    await refuses("Only a pack's run", kit.call("look", mark, pack=None))
    await refuses("no permission to run shell", plain.shell("true"), plain)
    for keys, line in (
        ({"deny_tools": ["exec_command"]}, "does not allow pack_tool"),
        ({"deny_packs": ["K*"]}, "does not allow the pack kit"),
        ({"allow_packs": ["plain", plain.bundle.digest]}, "does not allow the pack kit"),
        ({"max_access": "read"}, "allows at most `read`"),
    ):
        paired.allow(**{"sandbox": "auto"} | keys)
        await refuses(line, kit.call("change", mark))
    paired.allow(sandbox="auto", deny_packs=["kit"])
    await refuses("does not allow the pack kit", kit.other(tool="list_files", args={}, access="read"))
    assert not (paired.folder / "packs").exists()
    paired.allow(sandbox="auto", allow_packs=[kit.bundle.digest], max_access="write", host_commands=["env"])
    assert (await kit.run("post", mark, approved_by="laptop")).status == "succeeded"
    by_exception = await kit.send(kit.shell("env", "host", approved_by="laptop"))
    assert ("PATH=" in by_exception.output, "HALFPI_PACK" in by_exception.output) == (True, False)


async def test_what_mind_releases_is_deleted_once_no_call_uses_it(paired, mind):
    kit = await sandboxed(paired)
    await kit.run(
        "look", "(output / 'report').touch(); (scratch / 'a/b').mkdir(parents=True); (scratch / 'a').chmod(0)"
    )
    await mind.dispatch("slow", kit.call("look", WAIT, context={"run": "prun_2"}))
    await mind.take(HeldPacks, running=("prun_2", "prun_kit"))
    await mind.link.send(ReleasedPacks(running=("prun_2", "prun_kit")))
    await mind.take(HeldPacks, running=("prun_2",), outputs=("prun_kit",))
    (paired.work / "go").touch()
    assert (await mind.outcome("slow")).status == "succeeded"
    await mind.take(HeldPacks, packs=("pack_kit",), running=(), outputs=("prun_kit",))
    newer = served(paired, top="version = '2'")
    await newer.run("look", "print(1)", context={"run": "prun_3"})
    await paired.kill()
    await paired.start()
    await mind.take(HeldPacks, running=("prun_3",), outputs=("prun_kit",))
    await mind.link.send(ReleasedPacks(running=("prun_3",), outputs=("prun_kit",)))
    await mind.take(HeldPacks, packs=("pack_kit",), running=(), outputs=())
    assert [path.name for path in kit.folder.bundles.iterdir()] == [newer.bundle.digest]
    await mind.link.send(ReleasedPacks(packs=("pack_kit",)))
    await until(lambda: not kit.folder.path.exists())


@pytest.mark.slow
def test_a_hand_without_packs_imports_none_of_their_code():
    code = (
        "import sys, json, halfpi_hand.daemon; print(json.dumps([name for name in sys.modules if '.packs.' in name]))"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert json.loads(loaded) == ["halfpi_hand.packs.lazy"]


async def test_a_home_inside_the_workspace_shows_only_the_packs_own_folders(mind, tmp_path):
    hand = HandProcess(mind, tmp_path.resolve(), home=tmp_path.resolve() / "work/.halfpi-home")
    try:
        await hand.pair()
        kit = await sandboxed(hand, "bubblewrap")
        await served(hand, "other").json("look", "(state / 'a').touch(); print(1)")
        code = """
            (state / "b").touch()
            beside = ["packs/other.pack_other/state/a", "packs/kit.pack_kit/secrets", "hand.toml"]
            seen = [os.path.exists(state.parents[2] / path) for path in beside]
            print(json.dumps([*seen, os.access(state.parent, os.W_OK), os.access(pack, os.W_OK)]))
        """
        assert await kit.json("change", code) == [False] * 5
        assert (kit.folder.state / "b").exists()
    finally:
        await hand.close()
