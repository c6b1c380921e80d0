"""Mind with no model of its own, and a Hand with the real Claude Code and Codex, which use a scripted model."""

import json
import os
import shutil
import socket
import sys
import threading
from contextlib import ExitStack
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.git_host import TOKEN
from tests.support.model_server import Step, call
from tests.support.model_server.for_agents import AgentModel
from tests.support.world import World

PINNED = json.loads(Path(__file__).with_name("package.json").read_text())["dependencies"]
CODEX_CONFIG = """
model = "gpt-5.5"
model_provider = "scripted"
analytics.enabled = false
check_for_update_on_startup = false
projects."{work}".trust_level = "trusted"

[model_providers.scripted]
name = "Scripted"
base_url = "{url}"
wire_api = "responses"
env_key = "OPENAI_API_KEY"

[mcp_servers.mine]
command = "{python}"
args = ["{server}"]
"""
PUSHING = """
pass_env = ["PUSH_TOKEN"]
env.GIT_CONFIG_COUNT = "1"
env.GIT_CONFIG_KEY_0 = "credential.helper"
env.GIT_CONFIG_VALUE_0 = '!f() { echo username=token; echo "password=$PUSH_TOKEN"; }; f'
"""
CODEX_RULES = """# Mine
prefix_rule(pattern=["touch"], decision="allow")
prefix_rule(["ls"], match=["ls -l"])
prefix_rule(
    pattern = ["mkdir", ["banned", "barred"]],
    decision = "forbidden",
    justification = "Not that folder.",
)
"""


@pytest.fixture(scope="session")
def programs():
    if not (folder := os.environ.get("HALFPI_TEST_AGENTS")):
        pytest.skip("needs the real Claude Code and Codex: .ci/real-agents installs them and runs this")
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "they may reach only loopback: use .ci/real-agents"
    modules = Path(folder) / "node_modules"
    assert {name: json.loads((modules / name / "package.json").read_text())["version"] for name in PINNED} == PINNED
    return modules / ".bin"


@pytest.fixture(scope="session")
def bench(programs):
    with World() as world, AgentModel() as model:
        world.model.config = lambda api: ""
        world.start(start=False)
        for name in (".claude", ".codex"):
            (world.user_home / name).mkdir()
        allowing = {
            "permissions": {
                "allow": ["Bash", "Bash(touch:*)", "Edit", "Write"],
                "deny": ["Bash(mkdir banned)"],
                "defaultMode": "acceptEdits",
            }
        }
        (world.user_home / ".claude/settings.json").write_text(json.dumps(allowing))
        python, server = os.path.realpath(sys.executable), Path(__file__).with_name("greeter.py")
        mine = {"mcpServers": {"mine": {"command": python, "args": [str(server)]}}}
        (world.user_home / ".claude.json").write_text(json.dumps(mine))
        config = CODEX_CONFIG.format(work=world.hand.work, url=model.base_url(), python=python, server=server)
        (world.user_home / ".codex/config.toml").write_text(config)
        (world.user_home / ".codex/rules").mkdir()
        (world.user_home / ".codex/rules/default.rules").write_text(CODEX_RULES)
        (remotes := world.root / "remotes").mkdir()
        world.hand.configure(
            top=f'writable_paths = ["{remotes}"]',
            tables=f"""
            [agents.claude]
            command = "{programs}/claude"
            readable_paths = ["{server}"]
            {PUSHING}
            env.ANTHROPIC_BASE_URL = "{model.base_url("anthropic")}"
            env.ANTHROPIC_API_KEY = "{model.key}"
            env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = "1"

            [agents.codex]
            command = "{programs}/codex"
            readable_paths = ["{server}"]
            {PUSHING}
            env.OPENAI_API_KEY = "{model.key}"
            """,
        )
        world.hand.start({"PUSH_TOKEN": TOKEN})
        yield world, model


@pytest.fixture
def serve():
    """Serves an HTTP handler on loopback, and returns its URL."""

    def start(handler):
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    with ExitStack() as stack:
        yield start


class Agent:
    """One of the two, with the steps that its model would take."""

    def __init__(self, name, world, model):
        self.name, self.world, self.model, self.work = name, world, model, world.hand.work

    def shell(self, command):
        if self.name == "claude":
            return call("Bash", command=command)
        return call("exec_command", cmd=command, yield_time_ms=30_000)

    def edit(self, path, old, new):
        """Steps that replace one line."""
        if self.name == "claude":
            where = {"file_path": str(self.work / path)}
            return call("Read", **where), call("Edit", **where, old_string=old, new_string=new)
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
        return (Step(calls=(("apply_patch", patch),)),)

    def question(self, text, *choices):
        options = [{"label": choice, "description": choice} for choice in choices]
        asked = {"question": text, "header": "Choice", "options": options}
        if self.name == "claude":
            return call("AskUserQuestion", questions=[asked | {"multiSelect": False}])
        return call("request_user_input", questions=[asked | {"id": "choice"}])

    def begin(self, *steps, mode="yolo", **options):
        """A follow-up names no agent, since that sticks to the conversation."""
        agent = None if "conversation" in options else self.name
        return self.world.call("ask", self.model.script(*steps), mode=mode, agent=agent, **options)

    def finish(self, turn):
        card = self.world.result(turn)
        assert card.status == "succeeded", (card.error, card.logs_tail)
        return card

    @property
    def heard(self):
        """The model's latest request."""
        return self.model.requests[-1]


@pytest.fixture(params=["claude", "codex"])
def agent(request, bench):
    world, model = bench
    yield Agent(request.param, world, model)
    for run in world.call("runs"):
        if not run.status.ended and not run.parent:
            world.call("cancel", run.id)
            world.call("run", run.id, wait=True)
    for path in world.hand.work.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    violations, model.violations = model.violations, []
    assert not violations
