"""What a stolen Mind can and cannot do with a pack's signed grant, on a real Hand."""

import pytest

from gateway_core import Identity
from halfpi_core import ApprovalStatement, GrantStatement
from halfpi_core.packs import scope_of
from halfpi_hand.sandbox.backends import Backend, choose
from tests.support.pack_hand import Served, python_tool

OWNER = Identity.generate()
TOOLS = python_tool("look") + python_tool("send", 'access = "network"') + python_tool("post", "approval = true")
TOP = 'mode = "auto"\npermissions = {requires = ["shell.exec"]}\ncommands = [{command = "true", access = "network"}]'


async def test_a_grant_covers_one_versions_tools_and_commands_and_the_rest_up_to_its_mode(paired, mind):
    if not isinstance(found := choose("auto"), Backend):
        pytest.skip(found)
    paired.allow(sandbox="auto", approvers=[OWNER.signing_key])
    await paired.start()
    kit, forged = Served(paired, "kit", TOOLS, TOP), Served(paired, "kit", TOOLS, TOP, extra="")
    statement = GrantStatement.of(
        kit.key, mind.journal, scope_of(kit.bundle.manifest, kit.bundle.digest, "work"), "kit"
    )
    signed = {"proofs": (statement.signed(OWNER),), "approved_by": "laptop"}

    async def status(call, pack=kit, run=None):
        outcome = await pack.send(call, run)
        assert outcome.status == "succeeded" or "approvers" in outcome.remark, outcome
        return outcome.status

    write = {"tool": "write_file", "args": {"path": "a", "content": ""}, "access": "write"}
    for call in (
        kit.call("look", "pass", **signed),
        kit.call("send", "pass", **signed),
        kit.shell("true", "network", **signed),
        kit.shell("touch a", "write", **signed),
    ):
        assert await status(call) == "succeeded"
    for call in (
        kit.call("look", "pass"),
        kit.shell("env"),
        kit.call("post", "pass", **signed),
        kit.shell("true; true", "network", **signed),
        kit.shell("true", "host", **signed),
        kit.shell("touch a", "write", **signed | {"pack": None}),
        kit.shell("touch a", "write", workspace="work/tree", **signed),
        kit.other(**write, **signed),
    ):
        assert await status(call) == "rejected"
    assert await status(forged.call("look", "pass", **signed), forged) == "rejected"
    assert forged.fetches == 0

    post = kit.call("post", "pass", approved_by="laptop")
    facts = {
        "hand": kit.key,
        "journal": mind.journal,
        **post.model_dump(include={"turn", "workspace", "access", "tool", "args"}),
    }
    for run, grants, expected in (("p1", (), "rejected"), ("p2", signed["proofs"], "succeeded")):
        proofs = (ApprovalStatement(run=run, **facts).signed(OWNER), *grants)
        assert await status(post.model_copy(update={"proofs": proofs}), run=run) == expected
    assert " network " in await paired.command("grants")
    await paired.command("grants", "revoke", statement.id)
    assert await status(kit.call("look", "pass", **signed)) == "rejected"
