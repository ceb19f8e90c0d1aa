"""Live pages follow the store, and leave alone whatever a person is doing."""

import json
import threading
from contextlib import contextmanager

from playwright.sync_api import expect

from .moves import address
from .project import INTRUDERS, hostile

# The page looks every 1.5 seconds, so an update always falls within a press that is this long.
LONG_PRESS_MS = 2000
PRESSES = 3


@contextmanager
def workers_appending(project):
    stop = threading.Event()

    def append():
        count = 0
        while not stop.wait(0.05):
            count += 1
            project.ctxlog("append", f"-shard=busy{count % 3}", f"-msg=finding{count} of many")

    worker = threading.Thread(target=append)
    worker.start()
    try:
        yield
    finally:
        stop.set()
        worker.join()


def check_updates(page, url, project):
    page.goto(url)
    page.evaluate("window.sameDocument = true")
    project.ctxlog("append", "-shard=fresh", "-msg", hostile("live"))
    project.ctxlog("notable", "add", "The API is frozen")
    expect(page.locator("#entries")).to_contain_text(hostile("live"))
    expect(page.locator("#notables")).to_contain_text("The API is frozen")

    overlap = page.locator(".overlap", has_text="shared/").first
    overlap.locator("summary").click()
    expect(overlap.locator("a:visible", has_text="shared/")).to_have_count(12)
    page.keyboard.press("Tab")
    page.locator("#entries li a").first.focus()
    project.ctxlog("append", "-shard=fresher", "-msg=later")
    expect(page.locator("#entries")).to_contain_text("later")
    expect(page.locator(":focus")).to_have_text("fresh")
    assert overlap.locator("a:visible", has_text="shared/").count() == 12
    assert page.evaluate("window.sameDocument")
    assert page.locator(INTRUDERS).count() == 0


def check_clicks_during_appends(page, url, project):
    with workers_appending(project):
        for _ in range(PRESSES):
            page.goto(url)
            link = page.locator("#entries a.name", has_text="busy").first
            link.hover()
            page.mouse.down()
            name = page.locator("#entries a:active").text_content()
            page.wait_for_timeout(LONG_PRESS_MS)
            expect(page.locator("#live")).to_have_text("Paused")
            with page.expect_navigation():
                page.mouse.up()
            expect(page.locator("h1")).to_have_text(f"Shards / {name}")


def check_selection_during_appends(page, url, project):
    page.goto(url)
    page.locator("#entries .clamp").first.dblclick(position={"x": 12, "y": 8})
    selected = page.evaluate("getSelection().toString()")
    assert selected.startswith("finding"), selected
    top_of_selection = "getSelection().getRangeAt(0).getBoundingClientRect().top"
    top = page.evaluate(top_of_selection)
    project.ctxlog("append", "-shard=busy0", "-msg=one more")
    expect(page.locator("#entries")).to_contain_text("one more")
    assert abs(page.evaluate(top_of_selection) - top) <= 1

    # More entries arrive than the list has room for.
    for n in range(20):
        project.ctxlog("append", "-shard=busy0", f"-msg=flood {n}.")
    expect(page.locator("#entries")).to_contain_text("flood 19.")
    assert page.evaluate("getSelection().toString()") == selected
    expect(page.locator("#status")).to_contain_text("kept as it was")
    page.evaluate("getSelection().removeAllRanges()")
    expect(page.locator("#status")).to_be_empty()
    expect(page.locator("#entries li")).to_have_count(15)
    expect(page.locator("#entries")).not_to_contain_text("finding")


def check_reading(page, url, project):
    """A row that is being read stays where it is, though it falls off the page's end."""
    page.goto(address(url, "shard", "name=long"))
    row = page.locator("#L152")
    row.scroll_into_view_if_needed()
    top = row.bounding_box()["y"]
    for n in range(5):
        project.ctxlog("append", "-shard=long", f"-msg=late {n}.")
    expect(page.locator("#entries")).to_contain_text("late 4.")
    assert abs(row.bounding_box()["y"] - top) <= 2
    expect(page.locator("#status")).to_contain_text("kept as it was")
    page.keyboard.press("j")
    expect(page.locator("li:focus")).to_be_in_viewport()
    expect(row).to_be_in_viewport()

    project.ctxlog("note", "word " * 500, "--job=read")
    page.goto(address(url, "job", "name=read"))
    opened = page.locator("#actions summary")
    opened.click()
    top = opened.bounding_box()["y"]
    for n in range(15):
        project.ctxlog("note", f"late {n}.", "--job=read")
    expect(page.locator("#actions")).to_contain_text("late 14.")
    assert abs(opened.bounding_box()["y"] - top) <= 4


def check_board(page, url, project):
    page.goto(address(url, "shard", "name=fan-out"))
    expect(page.locator(".board h2").first).to_contain_text("Failed")
    box = page.get_by_label("Search this shard")
    box.fill("half a wor")
    task = project.claim("w9")
    expect(page.locator("#claimed")).to_contain_text("held by w9")
    project.task("done", task, "-agent=w9", "-msg", hostile("live-result"))
    expect(page.locator("#done")).to_contain_text(hostile("live-result"))
    expect(page.locator("#claimed")).not_to_contain_text("w9")
    expect(page.locator("#tally h2")).to_contain_text("2 of 12 done")
    expect(page.locator("#entries h2")).to_contain_text("19 entries")
    expect(box).to_be_focused()
    expect(box).to_have_value("half a wor")
    assert page.locator(INTRUDERS).count() == 0


def check_local_times(browser, url, project):
    """The viewer runs in UTC, and the browser does not."""
    noon = 1767268800
    path = project.top / ".ctxlog/times.jsonl"

    def append(hours):
        with open(path, "a") as shard:
            print(json.dumps({"ts": noon + 3600 * hours, "agent": "w", "msg": "m"}), file=shard)

    append(0)
    append(4)
    page = browser.new_context(timezone_id="Asia/Tokyo").new_page()
    page.goto(address(url, "shard", "name=times"))
    labels = page.locator(".axis time")
    expect(labels).to_have_text(["21:00", "22:00", "23:00", "00:00", "01:00"])
    expect(page.locator(".zone")).to_contain_text("Asia/Tokyo")
    assert "9:00:00" in page.locator(".entry time").last.get_attribute("title")
    append(8)
    expect(labels).to_have_text(["21:00", "23:00", "01:00", "03:00", "05:00"])
    page.close()
