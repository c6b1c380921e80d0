import tomllib

import pytest
from pydantic import ValidationError

from halfpi_core.packs._filters import WebhookFilter


def filter_of(text):
    return WebhookFilter.model_validate(tomllib.loads(text))


@pytest.mark.parametrize(
    ("text", "body", "passes"),
    [
        ('fields.a.b = "x*"', {"a": {"b": "XY"}}, True),
        ('fields."a.b" = ["y", "z"]', {"a": {"b": "z"}}, True),
        ('fields = {a = "x", b = "y"}', {"a": "x", "b": "n"}, False),
        ("fields = {draft = false, n = 3}", {"draft": False, "n": 3}, True),
        ("fields.draft = false", {"draft": 0}, False),
        ('fields.labels.name = "bug"', {"labels": [{"name": "ui"}, {"name": "bug"}]}, True),
        ('fields.a = "*"', {"a": None}, False),
        ('fields.a = "*"', {"a": {"b": 1}}, False),
        ('fields.a.b = "*"', {"a": "text"}, False),
        ('fields.a = "*"', None, False),
        ('unless.status = "ok"', {"status": "OK"}, False),
        ('unless.status = "ok"', {}, True),
        ('unless.login = "dependabot[bot]"', {"login": "dependabot[bot]"}, False),
        ('unless.login = "*[bot]"', {"login": "robert"}, True),
        ('unless.message = "*[skip ci]*"', {"message": "Fix the docs\n\n[skip ci]"}, False),
        ('unless.message = "*[skip ci]*"', {"message": "Fix the docs"}, True),
    ],
)
def test_a_body_passes_by_its_fields(text, body, passes):
    rule = filter_of(text)
    assert rule.takes_body(body) is passes
    assert WebhookFilter.model_validate(rule.model_dump()) == rule


@pytest.mark.parametrize("text", ["", "fields.a = []", "fields.a = {}", 'fields = "a"'])
def test_a_filter_that_says_nothing_is_a_mistake(text):
    with pytest.raises(ValidationError):
        filter_of(text)
