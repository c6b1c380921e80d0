"""What a pack lacks shows as `setup_needed`, with its fix, until it is there."""

import os
import sys

import pytest

from halfpi_core.tools import NeedsArguments
from halfpi_face import Refused
from halfpi_hand.packs.needs import probe
from tests.support.model_server import say
from tests.support.pack_folders import install
from tests.support.world import World, until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        world.start(hand=False)
        world.programs, world.modules = world.root / "bin", world.root / "modules"
        world.programs.mkdir()
        world.modules.mkdir()
        world.hand_env = {"PATH": f"{world.programs}:/usr/bin:/bin", "PYTHONPATH": str(world.modules), "MINE": "abcdef"}
        world.add_hand("study", hand_env=world.hand_env)
        yield world


def provide(world, program):
    (world.programs / program).write_text("#!/bin/sh\n")
    (world.programs / program).chmod(0o755)


def problems(pack):
    return [(each.cause, each.fix) for each in pack.problems]


def test_a_missing_program_has_its_fix_and_any_of_its_names_will_do(shared):
    needs = '[hand.needs]\nprograms = ["sh", "hp-one | hp-two"]\ninstall = { hp-one = "apt install one" }'
    pack = install(shared, "programs", tables=needs)
    assert pack.status == "setup_needed"
    assert problems(pack) == [("study lacks the program hp-one or hp-two.", "apt install one")]
    provide(shared, "hp-two")
    assert {each.name: each.status for each in shared.call("packs")}["programs"] == "idle"


def test_a_setting_can_name_the_program(shared):
    tables = '[hand.needs]\nprograms = ["{{path}} | hp-usual"]\n[[hand.settings]]\nname = "path"'
    assert install(shared, "placed", tables=tables).problems[0].cause == "study lacks the program hp-usual."
    shared.face.cli("pack", "configure", "placed", "--set", "path=/bin/sh")
    assert shared.call("pack", "placed").status == "idle"


def test_a_start_is_refused_until_the_program_is_there_with_no_listing_in_between(shared):
    install(shared, "late", say("Done."), tables='[hand.needs]\nprograms = ["hp-late"]')
    with pytest.raises(Refused, match=r"lacks the program hp-late\. Install it on study"):
        shared.call("run_pack", "late")
    provide(shared, "hp-late")
    assert shared.face.json("pack", "run", "late")["status"] == "completed"


def test_an_automatic_start_finds_a_program_that_was_installed_since(shared):
    listening = '[[hand.triggers.events]]\ntype = "pack.completed"\npattern = "first"'
    install(shared, "first", say("Go."))
    install(shared, "second", say("Done."), tables=f'[hand.needs]\nprograms = ["hp-chained"]\n{listening}')
    provide(shared, "hp-chained")
    shared.call("run_pack", "first")
    until(lambda: shared.call("pack_runs", "second") or shared.call("pack_stats", "second").skips, "the event")
    assert shared.call("pack_stats", "second").skips == ()


def test_a_module_counts_once_it_is_installed(shared):
    pack = install(shared, "modules", tables='[hand.needs]\nmodules = ["json", "hp_module"]')
    assert [cause for cause, _ in problems(pack)] == ["study lacks the Python module hp_module."]
    (shared.modules / "hp_module.py").write_text("raise SystemExit")
    assert shared.call("pack", "modules").status == "idle"


def test_a_secret_is_met_by_a_sealed_one_or_by_a_variable_that_the_owner_passes(shared):
    secrets = [("TOKEN", ""), ("MINE", ""), ("EXTRA", "optional = true")]
    pack = install(shared, "keyed", tables="".join(f'[[hand.secrets]]\nname = "{n}"\n{rest}\n' for n, rest in secrets))
    assert [fix for _, fix in problems(pack)] == [f"Run `halfpi pack secret keyed {n}`." for n in ("TOKEN", "MINE")]
    shared.call("set_pack_secret", "keyed", "TOKEN", "a-long-secret")
    assert problems(shared.call("pack", "keyed")) == problems(pack)[1:]
    shared.hand.configure(top='pass_env = ["MINE"]')
    until(lambda: shared.call("pack", "keyed").status == "idle", "the variable")


def test_a_required_setting_is_needed_while_it_is_blank(shared):
    declared = [("sites", 'type = "list"\nlabel = "Sites"'), ("topic", ""), ("least", 'type = "integer"\ndefault = 0')]
    tables = "".join(f'[[hand.settings]]\nname = "{name}"\nrequired = true\n{rest}\n' for name, rest in declared)
    pack = install(shared, "unset", say("Done."), tables=tables)
    assert problems(pack) == [
        ("The setting sites (Sites) has no value.", "Run `halfpi pack configure unset --set sites=VALUE`."),
        ("The setting topic has no value.", "Run `halfpi pack configure unset --set topic=VALUE`."),
    ]
    with pytest.raises(Refused, match="--set sites=VALUE"):
        shared.call("run_pack", "unset")
    assert shared.face.json("pack", "configure", "unset", "--set", "sites=[]", "--set", "topic= ")
    assert problems(shared.call("pack", "unset")) == problems(pack)
    assert shared.face.json("pack", "configure", "unset", "--set", "sites=a,b", "--set", "topic=tea")
    assert shared.call("pack", "unset").status == "idle"


def test_other_packs_and_mcp_servers_are_needs_too(shared):
    pack = install(shared, "needy", requires=["mcp.notes"], tables='[hand.needs]\npacks = ["helper"]')
    assert problems(pack) == [
        ("It needs the pack helper.", "Run `halfpi pack install helper`."),
        ("study has no MCP server notes.", "Add [mcp.notes] to its hand.toml."),
    ]
    install(shared, "helper")
    assert problems(shared.call("pack", "needy")) == problems(pack)[1:]
    shared.call("pause_pack", "helper")
    assert problems(shared.call("pack", "needy"))[0][1] == "Run `halfpi pack enable helper`."


def test_the_last_answer_outlasts_mind_and_an_offline_hand(shared):
    install(shared, "stored", tables='[hand.needs]\nprograms = ["hp-stored"]')
    shared.hand.kill()
    shared.mind.restart()
    assert [each.status for each in shared.call("pack", "stored").problems] == ["setup_needed", "unavailable"]
    provide(shared, "hp-stored")
    shared.hand.start(shared.hand_env)
    assert shared.call("pack", "stored").status == "idle"


def test_looking_for_a_module_imports_nothing(tmp_path, monkeypatch):
    (tmp_path / "hp_outer" / "inner").mkdir(parents=True)
    (tmp_path / "hp_outer" / "__init__.py").write_text("raise SystemExit")
    (tmp_path / "hp_outer" / "inner" / "leaf.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    names = "hp_outer.inner.leaf", "hp_outer.other", "hp_outer.inner.leaf.more", "not a name", ".", ""
    found = probe(NeedsArguments(modules=names, programs=("a\0b",)), {"PATH": os.defpath}).output
    assert found == '{"programs": [false], "modules": [true, false, false, false, false, false], "variables": []}'
    assert "hp_outer" not in sys.modules
