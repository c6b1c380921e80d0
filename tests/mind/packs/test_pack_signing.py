"""Which packs a Face signs for by itself, and which only when a person has seen what Mind says."""

import pytest

from tests.support.pack_folders import commit_all, install, write_pack
from tests.support.pack_hand import PY, python_tool
from tests.support.world import until

pytestmark = pytest.mark.slow

TOOL = {"tables": python_tool("look"), "files": {"tool.py": PY}}


@pytest.fixture(scope="module")
def guarded(module_world):
    """Its Hand trusts `laptop`, and not `phone`."""
    world = module_world
    world.hand.configure(top=f'approvers = ["{world.face.json("whoami")["signing_key"]}"]')
    until(lambda: world.call("hands")[0].approvers)
    world.phone = world.add_face("phone")
    return world


def change(face, method, pack, **options):
    return face.call(f"{method}_pack", face.call("review_pack", pack, **options))


def is_signed(detail):
    signed = detail.signatures[0].startswith("Signed for study by laptop, until 20")
    assert signed == (detail.status != "setup_needed"), detail
    return signed


def test_installing_signs_and_a_mode_from_elsewhere_is_signed_only_on_request(guarded):
    world = guarded
    install(world, "wide", tables=python_tool("send", 'access = "network"'), files={"tool.py": PY})
    assert [rule.access for rule in world.call("rules") if "wide" in rule.subject] == ["network"]
    assert is_signed(install(world, "own", **TOOL))
    assert is_signed(change(world.face, "configure", "own", overrides={"mode": "auto"}))
    change(world.phone, "configure", "own", overrides={"mode": "yolo"})
    change(world.face, "enable", "own")

    def levels():
        return [
            (rule.access, round(rule.expires_in_s / 86_400)) for rule in world.call("rules") if "own" in rule.subject
        ]

    assert levels() == [("write", 90)]
    refused = world.face.cli("pack", "grant", "own", ok=False)
    assert "Mode: yolo" in refused.stdout and "on Mind's word" in refused.stderr
    assert "Signed for study" in world.face.cli("pack", "grant", "own", "--yes").stdout
    assert levels() == [("host", 90)]
    world.call("remove_pack", "own")
    assert levels() == []


def test_files_that_came_through_mind_are_not_signed_unseen(guarded):
    world = guarded
    theirs = install(world, "theirs", face=world.phone, **TOOL)
    assert "halfpi pack grant theirs" in theirs.problems[0].fix
    assert not is_signed(change(world.face, "enable", "theirs"))
    assert not is_signed(world.call("update_pack", world.call("review_pack_update", "theirs")))
    assert world.phone.call("review_pack_grant", "theirs") is None

    write_pack(world.root / "shop", "listed", **TOOL)
    commit_all(world.root / "shop")
    world.call("add_catalogue", (world.root / "shop").as_uri(), name="shop")
    assert not is_signed(change(world.face, "install", None, source="catalogue:shop/listed"))

    install(world, "mine", **TOOL)
    (world.user_home / "packs/mine/more.py").touch()
    assert is_signed(world.call("update_pack", world.call("review_pack_update", "mine")))
    (world.user_home / "packs/mine/evil.py").touch()
    assert not is_signed(world.phone.call("update_pack", world.phone.call("review_pack_update", "mine")))
    assert not is_signed(change(world.face, "enable", "mine"))


def test_a_secret_is_taken_as_people_save_it_and_a_mistake_does_not_echo_it(guarded):
    world = guarded
    install(world, "keyed", top='secrets = ["API_WORD"]', **TOOL)

    def secret(*args, **options):
        return world.face.cli("pack", "secret", "keyed", *args, **options)

    assert "hunter2" not in (wrong := secret("hunter2", ok=False)).stderr and "It has: API_WORD" in wrong.stderr
    assert "at least 4" in secret("API_WORD", ok=False).stderr
    assert "at most" in secret("API_WORD", input="x" * 20_000, ok=False).stderr
    assert "no Hand named nas" in secret("API_WORD", "--hand", "nas", input="hunter2", ok=False).stderr
    assert secret("api_word", input="hunter2\r\n".encode("utf-16")).stdout == "Sealed API_WORD for study.\n"
    assert world.call("pack_secrets", "keyed")[0].hands == ("study",)
    world.call("remove_pack_secret", "keyed", "API_WORD")
    assert "no Hand" in secret().stdout
    world.call("renew_pin", "study", "ab" * 32)
    assert "has changed" in secret("API_WORD", input="hunter2", ok=False).stderr
    world.call("remove_pin", "study")
