"""The rows around the transcript that say how things stand."""

import re
import time
from collections.abc import Sequence

from rich.style import Style
from rich.text import Text

from gateway_core.wire import HandInfo, Mode
from halfpi_core import counted
from halfpi_face._terminal.records import place
from halfpi_face._transcript import wording
from halfpi_face._tui import text as t
from halfpi_face._tui.limits import PENDING_ROWS, SPIN_S
from halfpi_face._tui.state.room import title_of
from halfpi_face._tui.state.session import Session
from halfpi_face._tui.text import ACCENT, BAD, DIM, GOOD, WARN, label

_MODES = {Mode.STRICT: ACCENT, Mode.NORMAL: GOOD, Mode.AUTO: WARN, Mode.YOLO: BAD}
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_DOING = {"needs_approval": "Waiting for approval", "cancelling": "Cancelling", "queued": "Queued"}
_CROWDED = 0.8


def lamp(hand: HandInfo, name: str | None = None) -> Text:
    return label("● ", GOOD) + label(name or hand.name) if hand.online else label(f"○ {name or hand.name}", BAD)


def header(session: Session, width: int) -> list[Text]:
    survey = session.survey
    title = t.dotted(label("Half-Pi", f"bold {ACCENT}"), label(title_of(session.room.info)))
    hands = Text("  ").join(map(lamp, survey.hands))
    if not survey.online:
        hands = label(" offline ", f"bold reverse {BAD}")
    elif hands.cell_len > width // 2:
        hands = label(f"{sum(hand.online for hand in survey.hands)} of {len(survey.hands)} Hands online", DIM)
    return [t.spread(title, hands, width)]


def greeting(session: Session, notes: Sequence[str], width: int) -> list[Text]:
    if session.room.loading:
        return [Text(), label("Loading…", DIM)]
    tips = (
        ("/", "commands, such as /mode, /model and /resume"),
        ("@", "a file on any of your machines"),
        ("!", "run a command yourself"),
        ("F1", "all the keys"),
    )
    rows = [Text(), label("One assistant for all of your machines.", "bold"), Text()]
    rows += [Text.assemble((f"{key:<4}", ACCENT), (about, DIM)) for key, about in tips]
    if not session.survey.hands:
        notes = [*notes, "No Hand has joined yet. Add one with `halfpi invite hand NAME`."]
    for note in filter(None, notes):
        rows += [Text(), *(row for line in t.lines(note, DIM) for row in t.wrap(_linked(line), width - 2))]
    return t.hang(rows, "  ")


def _linked(line: Text) -> Text:
    """A terminal finds no link in text that has been wrapped, unless it is told."""
    for url in re.finditer(r"https?://\S+", line.plain):
        line.stylize(Style(link=url[0]), *url.span())
    return line


def activity(session: Session, width: int) -> list[Text]:
    """What is going on, and what waits its turn. There is always a row, so that the transcript does not jump."""
    fold = session.room.fold
    waiting = [("steering" if event.type == "steering" else "queued", event.text or "") for event in fold.pending]
    waiting += [("sending", letter.text) for letter in session.outbox.letters if not session.survey.online]
    rows = [
        t.spread(label("❯ " + " ".join(text[: 2 * width].split()), DIM), label(state, WARN), width)
        for state, text in waiting[:PENDING_ROWS]
    ]
    if len(waiting) > PENDING_ROWS:
        rows.append(label(f"  and {len(waiting) - PENDING_ROWS} more", DIM))
    if images := session.room.images:
        rows.append(t.fit(label("Attached: ", DIM) + label(", ".join(images), ACCENT), width))
    return [t.fit(_doing(session), width), *rows]


def _doing(session: Session) -> Text:
    if not session.survey.online:
        return label("Mind is out of reach. Reconnecting; what you send waits for it.", BAD)
    if session.survey.problem:
        return label(session.survey.problem, BAD)
    if (turn := session.room.fold.running) is None or session.room.loading or session.approvals:
        return Text()
    now = time.monotonic()
    words = _DOING.get(turn.status) or turn.doing.rstrip(".…") or "Working"
    spinner = _SPINNER[int(now / SPIN_S) % len(_SPINNER)]
    return label(f"{spinner} {words}… ", ACCENT) + label(wording.duration(now - turn.since), DIM)


def settings(session: Session, width: int) -> Text:
    """Mode, Hand, model or agent, context and cost. Long names give way, so that all five show."""
    info, survey = session.room.info, session.survey
    hand, model = survey.hand_of(info), survey.model_of(info)
    window = info.context_window or (model.context_window if model else None)
    share = info.context_tokens / window if window else 0
    context = (
        f"{share:.0%} of {wording.tokens(window).replace('.0', '')}" if window else wording.tokens(info.context_tokens)
    )
    spent = wording.cost(info.cost_usd) if info.tokens or info.cost_usd else "nothing spent"
    used = label("" if info.agent else f"context {context}", WARN if share >= _CROWDED else DIM)  # an agent has its own
    right = t.dotted(used, label(spent, DIM))
    where = label(info.hand or "no Hand", DIM)
    if hand:
        where = lamp(hand, place(hand.name, info.workspace) + (f" ({info.project})" if info.project else ""))
    mode = label(info.mode, f"bold {_MODES[info.mode]}")
    name = label(model.model if model else info.model or "no model")
    if info.agent:
        name = label(f"agent {info.agent}", ACCENT)
    name = t.dotted(name, label(f"worktree {info.worktree}" if info.worktree else ""))
    room = width - right.cell_len - mode.cell_len - 8
    where = t.fit(where, max(room - name.cell_len, room // 2))
    return t.spread(t.dotted(mode, where, t.fit(name, room - where.cell_len)), right, width)


def signals(session: Session) -> Text:
    elsewhere = len(session.approvals_elsewhere)
    tasks = sum(not task.status.ended for task in session.survey.tasks)
    proposals = session.survey.awaiting.memories + session.survey.awaiting.items
    return t.dotted(
        label(f"{proposals:,} to /review" if proposals else "", ACCENT),
        label(counted(tasks, "task") if tasks else "", ACCENT),
        label(f"{counted(elsewhere, 'approval')} elsewhere: Ctrl+G" if elsewhere else "", f"bold {WARN}"),
    )
