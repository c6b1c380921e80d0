"""Prints a turn's events and deltas. Deltas only make things appear sooner: events alone give the same answer."""

from dataclasses import dataclass, field
from textwrap import indent

from gateway_core.wire import Delta, Event, RunStatus
from halfpi_core.console import printable
from halfpi_face._limits import LIVE_OUTPUT_CHARS, PACK_RESULT_LINES
from halfpi_face._terminal.records import call_line, outcome
from halfpi_face._terminal.screen import OutputCleaner, Screen, Style


class _Reply:
    """The reply being printed. A second attempt stays silent for as long as it repeats the first."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._shown = ""
        self._agreed = 0
        """How much of `_shown` the current attempt has said too."""

    def extend(self, offset: int, text: str) -> None:
        if offset > self._agreed:
            return  # something before it was dropped, so the rest waits for the whole reply
        if text.startswith(self._shown[offset : offset + len(text)]):
            new = text[len(self._shown) - offset :]
            self._screen.answer(new)
            self._shown += new
        else:
            self._start_over(self._shown[:offset] + text)
        self._agreed = offset + len(text)

    def void(self) -> None:
        self._agreed = 0

    def finish(self, text: str) -> None:
        if text.startswith(self._shown):
            self._screen.answer(text[len(self._shown) :])
        elif text != self._shown.strip():
            self._start_over(text)
        self._screen.end_answer()
        self._shown, self._agreed = "", 0

    def lapse(self) -> str:
        """End one whose text has been erased, and return what was shown of it."""
        shown = self._shown
        self.finish(shown)
        return shown

    def _start_over(self, text: str) -> None:
        self._screen.end_answer()
        self._screen.note("(That reply was cut off, and is replaced.)", Style.DIM)
        self._screen.answer(text)
        self._shown = text


@dataclass
class _Run:
    label: str
    tool: str | None = None
    margin: str = ""
    """Before each line of an agent's step."""
    seen: str = ""
    """The live output that has been shown."""
    start: int = -1
    end: int = 0
    """Where the last piece of live output lies in the log."""
    cleaner: OutputCleaner = field(default_factory=OutputCleaner)


class Transcript:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._reply = _Reply(screen)
        self._runs: dict[str | None, _Run] = {}
        self._last: _Run | None = None
        """The run that the lines above are about."""
        self._thinking = False
        self._erased: str | None = None
        """What was shown of the last reply, if Mind no longer had it."""

    def conclude(self, answer: str) -> None:
        """A pack that logs nothing has its answer only on the card, and only for whoever started it."""
        if self._erased is not None and answer.strip() != self._erased.strip():
            self._reply.finish(answer)

    def show(self, item: Event | Delta) -> None:
        if isinstance(item, Delta):
            self._delta(item)
        else:
            self._event(item)

    def _delta(self, delta: Delta) -> None:
        match delta.type:
            case "text":
                self._reply.extend(delta.offset, delta.text)
            case "thinking" if not self._thinking:
                self._thinking = True
                self._screen.note("Thinking…", Style.DIM)
            case "status":
                self._screen.note(printable(delta.text, one_line=True), Style.DIM)
            case "retry":
                self._reply.void()
                self._screen.note(f"Trying again: {printable(delta.text, one_line=True)}", Style.YELLOW)
            case "output" if run := self._runs.get(delta.run):
                self._output(run, delta)

    def _event(self, event: Event) -> None:
        run = self._runs.get(event.run)
        match event.type:
            case "reply":
                self._erased = self._reply.lapse() if event.text is None else None
                self._reply.finish(event.text or "")
                self._thinking, self._last = False, None
            case "run.created":
                label = call_line(event.tool, event.subject, None if event.parent else event.hand)
                self._last = self._runs[event.run] = _Run(label, event.tool, "  " if event.parent else "")
                self._screen.note(f"{self._last.margin}→ {label}", Style.BOLD)
            case "run.waiting":
                self._screen.note(f"  {event.remark or f'{event.hand} is offline. Waiting for it…'}", Style.YELLOW)
            case "run.ended" if run:
                self._ended(run, event)
            case "approval.ended" if event.status != "withdrawn":
                decided = f"{event.status}{f' by {event.by}' if event.by else ''}"
                self._screen.note(f"{run.margin if run else ''}  {decided}", Style.DIM)
            case "turn.ended":
                self._screen.end_answer()
            case _:
                self._aside(event)

    def _aside(self, event: Event) -> None:
        match event.type:
            case "note":
                self._screen.note(indent(event.text or "", "  "), Style.DIM)
            case "steering":
                self._screen.note(printable(f"» {event.by} adds: {event.text}", one_line=True), Style.YELLOW)
            case "compacted":
                self._screen.note("The older history is now a summary, for the model. The record is whole.", Style.DIM)

    def _output(self, run: _Run, delta: Delta) -> None:
        if run.tool == "delegate":
            return  # its log repeats its steps
        if delta.offset <= run.start or len(run.seen) >= LIVE_OUTPUT_CHARS:
            return
        self._turn_to(run)
        if delta.offset > run.end:
            self._screen.note("  ┊", Style.DIM)
        text = delta.text[: LIVE_OUTPUT_CHARS - len(run.seen)]
        self._screen.output(run.cleaner.clean(text))
        run.seen += text
        run.start, run.end = delta.offset, delta.offset + len(delta.text.encode())
        if len(run.seen) >= LIVE_OUTPUT_CHARS:
            self._screen.note(f"  ┊ The rest is in `halfpi logs {delta.run} --follow`.", Style.DIM)

    def _ended(self, run: _Run, event: Event) -> None:
        good = event.status == RunStatus.SUCCEEDED
        if run.tool in ("exec_command", "pack_tool") and (rest := _unseen(run.seen, event.output or "")):
            self._turn_to(run)
            if run.seen and rest == event.output:
                self._screen.note("  ┊", Style.DIM)
            self._screen.output(
                run.cleaner.clean(_opening(rest) if good and run.tool == "pack_tool" else rest), run.margin
            )
        which = "" if run is self._last else " (the delegation)" if run.tool == "delegate" else f" ({run.label})"
        verdict = f"{'✓' if good else '✗'} {outcome(event)}{which}"
        self._screen.note(f"{run.margin}  {verdict}", Style.GREEN if good else Style.RED)
        if event.remark and (not good or run.tool == "exec_command"):
            self._screen.note(indent(event.remark, f"{run.margin}    "), Style.DIM)
        self._last = None
        del self._runs[event.run]

    def _turn_to(self, run: _Run) -> None:
        if run is not self._last:
            self._last = run
            self._screen.note(f"{run.margin}  {run.label}", Style.DIM)


def _opening(result: str) -> str:
    lines = result.splitlines()
    return result if len(lines) <= PACK_RESULT_LINES else "\n".join([*lines[: PACK_RESULT_LINES - 1], "…\n"])


def _unseen(seen: str, ending: str) -> str:
    """What the end of a command's output adds to the part that was shown live."""
    if seen.rstrip().endswith(ending.rstrip()):
        return ""
    overlap = next((n for n in range(min(len(seen), len(ending)), 0, -1) if seen.endswith(ending[:n])), 0)
    return ending[overlap:]
