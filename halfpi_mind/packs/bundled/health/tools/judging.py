"""The tool `judge`: what has changed since the last completed run. Mind keeps its `data` for the next one."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from halfpi_core.packkit import Call, Result

from . import limits
from .readings import Reading
from .settings import settings_for

_HAND = "Hand"


class State(StrEnum):
    FINE = auto()
    RISING = auto()
    """Over its limit for the first time, which may be a spike."""
    PROBLEM = auto()
    UNCHECKED = auto()


_NEWS = {State.PROBLEM: "New problem", State.UNCHECKED: "Cannot check", State.FINE: "Recovered"}
_STILL = {
    State.PROBLEM: "Still a problem",
    State.UNCHECKED: "Still cannot check",
    State.RISING: "Watching",
    State.FINE: "Fine",
}
_Kept = dict[str, tuple[State, float]]
"""By a reading's name, its state and its limit at the time. What is fine is left out."""


@dataclass
class _Account:
    news: dict[State, list[str]] = field(default_factory=lambda: {state: [] for state in _NEWS})
    rest: dict[State, list[str]] = field(default_factory=lambda: {state: [] for state in _STILL})
    kept: dict[str, _Kept] = field(default_factory=dict)
    to_explain: bool = False

    def add(self, device: str, reading: Reading, before: _Kept) -> None:
        was, old_limit = before.get(reading.name, (State.FINE, reading.limit))
        now = _state(reading, was, same_limit=old_limit == reading.limit)
        changed = now is not was and State.RISING is not now and (was, now) != (State.RISING, State.FINE)
        line = " ".join(f"{device}, {reading.name}: {reading.text}".split())
        if changed or reading.name != _HAND or now is not State.FINE:
            (self.news if changed else self.rest)[now].append(line)
        if now is not State.FINE:
            self.kept.setdefault(device, {})[reading.name] = now, reading.limit
        self.to_explain |= changed and now is State.PROBLEM and reading.name != _HAND

    @property
    def text(self) -> str:
        news = [f"{_NEWS[state]}: {line}" for state, lines in self.news.items() for line in lines]
        rest = [f"{_STILL[state]}: {line}" for state, lines in self.rest.items() for line in lines]
        return "\n".join([*(news or ["Nothing has changed."]), "", *rest]).strip()


def judge(call: Call) -> Result:
    earlier, account = _earlier(call.steps["before"]), _Account()
    for entry in call.steps["measure"]:
        device, before = entry["device"], earlier.get(entry["device"], {})
        settings = settings_for(call.settings, device)
        if not settings.wants("all"):
            continue
        if entry["ok"]:
            for reading in (Reading(_HAND, "it answers", 0), *(Reading(**each) for each in entry["output"])):
                account.add(device, reading, before)
            continue
        if before:  # silence is no recovery
            account.kept[device] = dict(before)
        if entry["offline"] and not settings.wants("offline"):
            account.rest[State.UNCHECKED].append(f"{device}, {_HAND}: offline, which its settings allow")
        else:
            account.add(device, _silent(entry), before)
    known = {entry["device"].casefold() for entry in call.steps["measure"]}
    for name in call.settings.get("devices", {}):
        if name.casefold() not in known:
            stray = Reading(_HAND, "The setting devices names it, but there is no such Hand. See `halfpi hands`.")
            account.add(name, stray, earlier.get(name, {}))
    return Result(account.text, data=account.kept, done=not account.to_explain, notify=any(account.news.values()))


def _state(reading: Reading, was: State, *, same_limit: bool) -> State:
    if reading.value is None:
        return State.UNCHECKED
    if reading.value >= reading.limit:
        return State.RISING if reading.spiky and was is State.FINE else State.PROBLEM
    lingers = was is State.PROBLEM and same_limit and reading.recovery is not None and reading.value >= reading.recovery
    return State.PROBLEM if lingers else State.FINE


def _silent(entry: Mapping[str, Any]) -> Reading:
    if entry["offline"]:
        return Reading(_HAND, "offline. Start `halfpi-hand run` there.", 1)
    return Reading(_HAND, str(entry["output"])[-limits.CAUSE_CHARS :])


def _earlier(text: str) -> dict[str, _Kept]:
    return {
        device: {name: (State(state), limit) for name, (state, limit) in kept.items()}
        for device, kept in json.loads(text or "{}").items()
    }
