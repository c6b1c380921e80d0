"""A Mind that forges, alters and replays approvals and grants, against a real Hand."""

import json
import shutil

import pytest

from gateway_core import Identity, Pairing
from gateway_core.wire import Advert, Call, Kind
from halfpi_core import ApprovalStatement, GrantStatement, Scope

OWNER, SPARE, STRANGER = (Identity.generate() for _ in range(3))
TALLY = {"command": "echo x >> tally", "access": "host"}


class Guarded:
    """A running Hand with two workspaces, which trusts OWNER and SPARE."""

    def __init__(self, hand):
        self.hand, self.mind = hand, hand.mind
        self.key = Pairing.load(hand.folder, Kind.HAND).identity.public_key

    def approval(self, run, by=OWNER, **fields):
        usual = {"hand": self.key, "journal": self.mind.journal, "turn": "t1", "workspace": "work", "access": "host"}
        return ApprovalStatement(**usual | {"run": run, "tool": "exec_command", "args": TALLY} | fields).signed(by)

    def grant(self, scope=None, by=OWNER, **fields):
        scope = scope or Scope.of_call("exec_command", "work", "host", TALLY)
        return GrantStatement.of(self.key, self.mind.journal, scope, "a test").model_copy(update=fields).signed(by)

    async def send(self, run, *proofs, **fields):
        usual = {"tool": "exec_command", "args": TALLY, "workspace": "work", "access": "host", "turn": "t1"}
        return await self.mind.run(Call(**usual | fields, approved_by="laptop", proofs=proofs), run)

    async def runs(self, run, *proofs, **fields):
        outcome = await self.send(run, *proofs, **fields)
        assert outcome.status == "succeeded", outcome

    async def refuses(self, why, run, *proofs, **fields):
        outcome = await self.send(run, *proofs, **fields)
        assert outcome.status == "rejected" and why in outcome.remark, (run, outcome)

    async def restart(self):
        await self.hand.kill()
        return await self.hand.start()

    @property
    def tally(self):
        return (self.hand.text("tally") or "").count("x")


@pytest.fixture
async def guarded(paired):
    (other := paired.root / "other").mkdir()
    spaces = f'[{{ name = "work", path = "{paired.work}" }}, {{ name = "other", path = "{other}" }}]'
    keys = json.dumps([OWNER.signing_key, SPARE.signing_key])
    paired.policy.write_text(f'max_access = "host"\napprovers = {keys}\nworkspaces = {spaces}\n')
    await paired.start()
    return Guarded(paired)


def id_of(grant):
    return GrantStatement.parse(grant.statement).id


def write(path="a"):
    return {"tool": "write_file", "args": {"path": path, "content": "1"}, "access": "write"}


def command(line):
    return {"args": {"command": line, "access": "host"}}


async def test_a_forged_approval_is_refused_and_only_reading_needs_none(guarded):
    g = guarded
    await g.refuses("came with none", "r1")
    await g.refuses("came with none", "r2", **write())
    await g.refuses("does not trust", "r3", g.approval("r3", by=STRANGER))
    await g.refuses("not valid", "r4", g.approval("r4", by=STRANGER).model_copy(update={"signer": OWNER.signing_key}))
    await g.refuses("not valid", "r5", g.approval("r5").model_copy(update={"signature": ""}))
    await g.refuses("not valid", "r6", g.approval("r0").model_copy(update={"statement": g.approval("r6").statement}))
    await g.refuses("", "r7", access="read")
    await g.runs("r8", tool="list_files", args={}, access="read")
    assert (g.tally, g.hand.text("a")) == (0, None)


async def test_signed_bytes_that_are_not_exactly_a_statement_allow_nothing(guarded):
    edits = [
        ("{", "{ "),
        ("{", '{"run":"r0",'),
        ("{", '{"only_on":"monday",'),
        ("approval.1", "approval.2"),
        ("{", "["),
    ]
    for number, (old, new) in enumerate(edits):
        proof = guarded.approval(run := f"r{number}x")
        text = proof.statement.replace(old, new, 1)
        proof = proof.model_copy(update={"statement": text, "signature": OWNER.sign(text.encode())})
        await guarded.refuses("signed statement", run, proof)
    assert guarded.tally == 0


async def test_an_approval_is_for_every_one_of_its_fields(guarded):
    g = guarded
    signed = {"hand": STRANGER.public_key, "journal": "other", "turn": "t2", "workspace": "other", "access": "network"}
    for name, value in (signed | {"tool": "write_file", "args": TALLY | {"command": "true"}}).items():
        await g.refuses("signed", f"signed_{name}", g.approval(f"signed_{name}", **{name: value}))
    sent = [{"turn": "t2"}, {"turn": None}, {"workspace": "other"}, {"workspace": None}, write()]
    sent += [{"args": TALLY | extra} for extra in ({"background": True}, {"timeout": 9}, {"access": "write"})]
    for number, change in enumerate([*sent, command("echo x >> tally; true")]):
        await g.refuses("not this call", f"sent{number}", g.approval(f"sent{number}"), **change)
    await g.refuses("not this call", "r2", g.approval("r1"))
    assert g.tally == 0
    await g.runs("r1", g.approval("r1", by=STRANGER), g.approval("r1"))
    assert g.tally == 1


async def test_an_approval_is_good_once_even_after_a_restart_or_a_wiped_journal(guarded):
    g, proof, grant = guarded, guarded.approval("r1"), guarded.grant()
    await g.runs("r1", proof)
    await g.runs("r1", proof)
    await g.restart()
    await g.runs("r1", proof)
    await g.hand.kill()
    for path in g.hand.folder.glob("journal*"):
        path.unlink()
    shutil.rmtree(g.hand.folder / "runs")
    await g.hand.start()
    await g.refuses("journal", "r1", proof)
    await g.refuses("journal", "r2", grant)
    assert g.tally == 1


async def test_a_grant_covers_its_scope_and_no_more(guarded):
    g, exact = guarded, guarded.grant()
    prefix = g.grant(Scope(workspace="work", access="host", prefix=("touch", "a")))
    turn = g.grant(Scope(workspace="work", access="write", turn="t1"))
    beyond = [
        *((exact, change) for change in (command("touch b"), {"workspace": "other"}, {"args": TALLY | {"timeout": 9}})),
        *(
            (prefix, command(line))
            for line in ("touch b", "touch a; touch b", "touch a $(touch b)", "touch a\ntouch b")
        ),
        (prefix, command("touch a b") | {"workspace": "other"}),
        (g.grant(Scope(workspace="work", access="network", prefix=("touch",))), command("touch b")),
        (g.grant(Scope(workspace="work", access="host", prefix=("sh",))), command("sh -c 'touch b'")),
        *((turn, change) for change in ({}, write("b") | {"turn": "t2"}, write("b") | {"workspace": "other"})),
    ]
    for number, (grant, change) in enumerate(beyond):
        await g.refuses("does not cover", f"beyond{number}", grant, **change)
    await g.refuses("another Hand", "r1", g.grant(hand=STRANGER.public_key))
    await g.refuses("does not trust", "r2", g.grant(by=STRANGER))
    await g.refuses("not valid", "r3", turn.model_copy(update={"statement": turn.statement.replace("write", "host")}))
    assert (g.tally, g.hand.text("b"), list((g.hand.root / "other").iterdir())) == (0, None, [])
    await g.runs("r4", exact)
    await g.runs("r5", exact, turn="t2")
    await g.runs("r6", prefix, **command("touch a c"))
    await g.runs("r7", turn, **write("d"))
    assert (g.tally, g.hand.text("c"), g.hand.text("d")) == (2, "", "1")


async def test_a_grant_expires_from_first_sight_and_a_wrong_clock_or_record_does_not_renew_it(guarded):
    g, grant = guarded, guarded.grant(lifetime_s=3600)
    await g.runs("r1", grant)
    record = g.hand.folder / "grants" / id_of(grant)
    held = json.loads(record.read_text())
    for run, shift_s in (("later", -3601), ("clock_set_back", 86_400)):
        record.write_text(json.dumps(held | {"first_seen": held["first_seen"] + shift_s}))
        await g.refuses("expired", run, grant)
    record.write_text(json.dumps(held | {"first_seen": "soon"}))
    await g.refuses("cannot be read", "damaged", grant)
    assert (g.tally, json.loads(await g.hand.command("grants", "--json"))) == (1, [])


@pytest.mark.slow
async def test_the_owner_revokes_grants_and_faces_for_good(guarded):
    g, used, unseen, spare = guarded, guarded.grant(), guarded.grant(), guarded.grant(by=SPARE)
    await g.runs("r1", used)
    await g.runs("r2", spare)
    assert [row["id"] for row in json.loads(await g.hand.command("grants", "--json"))] == [id_of(used), id_of(spare)]
    assert "not a grant's id" in await g.hand.command("grants", "revoke", id_of(spare), "../x", ok=False)
    await g.hand.command("grants", "revoke", id_of(used), id_of(unseen))
    await g.refuses("revoked", "r3", used)
    await g.refuses("revoked", "r4", unseen)
    await g.runs("r5", spare)
    assert id_of(used) in (await g.mind.take(Advert)).dead_grants

    await g.hand.command("untrust", SPARE.signing_key)
    await g.refuses("does not trust", "r6", g.approval("r6", by=SPARE))
    assert g.key in await g.hand.command("trust", SPARE.signing_key.upper())
    assert set((await g.restart()).dead_grants) == {id_of(grant) for grant in (used, unseen, spare)}
    await g.refuses("revoked", "r7", spare)
    assert g.tally == 3


async def test_trust_shows_the_hands_key_and_takes_only_a_faces(paired):
    key = Pairing.load(paired.folder, Kind.HAND).identity.public_key
    assert "own key" in await paired.command("trust", key, ok=False)
    assert "not a signing key" in await paired.command("trust", "laptop", ok=False)
    assert json.loads(await paired.command("trust", "--json")) == {"key": key, "approvers": []}
