"""With a memo, each request is the very one that would be made without, however its history has changed."""

from hypothesis import given, settings
from hypothesis import strategies as st

from gateway_core.wire import Image
from halfpi_mind.agent.items import Item
from halfpi_mind.agent.view import groups_of, view
from halfpi_mind.conversations.history import Kind
from halfpi_mind.models.history import acceptable
from halfpi_mind.models.interface import Prompt, Reply, ToolCall, ToolResult, UserMessage, is_reply
from halfpi_mind.models.memo import Memo
from halfpi_mind.models.openai.request import request_body
from halfpi_mind.models.settings import ModelSettings

SETTINGS = ModelSettings(api="openai", name="any", base_url="http://127.0.0.1:1/v1", context_window=100_000)


class Forgetful(Memo):
    def converted(self, key, history, is_reply, convert):
        return convert(history, set())


def reply(ids):
    return Item.of(Kind.REPLY, Reply(calls=tuple(ToolCall(id=id, name="grep", arguments="{") for id in ids)))


ids, texts = st.sampled_from(["a", "b", "not portable"]), st.sampled_from(["", "one", "two"])
images = st.sampled_from([(), (), (Image.model_construct(media_type="image/png", data="AAAA"),)])
kinds = st.sampled_from([Kind.REQUEST, Kind.INSTRUCTIONS, Kind.NOTE])
items = st.one_of(
    st.builds(Item.of, kinds, st.builds(UserMessage, text=texts, images=images)),
    st.builds(reply, st.lists(ids, unique=True)),
    st.builds(Item.of, st.just(Kind.RESULT), st.builds(ToolResult, call=ids, text=texts, images=images)),
)
changes = st.tuples(st.sampled_from([99, 99, 99, 0, 2, 5]), st.integers(0, 3), st.lists(items, max_size=5))
"""Where, how many items go, and which come in their place. Most add to the end."""


def request(history, memo):
    entries = acceptable([item.entry for item in view(history, 90_000, memo=memo)], SETTINGS, memo)
    return request_body(Prompt("", (), entries, memo=memo), SETTINGS, frozenset())


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(changes, min_size=4, max_size=8))
def test_a_memo_changes_no_request(changes):
    history, memo = [], Memo()
    for position, gone, added in changes:
        history[position : position + gone] = added
        assert request(history, memo) == request(history, Forgetful())


def test_only_the_new_end_is_converted():
    history, memo, converted = [], Memo(), []
    for number in range(50):
        (group,) = groups_of([reply([f"call_{number}"])])
        history += [item.entry for item in group]
        converted.clear()
        assert memo.converted("key", history, is_reply, lambda some, _: converted.extend(some) or list(some)) == history
        assert converted == history[-4:]
