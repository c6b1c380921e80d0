"""What this Hand tells Mind that it offers."""

import platform
from dataclasses import dataclass

from gateway_core.wire import Advert, WorkspaceInfo
from halfpi_hand import limits
from halfpi_hand.agents.installed import enabled
from halfpi_hand.grants.shelf import Shelf
from halfpi_hand.mcp.servers import Servers
from halfpi_hand.policy.model import TOOLS
from halfpi_hand.policy.source import PolicySource
from halfpi_hand.sandbox.sandbox import Sandbox


@dataclass(frozen=True)
class Advertiser:
    policy: PolicySource
    journal: str
    sandbox: Sandbox
    shelf: Shelf
    servers: Servers

    def basis(self) -> object:
        """Cheap to ask for. It changes with all that a Face should see at once."""
        policy = self.policy.current()
        return policy, self.servers.offers(policy), self.shelf.revoked() if policy.rules.approvers else ()

    def current(self) -> Advert:
        policy = self.policy.current()
        rules, servers = policy.rules, self.servers.offers(policy)
        served = (tool.name for server in servers for tool in server.tools)
        return Advert(
            journal=self.journal,
            description=rules.description,
            os=f"{platform.system()} {platform.release()} {platform.machine()}"[:200],
            workspaces=tuple(
                WorkspaceInfo(name=offered.name, path=str(offered.path), sandboxed=self.sandbox.holds(rules, offered))
                for offered in rules.workspaces
            ),
            tools=(*(tool for tool in TOOLS if not rules.key_against(tool)), *served),
            mcp_servers=servers,
            agents=tuple(agent.info() for agent in enabled(rules).values()),
            max_access=rules.max_access,
            sandbox=self.sandbox.name(rules),
            host_commands=rules.host_commands,
            approvers=rules.approvers,
            dead_grants=tuple(self.shelf.revoked()[: limits.ADVERTISED_DEAD_GRANTS]) if rules.approvers else (),
        )
