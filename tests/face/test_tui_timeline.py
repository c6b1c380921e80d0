"""`/timeline` and `/why`."""

import pytest

from halfpi_face import ProjectPlace
from tests.support.model_server import call
from tests.support.ui import opened


@pytest.mark.slow
async def test_the_timeline_is_that_of_the_conversations_project_and_why_takes_a_completed_path(shared):
    shared.call("add_project", "site", places=[ProjectPlace(hand="study")], verify="true")
    shared.ask(call("write_file", path="[b]page", content="x"), project="site", conversation="work")
    shared.call("add_memory", "A long fact " + "that goes on " * 8 + "unbroken.", project="site")
    async with opened(shared.face, conversation="work") as ui:
        ui.send("/timeline")
        await ui.sees("Timeline of site", "Verification passed on study", "added     [b]page", "unbroken.")
        ui.press("escape")
        await ui.loses("Timeline of site")
        ui.send("/why @study:[b]page ")
        await ui.sees("on study, workspace work", "laptop asked:", "Allowed by yolo mode")
