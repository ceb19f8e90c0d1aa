"""usage: python viewer.py CTXLOG_BINARY [SCREENSHOT_FOLDER]

Drives `ctxlog view` with the Chromium on PATH, in a scratch repository where every field holds hostile text.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect, sync_playwright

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
}
MARKDOWN = "\n\n![picture](http://remote.invalid/i.png) [link](javascript:pwned=1)\n\n<script>pwned=1</script>\n\n|a|\n|-:|\n|b|\n\n"
# What would be in a page if a hostile text had been taken for markup.
INTRUDERS = "pwned, [style], main :is(img, script, iframe), [href^='javascript' i]"
MAX_LINKS_OF_A_KIND = 4
# It only keeps a broken test from hanging, so it is far longer than a busy machine needs.
MAX_WAIT_SECONDS = 600
# Every hostile text that was stored. Each must show, as text, on some page.
planted = set()


def hostile(field):
    """It breaks out of text and of either kind of attribute, and is still a valid name for a file or a branch."""
    text = f"\"'><pwned>&{field}"
    planted.add(text)
    return text


class Project:
    def __init__(self, home):
        self.home = home
        self.top = home / hostile("folder-name")
        self.top.mkdir()
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "TZ": "UTC"}

    def run(self, *words, stdin=""):
        done = subprocess.run(
            words, cwd=self.top, env=self.env, input=stdin, text=True, capture_output=True
        )
        assert done.returncode == 0, done
        return done.stdout

    def ctxlog(self, *words, **more):
        return self.run(BINARY, *words, **more)

    def commit(self, file, line, *messages):
        with open(self.top / file, "a") as out:
            print(line, file=out)
        self.run("git", "add", "--", file)
        self.run("git", "commit", "-q", *[f"--message={message}" for message in messages])
        return self.run("git", "rev-parse", "HEAD").strip()

    def transcript(self, session, commit, prompt, reply, tool="Read"):
        def call(name, given, output):
            return [
                ("assistant", [{"type": "tool_use", "id": name, "name": name, "input": given}]),
                ("user", [{"type": "tool_result", "tool_use_id": name, "content": output}]),
            ]

        messages = [
            ("user", prompt),
            *call(tool, {}, hostile("output")),
            *call(
                "Bash", {"command": "git commit # " + hostile("command")}, f"[main {commit}] Done"
            ),
            ("assistant", [{"type": "text", "text": reply}]),
        ]
        common = {
            "sessionId": session,
            "cwd": str(self.top),
            "gitBranch": hostile("session-branch"),
            "timestamp": datetime.now(timezone.utc).isoformat(),
        }
        records = [
            {"type": kind, "uuid": f"{session}{n}", "message": {"content": content}, **common}
            for n, (kind, content) in enumerate(messages)
        ]
        folder = self.home / ".claude/projects/p"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{session}.jsonl").write_text(
            "".join(json.dumps(record) + "\n" for record in records)
        )

    def fill(self):
        file = hostile("file-name") + ".py"
        head = self.fill_history(file)
        self.fill_sessions(head)
        self.fill_store(file)

    def fill_history(self, file):
        """Returns the last commit."""
        self.run("git", "config", "user.name", "A " + hostile("author") + " Z")
        planted.discard(hostile("author"))  # git drops angle brackets from a name.
        self.run("git", "config", "user.email", "t@example.test")
        self.commit(file, "import os  # noqa " + hostile("suppression"), "Start")
        tried = self.commit(file, "load = functools.cache(load)", hostile("subject"))
        self.run("git", "revert", "-n", "HEAD")
        self.run(
            "git",
            "commit",
            "-q",
            "-m",
            "Revert it",
            "-m",
            f"This reverts commit {tried}.",
            "-m",
            hostile("reason"),
        )
        self.ctxlog("history", "annotate", "HEAD", hostile("annotation"))
        return self.commit("b.py", "b = 1", "Add b", hostile("body"))

    def fill_sessions(self, head):
        self.transcript(
            hostile("session-name"),
            head,
            hostile("prompt"),
            hostile("reply") + MARKDOWN + "\u202eevil",
            hostile("tool"),
        )
        self.ctxlog("learn", "setup", "--provider=command", f"--command=cat {self.home}/note.md")
        (self.home / "note.md").write_text("A note: " + hostile("note") + MARKDOWN)
        self.ctxlog("learn")
        self.ctxlog("learn", "setup", "--provider=none", "--model", hostile("model"))
        planted.discard(hostile("model"))  # It is the value of a box, which check_settings reads.

    def fill_store(self, file):
        shard = hostile("shard-name")
        job = hostile("job-name")
        for n in range(2):
            self.ctxlog(
                "append",
                "-shard",
                shard,
                "-agent",
                hostile("agent"),
                "-msg",
                hostile("message") + "w" * 300 * n,
                "--tag",
                hostile("tag"),
                "--file",
                hostile("entry-file"),
            )
        with open(self.top / ".ctxlog/long.jsonl", "w") as long_shard:
            for n in range(1, 251):
                print(f'{{"ts":{n},"agent":"w{n % 3}","msg":"step {n}"}}', file=long_shard)
        self.ctxlog("pin", hostile("pin"), "--job", job)
        self.ctxlog("note", hostile("action"), "--add", f"list={hostile('item')}", "--job", job)
        self.ctxlog("sleep", hostile("fold"), "--next", hostile("next"), "--job", job)
        self.ctxlog(
            "activity",
            "start",
            hostile("title"),
            "--path",
            file,
            "--branch",
            hostile("branch"),
            "--agent",
            hostile("worker"),
        )
        self.ctxlog("activity", "start", "The other", "--path", file, "--agent", "w2")
        self.ctxlog("notable", "add", hostile("notable"), "--area", hostile("area"))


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
    queue = [url]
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
        ("/jobs", "ctxlog install"),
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


def check_live_update(page, url, project):
    page.goto(url)
    page.evaluate("window.sameDocument = true")
    project.ctxlog("append", "-shard=fresh", "-msg", hostile("live"))
    project.ctxlog("notable", "add", "The API is frozen")
    expect(page.locator("#entries")).to_contain_text(hostile("live"))
    expect(page.locator("#notables")).to_contain_text("The API is frozen")
    page.locator("#entries li a").first.focus()
    project.ctxlog("append", "-shard=fresher", "-msg=later")
    expect(page.locator("#entries")).to_contain_text("later")
    expect(page.locator(":focus")).to_have_text("fresh")
    assert page.evaluate("window.sameDocument")
    assert page.locator(INTRUDERS).count() == 0


def press_to_go(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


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


def check_settings(page, url, project):
    page.goto(url.replace("?", "settings?"))
    expect(page.get_by_label("Model")).to_have_value(hostile("model"))
    for box, value in ("Sessions for a note", "7"), ("Bytes in a result", "4321"):
        page.get_by_label(box).fill(value)
        press_to_go(page, "Enter")
        expect(page.locator(".saved")).to_be_visible()
        expect(page.get_by_label(box)).to_have_value(value)
    assert "max_bytes = 4321" in (project.home / ".config/ctxlog/config.toml").read_text()
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.get_by_role("button", name="Unwatch")).to_be_visible()
    status = json.loads(project.ctxlog("learn", "status", "--json"))
    assert status["maxSessions"] == 7, status
    assert status["watched"] == [str(project.top)], status

    commit = project.commit("c.py", "c = 1", "Add c")
    project.transcript("later", commit, "Please add c", "It is there.")
    expect(page.locator("#learning")).to_contain_text("a note from 1 session")
    page.locator("#learning a").click()
    expect(page.locator(".markdown")).to_contain_text("Please add c")


def watch_for_faults(page, origin):
    """Returns a list that gains each error of the page, and each request to another origin."""
    faults = []

    def on_console(message):
        if message.type == "error":
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith(origin):
            faults.append(request.url)

    page.on("console", on_console)
    page.on("request", on_request)
    page.on("pageerror", faults.append)
    return faults


def main(home, playwright):
    project = Project(home)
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
        check_live_update(page, url, project)
        check_keys(page, url)
        check_settings(page, url, project)
        assert not faults, faults
        page.goto(url)
        server.send_signal(signal.SIGINT)
        assert server.wait(MAX_WAIT_SECONDS) == 0
        expect(page.locator("#status")).to_contain_text("has stopped")
    print(f"ok: {len(PAGES)} pages, with hostile text in {len(planted)} fields")


with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    main(Path(folder).resolve(), driver)
