import pytest

from halfpi_core.packs import Manifest, check_arguments


def with_tools(*tools):
    return Manifest.model_validate({"name": "p", "tools": [{"command": ["true"], **tool} for tool in tools]})


@pytest.mark.parametrize(
    ("given", "items"),
    [
        ("a, b\nc ", ["a, b\nc "]),
        ("[1/2] a", ["[1/2] a"]),
        ("[1]", ["[1]"]),
        ('["a, b", "c"]', ["a, b", "c"]),
        (["a,"], ["a,"]),
    ],
)
def test_a_list_that_is_not_split_keeps_each_text_whole(given, items):
    (tool,) = with_tools({"name": "t", "arguments": [{"name": "texts", "type": "list", "split": False}]}).tools
    assert check_arguments(tool, {"texts": given}) == {"texts": items}


@pytest.mark.parametrize(
    ("check", "complaint"), [("gone", "another of"), ("send", "another of"), ("look", "same arguments")]
)
def test_a_check_that_could_never_pass_is_an_error(check, complaint):
    with pytest.raises(ValueError, match=complaint):
        with_tools({"name": "look"}, {"name": "send", "checked_by": check, "arguments": [{"name": "text"}]})
