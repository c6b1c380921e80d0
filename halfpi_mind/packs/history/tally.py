"""All that a run's end means for its pack's history."""

from gateway_core.wire import PackRunStatus
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.packs import lifecycle
from halfpi_mind.packs.history import keeping, news
from halfpi_mind.packs.records import Pack, PackRun


def ended(desk: Desk, run: PackRun, notify: bool | None) -> None:
    """A cancelled run neither adds to the failures in a row nor ends them."""
    tx, pack = desk.tx, Pack.referred_to(desk.tx, run.pack)
    keeping.ended(desk, run)
    news.run_ended(tx, pack, run, notify)
    if run.state is PackRunStatus.COMPLETED:
        pack.update(tx, failures=0)
    elif run.state is PackRunStatus.FAILED:
        pack.update(tx, failures=pack.failures + 1)
        if 0 < pack.manifest(tx).notify.pause_after <= pack.failures:
            last = f"last {pack.failures} runs" if pack.failures > 1 else "last run"
            lifecycle.pause(tx, pack, by=None, reason=f"Its {last} failed.")
