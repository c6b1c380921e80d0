"""Logs and metrics, on real processes."""

import json
import shutil
import subprocess
import sys

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from halfpi_core import HalfPiError
from halfpi_mind.monitoring.metrics import Metrics
from halfpi_mind.monitoring.settings import MetricsSettings
from tests.support.minds import TwoMinds
from tests.support.model_server import failure, in_turn, say, shell
from tests.support.web import Web
from tests.support.world import World, spare_port, until

JSON = {"HALFPI_LOG_FORMAT": "json", "HALFPI_LOG_LEVEL": "debug"}


def scrape(port):
    return httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False, timeout=60).raise_for_status().text


def samples(port):
    families = text_string_to_metric_families(scrape(port))
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def records(daemon, event):
    return [record for record in map(json.loads, daemon.log.splitlines()) if record.get("event") == event]


@pytest.fixture(scope="module")
def told():
    with World() as world:
        world.port = spare_port()
        world.start(tables=f'[metrics]\nlisten = "127.0.0.1:{world.port}"', env=JSON, hand_env=JSON)
        busy = failure(429, "Slow down, my diary", {"retry-after": "0"})
        steps = shell("echo my diary; exit 3"), in_turn(busy, say("Dear diary", usage=(1000, 7)))
        turn = world.begin(*steps, mode="normal", conversation="my diary")
        world.call("approve", world.approval(turn).id)
        world.card = world.result(turn)
        world.approval(world.begin(shell("true"), mode="normal"))
        yield world


def test_the_logs_carry_ids_as_fields_and_nothing_that_anybody_wrote(told):
    turn, run = told.card.turn, told.card.runs[0].id
    (ended,) = records(told.mind, "run.ended")
    assert (ended["turn"], ended["run"], ended["hand"], ended["exit_code"]) == (turn, run, "study", 3)
    assert [(r["turn"], r["status"]) for r in records(told.mind, "turn.ended")] == [(turn, "succeeded")]
    assert records(told.mind, "approval.requested")[0]["run"] == run
    assert "429" in records(told.mind, "model.retry")[0]["message"]
    assert ("hand", run, "failed") in [(r["program"], r["run"], r["status"]) for r in records(told.hand, "run.ended")]
    assert records(told.hand, "mind.online")[0]["device"] == records(told.mind, "hand.online")[0]["device"]
    web = Web(told).start("--log-format", "json")
    token = web.token("script")
    assert records(web, "device.joined")[0]["program"] == "web"
    everything = told.mind.log + told.hand.log + web.log
    assert not [text for text in ("diary", "Please follow", told.model.key, token) if text in everything]


def test_the_metrics_count_what_happened(told):
    found = samples(told.port)
    expected = {
        ("halfpi_active",): 1,
        ("halfpi_store_up",): 1,
        ("halfpi_turns_total", "succeeded"): 1,
        ("halfpi_turns_total", "failed"): 0,
        ("halfpi_turn_seconds_count",): 1,
        ("halfpi_runs_total", "failed"): 1,
        ("halfpi_approvals_total", "approved"): 1,
        ("halfpi_pending_approvals",): 1,
        ("halfpi_open_turns", "needs_approval"): 1,
        ("halfpi_open_runs", "needs_approval"): 1,
        ("halfpi_model_calls_total", "main", "replied"): 3,
        ("halfpi_model_retries_total", "main"): 1,
        ("halfpi_devices_online", "hand"): 1,
        ("halfpi_packs", "enabled"): 0,
    }
    assert {name: found[name] for name in expected} == expected
    tokens = sum(value for name, value in found.items() if name[0] == "halfpi_model_tokens_total")
    assert tokens == told.call("usage").tokens
    assert found["halfpi_store_bytes",] > 100_000 and found["halfpi_commit_seconds_count",] > 5
    assert httpx.get(f"http://127.0.0.1:{told.mind.port}/metrics", trust_env=False).status_code == 404


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_promtool_accepts_the_metrics(told):
    subprocess.run(["promtool", "check", "metrics"], input=scrape(told.port), text=True, check=True)


async def test_a_mistyped_host_for_the_metrics_is_named():
    with pytest.raises(HalfPiError, match="no host's name"), Metrics().served(MetricsSettings(listen="127..0.1:1")):
        pass


@pytest.mark.slow
def test_without_metrics_their_library_is_not_loaded():
    code = "import sys, halfpi_mind.server.service; print('prometheus_client' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.slow
def test_a_standby_says_so_until_it_takes_over(postgresql):
    with TwoMinds(postgresql) as pair:
        pair.start(hand=False)
        active, standby = pair.roles()
        standby.kill()
        standby.configure(tables=f'[metrics]\nlisten = "127.0.0.1:{(port := spare_port())}"')
        standby.start()
        assert samples(port)["halfpi_active",] == 0
        active.process.terminate()
        until(lambda: samples(port)["halfpi_active",] == 1)
        assert samples(port)["halfpi_store_bytes",] > 100_000
