"""What a person is told of packs that nobody watches."""

import pytest

from tests.support.model_server import call, failure, in_turn, say
from tests.support.pack_folders import install, shell_tool
from tests.support.pack_runs import completed, ended, tables_with
from tests.support.world import World, until


@pytest.fixture(scope="module")
def module_world():
    with World() as started:
        yield started.start(top='web_url = "https://pi.test"', tables="[limits]\nhand_wait_s = 1")


def waiting(world):
    """The titles in the outbox of a target that is down."""
    (target,) = world.call("notification_targets")
    return sorted(each.title for each in target.undelivered)


@pytest.fixture
def down(target):
    target().down = True


@pytest.mark.slow
def test_a_result_goes_only_to_a_target_that_takes_details_and_is_then_gone(shared, target):
    plain, detailed = target(name="plain"), target(name="detailed", details=True)
    install(
        shared,
        "teller",
        say("Line one\n\nnews-mk"),
        tables="[hand.notify]\nresult = true\n[hand.audit]\nlog_outputs = false",
    )
    run = completed(shared, "teller")
    assert "Line one\nnews-mk" in detailed.message().text and "news-mk" not in plain.message().text
    assert (
        plain.titles == ["The pack teller has a result"]
        and f"https://pi.test/pack-runs/{run.id}" in plain.message().text
    )
    until(lambda: not tables_with(shared, "news-mk"), "the text to go")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "word", "told"), [("false", "null", 0), ("false", "true", 1), ("true", "false", 0)]
)
def test_a_tool_has_the_last_word_on_a_result(shared, down, setting, word, told):
    check = shell_tool("check", f"""echo '{{"text": "ok", "done": true, "notify": {word}}}' > "$HALFPI_RESULT" """)
    install(shared, "checker", tables=f'[hand.notify]\nresult = {setting}\n{check}[[hand.prepare]]\ntool = "check"')
    completed(shared, "checker")
    assert waiting(shared) == ["The pack checker has a result"] * told


@pytest.mark.slow
@pytest.mark.parametrize(("setting", "told"), [("", 3), ("failure = false", 0)])
def test_failures_are_told_and_enough_in_a_row_pause_the_pack(shared, down, setting, told):
    name, steps = f"flaky{told}", in_turn(failure(400), say("Fine."), failure(400), failure(400))
    install(shared, name, steps, tables=f"[hand.notify]\npause_after = 2\n{setting}")
    statuses = []
    for _ in range(4):
        ended(shared, shared.call("run_pack", name))
        statuses.append((pack := shared.call("pack", name)).status)
    assert statuses == ["error", "idle", "error", "paused"] and pack.problems[0].cause == "Its last 2 runs failed."
    assert waiting(shared) == [*[f"The pack {name} failed"] * told, f"The pack {name} has paused"]


@pytest.mark.slow
def test_a_step_that_needs_approval_is_told_once_also_across_a_restart(shared, down):
    install(shared, "asker", call("write_file", path="a", content="1"), say("Done."), requires=["file.write"])
    run = shared.call("run_pack", "asker")
    approval = shared.approval()
    shared.mind.restart()
    assert shared.approval().id == approval.id and waiting(shared) == ["An approval is waiting"]
    shared.call("approve", approval.id)
    assert ended(shared, run).status == "completed" and waiting(shared) == []


@pytest.mark.slow
def test_skipped_starts_are_told_once_a_day(shared, down):
    listening = '[[hand.triggers.events]]\ntype = "pack.completed"\npattern = "source"'
    install(shared, "source", say("Go."))
    install(shared, "unready", tables=f'[hand.needs]\npacks = ["absent"]\n{listening}')
    for count in (1, 2):
        completed(shared, "source")
        until(lambda count=count: sum(s.count for s in shared.call("pack_stats", "unready").skips) == count, "the skip")
    assert waiting(shared) == ["The pack unready missed a run"]


@pytest.mark.slow
def test_a_run_that_finds_its_hand_offline_is_told_and_goes_on(shared, target):
    inbox = target()
    install(shared, "patient", call("list_files"), say("Done."))
    shared.hand.kill()
    until(lambda: not shared.hand.online(), "Mind to notice")
    run = shared.call("run_pack", "patient")
    assert "study is offline" in inbox.message().text
    shared.hand.start()
    assert ended(shared, run).status == "completed"
    assert inbox.titles == ["The pack patient is waiting for study"] and waiting(shared) == []
