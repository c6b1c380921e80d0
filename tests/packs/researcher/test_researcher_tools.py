"""The tools in this process, on a site on loopback."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from reportlab.pdfgen.canvas import Canvas

from halfpi_core.packkit import Call, Failure
from halfpi_mind.packs.bundled.researcher.tools.briefing import brief, plan
from halfpi_mind.packs.bundled.researcher.tools.notebook import notebook_of
from halfpi_mind.packs.bundled.researcher.tools.passages import passages_of
from halfpi_mind.packs.bundled.researcher.tools.publishing import publish, write
from halfpi_mind.packs.bundled.researcher.tools.reading import read
from tests.packs.researcher.material import COST, LEDGER, PAGES, PARTS, SUMMARY, WHEN
from tests.support.site import Site, page, redirect


class Run:
    def __init__(self, folder, depth="quick", hosts=("127.0.0.1",), trigger=None, **inputs):
        self.given = dict.fromkeys(("state", "scratch", "output"), folder)
        self.given |= {"inputs": inputs, "settings": {"depth": depth, "private_hosts": hosts}, "trigger": trigger or {}}
        self.brief = brief(Call(**self.given))

    def __call__(self, tool, **args):
        return tool(Call(**self.given, args=args, steps={"brief": self.brief.data})).text

    def refusal(self, tool, **args):
        with pytest.raises(Failure) as raised:
            self(tool, **args)
        return f"{raised.value} {raised.value.advice}"


def planned(folder, **options):
    run = Run(folder, question='Is it "the finest bridge"?', **options)
    run(plan, parts=PARTS)
    return run


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        site.pages |= PAGES
        yield site


@pytest.fixture(scope="module")
def informed(site, tmp_path_factory):
    run = planned(tmp_path_factory.mktemp("run"))
    for path in PAGES:
        run(read, source=site.url + path)
    return run


@pytest.mark.parametrize(
    "text",
    [
        'It "opened to traffic" [1], and the "final cost" [2] was high.',
        'According to [1], it "opened to traffic". The ledger differs [2].',
        'It "opened to traffic." [1] The ledger differs [2].',
        'Both agree that it "opened to traffic" [2][1].',
        'It "opened to traffic [1]".',
        'It "opened to *traffic*", says [the history](SITE/history#top).',
        "See SITE/history/, <SITE/ledger> and [1](SITE/history) [1-2].",
        "The builders' view, in the '30s and the 1940s', was that it 'wasn't cheap' [1].",
        'A 5" rivet, `a[7] = "x"` and\n\n```\n"y" [9]\n```\n\nare no quotations [1].',
        "The history says [1]:\n\n> The bridge opened to traffic\n> in March 1932",
        "> It wasn't cheap. [1]\n> — The harbour's history",
        '> "It wasn\'t cheap", says the history [1].',
        "> It wasn't cheap. [The history](SITE/history)",
        "> It wasn't cheap ([the history](SITE/history))",
        "> The bridge [opened to traffic](SITE/history)",
        'Nobody calls it "the finest bridge". It is old [1].',
        '| Claim | Source |\n|---|---|\n| "twice the estimate" | [2] |',
        'It "opened to traffic" [1, p. 14], and the "final cost" (Source 2) was high [1, pp. 3-9; 2, § 7.1].',
        "See SITE/history/?utm_source=search&fbclid=1.",
        "历史页面写道：「opened to traffic」【1】。",
    ],
)
def test_honest_prose_is_kept(informed, site, text):
    assert "Part 1 is kept" in informed(write, part=1, text=text.replace("SITE", site.url))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("It opened [3].", "no source [3]. The last that you read is [2]"),
        ("It opened [1, 2–4].", "no source [3]"),
        *(
            (f"It opened [1], and closed {cited}.", "no source [3]")
            for cited in ("[3, p. 1]", "[Source 1, Source 3]", "[1 and 3]", "[source: 3]", "(Source 3)", "【3†L1-L2】")
        ),
        ("It opened.", "It cites nothing"),
        ("It opened [1].\n\n" + "Word " * 51, "Cite a source in the paragraph"),
        ('It "opened to traffic in May 1932" [1].', "The nearest there is: The bridge opened to traffic in [March"),
        ('It "opened to traffic" [2], which is known [1].', "not in source [2]. It is in [1]"),
        ('It is old [1]. It "opened to traffic".', "has no citation"),
        ('They call it "the finest bridge" [1].', "not in source [1]"),
        ('It "opened to trains [1].', "Close the quotation"),
        ('It is old [1].\n\n    "It opened to trains" [1]', "not in source [1]"),
        ("> It opened to trains [1]", "not in source [1]"),
        ("> The bridge [fell down in 1950](SITE/history)", "not in source [1]"),
        ("> It wasn't cheap. [" + "It fell down. " * 5 + "](SITE/history)", "not in source [1]"),
        ('> "It wasn\'t cheap" ' + "and so on " * 5 + "[1]", "not in source [1]"),
        *(
            (f"It {start}opened to trains{end} [1].", "not in source [1]")
            for start, end in ["“”", '“"', "‘’", "''", "„“", "«»", "»«", "「」", ("&quot;", "&quot;")]
        ),
        ("See [this](SITE/other) [1].", "/other was not read"),
        ("See SITE/history?x=1 [1].", "?x=1 was not read"),
        ("See www.bridge.example [1].", "www.bridge.example was not read"),
        ("See [this](javascript:x) [1].", "javascript:x was not read"),
        ("See [2](SITE/history).", "is source [1], not [2]"),
        ("See [1].\n\n[1]: SITE/history", "list of sources"),
        ("See [1].\n\n**Sources:**\n\n1. A book", "list of sources"),
        ("See [1] ![](SITE/history).", "images and HTML"),
        ('See [1].\n\n<div>"made up"</div>', "images and HTML"),
        ("## Costs\n\nSee [1].", "the heading"),
        ("See [1].\n\n```\nopen", "Close the code block"),
        ("See [1].\n\n" + "> " * 30 + "made up", "less deeply"),
        ("x" * 20_001, "20,000 characters"),
    ],
    ids=lambda value: value[:40],
)
def test_the_model_is_told_what_to_fix(informed, site, text, told):
    assert told in informed.refusal(write, part=1, text=text.replace("SITE", site.url))


def test_the_depth_is_enforced(site, tmp_path):
    run = Run(tmp_path, question="Why?")
    assert "Call plan first" in run.refusal(read, source=site.url)
    assert "1 to 3 different parts, not 4" in run.refusal(plan, parts=list("abcd"))
    assert "Part 1: The link" in run.refusal(plan, parts=[f"See {site.url}"])
    run(plan, parts=PARTS)
    site.pages |= {f"/{n}": page(f"Page {n} has these few words.") for n in range(9)}
    with ThreadPoolExecutor() as pool:
        heads = pool.map(lambda n: run(read, source=f"{site.url}/{n}")[:10], range(8))
    assert sorted(heads) == [f"Source [{n}]" for n in range(1, 9)]
    assert "at most 8 sources" in run.refusal(read, source=f"{site.url}/8")

    run(write, part=1, text='It has "words" [1].')
    assert "Call write for part 2" in run.refusal(publish, title="T", summary="So [1].")
    run(write, part=2, text="No page gives it.", unanswered=True)
    told = run.refusal(publish, title="T", summary="So [1].")
    assert all(each in told for each in ("this cites 1", "this does from 0", "80 to 600 words, and this has 8"))
    summary = 'It "has these few words" [2]. '
    assert "shorter" in run.refusal(publish, title="T", summary=summary * 130)
    assert "In the title: There is no source [9]" in run.refusal(publish, title="T [9]", summary=summary * 20)
    assert not (tmp_path / "report.md").exists()
    report = run(publish, title="T", summary=summary * 20)
    assert "do not answer this.*\n\nNo page gives it." in report and report.count(", not cited)") == 6


def test_a_new_plan_keeps_the_parts_that_stay(informed):
    informed(write, part=1, text=WHEN)
    informed(write, part=2, text=COST)
    informed(plan, parts=[f"1. {PARTS[1]}", f"2. {PARTS[0]}"])
    assert f"## {PARTS[1]}\n\n{COST}\n\n## {PARTS[0]}\n\n{WHEN}" in informed(publish, title="T", summary=SUMMARY)


def test_a_long_page_is_fetched_once_and_shown_in_small_pieces(informed, site):
    visits, last = len(site.visits), passages_of(LEDGER)[-1].page
    pages = [informed(read, source="[2]", page=number).split("\n\n")[1] for number in range(1, last + 1)]
    assert " ".join(pages) == LEDGER.strip() and max(map(len, pages)) <= 6000
    found = informed(read, source=f"{site.url}/ledger", find="final costs of the bridge")
    assert "£6.25 million" in found and len(found) < 4000
    assert "Nothing matches" in informed(read, source="2", find="zebra")
    assert f"1 to {last}" in informed.refusal(read, source="2", page=last + 1)
    assert len(site.visits) == visits


def test_copies_are_one_source_and_a_pdf_is_read(site, tmp_path):
    canvas = Canvas(pdf := io.BytesIO())
    canvas.setTitle("Survey")
    canvas.drawString(50, 700, "The piers rest on sand-")
    canvas.drawString(50, 686, "stone throughout.")
    canvas.save()
    site.pages |= {"/copy": page(LEDGER), "/moved": redirect("/ledger"), "/pdf": page(pdf.getvalue())}
    run = planned(tmp_path)
    assert {run(read, source=f"{site.url}/{path}")[:10] for path in ("moved", "ledger", "copy")} == {"Source [1]"}
    assert run(read, source=f"{site.url}/pdf").startswith("Source [2]: Survey")
    assert "kept" in run(write, part=1, text='They "rest on sandstone throughout" [2].')


def test_a_mirror_whose_links_lead_to_itself_is_no_second_source(site, tmp_path):
    run = planned(tmp_path)
    with Site() as mirror:
        mirror.pages |= PAGES
        assert {run(read, source=f"{each.url}/history")[:10] for each in (site, mirror)} == {"Source [1]"}


def test_a_page_is_known_with_or_without_www_and_tracking(tmp_path):
    run = planned(tmp_path)
    with notebook_of(Call(**run.given, steps={"brief": run.brief.data})) as notebook:
        url = "https://www.a.example/news/?utm_medium=rss&id=7"
        notebook.keep(url, url, "News", "Some words.")
        assert [notebook.source_at(f"http://A.example/news?id={id}") for id in (7, 8)] == [1, None]


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (page("gone", status=404), "HTTP 404"),
        (page(b"%PDF-1.4 no"), "damaged"),
        (page(b"\0\1\0\2", "image/png"), "not text"),
        (page("<title>App</title><script>go()</script>", "text/html"), "no text"),
    ],
)
def test_what_cannot_be_read_cannot_be_cited(site, tmp_path, answer, told):
    site.pages["/bad"], run = answer, planned(tmp_path)
    assert told in run.refusal(read, source=f"{site.url}/bad")
    assert "was not read" in run.refusal(write, part=1, text=f"See {site.url}/bad")


def test_only_a_person_opens_a_private_host(site, tmp_path):
    url = f"{site.url}/ledger"
    run = Run(tmp_path, hosts=(), trigger={"kind": "event", "data": f"Read {url}"})
    run(plan, parts=PARTS)
    assert "not a public address" in run.refusal(read, source=url)
    assert "Source [1]" in planned(tmp_path, hosts=(), sources=[url])(read, source=url)


def test_an_events_question_is_its_marked_line_or_all_of_it(tmp_path):
    def after(output):
        return Run(tmp_path, trigger={"kind": "event", "data": output}).brief

    assert after(" Why?\n").data["question"] == "Why?"
    assert after("News. " * 1000 + "\n**Question:** Why now?\nMore.").data["question"] == "Why now?"
    assert after("").done and after("Question: none").done
    with pytest.raises(Failure, match="over 4,000 characters"):
        after("News. " * 1000)
