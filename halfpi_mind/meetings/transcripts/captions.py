"""Who says what in a file of captions."""

import re
from collections.abc import Sequence
from dataclasses import replace

from halfpi_core import read_cues, without_repeats
from halfpi_mind.meetings import limits
from halfpi_mind.meetings.transcripts.passages import Said
from halfpi_mind.meetings.transcripts.speakers import NAME, labelled, names_among

_BRACKETED = re.compile(rf"\(({NAME})\)")


def read(lines: Sequence[str]) -> list[Said]:
    cues = list(read_cues(lines))
    labels = [_label(text)[0] for cue in cues for voice, text in cue.lines if not voice]
    names = names_among(labels)
    # Zoom names the speaker in every cue, so one without a name is nobody's. Others name only each new speaker.
    sticks = 2 * sum(label in names for label in labels) <= len(cues)
    said: list[Said] = []
    speaker, shown = "", None
    for cue in cues:
        spoken, speaker = [], speaker if sticks else ""
        for voice, text in cue.lines:
            label, rest = _label(text)
            if not voice and label in names:
                speaker, text = label, rest
            elif text.startswith(">>"):
                speaker, text = "", text[2:].lstrip()
            if text:
                spoken.append((voice[: limits.NAME_CHARS] or speaker, text))
        new = without_repeats(shown, named := replace(cue, lines=spoken))
        opens = bool(said) and said[-1].text.endswith(tuple(".!?。！？"))
        said += [Said(text, who, cue.start_s, after_gap=opens and not index) for index, (who, text) in enumerate(new)]
        shown = named
    return said


def _label(text: str) -> tuple[str, str]:
    """Meet puts the name in brackets, on a line of its own."""
    return (found[1], "") if (found := _BRACKETED.fullmatch(text)) else labelled(text)
