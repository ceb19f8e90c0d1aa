#!/usr/bin/env python3
"""Replays real sessions through the hook, and counts the facts that their wake-ups have.

Usage: wake_ups.py BINARY REPOSITORY.. [--save FOLDER] [--misses]

A session is woken at each compaction that it had. One that had none is woken three quarters of the
way through, if it is long enough. The facts are taken from the transcript by the rules in `Facts`,
which share no code with ctxlog.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from corpus import Machine, Session, git, load_sessions
from replay import Event, events

MIN_EVENTS = 60
SHORT_REPLY_BYTES = 40
CHECK = re.compile(r"(^|&& )(go|npm|pnpm|bun|npx|cargo)\b[^|;&'\"]*\b(test|build|lint|vitest|tsc)\b")
FAILURE = re.compile(r"^\W*(Tests:? +)?[1-9]\d* fail|error TS\d|^Found [1-9]\d* error", re.MULTILINE)
COMMIT = re.compile(r"^\[\S+ ([0-9a-f]{7,})\] ", re.MULTILINE)


@dataclass
class Fact:
    kind: str
    # The wake-up has the fact if it has these letters and digits.
    text: str


def plain(text: str) -> str:
    """Letters and digits alone, since a wake-up quotes lines and drops the marks of Markdown."""
    return re.sub(r"[\W_]+", "", re.sub(r"\]\(/[^)]*\)", "", text))


def opening(text: str) -> str:
    """The first line that says something, up to its first stop."""
    lines = [line for line in text.splitlines() if plain(line) and not line.startswith("```")]
    return plain(re.split(r"(?<=\w\w[.!?]) ", lines[0])[0])[:40] if lines else ""


def closing(report: str) -> str:
    """The last sentence that is outside code and tables, and announces nothing."""
    lines = [line.strip() for part in report.split("```")[::2] for line in part.splitlines()]
    lines = [line for line in lines if plain(line) and not line.startswith(("|", "#", "agentId"))]
    lines = [line for line in lines if not line.rstrip("*").endswith(":")]
    sentences = re.split(r"(?<=[.!?]) ", re.sub(r"^\d+\. ", "", lines[-1])) if lines else [""]
    return plain(sentences[-1])[:40]


@dataclass
class Facts:
    """What a session has said and done so far."""

    prompts: list[str] = field(default_factory=list)
    statement: str = ""
    is_statement_new: bool = False
    question: str = ""
    plan: str = ""
    todos: dict[str, tuple[str, str]] = field(default_factory=dict)
    commit: str = ""
    failing: str = ""
    report: str = ""

    def add(self, event: Event) -> None:
        if event.said:
            self.statement = event.said
            self.is_statement_new = True
        if event.name == "UserPromptSubmit" and not event.fields["prompt"].startswith("<"):
            self.add_prompt(event.fields["prompt"])
        elif event.name == "SubagentStop":
            self.report = event.fields["last_assistant_message"]
        elif event.name in ("PostToolUse", "PostToolUseFailure"):
            self.add_call(event)

    def add_prompt(self, prompt: str) -> None:
        self.prompts.append(prompt)
        self.question = ""
        is_reply = len(prompt) <= SHORT_REPLY_BYTES and not prompt.startswith("/")
        if is_reply and self.is_statement_new and self.statement.endswith("?"):
            self.question = plain(self.statement)[-25:]
        self.is_statement_new = False

    def add_call(self, event: Event) -> None:
        tool = event.fields["tool_name"]
        arguments = event.fields["tool_input"]
        response = event.fields.get("tool_response")
        if tool == "Bash":
            self.add_command(arguments.get("command") or "", event)
        elif tool == "ExitPlanMode" and isinstance(response, dict):
            self.plan = response.get("plan") or self.plan
        elif tool in ("TodoWrite", "update_plan"):
            todos = arguments.get("todos") or arguments.get("plan") or []
            self.todos = {
                str(index): (todo.get("content") or todo["step"], todo["status"])
                for index, todo in enumerate(todos)
            }
        elif tool == "TaskCreate" and isinstance(response, dict) and "task" in response:
            self.todos[response["task"]["id"]] = (arguments["subject"], "pending")
        elif tool == "TaskUpdate" and arguments.get("taskId") in self.todos:
            text, status = self.todos[arguments["taskId"]]
            changed = (arguments.get("subject", text), arguments.get("status", status))
            self.todos[arguments["taskId"]] = changed

    def add_command(self, command: str, event: Event) -> None:
        commits = COMMIT.findall(event.output)
        if commits and re.search(r"\bgit\b.*\bcommit\b", command):
            self.commit = commits[-1]
        check = CHECK.search(command)
        if check:
            codes = [record["payload"]["item"]["exit_code"] for record in event.records]
            has_failed = event.name == "PostToolUseFailure" or any(codes)
            # A check that is followed by other steps may not be what failed.
            is_last = not re.search(r"[|;&]", command[check.end() :].replace("2>&1", ""))
            is_failing = (has_failed and is_last) or FAILURE.search(event.output)
            self.failing = check.group(3) if is_failing else ""

    def now(self) -> list[Fact]:
        facts = []
        substantial = [prompt for prompt in self.prompts if len(prompt) > SHORT_REPLY_BYTES]
        if substantial and substantial[0] == self.prompts[0]:
            facts.append(Fact("task", opening(substantial[0])))
        if self.prompts:
            facts.append(Fact("latest request", opening(self.prompts[-1])))
        open_todos = [text for text, status in self.todos.values() if status in ("pending", "in_progress")]
        for kind, text in [
            ("last statement", opening(self.statement)),
            ("question behind a short reply", self.question),
            ("approved plan", opening(self.plan)),
            ("next todo", opening(open_todos[0]) if open_todos else ""),
            ("last commit", self.commit),
            ("failing check", self.failing),
            ("subagent's closing line", closing(self.report)),
        ]:
            if text:
                facts.append(Fact(kind, text))
        return facts


@dataclass
class WakeUp:
    name: str
    text: str
    facts: list[Fact]

    def has(self, fact: Fact) -> bool:
        text = self.text
        if fact.kind == "failing check":
            text = text.partition("\n## Still failing")[2].partition("\n## ")[0]
        return fact.text in plain(text)


def replay(machine: Machine, session: Session) -> list[WakeUp]:
    all_events = list(events(session))
    wake = Event([], "SessionStart", {"source": "compact"})
    if not any(event.name == wake.name for event in all_events):
        if len(all_events) < MIN_EVENTS:
            return []
        all_events.insert(len(all_events) * 3 // 4, wake)
    while all_events[-1].name != wake.name:
        all_events.pop()

    host = "codex" if session.is_codex() else "claude"
    transcript = machine.home / f"{session.id}.jsonl"
    common = {"session_id": session.id, "cwd": str(machine.top), "transcript_path": str(transcript)}
    facts = Facts()
    wake_ups = []
    with transcript.open("w") as file:
        for number, event in enumerate(all_events):
            file.writelines(json.dumps(record) + "\n" for record in event.records)
            file.flush()
            facts.add(event)
            if not event.name:
                continue
            payload = {**common, "hook_event_name": event.name, "prompt_id": str(number), **event.fields}
            reply = machine.run("hook", host, stdin=json.dumps(payload))
            if event.name == wake.name and reply:
                text = json.loads(reply)["hookSpecificOutput"]["additionalContext"]
                wake_ups.append(WakeUp(f"{session.id[:13]}-{number}", text, facts.now()))
    return wake_ups


def measure(binary: Path, repository: Path) -> list[WakeUp]:
    sessions = load_sessions(repository)
    wake_ups = []
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder), binary, repository)
        machine.relocate(sessions)
        # The clone has no files, so its branch gets none either, and one that is uncommitted.
        git(machine.top, "switch", "--quiet", "--force", "--orphan", "replayed-branch")
        (machine.top / "uncommitted-file").touch()
        for session in sessions:
            wake_ups += replay(machine, session)
            for job in machine.run("jobs", "--json").splitlines():
                machine.run("jobs", "remove", json.loads(job)["job"])
    for wake_up in wake_ups:
        wake_up.facts.append(Fact("branch", "replayedbranch"))
        wake_up.facts.append(Fact("uncommitted file", "uncommittedfile"))
    return wake_ups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--save", type=Path, help="write each wake-up to this folder")
    parser.add_argument("--misses", action="store_true", help="name each fact that is missing")
    arguments = parser.parse_args()

    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda path: measure(arguments.binary, path), arguments.repositories)
        wake_ups = [wake_up for result in results for wake_up in result]
    wanted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for wake_up in wake_ups:
        if arguments.save:
            arguments.save.mkdir(parents=True, exist_ok=True)
            (arguments.save / f"{wake_up.name}.md").write_text(wake_up.text)
        for fact in wake_up.facts:
            wanted[fact.kind] += 1
            if wake_up.has(fact):
                found[fact.kind] += 1
            elif arguments.misses:
                print(f"{wake_up.name} lacks its {fact.kind}: {fact.text}")
    print(f"{len(wake_ups)} wake-ups")
    for kind, count in wanted.items():
        print(f"{kind}: {found[kind]} of {count} ({100 * found[kind] / count:.1f}%)")


if __name__ == "__main__":
    main()
