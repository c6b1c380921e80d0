"""A result card, in full and as the few lines after a turn. Only a verify command that passed reads as verified."""

from collections.abc import Iterator

from gateway_core.wire import Card, CardFile, Given, MemoryStatus, RunInfo, Verification
from halfpi_core import shortened
from halfpi_core.console import printable
from halfpi_face._limits import GIST_CHARS, SUMMARY_FILES
from halfpi_face._terminal.calls import Line, exact
from halfpi_face._terminal.records import call_line, print_fields, run_state, worktree_line
from halfpi_face._terminal.screen import OutputCleaner, Style
from halfpi_face._terminal.spending import money
from halfpi_face._transcript import wording


def print_card(card: Card) -> None:
    check = card.verification
    print_fields(
        ("Turn", card.turn),
        ("Conversation", card.conversation_name or card.conversation),
        ("Project", card.project),
        ("Agent", card.agent),
        ("Worktree", worktree_line(card.worktree)),
        ("Undoes", card.undoes),
        ("Meeting", exact(f"{card.origin.title} ({card.origin.meeting})") if card.origin else None),
        (
            "Action item",
            exact(f"{card.origin.text} ({card.origin.item})") if card.origin and card.origin.item else None,
        ),
        ("Status", card.status.replace("_", " ")),
        ("Error", card.error),
        ("Runs", "\n".join(_runs(card))),
        ("Output", _output(card.logs_tail)),
        ("Files", "\n".join(_file(file).text for file in card.changed_files)),
        ("Folders", "\n".join(_file(folder).text for folder in card.changed_folders)),
        ("Not covered", "\n".join(map(exact, card.uncovered))),
        ("Verification", _verdict(check).text if check.command or card.changed_files else None),
        ("Its output", _output(check.logs_tail)),
        ("It changed", "\n".join(_file(file).text for file in check.changed_files)),
        ("Given", "\n".join(map(_given, card.given))),
        ("Proposed", "\n".join(f"{each.id}  {_gist(each.text)}  [{each.status}]" for each in card.proposals)),
        ("Model", card.model and _usage(card)),
    )
    if card.text:
        print(f"\n{printable(card.text)}")


def evidence(card: Card) -> list[Line]:
    """What was changed and verified. A file with a warning is never left out."""
    changed = card.changed_files + card.changed_folders
    files = [file for file in changed if file.warning or not card.undoes]  # an undo lists its own
    lines = [_file(file) for index, file in enumerate(files) if index < SUMMARY_FILES or file.warning]
    if more := len(files) - len(lines):
        lines.append(Line(f"… and {more:,} more; `halfpi show {card.turn}` lists them", Style.DIM))
    lines += [Line(exact(f"Not covered: {sentence}"), Style.YELLOW) for sentence in card.uncovered]
    if card.verification.command or (card.changed_files and not card.undoes):
        verdict = _verdict(card.verification)
        lines.append(verdict._replace(text=f"Verification: {verdict.text}"))
    if by_check := card.verification.changed_files:
        lines.append(Line(f"The verify command itself changed {len(by_check):,} of the workspace's files.", Style.DIM))
        lines += [_file(file) for file in by_check if file.warning]
    if (origin := card.origin) and origin.item:
        lines.append(
            Line(exact(f"For the action item {origin.item}, from {origin.title} ({origin.meeting})."), Style.DIM)
        )
    return lines


def summary(card: Card) -> list[Line]:
    """What the transcript has not shown."""
    lines = evidence(card)
    if card.changed_files and not card.undoes:
        lines.append(Line(f"See `halfpi diff {card.turn}`; `halfpi undo {card.turn}` takes it back.", Style.DIM))
    if card.worktree and card.changed_files:
        lines.append(Line(exact(f"In the worktree {worktree_line(card.worktree)}."), Style.DIM))
    for memory in card.proposals:
        if memory.status is MemoryStatus.PROPOSED:
            where = f"in {memory.project}" if memory.project else "everywhere"
            lines.append(Line(exact(f"Proposed to remember {where}: {' '.join(memory.text.split())}"), Style.YELLOW))
            lines.append(Line(f"  `halfpi memory confirm {memory.id}` keeps it; `reject` drops it.", Style.DIM))
    if any(each.kind != "instructions" for each in card.given):
        lines.append(Line(f"Given {wording.given(card.given)}; see `halfpi show {card.turn}`.", Style.DIM))
    if card.model:
        lines.append(Line(exact((f"Project {card.project}; " if card.project else "") + _usage(card)), Style.DIM))
    return lines


def _runs(card: Card) -> Iterator[str]:
    """An agent's steps stand under their delegation."""
    steps: dict[str | None, list[RunInfo]] = {}
    for run in card.runs:
        steps.setdefault(run.parent, []).append(run)
    for run in steps.get(None, ()):
        yield f"{run.id}  {call_line(run.tool, run.subject, run.hand)}  [{run_state(run)}]"
        if run.remark and not run.status.ended:
            yield f"  {printable(run.remark, one_line=True)}"
        for step in steps.get(run.id, ()):
            yield f"  {step.id}  {call_line(step.tool, step.subject, None)}  [{run_state(step)}]"


def _given(given: Given) -> str:
    if given.kind == "memory":
        since = f"  [{given.status}]" if given.status not in (None, MemoryStatus.CONFIRMED) else ""
        return f"{given.id}  {_gist(given.label)}{since}"
    return exact(f"{given.document or given.id}  {given.label}  [source]" if given.kind == "passage" else given.label)


def _gist(text: str) -> str:
    line = " ".join(text.split())
    return exact(shortened(line, GIST_CHARS))


def _file(file: CardFile) -> Line:
    remarks = ["Uncertain: another run was changing the workspace."] if file.uncertain else []
    remarks += [file.warning] if file.warning else []
    text = f"{file.change} {file.hand}:{file.path}" + (f"  [{' '.join(remarks)}]" if remarks else "")
    return Line(exact(text), Style.YELLOW if remarks else Style.DIM)


def _verdict(check: Verification) -> Line:
    status = check.status.replace("_", " ") + (f" (exit {check.exit_code})" if check.exit_code else "")
    text = status + (f": {check.command}" if check.command else "") + (f"  [{check.remark}]" if check.remark else "")
    return Line(exact(text), {"passed": Style.GREEN, "failed": Style.RED}.get(check.status, Style.DIM))


def _usage(card: Card) -> str:
    used = card.usage
    tokens = f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out"
    return f"{card.model}, {tokens if used.input_tokens or used.output_tokens else 'tokens unknown'}, {_cost(card)}"


def _cost(card: Card) -> str:
    return "cost unknown" if card.cost_usd is None else money(card.cost_usd)


def _output(text: str) -> str:
    """Behind a bar, so that it cannot pass for a line of the card."""
    cleaned = OutputCleaner().clean(text).rstrip()
    return cleaned and "\n".join(f"│ {line}" for line in cleaned.split("\n"))
