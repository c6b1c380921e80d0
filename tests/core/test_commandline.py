import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.core import TyperGroup

from halfpi_core.commandline._completion import answer
from halfpi_core.commandline._shells import Line, Shell
from halfpi_face._cli.app import MODULES, application
from halfpi_face._cli.guide import GUIDE as FACE
from halfpi_hand.cli.app import app as hand
from halfpi_hand.cli.guide import GUIDE as HAND
from halfpi_mind.__main__ import GUIDE as MIND
from halfpi_mind.__main__ import app as mind

PROGRAMS = {guide.name: (guide, guide.build(app)) for guide, app in ((FACE, application()), (MIND, mind), (HAND, hand))}
every_program = pytest.mark.parametrize(("guide", "root"), PROGRAMS.values(), ids=PROGRAMS)
AWKWARD = "a灯 $`'\"\\!;&|<>(){}[]*?~#=:"


def commands(command, path=""):
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}".strip())


@every_program
def test_every_command_and_parameter_has_help(guide, root):
    for path, command in commands(root):
        assert command.help, path
        assert [p.name for p in command.params if not (p.help or p.hidden)] == [], path


def test_each_command_of_halfpi_is_found_without_loading_the_others():
    always = {"up", "completion"}
    assert PROGRAMS["halfpi"][1].commands.keys() == always.union(*MODULES.values())
    for names in MODULES.values():
        assert FACE.build(application(names[0])).commands.keys() == always.union(names)


@every_program
def test_every_example_parses(guide, root):
    assert guide.examples.keys() <= dict(commands(root)).keys()
    for example in (line for lines in guide.examples.values() for line in lines if not line.endswith(" -h")):
        words = shlex.split(example.partition(" > ")[0].partition(" < ")[0], comments=True)
        if words[0] != guide.name and "--" in words:  # another program is told how to start ours
            words = words[words.index("--") :]
        command, words = root, words[words.index(guide.name) + 1 :]
        while words and isinstance(command, TyperGroup) and words[0] in command.commands:
            command = command.commands[words.pop(0)]
        assert not command.make_context("example", words)._protected_args, example


@every_program
def test_every_lookup_is_for_a_parameter_that_exists(guide, root):
    known = {key for path, c in commands(root) for p in c.params for key in (p.name, f"{path} {p.name}")}
    assert guide.lookups.keys() <= known


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("halfpi conversations re", ["words", "rename"]),
        ("halfpi ask --mo", ["words", "--mode", "--model"]),
        ("halfpi ask --detach --mode s", ["words", "strict"]),
        ("halfpi ask --mode=y", ["words", "--mode=yolo"]),
        ("halfpi ask --hand ", ["words", "study"]),
        ("halfpi runs start --access read ", ["words", "study"]),
        ("halfpi runs start study -- make --", ["words"]),
        ("halfpi nonsense ", ["words"]),
        ("halfpi ask --image ", ["files"]),
        ("halfpi up ", ["files"]),
    ],
)
def test_what_can_come_next_is_offered(capsys, line, expected):
    names = {"study": "\x1b[2J\n", "--yes": "", "two\nlines": "", "a\ttab": "", "\x1b[2J": ""}
    answer(PROGRAMS["halfpi"][1], {"hand": lambda: names}, Shell.FISH, line, "")
    printed = capsys.readouterr().out
    assert [row.partition("\t")[0] for row in printed.splitlines()] == expected
    assert "\x1b" not in printed


@settings(derandomize=True, database=None, deadline=None, max_examples=10)
@given(st.lists(st.tuples(st.text(AWKWARD, min_size=1, max_size=12), st.integers(0, 24)), min_size=30, max_size=30))
def test_bash_reads_a_completed_name_as_itself_wherever_the_last_tab_stopped(cases):
    words = []
    for name, cut in cases:
        typed = Line.parse("").typing(name)[:cut]
        words.append(typed + Line.parse(typed).typing(name))
    said = subprocess.run(["bash", "-c", f"printf '%s\\n' {' '.join(words)}"], capture_output=True, check=True)
    assert said.stdout.decode().splitlines() == [name for name, _ in cases]


def test_inside_quotes_only_names_that_cannot_end_them_are_offered():
    assert Line.parse('halfpi -c "my ').typing("my notes") == "notes"
    assert Line.parse('halfpi -c "my ').typing("my $(id)") is None
    assert Line.parse("halfpi -c 'my ").typing("my ';id") is None
