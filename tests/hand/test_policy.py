import sys
import tomllib
from pathlib import Path

import pytest

import halfpi_hand
from gateway_core.wire import Call
from halfpi_core import ConfigError, HalfPiError, ToolRuntime, Verdict
from halfpi_hand.policy.editing import PolicyDraft, editing
from halfpi_hand.policy.environment import command_environment, secrets_in
from halfpi_hand.policy.gate import decide
from halfpi_hand.policy.model import TOOLS, Policy
from halfpi_hand.policy.places import installation
from halfpi_hand.policy.source import LoadedPolicy, PolicySource
from tests.support.fake_mind import call, sh

WORKSPACES = 'workspaces = [{ name = "work", path = "/" }, { name = "gone", path = "/no/such/folder" }]'
READ, WRITE = call("read_file", path="a"), call("write_file", path="a", content="")


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HALFPI_HOME", str(tmp_path / "halfpi"))
    return tmp_path / "hand.toml"


def decision(path, line, sent):
    path.write_text(f"# first\n\n{line}\n{WORKSPACES}")
    policy, runtime = LoadedPolicy.load(path), ToolRuntime(TOOLS.values())
    return runtime.admit(sent.tool, sent.args, lambda c: decide(policy, sent, c), workspace=sent.workspace).decision


@pytest.mark.parametrize(
    ("line", "sent", "said"),
    [
        ('max_access = "read"', WRITE, "`max_access` on line 3"),
        ('sandbox = "none"', sh("ls", access="read"), "every command counts as `host`. See `max_access`, which"),
        ('deny_tools = ["read_file"]', READ, "`deny_tools` on line 3"),
        ("allow_tools = []", READ, "`allow_tools` on line 3"),
        ("", READ.model_copy(update={"workspace": "other"}), "offers: work, gone. See `workspaces` on line 4"),
        ("", READ.model_copy(update={"workspace": "gone"}), "is gone"),
        ("", Call(tool="write_file", args=WRITE.args, access="read"), "Mind passed it only for `read`"),
        ("", Call(**dict(READ), expires_s=5), "expires_s. Upgrade Half-Pi on this Hand"),
    ],
)
def test_a_refusal_names_what_decides_it(path, line, sent, said):
    refusal = decision(path, line, sent)
    assert refusal.verdict is Verdict.REFUSE and said in refusal.reason


def test_the_default_policy_allows_file_changes(path):
    assert decision(path, "", WRITE).verdict is Verdict.RUN


def test_denying_exec_command_denies_every_tool_that_runs_programs():
    policy = Policy(workspaces=(), deny_tools=["exec_command"])
    assert [tool for tool in TOOLS if policy.key_against(tool)] == [
        "exec_command",
        "delegate",
        "pack_tool",
        "pack_needs",
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f'deny_tools = ["exec"]\n{WORKSPACES}', "no tool named 'exec'"),
        (f'deny_path = [".env"]\n{WORKSPACES}', "deny_paths"),
        (f'pass_env = ["*"]\n{WORKSPACES}', "variable's name"),
        ('workspaces = [{ name = "a", path = "src" }]', "full path"),
        ('workspaces = [{ name = "a", path = "/" }, { name = "a", path = "/" }]', "2 workspaces are named"),
        ("", "required"),
    ],
)
def test_a_mistake_stops_a_start_but_not_a_running_hand(path, text, said):
    path.write_text(f'max_access = "read"\n{WORKSPACES}')
    source = PolicySource(path)
    path.write_text(text)
    assert source.current().rules.max_access == "read"
    with pytest.raises(ConfigError, match=said):
        PolicySource(path)


@pytest.mark.parametrize("entries", [None, WORKSPACES, '[[workspaces]]\nname = "work" # mine\npath = "/"'])
def test_workspaces_are_added_and_removed_around_the_owners_comments(path, entries):
    PolicyDraft(path).save()
    if entries:
        path.write_text(f"\ufeff# 我的\r\n{entries}\r\n")
    comments = [line for line in LoadedPolicy.load(path).text.splitlines() if line.startswith("#")]
    for folder in ("a/my app", "b/my app", "x=y"):
        (path.parent / folder).mkdir(parents=True)
    with editing(path) as draft:
        added = ["~/a/my app", "~/b/my app", "~/b/../a/my app/", "文档=~/a", "文档=~/a", "~/x=y"]
        assert [draft.add_workspace(a).name for a in added] == ["my-app", "my-app-2", "my-app", "文档", "文档", "x-y"]
    with editing(path) as draft:
        assert draft.remove_workspace("~/a").name == "文档"
    for workspace in LoadedPolicy.load(path).rules.workspaces:
        with editing(path) as draft:
            draft.remove_workspace(workspace.name)
    assert LoadedPolicy.load(path).rules.workspaces == ()
    assert [line for line in path.read_text().splitlines() if line.startswith("#")] == comments


HEADED = '[[workspaces]]\nname = "work"\npath = "/"'
DOTTED = 'agents.claude.model = "m"'
LAYOUTS = (
    HEADED,
    f'{HEADED}\n[mcp.a]\ncommand = "a"\n[[workspaces]]\nname = "more"\npath = "/usr"',
    f"{WORKSPACES}\n{DOTTED}",
    f"{DOTTED}\n{WORKSPACES}",
    f'{DOTTED}\ninspect = true\nagents.claude.command = "c"\n{HEADED}',
    f"agents.claude = {{}}\n{WORKSPACES}",
)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("end", ["", "\n"])
def test_each_edit_changes_only_its_own_key_however_the_file_is_laid_out(path, layout, end):
    (folder := path.parent / "new").mkdir()
    before = tomllib.loads(layout)
    added = [*before["workspaces"], {"name": "new", "path": str(folder.resolve())}]
    agents = before.get("agents", {}) | {"codex": {"model": "n"}}
    for edit, changed in (
        (lambda draft: draft.add_workspace(str(folder)), {"workspaces": added}),
        (lambda draft: draft.set("max_access", "read"), {"max_access": "read"}),
        (lambda draft: draft.enable_agent("codex", {"model": "n"}), {"agents": agents}),
    ):
        path.write_text(layout + end)
        with editing(path) as draft:
            edit(draft)
        assert tomllib.loads(path.read_text()) == before | changed


@pytest.mark.parametrize("agent", [DOTTED, "agents = {claude = {}}", "[agents.claude]", "[agents]\nclaude = {}"])
def test_the_last_agent_is_disabled_however_it_was_written(path, agent):
    path.write_text(f"{WORKSPACES}\n{agent}")
    with editing(path) as draft:
        draft.disable_agent("claude")
    assert tomllib.loads(path.read_text()) == tomllib.loads(WORKSPACES)


def test_an_edit_that_changes_nothing_leaves_the_file_as_it_was_saved(path):
    path.write_bytes(saved := f"# mine\r\n{WORKSPACES}".encode("utf-16"))
    with editing(path) as draft:
        draft.add_workspace("/")
    assert path.read_bytes() == saved


def test_a_new_key_goes_above_the_owners_tables(path):
    path.write_text('[[workspaces]]\nname = "work"\npath = "/"\n')
    with editing(path) as draft:
        draft.set("max_access", "read")
    assert LoadedPolicy.load(path).rules.max_access == "read"


@pytest.mark.parametrize(
    ("argument", "said"),
    [("work=~", "already"), ("a b=~", "cannot name"), ("a=", "not a folder"), ("~/.ssh", "holds keys")],
)
def test_a_bad_workspace_changes_nothing(path, argument, said):
    path.write_text(WORKSPACES)
    (path.parent / ".ssh").mkdir()
    with pytest.raises(HalfPiError, match=said), editing(path) as draft:
        draft.add_workspace(argument)
    assert path.read_text() == WORKSPACES


def test_commands_inherit_only_what_is_listed():
    own = {"PATH": "/p", "LC_ALL": "C", "AWS_REGION": "r", "BASH_ENV": "x", "LD_PRELOAD": "x", "XDG_TOKEN": "x"}
    own |= {"HALFPI_HOME": "x", "SSH_AUTH_SOCK": "x", "HTTPS_PROXY": "http://me:pw@proxy", "NO_PROXY": "n"}
    inherited = command_environment(Policy(workspaces=(), pass_env=["AWS_*"]), own)
    assert inherited.keys() & own.keys() == {"PATH", "LC_ALL", "AWS_REGION", "NO_PROXY"}


def test_secrets_are_told_from_settings():
    secret = {
        "MODEL_KEY": "abc-123-xyz",
        "PGPASSWORD": "Tr0ub4dor&3",
        "github_token": "0123456789abcdef",
        "PIN": "4711",
    }
    plain = {"KEYBOARD": "us-international", "TOKENIZERS_PARALLELISM": "false", "DB_PASSWORD": "postgres"}
    plain |= {"API_KEY_FILE": "keys/my.key", "SSH_KEY": "/home/me/.ssh/id_rsa", "MAX_TOKENS": "10000000"}
    own = secret | plain | {"DATABASE_URL": "postgresql://me:pa55w0rd!@db/app"}
    assert secrets_in(Policy(workspaces=(), mask_env=["PIN"]), own) == {*secret.values(), "pa55w0rd!"}


def test_the_installation_is_the_packages_and_the_environment_but_not_the_checkout():
    package = Path(halfpi_hand.__file__).resolve().parent
    assert package in installation() and any(Path(sys.executable).is_relative_to(place) for place in installation())
    assert Path(__file__).resolve().parents[2] not in installation()
