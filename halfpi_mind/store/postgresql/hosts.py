"""Of a URL's several hosts, the one that answered last is tried first.

They are tried in turn, and one that is down takes seconds. A term's connections cannot each wait that long.
"""

from typing import Any

from psycopg import ConnectionInfo

from halfpi_mind.store.location import Location

_LISTS = ("host", "hostaddr", "port")
_answered: dict[Location, dict[str, str]] = {}


def note(location: Location, info: ConnectionInfo) -> None:
    _answered[location] = {name: str(getattr(info, name)) for name in _LISTS}


def in_order(location: Location, given: dict[str, Any]) -> dict[str, str]:
    """Those of libpq's parameters that list several hosts."""
    lists = {name: each for name in _LISTS if len(each := str(given.get(name, "")).split(",")) > 1}
    last = _answered.get(location, {})
    for at, host in enumerate(zip(*lists.values(), strict=False)):
        if all(value in ("", last.get(name)) for name, value in zip(lists, host, strict=True)):
            lists = {name: each[at:] + each[:at] for name, each in lists.items()}
            break
    return {name: ",".join(each) for name, each in lists.items()}
