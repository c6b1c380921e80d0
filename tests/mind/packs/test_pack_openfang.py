import json
import shutil
from pathlib import Path

import pytest

from tests.support.model_server import call, say, shell
from tests.support.world import until

MIRROR = Path(__file__).parents[2] / "core/packs/samples/mirror"


@pytest.mark.slow
def test_an_openfang_pack_runs_on_its_model_asks_first_and_keeps_its_secret(world):
    second = (
        world.model.config()
        .replace('model = "main"', "")
        .replace("models.main", "models.other")
        .replace('"scripted"', '"wanted"')
    )
    world.start(tables=second)
    steps = shell('echo "$MIRROR_AGENT ${#SITE_AUTH}" > seen'), call("set_state", key="mirror_pages", value="1200")
    folder = shutil.copytree(MIRROR, world.user_home / "mirror")
    text = (folder / "HAND.toml").read_text().replace('model = "default"', 'model = "wanted"')
    text = text.replace('check_value = "wget"', 'check_value = "sh"').replace('["archive"]', "[]")
    (folder / "HAND.toml").write_text(text.replace("Copy the site", world.model.script(*steps, say("Copied."))))

    assert world.call("install_pack", world.call("review_pack", source=folder)).status == "setup_needed"
    world.call("set_pack_secret", "mirror", "SITE_AUTH", "sesame-4711")
    until(lambda: world.call("pack", "mirror").status == "idle")
    run = world.call("run_pack", "mirror", {"request": "Only the front page"})
    approval = world.approval()
    assert world.hand.read("seen") is None
    world.call("approve", approval.id)
    until(lambda: world.call("pack_run", run.id).status == "completed")

    assert world.hand.read("seen") == "mirror/1 11\n"
    sent = [request.body for request in world.model.requests]
    assert {(body["model"], body["temperature"]) for body in sent} == {("wanted", 0.2)}
    assert "Only the front page" in json.dumps(sent) and "sesame" not in json.dumps(sent)
    assert "Pages: 1,200" in world.face.cli("pack", "show", "mirror").stdout
