"""What about a pack is worth a notification, and in which words."""

import hashlib
import re
from datetime import date
from urllib.parse import quote

from gateway_core.wire import NotificationKind, PackRunStatus, PackTrigger
from halfpi_mind.notifications.outbox import Notice, enqueue, withdraw
from halfpi_mind.packs import limits
from halfpi_mind.packs.records import Pack, PackRun
from halfpi_mind.runs.wording import duration
from halfpi_mind.store.transaction import Transaction


def run_ended(tx: Transaction, pack: Pack, run: PackRun, notify: bool | None) -> None:
    """`notify` is the word of one of its tools on whether the result is worth sending."""
    withdraw(tx, f"{run.id} offline")
    wanted, took = pack.manifest(tx).notify, duration(tx.now - run.created_at)
    if run.state is PackRunStatus.FAILED and wanted.failure:
        _tell_of(
            tx, run, run.id, f"The pack {pack.name} failed", f"Its {run.trigger} run failed after {took}.", run.error
        )
    elif run.state is PackRunStatus.COMPLETED and (wanted.result if notify is None else notify):
        summary = f"Its {run.trigger} run completed after {took}."
        _tell_of(tx, run, run.id, f"The pack {pack.name} has a result", summary, run.output)


def hand_offline(tx: Transaction, run: PackRun, hand: str) -> None:
    """Once for each run."""
    if (pack := Pack.referred_to(tx, run.pack)).manifest(tx).notify.failure:
        summary = f"{hand} is offline. The run waits for it, for up to {duration(run.manifest(tx).wait_for_device)}."
        _tell_of(tx, run, f"{run.id} offline", f"The pack {pack.name} is waiting for {hand}", summary, None)


def hand_online(tx: Transaction, run: PackRun) -> None:
    withdraw(tx, f"{run.id} offline")


def skipped(tx: Transaction, pack: Pack, trigger: PackTrigger, reason: str) -> None:
    """Once a day for each trigger and reason, whatever figures that has."""
    if pack.manifest(tx).notify.failure and not pack.paused:
        sort = hashlib.sha256(re.sub(r"\d+", "", reason).encode()).hexdigest()[:16]
        about, title = f"{pack.id} {date.fromtimestamp(tx.now)} {trigger} {sort}", f"The pack {pack.name} missed a run"
        _tell(tx, pack, about, title, f"Its {trigger} started nothing.", reason, f"halfpi pack stats {pack.name}")


def paused(tx: Transaction, pack: Pack, reason: str) -> None:
    """No setting holds this back, since the pack does nothing more until a person acts."""
    title = f"The pack {pack.name} has paused"
    _tell(tx, pack, f"{pack.id} paused {tx.now}", title, reason, None, f"halfpi pack show {pack.name}")


def _tell(tx: Transaction, pack: Pack, about: str, title: str, summary: str, text: str | None, command: str) -> None:
    path = f"/packs/{quote(pack.name, safe='')}"
    enqueue(tx, Notice(NotificationKind.PACK, about, None, title, summary, _lines(text), path, command))


def _tell_of(tx: Transaction, run: PackRun, about: str, title: str, summary: str, text: str | None) -> None:
    path, command = f"/pack-runs/{run.id}", f"halfpi pack result {run.id}"
    enqueue(tx, Notice(NotificationKind.PACK, about, run.conversation, title, summary, _lines(text), path, command))


def _lines(text: str | None) -> tuple[str, ...]:
    lines, most = [line for line in (text or "").splitlines() if line.strip()], limits.NOTIFIED_LINES
    return tuple(lines) if len(lines) <= most else (*lines[: most - 1], f"… and {len(lines) - most + 1:,} more lines")
