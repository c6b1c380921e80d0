"""One worktree on the disk: whether it is whole, what removing it would lose, and removing it. All of this blocks."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from halfpi_core import ToolFailed, counted
from halfpi_core.tools import WORKTREES, open_folder
from halfpi_hand.policy.model import WORKSPACE_NAME, OfferedFolder, Policy
from halfpi_hand.sandbox.git import Repository, repository_of
from halfpi_hand.sandbox.jail.base import remove_tree
from halfpi_hand.sandbox.paths import entries, real, small_text
from halfpi_hand.worktrees import git


@dataclass(frozen=True)
class Worktree:
    parent: OfferedFolder
    name: str

    @classmethod
    def named(cls, rules: Policy, workspace: str | None) -> "Worktree | None":
        """The one that a workspace's name stands for, whether or not it exists."""
        above, slash, name = (workspace or "").partition("/")
        parent = rules.workspace(above)
        return cls(parent, name) if parent and slash and WORKSPACE_NAME.fullmatch(name) else None

    @classmethod
    def all_of(cls, parent: OfferedFolder) -> list["Worktree"]:
        found = (entry.name for entry in entries(f"{parent.path}/{WORKTREES}") if entry.is_dir(follow_symlinks=False))
        return [cls(parent, name) for name in sorted(found) if WORKSPACE_NAME.fullmatch(name)]

    @property
    def workspace(self) -> str:
        return f"{self.parent.name}/{self.name}"

    @property
    def path(self) -> Path:
        return Path(real(self.parent.path), WORKTREES, self.name)

    @property
    def branch(self) -> str:
        return f"halfpi/{self.name}"

    def repository(self) -> Repository | None:
        """That of its parent."""
        return _repository_at(real(self.parent.path))

    def is_whole(self) -> bool:
        """Git has finished making it, and it belongs to its parent's repository."""
        own, shared, record = _repository_at(str(self.path)), self.repository(), self._record()
        if not (own and shared and record and own.folder == shared.folder and real(self.path) == str(self.path)):
            return False
        return small_text(f"{record}/locked").strip() != "initializing"

    def checked_out(self) -> str | None:
        """The branch that it is on now."""
        return (git.ask(self.path, "branch", "--show-current") or "").strip() or None if self.is_whole() else None

    def unsaved(self) -> str | None:
        """What exists only in this folder, in words. Files that git ignores do not count."""
        if not self.is_whole():
            return "files that git cannot check"
        plain = git.no_filters(self.path)
        status = git.ask(self.path, "status", "--porcelain", "-uall", "--ignore-submodules=dirty", settings=plain)
        index, holders = git.ask(self.path, "ls-files", "-zs"), git.ask(self.path, "for-each-ref", "--contains=HEAD")
        if status is None or index is None:
            return "files that git cannot check"
        if count := status.count("\n"):
            return counted(count, "uncommitted file")
        submodules = (row.partition("\t")[2] for row in index.split("\0") if row.startswith("160000"))
        if any(entries(f"{self.path}/{name}") for name in submodules):
            return "submodules, which may hold work of their own"
        return None if holders else "commits that are on no branch"

    def remove(self) -> None:
        """The folder, whatever is in it, and git's record of it. The branch stays."""
        if real(self.path) != str(self.path):
            raise ToolFailed(f"The path {self.path} goes through a link, so nothing was removed.")
        remove_tree(str(self.path))
        if self.path.exists():
            raise ToolFailed(f"Some of {self.path} could not be removed.", "Remove the rest yourself.")
        self.forget()

    def forget(self) -> None:
        """Remove git's record of a folder that is gone. No link that a command may have made is followed."""
        if (record := self._record()) and real(record) == str(record):
            with suppress(OSError):
                records = open_folder(None, str(record.parent))
                try:
                    shutil.rmtree(record.name, dir_fd=records)
                finally:
                    os.close(records)

    def _record(self) -> Path | None:
        """The folder in which git keeps its index and HEAD."""
        repository = self.repository()
        for entry in entries(f"{repository.folder}/worktrees") if repository else ():
            if real(Path(entry.path, small_text(f"{entry.path}/gitdir").strip())) == f"{self.path}/.git":
                return Path(entry.path)
        return None


def _repository_at(top: str) -> Repository | None:
    found = repository_of(top, real(Path.home()))
    return found if found and found.top == top else None
