"""Arguments that stream in pieces."""

import json
import random

from halfpi_mind.models.interface import Prompt
from halfpi_mind.models.openai import arguments
from halfpi_mind.models.openai.reply import ChatDraft
from halfpi_mind.models.text import parse_object

TEXTS = [
    json.dumps({"a": 'x}"\\', "b": [{"c": "\\\\{"}, {}], "é": "\n"}),
    ' {"a": 1} \n',
    '{"a": 1}{"a": 1}',
    '{"a": 1}\u00a0',
    '[{"a": 1}]',
    '"{}" {}',
    "{x}}{{}",
    '\\{"a": NaN}',
]


def test_they_are_whole_exactly_when_they_parse_however_they_are_cut():
    chance = random.Random(1)
    for text in TEXTS * 50:
        written, at = arguments.Arguments(), 0
        while at < len(text):
            written.pieces.append(text[at : (at := at + chance.randrange(5))])
            if chance.random() < 0.7 or at >= len(text):
                assert written.whole == (parse_object(text[:at]) is not None), written.pieces


def test_a_server_that_repeats_the_name_with_every_piece_does_not_have_them_parsed_again(monkeypatch):
    parsed = []
    monkeypatch.setattr(arguments, "parse_object", lambda text: parsed.append(text) or parse_object(text))
    pieces = ['{"rows": [', *["{},"] * 500, "{}]}"]
    draft = ChatDraft("m", Prompt("", (), ()), lambda *_: None)
    for piece in (*pieces, "{}"):
        part = {"index": 0, "function": {"name": "write", "arguments": piece}}
        draft.add_event(json.dumps({"choices": [{"delta": {"tool_calls": [part]}}]}))
    draft.add_event("[DONE]")
    assert [call.arguments for call in draft.finish().calls] == parsed == ["".join(pieces), "{}"]
