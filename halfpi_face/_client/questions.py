"""A coding agent's questions to the user, which arrive as an approval of the step `ask_user`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from pydantic import TypeAdapter, ValidationError

from gateway_core import wire
from gateway_core.wire import ApprovalInfo
from halfpi_core import ApprovalStatement, counted
from halfpi_face._errors import InvalidArgument
from halfpi_face._limits import ANSWER_CHARS

_NUMBERS = re.compile(r"[0-9]{1,3}([ ,]+[0-9]{1,3})*")


def questions_of(call: ApprovalInfo | ApprovalStatement) -> tuple[wire.Question, ...]:
    """None, unless the call is a well-formed `ask_user`."""
    try:
        return _reader().validate_python(call.args.get("questions")) if call.tool == "ask_user" else ()
    except ValidationError:
        return ()


@cache
def _reader() -> TypeAdapter[tuple[wire.Question, ...]]:
    return TypeAdapter(tuple[wire.Question, ...])


def check_answers(call: ApprovalInfo | ApprovalStatement, answers: Sequence[str]) -> None:
    """Raises `InvalidArgument` unless there is one answer for each question."""
    asked = len(questions_of(call))
    if answers and not asked:
        raise InvalidArgument("This call asks no question.", "Approve it without an answer, or deny it.")
    if len(answers) != asked:
        cause = f"The agent asks {counted(asked, 'question')}, and needs an answer to each."
        raise InvalidArgument(cause, "Give --answer once for each, in order. `halfpi approvals` shows them.")
    for answer in answers:
        _check(answer)


def typed_answer(question: wire.Question, typed: str) -> str:
    """What a person means: the choices with those numbers, or else their own words. Raises `InvalidArgument`."""
    answer, choices = typed.strip(), question.choices
    if choices and answer not in choices and _NUMBERS.fullmatch(answer):
        numbers = dict.fromkeys(map(int, answer.replace(",", " ").split()))
        if not all(1 <= number <= len(choices) for number in numbers):
            raise InvalidArgument(f"The choices are numbered 1 to {len(choices)}.", "Pick from them, or use words.")
        if len(numbers) > 1 and not question.multiple:
            raise InvalidArgument("This question takes one choice.", "Pick one, or use words.")
        answer = ", ".join(choices[number - 1] for number in numbers)
    _check(answer)
    return answer


def _check(answer: str) -> None:
    if not answer.strip():
        raise InvalidArgument("An answer cannot be empty.", "To give none, deny the question.")
    if len(answer) > ANSWER_CHARS:
        raise InvalidArgument(f"An answer has at most {ANSWER_CHARS:,} characters.", "Send the rest as a follow-up.")
