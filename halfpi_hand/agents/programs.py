"""How the driver is started, and what it and the agent's program must be able to read in the sandbox."""

import os
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from halfpi_core.supervision import restart_if_upgraded
from halfpi_hand.agents.installed import Agent
from halfpi_hand.sandbox.paths import real, resolve, small_text, within_any
from halfpi_hand.sandbox.toolchains import of_folder

# Our packages are loaded by path, since the sandbox may not let the folder that holds them be listed.
_BOOT = """\
import importlib.util as util, runpy, sys
sys.path.append(sys.argv.pop())
while sys.argv[1:]:
    spec = util.spec_from_file_location(sys.argv.pop(1), sys.argv.pop(1))
    sys.modules[spec.name] = module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
runpy.run_module("halfpi_hand.agents.driver", run_name="__main__")
"""
_PACKAGES = ("gateway_core", "halfpi_core", "halfpi_hand")
_INTERPRETERS = 3
"""A script's interpreter may be a script."""


def driver_argv() -> list[str]:
    """Isolated, so that nothing in the workspace or the environment is imported."""
    restart_if_upgraded()
    packages = [word for name in _PACKAGES for word in (name, _origin(name))]
    return [sys.executable, "-I", "-Xutf8", "-c", _BOOT, *packages, _libraries()]


def needed_paths(agent: Agent, program: str) -> Iterator[str]:
    yield from (sys.executable, _libraries(), *map(str, agent.settings.readable_paths))
    yield from (word for word in agent.settings.args if os.path.isfile(word))  # noqa: PTH113 (never raises)
    found: str | None = program
    for _ in range(_INTERPRETERS):
        if not found:
            return
        yield found
        target, links = resolve(found)
        if any(within_any(path, agent.changeable()) for path in (target, *links)):
            return
        yield from _installation(found)
        found = _interpreter(target, agent.environment()["PATH"])


def _installation(program: str) -> Iterator[str]:
    target = Path(real(program))
    if modules := [above for above in target.parents if above.name == "node_modules"]:
        yield str(modules[-1])
    elif (modules_beside := target.with_name("node_modules")).is_dir():
        yield str(modules_beside)
    for folder in (Path(program).parent, target.parent):
        if folder.name == "bin":
            yield from of_folder(str(folder), real(Path.home()))
    yield from map(str, target.parent.glob(f"{target.name.partition('-')[0].partition('.')[0]}-*"))


def _interpreter(script: str, path: str) -> str | None:
    line = small_text(script).partition("\n")[0]
    words = [word for word in line[2:].split() if not word.startswith("-")] if line.startswith("#!") else []
    if words[1:] and Path(words[0]).name == "env":
        return shutil.which(words[1], path=path)
    return words[0] if words else None


def _origin(package: str) -> str:
    spec = find_spec(package)
    return real(spec.origin) if spec and spec.origin else ""


def _libraries() -> str:
    return str(Path(_origin("pydantic")).parents[1])
