import os
import pty
import shutil

import pytest

from gateway_core import Ticket, pair
from gateway_core.wire import Kind
from halfpi_core.packs import read_bundle
from halfpi_face import Refused
from tests.support.model_server import call, shell
from tests.support.pack_folders import commit_all, install, tool, write_pack
from tests.support.world import finish, until

DAILY = '[[hand.triggers.events]]\ntype = "schedule.cron"\npattern = "0 8 * * *"\n'
SETTINGS = '[hand.config]\nmax_items = 10\ndepth = "standard"\n'


def configure(world, name, **overrides):
    return world.call("configure_pack", world.call("review_pack", name, overrides=overrides))


def enable(world, name, **options):
    return world.call("enable_pack", world.call("review_pack", name), **options)


def trail(world, name):
    return [e for e in world.call("audit") if e.type.startswith("pack.") and e.facts.get("name") == name]


def test_installing_shows_the_rights_takes_the_persons_time_zone_and_twice_gives_one_pack(shared):
    top = 'mode = "auto"\ncommands = ["restic check"]\ncolour = "red"'
    folder = write_pack(shared.user_home, "twice", top=top, requires=["shell.exec"], tables=DAILY)
    done = shared.face.cli("pack", "install", "twice", env={"TZ": "Asia/Shanghai"})
    for words in (
        "Mode: auto",
        "Level without asking: write",
        "device study",
        "at write: restic check",
        "08:00 (Asia/",
    ):
        assert words in done.stdout
    assert "colour" in done.stderr
    first = shared.call("pack", "twice")
    again = shared.face.json("pack", "install", folder / "HAND.toml", env={"TZ": "Europe/Berlin"})
    assert (again["id"], again["timezone"], again["granted_by"]) == (first.id, "Asia/Shanghai", "laptop")
    assert [p["status"] for p in shared.face.json("pack", "list") if p["name"] == "twice"] == ["idle"]
    assert first.next_run_at.isoformat().endswith("T08:00:00+08:00")


@pytest.mark.slow
def test_at_a_terminal_only_a_yes_installs(shared):
    folder = write_pack(shared.user_home, "asked")
    for answer, installed in ((b"\n", False), (b"Y\n", True)):
        ours, theirs = pty.openpty()
        process = shared.face.spawn("face", "pack", "install", folder, stdin=theirs)
        os.write(ours, answer)
        said = finish(process, ok=installed).stderr
        os.close(ours), os.close(theirs)
        assert said.index("May read files") < said.index("Grant them?")
        assert ("asked" in [pack.name for pack in shared.call("packs")]) is installed


@pytest.mark.slow
def test_an_update_from_git_asks_again_only_for_more_and_keeps_the_settings_that_fit(shared):
    folder = write_pack(shared.user_home, "grown", tables=SETTINGS)
    commit_all(folder)
    shared.face.cli("pack", "install", folder.as_uri(), "--set", "MAX_ITEMS=3", "--set", "depth=deep")
    write_pack(shared.user_home, "grown", top='version = "2"', tables="[hand.config]\nmax_items = 20")
    commit_all(folder)
    done = shared.face.cli("pack", "update", "grown")
    assert "Updated to grown 2" in done.stdout and "setting depth" in done.stderr
    second = shared.call("pack", "grown")
    assert second.manifest["config"] == {"max_items": 3}

    write_pack(shared.user_home, "grown", top='version = "3"', requires=["file.read", "shell.exec"])
    commit_all(folder)
    done = shared.face.cli("pack", "update", "grown", ok=False)
    assert "shell.exec" in done.stdout and "file.read" not in done.stdout and "--yes" in done.stderr
    assert shared.call("pack", "grown").digest == second.digest
    shared.call("pause_pack", "grown")
    third = shared.face.json("pack", "update", "grown", "--yes")
    assert (third["version"], third["status"]) == ("3", "paused")
    assert trail(shared, "grown")[-1].facts["more"] == ["May run shell commands (shell.exec)"]


def test_an_update_that_changes_the_schedule_asks_again(shared):
    install(shared, "eager", tables=DAILY)
    write_pack(shared.user_home / "packs", "eager", tables=DAILY.replace("0 8", "* *"))
    assert shared.call("review_pack_update", "eager").review.more == ("Starts on a schedule: * * * * *",)


def test_an_update_needs_its_source_and_the_same_pack(shared):
    shutil.rmtree(install(shared, "homeless").source)
    with pytest.raises(ValueError, match="not on this device"):
        shared.call("review_pack_update", "homeless")
    with pytest.raises(Refused, match="That is the pack other, not homeless"):
        shared.call("review_pack", "homeless", source=write_pack(shared.user_home, "other"))


@pytest.mark.slow
def test_an_update_is_signed_unasked_only_from_a_source_that_was_named_on_this_face(shared):
    def signed():
        return not any("pack grant" in problem.fix for problem in shared.call("pack", "sworn").problems)

    shared.add_hand("vault", policy=f'approvers = ["{shared.face.json("whoami")["signing_key"]}"]')
    options = {"top": 'device = "vault"\nmode = "auto"', "requires": ["shell.exec"]}
    install(shared, "sworn", **options)
    write_pack(shared.user_home / "packs", "sworn", prompt="Second.", **options)
    shared.call("update_pack", shared.call("review_pack_update", "sworn"))
    assert signed()

    other = shared.add_face("stranger")
    moved = write_pack(shared.user_home / "elsewhere", "sworn", prompt="Third.", **options)
    other.call("update_pack", other.call("review_pack", "sworn", source=moved))
    shared.call("update_pack", shared.call("review_pack_update", "sworn"))
    assert not signed()
    shared.call("update_pack", shared.call("review_pack", "sworn", source=moved))
    assert signed()
    shared.hands["vault"].kill(), shared.call("revoke", "vault")


def test_a_grant_is_for_the_content_and_rights_that_were_shown(shared):
    install(shared, "raced")
    shared.call("pause_pack", "raced")
    seen = shared.call("review_pack", "raced")
    write_pack(shared.user_home / "packs", "raced", files={"run.py": "print(2)"})
    update = shared.call("review_pack_update", "raced")
    assert (update.review.changed_files, update.review.more) == (("run.py",), ())
    write_pack(shared.user_home / "packs", "raced", files={"run.py": "print(3)"})
    assert shared.call("update_pack", update).digest == update.review.digest
    with pytest.raises(Refused, match="changed since"):
        shared.call("enable_pack", seen)

    harmless = shared.call("review_pack", "raced", overrides={"mode": "normal"})
    configure(shared, "raced", mode="strict")
    wider = shared.call("review_pack", "raced", overrides={"mode": "yolo"})
    with pytest.raises(Refused, match="changed since"):
        shared.call("configure_pack", type(wider)(harmless.review, wider.overrides))
    assert shared.call("pack", "raced").mode == "strict"


@pytest.mark.slow
def test_configuring_changes_each_option_and_resetting_gives_it_back(shared):
    before = install(shared, "tuned", tables=SETTINGS + DAILY)
    model, workspace = shared.call("models")[0].name, shared.call("hands")[0].workspaces[0].name
    options = {"device": "study", "workspace": workspace, "model": model, "mode": "strict"}
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    words += ["--schedule", "6h", "--schedule", "30 7 * * 1", "--timezone", "europe/berlin", "--set", "depth=a=b"]
    words += ["--notify-result", "--no-notify-failure", "--pause-after", "0"]
    pack = shared.face.json("pack", "configure", "tuned", *words, "--yes")
    assert pack["manifest"].items() >= options.items()
    assert pack["manifest"]["notify"] == {"result": True, "failure": False, "pause_after": 0}
    assert (pack["triggers"], pack["timezone"]) == (["manual", "every 6h", "30 7 * * 1"], "Europe/Berlin")
    assert 'depth = "a=b"' in shared.face.cli("pack", "show", "TUNED").stdout
    assert "a=b" not in str(trail(shared, "tuned"))

    assert shared.face.json("pack", "configure", "tuned", "--schedule", "off")["next_run_at"] is None
    names = [*options, "schedule", "timezone", "depth", "notify-result", "notify-failure", "pause-after"]
    pack = shared.face.json("pack", "configure", "tuned", *(f"--reset={name}" for name in names), "--yes")
    assert (pack["manifest"], pack["overrides"]) == (before.manifest, {})


@pytest.mark.slow
def test_a_pack_can_be_set_to_follow_another_if_that_is_granted(shared):
    install(shared, "leader")
    install(shared, "follower", tables='[[hand.triggers.events]]\ntype = "pack.completed"\npattern = "other"')
    words = "pack", "configure", "follower", "--on", "pack.completed=leader"
    assert "when the pack leader completes" in shared.face.cli(*words, ok=False).stdout
    assert [e["pattern"] for e in shared.face.json(*words, "--yes")["manifest"]["triggers"]["events"]] == ["leader"]
    shared.face.cli("pack", "run", "leader")
    until(lambda: shared.face.json("pack", "runs", "follower"), "the follower's run")
    assert shared.face.json("pack", "configure", "follower", "--on", "pack.completed=off")["triggers"] == ["manual"]
    assert shared.face.json("pack", "configure", "follower", "--reset", "on", "--yes")["overrides"] == {}


def test_a_long_result_is_printed_whole_only_once(shared):
    code = "result(text='\\n'.join(f'line {n}' for n in range(40)), done=True)"
    install(shared, "wordy", tables=tool("write", code) + '[[hand.prepare]]\ntool = "write"')
    ran = shared.face.cli("pack", "run", "wordy")
    assert ran.stdout.splitlines() == [f"line {n}" for n in range(40)]
    assert "line 0" in ran.stderr and "line 39" not in ran.stderr


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        ({"settings": {"max_item": 1}}, "Did you mean max_items"),
        ({"settings": {"max_items": "many"}}, "cannot be 'many'"),
        ({"settings": {"nothing": None}}, "no 'nothing'"),
        ({"settings": 3}, "settings"),
        ({"device": "nas"}, "The Hands are: study"),
        ({"workspace": "attic"}, "no workspace 'attic'"),
        ({"project": "none"}, "no project 'none'"),
        ({"model": "huge"}, "no model 'huge'"),
        ({"schedule": ["61 * * * *"]}, "cron expression"),
        ({"timezone": "Berlin"}, "Europe/Berlin"),
        ({"events": {"schedule.cron": ["* * * * *"]}}, "They are: chat.intent"),
        ({"events": {"chat.intent": ["("]}}, "not a regular expression"),
        ({"notify": {"loud": True}}, "loud"),
        ({"prompt": "x"}, "no option 'prompt'"),
    ],
    ids=str,
)
def test_a_bad_override_is_refused_with_its_cause(shared, overrides, said):
    install(shared, "picky", tables=SETTINGS)
    with pytest.raises(Refused, match=said):
        configure(shared, "picky", **overrides)
    assert shared.call("pack", "picky").overrides == {}


def test_only_operators_manage_and_any_role_reads(shared):
    install(shared, "guarded")
    change = shared.call("review_pack", "guarded")
    for face in (shared.add_face(role, role) for role in ("agent", "observer")):
        assert face.call("pack", "guarded").name in [pack.name for pack in face.call("packs")]
        for method in ("review", "pause", "remove", "install", "update", "configure", "enable"):
            with pytest.raises(Refused) as caught:
                face.call(f"{method}_pack", "guarded" if method in ("review", "pause", "remove") else change)
            assert caught.value.code == "forbidden"


def test_each_change_is_audited_once_and_a_removed_name_starts_afresh(shared):
    first = install(shared, "brief", tables=SETTINGS)
    configure(shared, "brief", settings={"max_items": 1})
    assert shared.call("pause_pack", "brief").status == shared.call("pause_pack", "brief").status == "paused"
    assert enable(shared, "brief").status == "idle"
    shared.call("remove_pack", "brief", request_id="gone")
    with pytest.raises(Refused, match="no pack"):
        shared.call("pack", first.id)
    second = install(shared, "brief", tables=SETTINGS)
    shared.call("remove_pack", "brief", request_id="gone")
    assert second.id != first.id and shared.call("pack", "brief").overrides == {}
    entries = trail(shared, "brief")
    verbs = ["installed", "configured", "paused", "enabled", "removed", "installed"]
    assert [(entry.type, entry.by) for entry in entries] == [(f"pack.{verb}", "laptop") for verb in verbs]
    assert (entries[0].facts["digest"], entries[0].facts["rights"]) == (first.digest, list(first.rights))


@pytest.mark.slow
def test_removal_is_refused_under_a_run_unless_that_is_cancelled(shared):
    install(shared, "busy", shell("sleep 600"), top='mode = "yolo"', requires=["shell.exec"])
    run = shared.call("run_pack", "busy")
    until(lambda: any(each.status == "running" for each in shared.call("card", run.turn).runs))
    assert shared.call("pack", "busy").status == "running"
    assert "--cancel" in shared.face.cli("pack", "remove", "busy", ok=False).stderr
    shared.face.cli("pack", "remove", "busy", "--cancel")
    card = shared.call("card", run.turn, wait=True)
    assert (card.status, card.runs[0].status) == ("cancelled", "cancelled")
    assert "busy" not in [pack.name for pack in shared.call("packs")]


@pytest.mark.slow
def test_a_waiting_run_keeps_its_version_and_the_status_follows_the_runs(shared):
    top = 'requires_approval = true\nmode = "auto"'
    install(shared, "steady", call("write_file", path="first", content="1"), top=top, requires=["file.write"])
    run = shared.call("run_pack", "steady")
    approval = until(lambda: [each for each in shared.call("approvals") if each.turn == run.turn])[0]
    assert install(shared, "steady", top="max_tokens = 1").status == "needs_approval"
    shared.call("remove_pack", install(shared, "passing").name)  # which drops unused versions
    shared.call("approve", approval.id)
    assert shared.call("card", run.turn, wait=True).status == "succeeded" and shared.hand.read("first") == "1"
    assert shared.call("pack", "steady").status == "idle"
    shared.call("card", shared.call("run_pack", "steady").turn, wait=True)
    pack = shared.call("pack", "steady")
    assert (pack.status, pack.last_run_status) == ("error", "failed") and "token" in pack.problems[0].cause


def test_a_model_that_mind_lacks_needs_setting_up(shared):
    pack = install(shared, "dreamer", top='model = "huge"')
    assert pack.status == "setup_needed" and "--model" in pack.problems[0].fix
    assert configure(shared, "dreamer", model="").status == "idle"


def test_a_pack_pauses_when_the_face_that_granted_it_is_revoked(shared):
    install(shared, "orphan", face=shared.add_face("tablet"))
    shared.add_hand("second", start=False)
    shared.call("revoke", "tablet")
    pack = shared.call("pack", "orphan")
    assert (pack.status, pack.granted_by) == ("paused", None)
    assert pack.problems[0].cause == "tablet, which granted its rights, was removed."
    assert (enable(shared, "orphan").status, shared.call("pack", "orphan").granted_by) == ("idle", "laptop")
    assert (install(shared, "lost").status, shared.call("pack", "orphan").device) == ("setup_needed", "study")
    shared.call("revoke", "second")


def test_a_project_gives_the_place_and_a_new_one_of_that_name_needs_a_new_grant(shared):
    assert "halfpi project add site" in install(shared, "sited", top='project = "site"').problems[0].fix
    shared.call("add_project", "site", places=[{"hand": "study"}])
    assert shared.call("pack", "sited").status == "setup_needed"
    assert (enable(shared, "sited").status, shared.call("pack", "sited").device) == ("idle", "study")
    shared.call("edit_project", "site", rename="blog")
    assert enable(shared, "sited").status == "idle"
    shared.call("remove_project", "blog")
    assert shared.call("pack", "sited").status == "setup_needed"


@pytest.mark.slow
def test_a_pack_follows_its_device_only_through_a_replacement(world):
    def state(name="backup"):
        return (pack := world.call("pack", name)).status, " ".join(f"{p.cause} {p.fix}" for p in pack.problems)

    world.start(hand=False)
    install(world, "backup", top='device = "nas"'), install(world, "anywhere"), install(world, "talk", requires=[])
    assert state()[0] == state("anywhere")[0] == "setup_needed" and "invite hand" in state()[1]
    assert state("talk") == ("idle", "")
    nas = world.add_hand("nas", start=False)
    assert state() == state("anywhere") == ("unavailable", "nas is offline. Start `halfpi-hand run` on nas.")
    nas.start()
    until(lambda: state() == ("idle", ""))
    nas.kill()

    world.call("revoke", "nas")
    shutil.rmtree(nas.home), shutil.rmtree(nas.work)
    world.add_hand("nas", start=False)
    assert state()[0] == "setup_needed" and "nas, was removed" in state()[1]
    assert world.call("review_pack", "backup").review.more == ("Works on a new device: nas",)
    assert enable(world, "backup").status == "unavailable"

    ticket = world.call("invite", "hand", "nas", replace=True).ticket
    (folder := world.root / "third").mkdir(mode=0o700)
    world.wait_for(pair(Ticket.parse(ticket), folder, Kind.HAND))
    assert (state()[0], state("anywhere")[0]) == ("unavailable", "setup_needed")


@pytest.mark.slow
def test_bundled_packs_start_paused_and_keep_the_granted_content_across_an_upgrade(world):
    def listed():
        return {pack.name: (pack.version, pack.status) for pack in world.call("packs")}

    shelf = world.root / "shelf"
    for name in ("granted", "untouched", "dropped"):
        write_pack(shelf, name, top='version = "1"', requires=[], tables=DAILY)
    write_pack(shelf, "broken", top="timeout = -1")
    world.start(hand=False, env=(env := {"HALFPI_BUNDLED_PACKS": str(shelf)}))
    assert listed() == dict.fromkeys(("granted", "untouched", "dropped"), ("1", "paused"))
    assert enable(world, "granted", timezone="Asia/Tokyo").timezone == "Asia/Tokyo"

    shutil.rmtree(shelf / "dropped")
    for name in ("granted", "untouched"):
        write_pack(shelf, name, top='version = "2"', requires=["web.fetch"], tables=DAILY)
    world.mind.restart(env=env)
    assert listed() == {"granted": ("1", "idle"), "untouched": ("2", "paused")}
    assert "pack update granted" in world.call("pack", "granted").warnings[-1]
    change = world.call("review_pack_update", "granted")
    assert change.review.more == ("May fetch web pages (web.fetch)",)
    assert world.call("update_pack", change).digest == read_bundle(shelf / "granted").digest

    assert not change.review.warnings
    mine = write_pack(world.user_home, "untouched", requires=[])
    assert "replaces the untouched that comes with Mind" in world.call("review_pack", source=mine).review.warnings[-1]
    assert not install(world, "untouched", top='version = "mine"', requires=[]).bundled
    world.call("remove_pack", "untouched"), world.call("remove_pack", "granted")
    assert listed() == dict.fromkeys(("granted", "untouched"), ("2", "paused"))
