import asyncio

import pytest

from halfpi_face._tui.dialogs.consent import Consent
from tests.support.model_server import call, say
from tests.support.pack_folders import commit_all, install, write_pack
from tests.support.ui import opened

INPUTS = """
[[hand.parameters]]
name = "count"
label = "How [bold]many"
type = "integer"
required = true
[[hand.parameters]]
name = "depth"
options = ["brief", "full"]
default = "brief"
[[hand.parameters]]
name = "note"
type = "textarea"
[[hand.metrics]]
label = "Pages seen"
key = "pages"
"""


async def mind(world, *args, **options):
    return await asyncio.to_thread(world.call, *args, **options)


async def choose(ui, words):
    await ui.sees("Type to search", words)
    ui.send(words)


async def grant(ui):
    dialog = await ui.until(lambda: isinstance(ui.app.screen, Consent) and ui.app.screen)
    seen = ""
    while await ui.until(lambda: ui.app.screen is not dialog or dialog.armed) and ui.app.screen is dialog:
        seen += ui.text
        await ui.pilot.press("y")
    return seen


@pytest.mark.slow
async def test_a_pack_is_run_from_its_form_approved_and_found_in_its_history(shared):
    steps = call("set_state", key="pages", value="1200"), say("All counted.")
    await asyncio.to_thread(install, shared, "tally", *steps, top="requires_approval = true", tables=INPUTS)

    async with opened(shared.face) as ui:
        ui.send("/packs")
        await ui.sees("tally", "idle")
        await choose(ui, "tally")
        await choose(ui, "Run now")
        await ui.sees("How [bold]many", "‹ brief ›")
        ui.press("x", "tab", "right", "tab", "a", "ctrl+j", "b", "enter")
        await ui.sees("count cannot be 'x'", "‹ full ›")
        ui.press("tab", "backspace", "3", "enter", "enter")
        await ui.answer("y")
        await ui.sees("All counted.")
        ui.send("/packs tally")
        await ui.sees("completed")
        await choose(ui, "manual")
        await choose(ui, "Show its input")
        await ui.sees("Approved by", "count = 3", "All counted.")
        ui.press("escape")
        await choose(ui, "Details")
        await ui.sees("Pages seen: 1,200")
    (run,) = await mind(shared, "pack_runs", "tally")
    assert (await mind(shared, "pack_run", run.id)).input == {"count": 3, "depth": "full", "note": "a\nb"}


@pytest.mark.slow
async def test_a_schedule_is_previewed_and_saved_only_once_it_is_granted(shared):
    await asyncio.to_thread(install, shared, "yearly", tables="[hand.config]\nlimit = 5\nother = 1")

    async with opened(shared.face) as ui:
        ui.send("/packs yearly")
        await choose(ui, "Schedule")
        await ui.sees("No schedule")
        ui.paste("30 25 1 7 *")
        await ui.sees("bad hour")
        ui.press("ctrl+u", *"30 8 1 7 *", "tab", "ctrl+u", *"asia/tokyo")
        await ui.sees("Next firings", "-07-01 08:30 UTC+09:00")
        ui.press("enter")
        await ui.sees("Starts on a schedule: 30 8 1 7 *")
        assert (await mind(shared, "pack", "yearly")).next_run_at is None
        await grant(ui)
        await choose(ui, "Settings")
        await ui.sees("Settings of yearly")
        ui.press("0", "enter")
        await choose(ui, "Pause")
        await ui.sees("paused", "Enable")
        pack = await mind(shared, "pack", "yearly")
        assert pack.overrides == {"schedule": ["30 8 1 7 *"], "timezone": "asia/tokyo", "settings": {"limit": "50"}}
        await choose(ui, "Enable")
        await grant(ui)
        await ui.sees("Run now", "idle")
        await mind(shared, "pause_pack", "yearly")
        await ui.sees("paused")


@pytest.mark.slow
async def test_a_catalogues_pack_is_installed_only_after_all_its_rights_were_shown(shared, tmp_path):
    commands = [f"make part{number}" for number in range(20)]
    write_pack(tmp_path, "builder", top=f"commands = {commands}", requires=["shell.exec"])
    await asyncio.to_thread(commit_all, tmp_path)
    await mind(shared, "add_catalogue", tmp_path.as_uri(), name="shelf")

    async with opened(shared.face) as ui:
        ui.send("/catalogue build")
        await ui.sees("builder", "shelf")
        ui.press("enter")
        await ui.sees("asks for these rights")
        ui.press("n")
        await ui.sees("see its rights", "shelf")
        assert "builder" not in [pack.name for pack in await mind(shared, "packs")]
        ui.press("enter")
        seen = await grant(ui)
        assert all(f"{command} " in seen for command in commands)
        await ui.sees("Run now")
