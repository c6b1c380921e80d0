import os
import shutil
from pathlib import Path

import pytest

from halfpi_core import ToolFailed
from halfpi_hand.sandbox import git, obstacles, planning, system
from halfpi_hand.sandbox.backends import Backend, choose

only_bubblewrap = pytest.mark.parametrize("kind", ["bubblewrap"], indirect=True)
only_landlock = pytest.mark.parametrize("kind", ["landlock"], indirect=True)
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
COMMIT = "git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m first"


def changes(path):
    attribute = f'python -c \'import os; os.setxattr("{path}", "user.a", b"1")\''
    cut = f"python -c 'import os; os.truncate(\"{path}\", 0)'"
    return [f"{verb} {path}" for verb in ("chmod 777", "touch -c", "rm", "echo >", "ln -t $TMPDIR")] + [attribute, cut]


@pytest.mark.parametrize("kind", ["bubblewrap", "landlock", "landlock:1"], indirect=True)
async def test_a_command_changes_nothing_above_its_level(box):
    inside, outside = box.put("work/file"), box.put("user/.local/bin/tool")
    (box.work / "link").symlink_to(outside)
    before = [path.stat().st_ctime_ns for path in (inside, outside)]
    await box.refuses(*changes(inside), access="read")
    await box.refuses(*changes(outside), "chmod 777 link", f"exec 3< {outside}; chmod 777 /dev/fd/3")
    assert [path.stat().st_ctime_ns for path in (inside, outside)] == before


@only_bubblewrap
async def test_secrets_inside_the_workspace_stay_hidden_and_in_place(box, monkeypatch):
    box.work = box.home
    monkeypatch.setenv("HALFPI_HOME", str(box.home / "a/b/halfpi"))
    secrets = [box.put(f"user/{name}") for name in ("a/b/halfpi/hand/key", ".config/gh/hosts.yml", ".netrc")]
    await box.refuses(*(f"{verb} {path}" for path in secrets for verb in ("cat", "echo >", "rm")))
    await box.refuses("mv a z", "mv a/b a/z", "mv .config z", "mkdir -p .ssh; chmod 700 .ssh; touch .ssh/config")
    await box.ok("touch a/b/fine .config/fine")
    assert [path.read_text() for path in secrets] == ["canary"] * 3


@only_bubblewrap
async def test_a_secret_stays_hidden_when_its_parent_was_closed_beforehand(box):
    box.work, secret = box.home, box.put("user/.config/gh/hosts.yml")
    await box.ok("chmod 0 .config")
    await box.refuses(f"chmod 700 .config; cat {secret}")


@only_bubblewrap
@pytest.mark.parametrize("damage", ["rm .git/HEAD", "chmod 0 .git"])
async def test_gits_config_stays_read_only_when_its_folder_was_damaged_beforehand(box, damage):
    box.put("work/.git/HEAD"), box.put("work/.git/config")
    await box.ok(damage)
    await box.refuses("chmod 700 .git; echo >> .git/config")


@only_landlock
async def test_landlock_says_what_it_cannot_exclude(box, monkeypatch):
    box.keys = {"deny_paths": [".env"]}
    with pytest.raises(ToolFailed, match="cannot hide `deny_paths`"):
        await box.run("touch ran")
    box.keys, box.work = {}, box.home
    with pytest.raises(ToolFailed, match=r"cannot hide .*\.ssh"):
        await box.run("touch ran")
    box.work = box.root / "work"
    monkeypatch.setattr(obstacles, "installation", lambda: [box.work / ".venv"])
    with pytest.raises(ToolFailed, match="running Half-Pi"):
        await box.run("touch ran")
    assert not list(box.root.rglob("ran"))


@only_bubblewrap
async def test_a_secret_behind_a_link_that_commands_could_replace_is_an_obstacle(box):
    box.work = box.home
    (box.home / ".ssh").symlink_to(box.put("user/dotfiles/ssh/key").parent)
    with pytest.raises(ToolFailed, match="could replace the link"):
        await box.run("true")


@only_bubblewrap
async def test_the_installation_is_read_only_inside_a_workspace(box, monkeypatch):
    code = box.put("work/src/halfpi/code.py", "")
    monkeypatch.setattr(planning, "installation", lambda: [code.parent])
    await box.refuses(f"echo >> {code}", "mv src away", "touch src/halfpi/new.py")


@only_bubblewrap
async def test_deny_paths_binds_commands(box):
    box.keys = {"deny_paths": [".env", "*.pem", "!public.pem", "private/"]}
    for name in (".env", "deep/er/KEY.PEM", "private/file"):
        box.put(f"work/{name}")
    box.put("work/public.pem", "open")
    await box.refuses("cat .env", "cat deep/er/*", "cat private/file", "mv .env x", "ln .env y", "mv deep z")
    assert await box.ok("cat public.pem") == "open"


async def test_what_is_denied_or_secret_is_hidden_in_a_readable_folder(box):
    box.keys = {"readable_paths": [box.root], "deny_paths": ["~/notes/*.key"]}
    hidden = [box.put(name) for name in ("user/notes/a.key", "user/.aws/credentials", "halfpi/hand/key", "other/file")]
    box.keys["readable_paths"].append(box.home)
    await box.refuses(*(f"cat {path}" for path in hidden))
    assert await box.ok(f"cat {box.put('user/notes/list', 'milk')}") == "milk"


@needs_git
@only_bubblewrap
async def test_gits_controls_cannot_be_planted(box):
    await box.ok(
        f"git init -q ../lib && (cd ../lib && {COMMIT}) && git init -q . && {COMMIT} && git init -q nested\n"
        "git -c protocol.file.allow=always submodule -q add ../lib && git worktree add -q tree\n"
        "rm -r .git/hooks && mkdir .husky && git config core.hooksPath .husky",
        "host",
    )
    folders = (".git", ".git/modules/lib", "nested/.git")
    files = [f"{folder}/{name}" for folder in folders for name in ("config", "hooks/pre-commit")]
    files += ["lib/.git", "tree/.git", ".git/worktrees/tree/commondir", ".husky/pre-commit"]
    await box.refuses(*(f"echo >> {name}" for name in files), "mv .git x", "mv .git/modules x", "git config a.b c")
    assert "removed" in (await box.run("echo ../x > .git/commondir")).remark
    assert not (box.work / ".git/commondir").exists()


@needs_git
async def test_files_that_a_command_writes_do_not_widen_the_next_sandbox(box, monkeypatch):
    await box.ok("git init -q ~/private", "host")
    secrets = [box.put("user/private/.git/file"), box.put("user/private/bin/file"), box.put("user/papers/file")]
    monkeypatch.setenv("PATH", f"{box.work}/bin:{os.environ['PATH']}")
    await box.ok("echo gitdir: ~/private/.git > .git; ln -s ~/papers bin")
    await box.ok("mkdir v; echo home = ~/private/bin > v/pyvenv.cfg")
    await box.refuses(*(f"cat {path}" for path in secrets))


async def test_inspect_shows_the_system_at_read_without_homes_or_secrets(box):
    looks = "ls /var/log /var/lib && df / && du -s /usr/share/misc"
    await box.refuses(looks, access="read")
    box.keys = {"inspect": True}
    assert str(os.getpid()) in (await box.ok(f"{looks} && ls /proc", "read")).split()
    files = [box.put(name) for name in ("user/diary", "halfpi/hand/key", "other/file")]
    await box.refuses(*(f"cat {path}" for path in files), f": < /proc/{os.getpid()}/environ", access="read")
    await box.refuses(looks)


async def test_files_of_the_system_that_only_this_user_may_read_are_hidden(box, monkeypatch):
    public, private = box.put("etc/app/public", "open"), box.put("etc/app/key", mode=0o600)
    monkeypatch.setattr(system, "VISIBLE", (*system.VISIBLE, str(box.root / "etc")))
    monkeypatch.setattr(system, "_SETTINGS", (str(box.root / "etc"),))
    monkeypatch.setattr(system, "_survey", system._survey.__wrapped__)
    await box.refuses(f"cat {private}")
    assert await box.ok(f"ls {public.parent} > /dev/null && cat {public}") == "open"


@only_bubblewrap
@pytest.mark.skipif(os.geteuid() != 0, reason="only root owns the devices")
async def test_root_gets_the_devices_and_the_kernels_settings_read_only(box):
    flags = "import os; print([os.statvfs(path).f_flag & os.ST_RDONLY for path in ('/dev/null', '/proc/sys')])"
    assert await box.ok(f'echo > /dev/null && python -c "{flags}"') == "[1, 1]\n"


@only_bubblewrap
async def test_a_bubblewrap_that_cannot_bind_descriptors_works_too(box, monkeypatch):
    found = choose("bubblewrap")
    monkeypatch.setattr(planning, "choose", lambda _: Backend(found.kind, found.program))
    await box.ok("touch ran")
    await box.refuses(f"cat {box.put('user/diary')}")


async def test_a_command_inherits_no_descriptor(box):
    assert await box.ok("ls /proc/self/fd", "network") == "0\n1\n2\n3\n"


@pytest.mark.parametrize("program", ["/bin/false", "/nonexistent/bwrap"])
@only_bubblewrap
async def test_a_sandbox_that_fails_to_start_runs_nothing(box, monkeypatch, program):
    found = choose("bubblewrap")
    monkeypatch.setattr(planning, "choose", lambda _: Backend(found.kind, program))
    outcome = await box.run("touch ran")
    assert "the sandbox did not start" in outcome.remark and outcome.exit_code is None
    assert not Path(box.work, "ran").exists()


@needs_git
def test_gits_settings_follow_every_edit_of_the_users_files(tmp_path):
    def name_after(file, text):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(text)
        first, again = (git.user_settings(str(tmp_path), {"HOME": str(tmp_path)}) for _ in range(2))
        assert first == again
        return dict(first).get("user.name")

    assert name_after("more", "[user]\nname = Cy\n") is None
    assert name_after(".config/git/config", "[user]\nname = Al\n") == "Al"
    assert name_after(".gitconfig", "[user]\nname = Bo\n") == "Bo"
    assert name_after(".gitconfig", "[Include]\npath = more\n") == "Cy"
    assert name_after("more", "[user]\nname = Di\n") == "Di"
