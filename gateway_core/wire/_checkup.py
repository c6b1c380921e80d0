"""What `doctor` asks of Mind."""

from typing import Literal

from gateway_core.wire._base import Record
from gateway_core.wire._requests import Command
from gateway_core.wire._usage import Usage


class Check(Record):
    subject: str
    """Whose it is: `home`, `mind`, `hand`, `face`, `web`, or `hand NAME` for a Hand as Mind sees it."""
    name: str
    status: Literal["ok", "skipped", "warning", "failed"]
    detail: str
    fix: str = ""
    """The next step, after a warning or a failure."""
    usage: Usage | None = None
    """What the check spent."""


class Checkup(Command[list[Check]]):
    """Mind's view of itself and of each Hand. It spends nothing."""

    op = "checkup"


class TryModels(Command[list[Check]]):
    """One short request to each model, within the budget and on the ledger."""

    op = "try_models"
