import os
from dataclasses import replace
from pathlib import Path

import pexpect
import psutil
import pytest

from halfpi_face._client.connecting import connect
from halfpi_face._demo import script
from halfpi_face._demo.narrator import Narrator, StepFailed
from halfpi_face._demo.stage import scratch_stage
from halfpi_face._demo.steps import Steps
from halfpi_face._demo.tour import online_hand
from halfpi_face._terminal.screen import Screen
from tests.support.world import Face


def left_behind(world):
    return world.strays() + list((world.root / "tmp").iterdir())


@pytest.fixture
def newcomer(world):
    (world.root / "tmp").mkdir()
    return Face(world, "newcomer"), {"TMPDIR": str(world.root / "tmp"), "OPENAI_API_KEY": "sk-the-users-own"}


def test_without_a_terminal_it_runs_through_and_leaves_nothing_anywhere(world, newcomer):
    device, env = newcomer
    demo = device.spawn("face", "demo", env=env, text=True)
    said, errors = demo.communicate()
    assert demo.returncode == 0, said + errors
    assert "scripted" in said and "Every step happened" in said and script.FIX.if_so in said
    assert left_behind(world) == [*device.home.iterdir(), *world.user_home.iterdir()] == []


@pytest.mark.slow
def test_a_person_really_decides_and_ctrl_c_in_mid_command_cleans_up(world, newcomer, terminal):
    device, env = newcomer
    demo = terminal(device, "demo", env=env)

    def answer(*exchanges):
        for prompt, line in exchanges:
            demo.expect_exact(prompt)
            demo.sendline(line)

    answer(("Press Enter", ""), ("Allow it?", "n"), ("to be asked again", ""))
    (recipe,) = world.root.glob(f"tmp/*/pie/{script.RECIPE}")
    assert script.MISTAKE in recipe.read_text()
    daemons = psutil.Process(demo.pid).children()
    assert len(daemons) == 2 and not any("OPENAI_API_KEY" in daemon.environ() for daemon in daemons)
    answer(("Allow it?", "y"), ("Press Enter", ""), ("Press Enter", ""))
    assert script.CORRECTION in recipe.read_text()
    demo.expect_exact("kill -KILL")
    demo.sendintr()
    demo.expect(pexpect.EOF)
    assert demo.wait() == 130 and "Traceback" not in demo.before
    assert left_behind(world) == []


@pytest.fixture
def stage():
    with scratch_stage() as stage:
        stage.start()
        yield stage


@pytest.mark.slow
async def test_each_step_fails_if_it_is_sabotaged(stage, monkeypatch):
    async def fails(step, claim):
        with pytest.raises(StepFailed, match=claim):
            await step()

    recipe, policy = stage.work / script.RECIPE, Path(os.environ["HALFPI_HOME"], "hand", "hand.toml")
    async with connect() as face:
        await online_hand(stage, face)
        steps = Steps(stage, face, Narrator(), Screen())
        steps.narrator.attended = False
        await steps.approval()

        recipe.write_text("Somebody else's pie.\n")
        await fails(steps.card, "agree with the file")
        with pytest.raises(StepFailed):
            await steps.undo()

        policy.write_text(policy.read_text().replace(script.SECRETS, "nothing"))
        await fails(steps.refusal, "the Hand refused")

        recipe.write_text(script.FILES[script.RECIPE])
        monkeypatch.setattr(script, "FIX", replace(script.FIX, mode="yolo"))
        await fails(steps.approval, "once approved")

        monkeypatch.setattr(stage, "kill_mind", lambda: None)
        await fails(steps.crash, "process is gone")
