"""How `halfpi-hand --help` is arranged, and its examples."""

from halfpi_core.commandline import Guide
from halfpi_hand.cli import agent, workspace, worktree

GUIDE = Guide(
    "halfpi-hand",
    sections={
        "Run the Hand": (
            "join",
            "run",
            "install-service",
            "status",
            "stop",
            "log",
            "worktree",
            "set-url",
            "completion",
        ),
        "Decide what it may do": ("workspace", "agent", "trust", "untrust", "grants"),
    },
    examples={
        "": ("halfpi-hand join TICKET --workspace ~/code", "halfpi-hand run", "halfpi-hand log --last 20"),
        "join": (
            "halfpi-hand join TICKET --workspace ~/code --run",
            "halfpi-hand join TICKET --workspace papers=~/Documents --max-access read",
        ),
        "workspace": ("halfpi-hand workspace add site=~/code/site", "halfpi-hand workspace remove site"),
        "worktree": ("halfpi-hand worktree list", "halfpi-hand worktree remove site/task-k3x9q2ab"),
        "agent": ("halfpi-hand agent enable claude", "halfpi-hand agent enable other -- other --acp"),
        "set-url": ("halfpi-hand set-url wss://mind.example.org",),
    },
    lookups={
        "workspace remove name": workspace.names,
        "agent disable name": agent.names,
        "worktree remove name": worktree.names,
    },
)
