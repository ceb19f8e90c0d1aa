"""Settings saves what was changed and loses nothing that was typed; then a watched commit gets its note."""

import json

from playwright.sync_api import expect

from .moves import address, click_to_go, press_to_go
from .project import hostile

# An agent commits, and then takes a while to write its closing reply.
REPLY_DELAY_MS = 10_000


def status(project):
    return json.loads(project.ctxlog("learn", "status", "--json"))


def check_saving(page, url, project):
    file = project.home / ".config/ctxlog/config.toml"
    page.goto(address(url, "settings"))
    expect(page.get_by_label("Model")).to_have_value(hostile("model"))
    project.ctxlog("learn", "setup", "--provider=ollama", "--model=set-by-a-command")
    page.get_by_label("Sessions for a note").fill("7")
    page.get_by_label("Bytes in a result").fill("4321")
    press_to_go(page, "Enter")
    expect(page.locator(".saved")).to_have_text("Saved.")
    expect(page.get_by_label("Model")).to_have_value("set-by-a-command")
    for line in "max_sessions = 7", "max_bytes = 4321", 'provider = "ollama"':
        assert line in file.read_text(), line

    before = file.read_text()
    folder = page.get_by_label("A repository's folder")
    page.get_by_label("Provider").select_option("none")
    page.get_by_label("Seconds to wait").fill("99999999999")
    page.get_by_label("Tool calls").uncheck()
    folder.fill(hostile("typed-folder"))
    click_to_go(page, page.get_by_role("button", name="Watch", exact=True))
    assert file.read_text() == before
    expect(page.locator("[aria-invalid]")).to_have_count(2)
    expect(page.locator(".fault").first).to_contain_text("from 1 to 4294967295")
    expect(page.get_by_label("Provider")).to_have_value("none")
    expect(page.get_by_label("Tool calls")).not_to_be_checked()
    expect(folder).to_have_value(hostile("typed-folder"))

    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.evaluate("document.querySelector('.brand').click()")
    assert asked.value.type == "beforeunload"

    page.get_by_label("Seconds to wait").fill("9")
    folder.fill(str(project.top))
    press_to_go(page, "Enter")
    expect(page.get_by_role("button", name="Unwatch")).to_be_visible()
    for line in "timeout_seconds = 9", "include_tool_calls = false", 'provider = "none"':
        assert line in file.read_text(), line
    assert status(project)["watched"] == [str(project.top)]


def check_reply_after_commit(page, url, project):
    page.goto(address(url, "settings"))
    commit = project.commit("c.py", "c = 1", "Add c")
    project.transcript("later", commit, "Please add c", reply=None)
    page.wait_for_timeout(REPLY_DELAY_MS)
    reply = "I chose a constant because a setting would never be changed."
    project.transcript("later", commit, "Please add c", reply)
    expect(page.locator("#learning")).to_contain_text("a note from 1 session")
    click_to_go(page, page.locator("#learning a").first)
    expect(page.locator(".markdown")).to_contain_text("Please add c")
    expect(page.locator(".markdown")).to_contain_text(reply)
    click_to_go(page, page.get_by_role("link", name="Please add c"))
    expect(page.locator(".call.found")).to_contain_text("git commit")
    expect(page.locator(".call.found")).to_be_in_viewport()
