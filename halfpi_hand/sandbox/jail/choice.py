"""The jail that a request asks for."""

import sys
from collections.abc import Callable

from halfpi_hand.keeper.protocol import Request
from halfpi_hand.sandbox.jail import kernel
from halfpi_hand.sandbox.jail.base import Jail
from halfpi_hand.sandbox.jail.bubblewrap import Bubblewrap
from halfpi_hand.sandbox.jail.landlocked import Landlocked
from halfpi_hand.sandbox.jail.plan import Kind, Plan
from halfpi_hand.sandbox.jail.seatbelt import Seatbelt

_JAILS: dict[str, Callable[[Request, Plan], Jail]] = {
    Kind.BUBBLEWRAP: Bubblewrap,
    Kind.LANDLOCK: Landlocked,
    Kind.SEATBELT: Seatbelt,
}


def prepare_jails() -> None:
    """Work out once, before any keeper is forked, what each would have to."""
    if sys.platform == "linux" and kernel.ARCHITECTURE:
        Bubblewrap.prepare()
        Landlocked.prepare()


def jail_for(request: Request) -> Jail:
    if request.sandbox is None:
        return Jail(request)
    plan = Plan(**request.sandbox)
    return _JAILS[plan.kind](request, plan)
