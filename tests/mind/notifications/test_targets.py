"""Adding, trying and removing targets."""

import re

import pytest

from halfpi_face import Refused
from tests.support.inboxes import SECRET, Mail, Ntfy, Webhook
from tests.support.store import stored

pytestmark = pytest.mark.slow


def test_a_piped_url_is_used_never_shown_and_erased_on_removal(shared):
    def holders():
        files = [path.name for path in shared.mind.folder.iterdir() if SECRET.encode() in path.read_bytes()]
        return files or SECRET.encode() in stored(shared)

    with Ntfy() as inbox:
        added = shared.face.cli("notify", "add", "--on", "approval", input=f"{inbox.url}\r\n".encode("utf-8-sig"))
        assert added.stdout.startswith("Added ntfy (ntfy).") and not added.stderr
        assert shared.face.cli("notify", "test").stdout == "ntfy: sent.\n"
        assert inbox.message().headers["X-Click"] == "https://pi.test/notifications"
        assert "X-Icon" not in inbox.message().headers
    listed = shared.face.cli("notify").stdout
    assert re.fullmatch(r"ntfy +ntfy +approval +no +[-\d]+ [:\d]+ +0 +0", listed.splitlines()[1])
    assert holders()
    shared.face.cli("notify", "remove", "ntfy")
    assert not holders() and SECRET not in shared.mind.log
    assert [entry.facts["name"] for entry in shared.call("audit", type="target.removed", last=1)] == ["ntfy"]


def test_a_test_gives_each_services_reason_without_the_url(shared, target):
    good = target(Mail, name="good")
    with Ntfy() as ntfy, Webhook() as hook, Mail() as mail:
        for name, inbox in {"ntfy": ntfy, "hook": hook, "mail": mail}.items():
            shared.call("add_notification_target", inbox.url.replace(SECRET, f"Wr0ng%2D{SECRET}"), name=name)
        results = shared.call("test_notifications", request_id="once")
        assert shared.call("test_notifications", request_id="once") == results
    reasons = {each.name: each.reason for each in results if not each.sent}
    assert reasons.keys() == {"ntfy", "hook", "mail"} and good.titles == ["A test"]
    assert "forbidden" in reasons["ntfy"] and "nothing is at" in reasons["hook"] and "535" in reasons["mail"]
    refused = shared.face.cli("notify", "test", "hook", ok=False).stdout
    assert "Connection refused" in refused
    assert SECRET not in f"{reasons}{refused}" and "Wr0ng" not in f"{reasons}{refused}"


def test_a_bad_url_name_or_twin_is_refused_with_the_cause(shared, target):
    inbox = target(name="phone")
    for options, cause in [
        ({"url": SECRET}, "not a URL"),
        ({"url": f"{inbox.url}2", "name": inbox.url}, "up to 64 letters"),
        ({"url": f"{inbox.url}2", "name": "phone"}, "already a target phone"),
        ({"url": inbox.url}, "phone has this URL"),
    ]:
        with pytest.raises(Refused, match=cause) as refusal:
            shared.call("add_notification_target", **options)
        assert SECRET not in str(refusal.value)
    with pytest.raises(Refused, match="no notification target of that name"):
        shared.call("remove_notification_target", inbox.url)
    assert shared.face.cli("notify", "add", "phone", inbox.url, ok=False).stderr.splitlines() == [
        "Error: Give one URL, in quotes.",
        "A name goes after --name.",
    ]


@pytest.mark.parametrize("role", ["agent", "observer"])
def test_only_an_operator_may_manage_targets_or_look(shared, role):
    face = shared.add_face(role, role)
    for method, *args in [
        ("notification_targets",),
        ("add_notification_target", "json://"),
        ("remove_notification_target", "x"),
        ("test_notifications",),
        ("looking", "x"),
    ]:
        with pytest.raises(Refused, match="may not do this"):
            face.call(method, *args)
