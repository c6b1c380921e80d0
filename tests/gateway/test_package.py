import ast
import re
import subprocess
import sys
from functools import partial
from importlib import import_module, metadata
from pathlib import Path

import pytest

from gateway_core import VERSION, wire


def test_the_version_is_the_distributions():
    assert metadata.version("halfpi") == VERSION


def test_importing_the_gateway_loads_no_network_library():
    code = "import sys; from gateway_core import *\n"
    code += "print([m for m in ('websockets', 'uvicorn', 'starlette') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize("name", ["gateway_core", "gateway_core.wire", "halfpi_core", "halfpi_face"])
def test_a_package_gives_exactly_the_names_that_its_stub_declares(name):
    package = import_module(name)
    declared = ast.literal_eval(ast.parse(Path(f"{package.__file__}i").read_text()).body[-1].value)
    assert sorted(declared) == package.__all__
    assert [each for each in declared if not hasattr(package, each)] == []


def test_a_message_is_understood_before_its_class_was_asked_for():
    code = "import sys; from gateway_core.wire import decode; print(type(decode(sys.argv[1].encode())).__name__)"
    assert subprocess.check_output([sys.executable, "-c", code, '{"type": "supply", "run": "r"}']) == b"Supply\n"


@pytest.mark.parametrize(
    ("modules", "unused"),
    [
        ("halfpi_face._cli.app, halfpi_face._cli.guide, halfpi_face._cli.executing", "_packs _documents _meetings"),
        ("halfpi_hand.__main__, halfpi_hand.cli.app, halfpi_hand.daemon", "_requests _face _records _packs _documents"),
    ],
)
def test_exec_and_a_hand_start_without_the_records_of_other_features(modules, unused):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert "gateway_core.wire._hand" in loaded.split()
    assert {f"gateway_core.wire.{name}" for name in unused.split()}.isdisjoint(loaded.split())


def test_the_protocol_page_names_every_message_command_and_field():
    page = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text()
    documented = set(re.findall(r"`(\w+)\??`", page))
    records = [
        r for r in map(partial(getattr, wire), wire.__all__) if isinstance(r, type) and issubclass(r, wire.Record)
    ]
    names = {name for record in records for name in record.model_fields}
    names |= {r.op for r in records if hasattr(r, "op")}
    names |= {r.model_fields["type"].default for r in records if wire.Message in r.__bases__}
    assert names - documented == set()
