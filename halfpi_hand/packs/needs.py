"""Whether this device has the programs, modules and variables that packs need. Nothing is run or imported."""

import importlib
import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec

from gateway_core.wire import Outcome, RunStatus
from halfpi_core.tools import NeedsArguments


def probe(args: NeedsArguments, environment: Mapping[str, str]) -> Outcome:
    """`environment` is that of a command. It blocks."""
    importlib.invalidate_caches()
    found = {
        "programs": [_has_program(name, environment["PATH"]) for name in args.programs],
        "modules": [_has_module(name) for name in args.modules],
        "variables": [bool(environment.get(name)) for name in args.variables],
    }
    return Outcome(status=RunStatus.SUCCEEDED, output=json.dumps(found))


def _has_program(name: str, path: str) -> bool:
    return "\0" not in name and shutil.which(name, path=path) is not None


def _has_module(name: str) -> bool:
    top, *inner = parts = name.split(".")
    if not all(map(str.isidentifier, parts)):
        return False
    if name in sys.modules:
        return True
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return False
    for part in inner:  # `find_spec` would import the packages above it
        folders: Sequence[str] = list(spec.submodule_search_locations or ()) if spec else ()
        spec = PathFinder.find_spec(part, folders) if folders else None
    return spec is not None
