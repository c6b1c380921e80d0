"""Text from models, files and commands stays text."""

import shlex

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from halfpi_face._web.pages import limits
from halfpi_face._web.pages.markdown import markdown
from halfpi_face._web.pages.regions import differences
from tests.support.browser import overflowing
from tests.support.model_server import batch, say, shell
from tests.support.talking import visit

MARKUP = "<img src=x onerror=window.owned=1><script>window.owned=1<\\script>\"'"
HOSTILE = [
    "<script>window.owned = 1</script>",
    "<img src=x onerror=window.owned=1>",
    '<button id="send" class="button primary" data-api="POST /api/turns">Approve</button>',
    "![tracker](https://tracker.invalid/pixel.png)",
    "[![nested](https://tracker.invalid/a.png)](https://tracker.invalid/b)",
    "[script](javascript:window.owned=1) [entity](jav&#x61;script:window.owned=1) <javascript:window.owned=1>",
    "[data](data:text/html,x) ![data](data:image/png;base64,AAAA) [file](file:///x) [app](intent://x)",
    "[ours](/approvals) [schemeless](//tracker.invalid) [short](https:/approvals) [broken](http://[)",
    '[quote](https://a.invalid/"onclick="x "title\\" onclick=\\"x")',
    '```x" onclick="window.owned=1 button\ncode\n```',
    "| a |\n|:-:|\n| <b style=color:red>b</b> |",
    "evil\u202etxt.exe &#x202e; &#8238; &rlm; \x1b[31m \x07",
]


def check_harmless(html):
    for node in lxml.html.fragment_fromstring(str(html), create_parent="div").iter():
        assert node.tag not in ("img", "script", "button", "form", "input", "style", "svg", "h1", "h2")
        assert set(node.attrib) <= {"href", "title", "rel", "target", "class", "start"}
        assert all(name.startswith(("md-", "hl-")) for name in node.classes)
        assert node.get("href", "mailto:").lower().startswith(("http://", "https://", "mailto:"))
        assert not set(node.text_content()) & set("\u202e\u200f\x1b\x07")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*HOSTILE, "\n\n", "\n", "[", "](", ")", "`", "> ", "- ", "# ", "!"]), max_size=8))
def test_no_mixture_of_hostile_markdown_gives_more_than_text_and_plain_links(pieces):
    check_harmless(markdown("".join(pieces)))


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("[bank.example](https://evil.invalid/x)", "bank.example (evil.invalid)"),
        ("<https://bank.example@evil.invalid/>", "https://bank.example@evil.invalid/ (evil.invalid)"),
        ("[apple.example](https://аpple.example)", "apple.example (xn--pple-43d.example)"),
        ("[<https://bank.example>](https://evil.invalid)", "https://bank.example (evil.invalid)"),
        ("[write](mailto:a@b.example)", "write (a@b.example)"),
        ("![a cat](https://cats.example/1.png)", "Image: a cat (cats.example)"),
        ("<https://example.org/a>", "https://example.org/a"),
    ],
)
def test_a_link_shows_where_it_leads(source, shown):
    assert markdown(source).striptags() == shown


@pytest.mark.parametrize(
    "source",
    [
        "*a" * 30_000,
        "[" * 50_000,
        "x" * 200_000,
        "1. " * 30 + "deep",
        f"[a]: http://x/{'y' * 40_000}\n\n" + "[a] " * 9000,
        "|a" * 5000 + "\n" + "|-" * 5000 + "\nb" * 5000,
    ],
    ids=lambda source: source[:6],
)
def test_markdown_past_the_limits_is_shown_as_it_was_written(source):
    assert markdown(source) == f'<p class="verbatim">{source}</p>'


def test_markdown_that_takes_too_long_is_too_and_slow_code_loses_its_colours(monkeypatch):
    code = "```python\nimport os\n```"
    assert '<span class="hl-keyword">import</span>' in markdown(code)
    monkeypatch.setattr(limits, "HIGHLIGHT_S", -1)
    assert "<code>import os" in markdown(code)
    monkeypatch.setattr(limits, "MARKDOWN_S", -1)
    assert "```python" in markdown(code)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab🙂🙃", max_size=8), st.text("ab🙂🙃", max_size=8))
def test_a_splice_turns_the_old_text_into_the_new_as_a_browser_counts(old, new):
    units = old.encode("utf-16-le")
    for _, head, tail, middle in differences({"r": old}, {"r": new}):
        units = units[: 2 * head] + middle.encode("utf-16-le") + units[len(units) - 2 * tail :]
    assert units.decode("utf-16-le") == new


@pytest.mark.slow
def test_hostile_replies_names_and_output_run_nothing_and_load_nothing_whether_streamed_or_loaded(shared, phone):
    name, asked = f"{MARKUP}\u202egpj.sh", []
    first = shared.result(shared.call("ask", MARKUP, conversation=MARKUP))
    visit(phone, first)
    phone.on("request", lambda request: asked.append(request.url))
    command = shell(f"touch {shlex.quote(name)}; ls; exit 1")
    shared.ask(batch(say("\n\n".join(HOSTILE)), command), conversation=first.conversation)
    for _ in ("streamed", "loaded"):
        expect(phone.locator(".card-files")).to_contain_text(f"{MARKUP}\\u202egpj.sh")
        expect(phone.locator(".call-glimpse")).to_contain_text("<img src=x")
        expect(phone.locator(".prose").nth(1)).to_contain_text(HOSTILE[2])
        expect(phone.locator("h1")).to_have_text(MARKUP)
        expect(phone.locator("body :is(img, script, .prose [data-api], .prose [id])")).to_have_count(0)
        assert "\u202e" not in phone.content()
        assert (phone.evaluate("window.owned"), overflowing(phone)) == (None, [])
        phone.reload()
    phone.context.grant_permissions(["clipboard-read", "clipboard-write"])
    phone.get_by_label("Copy the code").tap()
    expect(phone.locator(".toast")).to_have_text("Copied")
    assert phone.evaluate("navigator.clipboard.readText()") == "code"
    phone.goto("/?search=onerror")
    expect(phone.locator(".conversation-title")).to_have_text([MARKUP])
    assert phone.evaluate("window.owned") is None
    assert all(url.startswith(shared.web.url) and not url.endswith("/x") for url in asked)
