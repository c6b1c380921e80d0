"""A pack of tools written in a test, and a fake Mind's side of running them on a real Hand."""

import asyncio
import base64
import itertools
import json
import textwrap

from gateway_core import Pairing
from gateway_core.wire import Call, FetchBundle, FetchedBundle, Kind, PackContext
from halfpi_core import PackSecret
from halfpi_core.packs import Bundle
from halfpi_hand.packs.folders import PackFolder
from tests.support.pack_folders import manifest_text, tool_table

_numbers = itertools.count(1)
PY = """\
import json, os, sys
from pathlib import Path
given = json.load(sys.stdin)
names = "PACK STATE SCRATCH OUTPUT RESULT".split()
pack, state, scratch, output, result = (Path(os.environ[f"HALFPI_{name}"]) for name in names)
def answer(**fields):
    result.write_text(json.dumps(fields))
exec(given["args"]["code"])
"""


def python_tool(name, keys=""):
    """A tool that runs the Python in its argument `code`, with `PY`'s names."""
    return tool_table(name, ["{python}", "{pack}/tool.py"], keys + '\narguments = [{name = "code", type = "textarea"}]')


def files_of(name, tables, top="", **files):
    manifest = manifest_text(name, "Work.", top, tables)
    return {"HAND.toml": manifest, "tool.py": PY} | {f"{stem}.py": text for stem, text in files.items()}


class Served:
    def __init__(self, hand, name, tables, top="", **files):
        self.hand, self.mind = hand, hand.mind
        self.bundle = Bundle.of({path: text.encode() for path, text in files_of(name, tables, top, **files).items()})
        self.context = PackContext(id=f"pack_{name}", name=name, digest=self.bundle.digest, run=f"prun_{name}")
        self.folder = PackFolder.of(hand.folder / "packs", name, self.context.id)
        self.key = Pairing.load(hand.folder, Kind.HAND).identity.public_key
        self.fetches = 0

    def sealed(self, name, value, pack=None):
        return PackSecret.of(pack or self.context.name, name, value).sealed_for(self.key)

    def call(self, tool, code=None, context=None, said=None, **fields):
        known = self.bundle.manifest.tool(tool)
        args = {"pack": self.context.name, "digest": self.bundle.digest, "tool": tool}
        args |= {"args": {"code": textwrap.dedent(code)}} if code else {}
        args |= {"access": known.access.value, "timeout": float(known.timeout)}
        args |= {"approval": True} if known.approval else {}
        usual = {"tool": "pack_tool", "args": args | (said or {}), "access": known.access}
        return self.other(context, **usual | fields)

    def other(self, context=None, **fields):
        return Call(**{"workspace": "work", "turn": "t1", "pack": self.context.model_copy(update=context)} | fields)

    def shell(self, command, access="read", context=None, **fields):
        args = {"command": command, "access": access}
        return self.other(context, tool="exec_command", args=args, access=access, **fields)

    async def supply(self, run, data=None):
        await self.mind.take(FetchBundle, run=run)
        self.fetches += 1
        encoded = base64.b64encode(data or self.bundle.to_bytes()).decode()
        await self.mind.link.send(FetchedBundle(run=run, data=encoded))

    async def send(self, call, run=None, data=None):
        run = run or f"call{next(_numbers)}"
        supplying = asyncio.create_task(self.supply(run, data))
        try:
            return await self.mind.run(call, run)
        finally:
            supplying.cancel()

    async def run(self, tool, code=None, **options):
        return await self.send(self.call(tool, code, **options))

    async def json(self, tool, code, **options):
        """What the code printed, which must succeed."""
        outcome = await self.run(tool, code, **options)
        assert outcome.status == "succeeded", outcome
        return json.loads(outcome.output)
