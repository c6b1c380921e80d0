"""Which addresses may be dialled. No I/O."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_network

from halfpi_core.fetching._urls import parse_host

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
"""Outside it lie, among others, the forms of IPv6 that stand for an IPv4 address: mapped, compatible and NAT64."""
_SPECIAL = tuple(
    map(
        ip_network,
        (
            "168.63.129.16/32",  # Azure's services to its machines
            "192.0.0.0/24",
            "192.88.99.0/24",
            "2001::/23",  # Teredo, among others
            "2002::/16",  # 6to4
            "3fff::/20",
        ),
    )
)
"""What `is_global` lets through, in some or all versions of Python."""


def is_public(address: Address) -> bool:
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in network for network in _SPECIAL)


class Guard:
    """Permits public addresses, and those of the given hosts and networks. Raises `ValueError` for a bad entry."""

    def __init__(self, exceptions: Iterable[str], advice: str = "") -> None:
        self.advice = advice
        """What a refusal says to do."""
        self._names, self._networks = set(), []
        for entry in exceptions:
            try:
                self._networks.append(ip_network(entry, strict=False))
            except ValueError:
                self._names.add(parse_host(entry).rstrip("."))

    def permits(self, host: str, address: Address) -> bool:
        listed = host.rstrip(".") in self._names or any(address in network for network in self._networks)
        return listed or is_public(address)
