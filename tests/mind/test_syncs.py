"""Mind syncs before it acts or tells. kill -9 leaves the page cache alone, so only the order of calls can show that."""

import re
import shutil
import subprocess

import psutil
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
    world.ask(call("write_file", path="a", content="x"))  # by its end, Mind has said all that it says to a new Hand
    to_hand = {link.laddr.port for link in psutil.Process(world.hand.process.pid).net_connections("tcp")}

    def story(start=0):
        return "".join(letters(trace.read_text().splitlines()[start:], world.mind.port, to_hand))

    until(lambda: re.search("m.*m.*f", story()), "strace to write the first card's line")
    before = len(trace.read_text().splitlines())
    turn = world.begin(call("write_file", path="b", content="x"))
    until(lambda: len(world.model.requests) == 4)
    assert world.result(turn).status == "succeeded"
    until(lambda: re.search("m.*m.*f", story(before)), "strace to write the second card's line")
    # request: accept; spending: ask; reply: dispatch; report: acknowledge; spending: ask; reply: the card.
    # Work in the background may add a commit anywhere.
    assert re.fullmatch("S+(fS+|S+fS*)mS+hS+(hS+|S+hS*)mS+fS*", story(before))


def letters(lines, port, to_hand):
    """S for a sync that has ended; m, f and h for what is sent to the model, the Face and the Hand."""
    syncing = set()
    for line in lines:
        thread = line.split()[0]
        if re.search(r"f(data)?sync\(\d+<.*mind\.db-wal>", line):
            syncing.add(thread)
        if thread in syncing and line.endswith("= 0"):
            syncing.remove(thread)
            yield "S"
        elif "POST /v1" in line:
            yield "m"
        elif (sent := re.search(r"sendto\(\d+<TCP:\[[\d.]+:(\d+)->[\d.]+:(\d+)\].*?, (\d+), 0,", line)) and (
            int(sent[1]) == port and int(sent[3]) > HEARTBEAT_BYTES
        ):
            yield "h" if int(sent[2]) in to_hand else "f"
