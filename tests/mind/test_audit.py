"""The audit trail, on real processes."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from gateway_core import Identity
from halfpi_face import Refused
from halfpi_mind.audit.chain import Chain
from halfpi_mind.audit.verify import ChainBroken, verify
from tests.support.model_server import call, shell
from tests.support.postgresql import sqlite_only
from tests.support.store import connected, copy_into


@pytest.fixture(scope="module")
def story(module_world):
    tablet = module_world.add_face("tablet")
    turn = module_world.begin(shell("echo audited; exit 4"), mode="normal", conversation="story")
    tablet.call("approve", module_world.approval(turn).id)
    return module_world.result(turn)


def test_the_trail_says_who_asked_who_approved_what_ran_where_and_how_it_ended(shared, story):
    entries = shared.call("audit", turn=story.turn)
    assert [(entry.type, entry.by, entry.hand) for entry in entries] == [
        ("turn.accepted", "laptop", None),
        ("run.created", "laptop", "study"),
        ("approval.ended", "tablet", "study"),
        ("run.ended", None, "study"),
        ("turn.ended", None, None),
    ]
    assert entries[1].content["args"] == {"command": "echo audited; exit 4"}
    assert (entries[3].facts["status"], entries[3].facts["exit_code"]) == ("failed", 4)
    (logged,) = [c for c in json.loads(shared.hand.cli("log", "--json").stdout) if c["run"] == story.runs[0].id]
    assert (logged["asked_by"], logged["approved_by"], logged["args"]) == (
        "laptop",
        "tablet",
        entries[1].content["args"],
    )


def test_filters_narrow_the_trail(shared, story):
    def types(**filters):
        return [entry.type for entry in shared.call("audit", **filters)]

    assert types(by="tablet") == ["approval.ended"]
    assert types(conversation="story", type="run") == ["run.created", "run.ended"]
    assert types(conversation="story", last=2) == ["run.ended", "turn.ended"]
    assert {"device.invited", "device.joined"} == set(types(type="device"))
    assert types(since=datetime.now(UTC) + timedelta(hours=1)) == types(type="%") == []


@pytest.mark.parametrize(
    ("tampering", "found"),
    [
        ("""UPDATE audit SET "by" = 'laptop' WHERE "by" = 'tablet'""", "has been altered"),
        ("UPDATE audit SET at = at + 1 WHERE seq = 2", "entry 2: it has been altered"),
        ("UPDATE contents SET body = replace(body, 'audited', 'harmless')", "refers to has been altered"),
        ("DELETE FROM contents WHERE body LIKE '%audited%'", "refers to is missing"),
        ("DELETE FROM audit WHERE seq = 3", "entry 3: it is missing"),
        ("DELETE FROM audit", "cut off"),
        (
            "DELETE FROM audit WHERE seq > 4;"
            "UPDATE stores SET audit_seq = 4, audit_head = (SELECT hash FROM audit WHERE seq = 4)",
            "cut off",
        ),
    ],
)
def test_verify_finds_tampering(shared, story, tmp_path, tampering, found):
    copy, chain = copy_into(shared, tmp_path / "mind.db"), Chain.of(Identity.load(shared.mind.folder / "mind.key"))
    with closing(sqlite3.connect(copy.path)) as target:
        assert verify(copy, chain).entries > 10
        target.executescript(tampering)
        with pytest.raises(ChainBroken, match=found):
            verify(copy, chain)


@pytest.mark.slow
@sqlite_only
def test_verify_works_with_mind_up_or_down_and_notices_a_rollback(world):
    world.start(hand=False)
    world.mind.kill()
    shutil.copytree(world.mind.folder, world.root / "older")
    world.mind.start()
    world.ask()
    head = json.loads(world.mind.cli("audit", "verify", "--json").stdout)["head"]
    world.ask()
    world.mind.kill()
    assert "intact" in world.mind.cli("audit", "verify", "--head", head).stdout
    shutil.rmtree(world.mind.folder)
    (world.root / "older").rename(world.mind.folder)
    assert "rolled back" in world.mind.cli("audit", "verify", "--head", head, ok=False).stderr


def test_what_cannot_be_recorded_is_not_done(world):
    world.start()
    turn = world.begin(call("write_file", path="a", content="x"), mode="normal")
    approval = world.approval(turn)
    with connected(world) as store:
        store.execute("ALTER TABLE audit RENAME TO elsewhere")
        with pytest.raises(Refused, match="cannot write"):
            world.call("approve", approval.id)
        assert (world.call("card", turn.id).status, world.hand.read("a")) == ("needs_approval", None)
        store.execute("ALTER TABLE elsewhere RENAME TO audit")
    world.call("approve", approval.id)
    assert (world.result(turn).status, world.hand.read("a")) == ("succeeded", "x")
