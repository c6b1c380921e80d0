"""What a coding agent or a pack's program needs from its sandbox, beyond what any command gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from halfpi_hand.sandbox.jail.plan import Rule


@dataclass(frozen=True)
class Guest:
    folder: str = ""
    """In Half-Pi's home. It may change this, and no other command sees it."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Those that name a path in that folder."""
    readable: Sequence[str] = ()
    frozen: Sequence[str] = ()
    """Read-only even in the workspace, except under Landlock."""
    lent: Mapping[str, Rule] = field(default_factory=dict)
    """Real folders in Half-Pi's home, which it sees under their own paths at every level."""
    raising: str = 'run it again with access="{}"'
    """How it could get another level."""

    def environment(self, seen_as: str) -> dict[str, str]:
        return {name: f"{seen_as}/{path}".rstrip("/") for name, path in self.variables.items()}


NO_GUEST = Guest()
