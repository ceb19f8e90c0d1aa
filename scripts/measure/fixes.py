#!/usr/bin/env python3
"""Prints what the hook would say at each failed command of real sessions, for a reader to judge.

Usage: fixes.py BINARY CLONE..

The sessions are replayed in order of time, and each knows only of those before it. Below each hint
stand the next things that the session really did.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

from corpus import Machine, Session, load_sessions
from replay import Event, events

SHOWN_CALLS = 4
SHOWN_CHARS = 130


def start_time(session: Session) -> str:
    match = re.search(r'"timestamp": ?"([^"]+)"', session.text)
    return match.group(1) if match else ""


def describe(event: Event) -> str:
    arguments = event.fields["tool_input"]
    target = arguments.get("command") or Path(arguments.get("file_path", "")).name
    return " ".join(f"{event.fields['tool_name']} {target}".split())[:SHOWN_CHARS]


def replay(machine: Machine, session: Session) -> int:
    """Returns how many hints there were."""
    calls = [event for event in events(session) if event.name.startswith("PostToolUse")]
    host = "codex" if session.is_codex() else "claude"
    transcript = machine.home / "running.jsonl"
    common = {"session_id": session.id, "cwd": str(machine.top), "transcript_path": str(transcript)}
    count = 0
    for index, event in enumerate(calls):
        if event.fields["tool_name"] != "Bash":
            continue
        transcript.write_text("".join(json.dumps(record) + "\n" for record in event.records))
        payload = {**common, "hook_event_name": event.name, **event.fields}
        reply = machine.run("hook", host, stdin=json.dumps(payload))
        if "had this error" not in reply:
            continue
        count += 1
        failing = json.loads(machine.run("wake", "--json", "--job", session.id))["state"]["failing"]
        print(f"\n{describe(event)}\n  error: {failing[-1]['error'][:SHOWN_CHARS]}")
        print(" ", json.loads(reply)["hookSpecificOutput"]["additionalContext"].splitlines()[1])
        later = [call for call in calls[index + 1 :] if call.fields["tool_name"] not in ("Read", "Grep")]
        for call in later[:SHOWN_CALLS]:
            print(f"  next: {describe(call)}")
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("clones", type=Path, nargs="+")
    arguments = parser.parse_args()
    count = 0
    for clone in arguments.clones:
        sessions = sorted(load_sessions(clone), key=start_time)
        with tempfile.TemporaryDirectory() as folder:
            machine = Machine(Path(folder), arguments.binary, clone)
            machine.relocate(sessions)
            for session in sessions:
                count += replay(machine, session)
                machine.add_transcript(session)
                machine.run("recall", "--kind=session", "anything")
    print(f"\n{count} hints")


if __name__ == "__main__":
    main()
