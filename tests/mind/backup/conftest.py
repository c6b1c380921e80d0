import pytest

from tests.support.postgresql import EVERYWHERE
from tests.support.world import World


@pytest.fixture(params=["postgresql"] if EVERYWHERE else ["sqlite", "postgresql"])
def either(request):
    """A world on each database. Call `start()`."""
    with World(request.getfixturevalue("postgresql").create_database() if request.param != "sqlite" else None) as world:
        yield world
