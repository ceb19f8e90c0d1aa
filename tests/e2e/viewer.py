"""usage: python viewer.py CTXLOG_BINARY [SCREENSHOT_FOLDER]

Drives `ctxlog view` with the Chromium on PATH, in a scratch repository where every field holds hostile text.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect, sync_playwright

from browser import live, settings
from browser.moves import address, press_to_go
from browser.project import INTRUDERS, Project, hostile, planted

BINARY = os.path.abspath(sys.argv[1])
SCREENSHOTS = Path(sys.argv[2]) if len(sys.argv) > 2 else None
PAGES = {
    "/",
    "/shards",
    "/shard",
    "/jobs",
    "/job",
    "/pins",
    "/sessions",
    "/session",
    "/commits",
    "/commit",
    "/history",
    "/reverts",
    "/suppressions",
    "/brief",
    "/settings",
    "/search",
    "/tasks",
    "/work",
    "/wake-up",
    "/list",
    "/rules",
    "/recovery",
}
MAX_LINKS_OF_A_KIND = 5
# It only keeps a broken test from hanging, so it is far longer than a busy machine needs.
MAX_WAIT_SECONDS = 600


@contextmanager
def viewer(project):
    server = subprocess.Popen(
        [BINARY, "view", "--port=0", "--no-open"],
        cwd=project.top,
        env=project.env,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        yield server, server.stdout.readline().strip()
    finally:
        server.kill()
        server.wait()


def check_widths(page, link, screenshot_name):
    """No page may scroll sideways, on a phone or on a desktop."""
    for width, scheme in [(360, "dark"), (1280, "light")]:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, (
            f"{link} is wider than {width}"
        )
        if screenshot_name:
            page.emulate_media(color_scheme=scheme)
            page.screenshot(
                path=SCREENSHOTS / f"{screenshot_name}-{width}.png", caret="initial", full_page=True
            )


def visit_all(page, url, label):
    """Follows each kind of link, and returns the text of the pages by path."""
    origin = url.split("?")[0]
    queue = [url, address(url, "search", "q=pwned")]
    # Links are of one kind if they have the same path and the same names in their queries.
    queries_by_kind = {}
    texts = {}
    while queue:
        link = queue.pop(0)
        parts = urlsplit(link)
        kind = (parts.path, *sorted(parse_qs(parts.query)))
        visited = queries_by_kind.setdefault(kind, set())
        if parts.query in visited or len(visited) == MAX_LINKS_OF_A_KIND:
            continue
        visited.add(parts.query)
        # A link that differs only in its fragment would otherwise load nothing.
        page.goto("about:blank")
        assert page.goto(link).status == 200, link
        assert page.locator(INTRUDERS).count() == 0, link
        assert page.evaluate("window.pwned") is None, link
        assert page.get_by_label("Search everything").count() == 1, link
        screenshot_name = None
        if SCREENSHOTS and parts.path not in texts:
            screenshot_name = f"{label}-{parts.path[1:] or 'now'}"
        check_widths(page, link, screenshot_name)
        texts[parts.path] = texts.get(parts.path, "") + page.locator("body").text_content()
        links = page.evaluate("[...document.links].map(link => link.href)")
        queue += [href for href in links if href.startswith(origin)]
    return texts


def check_empty(page, url):
    texts = visit_all(page, url, "empty")
    for path, command in [
        ("/", "ctxlog activity start"),
        ("/shards", "ctxlog append"),
        ("/jobs", "ctxlog setup"),
        ("/sessions", "ctxlog doctor"),
        ("/commits", "git commit"),
        ("/history", "git commit"),
    ]:
        assert command in texts[path], path


def check_pages(page, url):
    texts = visit_all(page, url, "full")
    assert set(texts) == PAGES, set(texts) ^ PAGES
    everything = "".join(texts.values())
    missing = [text for text in planted if text not in everything]
    assert not missing, missing
    assert "\u202e" not in everything
    assert "high overlap" in texts["/"]
    assert "ran the git commit that made it" in texts["/commit"]


def check_search(page, url):
    page.goto(address(url, "rules"))
    page.keyboard.press("s")
    page.keyboard.type("123 steps")
    press_to_go(page, "Enter")
    expect(page.locator(".results li").first.locator("mark")).to_have_text(["step", "123"])
    page.keyboard.press("j")
    press_to_go(page, "Enter")
    expect(page.locator(".entry.found .text")).to_have_text("step 123")
    expect(page.locator(".entry.found")).to_be_in_viewport()

    query = "cache " + hostile("query")
    page.goto(address(url, "search"))
    page.get_by_label("Search everything").fill(query)
    page.get_by_label("Since").fill("soon")
    press_to_go(page, "Enter")
    expect(page.locator(".problem")).to_contain_text("a duration")
    expect(page.get_by_label("Search everything")).to_have_value(query)
    expect(page.locator("[aria-invalid]")).to_have_value("soon")
    assert page.locator(INTRUDERS).count() == 0


def background(page):
    return page.evaluate("getComputedStyle(document.body).backgroundColor")


def check_keys(page, url):
    page.goto(url)
    press_to_go(page, "2")
    page.keyboard.press("/")
    page.keyboard.type("STEP 25")
    press_to_go(page, "Enter")
    expect(page.locator(".entry .text")).to_have_text(["step 250", "step 25"])
    page.goto(url.replace("?", "shard?name=long&"))
    expect(page.locator(".timeline .label")).to_have_text(["w1", "w0", "w2"])
    press_to_go(page, "]")
    expect(page.locator(".entry .text").first).to_have_text("step 150")

    press_to_go(page, "4")
    page.keyboard.press("j")
    press_to_go(page, "Enter")
    call = page.locator(".call").first
    output = page.locator(".output").first
    assert call.is_visible()
    assert not output.is_visible()
    page.keyboard.press("o")
    expect(output).to_be_visible()
    page.keyboard.press("c")
    expect(call).to_be_hidden()
    page.locator(".user .copy").click()
    expect(page.locator(".user .copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == hostile("prompt")

    light = background(page)
    page.keyboard.press("t")
    page.reload()
    assert background(page) != light

    press_to_go(page, "5")
    assert page.locator(".marks circle.reverted").count() == 1
    assert page.locator(".hotspots rect").count() == 2
    page.get_by_label("What you plan to do").fill("cache the load " + hostile("plan"))
    press_to_go(page, "Enter")
    expect(page.locator(".rows .badge.revert")).to_be_visible()
    assert page.locator(INTRUDERS).count() == 0


def watch_for_faults(page, origin):
    """Returns a list that gains each error of the page, and each request to another origin."""
    faults = []

    def on_console(message):
        # Some checks fill in a form wrongly, and the browser logs the status of its refusal.
        if message.type == "error" and "status of 400" not in message.text:
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith(origin):
            faults.append(request.url)

    page.on("console", on_console)
    page.on("request", on_request)
    page.on("pageerror", faults.append)
    return faults


def main(home, playwright):
    project = Project(home, BINARY)
    project.run("git", "init", "-q", "-b", "main")
    chromium = shutil.which("chromium")
    assert chromium, "install chromium"
    browser = playwright.chromium.launch(
        executable_path=chromium,
        env={"HOME": str(home), "PATH": os.environ["PATH"]},
        args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    )
    page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
    expect.set_options(timeout=MAX_WAIT_SECONDS * 1000)
    page.set_default_timeout(MAX_WAIT_SECONDS * 1000)
    with viewer(project) as (server, url):
        faults = watch_for_faults(page, origin=url.split("?")[0])
        check_empty(page, url)
        project.fill()
        check_pages(page, url)
        check_keys(page, url)
        check_search(page, url)
        live.check_updates(page, url, project)
        live.check_clicks_during_appends(page, url, project)
        live.check_selection_during_appends(page, url, project)
        live.check_reading(page, url, project)
        live.check_board(page, url, project)
        live.check_local_times(browser, url, project)
        settings.check_saving(page, url, project)
        settings.check_reply_after_commit(page, url, project)
        assert not faults, faults
        page.goto(url)
        server.send_signal(signal.SIGINT)
        assert server.wait(MAX_WAIT_SECONDS) == 0
        expect(page.locator("#status")).to_contain_text("has stopped")
    print(f"ok: {len(PAGES)} pages, with hostile text in {len(planted)} fields")


with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    main(Path(folder).resolve(), driver)
