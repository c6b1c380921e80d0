"""The HTTP API, as a script uses it."""

import base64
import json
import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.face.test_conversations import png
from tests.support import fake_agent
from tests.support.agent_world import start_with_agent
from tests.support.api import ok, refusal
from tests.support.model_server import call, say, shell
from tests.support.web import Web
from tests.support.world import UNTIL_GO, until

JSON = {"Content-Type": "application/json"}


def write(path):
    return call("write_file", path=path, content="one\n")


def begin(world, *steps, mode="yolo", **options):
    return ok(world.api.post("/api/turns", json={"text": world.model.script(*steps), "mode": mode, **options}))


def result(world, started):
    return ok(world.api.get(f"/api/turns/{started['turn']}?wait=50"))


def pending(world, started):
    return until(lambda: [a for a in ok(world.api.get("/api/approvals")) if a["turn"] == started["turn"]])[0]


class Change:
    """A change under a key of its own. It is sent twice at once, as by a double tap."""

    def __init__(self, api, method, path, body=None):
        key = {"Idempotency-Key": secrets.token_hex(8)}
        self.send = lambda path=path, body=body: api.request(method, path, json=body, headers=key)
        with ThreadPoolExecutor() as pool:
            self.answer, twin = pool.map(lambda _: ok(self.send()), range(2))
        assert steady(twin) == steady(self.answer)

    def holds(self, **other):
        """A repeat gives the same answer, and the same key with that other path or body is refused."""
        assert steady(ok(self.send())) == steady(self.answer)
        assert "different request" in refusal(self.send(**other), 409)


def steady(answer):
    return answer and {name: value for name, value in answer.items() if name not in ("expires_in_s", "warnings")}


@pytest.mark.slow
def test_a_turn_is_approved_read_and_undone_and_each_change_can_be_repeated_after_its_deletion(shared, api):
    text = shared.model.script(write("story.txt"), say("Written."))
    asking = Change(api, "POST", "/api/turns", {"text": text, "conversation": "story"})
    turn = asking.answer["turn"]
    approval = pending(shared, asking.answer)
    assert ok(api.get(f"/api/approvals/{approval['id']}"))["args"]["path"] == "story.txt"
    assert ok(api.get(f"/api/turns/{turn}"))["status"] == "needs_approval"
    approving = Change(api, "POST", f"/api/approvals/{approval['id']}/approve", {"always": True})
    assert result(shared, asking.answer)["text"] == "Written."
    assert "script" in refusal(api.post(f"/api/approvals/{approval['id']}/deny", content="null", headers=JSON), 409)
    refusal(api.get(f"/api/approvals/{approval['id']}"), 404)
    assert "+one" in ok(api.get(f"/api/turns/{turn}/diff"))[0]["diff"]

    undoing = Change(api, "POST", f"/api/turns/{turn}/undo")
    assert result(shared, undoing.answer)["status"] == "succeeded"
    assert shared.hand.read("story.txt") is None
    (rule,) = ok(api.get("/api/rules"))
    removing = Change(api, "DELETE", f"/api/rules/{rule['id']}")
    steering = Change(api, "POST", "/api/conversations/story/steer", {"text": shared.model.script(say("Yes."))})
    result(shared, steering.answer)
    compacting = Change(api, "POST", "/api/conversations/story/compact")
    result(shared, compacting.answer)
    renaming = Change(api, "PATCH", "/api/conversations/story", {"name": "tale"})
    deleting = Change(api, "DELETE", "/api/conversations/tale")

    asking.holds(body={"text": "another"})
    approving.holds(body={})
    undoing.holds(body={"uncertain": True})
    removing.holds(path="/api/rules/another")
    steering.holds(body={"text": "another"})
    compacting.holds(body={"focus": "another"})
    renaming.holds(body={"name": "another"})
    deleting.holds(path="/api/conversations/another")
    assert not {"story", "tale"} & {each["name"] for each in ok(api.get("/api/conversations"))}
    assert ok(api.get("/api/rules")) == []


def test_a_denial_reaches_the_card_and_a_cancel_withdraws_the_next_approval(shared, api):
    started = begin(shared, write("denied"), write("cancelled"), mode="normal")
    denying = Change(api, "POST", f"/api/approvals/{pending(shared, started)['id']}/deny", {"reason": "Not now."})
    pending(shared, started)
    assert ok(api.get(f"/api/turns/{started['turn']}?wait=1"))["status"] == "needs_approval"
    refusal(api.post(f"/api/runs/{started['turn']}/cancel"), 404)
    cancelling = Change(api, "POST", f"/api/turns/{started['turn']}/cancel")
    card = result(shared, started)
    assert (card["status"], [run["status"] for run in card["runs"]]) == ("cancelled", ["rejected", "cancelled"])
    denying.holds(body={"reason": "Never."})
    cancelling.holds(path=f"/api/turns/{begin(shared, say('Hi.'))['turn']}/cancel")


def test_a_task_runs_once_and_is_read_and_cancelled(shared, api):
    task = {"hand": "study", "command": f"echo x | tee -a tally; {UNTIL_GO}", "conversation": "chores"}
    starting = Change(api, "POST", "/api/tasks", task)
    run = f"/api/runs/{starting.answer['run']}"
    assert until(lambda: ok(api.get(f"{run}/log"))["text"]) == "x\n"
    assert ok(api.get(f"{run}/log?offset=-1"))["text"] == "\n"
    assert [each["id"] for each in ok(api.get("/api/runs?conversation=chores"))] == [starting.answer["run"]]
    refusal(api.post(f"/api/turns/{starting.answer['run']}/cancel"), 404)
    assert "under way" in refusal(api.delete("/api/conversations/chores"), 409)
    ok(api.post(f"{run}/cancel"))
    assert ok(api.get(f"{run}?wait=50"))["status"] == "cancelled"
    ok(api.delete("/api/conversations/chores"))
    starting.holds(body=task | {"command": "true"})
    assert shared.hand.read("tally") == "x\n"


def test_a_project_is_added_changed_and_removed_and_a_late_repeat_changes_nothing(api):
    site = {"name": "site", "places": [{"hand": "study"}], "verify": "true", "mode": "auto"}
    adding = Change(api, "POST", "/api/projects", site)
    editing = Change(api, "PATCH", "/api/projects/site", {"instructions": "Be brief."})
    renaming = Change(api, "PATCH", "/api/projects/site", {"name": "我的 site", "mode": None, "instructions": "Go on."})
    editing.holds(body={"instructions": "Be long."})
    now = ok(api.get("/api/projects/我的 site"))
    assert (now["instructions"], now["mode"], now["verify"]) == ("Go on.", None, "true")
    removing = Change(api, "DELETE", "/api/projects/我的 site")
    adding.holds(body=site | {"mode": "yolo"})
    renaming.holds(body={"name": "我的 site", "instructions": "Go on."})
    removing.holds(path="/api/projects/another")
    assert ok(api.get("/api/projects")) == []
    refusal(api.patch("/api/projects/site", json={"mode": "auto"}), 404)


def test_an_invited_face_joins_by_its_link_and_is_revoked(shared, api):
    inviting = Change(api, "POST", "/api/invitations", {"kind": "face", "name": "phone", "role": "observer"})
    assert inviting.answer["link"] == f"{shared.web.url}/pair#{inviting.answer['ticket']}"
    assert inviting.answer["qr"].startswith("data:image/svg+xml")
    phone = shared.web.client(
        ok(shared.web.client().post("/api/join", json={"ticket": inviting.answer["link"]}))["token"]
    )
    assert ("phone", "observer") in [(each["name"], each["role"]) for each in ok(phone.get("/api/devices"))]
    revoking = Change(api, "DELETE", "/api/devices/phone")
    until(lambda: phone.get("/api/hands").status_code == 401)
    inviting.holds(body={"kind": "face", "name": "phone"})
    assert ok(inviting.send())["expires_in_s"] == 0
    revoking.holds(path="/api/devices/study")
    assert ok(api.post("/api/invitations", json={"kind": "hand", "name": "cellar"}))["link"] is None


def test_a_device_can_revoke_itself(shared):
    leaving = shared.web.client(shared.web.token("leaving"))
    ok(leaving.delete("/api/devices/leaving"))
    until(lambda: leaving.get("/api/hands").status_code == 401)


def test_a_signed_approval_with_its_grant_is_given_once(shared, api):
    shared.hand.configure(top=f'approvers = ["{ok(api.get("/api/session"))["signing_key"]}"]')
    until(lambda: ok(api.get("/api/hands"))[0]["approvers"])
    try:
        started = begin(shared, shell("echo one"), shell("echo two"))
        path = f"/api/approvals/{pending(shared, started)['id']}/approve"
        refusal(shared.web.client(shared.web.token()).post(path), 403)
        approving = Change(api, "POST", path, {"prefix": "echo"})
        assert [run["status"] for run in result(shared, started)["runs"]] == ["succeeded"] * 2
        (rule,) = ok(api.get("/api/rules"))
        assert rule["signed"]
        ok(api.delete(f"/api/rules/{rule['id']}"))
        task = Change(api, "POST", "/api/tasks", {"hand": "study", "command": "echo x >> signed"})
        assert ok(api.get(f"/api/runs/{task.answer['run']}?wait=50"))["status"] == "succeeded"
        approving.holds(body={"prefix": "echo one"})
        task.holds(body={"hand": "study", "command": "true"})
        assert (ok(api.get("/api/rules")), shared.hand.read("signed")) == ([], "x\n")
    finally:
        shared.hand.configure()
        until(lambda: not ok(api.get("/api/hands"))[0]["approvers"])


@pytest.mark.parametrize("name", ["a/b", "a/events", "two words", "周报/十二月", "100%25 ?#&+", "/"])
def test_a_conversation_of_any_name_is_addressable(shared, api, name):
    started = begin(shared, say("Noted."), conversation=name)
    result(shared, started)
    path = f"/api/conversations/{quote(name, safe='')}"
    assert ok(api.get(path))["id"] == started["conversation"]
    assert "Noted." in api.get(f"{path}/export").text
    assert "turn.ended" in api.get(f"{path}/events?follow=false").text
    assert name in [each["name"] for each in ok(api.get("/api/conversations", params={"search": name}))]
    ok(api.post(f"{path}/looking"))
    ok(api.delete(path))


def test_an_image_is_known_by_its_content(shared, api):
    def send(data):
        return api.post("/api/turns", json={"text": "What is it?", "images": [{"data": data}]})

    wrapped = base64.encodebytes(png()).decode()
    started = begin(shared, say("A dot."), images=[{"data": wrapped, "media_type": "image/jpeg"}])
    assert result(shared, started)["text"] == "A dot."
    assert shared.call("events", started["conversation"])[0].images == 1
    assert "images.0. It is not a PNG" in refusal(send(base64.b64encode(b"<svg/>").decode()), 400)
    assert "not base64" in refusal(send("data:image/png;base64,中"), 400)
    assert "over 3.75 MiB" in refusal(send(base64.b64encode(png() + bytes(4 * 2**20)).decode()), 400)


def test_models_usage_and_the_audit_trail_are_read(shared, api):
    started = begin(shared, write("audited"))
    result(shared, started)
    assert [model["default"] for model in ok(api.get("/api/models"))] == [True]
    assert ok(api.get("/api/usage?days=1"))["tokens"] > 0
    whole = ok(api.get("/api/audit", params={"turn": started["turn"]}))
    page = ok(api.get("/api/audit", params={"turn": started["turn"], "after": whole[0]["seq"], "limit": 2}))
    assert len(page) == 2 and page == whole[1:3]
    assert ok(api.get("/api/audit", params={"since": "9999-01-01T00:00:00Z"})) == []


def test_an_observer_only_reads_and_an_agent_only_asks(shared, api):
    observer, agent = (shared.web.client(shared.web.token(role=role)) for role in ("observer", "agent"))
    started = begin(shared, write("guarded"), mode="normal")
    approval, conversation = pending(shared, started)["id"], f"/api/conversations/{started['conversation']}"
    for_operators = [
        ("POST", f"/api/approvals/{approval}/approve", None),
        ("POST", f"/api/approvals/{approval}/deny", None),
        ("POST", f"/api/turns/{started['turn']}/cancel", None),
        ("POST", f"/api/turns/{started['turn']}/undo", None),
        ("POST", "/api/turns", {"text": "Hello.", "mode": "yolo"}),
        ("POST", "/api/tasks", {"hand": "study", "command": "true"}),
        ("POST", "/api/invitations", {"kind": "face", "name": "friend"}),
        ("POST", "/api/projects", {"name": "p", "places": [{"hand": "study"}]}),
        ("POST", f"{conversation}/compact", None),
        ("POST", f"{conversation}/looking", None),
        ("PATCH", conversation, {"mode": "yolo"}),
        ("PATCH", "/api/projects/p", {"verify": "true"}),
        *(("DELETE", path, None) for path in (conversation, "/api/projects/p", "/api/rules/r", "/api/devices/study")),
    ]
    for client in (observer, agent):
        assert ok(client.get(f"/api/turns/{started['turn']}"))["status"] == "needs_approval"
        for method, path, body in for_operators:
            assert "has the role" in refusal(client.request(method, path, json=body), 403), path
    ask = {"text": shared.model.script(write("own"))}
    refusal(observer.post("/api/turns", json=ask), 403)
    refusal(observer.post(f"{conversation}/steer", json=ask), 403)
    ok(agent.post(f"/api/turns/{ok(agent.post('/api/turns', json=ask))['turn']}/cancel"))
    ok(api.post(f"/api/turns/{started['turn']}/cancel"))


@pytest.mark.slow
def test_every_route_needs_credentials_and_a_cookie_alone_changes_nothing(shared, api):
    stranger, cookie = shared.web.client(), shared.web.browser()
    del cookie.headers["Halfpi-Secret"]
    for path, operations in ok(api.get("/openapi.json"))["paths"].items():
        for method in () if path in ("/api/join", "/api/session") else operations:
            filled = re.sub(r"{\w+}", "x", path)
            refusal(stranger.request(method, filled), 401)
            needs_the_signing_key = method != "get" or path == "/api/packs/{name}/grant"
            assert (cookie.request(method, filled).status_code == 401) == needs_the_signing_key, (method, path)


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("turns", b'{"text": "a", "mdoe": "strict"}', "mdoe"),
        ("turns", b'{"text": "a", "worktree": "no"}', "worktree"),
        ("turns", b'{"text": "a", "conversation": "a\\u0000"}', "`conversation`: it must be one line"),
        ("turns", b'{"text": "\\ud800"}', "not valid JSON"),
        ("turns", b'{"text": "caf\xe9"}', "not UTF-8"),
        ("turns", '{"text": "a"}'.encode("utf-16"), "not UTF-8"),
        ("turns", b'{"text": ' + b"[" * 30_000 + b"]" * 30_000 + b"}", "not valid JSON"),
        ("turns", b'["a"]', "JSON object"),
        ("turns", b"", "body"),
        ("turns/x/cancel", b'{"force": true}', "takes no fields"),
        ("tasks", b'{"hand": "study", "command": "a\\u0000"}', "NUL"),
        ("tasks", b'{"hand": "study", "command": "a", "timeout_s": NaN}', "not valid JSON"),
        ("tasks", b'{"hand": "study", "command": "a", "timeout_s": 1e999}', "timeout"),
        ("tasks", b'{"hand": "study", "command": "a", "timeout_s": 1e300}', "timeout"),
        ("tasks", b'{"hand": "study", "command": "a", "timeout_s": ' + b"9" * 400 + b"}", "timeout"),
        ("tasks", b'{"hand": "study", "command": "a", "timeout_s": ' + b"9" * 5000 + b"}", "not valid JSON"),
        ("projects", b'{"name": "p", "places": [{"hand": "study", "folder": "a"}]}', "places.0.folder"),
        ("approvals/x/approve", b'{"always": true, "rest_of_turn": "host"}', "Choose one"),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_a_bad_body_is_refused_with_its_cause(api, path, body, cause):
    assert cause in refusal(api.post(f"/api/{path}", content=body, headers=JSON), 400)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("conversations/%ff", "`id`: it has bytes that are not UTF-8"),
        ("conversations/%00", "`id`"),
        ("conversations?limit=" + "9" * 5000, "`limit`"),
        ("turns/x?wait=nan", "`wait`"),
        ("audit?since=yesterday", "`since`"),
        ("audit?since=2026", "`since`"),
        ("runs?al=true", "`al`"),
        ("audit?tpye=run", "`tpye`"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_address_is_refused_with_its_cause(api, path, cause):
    assert cause in refusal(api.get(f"/api/{path}"), 400)


@pytest.mark.parametrize("key", [b"", b"k" * 1001], ids=["empty", "long"])
def test_a_bad_key_is_refused_by_name(api, key):
    assert "Idempotency-Key" in refusal(api.delete("/api/rules/x", headers={"Idempotency-Key": key}), 400)


def test_a_wrong_method_names_all_the_right_ones(api):
    response = api.put("/api/projects/p")
    assert response.headers["allow"] == "DELETE, GET, PATCH"
    refusal(response, 405)


@pytest.mark.slow
def test_a_coding_agents_question_is_read_and_answered(world):
    web = Web(start_with_agent(world)).start()
    world.api = api = web.client(web.token())
    task = fake_agent.task(fake_agent.ask("Which?", "red", "blue"))
    started = ok(api.post("/api/turns", json={"text": task, "agent": "claude", "mode": "yolo"}))
    approval = pending(world, started)
    assert approval["questions"] == [{"text": "Which?", "choices": ["red", "blue"], "multiple": False}]
    path = f"/api/approvals/{approval['id']}/approve"
    assert "answer" in refusal(api.post(path), 400)
    Change(api, "POST", path, {"answers": ["blue"]}).holds(body={"answers": ["red"]})
    assert result(world, started)["text"] == "You chose blue."


@pytest.mark.parametrize("key", [b"k" * 1000, "clé-键".encode(), b"caf\xe9", b"a\tb"], ids=lambda key: key[:4])
def test_a_key_of_any_bytes_names_one_request(shared, api, key):
    body = {"text": shared.model.script(say("Once."))}
    first, again = (ok(api.post("/api/turns", json=body, headers={"Idempotency-Key": key})) for _ in range(2))
    assert first == again
    refusal(api.post("/api/turns", json={"text": "Another."}, headers={"Idempotency-Key": key}), 409)


def test_a_missing_or_revoked_token_gets_401_whatever_else_is_wrong(shared):
    revoked = shared.web.client(shared.web.token("gone"))
    shared.call("revoke", "gone")
    until(lambda: revoked.get("/api/hands").status_code == 401)
    for client in (shared.web.client(), revoked):
        refusal(client.post("/api/turns", data={"text": "Hello."}), 401)
        refusal(client.post("/api/turns", content=b"{", headers=JSON), 401)
        refusal(client.get("/api/hands?access_token=x"), 401)


def test_a_body_saved_with_a_byte_order_mark_works(shared, api):
    body = json.dumps({"text": shared.model.script(say("你好"))}, ensure_ascii=False).encode("utf-8-sig")
    assert result(shared, ok(api.post("/api/turns", content=body, headers=JSON)))["text"] == "你好"
