"""Taking the report a part at a time, and putting it together."""

from collections.abc import Iterator

from halfpi_core.packkit import Call, Failure, Result, markdown_text

from . import limits
from .checking import Checker, Findings, refuse
from .notebook import Notebook, Source, notebook_of
from .words import shortened


def write(call: Call) -> Result:
    number, text, unanswered = call.args["part"], call.args["text"].strip(), bool(call.args.get("unanswered"))
    with notebook_of(call) as notebook:
        parts = notebook.planned()
        if not 1 <= number <= len(parts):
            raise Failure(f"The plan's parts are 1 to {len(parts)}.")
        found = Checker(notebook).text(text, must_cite=not unanswered)
        refuse(found.problems, "write")
        notebook.write(parts[number - 1]._replace(text=text, unanswered=unanswered))
        left = next((part for part in notebook.parts() if not part.text), None)
    onward = f"Next is part {left.number}: {left.question}" if left else "All parts are written. Call publish."
    return Result(f"Part {number} is kept, with {_count(found.words, 'word')}. {onward}")


def publish(call: Call) -> Result:
    title, summary = " ".join(call.args["title"].lstrip("# ").split()), call.args["summary"].strip()
    with notebook_of(call) as notebook, notebook.locked():
        total = _checked(notebook, title, summary)
        refuse(total.problems or list(_short_of_depth(notebook, total)), "publish")
        report = "\n\n".join(_report(notebook, title, summary, total)) + "\n"
        (call.output / "sources").mkdir(exist_ok=True)
        for number in total.cited:
            (call.output / f"sources/{number}.txt").write_text(notebook.text_of(number), encoding="utf-8")
    (draft := call.output / "report.part").write_text(report, encoding="utf-8")
    draft.replace(call.output / "report.md")
    return Result(report, done=True)


def give_up(call: Call) -> Result:
    with notebook_of(call) as notebook:
        read, misses = len(notebook.sources()), list(notebook.misses().items())
        needs = f"a {notebook.depth_name} report cites {notebook.depth.min_cited}"
    lines = [
        f"No report: {_count(read, 'source')} could be read, and {needs}.",
        f"The model's reason: {shortened(call.args['reason'], 500)}",
        *(f"Not read: {shortened(url, 200)} ({cause})" for url, cause in misses[: limits.PROBLEMS]),
        "Try a lower depth, or name pages with --input sources=URL.",
    ]
    raise Failure("\n".join(lines), done=True)


def _checked(notebook: Notebook, title: str, summary: str) -> Findings:
    checker, parts = Checker(notebook), notebook.planned()
    total = Findings([f"In the title: {problem}" for problem in checker.heading(title)])
    total.problems += [f"Call write for part {part.number}: {part.question}" for part in parts if not part.text]
    texts = [(f"part {part.number}", part.text, not part.unanswered) for part in parts if part.text]
    for where, text, must_cite in [("the summary", summary, True), *texts]:
        found = checker.text(text, must_cite=must_cite)
        total.problems += [f"In {where}: {problem}" for problem in found.problems]
        total.cited |= found.cited
        total.quoted |= found.quoted
        total.quotations += found.quotations
        total.words += found.words
    return total


def _short_of_depth(notebook: Notebook, total: Findings) -> Iterator[str]:
    depth, report = notebook.depth, f"A {notebook.depth_name} report"
    if len(total.cited) < depth.min_cited:
        yield (
            f"{report} cites at least {depth.min_cited} sources, and this cites {len(total.cited)}. "
            "Read more and write a part again. If there are no more, call give_up."
        )
    if len(total.quoted) < depth.min_quoted:
        yield (
            f"{report} quotes {limits.PASSAGE_WORDS} words or more from at least {_count(depth.min_quoted, 'source')}, "
            f"and this does from {len(total.quoted)}. Write a part again, with a quotation."
        )
    if not depth.min_words <= total.words <= depth.max_words:
        yield (
            f"{report} has {depth.min_words} to {depth.max_words} words, and this has {total.words}. "
            f"Write a part again, {'longer' if total.words < depth.min_words else 'shorter'}."
        )


def _report(notebook: Notebook, title: str, summary: str, total: Findings) -> Iterator[str]:
    yield from (f"# {title}", f"**Question:** {markdown_text(notebook.question)}", summary)
    for part in notebook.parts():
        yield f"## {part.question}"
        if part.unanswered:
            yield "*The sources that were read do not answer this.*"
        yield part.text
    sources = notebook.sources().values()
    yield "## Sources"
    yield "\n".join(_entry(source, cited=source.number in total.cited) for source in sources)
    yield (
        f"*Depth: {notebook.depth_name}. {_count(total.words, 'word')}; {len(total.cited)} of {len(sources)} sources "
        f"cited; {_count(total.quotations, 'quotation')} found in the source cited. Paraphrases are not checked.*"
    )


def _entry(source: Source, *, cited: bool) -> str:
    notes = f"read {source.day}" + " in part" * source.cut + ", not cited" * (not cited)
    return f"{source.number}. {markdown_text(source.title)}, <{source.url}> ({notes})"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
