import shutil
import signal

import pexpect
import pytest

from tests.support.model_server import call
from tests.support.pack_folders import install
from tests.support.world import PATIENCE_S, Face, until

HOSTILE = "odd $(touch pwned) `touch pwned`;'\"!x *:灯"
SHELLS = {
    "bash": (["--norc", "--noprofile"], 'eval "$(halfpi completion bash)"'),
    "zsh": (["-f"], 'autoload -U compinit; compinit -u -D; eval "$(halfpi completion zsh)"'),
    "fish": (["--no-config"], "halfpi completion fish | source"),
}


@pytest.mark.slow
@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_real_shell_types_a_hostile_name_as_one_harmless_word(shared, tmp_path, shell):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    shared.call("change_conversation", HOSTILE)
    (tmp_path / "picture.png").touch()
    options, setup = SHELLS[shell]
    environment, typed = shared.face.environment({"TERM": "dumb"}), tmp_path / "typed"
    with pexpect.spawn(program, options, env=environment, cwd=tmp_path, timeout=PATIENCE_S) as terminal:
        terminal.sendline(f"{setup}; echo rea''dy")
        terminal.expect("ready")
        # Afterwards Ctrl-A goes back, to print the words that the shell makes of the line.
        terminal.send("halfpi ask -c od\t--hand=st\t--image pic\t\x01printf '%s\\n' >typed \r")
        until(lambda: terminal.expect([pexpect.TIMEOUT, ".+"], timeout=0.05) >= 0 and _read(typed), "the line")
    assert _read(typed).splitlines() == ["halfpi", "ask", "-c", HOSTILE, "--hand=study", "--image", "picture.png"]
    assert not (tmp_path / "pwned").exists()


def _read(path):
    return path.read_text() if path.exists() else ""


def offered(device, program, line):
    done = device.run(program, "__complete", "fish", line, "")
    assert done.stderr == ""
    return [row.partition("\t")[0] for row in done.stdout.splitlines()[1:]]


def test_pending_approvals_and_the_names_of_the_other_programs_are_offered(shared):
    approval = shared.approval(shared.begin(call("write_file", path="a", content="1"), mode="normal"))
    assert offered(shared.face, "face", "halfpi approve ") == [approval.id]
    assert offered(shared.mind, "mind", "halfpi-mind revoke l") == ["laptop"]
    assert offered(shared.hand, "hand", "halfpi-hand workspace remove ") == ["work"]


def test_packs_and_their_devices_are_offered(shared):
    install(shared, "digest")
    assert offered(shared.face, "face", "halfpi pack pause d") == ["digest"]
    assert offered(shared.face, "face", "halfpi pack configure digest --device ") == ["study"]


def test_nothing_is_said_when_unpaired_or_when_mind_does_not_answer(shared):
    assert offered(Face(shared, "unpaired"), "face", "halfpi ask --hand ") == []
    shared.mind.process.send_signal(signal.SIGSTOP)
    try:
        assert offered(shared.face, "face", "halfpi ask --hand ") == []
    finally:
        shared.mind.process.send_signal(signal.SIGCONT)
