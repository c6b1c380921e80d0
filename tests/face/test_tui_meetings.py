import asyncio

import pytest

from tests.support.meetings import ACTION, DECISION, PLANNING, RISK, new_project, proposes
from tests.support.ui import opened


@pytest.mark.slow
async def test_a_meeting_is_added_reviewed_and_acted_on_in_the_terminal_ui(shared, tmp_path):
    project = await asyncio.to_thread(new_project, shared)
    script = shared.model.script(proposes(DECISION, ACTION, RISK))
    (tmp_path / "Planning.vtt").write_text(f"{PLANNING}{script}\n")

    async with opened(shared.face, project=project) as ui:
        ui.send(f"/meeting {tmp_path / 'Planning.vtt'}")
        await ui.sees("Found 1 decision, 1 action item, 1 risk.")
        ui.send("/meetings")
        await ui.sees("3 to review")
        ui.press("enter")
        await ui.sees(ACTION["quote"])
        ui.press("down", "enter")
        await ui.sees("Confirm", "Give to a person")
        ui.press("enter")
        await ui.sees("2 to review, 1 confirmed")
        ui.press("down", "enter")
        await ui.sees("Start as a turn")
        ui.press("enter")
        await ui.sees("Anything to add?")
        ui.press("enter")
        await ui.sees("For the action item")
        ui.send("/actions bo")
        await ui.sees(ACTION["quote"])
        ui.press("enter")
        await ui.sees("Mark as done")
        ui.press("down", "enter")
        await ui.sees("None. /meeting FILE")
    (done,) = await asyncio.to_thread(shared.call, "items", project=project, statuses=["done"])
    assert [turn.status for turn in done.turns] == ["succeeded"]
