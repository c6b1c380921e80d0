"""The collector through the three processes, on a loopback site."""

import pytest

from tests.support.inboxes import Ntfy
from tests.support.model_server import call, failure, in_turn
from tests.support.pack_runs import completed, ended, run_pack
from tests.support.site import Site, as_json, page
from tests.support.world import spare_port, until


@pytest.fixture
def site():
    with Site() as started:
        yield started


def feed(*titles):
    items = "".join(f"<item><title>{title}</title><link>/{title}</link></item>" for title in titles)
    body, tag = f"<rss><channel><title>Tea & Co</title>{items}</channel></rss>", f'"{len(titles)}"'
    return lambda visit: page("", status=304) if visit.headers.get("if-none-match") == tag else page(body, ETag=tag)


def configure(world, **settings):
    world.face.cli(
        "pack", "configure", "collector", "--schedule", "off", *(f"--set={k}={v}" for k, v in settings.items())
    )


@pytest.mark.slow
def test_it_needs_sources_and_fails_clearly_if_none_can_be_read(shared):
    configure(shared, sources="[]")
    shared.face.cli("pack", "enable", "collector")
    pack = shared.call("pack", "collector")
    assert pack.status == "setup_needed" and "pack configure collector --set sources=" in pack.problems[0].fix
    configure(shared, sources=f"http://127.0.0.1:{spare_port()}/feed")
    run = shared.face.json("pack", "run", "collector", ok=False)
    assert run["status"] == "failed" and "No source can be read" in run["error"] and "refused" in run["error"]


@pytest.mark.slow
def test_only_changes_cost_a_model_call_or_a_notification_and_a_failed_run_loses_none(shared, site):
    def publish(price, *titles):
        site.pages |= {"/feed": feed(*titles), "/api": as_json({"data": [{"id": 1, "name": "Pot", "price": price}]})}
        site.pages["/shop"] = page(f"<title>Shop</title><p>Ad {price}<p id=price>Now {price} euros", "text/html")

    script = shared.model.script(in_turn(failure(400, "No luck"), call("send_report", summary="Prices *fell*.")))
    configure(shared, sources=f"{site.url}/feed, {site.url}/shop #price, {site.url}/api data", focus=script)
    shared.face.cli("pack", "enable", "collector")
    with Ntfy() as inbox:
        shared.call("add_notification_target", inbox.url, details=True)
        publish(30, "Assam")
        assert shared.face.cli("pack", "run", "collector").stdout.startswith("A baseline from 3 sources.")
        assert completed(shared, "collector").output == "Nothing new from 3 sources."
        assert [each.headers.get("if-none-match") for each in site.visits if each.target == "/feed"] == [None, '"1"']
        assert not shared.model.requests

        publish(25, "Sencha", "Assam")
        assert "No luck" in run_pack(shared, "collector").error
        assert inbox.message().title.endswith("collector failed")
        run = completed(shared, "collector")
        headline, summary, *lines = filter(None, run.output.splitlines())
        assert (headline, summary) == ("1 new and 2 changed from 3 sources.", r"In the model's words: Prices \*fell\*.")
        assert lines == [
            f"## [Tea & Co]({site.url}/feed)",
            f"- New: [Sencha]({site.url}/Sencha)",
            rf"## [Shop]({site.url}/shop) (\#price)",
            f"- Changed: [Shop]({site.url}/shop)",
            "  - Now 30 euros → Now 25 euros",
            f"## [{site.url}/api]({site.url}/api) (data)",
            "- Changed: Pot",
            "  - price: 30 → price: 25",
        ]
        assert "Sencha" in inbox.message(2).text

        visits = len(site.visits)
        shared.hand.restart()
        woken = until(lambda: [each for each in shared.call("pack_runs", "collector") if each.trigger == "event"])
        assert ended(shared, woken[0]).output == "Nothing new from 3 sources."
        assert (len(site.visits), len(shared.model.requests), len(inbox.received)) == (visits, 2, 2)
