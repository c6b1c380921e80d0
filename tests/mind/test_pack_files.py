"""Downloading what a pack's run made."""

import base64
import hashlib

import pytest

from gateway_core.wire import PackFilePiece
from halfpi_face import CopyFailed, Download, Refused
from halfpi_face._copy.saving import below, save
from tests.support.model_server import call, say
from tests.support.pack_folders import install, shell_tool
from tests.support.pack_runs import completed

pytestmark = pytest.mark.slow

MAKE = """cd "$HALFPI_OUTPUT"; mkdir -p 'sub dir'; head -c 7000000 /dev/urandom > big.bin; : > empty
printf 好 > 'sub dir/报告.md'; echo x > "$(printf 'odd\\377\\n.txt')"; mkfifo pipe
echo kept > "$HALFPI_STATE/private"; ln -s "$HALFPI_STATE/private" link; ln -s "$HALFPI_STATE" folder"""
NAMES = ["output/big.bin", "output/empty", "output/odd\\xff\\x0a.txt", "output/sub dir/报告.md", "workspace/report.md"]


@pytest.fixture(scope="module")
def run(module_world):
    (module_world.hand.work / "untouched").write_text("mine")
    steps = call("make"), call("write_file", path="report.md", content="# Report"), say("Done.")
    install(
        module_world, "maker", *steps, requires=["file.write"], top='mode = "auto"', tables=shell_tool("make", MAKE)
    )
    return completed(module_world, "maker")


def output(world, run):
    return next(world.hand.folder.glob(f"packs/*/outputs/{run.id}"))


def test_all_of_a_runs_files_are_listed_and_saved(shared, run):
    assert [file["name"] for file in shared.face.json("pack", "files", "maker")["files"]] == NAMES
    saved = shared.face.json("pack", "download", run.id)
    folder, big = shared.user_home / run.id, (output(shared, run) / "big.bin").read_bytes()
    assert [(folder / name).read_bytes() for name in NAMES] == [big, b"", b"x\n", "好".encode(), b"# Report"]
    assert saved[0]["sha256"] == hashlib.sha256(big).hexdigest()


def test_a_file_replaces_another_only_when_told_to(shared, run):
    (mine := shared.user_home / "report.md").write_text("mine")
    assert "--force" in shared.face.cli("pack", "download", "maker", "workspace/report.md", ok=False).stderr
    assert mine.read_text() == "mine"
    shared.face.cli("pack", "download", "maker", "workspace/report.md", "--force")
    assert mine.read_text() == "# Report"


@pytest.mark.parametrize(
    "name",
    [
        *("output/link", "output/folder/private", "output/../../state/private", "output/pipe", "output/sub dir"),
        *("output/", "output/missing", "workspace/untouched", "workspace/./report.md", "untouched"),
    ],
)
def test_nothing_but_the_runs_own_files_is_given(shared, run, name):
    with pytest.raises(Refused) as refusal:
        shared.call("open_pack_file", run.id, name)
    assert refusal.value.code in ("forbidden", "not_found", "conflict")


def test_only_an_operator_downloads(shared, run):
    watcher = shared.add_face("watcher", "observer")
    assert len(watcher.call("pack_files", run.id).files) == len(NAMES)
    with pytest.raises(Refused, match="only an operator"):
        watcher.call("open_pack_file", run.id, "output/empty")


def test_a_file_that_has_changed_is_not_passed_off_as_the_runs(shared, run):
    (shared.hand.work / "report.md").write_text("# Another")
    with pytest.raises(Refused, match="has changed since that run"):
        shared.call("open_pack_file", run.id, "workspace/report.md")
    download = shared.call("open_pack_file", run.id, "output/big.bin")
    with (output(shared, run) / "big.bin").open("ab") as file:
        file.write(b"more")
    with pytest.raises(Refused, match="changed while it was read"):
        shared.wait_for(save(download, shared.root / "half" / "big.bin", replace=False))
    assert not list((shared.root / "half").iterdir())


def test_an_offline_hand_is_named(shared, run):
    shared.hand.kill()
    listed = shared.face.cli("pack", "files", run.id)
    assert "workspace/report.md" in listed.stdout and "study" in listed.stderr
    assert "study, which is offline" in shared.face.cli("pack", "download", run.id, "output/empty", ok=False).stderr
    shared.hand.start()


async def test_the_last_piece_is_withheld_if_the_hash_is_wrong():
    def piece(data):
        return PackFilePiece(size=4, stamp="1", sha256=hashlib.sha256(b"abcd").hexdigest(), data=base64.b64encode(data))

    async def read(**_):
        return piece(b"cX")

    pieces = aiter(Download(piece(b"ab"), read))
    assert await anext(pieces) == b"ab"
    with pytest.raises(CopyFailed, match="hash"):
        await anext(pieces)


@pytest.mark.parametrize("name", ["output/../x", "/etc/x", "output//x", "..", ""])
def test_a_name_from_a_hand_cannot_leave_the_folder(tmp_path, name):
    with pytest.raises(CopyFailed):
        below(tmp_path, name)


def test_two_files_of_one_name_are_both_saved(shared):
    make = shell_tool("make", 'cd "$HALFPI_OUTPUT"; for d in a b; do mkdir $d; printf $d > $d/clip; done')
    install(shared, "twins", call("make"), say("Done."), tables=make)
    names = ["output/a/clip", "output/b/clip"]
    shared.face.cli("pack", "download", completed(shared, "twins").id, *names, "--force", "--to", "twins")
    assert [(shared.user_home / "twins" / name).read_text() for name in names] == ["a", "b"]
