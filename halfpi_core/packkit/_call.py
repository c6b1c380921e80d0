"""One call of a pack's tool: from its stdin and its variables, to its result file."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from halfpi_core._errors import HalfPiError


class Failure(HalfPiError):
    """The call fails with this text, and no traceback. With `done`, so does the run."""

    def __init__(self, cause: str, advice: str = "", *, done: bool = False) -> None:
        super().__init__(cause, advice)
        self.done = done


@dataclass(frozen=True, kw_only=True)
class Call:
    state: Path
    scratch: Path
    output: Path
    args: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    trigger: Mapping[str, Any] = field(default_factory=dict)
    steps: Mapping[str, Any] = field(default_factory=dict)
    run: Mapping[str, Any] = field(default_factory=dict)

    def option(self, name: str) -> Any:
        """The run's input of that name if it has one, else the setting, else None."""
        given = self.inputs.get(name)
        return self.settings.get(name) if given is None or given in ("", []) else given


@dataclass(frozen=True)
class Result:
    text: str
    data: Any = None
    done: bool = False
    failed: bool = False
    notify: bool | None = None
    images: Sequence[Path] = ()


def run_tool(**tools: Callable[[Call], Result]) -> None:
    """Be the program of these tools. Its first argument names the one to call, unless there is only one."""
    name = sys.argv[1] if len(sys.argv) > 1 else next(iter(tools)) if len(tools) == 1 else None
    if name not in tools:
        sys.exit(f"The first argument must be one of: {', '.join(tools)}.")
    try:
        folders = {part: Path(os.environ[f"HALFPI_{part.upper()}"]) for part in ("state", "scratch", "output")}
        target = Path(os.environ["HALFPI_RESULT"])
    except KeyError as missing:
        sys.exit(f"{missing.args[0]} is not set. This is a pack's tool: start it with `halfpi pack run`.")
    given = json.load(sys.stdin.buffer)
    names = ("args", "inputs", "settings", "trigger", "steps", "run")
    parts: dict[str, Any] = {part: given.get(part) or {} for part in names} | folders
    try:
        result = tools[name](Call(**parts))
    except HalfPiError as error:
        result = Result(f"{error} {error.advice}".strip(), failed=True, done=isinstance(error, Failure) and error.done)
    fields = {**vars(result), "images": [str(path) for path in result.images]}
    text = json.dumps({key: value for key, value in fields.items() if value is not None}, ensure_ascii=False)
    target.write_text(text, encoding="utf-8", errors="replace")
