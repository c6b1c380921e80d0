"""The CSV files, and the summary that is the run's output."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from halfpi_core.packkit import markdown_text, write_csv

from .brief import Criterion
from .facts import FACTS
from .hunt import EXCLUDED, SEEN, Hunt, Row
from .ledger import Outcome

_PARTS = ("verdict", "reason", "source", "quotation")


def write_files(folder: Path, hunt: Hunt) -> None:
    criteria, rows = hunt.brief.criteria, _best_first(hunt)
    header = ["score", "domain", "website", *FACTS, "found by"]
    header += [f"{criterion}: {part}" for criterion in criteria for part in _PARTS]
    write_csv(folder / "leads.csv", header, (_cells(row, criteria) for row in rows if row.outcome is Outcome.LEAD))
    others = ([row.outcome, row.why, *_cells(row, criteria)] for row in rows if row.outcome is not Outcome.LEAD)
    write_csv(folder / "others.csv", ["outcome", "why", *header], others)


def summary(hunt: Hunt, run: str) -> str:
    """It holds domains and no text of their pages, since it is shown as Markdown."""
    progress, rows = hunt.progress, _best_first(hunt)
    counts, dropped = Counter(row.outcome for row in rows), Counter(progress.dropped.values())
    leads = [f"- {row.domain}: {row.score}" for row in rows if row.outcome is Outcome.LEAD]
    figures = {
        "Judged": hunt.judged,
        "did not fit": counts[Outcome.NO_FIT],
        "skipped": counts[Outcome.SKIPPED],
        "could not be read": counts[Outcome.UNREAD],
        SEEN: dropped[SEEN],
        EXCLUDED: dropped[EXCLUDED],
    }
    notes = [markdown_text(note) for note in progress.notes]
    if hunt.brief.search and not (progress.searched or hunt.is_full):
        notes.append("The model added no company from a web search.")
    parts = [
        f"{len(leads) or 'No'} new lead{'s' * (len(leads) != 1)}.",
        "\n".join(leads),
        ", ".join(f"{name} {count}" for name, count in figures.items() if count or name == "Judged") + ".",
        *notes,
        f"`halfpi pack download {run}` saves leads.csv and others.csv." * bool(rows),
    ]
    return "\n\n".join(filter(None, parts))


def _best_first(hunt: Hunt) -> list[Row]:
    return sorted(hunt.progress.rows, key=lambda row: (row.score is None, -(row.score or 0), row.domain))


def _cells(row: Row, criteria: Sequence[Criterion]) -> list[object]:
    facts = {name: row.facts.get(name, "") for name in FACTS}
    if facts["phone"].isdigit():  # as a number, it would lose its leading zero
        facts["phone"] = f"'{facts['phone']}"
    judged = [part for it in row.verdicts for part in (it.answer, it.reason, it.source, it.quotation)]
    blank = [""] * (len(criteria) * len(_PARTS))
    return [row.score, row.domain, row.url, *facts.values(), row.found_by, *(judged or blank)]
