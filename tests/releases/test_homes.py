"""Every version opens the homes of all earlier ones, whole. `make.py` says what they hold."""

import json
import re
import tarfile

import pytest

from gateway_core import VERSION, set_url
from gateway_core.wire import Kind
from tests.releases.stage import HOMES, PACK_SECRET, ROOT, answer, staged
from tests.support.model_server import call, say, shell
from tests.support.pack_runs import completed
from tests.support.world import Face, Hand

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("home", sorted(HOMES.glob("*.tar.xz")), ids=lambda p: p.name)]


def move_in(world, home):
    """Unpack it, and change only the addresses."""
    world.hand = world.hands["study"] = Hand(world, "study", relay=False)
    world.face = Face(world, "laptop")
    with tarfile.open(home) as tar:
        tar.extractall(ROOT, filter="tar")
    facts = json.loads((ROOT / "facts.json").read_text())
    readdress(world, facts)
    set_url(world.hand.folder, Kind.HAND, world.mind.url)
    for name in ("laptop", "agent", "stolen"):
        set_url(ROOT / name / "face", Kind.FACE, world.mind.url)
    return facts


def readdress(world, facts):
    now = {facts["urls"]["mind"]: world.mind.url, facts["urls"]["model"]: world.model.base_url()}
    config = world.mind.folder / "mind.toml"
    config.write_text(re.sub("|".join(map(re.escape, now)), lambda old: now[old[0]], config.read_text()))


def as_far_as(then, now):
    """The present answer, without the fields that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


def reads_as_it_did(world, facts):
    for method, args, options, then in facts["answers"]:
        now = answer(world, method, args, options)
        assert as_far_as(then, now[: len(then)] if method == "audit" else now) == then, (method, args)
    assert as_far_as(facts["hand_log"], json.loads(world.hand.cli("log", "--json").stdout)) == facts["hand_log"]
    world.mind.cli("audit", "verify", "--head", facts["audit_head"])


def still_works(world, facts):
    world.call("remove_notification_target", "phone")  # its port is no longer ours
    assert "cardamom" in str(world.call("search_memory", "tea"))
    assert "lighthouse" in str(world.call("search", "painted", project="site"))
    assert "notes" in str(world.call("search", "已改", within="conversations"))
    assert world.call("usage").tokens > 0
    assert (
        world.call("ask", "Say it once.", conversation="notes", request_id="once", timezone="UTC").id == facts["once"]
    )
    assert Face(world, "agent").call("hands")
    assert "revoked" in Face(world, "stolen").cli("hands", ok=False).stderr

    assert world.result(world.call("undo", facts["edited"])).status == "succeeded"
    assert world.hand.read("notes.txt") == "the first draft\n"
    card = world.ask(shell("echo x >> tally.txt"), say("Again."), mode="normal", conversation="chores")
    assert (card.text, world.hand.read("tally.txt")) == ("Again.", "x\nx\n")  # under the old rule and its grant
    assert "rm notes.txt" in str(world.model.requests[-1].body)
    turn = world.begin(call("write_file", path="site/a.html", content="a"), mode="normal", project="site")
    world.call("approve", world.approval(turn).id)
    assert world.result(turn).verification.status == "passed"

    assert world.call("pack_webhook", "counter").secret == facts["webhook_secret"]
    assert completed(world, "counter").output.startswith(f"run 2, secret of {len(PACK_SECRET)}\n")
    world.mind.cli("audit", "verify")


def carries_on(world, facts):
    world.mind.start()
    world.hand.start()
    reads_as_it_did(world, facts)
    (approval,) = world.call("approvals")
    world.call("approve", approval.id)
    assert world.call("card", facts["unfinished"], wait=True).text == "Approved at last."
    assert world.hand.read("late.txt") == "approved\n"
    still_works(world, facts)


def test_it_carries_on_where_it_was(home):
    assert (HOMES / f"{VERSION}.tar.xz").exists(), "add this version's home with `python -m tests.releases.make`"
    with staged(hours_later=1) as world:
        carries_on(world, move_in(world, home))


def test_it_carries_on_after_a_move_to_postgresql(home, postgresql):
    url = postgresql.create_database()
    with staged(hours_later=1) as world:
        facts = move_in(world, home)
        world.mind.cli("move-to", url)
        assert url in (world.mind.folder / "mind.toml").read_text()
        carries_on(world, facts)


def test_its_backup_can_be_restored(home):
    with staged(hours_later=1) as world:
        facts = move_in(world, home)
        world.mind.folder.rename(ROOT / "lost")
        world.mind.cli("restore", ROOT / "mind.backup")
        readdress(world, facts)
        world.mind.start()
        world.hand.start()
        assert world.call("pack", "counter").status == "paused"
        world.call("enable_pack", world.call("review_pack", "counter"))
        still_works(world, facts)
