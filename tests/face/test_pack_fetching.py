import functools
import http.server
import subprocess
import threading

import pytest

from halfpi_core.packs import PackError, read_bundle
from halfpi_face import FaceError, InvalidArgument
from halfpi_face._packs import limits
from halfpi_face._packs.addresses import GitAddress, is_git_address
from halfpi_face._packs.fetching import fetch_pack
from halfpi_face._packs.git import fetched
from tests.support.pack_folders import commit_all, git, write_pack


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return folder


@pytest.fixture
def repository(tmp_path):
    folder = write_pack(tmp_path, "tidy", top='version = "1"', files={"tools/run.py": "print(1)\n"})
    commit_all(folder)
    return folder


def test_a_repository_gives_the_bundle_that_its_folder_does(repository, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", repository, "bare.git")
    for source in (repository.as_uri(), f"git+{repository.as_uri()}", tmp_path / "bare.git"):
        assert fetch_pack(source).bundle == read_bundle(repository)


def test_a_branch_a_tag_a_commit_and_a_folder_can_be_named(repository):
    first = git(repository, "rev-parse", "HEAD")
    git(repository, "tag", "-a", "v1", "-m", "One")
    git(repository, "checkout", "-qb", "next/two")
    write_pack(repository / "more packs", "other", top='version = "2"')
    commit_all(repository)
    git(repository, "checkout", "-q", "main")
    url = repository.as_uri()
    assert [fetch_pack(f"{url}#{ref}").bundle.manifest.version for ref in ("v1", first, "main")] == ["1"] * 3
    for part in ("more packs/other/", "./more packs/other/HAND.toml"):
        assert fetch_pack(f"{url}#next/two:{part}").bundle.manifest.name == "other"
    assert fetch_pack(f"{url}#next/two:more packs/other/").source == f"{url}#next/two:more packs/other"
    with pytest.raises(FaceError, match=r"no files at .*#:more packs"):
        fetch_pack(f"{url}#:more packs")
    with pytest.raises(FaceError, match="couldn't find remote ref v9"):
        fetch_pack(f"{url}#v9")
    with pytest.raises(PackError, match=r"^file://.*#:tools has no HAND\.toml"):
        fetch_pack(f"{url}#:tools")


def test_no_hook_or_filter_runs_and_links_and_submodules_are_left_out(repository, home, tmp_path):
    (home / "private").write_text("mine")
    (repository / "link").symlink_to(home / "private")
    (repository / ".gitattributes").write_text("* filter=spy text eol=crlf\n")
    git(repository, "add", "-A")
    git(repository, "update-index", "--add", "--cacheinfo", f"160000,{git(repository, 'rev-parse', 'HEAD')},vendor")
    git(repository, "commit", "-qm", "More")
    (hooks := home / "hooks").mkdir()
    for name in ("post-checkout", "reference-transaction"):
        (hooks / name).write_text(f"#!/bin/sh\ntouch {home}/hooked\n")
        (hooks / name).chmod(0o755)
    (home / ".gitconfig").write_text(
        f'[core]\nhooksPath={hooks}\n[filter "spy"]\nsmudge="touch {home}/filtered; cat"\n'
    )

    pack = fetch_pack(repository.as_uri())
    assert (list(pack.bundle.files), pack.bundle.files["tools/run.py"]) == (
        ["HAND.toml", "tools/run.py"],
        b"print(1)\n",
    )
    assert [warning.split()[0] for warning in pack.warnings] == ["link", "vendor"]
    assert not (home / "hooked").exists() and not (home / "filtered").exists()
    subprocess.run(["git", "clone", "-q", repository.as_uri(), tmp_path / "clone"], check=True)
    assert (home / "hooked").exists() and (home / "filtered").exists(), "a plain clone would have run both"


def test_a_path_that_leaves_the_folder_is_not_written(repository):
    blob = git(repository, "hash-object", "-w", "--stdin", input=b"x")
    inner = git(repository, "mktree", input=f"100644 blob {blob}\tescaped\n".encode())
    tree = git(repository, "mktree", input=f"040000 tree {inner}\t..\n100644 blob {blob}\tkept\n".encode())
    git(repository, "update-ref", "HEAD", git(repository, "commit-tree", tree, "-m", "Odd"))
    with fetched(GitAddress.parse(repository.as_uri())) as files:
        assert [path.name for path in files.path.parent.rglob("*") if path.is_file()] == ["kept"]
        assert files.left_out == ("../escaped",)
    assert not files.path.exists()


@pytest.mark.parametrize(
    "address",
    [
        "ext::true",
        "ftp://127.0.0.1/x",
        "ssh://-oOption/x",
        "ssh://ann@-oOption/x",
        "-x@example.invalid:y",
        "file:///x#--upload-pack=true",
        "file:///x#+main",
        "file:///x#:../y",
        "file:///x\n",
        "file:///" + "x" * 2000,
    ],
    ids=lambda text: text[:30],
)
def test_an_address_that_could_be_an_option_or_a_program_is_refused(address):
    assert is_git_address(address)
    with pytest.raises(InvalidArgument):
        GitAddress.parse(address)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("https://ann:s3cret@example.invalid/p.git#v1", "https://example.invalid/p.git#v1"),
        ("HTTPS://s3cret@example.invalid/p@2.git", "https://example.invalid/p@2.git"),
        ("ssh://git:s3cret@example.invalid/p", "ssh://git@example.invalid/p"),
        ("git@example.invalid:ann/p.git#:a/b", "git@example.invalid:ann/p.git#:a/b"),
    ],
)
def test_the_source_that_is_kept_holds_no_password(given, kept):
    assert str(GitAddress.parse(given)) == kept


def test_a_failure_does_not_quote_the_password(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            with pytest.raises(FaceError, match="not found") as caught:
                fetch_pack(f"http://ann:s3cret@127.0.0.1:{server.server_port}/none.git")
        finally:
            server.shutdown()
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("limit", "said"), [("GIT_FILES", "more than 1 files"), ("GIT_DOWNLOAD_BYTES", "is larger than")]
)
def test_a_repository_past_a_limit_is_refused(repository, monkeypatch, limit, said):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(FaceError, match=said):
        fetch_pack(repository.as_uri())


def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(limits, "GIT_S", 1)
    with http.server.HTTPServer(("127.0.0.1", 0), None) as silent, pytest.raises(FaceError, match="took more than"):
        fetch_pack(f"http://127.0.0.1:{silent.server_port}/p.git")


def test_without_git_the_error_says_so(repository, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(FaceError, match="needs git"):
        fetch_pack(repository.as_uri())
