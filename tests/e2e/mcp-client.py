"""usage: python mcp-client.py CTXLOG_BINARY

Calls every tool of `ctxlog mcp` through the official Python SDK, in a scratch repository.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

REASON = "Edits went unnoticed."
SETUP = f"""
git init -q -b main; git config user.name T; git config user.email t@example.test
echo 'load = read  # noqa' > a.py; git add a.py; git commit -qm Start
echo 'load = functools.cache(load)' >> a.py; git commit -qam 'Cache the loader'
git revert -n HEAD; git commit -qm 'Revert "Cache the loader"' -m '{REASON}' -m "This reverts commit $(git rev-parse HEAD)."
"""
# Each tool, its arguments, and a text that its result must have.
CALLS = [
    ("logbook_digest", {}, REASON),
    ("brief", {"paths": ["a.py"]}, REASON),
    ("recall", {"text": "unnoticed edit"}, REASON),
    ("shard", {"action": "append", "shard": "s", "msg": "hello"}, "ok: appended"),
    ("shard", {"action": "list"}, '"entries":1'),
    ("job", {"action": "pin", "text": "Use tabs"}, "ok: pin 1"),
    ("job", {"action": "resume", "job": "default"}, "Use tabs"),
    (
        "worklog",
        {"action": "notable", "text": "Frozen", "paths": ["a.py"], "level": "high"},
        "ok: added",
    ),
    ("worklog", {"action": "check", "paths": ["a.py"]}, "Frozen"),
    ("logbook_query", {"revert": True}, '"revert":true'),
    ("logbook_context", {"file": "a.py"}, "still stands"),
    ("logbook_audit", {}, "a.py:1"),
    (
        "logbook_annotate",
        {"sha": "HEAD", "why": "Stale", "span": REASON, "side": "message"},
        "ok: saved",
    ),
    ("get_agent_history", {"response_format": "json"}, '"userMessage":"Undo the cache"'),
    ("get_commit_knowledge", {}, "Asked: Undo the cache"),
]


def prepare(binary, home):
    """Makes a repository with a revert, its session and its note. Returns how to start the server."""
    project = home / "project"
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    (home / ".claude/projects/p").mkdir(parents=True)
    project.mkdir()
    script = SETUP + "git rev-parse HEAD"
    head = subprocess.check_output(["bash", "-ec", script], cwd=project, env=env, text=True).strip()
    messages = [
        ("user", "Undo the cache"),
        (
            "assistant",
            [{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "git commit"}}],
        ),
        ("user", [{"type": "tool_result", "tool_use_id": "c", "content": f"[main {head}] Revert"}]),
    ]
    with open(home / ".claude/projects/p/s.jsonl", "w") as transcript:
        for number, (kind, content) in enumerate(messages):
            record = {
                "type": kind,
                "uuid": str(number),
                "sessionId": "s",
                "cwd": str(project),
                "message": {"content": content},
            }
            print(json.dumps(record), file=transcript)
    subprocess.run([binary, "learn"], cwd=project, env=env, check=True)
    return StdioServerParameters(command=binary, args=["mcp"], cwd=project, env=env)


async def check(server):
    steps = []

    async def progress(done, total, _message):
        steps.append((done, total))

    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        listed = await session.list_tools()
        assert {tool.name for tool in listed.tools} == {name for name, _, _ in CALLS}
        for name, arguments, expected in CALLS:
            result = await session.call_tool(name, arguments, progress_callback=progress)
            text = "\n".join(block.text for block in result.content)
            assert not result.model_dump(by_alias=True)["isError"], f"{name}: {text}"
            assert expected in text, f"{name}: {text}"
            print(f"{name}: ok")
    # Only the first call scans the three commits.
    assert steps == [(3, 3)], steps


with tempfile.TemporaryDirectory() as folder:
    asyncio.run(check(prepare(os.path.abspath(sys.argv[1]), Path(folder).resolve())))
