import pytest

from tests.packs.lead.firms import Firms


@pytest.fixture
def firms():
    with Firms() as made:
        yield made
