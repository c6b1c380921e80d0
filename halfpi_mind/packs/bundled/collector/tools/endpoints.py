"""JSON: a JSON Feed, a list of objects, or any other value."""

import json
from collections.abc import Iterator
from typing import Any

from halfpi_core.packkit import Failure

from . import limits, pages
from .items import Item, Kind, Reading, document, entry

_IDS = ("id", "uuid", "guid", "_id", "key", "slug", "sku", "number")
_TITLES = ("title", "name", "subject", "headline", "summary")
_LINKS = ("html_url", "web_url", "permalink", "link", "url")


def read(text: str, url: str, path: str) -> Reading:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise Failure(f"Its JSON cannot be read: {error}.") from None
    if not path and isinstance(value, dict) and "jsonfeed.org/version/" in _first(value, "version"):
        if not _is_list_of_objects(value.get("items")):
            raise Failure("The JSON Feed has no list of items.")
        return Reading(Kind.FEED, _first(value, "title"), [_feed_item(each, url) for each in value["items"]])
    if _is_list_of_objects(value := _at(value, path)):
        return Reading(Kind.JSON, "", [_object(each, url) for each in value])
    return Reading(Kind.JSON, "", [document(url, path, "\n".join(_fields(value)))])


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _at(value: Any, path: str) -> Any:
    for key in filter(None, path.removeprefix("$").replace("[", ".").replace("]", "").split(".")):
        try:
            value = value[int(key)] if isinstance(value, list) else value[key]
        except (LookupError, TypeError, ValueError):
            there = f" Its keys there are: {', '.join(list(value)[:20])}." if isinstance(value, dict) else ""
            raise Failure(f"The JSON has no {key!r}.{there}", "Correct the path in the setting sources.") from None
    return value


def _first(fields: dict[str, Any], *names: str) -> str:
    values = (fields.get(name) for name in names)
    return next((str(value) for value in values if isinstance(value, str | int | float) and value != ""), "")


def _feed_item(fields: dict[str, Any], url: str) -> Item:
    return entry(
        url,
        id=_first(fields, "id"),
        link=_first(fields, "url", "external_url"),
        title=_first(fields, "title"),
        text=_first(fields, "content_text") or pages.text_of(_first(fields, "content_html", "summary")),
        published=_first(fields, "date_published"),
    )


def _object(fields: dict[str, Any], url: str) -> Item:
    id, title, link = (next((name for name in names if _first(fields, name)), "") for names in (_IDS, _TITLES, _LINKS))
    rest = {name: value for name, value in fields.items() if name not in (id, title)}
    text = "\n".join(_fields(rest)) if rest else ""
    return entry(url, id=_first(fields, id), link=_first(fields, link), title=_first(fields, title, id), text=text)


def _fields(value: Any, path: str = "", depth: int = 0) -> Iterator[str]:
    """A line for each value, whatever the order of the keys. Lists are not numbered, so an insertion is one change."""
    if depth > limits.JSON_DEPTH:
        raise Failure(f"Its JSON is nested more than {limits.JSON_DEPTH} deep.")
    if isinstance(value, dict) and value:
        for key in sorted(value):
            yield from _fields(value[key], f"{path}.{key}".removeprefix(".")[: limits.TITLE_CHARS], depth + 1)
    elif isinstance(value, list) and value:
        for each in value:
            yield from _fields(each, path, depth + 1)
    else:
        shown = " ".join(value.split()) if isinstance(value, str) else json.dumps(value)
        yield f"{path}: {shown}" if path else shown
