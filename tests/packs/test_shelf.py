"""What holds for all the bundled packs."""

import re
from pathlib import Path

import pytest

from halfpi_core.packs import read_bundle

ROOT = Path(__file__).parents[2]
BUNDLES = {
    (bundle := read_bundle(path.parent)).manifest.name: bundle
    for path in sorted(ROOT.glob("halfpi_mind/packs/bundled/*/HAND.toml"))
}
ROWS = {
    found[1]: found[2].split("|")
    for found in re.finditer(
        r"^\| \[([a-z-]+)\]\(\1\.md\) \|(.*)\|$", (ROOT / "docs/packs/README.md").read_text(), re.M
    )
}


def test_a_new_mind_lists_the_ten_paused(world):
    world.start(hand=False)
    listed = {pack["name"]: pack["status"] for pack in world.face.json("pack", "list")}
    assert listed == dict.fromkeys(ROWS, "paused") and len(listed) == 10


@pytest.mark.parametrize("name", ROWS)
def test_a_pack_starts_and_asks_as_the_manual_says(name):
    manifest, (_, starts, asks, _) = BUNDLES[name].manifest, ROWS[name]
    triggers = manifest.triggers
    has = {"schedule": triggers.schedules, "webhook": triggers.webhook}
    has["event"] = set(triggers.events) - set(triggers.schedules)
    assert {kind for kind in has if has[kind]} == {kind for kind in has if kind in starts}
    assert triggers.manual and manifest.requires_approval == ("each run" in asks)
    assert any(tool.approval for tool in manifest.tools) == ("each post" in asks)
    assert not BUNDLES[name].warnings and (ROOT / f"docs/packs/{name}.md").exists()


@pytest.mark.parametrize("name", ROWS)
def test_a_pack_uses_nothing_that_a_users_own_could_not(name):
    inside = re.compile(rb"^\s*(from|import) (halfpi_(mind|hand|face)|halfpi_core\S*\._)", re.M)
    assert [path for path, data in BUNDLES[name].files.items() if inside.search(data)] == []
