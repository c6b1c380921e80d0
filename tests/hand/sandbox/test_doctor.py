import json
from pathlib import Path

import pytest

from halfpi_hand.sandbox.backends import choose
from halfpi_hand.sandbox.doctor import stage
from halfpi_hand.sandbox.doctor.checks import examine
from tests.support.plain_user import as_root, passes_as_a_plain_user

pytestmark = pytest.mark.slow


def limits_of(kind):
    abi = choose(kind).landlock_abi
    if kind == "bubblewrap":
        return {"own_sockets"} if abi < 6 else set()
    return {"git", "process_list", "shared_memory", *["own_sockets"] * (abi < 9), *["moves"] * (abi < 2)}


@pytest.mark.parametrize("kind", ["bubblewrap", "bubblewrap:0", "landlock", "landlock:1", "landlock:4"], indirect=True)
async def test_every_restriction_holds_but_for_the_known_limits(kind):
    findings = await examine(kind)
    assert [finding for finding in findings if finding.status == "fails"] == []
    assert {finding.name for finding in findings if finding.status == "limited"} == limits_of(kind)
    assert {finding.name for finding in findings if finding.status == "not_tried"} <= {"capabilities", "kernel"}


async def test_a_sandbox_that_holds_nothing_is_found_out(monkeypatch):
    monkeypatch.setattr(stage, "confine", lambda request, *_: request)
    failed = {finding.name for finding in await examine("auto") if finding.status == "fails"}
    assert failed >= {"read", "home", "outside", "halfpi", "neighbours", "offline", "sockets", "processes"}


async def test_doctor_says_why_there_is_no_sandbox(paired):
    assert "turned the sandbox off. Every command counts as `host`" in await paired.command("doctor")
    report = json.loads(await paired.command("doctor", "--json"))
    assert (report["sandbox"], report["workspaces"][0]["sandboxed"]) == (None, False)


@as_root
def test_the_sandbox_tests_pass_as_a_plain_user():
    chosen = "known_limits or subfolder or secrets_inside or changes_nothing or unhindered or beforehand"
    passes_as_a_plain_user(Path(__file__).parent, "-k", chosen)
