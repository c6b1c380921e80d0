"""What a pack asks for, for a person to grant."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from gateway_core.wire import Access, Mode
from halfpi_core._modes import Verdict, verdict_of
from halfpi_core.packs._capabilities import MCP
from halfpi_core.packs._manifest import Manifest
from halfpi_core.packs._triggers import SCHEDULES, EventType

_MODES = {
    Mode.STRICT: "it only reads",
    Mode.NORMAL: "it asks before any change that is not listed here",
    Mode.AUTO: "it changes the workspace without asking",
    Mode.YOLO: "it never asks",
}
_CAPABILITIES = {
    "file.read": "read files in its workspace",
    "file.write": "write files in its workspace",
    "shell.exec": "run shell commands",
    "web.fetch": "fetch web pages",
    "web.search": "search the web",
    "memory.read": "read your memories",
    "memory.propose": "propose memories",
    "documents.search": "search your documents and conversations",
    "hands.list": "list your devices",
    "agent.delegate": "start coding agents",
    "timeline.read": "read your timeline",
}
_EVENTS = {
    EventType.CHAT_INTENT: "Is offered in chat when a message matches {}",
    EventType.PACK_COMPLETED: "Starts when the pack {} completes",
    EventType.PACK_FAILED: "Starts when the pack {} fails",
    EventType.RUN_FINISHED: "Starts when the run {} ends",
    EventType.HAND_CONNECTED: "Starts when the Hand {} connects",
    EventType.FILE_CHANGED: "Starts when the files {} change",
}


@dataclass(frozen=True)
class _Right:
    key: tuple[str, ...]
    """Two rights with the same key differ only in their amounts."""
    line: str
    amounts: tuple[int, ...] = ()
    """More is wider."""

    def covers(self, other: "_Right") -> bool:
        return self.key == other.key and all(a >= b for a, b in zip(self.amounts, other.amounts, strict=True))


@dataclass(frozen=True)
class Rights:
    mode: Mode
    access: Access
    """The highest level at which anything runs without a question."""
    _each: tuple[_Right, ...]

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        access = _unasked(manifest)
        level = _Right(("level",), f"Level without asking: {access}", (_rank(access),))
        mode = _Right(("mode",), f"Mode: {manifest.mode} ({_MODES[manifest.mode]})", (list(Mode).index(manifest.mode),))
        each = (mode, level, *_places(manifest), *_deeds(manifest), *_starts(manifest), *_spending(manifest))
        return cls(manifest.mode, access, each)

    @property
    def lines(self) -> tuple[str, ...]:
        """All of them, a line each."""
        return _lines(self._each)

    def beyond(self, other: "Rights") -> tuple[str, ...]:
        """The lines for what these have and `other` lacks. Empty if a grant of `other` covers them."""
        return _lines(tuple(right for right in self._each if not any(old.covers(right) for old in other._each)))


def _lines(rights: tuple[_Right, ...]) -> tuple[str, ...]:
    """A line break inside a command is spelled out, so that it cannot pass for another right."""
    return tuple(dict.fromkeys(r.line.translate({10: "⏎", 0x2028: "⏎", 0x2029: "⏎"}) for r in rights if r.line))


def _rank(access: Access) -> int:
    return list(Access).index(access)


def _unasked(manifest: Manifest) -> Access:
    requires = manifest.permissions.requires
    reach = {Access.READ}
    if "file.write" in requires:
        reach.add(Access.WRITE)
    if any(name in ("shell.exec", "agent.delegate") or name.startswith(MCP) for name in requires):
        reach.update(Access)
    granted = [c.access for c in manifest.commands] + [tool.access for tool in manifest.tools if not tool.approval]
    levels = [access for access in reach if verdict_of(manifest.mode, access) is Verdict.RUN]
    levels += [access for access in granted if verdict_of(manifest.mode, access) is not Verdict.REFUSE]
    return max(levels, key=_rank)


def _places(manifest: Manifest) -> Iterator[_Right]:
    named = {"device": manifest.device, "workspace": manifest.workspace, "project": manifest.project}
    place = ", ".join(f"{kind} {name}" for kind, name in named.items() if name) or "the default device"
    line = f"Works on: {'every device' if _is_everywhere(manifest) else place}"
    yield _Right(("place", place), line + ", in a git worktree" * manifest.worktree, (not manifest.worktree,))
    for step in manifest.prepare:
        if step.each_device:
            yield _Right(("each", step.tool), f"Runs {step.tool} on every device")
        elif step.any_device:
            yield _Right(("any", step.tool), f"Runs {step.tool} on any one device")


def _is_everywhere(manifest: Manifest) -> bool:
    """It has a step for each device, and nothing that is left to a device of its own."""
    own = {tool.name for tool in manifest.tools}
    return (
        any(step.each_device for step in manifest.prepare)
        and all(step.each_device or step.any_device for step in manifest.prepare if step.tool in own)
        and all(tool.hidden for tool in manifest.tools)
        and not (manifest.permissions.requires or manifest.commands)
        and not (manifest.device or manifest.workspace or manifest.project)
    )


def _deeds(manifest: Manifest) -> Iterator[_Right]:
    for name in manifest.permissions.requires:
        deed = _CAPABILITIES.get(name) or f"use the MCP server {name.removeprefix(MCP)}"
        yield _Right(("may", name), f"May {deed} ({name})")
    for granted in manifest.commands:
        line = f"Runs without asking, at {granted.access}: {granted.command}"
        yield _Right(("command", granted.command), line, (_rank(granted.access),))
    for tool in manifest.tools:
        asking = "after asking" if tool.approval else "without asking"
        line = f"Runs its tool {tool.name} {asking}, at {tool.access}: {_argv(tool.command)}"
        yield _Right(("tool", tool.name, *tool.command), line, (_rank(tool.access), not tool.approval))
    for secret in manifest.secrets:
        yield _Right(("secret", secret.name), f"Uses the secret {secret.name}{' (optional)' * secret.optional}")
        for tool in manifest.tools:
            if secret in manifest.secrets_of(tool):
                yield _Right(("secret", secret.name, tool.name), f"Gives {secret.name} to its tool {tool.name}")
    for setting in manifest.settings:
        if setting.env_var:
            yield _Right(("variable", setting.env_var), f"Sets {setting.env_var} for its commands")


def _argv(command: tuple[str, ...]) -> str:
    return " ".join(
        word if shlex.quote(bare := word.replace("{", "").replace("}", "")) == bare else shlex.quote(word)
        for word in command
    )


def _starts(manifest: Manifest) -> Iterator[_Right]:
    triggers, roles = manifest.triggers, set(manifest.permissions.roles)
    if (triggers.manual or triggers.of(EventType.CHAT_INTENT)) and roles == {"operator.read"}:
        yield _Right(("agents",), "Agents may start it, as well as operators")
    if patterns := [event.pattern for event in triggers.schedules]:
        yield _Right(("schedule",), f"Starts on a schedule: {'; '.join(patterns)}")
    if triggers.webhook:
        filtered = bool(triggers.webhook_filters)
        line = f"Starts on a signed webhook{' that passes its filters' * filtered}"
        yield _Right(("webhook",), line, (not filtered,))
    for event in triggers.events:
        if event.type not in SCHEDULES:
            yield _Right(("event", event.type, event.pattern), _EVENTS[event.type].format(event.pattern))
    line = "Asks before each run" if manifest.requires_approval else "Needs no approval to start"
    yield _Right(("approval",), line, (not manifest.requires_approval,))


def _spending(manifest: Manifest) -> Iterator[_Right]:
    yield _Right(("tokens",), f"Spends up to {manifest.max_tokens:,} tokens a run", (manifest.max_tokens,))
