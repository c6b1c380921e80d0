import json

import pytest

from gateway_core import Pairing, Ticket
from gateway_core.wire import Kind
from halfpi_core.listening import Address
from halfpi_face import FaceError
from halfpi_mind.config import MindConfig
from halfpi_mind.devices.commands import DeviceCommands
from tests.support.web import Web
from tests.support.world import spare_port, until


def heard(world):
    return {device.name: device.keeping for device in world.call("announcement").devices}


@pytest.mark.slow
def test_devices_follow_an_announced_move_whether_they_were_online_or_not(world):
    world.start()
    late, fixed = world.add_face("late"), world.add_face("fixed", role="agent")
    fixed.cli("set-url", world.mind.url, "--fixed")
    old, typo, port = world.mind.url, f"ws://127.0.0.1:{spare_port()}", spare_port()
    assert "No address has been announced" in world.mind.cli("announce").stdout
    assert f"Cannot reach Mind at {typo}" in world.face.cli("announce", typo).stderr
    answer = json.loads(world.mind.cli("announce", new := f"ws://127.0.0.1:{port}", "--json").stdout)
    keeping = {device["name"]: device.get("keeping") for device in answer["devices"]}
    assert keeping == {"study": "stored", "laptop": "stored", "late": None, "fixed": None}
    assert Ticket.parse(world.call("invite", "face", "next").ticket).url == f"{new},{old}"

    world.mind.restart()
    late.cli("hands")
    with pytest.raises(FaceError, match="may not"):
        fixed.call("announce", typo)
    until(lambda: heard(world) == {"study": "stored", "laptop": "stored", "late": "stored", "fixed": "declined"})

    hand_process = world.hand.process.pid
    world.mind.kill()
    world.mind.port = port
    world.mind.start()
    until(world.hand.online)
    assert (world.hand.process.pid, world.hand.alive) == (hand_process, True)
    assert late.json("hands")[0]["online"]
    assert Pairing.load(world.hand.folder, Kind.HAND).news.moved == new
    entries = [entry for entry in late.json("audit") if entry["type"] == "address.announced"]
    assert sorted(entry["by"] for entry in entries) == ["laptop", "mind"]
    world.mind.cli("audit", "verify")


@pytest.mark.parametrize(
    ("host", "public_url", "announced", "expected"),
    [
        ("192.0.2.1", None, "ws://new.test", "ws://new.test,ws://192.0.2.1:1"),
        ("192.0.2.1", "ws://old.test", "ws://new.test", "ws://new.test,ws://old.test"),
        ("127.0.0.1", None, "ws://new.test", "ws://new.test"),
        ("127.0.0.1", None, "", "ws://127.0.0.1:1"),
    ],
)
def test_a_ticket_keeps_the_present_address_beside_an_announced_one(host, public_url, announced, expected):
    commands = DeviceCommands(None, None, Address(host, 1), MindConfig(public_url=public_url), None, None)
    assert commands._usual_url(announced) == expected


def test_a_bad_announcement_is_refused_and_a_good_one_is_made_once(world):
    world.start(hand=False)
    with pytest.raises(FaceError, match="does not start with ws://"):
        world.call("announce", "mind.example")
    assert world.call("announcement") is None
    first = world.call("announce", f"{world.mind.url}/new", request_id="once")
    assert [(device.name, device.keeping) for device in first.devices] == [("laptop", "stored")]
    assert world.call("announce", f"{world.mind.url}/new", request_id="once").at == first.at
    assert world.call("announce", "").url == ""
    assert Pairing.load(world.face.home / "face", Kind.FACE).address == world.mind.url


@pytest.mark.slow
def test_a_web_face_without_a_pairing_holds_the_address_for_its_tokens(world):
    world.start(hand=False)
    web = Web(world)
    web.start("--mind", world.mind.url)
    client = web.client(web.token("script"))
    client.get("/api/hands").raise_for_status()
    world.call("announce", f"ws://127.0.0.1:{(port := spare_port())}")
    until(lambda: heard(world)["script"] == "held")
    world.mind.kill()
    world.mind.port = port
    world.mind.start()
    until(lambda: client.get("/api/hands").status_code == 200)
