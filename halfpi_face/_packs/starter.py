"""The pack that `pack new` writes."""

from pathlib import Path

from halfpi_core.packs import Bundle, PackError, pack_name

_MANIFEST = """\
# docs/pack-manifest.md has every key. The instructions are in PROMPT.md.
[hand]
name = "NAME"
version = "0.1.0"
description = "Sums up a folder of the workspace"
# device = "study"   # the Hand that it works on
# mode = "auto"      # change files without asking
timeout = 600        # seconds of work

[hand.permissions]
requires = ["file.read"]   # also: file.write, shell.exec, web.fetch, web.search

[hand.config]
sentences = 5

[[hand.parameters]]
name = "folder"
label = "Folder"
type = "path"
default = "."

# [[hand.triggers.events]]
# type = "schedule.cron"
# pattern = "0 8 * * 1-5"   # weekdays at 08:00

# [hand.notify]
# result = true
"""
_PROMPT = "Look through the folder {{folder}}, and say what is in it in at most {{sentences}} sentences.\n"
_TOOL_TABLE = """
# docs/pack-tools.md says what a tool gets, and what it can return.
[[hand.tools]]
name = "count_files"
description = "Count the files under a folder, by their endings."
command = ["{python}", "{pack}/count_files.py"]
access = "read"

[[hand.tools.arguments]]
name = "folder"
type = "path"
required = true
"""
_TOOL = '''\
"""Runs in the workspace. The call comes on stdin, and the model reads what is printed."""

import json
import sys
from collections import Counter
from pathlib import Path

folder = Path(json.load(sys.stdin)["args"]["folder"])
if not folder.is_dir():
    sys.exit(f"{folder} is not a folder.")
endings = Counter(path.suffix or "(none)" for path in folder.rglob("*") if path.is_file())
print("\\n".join(f"{ending}: {count}" for ending, count in endings.most_common()) or "No files.")
'''


def write_starter(folder: Path, *, tool: bool) -> Bundle:
    """Into a new or empty folder, after which the pack is named. Nothing is ever overwritten."""
    name = pack_name(folder.resolve().name)
    texts = {"HAND.toml": _MANIFEST.replace("NAME", name), "PROMPT.md": _PROMPT}
    if tool:
        texts["HAND.toml"] += _TOOL_TABLE
        texts["PROMPT.md"] += "Start with count_files.\n"
        texts["count_files.py"] = _TOOL
    try:
        bundle = Bundle.of({path: text.encode() for path, text in texts.items()})
    except (PackError, UnicodeError):
        bundle = None
    if bundle is None or bundle.manifest.name != name:
        raise PackError(f"A pack cannot be named {name!r}.", "Use letters, digits and hyphens.")
    if folder.exists() and not (folder.is_dir() and all(entry.name == ".git" for entry in folder.iterdir())):
        raise PackError(f"{folder} already exists, and is not an empty folder.", "Choose another name.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in bundle.files.items():
        with (folder / path).open("xb") as file:
            file.write(content)
    return bundle
