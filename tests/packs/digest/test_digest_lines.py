"""The digest's lines, from a given account."""

import pytest
from markdown_it import MarkdownIt

from halfpi_core.packkit import Call
from halfpi_mind.packs.bundled.digest.tools.steps import compose, send_digest

AT = "2030-01-31T08:00:00+01:00"


def turn(id, **fields):
    blank = dict.fromkeys(("project", "pack", "request", "answer", "error"))
    return blank | {"id": id, "at": AT, "link": f"https://pi.test/turns/{id}"} | fields


def given(done=(), packs=(), count=None, tokens=0, cost=None, **args):
    account = {"since": AT, "until": AT, "done": done, "failed": [], "waiting": [], "packs": packs}
    account["counts"] = {"done": len(done) if count is None else count, "failed": 0, "waiting": 0}
    account["spent"] = {"tokens": tokens, "cost_usd": cost, "link": "https://pi.test/usage"}
    steps = {"timeline": account | {"link": "https://pi.test/timeline"}}
    return Call(state=None, scratch=None, output=None, steps=steps, settings={"opening": True}, args=args)


def test_the_only_links_are_those_to_records_and_what_is_left_out_is_counted():
    hostile = "[a](https://x.test) <https://x.test> `\n# b <img src=x>"
    done = [turn(f"t{number}", request=hostile, answer=hostile, project=hostile) for number in range(200)]
    text = send_digest(given(done, count=1234, opening=hostile.replace("https://", ""))).text
    inline = [child for token in MarkdownIt().parse(text) for child in token.children or ()]
    assert {each.type for each in inline} == {"text", "link_open", "link_close"}
    paths = [each.attrs["href"].removeprefix("https://pi.test/") for each in inline if each.type == "link_open"]
    assert paths == ["timeline", *(f"turns/t{number}" for number in range(40)), "timeline", "usage"]
    assert "1,234 done" in text and "- and 1,194 more" in text


@pytest.mark.parametrize(
    ("opening", "kept"),
    [("", None), ("7 failed. See https://x.test.", None), ("有3个。很好。", "很好。"), ("a" * 900, "a" * 399 + "…")],
)
def test_an_opening_adds_a_few_words_and_changes_no_line(opening, kept):
    plain, opened = (send_digest(given([turn("t")], opening=each)).text.split("\n\n") for each in ("", opening))
    assert opened == plain[:2] + [f"In the model's words: {kept}"] * bool(kept) + plain[2:]


@pytest.mark.parametrize(("tokens", "notify"), [(0, False), (500, None)])
def test_routine_pack_runs_need_no_model_and_are_sent_only_if_they_spent(tokens, notify):
    packs = [{"name": "health", "done": 96, "failed": 0, "tokens": tokens, "link": None}]
    result = compose(given([turn("t", pack="health")], packs, count=96))
    assert (result.done, result.notify) == (True, notify)
    assert "health: 96 completed" in result.text and "## Done" not in result.text


@pytest.mark.parametrize(
    ("cost", "words"), [(None, "; the cost is unknown"), (0.004, ", under $0.01"), (1234.5, ", $1,234.50"), (0, " ·")]
)
def test_a_cost_is_never_made_up(cost, words):
    assert f"- 2,000 tokens{words}" in compose(given(tokens=2000, cost=cost)).text
