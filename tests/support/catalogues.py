"""Git repositories of packs."""

import json
import subprocess


def manifest(name, rest="", **keys):
    keys = {"name": name, "version": "1.0", "prompt": "Say hello."} | keys
    return "\n".join(["[hand]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items()), rest])


def publish(folder, files):
    """Commit these texts or bytes, by path; None deletes one. Returns the repository's URL."""
    folder.mkdir(exist_ok=True)
    for path, content in files.items():
        (file := folder / path).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            file.unlink()
        else:
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
    git = ["git", "-C", folder, "-c", "user.name=Ann", "-c", "user.email=ann@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Publish"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return folder.as_uri()
