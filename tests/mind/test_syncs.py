"""Mind syncs before it acts or tells. kill -9 leaves the page cache alone, so only the order of calls can show that."""

import re
import shutil
import subprocess

import pytest

from tests.support.model_server import call
from tests.support.postgresql import sqlite_only
from tests.support.world import until

pytestmark = [pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed"), sqlite_only]

HEARTBEAT_BYTES = 40
"""No message that says anything is as short."""


def test_nothing_is_sent_about_a_commit_that_is_not_synced(world, tmp_path):
    trace, plain = tmp_path / "trace", world.mind.argv
    tracer = [
        "strace",
        "-f",
        "-qq",
        "-yy",
        "--seccomp-bpf",
        "-e",
        "trace=pwrite64,fsync,fdatasync,sendto,sendmsg",
        "-o",
    ]
    if subprocess.run([*tracer, trace, "true"], capture_output=True).returncode:
        pytest.skip("strace may not trace here")
    world.mind.argv = lambda *args: [*tracer, trace, *plain(*args)] if "serve" in args else plain(*args)
    world.start(policy='deny_tools = ["read_file"]')  # so that Mind asks for no AGENTS.md, which needs no commit
    before = len(trace.read_text().splitlines())
    turn = world.begin(call("write_file", path="a", content="x"))
    until(lambda: len(world.model.requests) == 2)
    assert world.result(turn).status == "succeeded"

    story, syncing, face = "", set(), None
    for line in trace.read_text().splitlines()[before:]:
        thread = line.split()[0]
        if re.search(r"f(data)?sync\(\d+<.*mind\.db-wal>", line):
            syncing.add(thread)
        if thread in syncing and line.endswith("= 0"):
            syncing.remove(thread)
            story += "S"
        elif "POST /v1" in line:
            story += "m"
        elif (sent := re.search(r"sendto\(\d+<TCP:\[[\d.]+:(\d+)->[\d.]+:(\d+)\].*?, (\d+), 0,", line)) and (
            int(sent[1]) == world.mind.port and int(sent[3]) > HEARTBEAT_BYTES
        ):
            face = face or sent[2]  # the first answer goes to the Face
            story += "f" if sent[2] == face else "h"
    # request: accept; spending: ask; reply: dispatch; report: acknowledge; spending: ask; reply: the card
    assert re.fullmatch("S(fS|Sf)mShS(hS|Sh)mSf", story), story
