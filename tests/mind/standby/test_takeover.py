"""Two real Minds. How long a takeover takes is measured by benchmarks/chaos."""

import hmac
import json
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from halfpi_mind import limits
from tests.mind.triggers.test_webhooks import completed, deliver, hooked
from tests.support.clocked_mind import Clock
from tests.support.inboxes import Ntfy
from tests.support.minds import TwoMinds, health
from tests.support.model_server import call, failure, held, say, shell
from tests.support.pack_folders import install
from tests.support.pack_store import cron
from tests.support.postgresql import Server, lacking
from tests.support.world import PATIENCE_S, UNTIL_GO, spare_port, until

pytestmark = pytest.mark.slow
GUIDE = (Path(__file__).parents[3] / "docs" / "standby.md").read_text()


@pytest.fixture
def pair(postgresql):
    with TwoMinds(postgresql) as world:
        yield world
        assert not world.stale_commits()


def begin_a_command(world, *then):
    turn = world.begin(shell(f"echo once >> tally; {UNTIL_GO}"), *then)
    until(lambda: world.hand.read("tally"))
    return turn


def assert_it_ends_well(world, turn):
    world.hand.go()
    card = world.result(turn)
    assert (card.status, [run.status for run in card.runs]) == ("succeeded", ["succeeded"])
    assert world.hand.read("tally") == "once\n"


def test_a_standby_says_so_passes_commands_on_and_takes_over_after_a_stop_or_a_kill(pair):
    east, west = pair.start().minds
    assert "standing by. The lease is held by the Mind on" in west.cli("status").stdout
    assert json.loads(east.cli("status", "--json").stdout)["standby"] is None
    assert "study" in west.cli("devices").stdout
    (west.folder / "owner.key").write_bytes((west.folder / "mind.key").read_bytes())
    assert "another owner.key" in west.cli("devices", ok=False).stderr
    shutil.copy(east.folder / "owner.key", west.folder)

    turn = begin_a_command(pair)
    west.freeze()
    assert east.kill(signal.SIGTERM) == 0
    assert pair.sql("SELECT expires_at < now() - interval '1 day' FROM lease") == [(True,)]
    west.thaw()
    until(lambda: west.active)
    east.start()
    assert pair.roles() == (west, east)
    west.kill()
    assert_it_ends_well(pair, turn)


def test_a_standby_has_its_models_client_loaded_before_it_is_needed(pair):
    west = pair.other
    west.argv = lambda _, *args: [sys.executable, "-X", "importtime", "-m", "halfpi_mind", *args]
    pair.start(hand=False)
    until(lambda: "halfpi_mind.models.openai.adapter" in west.log)
    assert west.standing_by and not pair.model.requests


def test_a_killed_mind_does_not_wait_for_its_own_lease_but_a_copy_of_it_does(pair):
    east, west = pair.start(hand=False).minds
    for mind in (west, east):
        mind.kill()
    pair.sql("UPDATE lease SET expires_at = 'tomorrow'::timestamptz + interval '1 day'")
    shutil.copytree(east.folder, west.folder, dirs_exist_ok=True)
    west.start()
    east.start()
    assert pair.roles() == (east, west)


def test_a_frozen_mind_is_replaced_in_mid_write_and_does_nothing_when_it_wakes(pair):
    import psycopg

    east, west = pair.start(tables="[notifications]\nlong_s = 0\n").minds
    guest, asked = pair.add_face("guest"), []

    def busy_at_first(request):
        asked.append(request)
        return failure(429, headers={"retry-after": "5"}) if len(asked) == 1 else say("Done.")

    turn, retrying = begin_a_command(pair), pair.begin(busy_at_first)
    until(lambda: asked)
    with Ntfy() as inbox, psycopg.connect(pair.database) as obstacle:
        pair.call("add_notification_target", inbox.url)
        obstacle.execute("LOCK TABLE audit IN EXCLUSIVE MODE")
        revoking = pair.in_background(pair.face._client.revoke("guest"))
        until(lambda: pair.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        east.freeze()
        obstacle.rollback()
        until(pair.is_in_a_write)

        assert_it_ends_well(pair, turn)
        assert pair.result(retrying).text == "Done."
        revoking.result()
        until(lambda: not pair.sql("SELECT 1 FROM notifications WHERE state = 'waiting'") and inbox.received)
        before = len(pair.model.requests), inbox.attempts
        east.thaw()
        assert pair.roles() == (west, east)
        until(lambda: "lease is held by" in east.log)
        assert (len(pair.model.requests), inbox.attempts) == before

    west.kill(signal.SIGTERM)
    assert pair.ask(call("read_file", path="tally")).runs[0].status == "succeeded"
    assert "revoked" in guest.cli("hands", ok=False).stderr


def test_a_mind_that_is_cut_off_steps_down_by_itself_and_a_schedule_fires_once(pair):
    east, west = pair.minds
    wall = Clock(pair, "2027-01-04T07:00Z")
    west.argv = east.argv
    pair.start(hand=False)
    install(pair, "daily", say("Done."), requires=(), tables=cron("0 8 * * *"))
    wall.set("2027-01-04T08:00Z")
    until(lambda: [run.status for run in pair.call("pack_runs", "daily")] == ["completed"])  # before a day passes
    east.cut_off()
    wall.set("2027-01-05T08:00Z")
    until(lambda: west.active)
    assert not east.active
    until(lambda: "Cannot reach" in east.cli("status").stdout)
    east.reconnect()
    west.kill(signal.SIGTERM)
    until(lambda: east.active)
    until(lambda: [run.status for run in pair.call("pack_runs", "daily")] == ["completed"] * 2)


def test_a_webhook_that_was_arriving_when_mind_froze_is_refused_and_then_starts_one_run(pair):
    east, west = pair.start(hand=False).minds
    hook, body = hooked(pair, "hooked"), b'{"push": 1}'
    path = urlsplit(hook.url).path
    assert deliver(hook, url=f"http://127.0.0.1:{west.port}{path}").status_code == 503
    with closing(HTTPConnection("127.0.0.1", east.port, timeout=PATIENCE_S)) as sender:
        signature = "sha256=" + hmac.digest(hook.secret.encode(), body, "sha256").hex()
        headers = {"X-Hub-Signature-256": signature, "X-GitHub-Delivery": "late", "Content-Type": "application/json"}
        sender.request("POST", path, headers=headers | {"Content-Length": str(len(body)), "Expect": "100-continue"})
        assert b" 100 " in sender.sock.recv(100)  # so the active Mind is reading its body
        east.freeze()
        sender.send(body)
        pair.sql("UPDATE lease SET expires_at = 'epoch'")  # sooner than east's own clock says
        until(lambda: west.active)
        east.thaw()
        with suppress(ConnectionResetError):  # if the freeze has outlasted the time that a connection is given
            assert sender.getresponse().status == 503
    assert pair.call("pack_runs", "hooked") == []
    again = [deliver(hook, body, "late", url=f"http://127.0.0.1:{west.port}{path}").status_code for _ in range(2)]
    assert again == [202, 200] and completed(pair, "hooked", 1)


def test_a_mind_on_the_wrong_database_sends_no_device_away(pair):
    east, west = pair.start().minds
    west.kill()
    settings = west.folder / "mind.toml"
    settings.write_text(re.sub("database = .*", "", settings.read_text()))
    west.start()
    east.kill()
    until(lambda: "Check `database`" in pair.hand.log)
    east.start()
    assert pair.ask(call("list_files")).runs[0].status == "succeeded"


def test_a_long_outage_of_postgresql_is_waited_out():
    server = Server()
    try:
        with TwoMinds(server) as world:
            turn = begin_a_command(world.start())
            server.stop(crash=True)
            until(lambda: all(mind.standing_by for mind in world.minds))
            server.start()
            assert_it_ends_well(world, turn)
            assert world.roles() and server.password not in world.mind.log + world.other.log
    finally:
        server.close()


def test_devices_follow_the_guides_load_balancer_away_from_a_frozen_mind(pair):
    program, port = shutil.which("caddy") or lacking("Caddy"), spare_port()
    east, west = pair.minds
    site = re.search("```caddyfile\n(.*?)```", GUIDE, re.DOTALL)[1]
    site = site.replace("mind.example.org {", f"http://127.0.0.1:{port} {{\nbind 127.0.0.1")
    for mind in pair.minds:
        site = site.replace(f"{mind.name}.example.org:15708", f"127.0.0.1:{mind.port}")
    (config := pair.root / "Caddyfile").write_text("{\nadmin off\nauto_https off\n}\n" + site)
    with (pair.root / "caddy.log").open("wb") as log:
        command = [program, "run", "--config", config]
        pair.processes.append(subprocess.Popen(command, env={"HOME": pair.user_home}, stdout=log, stderr=log))
    until(lambda: health(port), "Caddy")
    pair.public_url = f"ws://127.0.0.1:{port}"
    turn = begin_a_command(pair.start())
    east.freeze()
    assert_it_ends_well(pair, turn)
    assert "but Mind answers at" in pair.hand.log  # and not after the whole silence that ends a link
    east.thaw()
    assert pair.roles() == (west, east)


def test_a_locked_run_is_skipped_and_holds_up_nobody(pair):
    import psycopg

    pair.start().hand.kill()
    until(lambda: not pair.hand.online())
    locked, free = (pair.begin(call("write_file", path=name, content="x")) for name in ("locked", "free"))
    until(lambda: len(pair.sql("SELECT 1 FROM runs WHERE waiting_since IS NOT NULL")) == 2)
    with psycopg.connect(pair.database) as session:
        session.execute("SELECT 1 FROM runs WHERE turn = %s FOR UPDATE", [locked.id])
        pair.hand.start()
        assert pair.result(free).status == "succeeded"
        assert pair.call("card", locked.id).runs[0].status == "queued"
    assert pair.result(locked).runs[0].status == "succeeded"


def test_a_term_leaves_nothing_behind(pair):
    pair.start().other.kill()
    process = psutil.Process(pair.mind.process.pid)

    def sockets_after_another_term():
        terms = pair.mind.log.count("is listening")
        pair.sql("UPDATE lease SET token = token + 1")
        until(lambda: pair.mind.log.count("is listening") > terms)
        assert pair.ask(call("list_files")).status == "succeeded"
        return process.num_fds()

    first = sockets_after_another_term()
    for _ in range(5):
        sockets_after_another_term()
    until(lambda: process.num_fds() <= first + 4, "descriptors to be closed")
    sessions = pair.sql("SELECT application_name FROM pg_stat_activity WHERE datname = current_database()")
    assert len({name.partition("#")[2] for (name,) in sessions if "#" in name}) == 1


def test_a_model_call_outlasts_any_number_of_lost_leases(pair):
    pair.start(hand=False).other.kill()
    turn = pair.begin(held(say("At last."), release := threading.Event()))
    for lost in range(limits.CRASHES_PER_STEP + 1):
        until(lambda lost=lost: len(pair.model.requests) > lost, "the call to be made again")
        pair.sql("UPDATE lease SET token = token + 1")
    release.set()
    assert pair.result(turn).text == "At last."
