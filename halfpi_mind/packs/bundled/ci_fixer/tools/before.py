"""Before the agent: get to the commit, and see it fail."""

import json

from halfpi_core.packkit import Call, Failure, Result

from .programs import git, git_paths, refs, set_up, shell

NOTES = "before.json"
"""In the scratch folder, which the agent cannot reach."""
_CANNOT_START = (126, 127)


def check_out(call: Call) -> Result:
    place = call.steps["find"]
    git("reset", "--quiet", "--hard", place["base"])
    if trouble := set_up(call, "setup.log"):
        raise Failure(f"The failure at {place['where']} was not reproduced. {trouble}", done=True)
    return Result(f"Checked out {place['where']}.")


def reproduce(call: Call) -> Result:
    command, place = call.settings["command"], call.steps["find"]
    ran = shell(call, command, "before.log")
    if not ran.status:
        text = f"`{command}` passes at {place['where']}, so no agent was started. The build may be flaky, or differ."
        return Result(f"{text}\n{tidying(place['branch'])}", done=True)
    if ran.status in _CANNOT_START:
        advice = "Check the settings command and setup: a worktree has no ignored files, such as .venv."
        raise Failure(f"`{command}` could not start (exit {ran.status}):\n{ran.tail}\n", advice, done=True)
    git("reset", "--quiet", "--hard", place["base"])
    litter = git_paths("ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
    (call.scratch / NOTES).write_text(json.dumps({"litter": litter, "refs": refs()}))
    return Result(f"`{command}` exited with {ran.status}:\n{ran.tail}", data={"status": ran.status})


def tidying(branch: str) -> str:
    return f"To remove the worktree, on the Hand: halfpi-hand worktree remove {branch.removeprefix('halfpi/')} --force"
