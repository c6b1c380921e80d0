"""The result's text: the verdict and every figure."""

from .evidence import COVERAGE, Finding, figure
from .options import quoted


def error_text(found: Finding, error: float) -> str:
    return f"{error:.1%}" if found.task == "classification" else figure(error)


def headline(found: Finding) -> str:
    if not found.wins:
        return "The model does not beat the baseline"
    return "The model beats the baseline" + (", but a column may give the answer away" if found.suspect else "")


def _verdict(found: Finding) -> str:
    own, naive = found.errors[found.model], found.errors[found.baseline]
    if own >= naive:
        return f"It did no better than guessing {found.baseline}."
    gain = f"Its error is {1 - own / naive:.1%} lower than that of guessing {found.baseline}"
    chance = "p < 0.001" if found.chance < 0.001 else f"p = {found.chance:.3f}"
    return (
        f"{gain}, which is more than noise ({chance})." if found.wins else f"{gain}: too little to rely on ({chance})."
    )


def report(found: Finding) -> str:
    count = len(found.predictions)
    made = f"predictions.csv has {count:,} {'row' if count == 1 else 'rows'}, made with {found.used}."
    warnings = list(found.warnings)
    if found.covered < COVERAGE - 0.1:
        warnings.insert(0, "The intervals were too narrow on the held-out data. Expect more misses than they suggest.")
    lines = [
        f"**{headline(found)}.** {_verdict(found)}",
        "",
        f"{found.task.capitalize()} of {quoted(found.target)}. {found.method}",
        "",
        f"| Method | Held-out {found.measure} |",
        "|---|---|",
        *(
            f"| {'Model' if name == found.model else 'Baseline'}: {name} | {error_text(found, error)} |"
            for name, error in found.errors.items()
        ),
        "",
        f"- With {found.used}, the {COVERAGE:.0%} {found.intervals} held {found.covered:.0%} of the held-out values.",
        *(f"- {detail}" for detail in found.details),
        f"- {made if count else 'To get predictions, add rows whose target is empty.'} The chart is chart.png.",
        *(["", "Warnings:", *(f"- {warning}" for warning in warnings)] if warnings else []),
    ]
    return "\n".join(lines)
