"""What surrounds a pack's runs: their conversations, its model, its grant and its removal."""

import pytest

from halfpi_face import Refused
from tests.support.inboxes import Ntfy
from tests.support.model_server import call, say
from tests.support.pack_folders import install, write_pack
from tests.support.pack_runs import run_pack, tables_with
from tests.support.pack_store import on
from tests.support.store import connected
from tests.support.world import until

pytestmark = pytest.mark.slow

WRITER = {"top": 'mode = "auto"', "requires": ["file.write"]}


@pytest.fixture
def told(shared):
    """Gives the titles that wait for a target which is down."""
    with Ntfy() as inbox:
        inbox.down = True
        name = shared.call("add_notification_target", inbox.url).name
        yield lambda: sorted(each.title for each in shared.call("notification_targets")[0].undelivered)
        shared.call("remove_notification_target", name)


def edit_store(world, statement, *rows):
    """In place of waiting for days."""
    world.mind.kill()
    with connected(world) as store:
        assert store.executemany(statement, rows).rowcount == len(rows)
    world.mind.start()


def test_a_runs_conversation_takes_only_its_undoing(shared):
    install(shared, "private", call("write_file", path="kept", content="1"), say("Done."), **WRITER)
    run = run_pack(shared, "private")
    for method, args, options in [
        ("ask", ["More"], {"conversation": run.conversation}),
        ("steer", [run.conversation, "More"], {}),
        ("compact", [run.conversation], {}),
        ("change_conversation", [run.conversation], {"mode": "yolo"}),
    ]:
        with pytest.raises(Refused, match="is a run of the pack private"):
            shared.call(method, *args, **options)
    shared.face.cli("undo", run.turn)
    assert not (shared.hand.work / "kept").exists()


def test_deleting_a_runs_conversation_erases_its_input_and_output_too(shared):
    install(shared, "regret", say("said-mk"), tables='[[hand.parameters]]\nname = "topic"')
    run = run_pack(shared, "regret", topic="given-mk")
    assert (run.input, run.output) == ({"topic": "given-mk"}, "said-mk")
    shared.call("delete_conversation", run.conversation)
    assert not tables_with(shared, "given-mk") and shared.call("pack_run", run.id).output is None


def test_a_model_that_mind_lacks_refuses_every_kind_of_start(shared):
    install(shared, "dreamer", top='model = "huge"', tables=on("pack.completed", "waker"))
    with pytest.raises(Refused, match=r"There is no model huge.*--model NAME"):
        shared.call("run_pack", "dreamer")
    install(shared, "waker")
    run_pack(shared, "waker")
    assert "no model huge" in until(lambda: shared.call("pack_stats", "dreamer").skips)[0].reason
    assert shared.call("pack", "dreamer").last_run_at is None
    model = shared.call("models")[0].name
    shared.call("configure_pack", shared.call("review_pack", "dreamer", overrides={"model": model}))
    assert run_pack(shared, "dreamer").status == "completed"


def test_letting_agents_start_it_from_chat_is_a_new_right(shared):
    triggers = "[hand.triggers]\nmanual = false\n" + on("chat.intent", "abracadabra")
    install(shared, "shy", tables=triggers)
    write_pack(shared.user_home / "packs", "shy", tables=f'roles = ["operator.read"]\n{triggers}')
    assert shared.call("review_pack", source=shared.user_home / "packs/shy").review.more == (
        "Agents may start it, as well as operators",
    )


def test_revoking_the_face_that_granted_it_is_told(shared, told):
    install(shared, "orphan", face=shared.add_face("tablet"))
    shared.call("revoke", "tablet")
    assert told() == ["The pack orphan has paused"]


def test_a_removed_packs_files_stay_only_while_a_kept_run_used_them(shared):
    steps = call("write_file", path="left", content="1"), say("Done.")
    used = install(shared, "gone", *steps, **WRITER)
    run = run_pack(shared, "gone")
    unused = install(shared, "gone")

    def held():
        return ["pack_bundles" in tables_with(shared, each.digest) for each in (used, unused)]

    assert held() == [True, True]
    shared.call("remove_pack", "gone")
    assert held() == [True, False]
    shared.mind.restart()
    shared.face.cli("undo", run.turn)
    assert not (shared.hand.work / "left").exists()
    edit_store(shared, "UPDATE pack_runs SET expires_at = 1 WHERE id = ?", [run.id])
    until(lambda: not tables_with(shared, "Undo " + run.turn), "the run to expire")
    shared.mind.restart()
    assert held() == [False, False] and shared.call("card", run.turn).status == "succeeded"


def test_a_signed_grant_is_warned_of_once_a_week_before_it_expires(shared, told):
    shared.hand.configure(top=f'approvers = ["{shared.face.json("whoami")["signing_key"]}"]')
    until(lambda: shared.call("hands")[0].approvers)
    for name in ("soon", "later", "resting"):
        install(shared, name, requires=["shell.exec"])
    shared.call("pause_pack", "resting")
    ages = [(83.1, "%soon%"), (82.9, "%later%"), (85, "%resting%")]
    edit_store(shared, "UPDATE rules SET expires_at = expires_at - ? * 86400 WHERE subject LIKE ?", *ages)
    assert until(told) == ["The pack soon needs signing again"]
    shared.mind.restart()
    assert told() == ["The pack soon needs signing again"]
    shared.hand.configure()
