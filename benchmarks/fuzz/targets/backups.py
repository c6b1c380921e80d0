"""A backup's file. An input's first byte says what the rest is:

g  the file       t  the tar inside it       j  its manifest, each of whose files then holds the same byte
"""

import gzip
import hashlib
import io
import json
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.fuzz.oracles import require
from halfpi_mind.backup.archive import BadBackup, is_backup, reading
from halfpi_mind.backup.manifest import NAME
from halfpi_mind.server import files

WORDS = ("/", "../", "./", "\\", "É", "a" * 98, files.DATABASE, files.LOCK, NAME, "0001-01-01T00:00:00+23:59")
_CONTENT = b"x"


def seeds() -> list[bytes]:
    each = {"size": len(_CONTENT), "sha256": hashlib.sha256(_CONTENT).hexdigest()}
    members = [{"name": name, **each} for name in (files.DATABASE, files.MIND_KEY, "keys/a")]
    head = {"format": 1, "version": "1.0", "revision": "0001", "made_at": "2030-01-02T03:04:05Z", "left_out": ["a"]}
    manifest = json.dumps(head | {"files": members}).encode()
    return [b"j" + manifest, b"t" + _tar(manifest), b"g" + gzip.compress(_tar(manifest), mtime=0)]


def _tar(manifest: bytes) -> bytes:
    try:
        names = [str(member["name"]).encode()[:100].decode() for member in json.loads(manifest)["files"][:9]]
    except (ValueError, LookupError, TypeError, RecursionError):
        names = []
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name, content in [(NAME, manifest), *((name, _CONTENT) for name in names)]:
            (header := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(header, io.BytesIO(content))
        return out.getvalue()


@patch("os.fsync", int)  # it would only wait
def check(data: bytes) -> bool:
    form, data = data[:1], data[1:]
    with TemporaryDirectory() as scratch:
        path, folder = Path(scratch, "backup"), Path(scratch, "unpacked").resolve()
        path.write_bytes(data if form == b"g" else gzip.compress(_tar(data) if form == b"j" else data, 1))
        folder.mkdir()
        try:
            with reading(path) as archive:
                listed = {folder / member.name: member.sha256 for member in archive.manifest.files}
                require(all(folder in file.resolve().parents for file in listed), "files stay in their folder")
                archive.unpack(folder)
        except BadBackup as error:
            require(str(error).isprintable(), "an error is printable")
            return False
        found = {file: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.rglob("*") if file.is_file()}
        require(found == listed and is_backup(path), "exactly the listed files are unpacked")
    return True
