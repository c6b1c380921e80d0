import pytest

from tests.support.model_server import call


@pytest.mark.slow
def test_a_proposal_is_reviewed_confirmed_edited_and_forgotten_from_the_command_line(shared):
    face = shared.face
    old = face.json("memory", "add", "Deploys go to the host osprey.", "--for", "30d", "--pack", "none")
    assert (old["status"], old["packs"]) == ("confirmed", []) and old["expires_at"]
    (proposal,) = shared.ask(call("propose_memory", text="Deploys go to the host\nheron.")).proposals
    assert "proposed   personal  Deploys go to the host\\nheron." in face.cli("memory").stdout
    assert f"confirm {proposal.id} [--replaces {old['id']}]" in face.cli("memory", "show", proposal.id).stdout

    shown = face.cli("memory", "confirm", proposal.id, "--replaces", old["id"], "--pin", "--role", "operator").stdout
    assert "confirmed, pinned" in shown and "operator; every pack" in shown
    edited = face.json("memory", "edit", proposal.id, "--text", "每次部署之前先备份")
    assert [(found["id"], found["pinned"]) for found in face.json("memory", "search", "部署")] == [(edited["id"], True)]
    face.cli("memory", "forget", edited["id"])
    assert [each["status"] for each in face.json("memory", "list", "--all")] == ["forgotten", "forgotten", "superseded"]
    assert "cannot hold for 'soon'" in face.cli("memory", "add", "x", "--for", "soon", ok=False).stderr
