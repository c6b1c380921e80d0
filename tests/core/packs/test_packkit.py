import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from halfpi_core.packkit import Call

MANUAL = (Path(__file__).parents[3] / "docs/pack-tools.md").read_text()


@pytest.fixture
def example(tmp_path):
    (tmp_path / "tool.py").write_text(re.search(r"```python\n(# tools/__main__.py.*?)```", MANUAL, re.S)[1])

    def call(*words, variables=("STATE", "SCRATCH", "OUTPUT", "RESULT"), **args):
        env = {f"HALFPI_{name}": str(tmp_path / name) for name in variables}
        given = json.dumps({"args": args, "trigger": None})
        command = [sys.executable, "tool.py", *words]
        ran = subprocess.run(command, cwd=tmp_path, env=env, input=given, text=True, capture_output=True)
        return ran.stderr if ran.returncode else json.loads((tmp_path / "RESULT").read_bytes())

    return call


def test_the_manuals_example_gives_its_result(example, tmp_path):
    (tmp_path / "two").write_text("a\nb\n")
    assert example("count", file="two") == {"text": "2 lines", "done": True, "failed": False, "images": []}


def test_a_failure_is_a_result_with_its_advice(example):
    result = example(file="笔记")
    assert result["text"] == "There is no file 笔记. Name one in the workspace."
    assert (result["failed"], result["done"]) == (True, False)


@pytest.mark.slow
def test_a_tool_that_is_started_wrongly_says_how(example):
    assert example("other") == "The first argument must be one of: count.\n"
    assert "HALFPI_STATE is not set" in example(variables=())


@pytest.mark.parametrize(("given", "taken"), [(None, 7), ("", 7), ([], 7), (0, 0), (False, False), ("x", "x")])
def test_an_input_comes_before_the_setting_unless_it_is_empty(tmp_path, given, taken):
    call = Call(state=tmp_path, scratch=tmp_path, output=tmp_path, inputs={"n": given}, settings={"n": 7})
    assert call.option("n") == taken
