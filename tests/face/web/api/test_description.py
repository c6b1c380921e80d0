"""/openapi.json, and whether the API keeps to it. With HALFPI_FUZZ_S set, the fuzzer goes on for that many seconds."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import meetings
from tests.support.api import ok
from tests.support.catalogues import manifest
from tests.support.model_server import call, shell
from tests.support.world import until

ROOT = Path(__file__).parents[4]
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
    "response_schema_conformance,allow_header_conformance"
)


def operations(api):
    paths = ok(api.get("/openapi.json"))["paths"]
    return {(method.upper(), path): operation for path in paths for method, operation in paths[path].items()}


def test_each_operation_is_named_tagged_secured_and_in_the_manual(api):
    document, found = ok(api.get("/openapi.json")), operations(api)
    manual = (ROOT / "docs/api.md").read_text()
    assert len({operation["operationId"] for operation in found.values()}) == len(found)
    for (method, path), operation in found.items():
        assert re.fullmatch("[a-z]+(_[a-z]+){0,3}", operation["operationId"])
        assert operation["tags"][0] in [tag["name"] for tag in document["tags"]]
        assert operation.get("security") == [{"token": []}] or path in ("/api/join", "/api/session")
        keyed = "Idempotency-Key" in [parameter["name"] for parameter in operation.get("parameters", ())]
        assert keyed == (method != "GET" and not path.endswith(("/join", "/session", "/looking", "-reviews"))), path
        assert f"`{method} {path}`" in manual
    for kind, name in re.findall(r'"#/components/(\w+)/([^"]+)"', json.dumps(document)):
        assert name in document["components"][kind]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_fuzzer_finds_no_server_error_and_no_answer_outside_the_document(shared, api):
    ids = populate(shared)
    shared.hand.configure("read", 'deny_tools = ["exec_command"]')  # no made-up command may run
    until(lambda: "exec_command" not in shared.call("hands")[0].tools, "the Hand to deny commands")
    setting = {"ids": ids, "spared": ["script", "laptop", "study"]}
    seconds = os.environ.get("HALFPI_FUZZ_S")
    effort = ["--max-time", seconds] if seconds else ["--seed", "7", "-n", "6", "--phases", "examples,fuzzing"]
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "--no-color", "run", f"{shared.web.url}/openapi.json"),
            *("-H", f"Authorization: {api.headers['Authorization']}", "--exclude-operation-id", "sign_out"),
            *("--checks", CHECKS, "--suppress-health-check", "all", "--request-timeout", "60", *effort),
        ],
        env=shared.web.environment(
            {
                "SCHEMATHESIS_HOOKS": "tests.support.fuzzing_hooks",
                "PYTHONPATH": str(ROOT),
                "FUZZING": json.dumps(setting),
            }
        ),
        cwd=shared.user_home,
        capture_output=True,
        text=True,
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert f"Tested: {len(operations(api)) - 1}\n" in done.stdout
    assert ok(api.get("/api/session"))["name"] == "script"


def populate(world):
    """One of each kind of record, by the name of its collection."""
    write = call("write_file", path="notes.txt", content="one\n")
    turn = world.begin(write, shell("echo done"), mode="normal")
    for _ in range(2):
        world.call("approve", world.approval(turn).id, always=True)
    card = world.result(turn)
    world.call("add_project", "kept", places=[{"hand": "study"}], verify="true")
    waiting = world.approval(world.begin(call("write_file", path="more.txt", content=""), mode="normal"))
    ids = {"turns": card.turn, "conversations": card.conversation, "runs": card.runs[1].id}
    met = meetings.read(world, project="kept")
    ids["documents"] = world.call("upload_document", "a.md", b"# A\ntext", project="kept").document
    add_pack(world, ids)
    ids |= {"meetings": met.meeting.id, "items": met.items[1].id}
    return ids | {"approvals": waiting.id, "projects": "kept", "memories": world.call("propose_memory", "Tabs.").id}


def add_pack(world, ids):
    (folder := world.user_home / "pack").mkdir()
    (folder / "HAND.toml").write_text(
        manifest("kept", "[hand.triggers]\nwebhook = true", secrets=["TOKEN"], requires_approval=True)
    )
    world.call("install_pack", world.call("review_pack", source=folder))
    world.call("set_pack_secret", "kept", "TOKEN", "a value", hands=["study"])
    ids |= {"packs": "kept", "pack-runs": world.call("run_pack", "kept").id}
