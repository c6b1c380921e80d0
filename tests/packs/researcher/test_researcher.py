"""The researcher through the three real processes, with a site and a search server on loopback."""

import json
import re

import pytest

from tests.packs.researcher.material import COST, LEDGER, PAGES, PARTS, SUMMARY, WHEN
from tests.support.model_server import batch, call
from tests.support.pack_folders import install, tool
from tests.support.pack_runs import completed, ended
from tests.support.site import Site
from tests.support.world import World, until


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        site.pages |= PAGES
        site.hits = [(site.url + path, "The bridge", "About it") for path in PAGES]
        yield site


@pytest.fixture(scope="module")
def lab(site):
    with World() as world:
        world.model.context_window = 16_000
        world.start(tables=f'[web]\nsearch = "searxng"\nsearch_url = "{site.url}"')
        world.face.cli("pack", "enable", "researcher")
        world.face.cli("pack", "configure", "researcher", "--set", "private_hosts=127.0.0.1")
        yield world


def read_the_hits(request):
    history, ledger = re.findall(r"http://\S+", request.results[-1])
    return batch(call("read", source=history), call("read", source=ledger, find="final cost"))


@pytest.mark.slow
def test_a_report_is_published_once_its_quotations_and_links_are_true(lab, site):
    invented = f'{SUMMARY} It "cost a fortune" [2], says {site.url}/unread.'
    script = lab.model.script(
        call("plan", parts=PARTS),
        call("web_search", query="Aldwick bridge"),
        read_the_hits,
        batch(call("write", part=1, text=WHEN), call("write", part=2, text=COST)),
        call("publish", title="The Aldwick bridge", summary=invented),
        call("publish", title="The Aldwick bridge", summary=SUMMARY),
    )
    inputs = ("--input", f"question={script}", "--input", "depth=quick")
    started = lab.face.json("pack", "run", "researcher", *inputs, "--detach")
    until(lambda: len(lab.model.requests) >= 4, "the reading")
    run = ended(lab, lab.call("pack_run", started["id"]))
    refusal = lab.model.requests[-1].results[-1]
    assert "“cost a fortune” is not in source [2]" in refusal and "/unread was not read" in refusal

    lab.face.cli("pack", "download", "researcher", "output/report.md", "output/sources/2.txt")
    report = (lab.user_home / "report.md").read_text()
    assert report.startswith("# The Aldwick bridge\n") and f"{SUMMARY}\n\n## {PARTS[0]}\n\n{WHEN}" in report
    assert f"## Sources\n\n1. Harbour \\[history\\], <{site.url}/history> (read 20" in report
    assert "2 of 2 sources cited; 2 quotations found" in report and "fortune" not in report
    assert (run.status, run.output.strip()) == ("completed", report.strip())
    assert (lab.user_home / "2.txt").read_text() == LEDGER
    assert [visit.target.partition("?")[0] for visit in site.visits] == ["/search", "/history", "/ledger"]


@pytest.mark.slow
def test_an_event_asks_and_with_no_source_the_run_fails_clearly(lab, site):
    script = lab.model.script(
        call("plan", parts=[*PARTS, "Who built it?"]),
        call("read", source=f"{site.url}/gone"),
        call("give_up", reason="The only page is gone."),
    )
    output = json.dumps(f"Some news.\nQuestion: {script}")
    asks = tool("ask", f"result(done=True, text={output})") + '[[hand.prepare]]\ntool = "ask"'
    install(lab, "ask-daily", tables=asks)
    completed(lab, "ask-daily")
    (run,) = until(lambda: [run for run in lab.face.json("pack", "runs", "researcher") if run["trigger"] == "event"])
    run = ended(lab, lab.call("pack_run", run["id"]))
    assert run.status == "failed"
    assert "0 sources could be read, and a standard report cites 4" in run.error and "HTTP 404" in run.error
    assert "Depth: standard" in lab.model.requests[-1].text


@pytest.mark.slow
def test_with_no_question_the_model_is_not_called(lab):
    requests = len(lab.model.requests)
    assert "There is no question. Give one" in lab.face.cli("pack", "run", "researcher", ok=False).stderr
    assert len(lab.model.requests) == requests
