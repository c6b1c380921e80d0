"""OpenFang's dialect: its tables, and what each becomes in ours."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from halfpi_core.packs._base import Key, Line, Many, PackName, Part, Prompt, Text, Variable, Word, shorthand
from halfpi_core.packs._errors import quoted
from halfpi_core.packs._manifest import AgentLimits
from halfpi_core.packs._parameters import as_text
from halfpi_core.packs._tidying import Notes, Table, folded

_TOOLS = {
    "shell_exec": ("exec_command", "shell.exec"),
    "file_read": ("read_file", "file.read"),
    "file_list": ("list_files", "file.read"),
    "file_write": ("write_file", "file.write"),
    "apply_patch": ("edit_file", "file.write"),
    "web_fetch": ("web_fetch", "web.fetch"),
    "web_search": ("web_search", "web.search"),
    "memory_store": ("set_state", None),
    "memory_recall": ("get_state", None),
}
"""Its tool, ours, and the capability that gives ours."""
_ITS_KEYS = {"id", "category", "requires", "mcpservers", "skills", "dashboard"}
_OUR_KEYS = {"type", "prompt", "timeout", "config", "triggers", "permissions", "parameters", "workflow", "prepare"}
_SECRET_WORD = re.compile(
    r"(?i)(^|[_-])((api)?key|token|secret|passw(or)?d|passphrase|credentials?|pat|cookie)$|secret"
)
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n.*?\n---[ \t]*(\n|\Z)", re.DOTALL)
_REQUEST = {"name": "request", "label": "Request", "type": "textarea", "description": "What to do in this run."}


class _Install(Part):
    linux_apt: Line = ""
    linux_dnf: Line = ""
    linux_pacman: Line = ""
    macos: Line = ""
    pip: Line = ""
    signup_url: Line = ""
    docs_url: Line = ""
    manual_url: Line = ""
    steps: Many[Line] = ()
    windows: Line = ""
    env_example: Line = ""
    estimated_time: Line = ""

    @property
    def fix(self) -> str:
        ways = {"Debian": self.linux_apt, "Fedora": self.linux_dnf, "Arch": self.linux_pacman, "macOS": self.macos}
        ways |= {"pip": self.pip, "Sign up": self.signup_url, "See": self.manual_url or self.docs_url}
        sentences = [f"{where}: `{how}`" for where, how in ways.items() if how] or self.steps
        return " ".join(f"{sentence.rstrip('.')}." for sentence in sentences)


class _Requirement(Part):
    key: Line = ""
    label: Line = ""
    description: Text = ""
    requirement_type: Literal["binary", "env_var", "api_key"]
    check_value: Annotated[Line, Field(min_length=1)]
    optional: bool = False
    install: Annotated[_Install, shorthand("steps", many=True)] = Field(default_factory=_Install)


class _Option(Part):
    value: Line
    label: Line = ""
    provider_env: Variable | None = None
    binary: Line = ""


class _Setting(Part):
    key: Key
    label: Line = ""
    description: Text = ""
    setting_type: Literal["select", "text", "toggle"] = "text"
    default: JsonValue = ""
    env_var: Variable | None = None
    options: Many[Annotated[_Option, shorthand("value")]] = ()

    @property
    def variable(self) -> str:
        return self.env_var or self.key.upper().replace("-", "_")

    def is_secret(self, required: Iterable[str]) -> bool:
        """OpenFang keeps keys in plain text settings, which it puts in the prompt. When in doubt, we do not."""
        by_name = _SECRET_WORD.search(self.key) or _SECRET_WORD.search(self.variable) or self.variable in required
        return self.setting_type == "text" and bool(by_name or (self.env_var and not self.default))


class _Agent(AgentLimits):
    system_prompt: Prompt = ""
    provider: Line = ""
    name: Line = ""
    description: Text = ""
    module: Line = "builtin:chat"
    api_key_env: Line = ""
    base_url: Line = ""
    heartbeat_interval_secs: int | None = None


class _Metric(Part):
    label: Line
    memory_key: Line
    format: Word = "number"


class _Dashboard(Part):
    metrics: Many[_Metric] = ()


class OpenFang(Part):
    id: PackName
    name: Line = ""
    version: Line = ""
    author: Line = ""
    tags: Many[Line] = ()
    description: Text = ""
    category: Word = ""
    icon: Line = ""
    tools: Many[Word] = ()
    skills: Many[Line] = ()
    mcp_servers: Many[Line] = ()
    requires: Many[_Requirement] = ()
    settings: Many[_Setting] = ()
    agent: _Agent = Field(default_factory=_Agent)
    dashboard: _Dashboard = Field(default_factory=_Dashboard)


def is_openfang(table: Table) -> bool:
    keys = {folded(key): value for key, value in table.items()}
    if isinstance(agent := keys.get("agent"), dict) and "systemprompt" in map(folded, agent):
        return True
    return len(keys.keys() & _ITS_KEYS) > max(len(keys.keys() & _OUR_KEYS), "id" not in keys)


def translate(source: OpenFang, skill: str, notes: Notes) -> Table:
    """Our table for it: started by hand only, in the normal mode, with nothing granted in advance."""
    secrets = _secrets(source, notes)
    settings = [setting for setting in source.settings if not setting.is_secret(secrets)]
    capabilities = [_TOOLS[tool][1] for tool in source.tools if tool in _TOOLS]
    capabilities += [f"mcp.{server}" for server in source.mcp_servers]
    model = source.agent.model if (source.agent.model or "").lower() != "default" else None
    _warn_of_losses(source, model, notes)
    return source.model_dump(include={"version", "author", "tags", "icon"}) | {
        "dialect": "openfang",
        "name": source.id,
        "title": source.name,
        "description": source.description or source.agent.description,
        "type": source.category,
        "prompt": _prompt(source, skill, secrets),
        "parameters": [_REQUEST] if all(setting.key.lower() != "request" for setting in settings) else [],
        "settings": [_setting(setting) for setting in settings],
        "secrets": list(secrets.values()),
        "permissions": {"requires": list(dict.fromkeys(filter(None, capabilities)))},
        "needs": {
            "programs": [r.check_value for r in source.requires if r.requirement_type == "binary" and not r.optional],
            "install": {r.check_value: r.install.fix for r in source.requires if r.install.fix},
        },
        "agent": source.agent.model_dump(include=set(AgentLimits.model_fields)) | {"model": model},
        "metrics": [{"label": m.label, "key": m.memory_key, "format": m.format} for m in source.dashboard.metrics],
    }


def _secrets(source: OpenFang, notes: Notes) -> dict[str, Table]:
    secrets: dict[str, Table] = {
        need.check_value: {"name": need.check_value, "label": need.label, "optional": need.optional}
        for need in source.requires
        if need.requirement_type != "binary"
    }
    for index, setting in enumerate(source.settings):
        if setting.is_secret(secrets):
            secrets.setdefault(setting.variable, {"name": setting.variable, "label": setting.label, "optional": True})
            command = f"halfpi pack secret {source.id} {setting.variable}"
            dropped = " Its default is not used." * bool(setting.default)
            notes.warn(("settings", index), f"{setting.key} is taken as a secret: give it with `{command}`.{dropped}")
        for option in setting.options:
            if name := option.provider_env:
                secrets.setdefault(name, {"name": name, "label": option.label, "optional": True})
    return secrets


def _setting(setting: _Setting) -> Table:
    options = [{"value": option.value, "label": option.label} for option in setting.options]
    listed = [option.value.lower() for option in setting.options]
    if options and as_text(setting.default).lower() not in ("", *listed):  # OpenFang lets it stand
        options.append({"value": as_text(setting.default)})
    kind = "boolean" if setting.setting_type == "toggle" else "select" if options else "text"
    default = (setting.default or False) if kind == "boolean" else setting.default
    own = {"name": setting.key, "type": kind, "default": default, "options": options if kind == "select" else []}
    return setting.model_dump(include={"label", "description", "env_var"}) | own


def _prompt(source: OpenFang, skill: str, secrets: Iterable[str]) -> str:
    renamed = [f"{tool} is {_TOOLS[tool][0]}" for tool in source.tools if _TOOLS.get(tool, (tool,))[0] != tool]
    optional = [r.check_value for r in source.requires if r.requirement_type == "binary" and r.optional]
    optional += [option.binary for setting in source.settings for option in setting.options if option.binary]
    remarks = {
        "The tools have other names here": renamed,
        "These tools do not exist here, so skip the steps that need them": _lacking(source),
        "These programs may be missing": optional,
        "Commands find these secrets in their environment, if they are set": list(secrets),
        "Follow these skills, if the workspace has them": source.skills,
    }
    here = "\n".join(f"{lead}: {', '.join(names)}." for lead, names in remarks.items() if names)
    return "\n\n".join(filter(None, (source.agent.system_prompt, _FRONT_MATTER.sub("", skill).strip(), here)))


def _lacking(source: OpenFang) -> list[str]:
    return [tool for tool in source.tools if tool not in _TOOLS]


def _warn_of_losses(source: OpenFang, model: str | None, notes: Notes) -> None:
    agent = source.agent
    if lacking := _lacking(source):
        notes.warn(("tools",), f"these have no counterpart, and are left out: {', '.join(lacking)}.")
    if any(tool.startswith(("schedule_", "cron_")) for tool in lacking):
        notes.warn((), f"A pack cannot schedule itself. Use `halfpi pack configure {source.id} --schedule WHEN`.")
    if source.skills:
        notes.warn(("skills",), f"only a workspace's own skills are found. It wants: {', '.join(source.skills)}.")
    if model:
        named = quoted("/".join(filter(None, (agent.provider, model))))
        notes.warn(("agent", "model"), f"{named} is used if mind.toml has that model; otherwise Mind's default is.")
    if agent.heartbeat_interval_secs is not None:
        notes.warn(("agent", "heartbeat_interval_secs"), "ignored. An idle pack does nothing, and a run has a timeout.")
    for key in ("api_key_env", "base_url"):
        if getattr(agent, key):
            notes.warn(("agent", key), "ignored. Models are set up in mind.toml.")
    if agent.module != "builtin:chat":
        notes.warn(("agent", "module"), f"{quoted(agent.module)} is not run. Only the prompt is.")
