import httpcore
import pytest

from halfpi_core.fetching.client import Client, Network
from tests.support.site import Site


class Switchboard:
    """Stands in for DNS and the network. It notes what would have been dialled, and connects to the test's site."""

    def __init__(self, port):
        self.port = port
        self.names, self.proxies, self.dead = {}, {}, set()
        self.looked_up, self.dialled = [], []
        self.client = Client(Network(self.resolve, self.connect, self.proxies))

    async def resolve(self, host):
        self.looked_up.append(host)
        return self.names.get(host, ["93.184.216.34"])

    async def connect(self, host, port):
        self.dialled.append((host, port))
        if host in self.dead:
            raise httpcore.ConnectError("no route")
        return await httpcore.AnyIOBackend().connect_tcp("127.0.0.1", self.port)


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def board(site):
    return Switchboard(site.port)
