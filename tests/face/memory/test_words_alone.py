"""What each Face says of a search of memory when the embedding model cannot help."""

import pytest

from tests.support.api import ok
from tests.support.mcp_client import mcp_client
from tests.support.ui import opened
from tests.support.web import Web
from tests.support.world import World

pytestmark = pytest.mark.slow

NOTICE = "Searched by words alone."


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        world.start(tables='[embeddings]\nfolder = "empty"\ntimeout = 60', hand=False)
        world.call("add_memory", "Deploys go to osprey.")
        yield world


def test_the_api_and_the_page_say_so(module_world):
    web = Web(module_world).start()
    client = web.client(web.token("script"))
    found = ok(client.get("/api/memory/search?query=deploys"))
    assert len(found["memories"]) == 1 and found["notes"][0].startswith(NOTICE)
    page = client.get("/memory?search=deploys").text
    assert "osprey" in page and NOTICE in page and NOTICE not in client.get("/memory").text


def test_mcp_says_so(module_world):
    with mcp_client(module_world.face) as client:
        said = client.text("recall", query="deploys")
    assert "osprey" in said and NOTICE in said


async def test_the_terminal_ui_says_so(module_world):
    async with opened(module_world.face) as ui:
        ui.send("/memory deploys")
        await ui.sees("osprey")
        ui.press("escape")
        await ui.sees(NOTICE)
