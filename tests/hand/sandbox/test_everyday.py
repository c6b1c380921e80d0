import os
import shutil
import socket
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

RUSTUP = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
TOOLS = {name: shutil.which(name) for name in ("git", "npm", "cargo", "cc", "openssl")}
GIT_CONFIG = '[user]\nname = "Ada \\"L\\" B"\nemail = ada@example.org\n[http]\nextraHeader = canary\n'


def needs(*tools):
    missing = [tool for tool in tools if not TOOLS[tool]]
    return pytest.mark.skipif(bool(missing), reason=f"{missing} not installed")


async def repository(box, folder):
    box.put("user/.gitconfig", GIT_CONFIG)
    await box.ok(f"mkdir -p {folder}/sub && cd {folder} && git init -q && echo 1 | tee top sub/a", "host")
    await box.ok(f"cd {folder} && git add . && git commit -qm first", "host")


@needs("git")
@pytest.mark.parametrize("layout", ["top", "subfolder", "worktree"])
async def test_git_can_commit_under_the_users_name_without_their_credentials(box, layout):
    await repository(box, top := box.home / "project")
    secret = box.put(top / ".env") if layout != "top" else box.home / ".gitconfig"
    box.put("user/.config/git/ignore", ".env\n*.swp\n")
    await box.ok(f"git -C {top} worktree add -q {box.root}/linked", "host")
    box.work = {"top": top, "subfolder": top / "sub", "worktree": box.root / "linked"}[layout]
    assert await box.ok("git status --short", "read") == ""
    said = await box.ok("echo 2 > b; touch x.swp; git add -A && git diff --cached --stat && git commit -qam second")
    assert "1 file changed" in said and "warning" not in said
    assert await box.ok("git log -1 --format='%an %ae'; git status --short") == 'Ada "L" B ada@example.org\n'
    await box.refuses(f"cat {secret}", "git config http.extraHeader")


async def test_pytest_runs_in_a_venv_whose_python_is_under_the_home(box):
    base, version = box.home / "tools/python", f"python{sys.version_info[0]}.{sys.version_info[1]}"
    (base / "bin").mkdir(parents=True)
    (base / "lib" / version).mkdir(parents=True)
    shutil.copy(Path(sys.executable).resolve(), base / "bin/python3")
    for entry in Path(os.__file__).parent.iterdir():
        (base / "lib" / version / entry.name).symlink_to(entry)
    await box.ok(f"{base}/bin/python3 -m venv --without-pip .venv", "host")
    box.put(f"work/.venv/lib/{version}/site-packages/more.pth", str(Path(pytest.__file__).parents[1]))
    box.put(
        "work/test_it.py",
        "import asyncio, multiprocessing, shutil\n"
        "def test_it(tmp_path):\n"
        "    shutil.copy2(__file__, tmp_path)\n"
        "    asyncio.run(asyncio.sleep(0))\n"
        "    with multiprocessing.get_context('fork').Pool(2) as pool:\n"
        "        assert pool.map(abs, [-1]) == [1]\n",
    )
    for access in ("read", "write"):
        assert "1 passed" in await box.ok("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venv/bin/python -m pytest -q", access)


@pytest.mark.parametrize("kind", ["bubblewrap", "landlock", "landlock:3"], indirect=True)
async def test_multiprocessing_can_use_a_fork_server_and_a_manager(box):
    program = "import multiprocessing as m; print(m.get_context('forkserver').Manager().list([42])[0])"
    assert await box.ok(f'python -c "{program}"') == "42\n"


@needs("npm")
async def test_npm_installs_and_runs_a_package(box, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(TOOLS['npm']).parent}:{os.environ['PATH']}")
    box.put("user/.npmrc", "//example.org/:_authToken=canary")
    box.put("work/dep/package.json", '{"name": "dep", "version": "1.0.0", "bin": "cli.js"}')
    box.put("work/dep/cli.js", "#!/usr/bin/env node\nconsole.log('ran', process.memoryUsage().rss > 0)")
    box.put("work/package.json", '{"scripts": {"test": "dep"}}')
    assert "ran true" in await box.ok("npm install --offline --no-audit --install-links ./dep && npm test")


@needs("cargo", "cc")
async def test_cargo_builds_and_runs_a_crate(box, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(TOOLS['cargo']).parent}:{os.environ['PATH']}")
    (box.home / ".rustup").symlink_to(RUSTUP)
    box.put("user/.cargo/config.toml", "[alias]\ngo = 'run -q --offline'\n")
    credentials = box.put("user/.cargo/credentials.toml")
    box.work = box.put("user/crate/Cargo.toml", '[package]\nname = "it"\nversion = "0.1.0"\nedition = "2021"').parent
    box.put("user/crate/src/main.rs", 'fn main() { println!("{}", 40 + 2); }')
    assert await box.ok("cargo go") == "42\n"
    await box.refuses(f"cat {credentials}")


async def test_toolchains_under_the_home_run_and_cannot_be_changed(box, monkeypatch):
    folders = [".local/bin", ".pyenv/shims", ".nvm/versions/node/v22/bin", ".local/share/uv/tools/x/bin", "sdk/bin"]
    tools = [box.put(f"user/{folder}/tool", "#!/bin/sh\necho ran", 0o755) for folder in folders]
    monkeypatch.setenv("PATH", f"{box.home}/sdk/bin:{box.home}:{os.environ['PATH']}")
    assert await box.ok(" && ".join(map(str, tools)), "read") == "ran\n" * len(tools)
    await box.refuses(*(f"echo >> {tool}" for tool in tools), f"cat {box.put('user/diary')}")


@pytest.mark.parametrize("kind", ["bubblewrap", "landlock", "landlock:2"], indirect=True)
async def test_ordinary_shell_work_is_unhindered(box):
    await box.ok(
        "set -e; echo x > a; chmod +x a; touch -d 2001-01-01 a; ln -s a l; touch -h l; mkdir d; cp -a a l d; mv d e\n"
        "tar cf t e; tar xf t -C $TMPDIR; diff <(cat a) $TMPDIR/e/l; echo > /dev/stderr; nice true; id -un\n"
        "sleep 9 & kill $!; timeout 0.01 sleep 9 || [ $? = 124 ]; python -c 'import os; os.truncate(\"t\", 1)'"
    )
    copied = (box.work / "e/a").stat()
    assert copied.st_mode & 0o100 and copied.st_mtime < 1e9 and (box.work / "t").stat().st_size == 1


async def test_the_temp_folder_is_private_and_removed(box):
    temp = await box.ok("cd $TMPDIR; mkdir -p d/e; touch d/e/left; chmod 0 d/e d; echo -n $PWD", "read")
    assert not Path(temp, "d").exists()
    await box.refuses("ls $TMPDIR/d")


async def test_the_cache_lasts_is_the_workspaces_own_and_is_not_written_at_read(box):
    await box.ok("mkdir -p $CARGO_HOME && echo 1 | tee $XDG_CACHE_HOME/kept $CARGO_HOME/kept")
    await box.refuses("echo 2 > $CARGO_HOME/kept", "echo 2 > $XDG_CACHE_HOME/kept", access="read")
    assert await box.ok("cat $XDG_CACHE_HOME/kept $CARGO_HOME/kept") == "1\n1\n"
    assert list(box.home.iterdir()) == []
    box.work = box.put("second/file").parent
    await box.refuses("cat $XDG_CACHE_HOME/kept")


@needs("openssl")
async def test_names_resolve_and_tls_works_at_network(box):
    key, certificate = box.root / "key.pem", box.work / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with context.wrap_socket(socket.create_server(("127.0.0.1", 0)), server_side=True) as server:
        server.settimeout(60)
        (thread := threading.Thread(target=lambda: server.accept()[0].close())).start()
        box.put(
            "work/dial.py",
            "import socket, ssl\nc = ssl.create_default_context(cafile='certificate.pem')\n"
            f"line = socket.create_connection(('localhost', {server.getsockname()[1]}))\n"
            "c.wrap_socket(line, server_hostname='localhost').recv(1)",
        )
        await box.ok("python dial.py", "network")
        thread.join()
    settings = (
        "wc -c < /etc/resolv.conf; python -c 'import ssl; print(ssl.create_default_context().cert_store_stats())'"
    )
    assert await box.ok(settings, "network") == await box.ok(settings, "host")


async def test_the_owner_can_add_paths_and_variables(box):
    data, results = box.put("user/data/set", "rows"), box.put("user/results/old").parent
    box.keys = {"readable_paths": ["~/data"], "writable_paths": [results], "set_env": {"XDG_CONFIG_HOME": "/mine"}}
    assert await box.ok(f"cp {data} {results} && echo $XDG_CONFIG_HOME") == "/mine\n"
    assert (results / "set").read_text() == "rows"
    await box.refuses(f"touch {data}")
    await box.refuses(f"touch {results}/set", access="read")
