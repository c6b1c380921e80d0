"""The question before a call runs.

It never has the focus. Its keys are typed into the prompt like any others, and count as an answer only when one
stands alone: in an empty prompt, with a pause before it in which the question was on the screen, and a pause after.
"""

import time
from collections.abc import Awaitable, Callable
from functools import partial

from rich.text import Text
from textual import events
from textual.timer import Timer

from gateway_core.wire import Role
from halfpi_core import counted
from halfpi_face._client.approving import Standing, likely_prefix
from halfpi_face._client.signing import Approval
from halfpi_face._errors import InvalidArgument
from halfpi_face._limits import TYPING_PAUSE_S
from halfpi_face._terminal.calls import Line, describe_call, exact
from halfpi_face._terminal.records import place
from halfpi_face._tui import questions
from halfpi_face._tui import text as t
from halfpi_face._tui.dialogs.base import Question
from halfpi_face._tui.dialogs.pager import Pager
from halfpi_face._tui.limits import ALONE_S, PANEL_LINES, STALL_S
from halfpi_face._tui.prompt.editor import Prompt
from halfpi_face._tui.rows import Rows
from halfpi_face._tui.state.session import Session, told
from halfpi_face._tui.transcript.view import Transcript
from halfpi_face._tui.workers import Work

_FILE_TOOLS = ("write_file", "edit_file", "patch")
_OTHER_ROWS = 5
"""For the panel's frame and keys, and a glimpse of the transcript."""


class ApprovalPanel(Rows):
    def __init__(self, session: Session, attempt: Callable[[Work], None]) -> None:
        super().__init__(self._draw_panel)
        self.display = False
        self.approval: Approval | None = None
        self.armed = False
        self._session, self._attempt = session, attempt
        self._lines: list[Line] = []
        self._chopped: tuple[int, list[Text]] = (0, [])
        self._answered: set[str] = set()
        self._hidden_rows, self._viewed = 0, False
        self._held: str | None = None
        self._timer: Timer | None = None
        self._due = 0.0
        self._set_aside = ""

    @property
    def _prompt(self) -> Prompt:
        return self.screen.query_one(Prompt)

    def sync(self) -> None:
        waiting = self._session.approvals
        self._answered &= {each.id for each in self._session.survey.approvals}
        first = next((each for each in waiting if each.id not in self._answered), None)
        if _essence(first) != _essence(self.approval):
            self.approval, self._viewed, self._chopped = first, False, (0, [])
            self._lines = _particulars(first) if first else []
            self.display = first is not None
            self.disarm()
            if first:
                self.app.bell()
        if not first and self._set_aside and not self._prompt.text:
            self._prompt.put(self._set_aside)
            self._set_aside = ""
        self.redraw()

    def set_draft_aside(self) -> None:
        """Empty the prompt until the question has been answered."""
        if draft := self._prompt.whole:
            self._prompt.requests.add(draft)
            self._prompt.put("")
            self._set_aside = draft

    def intercept(self, key: events.Key) -> bool:
        """See a key before the prompt does. Only an Enter that confirms an answer is used up."""
        if self._held and key.key == "enter":
            self._rested()
            return True
        answers = self.armed and not self._prompt.text and key.character in self._choices()
        self.disarm()
        if answers:
            self._held = key.character
            self._wait(ALONE_S)
        return False

    def disarm(self) -> None:
        """Start the pause again."""
        self.armed, self._held = False, None
        self._wait(TYPING_PAUSE_S)

    def _wait(self, seconds: float) -> None:
        if self._timer:
            self._timer.stop()
        self._due = due = time.monotonic() + seconds
        self._timer = self.set_timer(seconds, partial(self._waited, due)) if self.approval else None

    def _waited(self, due: float) -> None:
        if due != self._due:
            return  # it had fired already when a key stopped it
        if time.monotonic() > due + STALL_S:  # keys that were typed meanwhile may not have been read yet
            self._wait(STALL_S)
        else:
            self._rested()

    def _rested(self) -> None:
        key, approval = self._held, self.approval
        if key and approval and self._prompt.text == key:
            self._prompt.put("")
            self.disarm()
            self._attempt(partial(self._answer, approval, key))
        else:
            self.armed, self._held = self.screen.is_active, None
        self.redraw()

    def _choices(self) -> dict[str, str]:
        approval, view = self.approval, {"v": "view all"}
        if approval is None or self._session.face.role is not Role.OPERATOR:
            return view if approval else {}
        if approval.problem:
            return {"n": "deny"} | view
        if approval.questions:
            return questions.keys(approval) | view
        if approval.workspace is None:  # a rule is about a workspace
            return {"y": "once", "n": "deny"} | view
        prefix = {"3": "prefix"} if likely_prefix(approval) else {}
        return {"y": "once", "1": "rest of turn", "2": "always", **prefix, "n": "deny"} | view

    async def _answer(self, approval: Approval, key: str) -> None:
        face, ask = self._session.face, self.app.push_screen_wait
        whom = approval.agent or "the model"
        unread = self._hidden_rows and not self._viewed and approval.tool not in _FILE_TOOLS
        if key == "v" or (unread and key not in "na"):  # no part of a command is approved unseen
            self._viewed = True
            await ask(Pager("The whole call", [t.from_line(line) for line in describe_call(approval)]))
        elif approval.questions and key != "n":
            if answers := await questions.answers(self.app, approval, key):
                await self._decide(approval, face.approve(approval.id, answers=answers))
        elif key == "n":
            if (reason := await ask(Question(f"Deny it. Tell {whom} why, if you like", "deny"))) is not None:
                await self._decide(approval, face.deny(approval.id, reason=reason))
        elif key == "3":
            title = "Always allow commands that begin with these words"
            if words := await ask(Question(title, "allow", likely_prefix(approval), partial(_objection, approval))):
                await self._decide(approval, face.approve(approval.id, prefix=words))
        else:
            level = approval.access if key == "1" else None
            await self._decide(approval, face.approve(approval.id, always=key == "2", rest_of_turn=level))

    async def _decide(self, approval: Approval, decision: Awaitable[None]) -> None:
        self._answered.add(approval.id)
        self._session.changed()
        try:
            await decision
        except BaseException:
            self._answered.discard(approval.id)
            raise

    def _draw_panel(self, width: int) -> list[Text]:
        if (approval := self.approval) is None:
            return []
        if self._chopped[0] != width:
            self._chopped = width, [row for line in self._lines[:PANEL_LINES] for row in _broken(line, width)]
        where = exact(place(approval.hand, approval.workspace))
        title = f"Allow {exact(approval.tool)} on {where}?"
        if approval.questions:
            title = f"{exact(approval.agent or 'The agent')} on {where} asks"
        head = t.wrap(t.label(title, f"bold {t.WARN}"), width)
        if (waiting := len(self._session.approvals)) > 1:
            head[-1] = t.spread(head[-1], t.label(f"1 of {waiting}", t.DIM), width)
        taken = sum(part.outer_size.height for part in self.siblings if not isinstance(part, Transcript))
        body, room = self._chopped[1], max(self.app.size.height - taken - _OTHER_ROWS - len(head), 2)
        room, rows = min(room, PANEL_LINES), len(body) + len(self._lines[PANEL_LINES:])
        self._hidden_rows = rows - room + 1 if rows > room else 0
        if self._hidden_rows:
            body = [
                *body[: room - 1],
                t.label(f"… {counted(self._hidden_rows, 'more row')}; v shows all", t.WARN),
            ]
        return [*head, *body, *[Text()] * (len(body) < room), *t.wrap(self._keys(), width)]

    def _keys(self) -> Text:
        if self._session.face.role is not Role.OPERATOR:
            return t.label("Only an operator's Face can answer this.", t.DIM)
        if self._prompt.text and not self._held:
            return t.keys(("Ctrl+G", "sets your message aside, so that you can answer"))
        lit = self.armed or self._held
        return Text("  ").join(
            Text.assemble((f" {key} ", f"bold reverse {t.WARN}" if lit else t.DIM), (f" {deed}", "" if lit else t.DIM))
            for key, deed in self._choices().items()
        )


def _essence(approval: Approval | None) -> tuple[str, str | None] | None:
    return (approval.id, approval.problem) if approval else None


def _particulars(approval: Approval) -> list[Line]:
    """All that the panel's heading does not say."""
    _, *lines = describe_call(approval)
    said = ("  Hand ", "  agent ") if approval.questions else ("  Hand ", "  workspace ")
    unsaid = [line for line in lines[:2] if not line.text.startswith(said)] + lines[2:]
    return [line._replace(text=line.text.removeprefix("  ")) for line in unsaid]


def _broken(line: Line, width: int) -> list[Text]:
    """The rest of a long line is marked, so that it cannot pass for a line of its own."""
    return t.hang(t.chop(t.from_line(line), width - 2), "", t.label("↪ ", t.DIM))


def _objection(approval: Approval, words: str) -> str:
    try:
        Standing.of(always=False, prefix=words, rest_of_turn=None).check(approval)
    except InvalidArgument as error:
        return told(error)
    return ""
