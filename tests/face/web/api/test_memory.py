"""Memory over HTTP, with export and import."""

import base64
import re

import pytest

from tests.support.api import ok


def listed(api, **query):
    return ok(api.get("/api/memories", params=query))


def imported(api, text, key=None, **options):
    done = ok(
        api.post("/api/memory/import", json={"text": text, **options}, headers={"Idempotency-Key": key} if key else {})
    )
    return {name: count for name, count in done.items() if count}


@pytest.mark.slow
def test_a_proposal_is_confirmed_changed_found_and_forgotten(shared, api):
    shared.call("add_project", "shop", places=[{"hand": "study"}])
    old = ok(api.post("/api/memories", json={"text": "The shop listens on port 80", "project": "shop"}))
    agent = shared.web.client(shared.web.token("helper", role="agent"))
    new = ok(agent.post("/api/memories", json={"text": "The shop listens on port 443", "project": "shop"}))
    path = f"/api/memories/{new['id']}"
    assert agent.post(f"{path}/confirm").status_code == 403
    assert [ok(each.get("/api/memory/awaiting"))["memories"] for each in (api, agent)] == [1, 0]
    assert [each["id"] for each in ok(api.get(path))["similar"]] == [old["id"]]

    ok(api.post(f"{path}/confirm", json={"replaces": [old["id"]], "holds_s": 60, "packs": []}))
    assert [each["id"] for each in listed(api, status="superseded")] == [old["id"]]
    pinned = ok(api.patch(path, json={"pinned": True}))
    assert (pinned["project"], pinned["packs"], bool(pinned["expires_at"])) == ("shop", [], True)
    freed = ok(api.patch(path, json={"project": None, "packs": None, "holds_s": None}))
    assert (freed["project"], freed["packs"], freed["expires_at"], freed["pinned"]) == (None, None, None, True)
    assert [each["id"] for each in ok(api.get("/api/memory/search?query=port"))["memories"]] == [new["id"]]
    assert api.delete(path).status_code == 204 and ok(api.get(path))["text"] == ""


def test_an_export_brings_back_everything_but_the_source(shared, api):
    shared.call("add_project", "site", places=[{"hand": "study"}])
    shared.call("add_memory", "Deploy with:\n\n```\n> make ship\n```", project="site", pinned=True, packs=["nightly"])
    shared.call("add_memory", "工资单在保险柜里", roles=["operator"], holds_s=86400)
    shared.call("add_memory", "工资单在保险柜里", project="site")
    before, text = listed(api, status="confirmed"), api.get("/api/memory/export").text
    assert imported(api, text, confirm=True) == {"known": len(before)}
    assert "## Personal" not in api.get("/api/memory/export?project=site").text
    for memory in before:
        shared.call("forget_memory", memory["id"])

    forged = base64.b64encode(text.replace("laptop", "somebody").encode("utf-16")).decode()
    assert ok(api.post("/api/memory/import", json={"data": forged, "confirm": True}))["confirmed"] == len(before)
    after = api.get("/api/memory/export").text
    varying = r"> Source: .*|:\d\d:\d\d UTC"
    assert re.sub(varying, "", after) == re.sub(varying, "", text) and "somebody" not in after
    assert {each["confirmed_by"] for each in listed(api, status="confirmed")} == {"script"}


def test_an_import_proposes_once_and_leaves_what_was_decided(shared, api):
    notes = f"- Likes tea\n- Likes rain\n- likes TEA.\n- {'x' * 2001}\n- Likes maps\n"
    first = imported(api, notes, "once")
    assert (first["proposed"], first["known"], [each["line"] for each in first["failed"]]) == (3, 1, [4])
    maps, rain, _ = listed(api, status="proposed")
    shared.call("reject_memory", rain["id"])
    shared.call("forget_memory", maps["id"])
    assert imported(api, notes, "once")["known"] == 4
    assert imported(api, "Likes tea\nLikes rain", confirm=True) == {"confirmed": 1, "known": 1}
    assert imported(api, "# Half-Pi memory\n- Old\n  > Expires: 2001-01-01") == {"expired": 1}
    assert not listed(api, status="proposed")


def test_an_import_that_cannot_be_done_as_asked_writes_nothing(shared, api):
    before, agent = listed(api), shared.web.client(shared.web.token("importer", role="agent"))
    lost = "# Half-Pi memory\n- First\n## Project: gone\n- Second"
    assert api.post("/api/memory/import", json={"text": lost}).status_code == 404
    assert agent.post("/api/memory/import", json={"text": "First", "confirm": True}).status_code == 403
    assert listed(api) == before
