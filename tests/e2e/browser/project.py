"""A scratch repository in which every field that the viewer shows holds hostile text."""

import json
import os
import subprocess
from datetime import datetime, timezone

MARKDOWN = "\n\n![picture](http://remote.invalid/i.png) [link](javascript:pwned=1)\n\n<script>pwned=1</script>\n\n|a|\n|-:|\n|b|\n\n"
# What would be in a page if a hostile text had been taken for markup.
INTRUDERS = "pwned, [style], main :is(img, script, iframe), [href^='javascript' i]"
# Every hostile text that was stored. Each must show, as text, on some page.
planted = set()


def hostile(field):
    """It breaks out of text and of either kind of attribute, and is still a valid name for a file or a branch."""
    text = f"\"'><pwned>&{field}"
    planted.add(text)
    return text


class Project:
    def __init__(self, home, binary):
        self.binary = binary
        self.home = home
        self.top = home / hostile("folder-name")
        self.top.mkdir()
        # When each session began.
        self.starts = {}
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "TZ": "UTC"}

    def run(self, *words, stdin=""):
        done = subprocess.run(
            words, cwd=self.top, env=self.env, input=stdin, text=True, capture_output=True
        )
        assert done.returncode == 0, done
        return done.stdout

    def ctxlog(self, *words, **more):
        return self.run(self.binary, *words, **more)

    def commit(self, file, line, *messages):
        with open(self.top / file, "a") as out:
            print(line, file=out)
        self.run("git", "add", "--", file)
        self.run("git", "commit", "-q", *[f"--message={message}" for message in messages])
        return self.run("git", "rev-parse", "HEAD").strip()

    def transcript(self, session, commit, prompt, reply, tool="Read"):
        """Without a reply, the agent has just committed and is still at work."""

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
        ]
        if reply:
            messages.append(("assistant", [{"type": "text", "text": reply}]))
        common = {
            "sessionId": session,
            "cwd": str(self.top),
            "gitBranch": hostile("session-branch"),
            "timestamp": self.starts.setdefault(session, datetime.now(timezone.utc).isoformat()),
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
        self.fill_tasks()
        self.fill_hooked_job()
        self.ctxlog("append", "-shard", hostile("lost-shard"), "-msg", hostile("lost-entry"))
        (self.top / ".ctxlog" / (hostile("lost-shard") + ".jsonl")).unlink()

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
        # It shows only in a command, where its quotes are escaped for a shell.
        planted.discard(hostile("session-name"))
        planted.add("><pwned>&session-name")
        self.ctxlog("learn", "setup", "--provider=command", f"--command=cat {self.home}/note.md")
        (self.home / "note.md").write_text("A note: " + hostile("note") + MARKDOWN)
        self.ctxlog("learn")
        self.ctxlog("learn", "setup", "--provider=none", "--model", hostile("model"))
        planted.discard(hostile("model"))  # It is the value of a box, which check_saving reads.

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
        self.ctxlog("rule", "add", hostile("rule"))
        self.ctxlog("rule", "add", "Mind this file", "--path", hostile("rule-path"))
        many = [f"--add=many={hostile('later-item')}{n}" for n in range(250)]
        self.ctxlog("note", "listed many", *many, "--job", job)
        twelve = [f"--path=shared/{n}.py" for n in range(12)]
        for name in "w3", "w4":
            self.ctxlog("activity", "start", "Twelve", *twelve, "--agent", name, "--branch", name)

    def task(self, verb, *words):
        return self.ctxlog("task", verb, "-shard=fan-out", *words)

    def claim(self, agent):
        return self.task("claim", "-agent", agent).split("\t")[0]

    def fill_tasks(self):
        self.task("add", hostile("task"), *[f"item {n}" for n in range(11)])
        agent = hostile("task-agent")
        self.task("fail", self.claim(agent), "-agent", agent, "-msg", hostile("task-failure"))
        self.task("done", self.claim(agent), "-agent", agent, "-msg", hostile("task-result"))
        self.claim(hostile("task-holder"))

    def fill_hooked_job(self):
        def hook(event, **fields):
            payload = {"session_id": "hooked", "cwd": str(self.top), "hook_event_name": event, **fields}
            self.ctxlog("hook", "claude", stdin=json.dumps(payload))

        def call(name, given):
            hook("PostToolUse", tool_name=name, tool_input=given, tool_use_id=name, tool_response={})

        self.run("git", "switch", "-q", "-c", hostile("job-branch"))
        hook("SessionStart", source="startup")
        hook("UserPromptSubmit", prompt="Rework the login " + hostile("job-title"), prompt_id="1")
        call("ExitPlanMode", {"plan": "Step one: " + hostile("plan-step") + MARKDOWN})
        call("TodoWrite", {"todos": [{"content": hostile("todo"), "status": "pending"}]})
        hook("Stop", last_assistant_message="It works now: " + hostile("statement") + MARKDOWN)
        self.run("git", "switch", "-q", "main")
