#!/usr/bin/env python3
"""usage: leads.py CTXLOG_BINARY REPOSITORY...

Reads every tracked file through the hook, each in a new session. Prints what is told, and for what share of the files.
"""

import json
import os
import subprocess
import sys
import tempfile


def run(words, repository, home, stdin=None):
    env = {"PATH": os.environ["PATH"], "HOME": home, "CTXLOG_DIR": f"{home}/store"}
    return subprocess.check_output(words, cwd=repository, env=env, input=stdin, text=True)


def measure(binary, repository, home):
    # Hooks would build the index too, but over some sessions.
    run([binary, "brief"], repository, home)
    files = run(["git", "ls-files"], repository, home).splitlines()
    sizes = []
    for number, file in enumerate(files):
        payload = {
            "session_id": f"s{number}",
            "cwd": repository,
            "hook_event_name": "PostToolUse",
            "tool_name": "Read",
            "tool_input": {"file_path": file},
        }
        reply = run([binary, "hook", "claude"], repository, home, json.dumps(payload))
        if not reply:
            continue
        told = json.loads(reply)["hookSpecificOutput"]["additionalContext"]
        sizes.append(len(told.encode()))
        _heading, leads = told.split("\n", 1)
        print(leads, end="")
    mean = sum(sizes) // max(len(sizes), 1)
    name = os.path.basename(repository)
    print(f"== {name}: {len(sizes)} of {len(files)} files, {mean} bytes on average")


def main(binary, *repositories):
    for repository in repositories:
        with tempfile.TemporaryDirectory() as home:
            measure(os.path.abspath(binary), os.path.abspath(repository), home)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
