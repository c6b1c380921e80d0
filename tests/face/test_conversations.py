import base64
import os
import struct
import zlib

import pytest

from halfpi_face import InvalidArgument, Refused, load_image
from halfpi_face._limits import IMAGE_FILE_BYTES
from tests.support.model_server import say, shell
from tests.support.world import UNTIL_GO, finish, until


def png():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0\0")) + chunk(b"IEND", b"")


def test_a_conversation_is_found_renamed_changed_exported_and_deleted(shared):
    shared.ask(say("The kettle\x1b[2J is on."), conversation="tea")
    assert "kettle\\x1b" in shared.face.cli("conversations", "--search", "KETTLE").stdout
    assert shared.face.json("conversations", "rename", "tea", "茶")["name"] == "茶"
    shown = shared.face.cli("conversations", "set", "茶", "--mode", "strict").stdout
    assert "Mode strict" in " ".join(shown.split()) and "Cost unknown" in " ".join(shown.split())
    assert "```markdown\nThe kettle\\x1b[2J is on.\n```" in shared.face.cli("conversations", "export", "茶").stdout
    assert "logs and checkpoints stay" in shared.face.cli("conversations", "delete", "茶").stdout

    assert "茶" in shared.face.cli("conversations", "rename", "茶", "again", ok=False).stderr
    assert not {"茶", "again"} & {found.name for found in shared.call("conversations")}


@pytest.mark.slow
def test_delete_asks_at_a_terminal_and_takes_only_a_yes(shared, terminal):
    shared.call("change_conversation", "doomed")
    for answer, outcome in (("", "Nothing was deleted"), ("y", "Deleted doomed")):
        assert shared.call("conversation", "doomed")
        child = terminal(shared.face, "conversations", "delete", "doomed")
        child.expect_exact("[y/N]")
        child.sendline(answer)
        child.expect(outcome)
    with pytest.raises(Refused):
        shared.call("conversation", "doomed")


def test_steering_by_a_turns_id_goes_into_that_turn_and_shows_in_its_transcript(shared):
    script = shared.model.script(shell(f"touch begun; {UNTIL_GO}"), say("Done."))
    asking = shared.face.spawn("face", "ask", script, "--mode", "yolo", "-c", "steered")
    until(lambda: shared.hand.read("begun") is not None, "the command")
    (run,) = shared.call("runs", conversation="steered")
    assert shared.face.json("steer", run.turn, "Be", "brief")["turn"] == run.turn
    shared.hand.go()
    assert "laptop adds: Be brief" in finish(asking).stderr


def test_a_typed_command_is_signed_for_and_its_turn_lasts_until_it_ends(shared):
    key = shared.face.json("whoami")["signing_key"]
    shared.hand.configure(top=f'approvers = ["{key}"]')
    try:
        until(lambda: shared.call("hands")[0].approvers, "the new policy")
        card = shared.result(shared.call("run_command", "study", "echo done", timeout_s=60))
    finally:
        shared.hand.configure()
        until(lambda: not shared.call("hands")[0].approvers, "the old policy")
    assert [(run.status, run.background) for run in card.runs] == [("succeeded", False)]


def test_a_folder_is_listed_for_completion(shared):
    (shared.hand.work / "outer" / "inner").mkdir(parents=True)
    assert shared.call("folder", "study", "outer") == ["inner/"]


def test_compact_says_whether_there_was_anything_to_summarise(shared):
    shared.call("change_conversation", "long")
    assert "nothing to summarise" in shared.face.cli("compact", "long").stdout
    shared.ask(say("Much. " * 200), conversation="long")
    assert shared.face.json("compact", "long", "the", "bugs")["status"] == "succeeded"
    assert "compacted" in [event.type for event in shared.call("events", "long")]


def test_an_option_before_a_subcommand_is_refused_and_not_ignored(shared):
    refused = shared.face.cli("conversations", "--json", "show", "any", ok=False)
    assert "Options go after the command: halfpi conversations show" in refused.stderr


def test_an_image_goes_to_the_named_model_whose_use_is_counted(shared, tmp_path):
    (picture := tmp_path / "no suffix").write_bytes(png())
    (model,) = shared.face.json("models")
    card = shared.face.json("ask", shared.model.script(say("Grey.")), "--image", picture, "--model", model["name"])
    assert shared.call("events", card["conversation"])[0].images == 1
    assert shared.call("conversation", card["conversation"]).model == model["name"]
    usage = shared.face.json("usage")
    assert usage["tokens"] > 0 and usage["cost_usd"] is None


def test_only_an_image_of_a_size_that_can_be_sent_is_loaded(tmp_path):
    (tmp_path / "good").write_bytes(png())
    assert base64.b64decode(load_image(tmp_path / "good").data) == png()
    (tmp_path / "text.png").write_text("hello")
    (tmp_path / "huge").write_bytes(png().ljust(IMAGE_FILE_BYTES + 1))
    os.mkfifo(tmp_path / "pipe")
    causes = {"text.png": "not a PNG", "huge": "limit", "pipe": "not a file", "gone": "No such file", "\0": "null"}
    for name, cause in causes.items():
        with pytest.raises(InvalidArgument, match=cause):
            load_image(tmp_path / name)
