"""Writing packs and repositories of them, and installing them."""

import json
import subprocess


def manifest_text(name, prompt, top="", tables=""):
    return f'[hand]\nname = "{name}"\nprompt = {json.dumps(prompt, ensure_ascii=False)}\n{top}\n{tables}\n'


def write_pack(parent, name, *, prompt="Say hello.", top="", tables="", requires=("file.read",), files=None):
    """A folder with a manifest. `top` goes under [hand], and `tables` at the end."""
    folder = parent / name
    folder.mkdir(parents=True, exist_ok=True)
    manifest = manifest_text(
        name, prompt, top, f"[hand.permissions]\nrequires = {json.dumps(list(requires))}\n{tables}"
    )
    for path, text in {"HAND.toml": manifest, **(files or {})}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def install(world, name, *steps, face=None, **options):
    """Write a pack (see `write_pack`) whose runs play the steps, and install it. Returns its detail."""
    prompt = {"prompt": world.model.script(*steps)} if steps else {}
    folder, face = write_pack(world.user_home / "packs", name, **prompt, **options), face or world.face
    return face.call("install_pack", face.call("review_pack", source=folder))


def git(folder, *arguments, input=None):
    who = ["-c", "user.name=Ann", "-c", "user.email=ann@example.org"]
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", *who, *arguments], cwd=folder, env=env, input=input, capture_output=True, check=True)
    return done.stdout.decode().strip()


def commit_all(folder):
    """Make the folder a repository if it is none, and commit what it holds. Returns the commit."""
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "HEAD")


def tool(name, code, keys=""):
    """A table for a tool that runs Python, in which `given` is its stdin and `result(…)` writes its result."""
    start = "import json, os, sys\ngiven = json.load(sys.stdin)\n"
    start += "def result(**fields): json.dump(fields, open(os.environ['HALFPI_RESULT'], 'w'))\n"
    return tool_table(name, ["{python}", "-c", start + code], keys)


def shell_tool(name, line, keys=""):
    return tool_table(name, ["sh", "-c", line], keys)


def tool_table(name, command, keys):
    return f'[[hand.tools]]\nname = "{name}"\ncommand = {json.dumps(command)}\n{keys}\n'
