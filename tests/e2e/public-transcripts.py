#!/usr/bin/env python3
"""usage: public-transcripts.py CTXLOG SAMPLES

Puts each of other projects' sample transcripts where its host would, in a temporary home, and checks
what ctxlog reads against SAMPLES/expected.json.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

# Where a sample belongs below the home, by the start of its name.
PLACES = {
    "claude-code/": ".claude/projects/p/s.jsonl",
    "codex/": ".codex/sessions/2026/01/01/rollout-s.jsonl",
    "copilot/cli": ".copilot/session-state/s/events.jsonl",
    "copilot/vscode-snapshot": ".config/Code/User/workspaceStorage/h/chatSessions/s.json",
    "copilot/vscode-mutation": ".config/Code/User/workspaceStorage/h/chatSessions/s.jsonl",
    "cursor/": ".cursor/projects/p/agent-transcripts/s/s.jsonl",
    "gemini/": ".gemini/tmp/p/chats/session-s.jsonl",
    "hermes/legacy": ".hermes/sessions/session_s.json",
    "hermes/rows": ".hermes/state.db",
    "openclaw/": ".openclaw/agents/main/sessions/s.jsonl",
    "pi/": ".pi/agent/sessions/p/s.jsonl",
}
# This sample has messages, but no table of sessions to list them by.
INCOMPLETE = "opencode/"


def create_table(database, name, rows):
    columns = sorted({column for row in rows for column in row})
    database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
    placeholders = ", ".join("?" for _ in columns)
    for row in rows:
        values = [row.get(column) for column in columns]
        values = [json.dumps(value) if isinstance(value, list) else value for value in values]
        database.execute(f"INSERT INTO {name} VALUES ({placeholders})", values)


def create_database(sample, path):
    """A sample of Hermes's rows is a list of messages, or a session with its messages."""
    data = json.loads(sample.read_text())
    if isinstance(data, list):
        messages = data
        session = {"id": messages[0]["session_id"], "started_at": 1.0}
    else:
        messages = data["messages"]
        session = data["session"]
    with sqlite3.connect(path) as database:
        create_table(database, "sessions", [session])
        create_table(database, "messages", messages)


def put_in_place(samples, name, home):
    place = next(place for start, place in PLACES.items() if name.startswith(start))
    path = Path(home, place)
    path.parent.mkdir(parents=True)
    if path.suffix == ".db":
        create_database(samples / name, path)
    else:
        shutil.copyfile(samples / name, path)


def sessions(binary, home, *args):
    command = [binary, "sessions", *args, "--json"]
    done = subprocess.run(command, env={"HOME": home}, cwd=home, check=True, capture_output=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def read_sample(binary, samples, name):
    """What ctxlog makes of a sample, in the fields of expected.json."""
    with tempfile.TemporaryDirectory() as home:
        put_in_place(samples, name, home)
        [row] = sessions(binary, home, "--all")
        turns = sessions(binary, home, "show", row["id"])[0]["turns"]
    assert len(turns) == row["turnCount"], name
    first_prompt = turns[0]["userMessage"][:40] if turns else None
    return {"user_turns": len(turns), "first_user_40": first_prompt, "cwd": row["cwd"]}


def main(binary, samples):
    expected = json.loads(Path(samples, "expected.json").read_text())
    names = [name for name in expected if not name.startswith(INCOMPLETE)]
    wrong = 0
    for name in names:
        found = read_sample(Path(binary).resolve(), Path(samples), name)
        if any(expected[name][key] != value for key, value in found.items()):
            wrong += 1
            print(f"{name}: found {found}, expected {expected[name]}")
    print(f"{len(names) - wrong} of {len(names)} samples are read as expected")
    return 0 if names and wrong == 0 else 1


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
