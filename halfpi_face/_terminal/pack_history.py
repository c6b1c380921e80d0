"""A pack's runs, as people read them."""

import json
from collections.abc import Iterator, Sequence

from gateway_core.wire import PackFiles, PackRunInfo, PackStats
from halfpi_core import counted
from halfpi_core.console import print_table, printable, warn
from halfpi_face._terminal.records import field_texts, local_time
from halfpi_face._terminal.spending import money, share
from halfpi_face._transcript.wording import duration

_NEXT = {
    "needs_approval": "`halfpi approvals` shows what it asks.",
    "pending": "It has not begun. `halfpi pack list` shows whether its Hand is offline.",
}
_ERASED = {"inputs": "its input", "outputs": "its output and error", "messages": "its turn's messages"}


def print_runs(runs: Sequence[PackRunInfo], *, older: bool) -> None:
    rows = [
        (
            run.id,
            _status(run),
            local_time(run.created_at),
            _took(run),
            _trigger(run),
            run.approved_by,
            money(run.cost_usd),
        )
        for run in runs
    ]
    header = ("RUN", "STATUS", "STARTED", "TOOK", "TRIGGER", "APPROVED BY", "COST")
    print_table(header, rows, "There are no older runs." if older else "It has no runs.")


def print_run(run: PackRunInfo) -> None:
    print(*run_texts(run), sep="\n")


def run_texts(run: PackRunInfo) -> Iterator[str]:
    inputs = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in (run.input or {}).items())
    yield from field_texts(
        ("Run", f"{run.id}, of {run.pack}"),
        ("Status", _status(run)),
        ("Next", _NEXT.get(run.status)),
        ("Trigger", _trigger(run) + f": {run.detail}" * bool(run.detail)),
        ("Input", "\n".join(inputs)),
        ("Approved by", run.approved_by),
        ("Waited", f"{duration(run.approval_wait_s)} for a person" if run.approval_wait_s else None),
        ("Admitted", local_time(run.created_at)),
        ("Began", local_time(run.started_at) if run.started_at else None),
        ("Ended", local_time(run.ended_at) if run.ended_at else None),
        ("Spent", f"{run.usage.input_tokens + run.usage.output_tokens:,} tokens; cost {money(run.cost_usd)}"),
        ("Turn", run.turn),
        ("Not kept", "; ".join(_ERASED.get(part, part) for part in run.erased)),
        ("Error", run.error),
    )
    if run.output:
        yield f"\n{printable(run.output)}"


def print_stats(stats: PackStats, most_skips: int) -> None:
    print(*stats_texts(stats, most_skips), sep="\n")


def stats_texts(stats: PackStats, most_skips: int) -> Iterator[str]:
    decided, wait = stats.completed + stats.failed, "no run has waited"
    if stats.mean_approval_wait_s is not None and stats.longest_approval_wait_s is not None:
        wait = (
            f"{duration(stats.mean_approval_wait_s)} on average and {duration(stats.longest_approval_wait_s)} at most"
        )
        wait += f", over {counted(stats.waited, 'run')}"
    skipped = (
        f"{local_time(skip.at)}  {skip.trigger}{f' ({skip.count:,} times)' * (skip.count > 1)}: {skip.reason}"
        for skip in stats.skips[:most_skips]
    )
    yield from field_texts(
        (
            "Runs",
            f"{stats.runs:,}: {stats.completed:,} completed, {stats.failed:,} failed, {stats.cancelled:,} cancelled",
        ),
        ("Success rate", share(stats.completed, decided) if decided else None),
        ("Approval wait", wait),
        ("Spent", f"{stats.tokens:,} tokens; cost {money(stats.cost_usd)}"),
        ("Skipped", "\n".join(skipped)),
    )


def print_files(found: PackFiles) -> None:
    rows = [(file.name, None if file.size is None else f"{file.size:,}", file.hand) for file in found.files]
    print_table(("FILE", "BYTES", "ON"), rows, "No files are known." if found.remarks else "That run made no files.")
    for remark in found.remarks:
        warn(remark)


def _status(run: PackRunInfo) -> str:
    return run.status.replace("_", " ")


def _trigger(run: PackRunInfo) -> str:
    return f"{run.trigger}{f' by {run.started_by}' if run.started_by else ''}"


def _took(run: PackRunInfo) -> str | None:
    return duration((run.ended_at - run.created_at).total_seconds()) if run.ended_at else None
