"""Spans of time as people type them."""

import re

UNIT_S = {"y": 365 * 86_400, "w": 7 * 86_400, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_UNIT = "y(?:ears?)?|w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?"
_PART = re.compile(rf"([0-9]{{1,9}}(?:\.[0-9]{{1,9}})?) ?({_UNIT}) ?")


def seconds_in(span: str) -> float | None:
    """Of a span such as 15m, 1.5h or 1 hour 30 min. None if it is not one, as 6M is not: that may mean months."""
    text = span.strip()
    if not text or _PART.sub("", text):
        return None
    return sum(float(count) * UNIT_S[unit[0]] for count, unit in _PART.findall(text))
