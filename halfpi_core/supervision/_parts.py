"""The three parts that keep running."""

import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    name: str
    title: str
    folder: str
    program: str
    command: str
    """The one that runs it in the foreground."""
    wiring: str
    """The module that imports all that it needs to start."""

    @property
    def package(self) -> str:
        return f"halfpi_{self.folder}"

    def argv(self, *words: str) -> list[str]:
        return [sys.executable, "-P", "-m", self.package, *words]


MIND = Part("mind", "Mind", "mind", "halfpi-mind", "serve", "halfpi_mind.server.service")
HAND = Part("hand", "The Hand", "hand", "halfpi-hand", "run", "halfpi_hand.daemon")
WEB = Part("web", "The web Face", "face", "halfpi", "web", "halfpi_face._web.port")
