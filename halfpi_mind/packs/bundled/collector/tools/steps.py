"""The two tools. `collect` writes the report, and the model can only put a summary above it."""

import json
import time
from dataclasses import asdict

from halfpi_core.packkit import Call, Failure, Result

from . import limits, report, watching
from .store import What, opened

_REPORT = "report.md"


def collect(call: Call) -> Result:
    entries, run = _entries(call), call.run["id"]
    ignore = [text.strip() for text in call.settings.get("ignore") or () if text.strip()]
    with opened(call.state) as store:
        with store.transaction():
            store.delivered(call.run["last_completed_id"])
            store.keep_only(entries)
        due = sources = store.sources(entries)
        if call.trigger["kind"] == "event":
            due = [source for source in sources if abs(time.time() - source.checked_at) > limits.FRESH_S]
        baselines, left = watching.Checked({}) if store.is_full() else watching.check(store, due, ignore)
        news = store.news_for(run)
    text = report.report(sources, news, baselines, run)
    if left:
        text += f"\n\nTime ran out with {left} of the sources unchecked. The next run starts with them."
    if items := [asdict(each) for each in news if each.what in (What.NEW, What.CHANGED)]:
        (call.output / report.FILE).write_text(json.dumps(items, ensure_ascii=False, indent=1), encoding="utf-8")
        (call.scratch / _REPORT).write_text(text, encoding="utf-8")
        return Result(text, done=not call.settings.get("summary"))
    # An unattended run that failed would alert each time, and in the end pause the pack.
    if call.trigger["kind"] == "manual" and all(source.problem for source in sources):
        problems = "\n".join(f"{source.entry}: {source.problem}" for source in sources)
        raise Failure(f"No source can be read.\n{problems}", done=True)
    return Result(text, done=True, notify=None if news else False)


def send_report(call: Call) -> Result:
    text = (call.scratch / _REPORT).read_text(encoding="utf-8")
    return Result(report.with_summary(text, call.args.get("summary", "")), done=True)


def _entries(call: Call) -> list[str]:
    entries = list(dict.fromkeys(" ".join(entry.split()) for entry in call.settings["sources"] if entry.strip()))
    if not 0 < len(entries) <= limits.SOURCES:
        advice = f"Give 1 to {limits.SOURCES} with `halfpi pack configure collector --set sources=URL,URL`."
        raise Failure(f"There are {len(entries)} sources.", advice, done=True)
    return entries
