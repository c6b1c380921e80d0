"""The manual holds together: its links lead somewhere, and so do the code's references to it."""

import re
import tomllib
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

from halfpi_core import load_config
from halfpi_hand.policy.model import Policy
from halfpi_mind.config import MindFile

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def anchors(page):
    """As GitHub makes them, less the number that it gives to a repeated heading."""
    found = tokens(page)
    headings = [found[index + 1] for index, token in enumerate(found) if token.type == "heading_open"]
    titles = ["".join(part.content for part in heading.children) for heading in headings]
    return [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]


def links(page):
    """The file and the anchor of each relative link and image."""
    for token in tokens(page):
        for part in token.children or ():
            target = part.attrs.get("href") or part.attrs.get("src")
            if target and not re.match(r"\w+:", target):
                path, _, anchor = target.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


def test_each_relative_link_leads_to_a_file_and_to_one_heading():
    found = [(page, file, anchor) for page in PAGES for file, anchor in links(page)]
    assert len(found) > len(PAGES)
    broken = [
        f"{page.relative_to(ROOT)}: {file.name}#{anchor}"
        for page, file, anchor in found
        if not file.exists() or (anchor and anchors(file).count(anchor) != 1)
    ]
    assert not broken, "\n".join(broken)


def test_each_example_of_mind_toml_and_hand_toml_loads(tmp_path):
    examples = [token.content for page in PAGES for token in tokens(page) if token.info == "toml"]
    loaded = set()
    for example in examples:
        if "hand" in (keys := tomllib.loads(example)):  # a pack's manifest
            continue
        model = Policy if keys.keys() <= Policy.model_fields.keys() else MindFile
        required = "workspaces = []\n" if model is Policy and "workspaces" not in keys else ""
        (path := tmp_path / "example.toml").write_text(required + example)
        loaded.add(type(load_config(path, model)))
    assert loaded == {Policy, MindFile}


def test_the_contents_list_every_page():
    listed = {file for contents in DOCS.rglob("README.md") for file, _ in links(contents)}
    assert set(DOCS.rglob("*.md")) - listed <= {DOCS / "README.md"}


def test_no_page_keeps_limits_of_its_own():
    assert [page.name for page in PAGES[1:] if "limits" in anchors(page)] == ["limits.md"]


def test_the_pages_that_the_code_names_exist():
    folders = [*ROOT.glob("halfpi_*"), ROOT / "gateway_core", ROOT / "benchmarks"]
    files = [ROOT / "Dockerfile", *ROOT.glob("*.yaml"), *(file for each in folders for file in each.rglob("*.py"))]
    named = {name for file in files for name in re.findall(r"\bdocs/[a-z/-]+\.md", file.read_text())}
    assert named and [name for name in named if not (ROOT / name).exists()] == []
