import pytest

from tests.support.world import World


@pytest.fixture(autouse=True, scope="module")
def bundled_packs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(World, "has_bundled_packs", True)
        yield
