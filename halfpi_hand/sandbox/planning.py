"""Decides what one command may see and change."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gateway_core.wire import Access
from halfpi_core import ToolFailed
from halfpi_hand.keeper.protocol import Request
from halfpi_hand.policy.model import OfferedFolder, Policy
from halfpi_hand.policy.places import installation
from halfpi_hand.sandbox import cache, git, limits, system
from halfpi_hand.sandbox.backends import Backend, choose
from halfpi_hand.sandbox.denied import denied_inside, denied_outside, worktrees_inside
from halfpi_hand.sandbox.guest import NO_GUEST, Guest
from halfpi_hand.sandbox.jail.plan import CACHE_MOUNT, GUEST_MOUNT, Kind, Plan, Rule
from halfpi_hand.sandbox.layout import Layout
from halfpi_hand.sandbox.obstacles import obstacle, secret_places
from halfpi_hand.sandbox.paths import parents, real, reals
from halfpi_hand.sandbox.toolchains import toolchains

_HELD_IF_MISSING = (".ssh", ".gnupg", ".aws", ".kube", ".docker")
"""What is planted in these gives a login or runs a program, and only a folder that exists can be hidden."""


def confine(
    request: Request, policy: Policy, workspace: OfferedFolder, access: Access, caches: Path, guest: Guest = NO_GUEST
) -> Request:
    """The request with its sandbox. Blocks on the disk. Raises `ToolFailed` if it cannot have one."""
    backend = choose(policy.sandbox)
    if (reason := obstacle(policy, workspace)) or not isinstance(backend, Backend):
        raise ToolFailed((reason or "").rstrip("."))
    site = _Site(policy, workspace, access, request.environment)
    settings = git.user_settings(site.root, request.environment)
    settings = [("core.excludesfile", f"{site.git_home}/ignore"), *settings]
    ignores = os.path.expanduser(dict(settings)["core.excludesfile"])
    site.show([ignores, *guest.readable])
    site.hide()
    if backend.kind is not Kind.LANDLOCK:
        site.layout.hide(worktrees_inside(site.root))
    forbidden = site.freeze(guest.frozen) if site.writes and backend.kind is not Kind.LANDLOCK else []
    site.layout.lend(guest.lent)
    if len(rules := site.layout.rules()) > limits.RULES:
        raise ToolFailed(f"over {limits.RULES:,} paths would have to be hidden; in deny_paths, name their folders")
    folder = cache.cache_of(caches, site.root, site.home, request.environment)
    seen_as = CACHE_MOUNT if folder and backend.kind is Kind.BUBBLEWRAP else folder
    lasting, passing = cache.variables(seen_as, writable=site.writes)
    plan = Plan(
        kind=backend.kind,
        program=backend.program,
        landlock_abi=backend.landlock_abi,
        binds_descriptors=backend.binds_descriptors,
        rules=rules,
        links=site.layout.links(),
        home=site.home,
        cache=folder,
        writes=site.writes,
        network=access is Access.NETWORK,
        inspects=site.inspects,
        forbidden=forbidden,
        temp_variables=passing,
        temp_files={cache.GIT_CONFIG: git.config_text(settings)},
        guest=guest.folder,
    )
    inherited = {name: value for name, value in request.environment.items() if name not in passing}
    chosen = {name: request.environment.get(name, value) for name, value in policy.set_env.items()}
    own = guest.environment(GUEST_MOUNT if backend.kind is Kind.BUBBLEWRAP else guest.folder)
    return request._replace(cwd=site.root, environment=inherited | lasting | chosen | own, sandbox=plan._asdict())


class _Site:
    def __init__(
        self, policy: Policy, workspace: OfferedFolder, access: Access, environment: Mapping[str, str]
    ) -> None:
        self.root, self.home = real(workspace.path), real(Path.home())
        self.git_home = f"{environment.get('XDG_CONFIG_HOME') or f'{self.home}/.config'}/git"
        self.writes, self.inspects = access is not Access.READ, access is Access.READ and policy.inspect
        self._policy, self._workspace, self._environment = policy, workspace, environment
        self._others = [path for other in policy.workspaces if (path := real(other.path)) != self.root]
        self._repository = git.repository_of(self.root, self.home)
        self.layout = Layout([self.root, *self._others, *map(real, policy.writable_paths)])

    def show(self, also: Sequence[str]) -> None:
        layout, policy, own = self.layout, self._policy, Rule.WRITE if self.writes else Rule.READ
        layout.show([self.root, str(self._workspace.path), *map(str, policy.writable_paths)], own)
        layout.show([*system.VISIBLE, *(system.inspected() if self.inspects else ()), *map(str, policy.readable_paths)])
        tools = dict.fromkeys([*toolchains(self.home, self.root, self._environment), *map(str, installation()), *also])
        layout.show(tools, unless_holding=[self.home, "/tmp", f"{self.home}/.config", f"{self.home}/.local/share"])
        layout.cover([self.home, *self._others, *(map(real, system.peoples_folders()) if self.inspects else ())])
        layout.cover(system.private_files(inspecting=self.inspects), Rule.PRIVATE)
        if repository := self._repository:
            layout.show([repository.folder], own)
            if repository.top != self.root:  # or git would take all the rest for deleted
                layout.show([repository.top])
                untracked = git.untracked_beside(repository, self.root)
                layout.cover((path for path in untracked if not os.path.islink(path)), Rule.PRIVATE)

    def hide(self) -> None:
        if self.layout.rule_of(self.home) is Rule.WRITE:
            for name in _HELD_IF_MISSING:
                with suppress(OSError):
                    Path(self.home, name).mkdir(mode=0o700)
        patterns = self._policy.deny_paths
        self.layout.hide([*reals(secret_places()), *denied_outside(patterns), *denied_inside(patterns, self.root)])

    def freeze(self, also: Sequence[str]) -> list[str]:
        """Returns the files that must not come to exist."""
        controls = git.controls(self.root, self._repository)
        self.layout.pin(controls.pinned)
        self.layout.freeze(controls.read_only, in_place=False)
        self.layout.freeze([*map(str, installation()), f"{self.home}/.gitconfig", self.git_home, *also])
        self.layout.pin(above for other in self._others if os.path.isdir(other) for above in (other, *parents(other)))
        return controls.forbidden
