"""A call that waits for approval, shown so that nothing in it can hide."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from gateway_core.wire import Access, ApprovalInfo, Question
from halfpi_face._client.questions import questions_of
from halfpi_face._client.signing import Approval
from halfpi_face._limits import DIFF_LINES, PREVIEW_CHARS, PREVIEW_LINES
from halfpi_face._terminal.screen import Style

MEANING = {
    Access.READ: "reads the workspace",
    Access.WRITE: "may change the workspace",
    Access.NETWORK: "may change the workspace and use the network",
    Access.HOST: "may do all that the Hand's user can",
}
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U0001d159\U000e0100-\U000e01ef]"
)
"""Fillers, joiners and variation selectors: Unicode counts them as printable, and they show as nothing."""
_MARKS = {"+": Style.GREEN, "-": Style.RED}
_CONTENT = {"write_file": ("content",), "edit_file": ("old", "new"), "patch": ("diff",)}
"""The arguments that hold a file's content."""
_SUMMED_UP = {"draft_pack": ("name", "prompt", "next", "timezone", "rights"), "run_pack": ("pack", "inputs")}
"""The arguments to show of these calls of Mind's own. Its level and its rights say all that the others do."""

Row = tuple[str | None, str]
"""`+`, `-` or a space, and a line of a file; or None, and a line of a patch as an agent wrote it."""


class Change(NamedTuple):
    rows: list[Row]
    remark: str = ""


class Line(NamedTuple):
    text: str
    style: Style = Style.PLAIN


def exact(text: str) -> str:
    """One line, with every character that would not show spelled out."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() or c == "\t" else _spelled(c) for c in text)
    return _BLANK.sub(lambda match: _spelled(match[0]), text)


def _spelled(character: str) -> str:
    return character.encode("unicode_escape").decode()


def describe_call(approval: ApprovalInfo, *, whole: bool = True) -> list[Line]:
    """Where the call would run, at what level, and all of its arguments. Only a file's content is ever shortened."""
    lines = [Line(exact(f"Approval {approval.id}: {approval.tool}"), Style.BOLD)]
    lines += _field("Hand", approval.hand)
    questions = questions_of(approval)
    if why := why_asked(approval):
        lines += _field("why", why)
    elif not questions:
        lines += _field("workspace", approval.workspace or "its default one")
        lines += _field("access", f"{approval.access} ({MEANING[approval.access]})")
    if approval.agent:
        lines += _field("agent", approval.agent)
    if approval.statement:
        lines += _field("signature", "needed; this is shown from the bytes that would be signed")
    lines += [line for question in questions for line in describe_question(question)]
    lines += [line for name, value in arguments(approval) for line in _field(name, value)]
    body = _body(change_of(approval))
    problem = approval.problem if isinstance(approval, Approval) else None
    warning = [Line(exact(f"  This Face cannot approve it. {problem}"), Style.RED)] if problem else []
    return lines + (body if whole else _shortened(body)) + warning


def why_asked(call: ApprovalInfo) -> str | None:
    """For a call of Mind's own, to which no workspace or level applies."""
    if (call.hand, call.tool) == ("mind", "web_fetch"):
        return "Neither you nor a web result gave this URL, and it could carry data out."
    if (call.hand, call.tool) == ("mind", "draft_pack"):
        return "The model drafted this pack. If you allow it, it is installed and runs by itself with these rights."
    if (call.hand, call.tool) == ("mind", "run_pack"):
        return f"The model wants to start this pack, which {MEANING[call.access]} without asking again."
    return None


def arguments(call: ApprovalInfo) -> list[tuple[str, str]]:
    """As text, all that the call's questions, change and level do not show. A command comes last."""
    if own := _of_a_packs_tool(call):
        return own
    if call.hand == "mind" and call.tool in _SUMMED_UP:
        return [(name, _text(call.args[name])) for name in _SUMMED_UP[call.tool] if call.args.get(name)]
    shown = ("questions",) if questions_of(call) else _holders(call)
    return [
        (name, _text(value))
        for name, value in sorted(call.args.items(), key=lambda item: item[0] == "command")
        if name not in shown and value is not None and (name, value) != ("access", call.access)
    ]


def _of_a_packs_tool(call: ApprovalInfo) -> list[tuple[str, str]]:
    """Its own arguments are marked, so that none can pass for another row. Each text of a list gets a row."""
    rest = dict(call.args)
    match call.tool, rest.pop("pack", None), rest.pop("digest", None), rest.pop("tool", None), rest.pop("args", {}):
        case "pack_tool", str(pack), str(digest), str(tool), dict(args):
            rows = [("pack", f"{pack} ({digest[:12]})"), ("tool", tool)]
            for name, value in args.items():
                items = value if isinstance(value, list) and value else None
                rows += (
                    [(f"· {name} {n}", _text(it)) for n, it in enumerate(items, 1)]
                    if items
                    else [(f"· {name}", _text(value))]
                )
            return rows + [(name, _text(rest[name])) for name in rest if name not in ("access", "approval", "timeout")]
    return []


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def change_of(call: ApprovalInfo) -> Change | None:
    """What the call would do to a file's content."""
    match [call.args[name] for name in _holders(call)]:
        case [str(old), str(new)]:
            return Change(list(_diff(old, new)))
        case [str(diff)] if call.tool == "patch":
            return Change([(None, row) for row in diff.removesuffix("\n").split("\n")])
        case [str(content)]:
            rows = content.removesuffix("\n").split("\n") if content else []
            return Change(_marked("+", rows), f"{len(content):,} characters, replacing any that the file has")
    return None


def describe_question(question: Question) -> list[Line]:
    lines = _field("question", question.text + " (one or more)" * question.multiple)
    return lines + [Line(f"    {number}. {exact(choice)}") for number, choice in enumerate(question.choices, 1)]


def _holders(call: ApprovalInfo) -> tuple[str, ...]:
    names = _CONTENT.get(call.tool, ())
    return names if all(isinstance(call.args.get(name), str) for name in names) else ()


def _body(change: Change | None) -> list[Line]:
    if change is None:
        return []
    lines = [Line(f"  content    {change.remark}")] if change.remark else []
    return lines + [
        Line(f"  {mark or '│'} {exact(row)}", _MARKS.get(mark or row[:1], Style.DIM)) for mark, row in change.rows
    ]


def _field(name: str, value: str) -> list[Line]:
    label = f"  {exact(name):<9}  "
    if "\n" not in value:
        return [Line(label + exact(value))]
    rows = value.split("\n")
    return [Line(f"{label}{len(rows)} lines:"), *(Line(f"  │ {exact(row)}") for row in rows)]


def _diff(old: str, new: str) -> Iterator[Row]:
    before, after = old.split("\n"), new.split("\n")
    if old.endswith("\n") and new.endswith("\n"):
        del before[-1], after[-1]
    if max(len(before), len(after)) > DIFF_LINES:
        yield from (*_marked("-", before), *_marked("+", after))
        return
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if change == "equal":
            yield from _marked(" ", before[start:end])
        else:
            yield from (*_marked("-", before[start:end]), *_marked("+", after[new_start:new_end]))


def _marked(mark: str, rows: list[str]) -> list[Row]:
    return [(mark, row) for row in rows]


def _shortened(body: list[Line]) -> list[Line]:
    room = PREVIEW_CHARS
    for index, line in enumerate(body):
        room -= len(line.text)
        if index == PREVIEW_LINES or room < 0:
            start = [line._replace(text=line.text[:room])] if room < 0 else []
            rest = Line(f"  … {len(body) - index:,} more lines, or part of one; answer v to see all", Style.YELLOW)
            return [*body[:index], *start, rest]
    return body
