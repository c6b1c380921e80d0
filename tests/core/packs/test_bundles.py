import hashlib
import os
import struct

import pytest

from halfpi_core.packs import Bundle, PackError, read_bundle

PLAIN = b'[hand]\nname = "tally"\ndescription = "Count"\n'
WITH_TOOL = PLAIN + b'[[hand.tools]]\nname = "count"\ncommand = ["{python}", "{pack}/lib/count.py"]\n'


def folder_of(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def test_a_folder_gives_its_files_without_the_litter(tmp_path):
    litter = dict.fromkeys((".env", ".git/config", "lib/__pycache__/a.pyc", "HAND.toml~", "._HAND.toml"), b"x")
    own = {"Hand.TOML": WITH_TOOL, "prompt.MD": "数一数\r\n".encode("utf-16"), "lib/count.py": b"1\r\n"}
    folder = folder_of(tmp_path / "tally", own | litter)
    bundle = read_bundle(folder)
    assert bundle.files == {"HAND.toml": WITH_TOOL, "PROMPT.md": "数一数\n".encode(), "lib/count.py": b"1\r\n"}
    assert bundle.manifest.prompt == "数一数"
    assert read_bundle(folder / "Hand.TOML") == Bundle.from_bytes(bundle.to_bytes()) == bundle
    assert bundle.digest == hashlib.sha256(bundle.to_bytes()).hexdigest()


def test_the_digest_covers_paths_and_bytes():
    others = ({}, {"a": b"bc"}, {"ab": b"c"}, {"a": b"bd"}, {"a": b"", "bc": b""})
    assert len({Bundle.of({"HAND.toml": PLAIN, **files}).digest for files in others}) == len(others)


@pytest.mark.parametrize("name", ["tally.HAND.toml", "HAND.toml", "tally.hand.toml.txt"])
def test_a_lone_manifest_leaves_its_neighbours(tmp_path, monkeypatch, name):
    folder = folder_of(tmp_path / "Downloads", {name: PLAIN, "taxes.pdf": b"x", "PROMPT.md": b"Go"})
    assert list(read_bundle(folder / name).files) == ["HAND.toml", "PROMPT.md"]
    monkeypatch.setenv("HOME", str(folder))
    assert list(read_bundle(folder).files) == ["HAND.toml", "PROMPT.md"]
    (folder / name).write_bytes(PLAIN + b"prompt = 'Its own'")
    assert list(read_bundle(folder / name).files) == ["HAND.toml"]


def test_a_lone_manifest_cannot_name_a_neighbour_into_the_pack(tmp_path):
    folder_of(tmp_path, {"tally.HAND.toml": WITH_TOOL, "lib/count.py": b"1"})
    with pytest.raises(PackError, match="not among the pack's files") as error:
        read_bundle(tmp_path / "tally.HAND.toml")
    assert "give that folder" in error.value.advice
    assert "lib/count.py" in read_bundle(tmp_path).files


@pytest.mark.parametrize(("name", "target"), [("a.txt", "out/a"), ("lib", "out"), ("PROMPT.md", "out/a")])
def test_a_link_is_refused(tmp_path, name, target):
    folder_of(tmp_path, {"out/a": b"private", "tally/HAND.toml": PLAIN})
    (tmp_path / "tally" / name).symlink_to(tmp_path / target)
    with pytest.raises(PackError, match=f"{name} is a link"):
        read_bundle(tmp_path / "tally")


def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(folder_of(tmp_path, {"HAND.toml": PLAIN}) / "pipe")
    with pytest.raises(PackError, match="not a plain file"):
        read_bundle(tmp_path)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": b""}, "has no HAND.toml"),
        ({"a.HAND.toml": PLAIN, "b.HAND.toml": PLAIN}, "has 2 manifests"),
        ({"HAND.toml": PLAIN, "big": bytes(4 * 2**20)}, "over 4 MiB"),
        ({"HAND.toml": PLAIN} | {str(n): b"" for n in range(500)}, "more than 500 files"),
        ({"HAND.toml": PLAIN, "a/" * 13 + "b": b""}, "12 folders deep"),
    ],
)
def test_a_folder_that_is_no_pack_is_refused(tmp_path, files, cause):
    with pytest.raises(PackError, match=cause):
        read_bundle(folder_of(tmp_path, files))


def packed(*entries):
    files = sorted([(b"HAND.toml", PLAIN), *((path.encode(), b"x") for path in entries)])
    return b"halfpi-pack 1\n" + b"".join(struct.pack(">HI", len(p), len(c)) + p + c for p, c in files)


@pytest.mark.parametrize(
    "paths",
    [
        ["../a"],
        ["/a"],
        ["a/../../b"],
        ["a//b"],
        ["a\\b"],
        ["C:a"],
        ["a\0"],
        [""],
        [".git/x"],
        ["\u200c../a"],
        ["a" * 241],
        ["hand.toml"],
        ["a", "a/b"],
        ["A/b", "a/c"],
        ["a", "a"],
    ],
)
def test_bytes_with_a_path_that_is_not_safe_to_create_are_refused(paths):
    assert "a/b" in Bundle.from_bytes(packed("a/b")).files
    with pytest.raises(PackError):
        Bundle.from_bytes(packed(*paths))


def test_cut_or_padded_bytes_are_refused():
    whole = packed()
    for data in (*(whole[:size] for size in range(len(whole))), whole + b"\0"):
        with pytest.raises(PackError, match="damaged"):
            Bundle.from_bytes(data)
