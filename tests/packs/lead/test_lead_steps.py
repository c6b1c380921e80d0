"""The lead pack's tools, in this process, on sites on loopback."""

from dataclasses import replace
from itertools import count

import pytest

from halfpi_core.packkit import Call, Failure
from halfpi_mind.packs.bundled.lead.tools import crawler, limits, steps
from tests.packs.lead.firms import CRITERIA, FITS, MISSES, ROASTS, domain, html, json_ld, links, paths, rows_of
from tests.support.site import page, redirect

SETTINGS = {"profile": "Roasters", "criteria": CRITERIA, "search": False, "companies": 10, "min_score": 50, "delay": 0}


class Run:
    def __init__(self, call):
        self.call, self.began = call, steps.begin(call)

    def tool(self, name, **args):
        return getattr(steps, name)(replace(self.call, args=args))

    def judge(self, site, verdicts=FITS):
        return self.tool("judge", company=domain(site), verdicts=verdicts).text

    def shows(self, site):
        return f"Company {domain(site)}\n" in self.began.text

    def rows(self, name):
        return rows_of(self.call.output / f"{name}.csv")


@pytest.fixture
def start(tmp_path):
    numbers = count()

    def starting(*directories, after=None, **settings):
        """`after` is the run that Mind says completed last."""
        (folder := tmp_path / f"run{next(numbers)}").mkdir()
        run = {"id": folder.name, "last_completed_id": after and after.call.run["id"]}
        settings = SETTINGS | {"directories": [getattr(each, "url", each) for each in directories]} | settings
        return Run(Call(state=tmp_path, scratch=folder, output=folder, settings=settings, run=run))

    return starting


def delivered(run, site, verdicts=FITS):
    run.judge(site, verdicts)
    assert run.tool("export").done
    return run


def test_a_company_counts_as_seen_only_once_its_run_has_completed(firms, start):
    directory = firms.directory(firm := firms.roastery())
    delivered(start(directory), firm)
    second = delivered(start(directory, after=None), firm)
    firm.visits.clear()
    third = start(directory, after=second)
    assert (third.began.done, third.began.notify) == (True, False) and "seen before 1" in third.began.text
    assert start(directory, after=third, min_score=1).began.done and not firm.visits
    assert start(directory, after=third, again=True).shows(firm)


def test_a_company_that_did_not_fit_is_judged_again_only_for_another_brief(firms, start):
    directory = firms.directory(firm := firms.roastery())
    first = delivered(start(directory), firm, MISSES)
    assert not first.rows("leads")
    assert [(row["outcome"], row["score"]) for row in first.rows("others")] == [("no fit", "0")]
    assert start(directory, after=first).began.done
    assert start(directory, after=first, criteria="Is organic").shows(firm)


def test_a_must_that_is_not_met_outweighs_any_score(firms, start):
    directory = firms.directory(firm := firms.roastery())
    run = delivered(start(directory), firm, [ROASTS.replace("yes", "partly"), *FITS[1:]])
    assert [(row["score"], row["why"]) for row in run.rows("others")] == [
        ("75", "Not shown to meet: Roasts its own coffee.")
    ]


def test_a_redirect_is_followed_once_and_never_to_an_excluded_company(firms, start):
    firm, customer = firms.roastery(), firms.roastery()
    directory = firms.directory(alias := firms.alias(firm), firm, firms.alias(customer))
    first = delivered(start(directory, exclude=[customer.url]), firm)
    assert [row["domain"] for row in first.rows("leads")] == [domain(firm)]
    assert start(directory, after=first, exclude=[customer.url]).began.done
    assert paths(alias) == ["/robots.txt", "/"] and paths(firm).count("/") == 1 and not customer.visits


def test_robots_txt_is_honoured_for_each_page_and_each_redirect(firms, start):
    closed, unsure, slow, firm = (firms.roastery() for _ in range(4))
    closed.pages["/robots.txt"] = page("\ufeffUser-agent: *\nAllow: /\n\nUser-agent: HalfPi\nDisallow: /")
    unsure.pages["/robots.txt"] = page("", status=503)
    slow.pages["/robots.txt"] = page("User-agent: *\nCrawl-delay: 3600")
    firm.pages["/robots.txt"] = page("User-agent: *\nDisallow: /j*s/\nDisallow: /team")
    firm.pages["/p/7"] = redirect("/team")
    run = delivered(start(firms.directory(closed, unsure, slow, firm)), firm)
    assert paths(closed) == paths(unsure) == paths(slow) == ["/robots.txt"]
    assert paths(firm) == ["/robots.txt", "/", "/about", "/p/7"]
    assert [row["why"][:14] for row in run.rows("others")] == ["Its robots.txt"] * 3


def test_requests_to_a_site_wait_for_the_longer_of_our_delay_and_its_own(firms, start, monkeypatch):
    waits, firm = [], firms.roastery()
    firm.pages["/robots.txt"] = page("User-agent: *\nCrawl-delay: 7")
    monkeypatch.setattr(crawler, "sleep", waits.append)
    monkeypatch.setattr(crawler, "monotonic", lambda: 0)
    start(firms.directory(firm), delay=2)
    assert waits == [2, 7, 7, 7, 7]


def test_a_private_site_that_the_user_did_not_name_is_not_contacted(firms, start):
    run, firm = start(search=True), firms.roastery()
    assert "was not read" in run.tool("add", websites=[firm.url]).text and not firm.connections
    with pytest.raises(Failure, match=r"No company could be looked at.*not a public address") as failure:
        run.tool("export")
    assert failure.value.done


def test_a_directory_is_followed_through_its_pages_and_entries_which_are_read_once(firms, start):
    one, two, three, four, sponsor = (firms.roastery() for _ in range(5))
    first_page = f'{links("/members/one", "/members/out", "/news")}<a rel="next" href="?p=2">2</a>'
    second_page = html(links(three.url), json_ld({"itemListElement": [{"item": {"url": four.url}}]}))
    pages = {"/members": html(f"{first_page}<footer>{links(sponsor.url)}</footer>"), "/members?p=2": second_page}
    directory = firms.site(
        {
            "/members": lambda visit: pages[visit.target],
            "/members/one": html(links(f"{one.url}/shop?from=list")),
            "/members/out": redirect(two.url),
        }
    )
    start(f"{directory.url}/members")
    run = start(f"{directory.url}/members")
    assert [run.judge(firm) for firm in (one, two, three, four)][-1].endswith("Call export.")
    assert paths(directory).count("/members/one") == 1 and "/news" not in paths(directory) and not sponsor.visits


def test_a_directorys_links_count_however_they_spell_their_scheme(firms, start):
    one, two, directory = firms.roastery(), firms.roastery(), firms.site({})
    other = directory.url.replace("http:", "https:")
    directory.pages["/members"] = html(f'{links(f"{other}/members/one")}<a href="{other}/more">Next</a>')
    directory.pages |= {"/members/one": html(links(one.url)), "/more": html(links(two.url.replace("http", "Http")))}
    run = start(f"{directory.url}/members")
    assert [run.judge(firm) for firm in (one, two)][-1].endswith("Call export.")


def test_a_run_stops_at_its_number_and_the_next_tries_dead_sites_last(firms, start):
    dead, one, two = firms.broken(), firms.roastery(), firms.roastery()
    directory = firms.directory(dead, one, two)
    first = delivered(start(directory, companies=1), one)
    assert not two.visits
    assert start(directory, after=first, companies=1).shows(two) and paths(dead).count("/") == 1


def test_slow_sites_are_left_for_another_call(firms, start, monkeypatch):
    run, firm = start(search=True, private_hosts=["127.0.0.1"]), firms.roastery()
    monkeypatch.setattr(limits, "CALL_S", 0)
    assert "add with an empty list" in run.tool("add", websites=[firm.url]).text
    monkeypatch.undo()
    assert f"Company {domain(firm)}" in run.tool("add", websites=[]).text


def test_a_skipped_site_leaves_no_facts_and_one_with_no_text_costs_no_tokens(firms, start):
    blank, blog = firms.site({"/": html("<div id=app></div>", "<title>App</title>")}), firms.roastery()
    run = start(firms.directory(blank, blog))
    run.tool("skip", company=blog.url, reason="A blog.")
    run.tool("export")
    assert {(row["outcome"], row["why"], row["email"]) for row in run.rows("others")} == {
        ("skipped", "A blog.", ""),
        ("not read", "Its pages have no text. They may need JavaScript.", ""),
    }


def test_a_verdict_without_its_evidence_is_refused_and_can_be_put_right(firms, start):
    run = start(firms.directory(firm := firms.roastery()))
    for second, complaint in {
        "2 | yes | So. | about | We supply 900 cafés": "not on that page",
        "2 | yes | So. | about | 50 cafés across": "not on that page",
        "2 | yes | So. | about | We supply 25": "not on that page",
        "2 | no | So. | home | We supply 250 cafés": "It is on the page about",
        f"2 | yes | So. | {firm.url}/team | Jane Doe": "was not fetched",
        "2 | yes | So. | about | We": "quote a few words",
        "2 | yes | So.": "was not fetched",
        "2 | 100 | So.": "must be yes, partly",
        "2 | unknown": "give a reason",
        "7 | unknown | So.": "criterion's number",
        ROASTS: "has 2 verdicts",
    }.items():
        with pytest.raises(Failure, match=complaint):
            run.judge(firm, [ROASTS, second, FITS[2]])
    with pytest.raises(Failure, match="not the company that is shown"):
        run.tool("judge", company="other.example", verdicts=FITS)
    loosely = f"| 2. | Partly | So. | {firm.url}/about | “we  SUPPLY 250 cafés.” |"
    assert "scores 38: no fit" in run.judge(firm, [FITS[2], loosely, ROASTS])


@pytest.mark.parametrize(
    "settings",
    [
        {"criteria": " ; "},
        {"criteria": "0: free"},
        {"criteria": "Is hiring: 3"},
        {"criteria": "3: roasts, 1: hires"},
        {"companies": 26},
        {"min_score": -1},
        {"directories": ["members.html"]},
        {"directories": []},
        {"exclude": ["Acme Ltd"]},
        {"exclude_file": "no-such.csv"},
    ],
    ids=str,
)
def test_a_bad_setting_ends_the_run_before_any_fetch(firms, start, settings):
    directory = firms.directory()
    with pytest.raises(Failure, match=f"`{next(iter(settings))}`") as failure:
        start(directory, **settings)
    assert failure.value.done and not directory.visits


@pytest.mark.parametrize("quotation", ["organic coffee", "We really can", "for 102 shops", "-- ... !! ??"])
def test_a_piece_of_a_word_is_no_evidence(firms, start, quotation):
    firm = firms.site({"/": html("<p>We roast non-organic coffee for 10² shops. We really can't ship. -- ... !! ??")})
    run = start(firms.directory(firm), criteria="Is organic")
    with pytest.raises(Failure, match=r"not on that page|quote a few words"):
        run.judge(firm, [f"1 | yes | So. | home | {quotation}"])


def test_the_summary_names_its_own_run_and_keeps_a_directorys_words_as_text(firms, start):
    odd = firms.site({"/": redirect(f"{firms.roastery().url}/?![a](b)")})
    run = start(firms.directory(firm := firms.roastery()), odd)
    run.judge(firm)
    text = run.tool("export").text
    assert r"!\[a\](b)" in text and "`halfpi pack download run0`" in text


def test_a_damaged_ledger_is_named(firms, start, tmp_path):
    (tmp_path / "ledger.db").write_text("not a database" * 20)
    with pytest.raises(Failure, match=r"ledger\.db cannot be used") as failure:
        start(firms.directory())
    assert failure.value.done
