"""Adding, following and removing documents, with real processes."""

import json
import os
import random

import pexpect
import pytest

from halfpi_face import Refused
from tests.support import meetings
from tests.support.documents import fill, pdf, with_part, word
from tests.support.model_server import call, say
from tests.support.store import stored
from tests.support.ui import opened
from tests.support.world import finish, until


@pytest.fixture
def project(shared, request):
    return new_project(shared, request.node.name[5:45])


def new_project(world, name):
    world.call("add_project", name, places=[{"hand": "study"}])
    return name


def outcomes(report):
    return {file.name: file.reason or file.status for file in report.files}


def cited(world, query, project):
    return [hit.passage.citation for hit in world.call("search", query, project=project).documents]


def texts(world, project):
    documents = world.call("documents", project=project)
    return {each.name: "".join(p.text for p in world.call("document", each.id).passages) for each in documents}


def large_docx(text):
    """Of more than one piece, from a Face and from a Hand."""
    return with_part(word(text), "docProps/thumbnail.jpeg", lambda _: random.Random(0).randbytes(3_500_000))


def test_a_folder_is_added_with_each_bad_file_named_and_its_passages_cited(shared, project, tmp_path):
    good = {
        "Plan.MD": "# Refunds\r\n\r\nWithin thirty days.",
        "a/合同 v2.PDF": pdf("x", "数据库迁移"),
        "t.docx": word("Hi"),
    }
    bad = {"empty.txt": "", "old.doc": "x", "locked.pdf": pdf("x", encrypt="pw"), "huge.txt": ""}
    unseen = {"~$t.docx": "x", ".git/a.md": "x", "node_modules/a.md": "x", "logo.png": "x"}
    folder = fill(tmp_path / "docs", good | bad | unseen | {os.fsdecode(b"odd\xff\n.txt"): "Odd"})
    os.truncate(folder / "huge.txt", 13 << 20)
    os.mkfifo(folder / "pipe.md")
    (folder / "loop").symlink_to("loop")
    done = shared.face.cli("docs", "add", folder, folder / "loop", tmp_path / "gone.md", "--project", project)
    assert done.stdout == "4 added, 8 skipped. Passed over 4 hidden, vendored or other files and folders.\n"
    for notice in (
        "docs/empty.txt: It is empty",
        "docs/old.doc: Its name does not say",
        "docs/locked.pdf: It is encrypted",
        "docs/huge.txt: It is over the limit of 12 MiB",
        "docs/pipe.md: It is a named pipe",
        "docs/loop: It is a symbolic link",
        "docs/loop: It cannot be read: Too many levels",
        "gone.md: It does not exist",
    ):
        assert notice in done.stderr
    assert texts(shared, project)["docs/odd\\xff\\x0a.txt"] == "Odd"
    assert cited(shared, "迁移", project) == ["docs/a/合同 v2.PDF (page 2)"]
    found = shared.face.cli("docs", "search", "refund", "--project", project).stdout
    assert "docs/Plan.MD (Refunds, lines 1-3)" in found and "not confirmed facts" in found
    assert not cited(shared, "refund", new_project(shared, "elsewhere"))
    assert "Within thirty days." in shared.face.cli("docs", "show", "Plan.MD", "--project", project).stdout
    assert shared.face.cli("docs", "remove", folder).stdout == "Removed 4 documents.\n"
    assert not shared.call("document_sources", project=project)


def test_adding_twice_gives_one_document_and_sync_follows_the_folder(shared, project, tmp_path):
    folder = fill(tmp_path / "d", {"a.md": "# A\nsame\n# B\nold", "b.md": "b", "c.pdf": pdf("good"), "e.md": "e"})
    shared.call("add_documents", folder, folder / "a.md", project=project)
    assert set(outcomes(shared.call("add_documents", folder, project=project)).values()) == {"unchanged"}
    a, _, _, e = shared.call("documents", project=project)
    same, old = shared.call("document", a.id).passages
    shared.call("remove_documents", e.id)
    fill(folder, {"a.md": "\n\n# A\nsame\n# B\nnew", "c.pdf": "half written", "n.md": "n"})
    (folder / "b.md").unlink()
    assert outcomes(shared.call("sync_documents", project=project)) == {
        "d/a.md": "updated",
        "a.md": "unchanged",
        "d/b.md": "removed",
        "d/n.md": "added",
        "d/c.pdf": "It is damaged, or not really PDF.",
    }
    assert texts(shared, project) == {"d/a.md": "# A\nsame# B\nnew", "d/c.pdf": "good", "d/n.md": "n"}
    assert "damaged" in shared.call("documents", project=project)[1].problem and not cited(shared, "old", project)
    assert shared.call("document", same.id).sought.citation == "d/a.md (A, lines 3-4)"
    assert shared.call("document", old.id).sought.citation == "d/a.md (changed since)"

    folder.rename(tmp_path / "unplugged")
    shared.call("sync_documents", project=project)
    assert [each.problem for each in shared.call("documents", project=project)] == ["It does not exist."] * 3
    fill((tmp_path / "unplugged").rename(folder), {"c.pdf": pdf("better")})
    assert outcomes(shared.call("add_documents", folder, project=project))["d/e.md"] == "added"
    assert not any(each.problem for each in shared.call("documents", project=project))


def test_removing_a_document_or_its_project_erases_it_and_citations_say_so(shared, project):
    first = shared.call("upload_document", "a.md", b"# Zanzibar\nquixotry", project=project)
    shared.call("upload_document", "b.txt", b"xylophonist", project=project)
    (passage,) = shared.call("document", first.document).passages
    assert b"quixotr" in stored(shared)
    shared.call("remove_documents", first.document)
    assert b"quixotr" not in stored(shared) and b"anzibar" not in stored(shared)
    assert shared.call("document", passage.id).sought.citation == "a.md (removed since)"
    with pytest.raises(Refused, match="was removed"):
        shared.call("original", first.document)
    assert b"xylophon" in stored(shared)
    shared.call("remove_project", project)
    assert b"xylophon" not in stored(shared)


def test_the_meetings_of_a_removed_project_go_with_their_passages(shared, project):
    met = meetings.read(shared, project=project)
    shared.call("remove_project", project)
    with pytest.raises(Refused) as refusal:
        shared.call("meeting", met.meeting.id)
    assert refusal.value.code == "not_found"


def test_only_an_operator_adds_or_removes(shared, project, tmp_path):
    kept = shared.call("upload_document", "a.md", f"key {shared.model.key}".encode(), project=project)
    agent = shared.add_face("robot", "agent")
    for method, args, options in [
        ("upload_document", ["b.md", b"b"], {"project": project}),
        ("add_documents", [tmp_path], {"project": project}),
        ("add_documents", ["study:."], {"project": project}),
        ("remove_documents", [kept.document], {}),
    ]:
        with pytest.raises(Refused, match="role agent"):
            agent.call(method, *args, **options)
    assert agent.call("original", kept.document) == b"key [masked by halfpi]"


def test_sync_reads_no_path_that_this_face_did_not_add_itself(shared, project, tmp_path):
    shared.call("add_documents", fill(tmp_path, {"a.md": "a"}), project=project)
    for mark in (shared.face.home / "face" / "documents").iterdir():
        mark.unlink()
    fill(tmp_path, {"private.md": "p"})
    assert "no record of adding it" in outcomes(shared.call("sync_documents", project=project))[str(tmp_path)]
    assert len(texts(shared, project)) == 1


@pytest.mark.slow
def test_a_hands_documents_pass_its_gate_and_follow_turns_and_its_return(world):
    world.start(policy='deny_paths = ["private.md"]\nmask_env = ["PASS"]', hand_env={"PASS": "correct-horse-battery"})
    project, hand, large = new_project(world, "site"), world.hand, large_docx("Large")
    files = {"a.md": "old", "b.txt": "usé\0 correct-horse-battery", "private.md": "p", "l.docx": large}
    (fill(hand.work / "docs", files) / "out.md").symlink_to(fill(world.user_home, {"o.md": "o"}) / "o.md")
    said = outcomes(world.call("add_documents", "study:docs", "study:docs/private.md", "study:..", project=project))
    assert said["docs/a.md"] == "added" and "symbolic link" in said["docs/out.md"]
    assert "deny_paths" in said["docs/private.md"] and "outside the workspace" in said[".."]
    assert texts(world, project) == {"docs/a.md": "old", "docs/b.txt": "usé [masked by halfpi]", "docs/l.docx": "Large"}
    assert world.call("original", world.call("documents")[2].id) == large
    log = json.loads(hand.cli("log", "--json").stdout)
    assert ("read_document", "docs/a.md", "read") in [(each["tool"], each["subject"], each["access"]) for each in log]

    world.ask(call("write_file", path="docs/a.md", content="new"), say("Done."))
    until(lambda: cited(world, "new", project) == ["docs/a.md (line 1)"], "the change to be read")

    hand.kill()
    until(lambda: not hand.online())
    assert outcomes(world.call("sync_documents")) == {"study:docs": "study is not answering."}
    (fill(hand.work / "docs", {"c.md": "fresh"}) / "b.txt").unlink()
    hand.start()
    until(lambda: list(texts(world, project)) == ["docs/a.md", "docs/c.md", "docs/l.docx"], "the folder to be re-read")

    hand.configure(top='deny_tools = ["read_file"]')
    fill(hand.work / "docs", {"a.md": "newest"})
    assert "does not allow" in outcomes(world.call("sync_documents"))["docs"]
    assert texts(world, project)["docs/a.md"] == "new" and "deny_tools" in world.call("documents")[0].problem


@pytest.mark.slow
@pytest.mark.parametrize("point", ["mind.document_parsed", "mind.document_stored"])
def test_a_crash_of_mind_loses_and_doubles_nothing(world, tmp_path, point):
    project = new_project(world.start(env={"HALFPI_CRASH_AT": point}), "site")
    large = large_docx("A")
    fill(world.hand.work, {"h.md": "H"})
    folder = fill(tmp_path / "d", {"a.docx": large, "b.md": "B"})
    adding = world.face.spawn("face", "docs", "add", folder, "study:h.md", "--project", project, "--json")
    world.mind.wait()
    world.mind.start()
    assert [file["status"] for file in json.loads(finish(adding).stdout)["files"]][:2] == ["added"] * 2
    until(world.hand.online)
    world.call("add_documents", "study:h.md", project=project, wait=False)
    until(lambda: texts(world, project) == {"d/a.docx": "A", "d/b.md": "B", "h.md": "H"}, "all three")
    assert len(world.call("documents")) == 3 and world.call("original", world.call("documents")[0].id) == large


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar(shared, project, tmp_path):
    fill(tmp_path, {"[red]a.md": "a", "b.md": "b"})
    program, *args = shared.face.argv("face", "docs", "add", tmp_path, "--project", project)
    with pexpect.spawn(
        program, args, env=shared.face.environment({"TERM": "xterm"}), timeout=60, encoding="utf-8"
    ) as tty:
        for shown in ("━", "0/2", "1/2", "2 added."):
            tty.expect_exact(shown)


async def test_the_terminal_ui_adds_and_reads(shared, project, tmp_path):
    fill(tmp_path, {"my notes.md": "# Plan\n[blink]Buy[/] milk", "bad.pdf": "x"})
    async with opened(shared.face, project=project) as ui:
        ui.send(f'/docs add "{tmp_path}/my notes.md" {tmp_path}/bad.pdf')
        await ui.sees("1 added, 1 skipped.", "Skipped bad.pdf: It is damaged")
        ui.press("escape")
        await ui.until(lambda: "Skipped files" not in ui.text)
        ui.send("/docs")
        await ui.sees("my notes.md", "1 passage")
        ui.press("enter")
        await ui.sees("Plan, lines 1-2", "[blink]Buy[/] milk", "not confirmed facts")
