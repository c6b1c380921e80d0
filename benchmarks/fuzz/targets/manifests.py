"""Packs. An input's first byte says what the rest is:

t  a HAND.toml, in either dialect       b  a bundle's bytes       n  the names of a pack's other files, one a line
"""

import hashlib
import json
import re
from datetime import UTC, datetime
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath

from benchmarks.fuzz.oracles import require
from halfpi_core import packs
from halfpi_core.packs import Bundle, Manifest, Overrides, PackError, Rights

WORDS = (
    *packs.CAPABILITIES,
    *packs.EventType,
    *packs.ParameterType,
    *Manifest.model_fields,
    *("{{depth}}", "{pack}/", "../", "mcp.", "hand", "password", "toggle", "api_key", "1979-05-27T07:32:00Z", "1h 30m"),
    *("@daily", "*/0", "L", "LW", "5#5", "5L", "31 2", "-sun", "(?P<", "(?a)(?u)", "{99999999999}", "[[a]]", "\\N{"),
    *"/.\\:,-*\ufeff\u200dＡé",
)
_SEEDS = Path(__file__).parent.parent / "seeds"
_BESIDE = {"tool.py": b"", "SKILL.md": b"---\nname: a\n---\nKnow this."}
_PLAIN = b'[hand]\nname = "a"\nprompt = "Do it."\n'
_NOW = datetime(2030, 3, 30, tzinfo=UTC)
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def seeds() -> list[bytes]:
    return [
        *(b"t" + path.read_bytes() for path in sorted(_SEEDS.glob("*.toml"))),
        b"t" + _PLAIN,
        b"t" + _PLAIN.decode().replace("\n", "\r\n").encode("utf-16"),
        b"b" + Bundle.of({"HAND.toml": _PLAIN, "PROMPT.md": b"Hi", "a/b.py": b"pass"}).to_bytes(),
        "ntools/a.py\ntools/b/é.py\nREADME.md".encode(),
    ]


def check(data: bytes) -> bool:
    try:
        bundle = _read(data[:1], data[1:])
    except PackError as error:
        _require_plain(str(error), error.advice)
        return False
    _require_plain(*bundle.warnings)
    packed = bundle.to_bytes()
    require(data[:1] != b"b" or packed == data[1:], "a bundle has one spelling")
    require(bundle.digest == hashlib.sha256(packed).hexdigest(), "a bundle is named by its digest")
    again = Bundle.from_bytes(packed)
    require((again.manifest, again.files) == (bundle.manifest, bundle.files), "Mind and a Hand read what the Face read")
    for name in bundle.files:
        path = PurePosixPath(name)
        require(str(path) == name and not path.is_absolute() and ".." not in path.parts, "files stay in their folder")
    _use(bundle.manifest)
    return True


def _read(form: bytes, data: bytes) -> Bundle:
    if form == b"b":
        return Bundle.from_bytes(data)
    if form == b"n":
        return Bundle.of(dict.fromkeys(data.decode(errors="surrogateescape").split("\n"), b"") | {"HAND.toml": _PLAIN})
    return Bundle.of(_BESIDE | {"HAND.toml": data})


def _use(manifest: Manifest) -> None:
    """What installing and running do with a manifest that was accepted."""
    require(Manifest.model_validate_json(manifest.model_dump_json()) == manifest, "a manifest survives being JSON")
    require(packs.configured(manifest, Overrides()) == manifest, "no overrides change nothing")
    rights = Rights.of(manifest)
    require(not rights.beyond(rights), "the same rights are no more rights")
    require(not _CONTROL.search("".join(rights.lines)), "rights read as they will run")
    times = list(islice(packs.firings(manifest, "Europe/Berlin", _NOW), 3))
    require(all(earlier < later for earlier, later in pairwise([_NOW, *times])), "firings are in order")
    for tool in manifest.tools:
        json.dumps(packs.tool_schema(tool), allow_nan=False)
    for parameter in (*manifest.parameters, *manifest.settings):
        if parameter.default is not None:
            require(parameter.read(parameter.default) == parameter.default, "a default fits its own parameter")
    values = packs.template_values(manifest, {})
    packs.fill([manifest.prompt, *(step.args for step in manifest.prepare)], values)
    require("\0" not in "".join(manifest.environment().values()), "settings can be put in an environment")


def _require_plain(*texts: str) -> None:
    text = "\n".join(texts)
    require(not _CONTROL.search(text), "errors and warnings hold no control characters")
