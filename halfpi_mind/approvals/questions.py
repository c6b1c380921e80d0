"""A coding agent's questions to the user. They are approvals that need a person, and take answers."""

import json

from pydantic import TypeAdapter, ValidationError

from gateway_core.wire import Decide, JsonObject, Question
from halfpi_core import counted
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.errors import Invalid
from halfpi_mind.runs.records import Run
from halfpi_mind.store import contents
from halfpi_mind.store.contents import Shown
from halfpi_mind.store.transaction import Reader

ASK_USER = "ask_user"
_QUESTIONS = TypeAdapter(tuple[Question, ...])


def is_question(run: Run) -> bool:
    return run.parent is not None and run.tool == ASK_USER


def questions_in(args: JsonObject) -> tuple[Question, ...]:
    """Empty if they cannot be read."""
    try:
        return _QUESTIONS.validate_python(args.get("questions"))
    except ValidationError:
        return ()


def keep_answers(desk: Desk, run: Run, command: Decide) -> None:
    """Check and store the answers that come with an approval."""
    if not is_question(run):
        if command.answers:
            raise Invalid("This is not a question, so it takes no answers. Approve or deny it.")
        return
    wanted = len(questions_in(run.arguments(desk.tx)))
    if len(command.answers) != wanted or not all(answer.strip() for answer in command.answers):
        raise Invalid(f"The agent needs {counted(wanted, 'answer')}. Give one for each question, or deny it.")
    if any(desk.redact(answer) != answer for answer in command.answers):
        raise Invalid("That answer holds the model's key. The question stays open.")
    run.update(desk.tx, answers=desk.put(Shown(text="\n".join(command.answers)), json.dumps(command.answers)))


def answers_to(reader: Reader, run: Run) -> tuple[str, ...]:
    return tuple(json.loads(contents.body(reader, run.answers))) if run.answers else ()
