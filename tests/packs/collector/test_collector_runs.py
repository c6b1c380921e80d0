"""The collector's tool, in this process, on a loopback site."""

import itertools
import json
import os
import sqlite3
import time
import uuid
from contextlib import closing

import pytest

from halfpi_core.packkit import Call, Failure
from halfpi_mind.packs.bundled.collector.tools import feeds, limits
from halfpi_mind.packs.bundled.collector.tools.steps import collect
from halfpi_mind.packs.bundled.collector.tools.store import Store
from tests.support.site import Site, as_json, page, redirect

pytestmark = pytest.mark.slow

NOTHING = "Nothing new from 1 source."


class Watcher:
    """Plays Mind's part: it numbers the runs, and says which was the last to complete."""

    def __init__(self, site, folder):
        self.site, self.folder, self.numbers, self.last = site, folder, itertools.count(), None
        self.settings = {"sources": [f"{site.url}/a"]}

    def pick(self, selector):
        self.settings["sources"] = [f"{self.site.url}/a {selector}"]

    def run(self, answer=None, completes=True):
        if answer is not None:
            self.site.pages["/a"] = page(answer, "text/html") if isinstance(answer, str | bytes) else answer
        run = {"id": f"run{next(self.numbers)}", "last_completed_id": self.last}
        folders = dict.fromkeys(("state", "scratch", "output"), self.folder)
        result = collect(Call(**folders, settings=self.settings, run=run, trigger={"kind": "schedule"}))
        self.last = run["id"] if completes else self.last
        return result

    def news(self, answer=None, **options):
        text = self.run(answer, **options).text.replace(self.site.url, "")
        return [line.strip().removeprefix("- ") for line in text.splitlines() if line.lstrip().startswith("- ")]


@pytest.fixture
def watcher(tmp_path):
    with Site() as site:
        yield Watcher(site, tmp_path)


def item(title, **fields):
    return f"<item><title>{title}</title>" + "".join(f"<{k}>{v}</{k}>" for k, v in fields.items()) + "</item>"


def rss(*items):
    return f'<rss version="2.0"><channel><title>Feed</title>{"".join(items)}</channel></rss>'


def atom(*posts):
    entry = '<entry><id>urn:{0}</id><title>{0}</title><link href="/{0}"/><content type="html">{1}</content></entry>'
    entries = "".join(entry.format(title, f"&lt;p>{text}&lt;/p>") for title, text in posts)
    return f'<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>'


def rdf(*posts):
    spaces = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"'
    return f"<rdf:RDF {spaces}><channel/>{''.join(item(t, link=f'/{t}', description=d) for t, d in posts)}</rdf:RDF>"


def json_feed(*posts):
    items = [{"id": title, "url": f"/{title}", "title": title, "content_html": f"<p>{text}"} for title, text in posts]
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "Feed", "items": items})


def plain_rss(*posts):
    return rss(*(item(title, guid=title, link=f"/{title}", description=text) for title, text in posts))


@pytest.mark.parametrize("write", [plain_rss, atom, rdf, json_feed])
def test_a_feed_reports_what_is_new_and_what_changed(watcher, write):
    baseline = watcher.run(write(("A", "It costs 3."), ("Old", "x")))
    assert "a feed, 2 items" in baseline.text and (baseline.done, baseline.notify) == (True, False)
    news = watcher.news(write(("B", "Fresh"), ("A", "It costs 4.")))
    assert news == ["New: [B](/B) · Fresh", "Changed: [A](/A)", "It costs 3. → It costs 4."]
    assert watcher.run(write(("Old", "x"), ("B", "Fresh"))).text == NOTHING


@pytest.mark.parametrize(
    "fields",
    [
        lambda title, place: {},
        lambda title, place: {"guid": "same", "link": "/same"},
        lambda title, place: {"guid": place, "link": f"/{title}"},
        lambda title, place: {"guid": uuid.uuid4(), "link": f"/{title}", "pubDate": uuid.uuid4()},
        lambda title, place: {"link": f"/{title}?utm_source={uuid.uuid4()}"},
        lambda title, place: {"guid": uuid.uuid4(), "link": f"/{uuid.uuid4()}", "pubDate": "1 May 2030"},
    ],
    ids=["none", "shared", "positions", "random with dates", "tracking", "random with links"],
)
def test_missing_and_unstable_ids_neither_repeat_nor_hide_an_item(watcher, fields):
    def feed(titles):
        return rss(*(item(title, **fields(title, place)) for place, title in enumerate(titles)))

    watcher.run(feed("BA"))
    assert watcher.run(feed("BA")).text == NOTHING
    (new,) = watcher.news(feed("CBA"))
    assert new.replace("[", "").startswith("New: C")


def test_the_same_words_under_a_new_id_and_date_are_new(watcher):
    def feed(*days):
        return rss(*(item("Down" if day % 2 else "Up", guid=day, link="/status", pubDate=day) for day in days))

    watcher.run(feed(2, 1))
    assert watcher.news(feed(3, 2)) == ["New: [Down](/status)"]


CAFE = rss(item("Café crème & thé"))
BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    "answer",
    [
        page(f'<?xml version="1.0" encoding="utf-8"?>{CAFE}'.encode("cp1252"), "text/xml; charset=utf-8"),
        page(f'<?xml version="1.0" encoding="iso-8859-1"?>{CAFE}', "text/xml; charset=iso-8859-1"),
        page(CAFE.encode("utf-16"), "application/octet-stream"),
        page(f'\ufeff\r\n<br><b>Warning</b>: oops\n<?xml version="1.0"?>{CAFE}<script></script>', "text/html"),
        page(CAFE.replace("é", "&eacute;").replace("Feed", "\x0b&#xD800;&#99999999999;")),
        page(CAFE.replace("</channel></rss>", "<item><title>Half")),
        page(f'<!DOCTYPE rss [<!ENTITY e0 "ha">{BOMB}]>' + CAFE.replace("Feed", "&e12;")),
        page(f'<!DOCTYPE rss [\n<!ENTITY e "{"a" * 100_000}">\n]>' + CAFE.replace("Feed", "&e;" * 20_000)),
    ],
    ids=["cp1252 as utf-8", "utf-8 as latin-1", "utf-16", "junk", "references", "cut", "nested bomb", "wide bomb"],
)
def test_a_malformed_feed_reads_as_a_clean_one(watcher, answer):
    watcher.run(rss())
    assert watcher.news(answer) == ["New: Café crème & thé"]
    assert watcher.run(CAFE.replace("&", "&amp;")).text == NOTHING


def test_neither_an_entity_nor_a_body_names_a_file_to_read(watcher):
    (secret := watcher.folder / "secret").write_text(rss(item("hidden")))
    watcher.run(rss())
    declared = f'<!DOCTYPE rss [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    assert "hidden" not in watcher.run(declared + rss(item("&e;"))).text + watcher.run(str(secret)).text


def test_what_a_source_says_stays_text(watcher):
    watcher.run(rss())
    hostile = item("![x](//x.test) *b*", link="javascript:alert(1)", description="&lt;script>a&lt;/script># `c`")
    assert watcher.news(rss(hostile)) == [r"New: !\[x\](//x.test) \*b\* · \# \`c\`"]


def test_last_modified_is_sent_back_also_after_a_redirect(watcher):
    date = "Wed, 01 May 2030 08:00:00 GMT"
    watcher.site.pages["/b"] = page(rss(item("A")), Last_Modified=date)
    watcher.run(redirect("/b"))
    watcher.site.pages["/b"] = page("", status=304)
    assert [watcher.run().text, watcher.run().text] == [NOTHING, NOTHING]
    assert watcher.site.visits[-1].headers["if-modified-since"] == date


def test_a_page_changes_only_with_its_text(watcher):
    def shop(stock, noise, more=""):
        words = f"one two three four five six {stock} a b c d e f"
        return f"<script>{noise}</script><nav>{noise}</nav><p class={noise}>{words}<p>Updated {noise}</p>{more}"

    watcher.settings["ignore"] = ["updated"]
    watcher.run(shop("in stock", 1))
    assert watcher.run(shop("in\n  <b>stock</b>", 2)).text == NOTHING
    assert watcher.news(shop("sold", 3, "<li>Sorry\x01"))[1:] == [
        "…three four five six in stock a b c d… → …three four five six sold a b c d…",
        "Added: Sorry",
    ]
    assert watcher.news(shop("in stock", 4))[-1] == "Removed: Sorry"


def test_a_change_past_the_kept_text_is_still_noticed(watcher):
    watcher.run(page("line\n" * 6000 + "a"))
    assert "checksum of the rest" in watcher.news(page("line\n" * 6000 + "b"))[1]


def test_a_selectors_matches_are_items_if_they_have_links(watcher):
    def jobs(*names):
        return "".join(f"<div class=job><h2><a href='jobs/{name}'>{name}</a></h2>Remote</div>" for name in names)

    watcher.pick("div.job")
    watcher.run(jobs("Cook"))
    assert watcher.news(jobs("Baker", "Cook")) == ["New: [Baker](/jobs/Baker) · Remote"]


def test_json_is_compared_by_field_whatever_the_order_of_its_keys(watcher):
    watcher.run(as_json({"a": {"b": 1}, "tags": ["x"]}))
    assert watcher.run(as_json({"tags": ["x"], "a": {"b": 1}})).text == NOTHING
    news = watcher.news(as_json({"a": {"b": None}, "tags": ["x", "\ud800"]}))
    assert news[1:] == ["a.b: 1 → a.b: null", "Added: tags: ?"]


@pytest.mark.parametrize(
    ("selector", "answer", "cause"),
    [
        ("", page("", status=503), "HTTP 503"),
        ("", page(" "), "empty"),
        ("", page(b"\0\0\0\1", "image/png"), "image/png, not text"),
        ("", '{"a": ', "JSON cannot be read"),
        ("", '{"a":' * 60 + "1" + "}" * 60, "nested more than 50"),
        ("", "<rss><channel><item><title>Ha", "breaks off"),
        ("", "<script>fill()</script>", "no text"),
        ("", json.dumps([{"id": number} for number in range(5001)]), "over 5,000 items"),
        ("", page(b"a" * (6 << 20)), "larger than 5 MiB"),
        ("p..", "<p>a", "no CSS selector"),
        (".gone", "<p>a", "Nothing on the page matches"),
        ("data.rows", '{"data": {"items": []}}', "no 'rows'. Its keys there are: items"),
        ("p", rss(), "takes no selector"),
    ],
    ids=itertools.count(),
)
def test_a_source_that_never_worked_is_told_of_at_once_and_once(watcher, selector, answer, cause):
    watcher.pick(selector)
    first, second = watcher.run(answer), watcher.run()
    assert cause in first.text and cause in second.text
    assert (first.notify, second.notify, second.failed) == (None, False, False)


def test_a_dead_source_hides_no_other_and_alerts_only_on_a_lasting_change(watcher):
    watcher.settings["sources"].append(f"{watcher.site.url}/b")
    watcher.site.pages["/b"] = page(rss())
    good, bad = rss(item("A")), "<html>Down for repairs"
    told = [watcher.run(answer).notify is None for answer in (good, bad, good, bad, bad, bad, bad)]
    assert told == [False] * 5 + [True, False]
    watcher.site.pages["/b"] = page(rss(item("B")))
    problem, new = watcher.news()
    assert "(5 times in a row): It was a feed, and is now a page." in problem and new == "New: B"
    back = watcher.run(good)
    assert "can be read again" in back.text and back.notify is None and watcher.run().notify is False


def test_news_waits_for_a_run_that_completes_even_if_the_feed_moves_on(watcher):
    watcher.run(rss())
    watcher.run(rss(item("A")), completes=False)
    assert watcher.news(rss(item("B"))) == ["New: A", "New: B"]
    assert watcher.run(completes=False).text == watcher.run().text == NOTHING


def test_an_item_is_never_stored_without_its_news(watcher, monkeypatch):
    watcher.run(rss())
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Store, "add", lambda *_: 1 / 0)
        watcher.run(rss(item("A")))
    assert watcher.news() == ["New: A"]


def test_the_store_and_the_report_are_bounded_and_the_file_has_everything(watcher, monkeypatch):
    monkeypatch.setattr(limits, "ITEMS_KEPT", 40)
    monkeypatch.setattr(limits, "UNDELIVERED", 30)
    watcher.run(rss(*map(item, range(30))))
    assert watcher.news(rss(*map(item, range(30, 60))), completes=False)[25:] == ["and 5 more"]
    assert watcher.run(rss(*map(item, range(30, 61)))).text.startswith("30 new")
    assert len(json.loads((watcher.folder / "changes.json").read_text())) == 30
    assert watcher.news() == ["New: 60"]
    with closing(sqlite3.connect(watcher.folder / "collector.db")) as store:
        assert store.execute("SELECT count(*) FROM items").fetchone() == (40,)


def test_a_damaged_store_is_named_and_left_alone(watcher):
    (watcher.folder / "collector.db").write_text("not a database" * 20)
    with pytest.raises(Failure, match=r"collector\.db cannot be used"):
        watcher.run(rss())


@pytest.mark.parametrize(
    ("headers", "wait_s"),
    [
        ({"Retry_After": "7200"}, 7200),
        ({"Retry_After": "Wed, 01 May 2002 10:00:00 GMT", "Date": "Wed, 01 May 2002 08:00:00 GMT"}, 7200),
        ({"Retry_After": "9" * 30}, limits.LONGEST_WAIT_S),
    ],
)
def test_a_source_is_left_alone_for_as_long_as_it_asks(watcher, monkeypatch, headers, wait_s):
    watcher.run(rss())
    watcher.run(page("", status=429, **headers))
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + wait_s - 600)
    assert "HTTP 429, and asks to wait until" in watcher.run(rss(item("A"))).text and len(watcher.site.visits) == 2
    monkeypatch.setattr(time, "time", lambda: now + wait_s + 1)
    assert watcher.news() == ["New: A"]


@pytest.mark.parametrize("asked", ["soon", "-5", "nan", "0"])
def test_a_senseless_wait_is_none(watcher, asked):
    watcher.run(rss())
    watcher.run(page("", status=503, Retry_After=asked))
    assert watcher.news(rss(item("A"))) == ["New: A"]


def test_a_source_that_takes_too_long_to_read_is_stopped(watcher, monkeypatch):
    monkeypatch.setattr(limits, "READING_S", 0.3)
    watcher.pick("p ~ p ~ p ~ b")
    assert "Reading it took over 0.3 s" in watcher.run("<p>a</p>" * 200_000).text


def test_a_source_that_crashes_its_parser_hides_no_other_and_loses_nothing(watcher, monkeypatch):
    watcher.settings["sources"].append(f"{watcher.site.url}/b")
    watcher.site.pages["/b"] = page("one")
    watcher.run(rss())
    watcher.site.pages["/b"] = page("two")
    with monkeypatch.context() as patch:
        patch.setattr(feeds, "read", lambda *_: os._exit(1))
        problem, *_, change = watcher.news(rss(item("A")))
    assert "crashed the parser" in problem and change == "one → two"
    assert watcher.news() == ["New: A"]


def test_sources_for_which_time_ran_out_come_first_in_the_next_run(watcher, monkeypatch):
    monkeypatch.setattr(limits, "CHECKING_S", -1)
    watcher.settings["sources"].append(f"{watcher.site.url}/b")
    watcher.site.pages["/b"] = page(rss())
    first, second = watcher.run(rss()).text, watcher.run().text
    assert "1 of the sources unchecked" in first and "/a)" in first and "/b)" in second


@pytest.mark.parametrize("state", ["open", "open " * 20, "closed"])
def test_a_new_record_is_new_even_if_it_reads_like_one_that_has_left(watcher, state):
    other = {"id": 2, "name": "Fan stopped"}
    watcher.run(as_json([{"id": 1, "name": "Disk full", "state": state.replace("closed", "open")}, other]))
    (new,) = watcher.news(as_json([other, {"id": 3, "name": "Disk full", "state": state}]))
    assert new.startswith("New: Disk full")


def test_records_that_are_numbered_by_their_place_are_not_repeated(watcher):
    def numbered(names):
        return as_json([{"id": place, "name": name} for place, name in enumerate(names)])

    watcher.run(numbered("AB"))
    assert watcher.news(numbered("ACB")) == ["New: C"]
    assert watcher.run(numbered("AB")).text == NOTHING


def with_media(*items):
    spaces = 'xmlns:media="http://search.yahoo.com/mrss/" xmlns:content="http://purl.org/rss/1.0/modules/content/"'
    return f'<?xml version="1.0"?><!-- not <html> --><rss {spaces}><channel>{"".join(items)}</channel></rss>'


@pytest.mark.parametrize(
    ("fields", "line"),
    [
        ({"link": "/b", "guid": "/b"}, "[B](/b)"),
        ({"guid": "b"}, "B"),
        (
            {"link": "/b?id=1&copy=2", "description": "<![CDATA[<p>Q&A &amp; more]]>"},
            "[B](/b?id=1&copy=2) · Q&A & more",
        ),
        ({"description": "Text", "content:encoded": " "}, "B · Text"),
        ({"description": "Text", "media:description": "A photograph"}, "B · Text"),
        ({"media:description": "A photograph", "description": "Text"}, "B · Text"),
        ({"media:group": "<media:description>A film</media:description>"}, "B · A film"),
    ],
)
def test_an_item_has_its_own_link_and_text(watcher, fields, line):
    assert "a feed" in watcher.run(with_media(item("A"))).text
    (new,) = watcher.news(with_media(item("B", **fields), item("A")))
    assert new.replace("\\", "") == f"New: {line}"


@pytest.mark.parametrize(
    "text",
    [
        "<!doctype html><title>Shop</title><p>{}</p><svg><metadata><rdf:RDF xmlns:rdf='x'></rdf:RDF></metadata></svg>",
        "Changes\n\nThe <feed> element is written once.\n{}\n",
    ],
)
def test_what_only_holds_a_feeds_tag_is_no_feed(watcher, text):
    watcher.run(page(text.format("Now 30"), "text/plain"))
    assert watcher.news(page(text.format("Now 25"), "text/plain"))[-1] == "Now 30 → Now 25"
