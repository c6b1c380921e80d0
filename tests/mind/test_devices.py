"""Tickets, names, revocation and the admin commands, on real processes."""

import json
import socket
import stat

import pytest

import halfpi_face
from gateway_core import Ticket
from halfpi_face import FaceError, Refused
from halfpi_mind import limits
from halfpi_mind.devices.source import lines_for
from tests.support.model_server import call, shell
from tests.support.world import UNTIL_GO, Face, until


def join(world, ticket, home):
    face = Face(world, home)
    world.wait_for(halfpi_face.join(ticket, face.home))
    return face


def test_a_ticket_works_for_one_key_and_its_secret_is_not_stored(shared):
    ticket, again = (shared.call("invite", "face", "phone", request_id="phone").ticket for _ in range(2))
    assert again == ticket
    assert join(shared, ticket, "phone").call("hands")
    with pytest.raises(FaceError, match="already been used"):
        join(shared, ticket, "thief")
    secret = Ticket.parse(ticket).secret.encode()
    assert not any(secret in path.read_bytes() for path in shared.mind.folder.iterdir())


def test_of_two_tickets_for_one_name_only_the_first_used_joins(shared):
    one, other = (shared.call("invite", "face", "twin").ticket for _ in range(2))
    join(shared, one, "twin1")
    with pytest.raises(FaceError, match="taken the name"):
        join(shared, other, "twin2")


@pytest.mark.parametrize(
    ("kind", "name", "reason"),
    [
        ("hand", "study", "--replace"),
        ("face", "study", "name of a Hand"),
        ("face", "mind", "cannot be called|--replace"),
        ("hand", "a:b", "cannot be called"),
        ("hand", "-x", "cannot be called"),
        ("hand", "x" * 65, "cannot be called"),
    ],
)
def test_a_bad_or_taken_name_is_refused(shared, kind, name, reason):
    with pytest.raises(Refused, match=reason):
        shared.call("invite", kind, name)


def test_revoking_a_face_drops_its_link_and_voids_its_tickets(shared):
    stolen = shared.add_face("stolen")
    planted = stolen.call("invite", "face", "planted").ticket
    shared.mind.cli("revoke", "stolen")
    with pytest.raises(FaceError, match="revoked"):
        until(lambda: stolen.call("hands") and False)
    with pytest.raises(FaceError, match="does not know this ticket"):
        join(shared, planted, "planted")
    assert "stolen" not in [device["name"] for device in json.loads(shared.mind.cli("devices", "--json").stdout)]


def test_revoking_a_name_voids_its_unused_tickets(shared):
    spare, used = (shared.call("invite", "face", "lent").ticket for _ in range(2))
    join(shared, used, "lent")
    leaked = shared.call("invite", "face", "leaked", request_id="leaked").ticket
    for name, ticket in (("lent", spare), ("leaked", leaked)):
        shared.call("revoke", name)
        with pytest.raises(FaceError, match="withdrawn"):
            join(shared, ticket, "finder")
    with pytest.raises(Refused, match="no device named"):
        shared.call("revoke", "leaked")
    again = shared.call("invite", "face", "leaked", request_id="leaked")
    assert (again.ticket, again.expires_in_s) == (leaked, 0)
    assert "withdrawn" in again.warnings[0]


def test_a_face_can_move_its_own_name(shared):
    ticket = shared.add_face("old").call("invite", "face", "old", replace=True).ticket
    assert join(shared, ticket, "new").call("hands")


@pytest.mark.slow
def test_a_replaced_hand_loses_its_runs_and_passes_on_no_rule(world):
    world.start()
    write = call("write_file", path="a", content="x")
    task = shell(UNTIL_GO, access="network", background=True)
    turn = world.begin(write, task, mode="auto", conversation="c", hand="study")
    world.call("approve", world.approval().id, always=True)
    task = world.result(turn).runs[1]
    assert len(world.call("rules")) == 1
    ticket = world.call("invite", "hand", "study", replace=True).ticket
    assert world.hand.online()
    Face(world, "successor").run("hand", "join", ticket, "--workspace", world.hand.work)
    assert world.hand.wait() != 0
    assert world.call("run", task.id, wait=True).status == "lost"
    assert world.call("rules") == []
    assert "was removed" in world.ask(write, conversation="c").runs[0].remark


def test_invite_prints_one_line_to_paste_and_warns_about_loopback(shared):
    done = shared.mind.cli("invite", "hand", "书房")
    assert "halfpi-hand join " in done.stdout and "uv tool install " in done.stdout
    assert "only on loopback" in done.stderr and "--listen 0.0.0.0:" in done.stderr
    assert shared.call("invite", "hand", "proxied", url="wss://mind.example.org").warnings == ()
    assert "ws://" in shared.mind.cli("invite", "hand", "x", "--url", "http://x", ok=False).stderr


@pytest.mark.parametrize(
    ("origin", "line"),
    [
        (
            {"url": "https://me:token@example.org/hp.git", "vcs_info": {"commit_id": "abc"}},
            "uv tool install git+https://example.org/hp.git@abc",
        ),
        (
            {"url": "ssh://git@example.org/hp", "vcs_info": {"commit_id": "abc"}},
            "uv tool install git+ssh://git@example.org/hp@abc",
        ),
        ({"url": "file:///tmp/halfpi-1-py3-none-any.whl", "archive_info": {}}, "install ./halfpi-1-py3-none-any.whl"),
        ({"url": "file:///src/half%20pi", "dir_info": {"editable": True}}, "uv build --wheel '/src/half pi'"),
        ({"url": "file:///srv/hp.git", "vcs_info": {"commit_id": "abc"}}, 'uv tool install "git+file://$PWD"@abc'),
        ({}, "uv tool install ./halfpi-*.whl"),
    ],
)
def test_the_install_line_names_the_source_that_mind_came_from(origin, line):
    assert any(each.endswith(line) for each in lines_for(json.dumps(origin)))


def test_a_second_mind_on_the_same_home_is_refused(shared):
    error = shared.mind.cli("serve", "--listen", "127.0.0.1:0", ok=False).stderr
    assert "already running" in error and str(shared.mind.process.pid) in error
    assert json.loads(shared.mind.cli("status", "--json").stdout)["url"] == shared.mind.url


def test_minds_files_are_its_users_alone(shared):
    files = [path for path in shared.mind.folder.iterdir() if path.name != "mind.toml"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}


def test_the_oldest_silent_connection_makes_room_for_a_device(shared):
    address = ("127.0.0.1", shared.mind.port)
    idle = [socket.create_connection(address, timeout=60) for _ in range(limits.HTTP_CONNECTIONS)]
    try:
        assert shared.face.json("hands")
        idle[0].setblocking(False)
        assert idle[0].recv(1) == b""
    finally:
        for connection in idle:
            connection.close()


def test_garbage_on_the_port_is_refused_and_not_logged(shared):
    with socket.create_connection(("127.0.0.1", shared.mind.port), timeout=60) as stranger:
        stranger.sendall(b"\x16\x03\x01 not HTTP\r\n\r\n")
        assert stranger.recv(12) == b"HTTP/1.1 400"
    assert "listening" in shared.mind.log and "Invalid HTTP" not in shared.mind.log


def test_a_name_that_is_not_one_line_of_text_is_refused_in_plain_words(shared):
    assert "not UTF-8" in shared.mind.cli("revoke", "caf\udce9", ok=False).stderr
    assert "must be one line" in shared.mind.cli("revoke", "a\nb", ok=False).stderr


@pytest.mark.slow
def test_startup_mistakes_name_their_cause(world):
    def error(*args):
        return world.mind.cli(*args, ok=False).stderr

    assert "No Mind is running" in error("devices")
    assert "HOST:PORT" in error("serve", "--listen", "8080")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another program" in error("serve", "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    (world.mind.folder / "mind.db").write_bytes(b"not a database, whatever its name says")
    assert "mind.key is missing" in error("serve", "--listen", "127.0.0.1:0")
    (world.mind.folder / "mind.toml").write_bytes(b'\xef\xbb\xbf[limits]\r\nmax_steps = "many"\r\n')
    assert all(part in error("serve") for part in ("mind.toml", "limits.max_steps"))


@pytest.mark.slow
def test_mind_runs_without_a_model_and_says_what_to_do(world):
    world.mind.configure = lambda *_: None
    world.start(hand=False)
    card = world.ask()
    assert card.status == "failed" and "halfpi-mind setup" in card.error
