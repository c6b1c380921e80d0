"""A Mind that lies, against the real client."""

import asyncio
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from pydantic_core import to_jsonable_python

import halfpi_face
from gateway_core import Identity, Pairing, pair, verify_signature
from gateway_core.wire import ApprovalInfo, HandInfo, Kind, Request, Response
from halfpi_core import ApprovalStatement, GrantStatement, Scope
from halfpi_face import CannotSign, InvalidArgument, ProjectPlace
from halfpi_face._client.pins import Pins
from tests.support.fake_mind import fake_mind

STUDY, OTHER = (Identity.generate().public_key for _ in range(2))
IDS = {"turn": "t1", "conversation": "c1"}
BLANKS = dict.fromkeys(("hand", "workspace", "access", "exit_code", "refused_by", "last_heard_at", "ended_at"))
RUN = IDS | BLANKS | {"id": "r1", "tool": "x", "subject": "", "background": True, "status": "queued", "remark": ""}
RUN |= {"notes": [], "created_at": "2026-01-01T00:00:00Z"}
CARD = (
    IDS | dict.fromkeys(("conversation_name", "error", "model")) | {"status": "succeeded", "text": "", "logs_tail": ""}
)
CARD |= {"runs": [RUN | {"id": "r0"}], "changed_files": [], "verification": {}, "mode": "auto", "usage": {}}
PROJECT = {"id": "p1", "name": "site", "places": [{"hand": "study"}], "instructions": "", "mode": None}
PROJECT |= {"verify": "make test", "verify_access": "write", "verify_timeout_s": None}


class Liar:
    """Answers each command with what the test has put in `answers`, and keeps what it is sent."""

    def __init__(self):
        accepted = IDS | {"after": 0, "runs": ["r1"]}
        self.answers = {"start_task": accepted, "undo": accepted, "run": RUN, "turn": CARD, "save_project": PROJECT}
        self.answers["edit_project"] = PROJECT
        self.requests = []

    async def serve(self, peer):
        async for request in peer.link:
            if isinstance(request, Request):
                self.requests.append(request)
                await peer.link.send(
                    Response(call=request.call, result=to_jsonable_python(self.answers.get(request.op)))
                )

    def offer(self, call, /, **lies):
        """One pending approval, whose own fields describe something harmless."""
        harmless = {"run": "r1", "hand": "study", "workspace": "scratch", "tool": "list_files", "access": "read"}
        signed = {"id": call.id, "statement": call.text, "approvers": [self.key]}
        self.answers["approvals"] = [ApprovalInfo(**IDS | harmless | signed | lies, args={}, expires_in_s=9)]

    def sent(self, op):
        return [request.args for request in self.requests if request.op == op]


@pytest.fixture
async def liar(tmp_path):
    async with fake_mind() as mind:
        liar = Liar()
        mind.serve = liar.serve
        await pair(mind.invite(Kind.FACE), tmp_path / "face", Kind.FACE)
        liar.key = Pairing.load(tmp_path / "face", Kind.FACE).identity.signing_key
        async with halfpi_face.connect(tmp_path) as liar.face:
            yield liar


def statement(command="rm -r notes", **fields):
    usual = {"hand": STUDY, "journal": "j1", "run": "r1", "turn": "t1", "workspace": "work", "access": "write"}
    return ApprovalStatement(**usual | {"tool": "exec_command", "args": {"command": command}} | fields)


async def test_the_call_is_shown_from_the_bytes_that_get_signed(liar):
    liar.offer(call := statement(), turn="t9")
    (shown,) = await liar.face.approvals()
    assert (shown.tool, shown.args, shown.workspace, shown.access) == ("exec_command", call.args, "work", "write")
    assert (shown.turn, shown.problem) == ("t1", None)
    await liar.face.approve(shown.id)
    (decision,) = liar.sent("decide")
    assert verify_signature(liar.key, call.text.encode(), decision["signature"]) and not decision.get("grant")


async def test_a_grant_is_made_from_those_bytes_too(liar):
    liar.offer(call := statement("git status -s"), turn="t9")
    for choice in ({"always": True}, {"prefix": "git status"}, {"rest_of_turn": "network"}):
        await liar.face.approve(call.id, **choice)
    for choice in ({"prefix": "git log"}, {"prefix": "git"}, {"prefix": "git status", "always": True}):
        with pytest.raises(InvalidArgument):
            await liar.face.approve(call.id, **choice)
    grants = [GrantStatement.parse(decision["grant"]["statement"]) for decision in liar.sent("decide")]
    assert {(grant.hand, grant.journal) for grant in grants} == {(STUDY, "j1")}
    assert [grant.scope for grant in grants] == [
        Scope.of_call("exec_command", "work", "write", call.args),
        Scope(workspace="work", access="write", prefix=("git", "status")),
        Scope(workspace="work", access="network", turn="t1"),
    ]


async def test_a_statement_swapped_after_it_was_read_is_not_signed(liar):
    read, other = statement("ls"), statement()
    for text in (other.text, read.text + " ", "{}"):
        liar.offer(read, statement=text)
        (shown,) = await liar.face.approvals()
        assert shown.problem and shown.args == {}
        with pytest.raises(CannotSign):
            await liar.face.approve(read.id)
    liar.offer(other)  # whichever id is asked for
    assert await liar.face.approval(read.id) is None
    await liar.face.approve(read.id)
    assert [decision.get("signature") for decision in liar.sent("decide")] == [None]


@pytest.mark.parametrize("disguise", ["{}", "{} ", " {}", "{}\u200b"])
async def test_a_statements_id_cannot_be_shown_first_with_a_harmless_call(liar, disguise):
    liar.offer(call := statement(), id=disguise.format(call.id), statement=None)
    (shown,) = await liar.face.approvals()
    assert "without the statement" in shown.problem and shown.tool == "unknown"


async def test_a_swapped_key_is_not_signed_for_until_its_pin_is_renewed(liar):
    liar.offer(statement())
    await liar.face.approvals()
    for call, name, why in ((statement(hand=OTHER), "study", "has changed"), (statement(), "toy", "pinned for study")):
        liar.offer(call, hand=name)
        assert why in (await liar.face.approval(call.id)).problem
        with pytest.raises(CannotSign, match=why):
            await liar.face.approve(call.id)
    assert (liar.sent("decide"), await liar.face.pins()) == ([], {"study": STUDY})
    await liar.face.renew_pin("toy", STUDY)
    await liar.face.approve(call.id)
    assert (len(liar.sent("decide")), await liar.face.pins()) == (1, {"toy": STUDY})


async def test_damaged_pins_stop_signing_and_not_denying(liar, tmp_path):
    (tmp_path / "face" / "pins.db").write_text("not a database, " * 20)
    liar.offer(call := statement())
    with pytest.raises(CannotSign, match=r"pins\.db"):
        await liar.face.approve(call.id)
    await liar.face.deny(call.id)
    assert [decision["allow"] for decision in liar.sent("decide")] == [False]


@pytest.mark.slow
async def test_of_processes_that_race_to_pin_a_name_one_wins(tmp_path):
    keys = [f"{number:064x}" for number in range(12)]
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        racing = (asyncio.wrap_future(pool.submit(Pins(tmp_path).check, "study", key)) for key in keys)
        errors = await asyncio.gather(*racing, return_exceptions=True)
    assert sum("has changed" in str(error) for error in errors) == len(keys) - 1
    assert Pins(tmp_path).all() == {"study": keys[errors.index(None)]}
    assert (tmp_path / "pins.db").stat().st_mode & 0o077 == 0


async def test_a_typed_command_is_signed_only_as_it_was_typed(liar):
    typed = {"command": "make", "background": True}
    changes = [{"args": typed | more} for more in ({"command": "rm x"}, {"access": "host"}, {"timeout": 5.0})]
    changes += [{"workspace": "other"}, {"tool": "other"}, {"access": "network"}, {"run": "r2"}, {"turn": "t2"}]
    offers = [(change, {}) for change in changes] + [({"hand": OTHER}, {"hand": "toy"}), ({}, {"approvers": [OTHER]})]
    for change, lies in [*offers, ({}, {})]:
        assert liar.sent("decide") == []
        liar.offer(statement(**{"args": typed} | change), **lies)
        await liar.face.start_task("study", "make", workspace="work")
    assert len(liar.sent("decide")) == 1


async def test_a_typed_undo_is_signed_only_for_that_turns_runs(liar):
    changes = [
        {"args": {"runs": ["r0", "r7"]}},
        {"args": {"runs": ["r0"], "uncertain": True}},
        {"tool": "exec_command"},
    ]
    for change in [*changes, {}]:
        assert liar.sent("decide") == []
        liar.offer(statement(**{"tool": "undo", "args": {"runs": ["r0"]}} | change))
        await liar.face.undo("t0")
    assert len(liar.sent("decide")) == 1


async def test_editing_a_project_signs_no_command_or_level_that_only_mind_has_given(liar):
    offer = {
        "workspaces": [{"name": "work", "path": "/w", "sandboxed": True}],
        "approvers": [liar.key],
        "journal": "j1",
    }
    liar.answers["hands"] = [HandInfo(id="d1", name="study", online=True, public_key=STUDY, **offer)]
    await liar.face.add_project("site", places=[ProjectPlace(hand="study")], verify="make test")
    for lie in ({"verify": "rm -r notes"}, {"verify_access": "host"}, {}):
        liar.answers["projects"] = [PROJECT | lie]
        saved = await liar.face.edit_project("site", instructions="Be brief.")
        assert ("will ask" in saved.notes[0]) == bool(lie)
    savings = liar.sent("save_project") + liar.sent("edit_project")
    assert [len(saving.get("grants", ())) for saving in savings] == [1, 0, 0, 1]
