"""The patch for a file that runs changed and then deleted.

After `v` come the file's versions, with `|` between them, and difflib writes their diffs. Otherwise the input is the
diffs themselves, as a faulty Hand might report them.
"""

import difflib
import re
from itertools import pairwise

from benchmarks.fuzz.oracles import require
from gateway_core.wire import FileDiff
from halfpi_face._terminal.patches import applicable

WORDS = ("|", "\n", "\r", "\f", "\u2028", "-- a\n", "++ b\n", "@@ -1 +1 @@\n", "\\ No newline\n", "diff --git ", "٣")
_HEAD = "diff --git a/f b/f\n"
_VERSIONS = ["a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n", "A\nb\nc\nd\ne\nf\ng\nh\ni\nJ", "b\nc\n"]


def seeds() -> list[bytes]:
    return [("v" + "|".join(_VERSIONS)).encode(), ("d" + "|".join(_diffs(_VERSIONS))).encode()]


def check(data: bytes) -> bool:
    parts = data[1:].decode(errors="replace").split("|")[:8]
    if data[:1] != b"v":
        return _patch(parts) is not None
    if len(data) > 2000 or not all(parts) or any(old == new for old, new in pairwise(parts)):
        return False  # difflib is slow on much text
    require(_patch(_diffs(parts)) is not None, "true diffs give a patch")
    require(_body(_patch(_diffs(parts))) == _body(_diffs(parts[:1])[0]), "the patch deletes the first version")
    return True


def _patch(diffs: list[str]) -> str | None:
    changes = ["modified"] * (len(diffs) - 1) + ["deleted"]
    place = {"run": "r", "hand": "h", "workspace": None, "path": "f"}
    return applicable([FileDiff(**place, change=change, diff=d) for change, d in zip(changes, diffs, strict=True)])


def _body(patch: str | None) -> str:
    return (patch or "").partition(" +0,0 @@\n")[2]


def _diffs(versions: list[str]) -> list[str]:
    diffs = []
    for old, new in pairwise([*versions, ""]):
        before, after = (re.findall(r".*\n|.+", text) for text in (old, new))
        rows = difflib.unified_diff(before, after, "a/f", "b/f" if new else "/dev/null")
        ended = (row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in rows)
        diffs.append(_HEAD + "deleted file mode 100644\n" * (not new) + "".join(ended))
    return diffs
