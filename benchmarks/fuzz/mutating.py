"""Changes that keep JSON and TOML well-formed. Changing bytes alone seldom gets past their syntax."""

import json
import random
import tomllib
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from benchmarks.fuzz.oracles import INPUT_BYTES

_ODD: list[Any] = [
    *(None, True, False, [], {}, [[]], [{}], [None], {"": ""}),
    *(0, 1, -1, 2**31, 2**63, -(2**63) - 1, 10**400, 16**4000, 0.5, -0.0, 1e308, float("inf"), float("nan")),
    *("", " ", "\n", "\0", "\x1b[2J", "\ud83d", "\ude00", "\u202e", "İß", "²", "٣", "汉字", "1e999", "9" * 5000),
    json.loads("[" * 60 + "]" * 60),
]


def reshaped(data: bytes, donor: bytes, words: Sequence[str], dice: random.Random) -> bytes | None:
    """With one value changed, perhaps to one of the donor's. None if the input holds no JSON or TOML."""
    try:
        if not (found := _tree_in(data, dice)):
            return None
        before, tree, after, is_toml = found
        other = _tree_in(donor, dice)
        _change(tree, other[1] if other else tree, words, dice)
        text = "\n".join(_toml_pairs(tree)) if is_toml else json.dumps(tree).replace("Infinity", "1e999")
    except (ValueError, RecursionError):
        return None
    return before + text.encode(errors="replace") + after


def stretched(data: bytes, dice: random.Random) -> bytes:
    """With a few bytes or a line repeated up to the largest input, which shows work that grows faster than it."""
    start = dice.randint(0, len(data))
    end = start + dice.randint(1, 4)
    if dice.random() < 0.3:
        start, end = data.rfind(b"\n", 0, start) + 1, data.find(b"\n", start) + dice.randint(1, 2)
    part = data[start:end]
    return data[:start] + part * ((INPUT_BYTES - len(data)) // max(len(part), 1)) + data[start:]


def _tree_in(data: bytes, dice: random.Random) -> tuple[bytes, dict[str, Any], bytes, bool] | None:
    """The TOML that follows an input's first byte, or a JSON object that ends one of its lines."""
    try:
        return data[:1], tomllib.loads(data[1:].decode()), b"", True
    except ValueError:
        lines = data.split(b"\n")
    if not (candidates := [index for index, line in enumerate(lines) if line.endswith(b"}") and b"{" in line]):
        return None
    head, _, rest = lines[index := dice.choice(candidates)].partition(b"{")
    return b"\n".join([*lines[:index], head]), json.loads(b"{" + rest), b"\n".join([b"", *lines[index + 1 :]]), False


def _change(tree: dict[str, Any], donor: dict[str, Any], words: Sequence[str], dice: random.Random) -> None:
    if not (places := list(_places(tree))):
        return
    holder, key = dice.choice(places)
    lender, lent = dice.choice(list(_places(donor)) or places)
    old, word = holder[key], dice.choice(words)
    match dice.randrange(9):
        case 0:
            del holder[key]
        case 1 if isinstance(holder, list):
            holder.append(deepcopy(old))
        case 1 | 2 if isinstance(holder, dict):
            holder[lent if isinstance(lent, str) else word] = deepcopy(lender[lent])
        case 3:
            holder[key] = deepcopy(dice.choice((lender[lent], [old], {word: old}, word)))
        case 4 | 5 if isinstance(old, str):
            at = dice.randint(0, len(old))
            holder[key] = old[:at] + str(dice.choice((word, dice.choice(_ODD)))) + old[at + dice.randrange(3) :]
        case 6 if isinstance(holder, dict):
            holder[key + dice.choice((word, *"\x1b\u202e.İ_"))] = holder.pop(key)
        case _:
            holder[key] = deepcopy(dice.choice(_ODD))


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def _toml_pairs(table: dict[str, Any]) -> list[str]:
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items() if value is not None]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(_toml_pairs(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(_toml(item) for item in value if item is not None)}]"
    if isinstance(value, int) and value > 10**400:
        return hex(value)  # Python limits the length of decimals only
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)
