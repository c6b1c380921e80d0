"""`doctor --all`: everything that a Hand needs, whether or not it runs."""

import asyncio
import os
from collections.abc import Iterator

from gateway_core import Pairing
from gateway_core.wire import Access, Check, Kind
from halfpi_core import holds_own_clone, lock_holder
from halfpi_core.checkup import Subject, check_disk, check_link, check_permissions, check_process, saved_variables
from halfpi_core.supervision import HAND as PART
from halfpi_hand import limits
from halfpi_hand.agents.doctor import try_agents
from halfpi_hand.files import HandFiles
from halfpi_hand.journal.history import read_history
from halfpi_hand.mcp.doctor import try_servers
from halfpi_hand.policy.source import LoadedPolicy
from halfpi_hand.sandbox.backends import Backend, choose
from halfpi_hand.sandbox.doctor.checks import examine
from halfpi_hand.sandbox.obstacles import obstacle

_HAND = Subject("hand")
_MORE = "`halfpi-hand doctor` shows more."


def examine_hand(files: HandFiles) -> list[Check]:
    folder = files.folder
    if not folder.exists():
        return [_HAND.failed("config", f"There is no {folder}.", "Run `halfpi-hand join TICKET`, or set HALFPI_HOME.")]
    policies: list[LoadedPolicy] = []

    def process() -> Iterator[Check]:
        yield from check_process(_HAND, PART, lock_holder(files.lock))
        os.environ.update(saved_variables(PART) or {})

    def config() -> Iterator[Check]:
        policies.append(LoadedPolicy.load(files.policy))
        yield _HAND.ok("config", f"hand.toml is valid, and allows up to {policies[0].rules.max_access} access.")
        yield from _workspaces(policies[0])

    def journal() -> Iterator[Check]:
        read_history(files.journal, 1)
        yield (
            _HAND.ok("journal", "It can be read.") if files.journal.exists() else _HAND.skipped("journal", "None yet.")
        )

    look_there = f"Check that you can read {folder}."
    checks = [
        *_HAND.probe("permissions", lambda: check_permissions(_HAND, folder), look_there),
        *_HAND.probe("process", process, look_there),
        *_HAND.probe("config", config, f"Correct {files.policy}."),
        *_HAND.probe("disk", lambda: check_disk(_HAND, folder), look_there),
        *_HAND.probe("journal", journal, "Restart the Hand, which sets a damaged journal aside."),
        *_HAND.probe("link", lambda: check_link(_HAND, Pairing.load(folder, Kind.HAND)), "Check the network."),
    ]
    if not policies:
        return [*checks, _HAND.skipped("sandbox", "It needs hand.toml.")]
    checks += _HAND.probe("sandbox", lambda: _sandbox(policies[0]), _MORE, limits.CHECKUP_S)
    return checks + _HAND.probe("programs", lambda: _programs(policies[0]), _MORE, limits.CHECKUP_S)


def _workspaces(policy: LoadedPolicy) -> Iterator[Check]:
    if not policy.rules.workspaces:
        yield _HAND.warning("workspaces", "It offers no folder.", "Run `halfpi-hand workspace add DIR`.")
    for each in policy.rules.workspaces:
        if not (each.path.is_dir() and os.access(each.path, os.R_OK | os.X_OK)):
            fix = f"Mount or create it, or run `halfpi-hand workspace remove {each.name}`."
            yield _HAND.failed("workspaces", f"{each.path} is no folder that you can read.", fix)
        elif holds_own_clone(each.path):
            risk = f"{each.path} holds the clone that Half-Pi runs from, so a file written there can run unsandboxed."
            yield _HAND.warning("workspaces", risk, "Run `uv tool install .` there, and start the Hand from that copy.")


def _sandbox(policy: LoadedPolicy) -> Iterator[Check]:
    rules = policy.rules
    effect = "can do all that your user can" if rules.max_access is Access.HOST else "are refused"
    if not isinstance(backend := choose(rules.sandbox), Backend):
        fix = "Install bubblewrap; docs/sandbox.md says what it needs."
        fix = fix if rules.sandbox == "auto" else f'Set {policy.cite("sandbox")} to "auto".'
        yield _HAND.warning("sandbox", f"There is none: {backend}. So commands {effect}.", fix)
        return
    findings = asyncio.run(examine(rules.sandbox))
    if broken := [finding for finding in findings if finding.status == "fails"]:
        cause = "\n".join(f"With {backend.kind}, this does not hold: {each.claim}. {each.detail}" for each in broken)
        yield _HAND.failed("sandbox", cause, f"Choose another `sandbox` in hand.toml, and report this. {_MORE}")
    else:
        held = sum(finding.status == "holds" for finding in findings)
        rest = f" The others are limited or were not tried: {_MORE}" if held < len(findings) else ""
        yield _HAND.ok("sandbox", f"With {backend.kind}, {held} of {len(findings)} restrictions hold.{rest}")
    for workspace in rules.workspaces:
        if reason := obstacle(rules, workspace):
            cause = f"There is none in {workspace.name}, so commands there {effect}. {reason}"
            yield _HAND.warning("sandbox", cause, "Offer a narrower folder, or install bubblewrap.")


def _programs(policy: LoadedPolicy) -> Iterator[Check]:
    for server in asyncio.run(try_servers(policy)):
        name, said, fix = f"mcp {server.name}", " ".join(server.remarks), f"Correct [mcp.{server.name}] in hand.toml."
        if server.works and not said:
            yield _HAND.ok(name, f"It offers {len(server.tools)} tools.")
        else:
            yield (_HAND.warning if server.works else _HAND.failed)(name, said, fix)
    for agent in asyncio.run(try_agents(policy.rules)):
        if agent.problem:
            fix = f"If you do not need it, run `halfpi-hand agent disable {agent.name}`."
            yield _HAND.failed(f"agent {agent.name}", agent.problem, fix)
        else:
            yield _HAND.ok(f"agent {agent.name}", f"{agent.program} {agent.version}".strip())
