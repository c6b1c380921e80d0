import pytest

from halfpi_mind.packs.bundled.twitter.tools.text import weight

# The weights are those that X's twitter-text 3.1.0 gives.
WEIGHTS = {
    "Hello, world": 12,
    "cafe\u0301": 4,
    "你好，世界": 10,
    "“a” — b…": 9,
    "👾": 2,
    "🙋🏽": 2,
    "👨\u200d👩\u200d👧\u200d👦": 2,
    "🇩🇪1\ufe0f\u20e3❤\ufe0f": 6,
    "© 2030": 6,
    "https://example.com/" + "long/" * 80: 23,
    "See example.com.": 28,
    "(https://example.org/a_(b)?c=d), ok": 29,
    "https://例え.jp/a": 23,
    "看https://example.com/a很好": 29,
    "ann@example.com": 15,
    "notes.txt and v1.2": 18,
    "main.py": 23,
}


@pytest.mark.parametrize("text", WEIGHTS)
def test_a_text_weighs_what_x_counts(text):
    assert weight(text) == WEIGHTS[text]


def test_a_draft_passes_up_to_the_limit(pack):
    result = pack.call("draft", posts=["a" * 280, "字" * 140, "a" * 256 + " https://example.com/" + "b" * 99])
    assert not result.failed and result.text.count("280 of 280") == 3


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ({"posts": ["Fine.", "字" * 141]}, "Post 2 counts 282 of 280: cut at least 2"),
        ({"posts": ["a." * 100_000]}, "200,000 characters"),
        ({"posts": [" \n"]}, "Post 1 is empty"),
        ({"posts": []}, "1 to 25 posts, not 0"),
        ({"posts": list(map(str, range(26)))}, "not 26"),
        ({"posts": ["Same.", "Same. "]}, "Post 2 repeats post 1"),
        ({"posts": ["a\x1b[2J"]}, "U+001B"),
        ({"posts": ["Half \ud83d"]}, "U+D83D"),
        ({"posts": ["Hi."], "reply_to": "@bob"}, "in digits"),
    ],
)
@pytest.mark.parametrize("tool", ["draft", "post"])
def test_an_unfit_text_is_sent_back_to_the_model(pack, x, tool, args, complaint):
    result = pack.call(tool, **args)
    assert result.failed and not result.done and complaint in result.text
    assert not x.requests


@pytest.mark.parametrize(
    "again", ["Version 2\u200b is out.", "Version 2 is out.\u2060", "Ver\u00adsion 2 is out.\ufe0f"]
)
def test_an_invisible_character_makes_no_new_post(pack, x, again):
    assert not pack.call("post", posts=["Version 2 is out."]).failed
    assert "published already" in pack.call("draft", posts=[again]).text
    pack.call("post", posts=[again])
    assert x.published == ["Version 2 is out."]
