"""The pack's two tools."""

import os

from halfpi_core.packkit import Call, Failure, Result, write_csv

from .comment import with_comment
from .options import Options

_NO_FILE = "Name a table: `halfpi pack configure predictor --set file=PATH --set target=COLUMN`, or use `--input`."


def analyse(call: Call) -> Result:
    """A model that cannot beat the baseline ends the run here: there is nothing to interpret, or to talk up."""
    options = Options.of(call)
    if not options.file:
        if call.trigger.get("kind") == "schedule":
            return Result(f"There is nothing to predict yet. {_NO_FILE}", done=True, notify=False)
        raise Failure("No file was given.", _NO_FILE)
    os.environ["MPLCONFIGDIR"] = str(call.state / "matplotlib")
    from . import analysis, chart, report

    found = analysis.analyse(options)
    text = report.report(found)
    chart.draw(found, call.output / "chart.png")
    if found.predictions:
        write_csv(call.output / "predictions.csv", found.header, found.predictions)
    (call.output / "report.md").write_text(f"{text}\n", encoding="utf-8")
    return Result(text, data=text, done=not found.wins, images=[call.output / "chart.png"] if found.wins else [])


def finish(call: Call) -> Result:
    """A comment is sent back once. If the next is no better, the report goes out without one."""
    text, refused = call.steps["analysis"], call.scratch / "refused"
    try:
        return Result(with_comment(text, call.args.get("comment") or ""), done=True)
    except Failure:
        if refused.exists():
            return Result(text, done=True)
        refused.touch()
        raise
