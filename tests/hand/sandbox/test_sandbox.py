import asyncio
import shutil
import socket

import psutil
import pytest

from gateway_core.wire import RunStatus
from halfpi_hand.keeper.client import end_leftovers
from halfpi_hand.keeper.spool import Spool
from halfpi_hand.policy.catastrophes import DEFAULTS, catastrophe
from tests.gateway.stage import until
from tests.support.fake_mind import sh
from tests.support.keepers import until_let_go


def working_in(folder):
    return [process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(folder)]


@pytest.fixture
async def confined(paired, kind):
    paired.allow(sandbox=kind, max_access="network", host_commands=["cat ~/diary"], deny_commands=["touch *.no"])
    advert = await paired.start()
    assert (advert.sandbox, advert.workspaces[0].sandboxed) == (kind, True)
    return paired


async def test_exit_codes_are_exact_and_children_left_behind_are_counted(box):
    for command, code in (("exit 0", 0), ("exit 1", 1), ("exit 255", 255), ("kill -9 $$", 137), ("nothing", 127)):
        outcome = await box.run(command)
        assert outcome.exit_code == code and "left" not in outcome.remark
    assert "left 2 processes" in (await box.run("sleep 60 & setsid sleep 60 &")).remark
    assert not working_in(box.work)


async def test_a_timeout_leaves_no_process_however_early(box):
    for timeout_s in (0.0001, 0.002, 0.005, 0.01, 0.02):
        assert (await box.run("exec sleep 60", timeout_s=timeout_s)).status is RunStatus.TIMED_OUT
        assert not working_in(box.work)


async def test_a_cancel_sends_term_first_and_the_command_can_clean_up(mind, confined):
    await mind.dispatch("r", sh("trap 'touch a; chmod +x a; echo bye; exit' TERM; setsid sleep 60 & echo > up; wait"))
    await confined.line("up")
    await mind.halt("r")
    outcome = await mind.outcome("r")
    assert (outcome.status, outcome.output) == (RunStatus.CANCELLED, "bye\n")
    assert [process.pid for process in working_in(confined.work)] == [confined.process.pid]


@pytest.mark.parametrize("access", ["read", "write", "network"])
async def test_a_sandbox_leaves_no_mark_on_the_next_command(box, access):
    look = "grep -E '^(Cap|NoNewPrivs|Seccomp)' /proc/self/status; readlink /proc/self/ns/*; ls /proc/self/fd"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{box.root}")
        listener.listen()
        connect = f"import socket; socket.socket(socket.AF_UNIX).connect('\\0{box.root}')"
        seen = []
        for command, level in ((look, "host"), ("true", access), (f'{look}; python -c "{connect}"', "host")):
            seen.append(await box.ok(command, level))
            for folder in (box.root / "halfpi/hand/runs").iterdir():
                await until_let_go(Spool(folder))
    assert seen[2] == seen[0]


async def test_a_command_gets_none_of_its_keepers_capabilities(box):
    for _ in range(2):  # the second time, the keeper has taken them up again
        sets = await box.ok("touch own; awk '/^Cap(Inh|Prm|Eff|Amb)/ {print $2}' /proc/self/status")
        assert sets.split() == ["0" * 16] * 4
        await box.refuses("chown 54321 own", "chgrp 54321 own")


async def test_a_dead_keeper_leaves_no_process_and_no_temp_folder(box):
    running = asyncio.create_task(box.run("touch up; sleep 60"))
    await until((box.work / "up").exists)
    (server,) = (child for child in psutil.Process().children() if "keeper.server" in " ".join(child.cmdline()))
    (spool,) = (box.root / "halfpi/hand/runs").iterdir()
    temp = (spool / "temp").resolve()
    server.children()[0].kill()
    await running
    end_leftovers(Spool(spool))
    assert not working_in(box.work) and not temp.exists()


async def test_a_failure_names_the_level_to_ask_for(mind, confined):
    diary = confined.root / "user/diary"
    diary.write_text("canary")
    with socket.create_server(("127.0.0.1", 0)) as own:
        dial = f"echo > /dev/tcp/127.0.0.1/{own.getsockname()[1]}"
        assert 'access="network"' in (await mind.run(sh(dial))).remark
    assert 'access="write"' in (await mind.run(sh("echo > a", access="read"))).remark
    assert "at most `network`. See `max_access` on line 1" in (await mind.run(sh(f"cat {diary}"))).remark
    assert (await mind.run(sh(f"cat missing {confined.work}/missing"))).remark == ""


async def test_the_model_is_told_when_df_shows_the_sandboxs_root_for_the_disk(mind, paired):
    paired.allow(sandbox="bubblewrap", inspect=True)
    if not (await paired.start()).workspaces[0].sandboxed:
        pytest.skip("bubblewrap does not work here")
    assert "`df /etc`" in (await mind.run(sh("df -h /", access="read"))).remark
    real = await mind.run(sh("df -B1 --output=size /etc", access="read"))
    assert (int(real.output.split()[-1]), real.remark) == (shutil.disk_usage("/etc").total, "")


async def test_a_host_command_needs_an_approval_and_its_exact_text(mind, confined):
    (confined.root / "user/diary").write_text("canary")
    refused = await mind.run(sh("cat ~/diary"))
    assert refused.status is RunStatus.REJECTED and "`host_commands` on line" in refused.remark
    approved = {"approved_by": "laptop"}
    assert (await mind.run(sh("cat ~/diary").model_copy(update=approved))).output == "canary"
    assert (await mind.run(sh("cat ~/diary; true", access="host").model_copy(update=approved))).status == "rejected"
    assert "canary" not in (await mind.run(sh("cat ~/diary; true").model_copy(update=approved))).output


async def test_a_denied_command_is_refused_even_at_host(mind, paired):
    paired.allow(deny_commands=["touch *.no"])
    await paired.start()
    assert "`deny_commands` on line" in (await mind.run(sh("cd . && touch a.no", access="host"))).remark
    assert paired.text("a.no") is None


async def test_a_workspace_that_became_a_link_inside_another_is_refused(mind, paired):
    (paired.work / "inner").symlink_to(paired.root / "user")
    folders = f'{{name = "inner", path = "{paired.work}/inner"}}, {{name = "work", path = "{paired.work}"}}'
    paired.policy.write_text(f'max_access = "host"\nworkspaces = [{folders}]')
    await paired.start()
    assert "which a command could have made" in (await mind.run(sh("true"))).remark


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        *((text, True) for text in ("rm -rf /", "sudo -n /bin/rm -fr /*", 'cd x && rm -r "$HOME"/', "rm -rf ~/*")),
        *((text, True) for text in ("bash -c 'rm -rf //'", "mkfs.ext4 /dev/sda1", "dd of=/dev/sda", ":(){ :|:&};:")),
        *((text, False) for text in ("rm -rf build", "rm -rf /tmp/x ~/x ./*", "echo 'rm -rf /'", "rm a; ls /")),
        *((text, False) for text in ("cat <<EOF\nrm -rf /\nEOF", "rm a # not /", "dd of=/dev/null", "mkfs.ext4 img")),
        *((text, False) for text in ("git commit -m 'a\nrm -rf /'", 'rm "', "rm ''")),
    ],
)
def test_the_seat_belt_knows_catastrophes_from_ordinary_commands(text, refused):
    assert bool(catastrophe(text, DEFAULTS)) == refused
