"""ToolRuntime, the only way to execute a tool: validate, freeze, digest, decide, record, execute once."""

import hashlib
import json
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar
from weakref import WeakSet

from pydantic import BaseModel, ConfigDict, ValidationError

from gateway_core.wire import Access, JsonObject, Outcome, RunStatus, explain
from halfpi_core import _limits as limits
from halfpi_core._errors import ToolFailed, ToolRefused
from halfpi_core._modes import Verdict

log = logging.getLogger(__name__)


class Arguments(BaseModel):
    """A tool's arguments. An unknown one is refused, since the caller may have meant it as a restriction."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class ExactArguments(Arguments):
    """Any JSON object, kept as it is, for a tool that checks its own arguments. Here null is a value."""

    model_config = ConfigDict(extra="allow")

    @property
    def given(self) -> JsonObject:
        return self.model_extra or {}


A = TypeVar("A", bound=Arguments)
C = TypeVar("C")


@dataclass(frozen=True)
class Tool(Generic[A, C]):
    """A tool with arguments `A`, which works on a context `C`."""

    name: str
    description: str
    arguments: type[A]
    access: Callable[[A], Access]
    run: Callable[[A, C], Awaitable[Outcome]]
    """Called by ToolRuntime alone. It may raise `ToolFailed` or `ToolRefused`."""
    runs_programs: bool = False


@dataclass(frozen=True)
class FrozenCall:
    """A valid call. What is decided on, recorded and executed is this one value."""

    tool: str
    args_json: str
    """Canonical: keys sorted, defaults left out."""
    workspace: str | None
    access: Access
    runs_programs: bool

    @property
    def args(self) -> JsonObject:
        """A fresh copy."""
        args: JsonObject = json.loads(self.args_json)
        return args

    @property
    def needs_a_person(self) -> bool:
        """A pack's tool with `approval = true`. No mode, rule or grant stands in for the question."""
        return self.tool == "pack_tool" and bool(self.args.get("approval"))

    @property
    def digest(self) -> str:
        return call_digest(self.tool, self.workspace, self.access, self.args)


def call_digest(tool: str, workspace: str | None, access: Access, args: JsonObject) -> str:
    return hashlib.sha256(json.dumps([tool, workspace, access, args], sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str = ""


Gate = Callable[[FrozenCall], Decision]


@dataclass(frozen=True, eq=False)
class Admission:
    """A gate's decision on a call. `call` is None when it was not even valid."""

    call: FrozenCall | None
    decision: Decision


class Ledger(Protocol):
    """The durable record of one run."""

    async def begin(self, call: FrozenCall) -> Outcome | None:
        """Record that the call is about to execute; or, if it must not any more, return how it ended."""


class ToolRuntime(Generic[C]):
    def __init__(self, tools: Iterable[Tool[Any, C]]) -> None:
        self.tools: Mapping[str, Tool[Any, C]] = {tool.name: tool for tool in tools}
        self._unspent: WeakSet[Admission] = WeakSet()

    def admit(
        self, tool: str, args: JsonObject, gate: Gate, *, workspace: str | None = None, sandboxed: bool = False
    ) -> Admission:
        """Validate and freeze a call, and let the gate decide. Whatever goes wrong is a refusal."""
        call = None
        try:
            call = self._freeze(tool, args, workspace, sandboxed)
            decision = gate(call)
            if not isinstance(decision, Decision):
                raise TypeError("the gate made no decision")
        except ToolRefused as error:
            decision = Decision(Verdict.REFUSE, _sendable(f"{error} {error.advice}"))
        except Exception as error:
            log.exception("The check of a call to %r failed", tool)
            decision = Decision(Verdict.REFUSE, f"The call could not be checked ({type(error).__name__}).")
        admission = Admission(call, decision)
        if decision.verdict is Verdict.RUN:
            self._unspent.add(admission)
        return admission

    async def execute(self, admission: Admission, ledger: Ledger, context: C) -> Outcome:
        """Record and execute a call that this runtime admitted. An admission is good once.

        Failures are outcomes. Cancelling stops the wait, and the tool's own docs say what that leaves behind.
        """
        call = admission.call
        if call is None or admission not in self._unspent:
            return _ended(RunStatus.REJECTED, admission.decision.reason or "The call was not admitted.")
        self._unspent.remove(admission)
        try:
            earlier = await ledger.begin(call)
        except Exception as error:
            log.warning("A call to %s could not be recorded: %s", call.tool, error)
            return _ended(RunStatus.REJECTED, f"It could not be recorded, so it was not run: {error}")
        return earlier or await self._run(call, context)

    def _freeze(self, name: str, args: JsonObject, workspace: str | None, sandboxed: bool) -> FrozenCall:
        if (tool := self.tools.get(name)) is None:
            raise ToolRefused(f"There is no tool named {name[:80]!r}. There are: {', '.join(self.tools)}.")
        try:
            json.dumps(args, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ToolRefused(f"Invalid arguments for {name}: they hold half of a surrogate pair.") from None
        if not issubclass(tool.arguments, ExactArguments):
            # Models often send null for an argument that they mean to leave out.
            args = {key: value for key, value in args.items() if value is not None}
        try:
            parsed = tool.arguments.model_validate(args)
        except ValidationError as error:
            raise ToolRefused(f"Invalid arguments for {name}: {explain(error)}.") from None
        access = Access.HOST if tool.runs_programs and not sandboxed else tool.access(parsed)
        fields = parsed.model_dump(mode="json", exclude_defaults=True)
        args_json = json.dumps(fields, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
        return FrozenCall(name, args_json, workspace, access, tool.runs_programs)

    async def _run(self, call: FrozenCall, context: C) -> Outcome:
        tool = self.tools[call.tool]
        try:
            return await tool.run(tool.arguments.model_validate_json(call.args_json), context)
        except ToolRefused as error:
            return _ended(RunStatus.REJECTED, f"{error} {error.advice}")
        except ToolFailed as error:
            return _ended(RunStatus.FAILED, f"{error} {error.advice}")
        except Exception as error:
            log.exception("The tool %s broke", call.tool)
            return _ended(RunStatus.FAILED, f"The tool broke: {type(error).__name__}: {error}")


def _ended(status: RunStatus, remark: str) -> Outcome:
    return Outcome(status=status, remark=_sendable(remark))


def _sendable(text: str) -> str:
    """An error's text may be of any length, and may quote a file name that is not Unicode."""
    return text[: limits.REMARK_CHARS].encode(errors="backslashreplace").decode().strip()
