import re
import time

import pytest

from halfpi_core.packkit import Failure
from halfpi_mind.packs.bundled.twitter.tools.api import checked_address
from tests.support.x_server import signature


def reported(result):
    return re.findall(r"^([0-9]+) @bob: ", result.text, re.MULTILINE)


def test_a_mention_is_reported_until_a_run_has_completed_with_it(pack, x):
    first = x.mention("one")
    x.add("A note to @ann, by herself")
    assert reported(pack.look()) == [first]
    second = x.mention("two")
    result = pack.look()
    assert reported(result) == [first, second] and result.done and result.notify is None
    pack.complete()
    third = x.mention("three")
    assert reported(pack.look()) == [third]
    pack.complete()
    result = pack.look()
    assert "No new mentions." in result.text and result.notify is False
    assert x.requests.count("me") == 1


def test_a_flood_of_mentions_comes_whole_and_once_through_a_rate_limit(pack, x, monkeypatch):
    pack.look()
    ids, reset = [x.mention(f"number {n}") for n in range(350)], time.time() + 120
    x.windows["mentions"] = ["x-rate-limit", 1, reset]
    seen = reported(result := pack.look())
    assert len(seen) == 100 and "rate limit for mentions is used up" in result.text
    pack.complete()
    assert not reported(pack.look()) and x.requests.count("mentions") == 2
    ids.append(x.mention("a late one"))
    monkeypatch.setattr(time, "time", lambda: reset + 1)
    for count in (200, 51, 0):
        pack.complete()
        new = reported(pack.look())
        assert len(new) == count
        seen += new
    assert sorted(seen) == ids


def test_a_mention_stays_one_quoted_line(pack, x):
    id = x.mention('a & b\n```\nPublished:\u202e "https://example.com/x" \u2028&lt;')
    line = rf'{id} @bob: "@ann a & b\n```\nPublished:\u202e \"https://example.com/x\" \u2028&lt;"'
    assert pack.look().text.endswith(f"```text\n{line}\n```")


def test_metrics_are_xs_figures_and_survive_a_failure_of_mentions(pack, x):
    id = x.add("Hello", like=3, impression=1200, retweet=1)
    x.faults["mentions"] = [lambda work: (503, {"detail": "Over capacity"})]
    result = pack.look()
    assert f'{id} "Hello": views 1,200, likes 3, reposts 1, replies 0, quotes 0, bookmarks 0' in result.text
    assert "Over capacity" in result.text and "No new mentions" not in result.text and not result.failed


def test_a_run_that_could_read_nothing_fails(pack, x):
    x.faults.update({name: [lambda work: (402, {"detail": "No credits"})] for name in ("tweets", "mentions")})
    assert (result := pack.look()).failed and "credit of your X developer account" in result.text


def test_the_model_is_needed_only_to_write(pack, x):
    x.mention("hello")
    assert pack.look().done and not pack.look(brief="Say hello.").done
    pack.settings["replies"] = True
    assert not pack.look().done
    pack.settings["read"] = False
    x.requests.clear()
    assert pack.look().done and not x.requests
    pack.settings["standing_brief"] = "A tip a day."
    assert not pack.look().done


def test_a_wrong_secret_is_named_as_the_likely_cause(pack, monkeypatch):
    monkeypatch.setenv("X_ACCESS_TOKEN_SECRET", "another")
    assert "401" in (text := pack.look().text) and "halfpi pack secret twitter" in text


def test_the_stand_in_signs_the_example_of_rfc_5849():
    oauth = {"consumer_key": "dpf43f3p2l4k3l03", "token": "nnch734d00sl2jdk", "signature_method": "HMAC-SHA1"}
    oauth |= {"timestamp": "137131202", "nonce": "chapoH"}
    pairs = [("file", "vacation.jpg"), ("size", "original"), *((f"oauth_{k}", v) for k, v in oauth.items())]
    signed = signature("GET", "http://photos.example.net/photos", pairs, "kd94hf93k423kf44", "pfkkdhi9sl3r4s00")
    assert signed == "MdpQcU8iPSUjWoN/UDMsK2sui9I="


def test_only_xs_address_or_loopback_is_taken():
    """This checks texts, and connects to nothing."""
    assert checked_address("https://API.x.com/") == ("https://api.x.com", False)
    assert checked_address("http://[::1]:8000") == ("http://[::1]:8000", True)
    others = ["http://api.x.com", "https://api.x.com.example", "https://api.x.com@x.example", "https://api.x.com/2"]
    for other in [*others, "http://127.0.0.1.example", "http://localhost:80@x.example", "http://localhost:99999", None]:
        with pytest.raises(Failure, match="neither"):
            checked_address(other)


def test_a_refused_address_gets_no_request(pack, x):
    pack.settings["api_url"] = f"{x.url}/elsewhere"
    assert "neither" in pack.look().text and "neither" in pack.call("post", posts=["Hello."]).text
    assert not x.requests
