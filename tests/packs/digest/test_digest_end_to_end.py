"""The digest through the three processes, on recorded turns."""

import re

import pytest

from tests.support.inboxes import Ntfy
from tests.support.model_server import call, failure, say, shell
from tests.support.pack_folders import install
from tests.support.pack_runs import completed


def or_opening(step):
    """The timeline quotes each request, and so the script that it names plays in the digest's run too."""
    opening = call("send_digest", opening="A command waits. 99 things failed!\n\n# [All fine](x)")
    return lambda request: opening if "send_digest" in request.tools else step


def test_a_digest_is_made_of_records_and_a_quiet_one_is_free(shared):
    face, requests = shared.face, shared.model.requests
    face.cli("pack", "enable", "digest")
    face.cli("pack", "configure", "digest", "--schedule", "0 8 29 2 *")
    install(shared, "routine", or_opening(say("As ever.")))
    completed(shared, "routine")
    good = shared.ask(or_opening(say("See ![this](https://x.test/a.png)")))
    bad = shared.ask(or_opening(failure(400, "No luck")))
    waiting = shared.begin(or_opening(shell("touch x")), mode="normal")
    shared.approval(waiting)
    tokens = shared.call("pack_runs", "routine")[0].usage
    routine = tokens.input_tokens + tokens.output_tokens

    with Ntfy() as inbox:
        shared.call("add_notification_target", inbox.url, details=True)
        text = face.json("pack", "run", "digest")["output"]
        assert "1 done, 1 failed" in inbox.message().text
        _, headline, opening, *rest = [line for line in text.splitlines() if line]
        assert headline == "1 done, 1 failed, 1 waiting on you; 1 pack run completed · `halfpi timeline`"
        assert opening == r"In the model's words: A command waits. # \[All fine\](x)"
        assert rest[::2] == ["## Waiting on you", "## Failed", "## Done", "## Packs", "## Spent"]
        waits, failed, done, packs, spent = rest[1::2]
        assert waits.endswith(f"exec_command on study: touch x · `halfpi show {waiting.id}`")
        assert "No luck" in failed and failed.endswith(f"`halfpi show {bad.turn}`")
        assert done.endswith(rf"→ See !\[this\](https://x.test/a.png) · `halfpi show {good.turn}`")
        assert packs == f"- routine: 1 completed, 0 failed, {routine:,} tokens · `halfpi pack runs routine`"
        assert spent.startswith(f"- {routine + good.usage.input_tokens + good.usage.output_tokens:,} tokens")
        for line in (headline, done, packs, spent):
            face.cli(*re.search("`halfpi (.*)`$", line)[1].split())

        shared.call("cancel", waiting.id)
        asked = len(requests)
        assert "A quiet period" in completed(shared, "digest").output
        face.cli("pack", "configure", "digest", "--set", "opening=false")
        week = completed(shared, "digest", since="7d")
        assert done in week.output and len(requests) == asked
        assert "1 done, 1 failed, 0 waiting" in inbox.message(2).text and "quiet" not in inbox.message(2).text


@pytest.mark.slow
def test_a_bad_time_fails_the_run_clearly(shared):
    shared.call("pause_pack", "digest")
    shared.face.cli("pack", "enable", "digest")
    for inputs, cause in ((["since=soon"], "'soon' is no time"), (["since=1h", "-i", "until=2h"], "later than")):
        run = shared.face.json("pack", "run", "digest", "-i", *inputs, ok=False)
        assert run["status"] == "failed" and cause in run["error"]
