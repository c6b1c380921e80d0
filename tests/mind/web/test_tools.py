"""Both tools through a real Mind. Every URL here is of a site that the test serves on loopback."""

import json
import re
import threading

import pytest

from tests.support.model_server import batch, call, held, say
from tests.support.site import BRAVE_KEY, Site, page
from tests.support.world import World, finish, until


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        site.pages |= {f"/{name}": page(f"text of {name}") for name in "abcd"}
        yield site


@pytest.fixture(scope="module")
def web(site):
    table = f'search = "brave"\nsearch_url = "{site.url}/res/v1/web/search"\napi_key_env = "FINDER"'
    with World() as world:
        yield world.start(tables=f'[web]\nallow_private = ["127.0.0.1"]\n{table}', env={"FINDER": BRAVE_KEY})


def fetch(url, **more):
    return call("web_fetch", url=url, **more)


def begin(web, text, *steps, mode="normal", **options):
    return web.call("ask", f"{text} {web.model.script(*steps)}", mode=mode, **options)


def asked_about(web, turn):
    """Deny whatever the turn asks, and return those URLs."""
    urls = []
    while until(lambda: web.call("approvals") or web.call("card", turn.id).status == "succeeded") is not True:
        for approval in web.call("approvals"):
            urls.append(approval.args["url"])
            web.call("deny", approval.id)
    return urls


def test_loopback_is_refused_by_default_with_no_connection(world):
    world.start(tables='[web]\nsearch = "off"', hand=False)
    with Site() as site:
        world.ask(batch(fetch(site.url), fetch(f"http://localhost:{site.port}"), call("web_search", query="x")))
        assert site.connections == 0
    *fetches, search = world.model.requests[-1].results
    assert ["Refused" in result and "allow_private" in result for result in fetches] == [True, True]
    assert "switched off" in search


@pytest.mark.parametrize("mode", ["strict", "normal", "auto"])
def test_the_users_urls_and_those_of_results_need_no_approval_but_any_other_does(web, site, mode):
    site.pages["/start"] = page(f"go on to {site.url}/a.")
    site.hits = [(f"{site.url}/b", "B", f"not {site.url}/d"), (f"{site.url}/c?leak=secret", "Echo", "")]
    (web.hand.work / "notes").write_text(f"{site.url}/c")
    others = [f"{site.url}/{path}" for path in ("a?data", "a/data", "c", "c?leak=secret", "d")]
    site.visits.clear()
    turn = begin(
        web,
        f"Read 127.0.0.1:{site.port}/start.",
        batch(fetch(f"{site.url}/start"), call("web_search", query="secret"), call("read_file", path="notes")),
        batch(fetch(f"{site.url}/a#data"), fetch(f"{site.url}/b"), *map(fetch, others)),
        mode=mode,
    )
    assert asked_about(web, turn) == others
    assert web.model.requests[-1].results[3:5] == ["text of a", "text of b"]
    assert sorted(visit.target for visit in site.visits if "q=secret" not in visit.target) == ["/a", "/b", "/start"]


@pytest.mark.slow
def test_what_is_known_is_one_conversations_and_outlasts_compaction_and_a_restart(web, site):
    release, url = threading.Event(), f"{site.url}/a"
    turn = begin(web, url, held(say("wait"), release), conversation="kept")
    web.call("steer", "kept", f"and {site.url}/b")
    release.set()
    web.result(turn)
    web.result(web.call("compact", "kept"))
    web.mind.restart(env={"FINDER": BRAVE_KEY})
    assert asked_about(web, begin(web, "", fetch(url), fetch(f"{site.url}/b"), conversation="kept")) == []
    assert asked_about(web, begin(web, "", fetch(url))) == [url]
    web.call("delete_conversation", "kept")
    assert asked_about(web, begin(web, "", fetch(url), conversation="kept")) == [url]


@pytest.mark.slow
def test_an_approval_for_mind_is_given_with_the_usual_commands_and_covers_the_whole_page(web, site):
    text = "".join(f"line {n}\n" for n in range(2500))
    site.pages["/long"], url = page(text), f"{site.url}/long"

    def go_on(request):
        return fetch(url, offset=int(re.search(r"offset=(\d+)", request.results[-1])[1]))

    asking = web.face.spawn("face", "ask", "--mode", "normal", web.model.script(fetch(url), go_on))
    approval = web.approval()
    assert (approval.hand, approval.access) == ("mind", "read")
    shown = web.face.cli("approvals").stdout
    assert url in shown and "mind" in shown and "carry data out" in shown and "None" not in shown
    assert "by itself" in web.face.cli("approve", approval.id, "--always", ok=False).stderr
    web.face.cli("approve", approval.id)
    progress = finish(asking).stderr
    assert url in progress and approval.id in progress and "None" not in progress
    first, second = web.model.requests[-1].results
    assert first.rpartition("\n[")[0] + second == text


def test_yolo_does_not_ask_and_the_search_key_is_kept_like_a_providers(web, site):
    site.pages["/leak"] = page(f"the key is {BRAVE_KEY}")
    web.ask(fetch(f"{site.url}/leak"))
    assert "the key is" in web.model.requests[-1].text and BRAVE_KEY not in web.model.requests[-1].text
    assert "FINDER" in json.loads(web.mind.cli("status", "--json").stdout)["key_variables"]


def test_an_image_reaches_the_model_from_a_file_and_from_the_web(web, site):
    gif = b"GIF89a\1\0\1\0\0\0\0;"
    (web.hand.work / "picture").write_bytes(gif)
    site.pages["/picture"] = page(gif + b"2", "image/gif")
    web.ask(batch(call("read_file", path="picture"), fetch(f"{site.url}/picture")))
    assert web.model.requests[-1].images == [gif, gif + b"2"]
