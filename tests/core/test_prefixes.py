import shlex
import shutil
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from halfpi_core import HalfPiError, check_prefix, has_prefix, simple_words

BASH = shutil.which("bash")
needs_bash = pytest.mark.skipif(BASH is None, reason="bash is the judge")
PLAIN = ["a", "status", " ", " ", "-x", "=", "%", "@", ":", ",", ".", "/", "+", "é", "灯", "''", '""']
SPECIAL = [
    *";&|<>()$`\\\"'*?[]{}~#!^\n\r\t\x0b\x01\x7f\x85\xa0\u2028",
    *("$(other)", "`other`", "$HOME", "${x:=1}", "$'\\n'", "<(other)", "; other", "\nother", "&& other", "{a,b}"),
    *("\\\n", "\\'", '\\"', "a[$(other)]", ">out", "'; other; '", '"; other; "'),
]
pieces = st.sampled_from(PLAIN) | st.sampled_from(SPECIAL)
quoted = st.builds(
    lambda quote, parts: quote + "".join(parts) + quote, st.sampled_from("'\""), st.lists(pieces, max_size=3)
)
tails = st.lists(st.one_of(st.sampled_from(PLAIN), quoted, pieces), max_size=5).map("".join)
heads = st.sampled_from(
    ["tool status", "tool status ", " tool  'status' ", "t'oo'l \"status\" ", "a=1 tool status ", "tool "]
)


@pytest.fixture(scope="module")
def bash(tmp_path_factory):
    """Runs a line with no program on the PATH, and gives every command that bash looked for, and any new file."""
    root = tmp_path_factory.mktemp("bash")
    (work := root / "work").mkdir()
    (work / "a").touch()  # for a glob to find
    (root / "rc").write_text(f"command_not_found_handle() {{ printf '%s\\0' \"$@\" END >> {root}/ran; }}\n")

    def run(line):
        (root / "ran").write_bytes(b"")
        env = {"PATH": str(root / "none"), "BASH_ENV": str(root / "rc"), "HOME": str(root), "LANG": "C.UTF-8"}
        subprocess.run(
            [BASH, "-c", line], env=env, cwd=work, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        ran = (root / "ran").read_bytes().decode().split("\0END\0")[:-1]
        return [command.split("\0") for command in ran], {path.name for path in work.iterdir()} - {"a"}

    return run


@pytest.mark.slow
@needs_bash
def test_a_covered_line_runs_that_program_with_those_words_and_nothing_else(bash):
    covered = []

    @settings(derandomize=True, database=None, deadline=None, max_examples=1200)
    @given(heads, tails)
    @example("tool status ", "'$(other)'")
    def check(head, tail):
        if has_prefix(line := head + tail, ["tool", "status"]):
            words = simple_words(line)
            assert words[:2] == ["tool", "status"]
            assert bash(line) == ([words], set())
            covered.append(line)

    check()
    assert len(covered) > 100


@needs_bash
def test_no_builtin_or_keyword_that_may_be_a_prefix_runs_its_arguments(bash):
    names = subprocess.check_output([BASH, "-c", "compgen -b; compgen -k"], text=True).split()
    shapes = [
        "other",
        "'a[$(other)]'",
        "-v 'a[$(other)]' x",
        "-x other",
        "-C other x",
        "-W '$(other)'",
        "'a[$(other)]=1'",
    ]
    assert bash("test -v 'a[$(other)]'")[0] == [["other"]]
    lines = [f"{name} {shape}" for name in names for shape in shapes if has_prefix(f"{name} {shape}", [name])]
    assert "echo other" in lines
    assert [line for line in lines if not line.startswith("suspend") and bash(line)[0]] == []


@pytest.mark.parametrize(
    "prefix",
    [
        *("bash", "/bin/sh -c", "BASH", "bash-5.2", "ksh93", "cmd.exe", "env ls", "sudo ls", "xargs"),
        *("gtimeout 5", "find .", "/lib64/ld-linux-x86-64.so.2", "printf", "python3.13t", "python -c"),
        *("python -m", "python -m timeit", "node -e", "git", "git -c", "git config", "npx", "npx bash", "uv run"),
        *("uv run python", "uv run sh", "yarn node", "cargo +nightly", "docker run debian", "docker compose"),
        *("docker compose exec web", "kubectl exec pod", "A=1 ls", "%1"),
    ],
)
def test_what_could_go_on_to_be_any_command_is_no_prefix(prefix):
    with pytest.raises(HalfPiError):
        check_prefix(shlex.split(prefix))
    assert not has_prefix(f"{prefix} x", shlex.split(prefix))


@pytest.mark.parametrize(
    "prefix",
    [
        *("ls", "git status", "npm test", "npm run test", "uv run pytest", "python -m pytest", "cargo build"),
        *("./build.sh", "docker compose ps"),
    ],
)
def test_everyday_commands_are_prefixes_by_whole_words(prefix):
    words = shlex.split(prefix)
    assert has_prefix(prefix, words) and has_prefix(f"{prefix} -v 'two words'", words)
    assert not has_prefix(f"{prefix}x", words)
