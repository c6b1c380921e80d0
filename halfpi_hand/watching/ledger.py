"""What a watch has seen and told. One file holds both, so a crash can neither lose a change nor tell it twice."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from gateway_core import write_private
from gateway_core.wire import FilesChanged
from halfpi_hand.watching.look import Mark, Marks

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ledger:
    root: str
    files: Marks
    since_ns: int
    """Any change that is not in `files` was made after this."""
    at_ns: int
    """Nothing in `files` was seen after this."""
    batch: FilesChanged | None = None
    """The latest, which Mind may not have."""

    @classmethod
    def load(cls, path: Path) -> "Ledger | None":
        try:
            root, files, since_ns, at_ns, batch = json.loads(path.read_bytes())
            marks = {name: Mark(*mark) for name, mark in files.items()}
            return cls(root, marks, since_ns, at_ns, batch and FilesChanged.model_validate(batch))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, AttributeError):
            log.warning("%s is damaged, so its watch begins anew.", path)
            return None

    def save(self, path: Path) -> None:
        """Durable on return. Raises `OSError`."""
        path.parent.mkdir(mode=0o700, exist_ok=True)
        fields = self.root, self.files, self.since_ns, self.at_ns, self.batch and self.batch.model_dump()
        write_private(path, json.dumps(fields).encode())
