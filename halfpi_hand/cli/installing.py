"""`install-service`."""

from gateway_core import Pairing
from gateway_core.wire import Kind
from halfpi_core import home, lock_holder
from halfpi_core.service import AlsoVariables, ManagerOption, PrintOnly, SessionOnly, Uninstall, Wants, manage
from halfpi_core.supervision import HAND
from halfpi_hand.files import HandFiles


def install_service(
    also: AlsoVariables = None,
    session_only: SessionOnly = False,
    manager: ManagerOption = None,
    print_only: PrintOnly = False,
    uninstall: Uninstall = False,
) -> None:
    """Keep the Hand running, from boot on, with systemd or launchd. Its commands get this shell's PATH."""
    manage(HAND, _wants, print_only, uninstall, session_only, manager, also)


def _wants() -> Wants:
    from halfpi_hand.agents.installed import enabled
    from halfpi_hand.policy.environment import wanted_variables
    from halfpi_hand.policy.source import LoadedPolicy

    files = HandFiles(home() / "hand")
    Pairing.load(files.folder, Kind.HAND)
    rules = LoadedPolicy.load(files.policy).rules
    variables = wanted_variables(rules)
    for agent in enabled(rules).values():
        variables += (agent.product.variable, *agent.product.inherits, *agent.settings.pass_env)
    return Wants(lambda: lock_holder(files.lock), variables=variables)
