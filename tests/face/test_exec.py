"""`halfpi exec` and `Face.exec`, through real processes."""

import hashlib
import os
import random
import signal
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway_core import Caller, CommandError, Pairing
from gateway_core.wire import Exec, Kind, RawInput, ReadRaw, WriteRaw
from halfpi_face import OutputLost
from halfpi_face._exec.frames import Frames
from halfpi_hand.raw import limits
from halfpi_hand.runs.logs import prune_logs
from tests.support.model_server import call, say
from tests.support.world import PATIENCE_S, UNTIL_GO, finish, until

WINDOW_BYTES = limits.SEGMENT_BYTES * limits.WINDOW_SEGMENTS
TOKEN = "ghp_" + "aB3" * 12


def execute(world, command, **options):
    out, err = bytearray(), bytearray()
    run = world.call("exec", "study", command, stdout=out.extend, stderr=err.extend, **options)
    return run, bytes(out), bytes(err)


def spawn(world, *words, **options):
    return world.face.spawn("face", "exec", "study", *words, **options)


def held(hand):
    """How many segments of raw input and output are on the Hand's disk."""
    folders = hand.folder.glob("*/run_*/std*")
    return sum(name.isdigit() for folder in folders for _, _, names in os.walk(folder) for name in names)


def ask_mind(world, face, command):
    async def asking():
        async with Caller(Pairing.load(face.home / "face", Kind.FACE)) as caller:
            return await caller.call(command)

    return world.wait_for(asking())


def test_the_streams_stay_apart_and_an_open_stdin_holds_nothing_up(shared):
    never_closed, writer = os.pipe()
    process = spawn(shared, "--", "sh", "-c", r"printf 'a  b\377\033[2J'; echo err >&2; exit 3", stdin=never_closed)
    assert (*process.communicate(timeout=PATIENCE_S), process.returncode) == (b"a  b\xff\x1b[2J", b"err\n", 3)
    os.close(never_closed)
    os.close(writer)


def test_our_own_failures_exit_255_with_nothing_on_stdout(shared):
    for words, cause in ((("nas", "--", "true"), "nas"), (("study", "--access", "all", "--", "true"), "--access")):
        done = shared.face.cli("exec", *words, ok=False)
        assert (done.returncode, done.stdout) == (255, "") and cause in done.stderr


def test_input_comes_back_exactly_and_none_of_it_stays_on_the_hand(shared):
    data = random.Random(1).randbytes(1_500_000)
    run, out, err = execute(shared, "cat; echo done >&2", stdin=data)
    assert (run.exit_code, out == data, err, held(shared.hand)) == (0, True, b"done\n", 0)
    assert execute(shared, "head -c 3", stdin=data)[1] == data[:3]


def test_only_the_face_that_started_it_gets_the_unmasked_bytes(shared):
    (shared.hand.work / "token").write_text(TOKEN)
    run, out, _ = execute(shared, "head -c 20 token; sleep 0.05; echo between >&2; sleep 0.05; tail -c +21 token")
    assert out.decode() == TOKEN
    for path in (*shared.mind.home.rglob("*"), *shared.hand.folder.glob("*/run_*/**/*")):
        assert not path.is_file() or TOKEN[20:].encode() not in path.read_bytes(), path
    with pytest.raises(CommandError, match="Only the Face that started"):
        ask_mind(shared, shared.add_face("phone"), ReadRaw(run=run.id))


def test_the_model_cannot_ask_for_a_raw_run(shared):
    args = {"command": "true", "raw": True}
    steps = call("exec_command", **args), call("use_hand", hand="study", tool="exec_command", args=args), say("no")
    assert [(run.status, run.refused_by) for run in shared.ask(*steps).runs] == [("rejected", "mind")] * 2


def test_one_does_not_wait_for_another_and_neither_is_a_listed_conversation(shared):
    before = shared.call("conversations")
    waiting = spawn(shared, "--", f"echo ready; {UNTIL_GO}")
    assert waiting.stdout.readline() == b"ready\n"
    execute(shared, "touch go")
    finish(waiting)
    assert shared.call("conversations") == before


def test_a_repeated_request_runs_once_and_never_passes_off_missing_output(shared):
    for _ in range(2):
        assert execute(shared, "echo x >> tally; exit 4", request_id="quiet")[0].exit_code == 4
    assert shared.hand.read("tally") == "x\n"
    execute(shared, "echo x", request_id="loud")
    with pytest.raises(OutputLost, match="exited 0"):
        execute(shared, "echo x", request_id="loud")


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (None, 141)])
def test_a_signal_or_a_closed_pipe_cancels_it_even_while_its_reader_is_stuck(shared, how, status):
    process = spawn(shared, "--", "yes")
    assert process.stdout.read(2) == b"y\n"
    if how:
        process.send_signal(how)
    else:
        process.stdout.close()
    assert process.wait(PATIENCE_S) == status
    until(lambda: shared.call("runs", all=True, limit=1)[0].status == "cancelled")
    assert held(shared.hand) == 0


@pytest.mark.slow
def test_a_terminal_gets_no_escape_code(shared, terminal):
    shown = terminal(shared.face, "exec", "study", "--", r"printf '\033]0;x\a\033[31mred\302\233'; printf '\033c' >&2")
    text = shown.read()
    assert "red" in text and not set(text) & set("\x1b\a\x9b")


def test_output_that_nobody_comes_for_is_deleted(shared):
    run = ask_mind(shared, shared.face, Exec(hand="study", command="echo unread")).runs[0]
    shared.call("run", run, wait=True)
    (spool,) = shared.hand.folder.glob(f"*/{run}/claim")
    for later_s, left in ((0, 1), (limits.UNREAD_RETENTION_S + 1, 0)):
        prune_logs(spool.parents[1], time.time() + later_s)
        assert held(shared.hand) == left


@pytest.mark.slow
def test_a_slow_reader_slows_the_command_and_loses_nothing_to_restarts(world):
    world.start(relay=True)
    data = random.Random(2).randbytes(WINDOW_BYTES + 4_000_000)
    (world.hand.work / "big").write_bytes(data)
    process = spawn(world, "--access", "read", "--", "cat", "big")
    until(lambda: held(world.hand) >= limits.WINDOW_SEGMENTS)
    assert held(world.hand) <= limits.WINDOW_SEGMENTS + 1 and world.call("runs")[0].status == "running"
    got = b""
    for fault in (world.hand.relay.cut, world.mind.restart, world.hand.kill):
        got += process.stdout.read(1_000_000)
        fault()
    with ThreadPoolExecutor() as pool:
        rest = pool.submit(process.stdout.read)
        until(lambda: b"study is offline" in process.stderr.readline())
        world.hand.start()
    got += rest.result()
    assert (process.wait(PATIENCE_S), hashlib.sha256(got).digest()) == (0, hashlib.sha256(data).digest())
    assert held(world.hand) == 0


@pytest.mark.slow
def test_a_hand_with_approvers_takes_only_signed_input(world):
    world.start(hand=False)
    key = Pairing.load(world.face.home / "face", Kind.FACE).identity.signing_key
    world.add_hand("study", policy=f'approvers = ["{key}"]')
    assert execute(world, "tee kept", stdin=b"mine")[1] == b"mine"
    run = ask_mind(world, world.face, Exec(hand="study", command="sh", stdin=True)).runs[0]
    world.call("approve", world.approval().id)
    with pytest.raises(CommandError, match="only from its approvers"):
        ask_mind(world, world.face, WriteRaw(run=run, input=RawInput(offset=0, data="aWQK")))


def test_frames_may_be_cut_anywhere():
    pieces = [(1, b"one"), (1, b"\0\1"), (2, b"two"), (1, b"three")]
    stream = b"".join(struct.pack("!BI", number, len(data)) + data for number, data in pieces)
    for cut in range(len(stream)):
        frames = Frames()
        parts = [*frames.split(stream[:cut]), *frames.split(stream[cut:])]
        assert [(n, byte) for n, data in parts for byte in data] == [(n, byte) for n, data in pieces for byte in data]


def test_an_option_of_the_command_without_the_dashes_gets_the_way_out(shared):
    done = shared.face.cli("exec", "study", "ls", "-l", ok=False)
    assert done.returncode == 255 and "put -- before the command" in done.stderr
