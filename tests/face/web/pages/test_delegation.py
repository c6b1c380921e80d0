"""Giving a task to a coding agent from the phone."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.support import fake_agent
from tests.support.agent_world import start_with_agent
from tests.support.talking import press, send
from tests.support.web import Web


@pytest.mark.slow
def test_an_agent_and_a_worktree_are_chosen_and_its_steps_approvals_and_changes_show_in_the_conversation(
    world, browser
):
    page = browser.paired(Web(start_with_agent(world)).start())
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for words in (["init"], ["commit", "--allow-empty", "-m", "Begin"]):
        subprocess.run([*git, *words], cwd=world.hand.work, env=world.hand.environment(), check=True)
    page.get_by_role("button", name="Options").tap()
    page.get_by_label("Use a git worktree").check()
    page.get_by_label("Coding agent").select_option("claude")
    press(page, "Done")
    send(page, fake_agent.task(fake_agent.write("a.txt", "one\n"), fake_agent.say("Written.")))
    for subject in ("claude", "a.txt"):
        approval = page.locator(".approval", has_text=subject)
        approval.get_by_role("button", name="Approve").tap()
        expect(page.locator(".call", has_text="Write" if subject == "a.txt" else "Delegate")).to_be_visible()
    expect(page.locator("#transcript .card-files")).to_contain_text("a.txt")
    expect(page.locator(".step summary")).to_contain_text("a.txt")
    expect(page.locator(".reply .prose")).to_have_text(["Written."])
    expect(page.locator("#transcript .card")).to_contain_text("halfpi/")
    assert world.hand.read("a.txt") is None
