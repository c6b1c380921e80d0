"""Taking files from a git repository. Nothing is checked out, so no hook, filter or submodule has a say."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

import psutil

from halfpi_face._errors import FaceError
from halfpi_face._packs import limits
from halfpi_face._packs.addresses import PROTOCOLS, GitAddress, without_credentials

_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false")
_OF_ANOTHER_REPOSITORY = ("GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE")
_REGULAR = (b"100644", b"100755", b"100664")


@dataclass(frozen=True)
class Fetched:
    path: Path
    """The address's folder or file."""
    commit: str
    left_out: tuple[str, ...]
    """Links and submodules."""


@contextmanager
def fetched(address: GitAddress) -> Iterator[Fetched]:
    """The files of one commit, in a temporary folder. Blocks, and uses the person's own git credentials."""
    with TemporaryDirectory(prefix="halfpi-pack-") as temporary:
        git, top = _Git(Path(temporary, "git"), address), Path(temporary, "files", name_of(address))
        git.folder.mkdir()
        git.ask("init", "--quiet", "--bare", "--template=")
        git.ask("fetch", "-q", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", *_wanted(address))
        commit = git.ask("rev-parse", "--verify", "FETCH_HEAD^{commit}").decode().strip()
        files, left_out = _entries(git.ask("ls-tree", "-rlz", commit, "--", address.folder or "."), address)
        with git.output("cat-file", "--batch", given=b"".join(id + b"\n" for id in files.values())) as blobs:
            for name in files:
                size = int(blobs.readline().split()[2])
                (top / name).parent.mkdir(parents=True, exist_ok=True)
                (top / name).write_bytes(blobs.read(size))
                blobs.readline()
        yield Fetched(top / address.folder, commit, left_out)


def _wanted(address: GitAddress) -> tuple[str, str]:
    return address.url, address.ref or "HEAD"


def name_of(address: GitAddress) -> str:
    name = address.url.rstrip("/").removesuffix(".git").replace(":", "/").rpartition("/")[2]
    return name[:100] if _is_plain(name) else "repository"


def _is_plain(part: str) -> bool:
    return part.lower() not in ("", ".", "..", ".git") and (os.name != "nt" or not set(part) & set("\\:"))


def _entries(listing: bytes, address: GitAddress) -> tuple[dict[str, bytes], tuple[str, ...]]:
    """The regular files' object ids by path, and the paths of the rest."""
    files, left_out, total = {}, [], 0
    for line in filter(None, listing.split(b"\0")):
        facts, _, path = line.partition(b"\t")
        (mode, _, id, size), name = facts.split(), os.fsdecode(path)
        if mode in _REGULAR and size.isdigit() and all(map(_is_plain, name.split("/"))):
            files[name], total = id, total + int(size)
        else:
            left_out.append(name)
    if len(files) > limits.GIT_FILES or total > limits.GIT_FILES_BYTES:
        most = f"{limits.GIT_FILES:,} files or {limits.GIT_FILES_BYTES // 2**20} MiB"
        raise FaceError(f"{address} has more than {most}.", "Name a folder in it: URL#:FOLDER.")
    if not files:
        raise FaceError(f"There are no files at {address}.", "Check the folder's name. Links are not followed.")
    return files, tuple(left_out)


@dataclass(frozen=True)
class _Git:
    folder: Path
    address: GitAddress

    def ask(self, *arguments: str) -> bytes:
        with self.output(*arguments) as output:
            return output.read()

    @contextmanager
    def output(self, *arguments: str, given: bytes = b"") -> Iterator[IO[bytes]]:
        if not (program := shutil.which("git")):
            raise FaceError("Fetching from a repository needs git.", "Install it, or give the path of a folder.")
        argv = [program, "--literal-pathspecs", *(word for each in _SETTINGS for word in ("-c", each)), *arguments]
        with TemporaryFile() as input, TemporaryFile() as output, TemporaryFile() as errors:
            input.write(given)
            input.seek(0)
            with subprocess.Popen(argv, stdin=input, stdout=output, stderr=errors, env=self._environment()) as process:
                try:
                    self._wait(process, output, errors)
                finally:
                    _stop(process)
            if process.returncode:
                errors.seek(0)
                said = " ".join(without_credentials(errors.read(65536).decode(errors="replace")).split())
                advice = "Check the URL and the ref, and that `git clone` works with them here."
                raise FaceError(f"Cannot fetch {self.address}: {said[: limits.GIT_ERROR_CHARS]}", advice)
            output.seek(0)
            yield output

    def _environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}
        own = {"GIT_DIR": str(self.folder), "GIT_ALLOW_PROTOCOL": ":".join(PROTOCOLS), "LC_ALL": "C"}
        return inherited | own | ({} if os.isatty(0) else {"GIT_TERMINAL_PROMPT": "0"})

    def _wait(self, process: subprocess.Popen[bytes], *outputs: IO[bytes]) -> None:
        deadline = time.monotonic() + limits.GIT_S
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(limits.GIT_POLL_S)
            advice = "Clone it yourself, and give the path of the folder."
            printed = max(os.fstat(output.fileno()).st_size for output in outputs)
            if _size_of(self.folder) > limits.GIT_DOWNLOAD_BYTES or printed > 2 * limits.GIT_FILES_BYTES:
                raise FaceError(f"{self.address} is larger than {limits.GIT_DOWNLOAD_BYTES // 2**20} MiB.", advice)
            if process.returncode is None and time.monotonic() > deadline:
                raise FaceError(f"Fetching {self.address} took more than {limits.GIT_S} s.", advice)


def _size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size
    return total


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With its transport. They share our process group, so that they can ask for a password."""
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
