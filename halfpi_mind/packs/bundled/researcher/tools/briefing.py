"""Settling the question, and splitting it."""

import re

from halfpi_core.packkit import Call, Failure, Result

from . import limits
from .checking import Checker, refuse
from .notebook import notebook_of
from .reading import web_of

_QUESTION_LINE = re.compile(r"(?im)^[ \t>*#-]*question\**[:：]\**[ \t]*(\S.*)$")


def brief(call: Call) -> Result:
    question = str(call.inputs.get("question") or "").strip()
    if not question and call.trigger.get("kind") == "event":
        output = str(call.trigger.get("data") or "").strip()
        question = line[1].strip() if (line := _QUESTION_LINE.search(output)) else output
        if not question or question.casefold().rstrip(".") == "none":
            return Result("There is no question to research.", done=True, notify=False)
    if not question:
        raise Failure("There is no question.", 'Give one: halfpi pack run researcher --input question="…"')
    if len(question) > limits.QUESTION_CHARS:
        raise Failure(
            f"The question has over {limits.QUESTION_CHARS:,} characters.",
            'Shorten it. Another pack can mark it in its output with a line that starts "Question:".',
        )
    web_of(call)  # a bad host fails the run before the model is paid
    name = call.option("depth")
    depth = limits.DEPTHS[name]
    text = (
        f"Question: {question}\n\nDepth: {name}. The report needs {depth.min_parts} to {depth.max_parts} parts, "
        f"{depth.min_words} to {depth.max_words} words in all, citations of at least {depth.min_cited} sources, "
        f"and a quoted passage from at least {depth.min_quoted} of them. Up to {depth.max_read} sources can be read."
    )
    if starts := call.inputs.get("sources"):
        text += f"\n\nPages to start from: {' '.join(starts)}"
    return Result(text, data={"question": question, "depth": name})


def plan(call: Call) -> Result:
    lines = (" ".join(re.sub(r"^\s*(?:\d+[.)]|[-*#]+)\s", "", part).split()) for part in call.args["parts"])
    questions = list({line.casefold(): line for line in lines if line}.values())
    with notebook_of(call) as notebook:
        depth, checker = notebook.depth, Checker(notebook)
        if not depth.min_parts <= len(questions) <= depth.max_parts:
            wanted = f"{depth.min_parts} to {depth.max_parts} different parts"
            refuse([f"A {notebook.depth_name} report has {wanted}, not {len(questions)}."], "plan")
        numbered = list(enumerate(questions, 1))
        refuse([f"Part {n}: {problem}" for n, each in numbered for problem in checker.heading(each)], "plan")
        notebook.replan(questions)
    share = f"{-(-depth.min_words // len(questions))} to {depth.max_words // (len(questions) + 1)} words"
    listed = "\n".join(f"{number}. {question}" for number, question in numbered)
    return Result(f"{listed}\n\nFor each part: web_search, read, and then write {share}.")
