"""Mind on a disk that is really full."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from halfpi_face import Refused
from halfpi_mind import limits
from tests.support.model_server import shell
from tests.support.postgresql import sqlite_only
from tests.support.world import PATIENCE_S, UNTIL_GO, until

pytestmark = sqlite_only


@pytest.fixture
def cramped(world):
    """A running world whose Mind has a small disk to itself."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m,mode=700", "tmpfs", world.mind.folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs")
    try:
        yield world.start(relay=True)
    finally:
        subprocess.run(["umount", "--lazy", world.mind.folder], check=True)


def fill(world):
    with (world.mind.folder / "junk").open("ab", buffering=0) as junk, pytest.raises(OSError, match="No space"):
        while True:
            junk.write(bytes(2**20))


def test_mind_starts_on_a_full_disk_and_takes_the_request_that_cleans_it(cramped):
    reserve = cramped.mind.folder / "mind.reserve"
    cramped.mind.kill()
    fill(cramped)
    cramped.mind.start()
    fill(cramped)  # whatever filled it is still at work
    assert "junk" in cramped.ask(shell(f"ls {cramped.mind.folder}", access="host")).logs_tail
    assert reserve.stat().st_size < limits.RESERVE_BYTES
    assert cramped.ask(shell(f"rm {cramped.mind.folder}/junk", access="host")).status == "succeeded"
    until(lambda: reserve.stat().st_size == limits.RESERVE_BYTES)


@pytest.mark.slow
def test_with_the_reserve_spent_requests_are_refused_and_hands_still_get_in(cramped):
    hand = cramped.hand
    turn = cramped.begin(shell(f"echo x >> tally; {UNTIL_GO}"))
    until(lambda: cramped.call("card", turn.id).runs and cramped.call("card", turn.id).runs[0].status == "running")
    with closing(sqlite3.connect(cramped.mind.folder / "mind.db", timeout=PATIENCE_S)) as store, store:
        store.execute("UPDATE devices SET version = '0.0.0' WHERE name = 'study'")  # so it comes back upgraded
    (cramped.mind.folder / "mind.reserve").unlink()
    fill(cramped)
    with pytest.raises(Refused, match="cannot write"):
        cramped.begin()
    hand.kill()
    until(lambda: not hand.online())
    hand.configure(top='description = "said while the disk was full"')
    hand.go()
    hand.start()
    (cramped.mind.folder / "junk").unlink()
    assert (cramped.result(turn).runs[0].status, hand.read("tally")) == ("succeeded", "x\n")
    until(lambda: cramped.call("hands")[0].description == "said while the disk was full")
