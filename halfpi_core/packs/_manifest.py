"""A pack's manifest, as it is understood. docs/pack-manifest.md says what each field does."""

from collections.abc import Iterator, Mapping
from datetime import datetime, tzinfo
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from gateway_core.wire import Access, JsonObject, Mode
from halfpi_core.packs import _limits as limits
from halfpi_core.packs._base import (
    Argument,
    Choice,
    Count,
    Line,
    Many,
    PackName,
    Part,
    Prompt,
    Seconds,
    Text,
    ToolName,
    Variable,
    Word,
    shorthand,
    unique,
)
from halfpi_core.packs._capabilities import CAPABILITIES, RESERVED_TOOLS, permits, servers_of
from halfpi_core.packs._errors import quoted, suggestion
from halfpi_core.packs._parameters import Parameter, Setting, as_text, check_values, schema_of
from halfpi_core.packs._schedule import instants, zone_named
from halfpi_core.packs._triggers import Triggers


class Permissions(Part):
    requires: Many[Line] = ()
    roles: Many[Word] = ()


class RateLimit(Part):
    max_requests: Count
    window_seconds: Count = 3600


class Audit(Part):
    log_inputs: bool = True
    log_outputs: bool = True
    retention_days: Annotated[int, Field(gt=0, le=limits.RETENTION_DAYS)] | None = None
    """None keeps the runs for good."""


class Notify(Part):
    result: bool = False
    failure: bool = True
    pause_after: Annotated[int, Field(ge=0, le=limits.COUNT)] = 5
    """Failures in a row. 0 is never."""


class Needs(Part):
    programs: Many[Line] = ()
    modules: Many[Line] = ()
    packs: Many[PackName] = ()
    install: dict[Line, Text] = Field(default_factory=dict)
    """The fix for a missing program, module, secret, setting or pack, by its name."""


class Secret(Part):
    name: Variable
    label: Line = ""
    optional: bool = False


class GrantedCommand(Part):
    command: Annotated[Text, StringConstraints(min_length=1)]
    access: Access = Access.WRITE


class WorkflowStep(Part):
    id: Line = ""
    name: Line = ""
    description: Text = ""


class PackTool(Part):
    name: ToolName
    description: Text = ""
    command: Annotated[Many[Argument], Field(min_length=1)]
    """`{python}` and `{pack}` are still in it."""
    access: Access = Access.READ
    timeout: Seconds = limits.DEFAULT_TOOL_TIMEOUT_S
    approval: bool = False
    checked_by: Choice = None
    """Another tool, which must have passed the same arguments in this run."""
    secrets: Many[Variable] | None = None
    """None is all of the pack's."""
    hidden: bool = False
    arguments: Many[Parameter] = ()

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        unique("arguments", (argument.name for argument in self.arguments))
        if self.name.lower() in RESERVED_TOOLS:
            raise ValueError(f"{self.name} is the name of a built-in tool; choose another")
        return self


class PrepareStep(Part):
    tool: Line
    args: JsonObject = Field(default_factory=dict)
    id: Line = ""
    """The tool's name, unless another is given."""
    each_device: bool = False
    any_device: bool = False
    background: bool = False
    keep: bool = False
    """Its result goes into the pack's state, under its id."""

    @property
    def roams(self) -> bool:
        """It is not tied to the pack's own device."""
        return self.each_device or self.any_device

    @model_validator(mode="after")
    def _named(self) -> Self:
        if self.each_device and self.any_device:
            raise ValueError("choose each_device or any_device")
        if self.keep and (self.each_device or self.background):
            raise ValueError("keep needs one result, so it does not go with each_device or background")
        self.__dict__["id"] = self.id or self.tool  # the model is frozen, and still being made
        return self


class AgentLimits(Part):
    """For each model request, as opposed to the whole run."""

    max_tokens: Count | None = None
    """Of one reply."""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_iterations: Count | None = None
    """Model requests in one run."""
    model: Choice = None
    """A provider's own name for a model. It is used if Mind has it, and the manifest's `model` is not set."""


class Metric(Part):
    """A value of the pack's state, to show with the pack."""

    label: Line
    key: Line
    format: Word = "number"

    def text(self, value: JsonValue) -> str:
        try:
            number = float(as_text(value))
            whole = round(number)
        except (ValueError, OverflowError):
            return as_text(value)
        plain = f"{number:,.2f}".rstrip("0").rstrip(".")
        if self.format == "duration":
            return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}"
        return {"number": plain, "percentage": f"{plain}%", "bytes": f"{whole:,} bytes"}.get(
            self.format, as_text(value)
        )


class Manifest(Part):
    name: PackName
    title: Line = ""
    version: Line = ""
    description: Text = ""
    type: Word = ""
    tags: Many[Line] = ()
    author: Line = ""
    icon: Line = ""
    dialect: Literal["halfpi", "openfang"] = "halfpi"

    prompt: Prompt = ""
    """With the text of PROMPT.md or SKILL.md, where those apply."""
    workflow: Many[WorkflowStep] = ()
    parameters: Many[Parameter] = ()
    config: dict[Argument, JsonValue] = Field(default_factory=dict)
    """The value of each setting that has one."""
    settings: Many[Setting] = ()

    device: Choice = None
    workspace: Choice = None
    project: Choice = None
    model: Choice = None
    mode: Mode = Mode.NORMAL
    worktree: bool = False
    agent: AgentLimits = Field(default_factory=AgentLimits)

    requires_approval: bool = False
    timeout: Seconds = limits.DEFAULT_TIMEOUT_S
    max_concurrent: Annotated[int, Field(gt=0, le=limits.CONCURRENT_RUNS)] = 1
    max_tokens: Count = limits.DEFAULT_TOKENS
    wait_for_device: Annotated[int, Field(ge=0, le=limits.DURATION_S)] = 3600
    rate_limit: RateLimit | None = None
    permissions: Permissions = Field(default_factory=Permissions)
    commands: Many[Annotated[GrantedCommand, shorthand("command")]] = ()

    triggers: Triggers = Field(default_factory=Triggers)
    audit: Audit = Field(default_factory=Audit)
    notify: Notify = Field(default_factory=Notify)
    needs: Needs = Field(default_factory=Needs)
    secrets: Many[Annotated[Secret, shorthand("name")]] = ()
    tools: Many[PackTool] = ()
    prepare: Many[PrepareStep] = ()
    result_from: Choice = None
    report_from: Choice = None
    metrics: Many[Metric] = ()

    def tool(self, name: str) -> PackTool | None:
        """One of the pack's own."""
        return next((tool for tool in self.tools if tool.name == name), None)

    def permits(self, tool: str) -> bool:
        """Whether a run may call it: its own tools, the state tools, and those of its capabilities."""
        return self.tool(tool) is not None or permits(self.permissions.requires, tool)

    def secrets_of(self, tool: PackTool) -> tuple[Secret, ...]:
        return tuple(secret for secret in self.secrets if tool.secrets is None or secret.name in tool.secrets)

    @property
    def mcp_servers(self) -> tuple[str, ...]:
        return servers_of(self.permissions.requires)

    def environment(self, settings: Mapping[str, JsonValue] | None = None) -> dict[str, str]:
        """The variables that settings name, from `settings` or else from `config`."""
        values = self.config if settings is None else settings
        texts = {s.env_var: as_text(values.get(s.name)) for s in self.settings if s.env_var}
        return {name: text for name, text in texts.items() if text}

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        unique("parameters", (parameter.name for parameter in self.parameters))
        unique("settings", (setting.name for setting in self.settings))
        unique("secrets", (secret.name for secret in self.secrets))
        unique("tools", (tool.name for tool in self.tools))
        unique("prepare steps (give each an id)", (step.id for step in self.prepare))
        if problem := next(self._loose_ends(), None):
            raise ValueError(problem)
        return self

    def _loose_ends(self) -> Iterator[str]:
        own, secrets = [tool.name for tool in self.tools], [secret.name for secret in self.secrets]
        if self.result_from and self.result_from not in own:
            yield f"result_from: the pack has no tool {quoted(self.result_from)}. {suggestion(self.result_from, own)}"
        single = [step.id for step in self.prepare if not (step.each_device or step.background)]
        if self.report_from and self.report_from not in single:
            hint = suggestion(self.report_from, single)
            yield f"report_from: there is no prepare step {quoted(self.report_from)} with one result. {hint}"
        if self.report_from and self.result_from:
            yield "choose report_from or result_from"
        if self.commands and "shell.exec" not in self.permissions.requires:
            yield 'commands need "shell.exec" in permissions.requires'
        for tool in self.tools:
            for name in sorted(set(tool.secrets or ()) - set(secrets)):
                yield f"the tool {tool.name} names {name}, which is not among the secrets. {suggestion(name, secrets)}"
            yield from self._unfit_check(tool)
        for step in self.prepare:
            if not self.permits(step.tool):
                needed = next((name for name, tools in CAPABILITIES.items() if step.tool in tools), None)
                fix = f'Add "{needed}" to permissions.requires.' if needed else suggestion(step.tool, own)
                yield f"the prepare step {quoted(step.id)} calls {quoted(step.tool)}, which the pack lacks. {fix}"

    def _unfit_check(self, tool: PackTool) -> Iterator[str]:
        if tool.checked_by is None:
            return
        check = self.tool(tool.checked_by)
        if check is None or check.checked_by:
            yield f"checked_by of {tool.name} must name another of the pack's tools, which has no checked_by itself"
        elif {(a.name, a.type) for a in check.arguments} != {(a.name, a.type) for a in tool.arguments}:
            yield f"{tool.name} is checked by {check.name}, so both must take the same arguments"


def check_inputs(manifest: Manifest, given: Mapping[str, JsonValue]) -> JsonObject:
    """A run's inputs in their types, with defaults, from JSON values or typed text. Raises `PackError`."""
    return check_values(manifest.parameters, given, "input")


def check_arguments(tool: PackTool, given: Mapping[str, JsonValue]) -> JsonObject:
    """As `check_inputs`, for a call of a pack's tool. Checking its result again changes nothing."""
    return check_values(tool.arguments, given, "argument")


def tool_schema(tool: PackTool) -> JsonObject:
    """The JSON Schema of its arguments, in the part of the standard that every provider takes."""
    return schema_of(tool.arguments)


def firings(manifest: Manifest, zone: str | tzinfo, after: datetime) -> Iterator[datetime]:
    """The scheduled instants later than `after`, in order, each once and with its local offset. It may never end.

    `zone` applies unless the manifest names one. The instants do not depend on `after`, so it can be a cursor.
    """
    chosen = manifest.triggers.timezone or zone
    patterns = [event.pattern for event in manifest.triggers.schedules]
    return instants(patterns, zone_named(chosen) if isinstance(chosen, str) else chosen, after)
