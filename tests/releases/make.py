"""Make this version's populated home: `python -m tests.releases.make`. Once released, it never changes."""

import gzip
import io
import json
import os
import re
import signal
import socket
import sys
import tarfile
from pathlib import Path
from unittest.mock import patch

from gateway_core import VERSION, Identity
from tests.releases.stage import HOMES, MADE_AT, MODEL_KEY, PACK_SECRET, ROOT, answer, staged
from tests.support import meetings
from tests.support.inboxes import Webhook
from tests.support.model_server import call, say, shell
from tests.support.pack_folders import shell_tool, write_pack
from tests.support.pack_runs import completed
from tests.support.world import until

_LEFT_OUT = re.compile(r"reserve|[./]lock$|address\.json$|\.log$|-shm$|__pycache__")
"""What the programs make again by themselves."""


def main():
    os.environ.pop("HALFPI_TEST_DATABASE", None)
    os.environ["TZ"] = "UTC"
    with staged() as world:
        _pair(world)
        facts = _talk(world) | _learn(world) | _automate(world)
        world.mind.cli("backup", ROOT / "mind.backup")
        facts["unfinished"] = world.call("ask", world.unfinished, conversation="waiting", mode="normal").id
        until(lambda: world.call("approvals"), "the approval")
        facts["answers"] = [[*each, answer(world, *each)] for each in _questions(world)]
        facts["hand_log"] = json.loads(world.hand.cli("log", "--json").stdout)
        facts["audit_head"] = json.loads(world.mind.cli("audit", "verify", "--json").stdout)["head"]
        facts["urls"] = {"mind": world.mind.url, "model": world.model.base_url()}
        (ROOT / "facts.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False))
        for daemon in (world.hand, world.mind):
            daemon.kill(signal.SIGTERM)
        HOMES.mkdir(exist_ok=True)
        (target := HOMES / f"{VERSION}.tar.xz").write_bytes(_packed())
    print(f"Wrote {target} ({target.stat().st_size // 1024} KiB).")


def _test_key(name):
    seed = f"TEST KEY, NO SECRET: {name}".encode().ljust(32, b".")
    return Identity(seed)


def _pair(world):
    for name in ("mind", "owner"):
        with patch.object(Identity, "generate", return_value=_test_key(name)):
            Identity.load_or_create(world.mind.folder / f"{name}.key")
    (world.mind.folder / "model.key").write_text(MODEL_KEY)
    settings = world.model.config().replace('api_key_env = "MODEL_KEY"', 'api_key_file = "model.key"')
    with (
        patch.object(Identity, "generate", side_effect=map(_test_key, ("laptop", "study", "stolen", "agent"))),
        patch.object(world.model, "config", return_value=settings),
    ):
        world.start(start=False)
        world.add_face("stolen")
        world.add_face("agent", "agent")
    world.call("revoke", "stolen")
    world.hand.configure(top=f'approvers = ["{_test_key("laptop").signing_key}"]')
    world.hand.start()


def _approved(world, *steps, always=False, **options):
    turn = world.begin(*steps, mode="normal", **options)
    world.call("approve", world.approval(turn).id, always=always)
    card = world.result(turn)
    assert card.status == "succeeded" and card.runs[-1].status == "succeeded", card
    return card


def _talk(world):
    (world.hand.work / "notes.txt").write_text("the first draft\n")
    edit = call("edit_file", path="notes.txt", old="first", new="second")
    edited = _approved(world, call("read_file", path="notes.txt"), edit, say("Édité, 已改."), conversation="notes")
    _approved(world, shell("echo x >> tally.txt"), always=True, conversation="chores")
    denied = world.begin(shell("rm notes.txt"), mode="normal", conversation="chores")
    world.call("deny", world.approval(denied).id, reason="Keep it.")
    world.result(denied)
    world.ask(say("Gone soon."), conversation="deleted")
    world.call("delete_conversation", "deleted")
    once = world.call("ask", "Say it once.", conversation="notes", request_id="once", timezone="UTC")
    world.result(once)
    return {"edited": edited.turn, "once": once.id}


def _learn(world):
    (world.hand.work / "site").mkdir()
    place = {"hand": "study", "workspace": "work", "path": "site"}
    world.call("add_project", "site", places=[place], verify="test -e index.html", instructions="Be brief.")
    card = _approved(world, call("write_file", path="site/index.html", content="<p>Hello</p>\n"), project="site")
    assert card.verification.status == "passed", card
    world.call("add_memory", "Ann takes her tea with cardamom.", pinned=True)
    world.call("forget_memory", world.call("add_memory", "The door code is 0000.").id)
    world.ask(call("propose_memory", text="Bo prefers mornings."), conversation="notes")
    handbook = b"# Handbook\n\nThe lighthouse is painted every spring.\n"
    world.call("upload_document", "handbook.md", handbook, project="site")
    meeting = meetings.read(world, project="site", date="2026-01-14")
    for item in meeting.items[:2]:
        world.call("change_item", item.id, "confirm")
    world.call("approve", world.approval().id, always=True)  # the decision goes into the Memory Pack
    until(lambda: world.call("memory_files")[0].state == "up_to_date", "the Memory Pack")
    return {}


def _automate(world):
    count = 'echo x >> "$HALFPI_STATE/runs"; echo "run $(wc -l < "$HALFPI_STATE/runs"), secret of ${#TOKEN}"'
    tables = f"""
{shell_tool("count", count, 'access = "read"')}
[[hand.secrets]]
name = "TOKEN"
[[hand.prepare]]
id = "count"
tool = "count"
[hand.notify]
result = true
[hand.triggers]
webhook = true
timezone = "UTC"
[[hand.triggers.events]]
type = "schedule.cron"
pattern = "0 8 1 12 *"
"""
    top = 'report_from = "count"'
    folder = write_pack(world.user_home, "counter", prompt=world.pack_prompt, top=top, tables=tables)
    world.call("install_pack", world.call("review_pack", source=folder))
    world.call("set_pack_secret", "counter", "TOKEN", PACK_SECRET)
    if grant := world.call("review_pack_grant", "counter"):
        world.call("grant_pack", grant)
    with Webhook() as inbox:
        world.call("add_notification_target", inbox.url, name="phone", kinds=["pack"])
        completed(world, "counter")
        inbox.message()
        until(lambda: world.call("notification_targets")[0].last_sent_at, "the notification's record")
    return {"webhook_secret": world.call("pack_webhook", "counter").secret}


def _questions(world):
    """Calls of the Python client, as a method with its arguments and options."""
    lists = "devices conversations approvals rules projects documents meetings items packs notification_targets pins"
    yield from ((method, [], {}) for method in (*lists.split(), "audit", "memory_files"))
    yield "memories", [], {"statuses": ["proposed", "confirmed", "forgotten"]}
    yield "runs", [], {"all": True}
    yield "timeline", [], {"limit": 200}
    for conversation in world.call("conversations"):
        yield "events", [conversation.id], {}
        for turn in {event.turn for event in world.call("events", conversation.id) if event.type == "turn.accepted"}:
            yield from (("card", [turn], {}), ("diff", [turn], {}))
    for document in world.call("documents"):
        yield from (("document", [document.id], {}), ("original", [document.id], {}))
    yield from (("meeting", [meeting.id], {"transcript": True}) for meeting in world.call("meetings"))
    yield from ((method, ["counter"], {}) for method in ("pack_runs", "pack_state", "pack_secrets"))


def _packed():
    packed = io.BytesIO()
    tops = ("host", "study", "study-work", "laptop", "agent", "stolen", "mind.backup", "facts.json")
    with tarfile.open(fileobj=packed, mode="w:xz") as tar:
        for path in sorted(each for top in tops for each in (ROOT / top, *(ROOT / top).rglob("*"))):
            if (path.is_dir() or path.is_file()) and not _LEFT_OUT.search(str(path)):
                _check_anonymous(path)
                tar.add(path, str(path.relative_to(ROOT)), recursive=False, filter=_of_nobody)
    return packed.getvalue()


def _of_nobody(info):
    return info.replace(uid=0, gid=0, uname="", gname="", mtime=int(MADE_AT), deep=False)


def _check_anonymous(path):
    content = path.read_bytes() if path.is_file() else b""
    if path.suffix == ".backup":
        content = gzip.decompress(content)
    ours = (sys.prefix, sys.base_prefix, Path(__file__).parents[2], Path.home(), socket.gethostname())
    for text in (each for each in map(str, ours) if len(each) > 4):
        assert text.encode() not in content, f"{path} holds {text}"


if __name__ == "__main__":
    main()
