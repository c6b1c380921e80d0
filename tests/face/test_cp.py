"""Copies on real processes. tests/core/test_transfer.py has the cases that need none."""

import hashlib
import os
import random
import signal

import pytest

from gateway_core import Pairing, connected
from gateway_core.wire import Kind, Pull, Supply
from halfpi_face import CopyFailed, Refused
from tests.support.model_server import call, say
from tests.support.trees import odd_tree, picture
from tests.support.world import finish, until

DATA = random.Random(1).randbytes(3_000_000)


@pytest.fixture(scope="module")
def two(module_world):
    module_world.add_hand("nas", policy='deny_paths = ["*.key"]')
    return module_world


@pytest.fixture
def here(two, request):
    """A fresh folder of one name on the Face and on both Hands."""
    name = hashlib.sha256(request.node.name.encode()).hexdigest()[:8]
    for top in (two.user_home, *(hand.work for hand in two.hands.values())):
        (top / name).mkdir()
    yield name
    assert not list(two.root.rglob(".halfpi-*"))


def test_a_tree_goes_up_across_and_down_unchanged(two, here):
    source = odd_tree(two.user_home / here / "a:tree")
    os.mkfifo(source / "pipe")
    done = two.face.cli("cp", f"{here}/a:tree", f"study:{here}")
    assert "a:tree/pipe is a named pipe" in done.stderr
    (source / "pipe").unlink()
    two.call("copy", f"study:{here}/a:tree", f"nas:{here}/moved")
    copied = two.face.json("cp", f"nas:{here}/moved", here)
    assert picture(two.user_home / here / "moved") == picture(source)
    assert (copied["links"], copied["skipped"]) == (3, [])


def test_an_upload_is_on_the_card_and_can_be_undone(two, here):
    work, local = two.hand.work / here, two.user_home / here
    (work / "old").write_text("before\n")
    (local / "old").write_text("after\n")
    (local / "sub").mkdir()
    (local / "sub" / "new").write_text("new\n")
    (local / "link").symlink_to("sub")
    before = picture(work)
    copied = two.call("copy", f"{local}/.", f"study:{here}")
    changed = {file.path.partition("/")[2]: file.change for file in two.call("card", copied.turn).changed_files}
    assert changed == {"old": "modified", "sub/new": "added", "link": "added"}
    assert two.result(two.call("undo", copied.turn)).status == "succeeded"
    assert picture(work) == before


@pytest.mark.slow
def test_the_rules_of_each_hand_hold_for_every_entry(two, here):
    nas, local = two.hands["nas"].work / here, two.user_home / here
    (local / ".git" / "hooks").mkdir(parents=True)
    for name in ("a.key", "plain", ".git/hooks/pre-commit"):
        (local / name).write_text("x")
    assert len(two.call("copy", f"{local}/.", f"nas:{here}").skipped) == 2
    assert list(picture(nas)) == ["plain"]
    (nas / "secret.key").write_text("x")
    (nas / "out").symlink_to(local)
    two.call("copy", f"nas:{here}", local / "back")
    assert sorted(picture(local / "back")) == ["out", "plain"]
    for source, destination, cause in [
        (f"nas:{here}/secret.key", local, "deny_paths"),
        (f"nas:{here}/secret.key", f"study:{here}", "On nas: .*deny_paths"),
        (f"nas:{here}/out/plain", local / "x", "outside the workspace"),
        (local / "a.key", f"nas:{here}", "deny_paths"),
        (local / "plain", "nas:../x", "outside the workspace"),
        (f"nas:{here}/plain", "study:../x", "outside the workspace"),
        (f"nas:{here}/none", local, "No such file"),
        (local / "plain", "nas:no/such/folder", "does not exist"),
    ]:
        with pytest.raises(CopyFailed, match=cause):
            two.call("copy", source, destination)
    until(lambda: not two.call("runs"), "the other sides to end")


@pytest.mark.slow
def test_the_models_copy_asks_once_and_reads_nothing_before(two, here):
    (two.hand.work / here / "f").write_bytes(DATA)
    copy = call("copy", from_hand="study", from_path=f"{here}/f", to_hand="nas", to_path=here)
    refused = two.ask(copy, say("no"), mode="strict", hand="study")
    assert [(run.status, run.refused_by) for run in refused.runs] == [("rejected", "mind")]
    denied = two.begin(copy, say("no"), mode="normal", hand="study")
    two.call("deny", two.approval(denied).id)
    assert [run.status for run in two.result(denied).runs] == ["rejected", "cancelled"]
    turn = two.begin(copy, say("done"), mode="normal", hand="study")
    approval = two.approval(turn)
    assert approval.hand == "nas"
    two.call("approve", approval.id)
    runs = [(run.hand, run.access, run.status) for run in two.result(turn).runs]
    assert runs == [("nas", "write", "succeeded"), ("study", "read", "succeeded")]
    assert (two.hands["nas"].work / here / "f").read_bytes() == DATA


def test_only_an_operator_copies(two):
    with pytest.raises(Refused, match="role agent"):
        two.add_face("bot", "agent").call("copy", "study:.", "nas:.")


@pytest.mark.slow
def test_a_signature_is_given_and_only_the_copys_own_face_moves_its_bytes(two, here):
    vault = two.add_hand("vault", policy=f'approvers = ["{two.face.json("whoami")["signing_key"]}"]')
    (file := two.user_home / here / "f").write_bytes(DATA)
    assert two.call("copy", file, "vault:").sha256 == hashlib.sha256(DATA).hexdigest()
    two.call("copy", file, f"study:{here}")
    two.call("copy", f"study:{here}/f", "vault:g")
    assert (vault.work / "f").read_bytes() == (vault.work / "g").read_bytes() == DATA

    untrusted = two.add_face("phone").spawn("face", "cp", file, "vault:h")
    approval = two.approval()

    async def meddle():
        async with connected(Pairing.load(two.face.home / "face", Kind.FACE)) as (link, _):
            await link.send(Supply(run=approval.run))
            await link.send(Pull(query=1, run=approval.run, part="head", size=100))
            return await link.receive()

    assert two.wait_for(meddle()).state == "failed"
    two.call("approve", approval.id)
    finish(untrusted)
    assert (vault.work / "h").read_bytes() == DATA


def staged_bytes(folder):
    return sum(path.stat().st_size for path in folder.glob(".halfpi-*/*"))


@pytest.mark.slow
def test_a_copy_goes_on_after_restarts_and_a_cancelled_one_leaves_nothing(world):
    world.start(relay=True, hand_env={"HALFPI_CRASH_AT": "copy.written:12"})
    hand, source = world.hand, odd_tree(world.user_home / "tree")
    (source / "big").write_bytes(DATA)
    copying = world.face.spawn("face", "cp", "tree", "study:")
    hand.wait()
    assert staged_bytes(hand.work) and not (hand.work / "tree").exists()
    world.mind.restart()
    hand.start({"HALFPI_CRASH_AT": "copy.placed:4"}, wait=False)
    hand.wait()
    hand.start()
    turn = finish(copying).stdout.split()[-1].rstrip(".")
    assert picture(hand.work / "tree") == picture(source)
    assert world.result(world.call("undo", turn)).status == "succeeded"
    assert not list(hand.work.iterdir())

    (hand.work / "big").write_bytes(DATA)
    hand.relay.delay(0.1)
    downloading = world.face.spawn("face", "cp", "study:big", world.user_home / "down")
    until(lambda: staged_bytes(world.user_home))
    downloading.kill()
    downloading.wait()
    hand.relay.cut()
    (unfinished,) = world.call("runs")
    assert world.call("copy", "study:big", world.user_home / "down").turn == unfinished.turn
    assert (world.user_home / "down").read_bytes() == DATA

    uploading = world.face.spawn("face", "cp", "down", "study:never")
    until(lambda: staged_bytes(hand.work))
    uploading.send_signal(signal.SIGINT)
    assert finish(uploading, ok=False).returncode == 130
    until(lambda: [path.name for path in hand.work.iterdir()] == ["big"])
    hand.kill()
    until(lambda: not hand.online())
    assert "study is offline" in world.face.cli("cp", "down", "study:", ok=False).stderr


@pytest.mark.slow
def test_several_sources_go_into_a_folder_that_exists(two, here):
    local, there = two.user_home / here, two.hand.work / here
    (local / "folder").mkdir()
    (local / "file").write_text("mine")
    (two.hands["nas"].work / here / "other").write_text("theirs")
    sources = f"{here}/folder", f"{here}/file", f"nas:{here}/other"
    assert "absent is not a folder" in two.face.cli("cp", *sources, f"study:{here}/absent", ok=False).stderr
    copies = two.face.json("cp", *sources, f"study:{here}", "--request-id", here)
    assert [copied["path"] for copied in copies] == [f"{here}/{name}" for name in ("folder", "file", "other")]
    assert sorted(path.name for path in there.iterdir()) == ["file", "folder", "other"]
