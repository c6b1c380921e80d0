"""Turns wishes about paths, which may overlap, into the rules of a plan."""

import os
from collections.abc import Iterable, Mapping, Sequence

from halfpi_hand.sandbox.jail.plan import Rule, is_within
from halfpi_hand.sandbox.paths import parents, reachable, reals, resolve, within_any

_SHOWN = (Rule.READ, Rule.WRITE)


class Layout:
    """Call `show` first, then `cover`, then `hide`, `freeze` and `pin`, and `lend` last."""

    def __init__(self, changeable: Sequence[str]) -> None:
        self._changeable = changeable
        """Folders in which a command, of any workspace, may have made links."""
        self._rules: dict[str, Rule] = {}
        self._links: dict[str, str] = {}

    def rule_of(self, path: str) -> Rule:
        while path and path not in self._rules:
            path = path.rpartition("/")[0]
        return self._rules.get(path or "/", Rule.HIDE)

    def show(self, paths: Iterable[str], rule: Rule = Rule.READ, *, unless_holding: Sequence[str] = ()) -> None:
        """Leaves out what does not exist, and what lies behind a link that a command could have made."""
        seen: dict[str, str] = {}
        for path in paths:
            if not path.startswith("/") or not os.path.exists(path):
                continue
            target, links = resolve(path, seen)
            if any(within_any(link, self._changeable) for link in links):
                continue
            if not any(is_within(place, target) for place in unless_holding):
                self._links |= links
                if self.rule_of(target) is not Rule.WRITE:
                    self._rules[target] = rule

    def cover(self, paths: Iterable[str], rule: Rule = Rule.HIDE) -> None:
        """Hide these real paths where they are only readable. What was shown for its own sake stays."""
        for path in paths:
            if path not in self._rules and self.rule_of(path) is Rule.READ and os.path.exists(path):
                self._rules[path] = rule

    def hide(self, paths: Iterable[str]) -> None:
        """Hide these real paths with all that is in them, wherever they are."""
        for path in filter(None, map(reachable, paths)):
            for inner in [inner for inner in self._rules if is_within(inner, path)]:
                del self._rules[inner]
            if self.rule_of(path) in _SHOWN:
                self.pin(parents(path))
                self._rules[path] = Rule.HIDE

    def freeze(self, paths: Iterable[str], *, in_place: bool = True) -> None:
        """Make these read-only where they are writable. `in_place` keeps their parents from being renamed."""
        for path in filter(None, map(reachable, reals(paths))):
            if self.rule_of(path) is Rule.WRITE:
                self._rules |= {inner: Rule.READ for inner in self._writable() if is_within(inner, path)}
                self._rules[path] = Rule.READ
                self.pin(parents(path) if in_place else ())

    def pin(self, folders: Iterable[str]) -> None:
        """Keep these real folders from being renamed."""
        self._rules |= {folder: Rule.WRITE for folder in folders if self.rule_of(folder) is Rule.WRITE}

    def lend(self, folders: Mapping[str, Rule]) -> None:
        """Show these real folders even inside what is hidden."""
        self._rules |= folders

    def rules(self) -> dict[str, str]:
        needed = (path for path, rule in self._rules.items() if rule is Rule.WRITE or rule != self._above(path))
        return {path: self._rules[path] for path in sorted(needed)}

    def links(self) -> dict[str, str]:
        return {path: text for path, text in self._links.items() if self.rule_of(path) not in _SHOWN}

    def _writable(self) -> list[str]:
        return [path for path, rule in self._rules.items() if rule is Rule.WRITE]

    def _above(self, path: str) -> Rule:
        return Rule.HIDE if path == "/" else self.rule_of(next(parents(path)))
