import base64
from datetime import datetime

import pytest

from tests.support.api import ok, refusal
from tests.support.catalogues import manifest, publish
from tests.support.model_server import call

pytestmark = pytest.mark.slow

WRITES = '[hand.permissions]\nrequires = ["file.write"]'


def encoded(text, encoding="utf-8"):
    return base64.b64encode(text.encode(encoding)).decode()


def reviewed(api, change, **question):
    return change | {"shown": ok(api.post("/api/pack-reviews", json=change | question))["shown"]}


def test_only_what_was_shown_is_granted_and_a_repeat_gives_the_same_pack(api):
    upload = {"manifest": encoded(manifest("mine", prompt=""), "utf-16"), "files": {"PROMPT.md": encoded("Wave.")}}
    body, key = reviewed(api, upload), {"Idempotency-Key": "mine"}
    wider = body | {"manifest": encoded(manifest("mine", WRITES))}
    assert "has changed" in refusal(api.post("/api/packs", json=wider), 409)
    pack = ok(api.post("/api/packs", json=body, headers=key))
    assert ok(api.post("/api/packs", json=body, headers=key)) == pack and pack["manifest"]["prompt"] == "Wave."

    yolo = {"overrides": {"mode": "yolo"}}
    assert "more rights" in refusal(api.patch("/api/packs/mine", json=yolo), 409)
    assert ok(api.patch("/api/packs/mine", json=reviewed(api, yolo, pack="mine")))["mode"] == "yolo"
    assert ok(api.patch("/api/packs/mine", json={"overrides": {"mode": None}}))["mode"] == "normal"
    assert "line 1" in refusal(api.post("/api/pack-reviews", json={"manifest": encoded("[hand")}), 400)
    climbing = upload | {"files": {"../x": ""}}
    assert "cannot hold" in refusal(api.post("/api/pack-reviews", json=climbing), 400)


def test_nothing_is_read_from_the_hosts_disk_or_cloned(shared, api, tmp_path):
    url = publish(tmp_path, {"HAND.toml": manifest("local")})
    for source in (url, str(tmp_path), str(tmp_path / "HAND.toml"), "."):
        assert "catalogue" in refusal(api.post("/api/pack-reviews", json={"listed": source}), 404)
    for source in (url, tmp_path):
        shared.call("install_pack", shared.call("review_pack", source=source))
        assert "fetches nothing" in refusal(api.post("/api/pack-reviews", json={"pack": "local", "update": True}), 400)


def test_a_file_that_a_run_made_comes_whole_and_as_an_attachment(shared, api):
    page = "<script>alert(1)</script>"
    prompt = shared.model.script(call("write_file", path='out/ré"port.html', content=page))
    ok(
        api.post(
            "/api/packs",
            json=reviewed(api, {"manifest": encoded(manifest("maker", WRITES, prompt=prompt, mode="auto"))}),
        )
    )
    run = ok(api.post("/api/packs/maker/runs"))
    assert ok(api.get(f"/api/turns/{run['turn']}?wait=60"))["status"] == "succeeded"
    (file,) = ok(api.get(f"/api/pack-runs/{run['id']}/files"))["files"]
    got = api.get(f"/api/pack-runs/{run['id']}/file", params={"name": file["name"]})
    assert (got.text, got.headers["content-type"]) == (page, "application/octet-stream")
    assert got.headers["content-disposition"].startswith('attachment; filename="r__port.html"')
    refusal(api.get(f"/api/pack-runs/{run['id']}/file", params={"name": "other.txt"}), 404)
    assert ok(api.get("/api/packs/maker/stats"))["success_rate"] == 1


def test_a_preview_is_in_the_zone_that_was_asked_for(api):
    query = {"schedule": ["30 8 * * mon", "@weekly"], "timezone": "asia/shanghai", "count": 4}
    preview = ok(api.get("/api/pack-firings", params=query))
    times = [datetime.fromisoformat(each) for each in preview["firings"]]
    assert preview["timezone"] == "Asia/Shanghai" and times == sorted(set(times)) and len(times) == 4
    assert {f"{each:%a %H:%M %z}" for each in times} == {"Mon 08:30 +0800", "Sun 00:00 +0800"}


@pytest.mark.parametrize(
    ("query", "cause"),
    [("schedule=0 0 30 2 *", "0 0 30 2"), ("schedule=5s", "from 1m"), ("schedule=1h&timezone=Berlin", "Europe/Berlin")],
)
def test_a_preview_names_what_is_wrong(api, query, cause):
    assert cause in refusal(api.get(f"/api/pack-firings?{query}"), 400)
