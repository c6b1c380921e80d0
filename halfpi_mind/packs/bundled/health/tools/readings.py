"""What one check found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    name: str
    text: str
    value: float | None = None
    """None if the check could not be made. `text` then has the cause and the fix."""
    limit: float = 1
    """It is a problem from here up."""
    recovery: float | None = None
    """A problem lasts until the value is below this. None is the limit."""
    spiky: bool = False
    """It takes two runs in a row to be a problem."""
