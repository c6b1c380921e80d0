"""Telling a speaker's name from any other word before a colon."""

import re
from collections import Counter
from collections.abc import Iterable

from halfpi_mind.meetings import limits

NAME = rf"[^\W\d_][^:：\[\]<>*!?。，！？\t]{{0,{limits.NAME_CHARS - 1}}}"

_LABEL = re.compile(
    rf"(?:>> ?)?(?:\*\*|\[)?({NAME})(?:\*\*|\])?(?::(?:\*\*)?(?:\s+|$|(?=[^\x00-\x7f]))|：(?:\*\*)?\s*)"
)
_ASIDE = re.compile(r"\s*[(（|].*")
_PARTICLES = {"al", "bin", "da", "de", "del", "den", "der", "di", "la", "le", "van", "von"}
_ATTENDEES = r"attendees|attending|participants|present|参会人员?|参会者|与会者|与会人员|出席人?"
_TOPICS = (
    r"(?:key |next |open )?(?:decision|action|action item|risk|note|todo|to-do|step|question|issue|item|point|task)s?"
    r"(?: \d+)?|agenda|agreed|decided|answer|date|time|title|subject|topic|summary|status|update|owner|due|deadline"
    r"|location|link|meeting|project|goal|blockers?|follow-up|background|context|example|warning|absent|apologies"
    r"|first|second|third|finally|ps|fyi|ai|q|a|music|applause|laughter|silence|inaudible"
    r"|决定|决议|结论|行动项?|待办(?:事项)?|风险|备注|注意|议题|议程|主题|时间|日期|地点|负责人|截止日期|会议.{0,4}|问题|总结|背景"
)
_NOT_A_NAME = re.compile(f"{_TOPICS}|{_ATTENDEES}", re.IGNORECASE)
_ATTENDEE_LINE = re.compile(rf"[-*# ]{{0,8}}(?:{_ATTENDEES})[* ]{{0,3}}[:：][* ]{{0,3}}(.+)", re.IGNORECASE)


def labelled(line: str) -> tuple[str, str]:
    """What may be a name, and the rest of the line. With no label, the first is empty."""
    found = _LABEL.match(line)
    return (found[1].strip(), line[found.end() :]) if found else ("", line)


def names_among(labels: Iterable[str]) -> set[str]:
    """Those that are written as names are, and those that come too often to be anything else."""
    counts = Counter(label for label in labels if label and not _NOT_A_NAME.fullmatch(label))
    return {label for label, count in counts.items() if count >= 3 or _is_written_as_a_name(label)}


def attendees(line: str) -> list[str]:
    """The names on a line such as `Attendees: Ann, Bo and Cy`."""
    listed = _ATTENDEE_LINE.match(line[:5000])
    names = re.split(r"[,;、，；]| and | & ", re.sub(r"[(（][^()（）]*[)）]", "", listed[1])) if listed else ()
    return [name for each in names if 0 < len(name := each.strip(" .。*@")) <= limits.NAME_CHARS]


def _is_written_as_a_name(label: str) -> bool:
    words = _ASIDE.sub("", label).split()
    if not label[0].isupper() and not label[0].islower():  # a script with no capitals
        return len(words) <= 3 and len(words[0]) <= 6
    return len(words) <= 4 and all(not word[0].islower() or word in _PARTICLES for word in words)
