"""What holds for both APIs."""

import asyncio
import json
import subprocess
import sys
import threading
from unittest.mock import Mock

import pytest

from halfpi_mind.models import limits
from halfpi_mind.models.failures import Failure
from halfpi_mind.models.interface import ModelError, Native, Prompt, Reply, ToolCall, ToolResult, UserMessage
from halfpi_mind.models.openai.reply import ChatDraft
from halfpi_mind.models.response import Watchdog, read_reply
from halfpi_mind.models.tokens import estimate_tokens
from tests.support.model_server import Step, batch, call, held, raw, say


async def test_a_reply_streams_and_arrives_whole(client):
    text = "第一行\u2028second\r\n😀"
    reply = await client.play(say(text, thinking="let me see", usage=(101, 7)))
    assert (reply.text, reply.stop, reply.usage.input_tokens, reply.usage.output_tokens) == (text, "finished", 101, 7)
    assert len(client.shown("text")) == 2
    assert ("".join(client.shown("text")), "".join(client.shown("thinking"))) == (text, "let me see")


async def test_an_answer_means_the_same_when_it_comes_a_byte_at_a_time():
    async def read(body):
        async def bytewise():
            for byte in body.encode():
                yield bytes([byte])

        draft = ChatDraft("m", Prompt("", (), ()), lambda *_: None)
        return await read_reply(bytewise(), draft, Mock(Watchdog), ConnectionError)

    assert (await read('\n\ufeff {"choices": [{"message": {"content": "Hi"}}]}')).text == "Hi"
    with pytest.raises(Failure, match="other than a reply: Please sign in"):
        await read("Please sign in")


async def test_calls_and_thinking_go_back_after_being_stored(client, server):
    step = batch(say("Looking.", thinking="two files"), call("read_file", path="甲"), call("read_file", path="b"))
    asked = UserMessage(text=server.script(step))
    reply = Reply.model_validate_json((await client.send(asked)).model_dump_json())
    assert [json.loads(each.arguments) for each in reply.calls] == [{"path": "甲"}, {"path": "b"}]
    results = [ToolResult(call=each.id, text=f"text {n}") for n, each in enumerate(reply.calls)]
    assert (await client.send(asked, reply, *results)).text == "done"
    assert server.requests[-1].results == ["text 0", "text 1"]
    assert "two files" in server.requests[-1].text
    assert not server.violations


async def test_a_connection_is_used_again(client, server):
    await client.play()
    await client.play()
    assert server.requests[0].client_port == server.requests[1].client_port


@pytest.mark.parametrize("stop", ["length", "refused"])
async def test_an_unfinished_reply_has_no_calls(client, stop):
    reply = await client.play(Step(text="I will", calls=(("read_file", {"path": "a"}),), stop=stop))
    assert (reply.text, reply.stop, reply.calls) == ("I will", stop, ())


async def test_arguments_are_kept_as_written_and_none_means_an_empty_object(client):
    reply = await client.play(Step(calls=(("read_file", '{"path": '), ("list_hands", ""))))
    assert [each.arguments for each in reply.calls] == ['{"path": ', "{}"]


async def test_usage_that_is_not_reported_is_estimated(client):
    usage = (await client.play(say("word " * 100, usage=(0, 0)))).usage
    assert usage.output_tokens == estimate_tokens("word " * 100)
    assert 20 < usage.input_tokens < 100


async def test_halves_of_a_character_are_joined_or_replaced(client):
    reply = await client.play(say("\udc00\ud83d\ude00x", thinking="\ud800"))
    assert reply.text == "".join(client.shown("text")) == "\ufffd😀x"
    assert Reply.model_validate_json(reply.model_dump_json()) == reply


async def test_any_history_is_made_acceptable(client, server):
    def used(call_id, name="read_file", arguments="{}", result="ok"):
        reply = Reply(text=" \n", calls=(ToolCall(id=call_id, name=name, arguments=arguments),))
        return reply, ToolResult(call=call_id, text=result, failed=True)

    foreign = Native(api=client.api, model="another", data={"reasoning_content": "theirs", "layout": "theirs"})
    await client.send(
        UserMessage(text="first"),
        UserMessage(text="second \ud800"),
        Reply(),
        UserMessage(text=" "),
        *used("functions.read:0", arguments='{"path": ', result=""),
        *used("call_0", arguments="[1]", result="one"),
        *used("call_0", arguments='{"n": NaN}', result="two"),
        *used("x" * 100, name="no such tool!", arguments='{"a": "\\ud800"}'),
        *used("deep", name="", arguments='{"a":' * 5000 + "1" + "}" * 5000),
        UserMessage(text="and then"),
        Reply(text="So.", native=foreign),
    )
    (request,) = server.requests
    assert request.messages[1].text == "first\n\nsecond \ufffd"
    assert request.results == ["(no output)", "one", "two", "ok", "ok"]
    assert "theirs" not in request.text


@pytest.mark.parametrize("unit", ["汉", '"', "\x01", "a", "😀"])
async def test_a_text_as_large_as_the_estimate_allows_fits_a_small_window(client, server, unit):
    server.context_window = 8192
    client.configure()
    assert client.model.prompt_tokens == 6144
    count = (client.model.prompt_tokens - 150) * 32 // estimate_tokens(unit * 32)
    assert (await client.send(UserMessage(text=unit * count))).text == "done"


async def test_cancelling_closes_the_stream(client, server):
    task = asyncio.create_task(client.play(held(say("a long answer"), threading.Event())))
    while not client.heard and not task.done():
        await asyncio.sleep(0.005)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(server.requests[0].abandoned.wait, 60)
    assert (await client.play()).text == "done"


@pytest.mark.parametrize(
    ("limit", "step"),
    [
        ("REPLY_MAX_CHARS", say("x" * 300)),
        ("EVENT_MAX_BYTES", raw("data: " + "x" * 300)),
        ("EVENT_MAX_BYTES", raw("{", " " * 300)),
        ("STREAM_MAX_BYTES", raw(": ping\n" * 100)),
        ("REPLY_MAX_CALLS", batch(*[call("read_file")] * 201)),
    ],
)
async def test_an_oversized_reply_is_refused_at_once(client, server, monkeypatch, limit, step):
    monkeypatch.setattr(limits, limit, 200)
    with pytest.raises(ModelError, match="over 200 "):
        await client.play(step)
    assert len(server.requests) == 1


async def test_extra_body_is_sent(client, server):
    client.configure(extra_body={"top_k": 5, "max_tokens": 77})
    await client.play()
    assert (server.requests[0].body["top_k"], server.requests[0].body["max_tokens"]) == (5, 77)


async def test_a_local_server_is_not_reached_through_a_proxy(client, server, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, server.base_url("anthropic"))
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.delenv("no_proxy", raising=False)
    assert (await client.play()).text == "done"  # as a proxy, the server would see a route that it lacks


def test_opening_a_model_imports_no_client():
    program = (
        "import sys; from halfpi_mind.models.providers import open_model, ModelSettings;"
        "open_model(ModelSettings(api='anthropic', name='m'), None);"
        "print(sorted({'anthropic', 'httpx', 'httpx2'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
