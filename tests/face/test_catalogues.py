"""Catalogues, from a git repository to an installed pack."""

import pytest

from halfpi_face import FaceError, Refused
from halfpi_face._packs import catalogues
from halfpi_face._packs.addresses import GitAddress
from tests.support.catalogues import manifest, publish
from tests.support.world import World

WRITES = '[hand.permissions]\nrequires = ["file.write"]'


@pytest.fixture(scope="module")
def module_world(tmp_path_factory):
    bundled = tmp_path_factory.mktemp("bundled")
    (bundled / "shipped").mkdir()
    (bundled / "shipped/HAND.toml").write_text(manifest("shipped", description="Comes along"))
    with World() as world:
        yield world.start(env={"HALFPI_BUNDLED_PACKS": str(bundled)})


def found(world, *args, **options):
    return [each.name for each in world.call("search_packs", *args, **options)]


def test_every_layout_is_found_and_a_broken_pack_spoils_nothing(tmp_path):
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/HAND.toml").symlink_to("../one.HAND.toml")
    files = {
        "one.HAND.toml": manifest("one"),
        "two.hand.toml": manifest("two").encode("utf-16"),
        "a/b/deep/HAND.toml": manifest("deep"),
        "a/b/deep/tool.py": "pass",
        "a/b/deep/example/HAND.toml": manifest("example"),
        ".github/HAND.toml": manifest("hidden"),
        "bad/HAND.toml": "[hand",
        "binary/HAND.toml": b"\x89PNG\0\0\xff",
        "huge/HAND.toml": manifest("huge"),
        "huge/data": b"x" * 2**22,
        "twin/HAND.toml": manifest("One"),
    }
    shelf = catalogues.shelf_at(GitAddress.parse(publish(tmp_path, files)))
    assert {bundle.manifest.name: list(bundle.files) for bundle in shelf.bundles} == {
        "one": ["HAND.toml"],
        "two": ["HAND.toml"],
        "deep": ["HAND.toml", "example/HAND.toml", "tool.py"],
    }
    reasons = {each.path: each.reason for each in shelf.skipped}
    assert list(reasons) == ["bad", "binary", "huge", "twin"] and "halfpi-pack-" not in str(reasons)
    assert "bad/HAND.toml" in reasons["bad"] and "4 MiB" in reasons["huge"] and "one.HAND.toml" in reasons["twin"]


def test_a_repository_with_no_packs_or_too_many_is_refused(tmp_path, monkeypatch):
    url = publish(tmp_path, {"docs/README": "", "a/HAND.toml": "", "b/HAND.toml": ""})
    monkeypatch.setattr(catalogues, "CATALOGUE_PACKS", 1)
    for end, cause in (("#:docs", "no HAND.toml"), ("#:docs/README", "is a file"), ("", "more than 1 packs")):
        with pytest.raises(FaceError, match=cause):
            catalogues.shelf_at(GitAddress.parse(url + end))


def test_a_pack_is_found_installed_by_name_and_updated_only_after_a_refresh(shared, tmp_path):
    face, folder = shared.face, tmp_path / "Ann's packs"
    files = {"digest/HAND.toml": manifest("digest"), "gone/HAND.toml": manifest("gone"), "bad/HAND.toml": "["}
    added = face.cli("pack", "catalogue", "add", publish(folder, files))
    (catalogue,) = shared.call("catalogues")
    assert f"{catalogue.name} has 2 packs" in added.stdout and "Skipped bad:" in added.stderr
    assert [pack.name for pack in shared.call("packs")] == ["shipped"]
    assert "Mode: normal" in face.cli("pack", "install", "Digest", cwd=tmp_path).stdout

    publish(folder, {"digest/HAND.toml": manifest("digest", WRITES, version="2.0"), "gone/HAND.toml": None})
    assert shared.call("review_pack_update", "digest").review.version == "1.0"
    face.cli("pack", "catalogue", "refresh")
    listing = face.cli("pack", "search").stdout
    assert "differs" in listing and "(bundled)" in listing and "gone" not in listing
    assert "May write files" in face.cli("pack", "update", "digest", ok=False).stdout
    assert face.json("pack", "update", "digest", "--yes")["version"] == "2.0"

    shared.call("remove_catalogue", catalogue.name.upper())
    assert found(shared) == ["shipped"] and shared.call("pack", "digest").version == "2.0"


def test_a_search_needs_every_word_and_puts_names_first(shared, tmp_path):
    files = {
        "a.HAND.toml": manifest("alpha", description="Checks the Backup, 100% of it", tags=["nas"]),
        "b.HAND.toml": manifest("backup", author="Ann"),
        "c.HAND.toml": manifest("notes", description="每天早上汇总新笔记"),
    }
    shared.call("add_catalogue", publish(tmp_path, files), name="words")
    wanted = {
        "BACKUP": ["backup", "alpha"],
        "nas back": ["alpha"],
        "笔记": ["notes"],
        "ａｎｎ": ["backup"],
        "%": ["alpha"],
    }
    assert {query: found(shared, query, catalogue="words") for query in wanted} == wanted
    shared.call("remove_catalogue", "words")


def test_a_name_that_is_in_doubt_is_refused_and_a_folder_goes_first(shared, tmp_path, monkeypatch):
    for name in ("left", "right"):
        files = {f"{pack}/HAND.toml": manifest(pack, version=name) for pack in ("both", "shipped")}
        shared.call("add_catalogue", publish(tmp_path / name, files))
    monkeypatch.chdir(tmp_path)
    for source, cause in (
        ("both", "catalogue:left/both or catalogue:right/both"),
        ("shipped", "pack enable shipped"),
        ("absent", "no file or folder absent"),
        ("catalogue:none/both", "no catalogue 'none'"),
    ):
        with pytest.raises(Refused, match=cause):
            shared.call("review_pack", source=source)
    assert shared.call("review_pack", source="catalogue:right/both").review.version == "right"
    monkeypatch.chdir(tmp_path / "left")
    assert shared.call("review_pack", source="both").source == str(tmp_path / "left/both")
    with pytest.raises(Refused, match="another --name"):
        shared.call("add_catalogue", (tmp_path / "right").as_uri(), name="left")

    (tmp_path / "left").rename(tmp_path / "moved")
    publish(tmp_path / "right", {"new/HAND.toml": manifest("new")})
    assert "Not refreshed: left" in shared.face.cli("pack", "catalogue", "refresh", ok=False).stderr
    assert {each.name: each.packs for each in shared.call("catalogues")} == {"left": 2, "right": 3}
    for name in ("left", "right"):
        shared.call("remove_catalogue", name)


def test_an_agent_may_search_and_not_add(shared, tmp_path):
    agent = shared.add_face("helper", "agent")
    assert [each.name for each in agent.call("search_packs", "along")] == ["shipped"]
    with pytest.raises(Refused, match="operator"):
        agent.call("add_catalogue", publish(tmp_path, {"HAND.toml": manifest("mine")}))
