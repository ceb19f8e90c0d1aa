"""Turns a real transcript back into the events that its host would have given to hooks."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from corpus import Record, Session

EXIT_CODE = re.compile(r"(?:Process exited with code|Exit code:) (-?\d+)")


@dataclass
class Event:
    """What a host writes to its transcript, and the hook that follows it."""

    records: list[Record] = field(default_factory=list)
    name: str = ""
    fields: dict[str, Any] = field(default_factory=dict)
    # The agent's words in those records.
    said: str = ""
    output: str = ""


def events(session: Session) -> Iterator[Event]:
    host_events = codex_events(session) if session.is_codex() else claude_events(session)
    # A transcript does not record the end of a turn, but words after which no call came are one.
    closing = ""
    for event in host_events:
        if event.name == "UserPromptSubmit" and closing:
            yield Event([], "Stop", {"last_assistant_message": closing})
        if event.said or event.name:
            closing = event.said
        yield event


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    return "\n".join(block.get("text", "") for block in content if isinstance(block, dict)).strip()


def claude_events(session: Session) -> Iterator[Event]:
    calls: dict[str, Record] = {}
    for record in session.records():
        message = record.get("message")
        if record.get("subtype") == "compact_boundary":
            yield Event([record], "SessionStart", {"source": "compact"})
        elif record.get("isSidechain") or not isinstance(message, dict):
            continue
        elif record.get("type") == "assistant":
            for block in message["content"]:
                if isinstance(block, dict) and block.get("type") == "tool_use":
                    calls[block["id"]] = block
            is_hosts = message.get("model") == "<synthetic>"
            yield Event([record], said="" if is_hosts else text_of(message["content"]))
        elif record.get("type") == "user":
            yield from claude_user_events(record, calls)


def claude_user_events(record: Record, calls: dict[str, Record]) -> Iterator[Event]:
    content = record["message"]["content"]
    blocks = content if isinstance(content, list) else []
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for result in results:
        if result["tool_use_id"] in calls:
            yield from claude_call_events(record, calls.pop(result["tool_use_id"]), result)
    prompt = text_of(content)
    if results or not prompt or record.get("isMeta") or record.get("isCompactSummary"):
        return
    # The hook gets a slash command as it was typed.
    command = re.search(r"<command-name>(.*?)</command-name>", prompt)
    if command:
        if not prompt.startswith("<command-message>"):
            return
        arguments = re.search(r"<command-args>(.*?)</command-args>", prompt, re.DOTALL)
        prompt = f"{command.group(1)} {arguments.group(1) if arguments else ''}".strip()
    if not prompt.startswith(("<local-command", "<bash-", "[Request interrupted")):
        yield Event([record], "UserPromptSubmit", {"prompt": prompt})


def claude_call_events(record: Record, call: Record, result: Record) -> Iterator[Event]:
    output = text_of(result.get("content"))
    fields = {"tool_name": call["name"], "tool_input": call["input"], "tool_use_id": call["id"]}
    if not result.get("is_error"):
        response = record.get("toolUseResult", {"stdout": output})
        if call["name"] in ("Agent", "Task") and response.get("status") == "completed":
            report = text_of(response.get("content"))
            worker = {"agent_id": call["id"], "agent_type": call["input"].get("subagent_type", "task")}
            yield Event([], "SubagentStop", {**worker, "last_assistant_message": report})
        yield Event([], "PostToolUse", {**fields, "tool_response": response}, output=output)
    elif output.startswith("Exit code"):
        yield Event([], "PostToolUseFailure", {**fields, "error": output}, output=output)
    else:
        yield Event([record], "PostToolBatch", {"tool_calls": [{**fields, "tool_response": output}]})


def codex_events(session: Session) -> Iterator[Event]:
    calls: dict[str, Record] = {}
    # A command that outlives its call is reported when a later call finds it finished.
    running: dict[str, Record] = {}
    for record in session.records():
        payload = record.get("payload", {})
        kind = payload.get("type")
        if record.get("type") == "compacted":
            yield Event([], "SessionStart", {"source": "compact"})
        elif kind == "user_message":
            yield Event([record], "UserPromptSubmit", {"prompt": payload["message"]})
        elif kind == "message" and payload.get("role") == "assistant":
            yield Event([record], said=text_of(payload["content"]))
        elif kind in ("function_call", "custom_tool_call"):
            calls[payload["call_id"]] = payload
        elif kind in ("function_call_output", "custom_tool_call_output"):
            call = calls.pop(payload["call_id"], None)
            if call is not None:
                yield from codex_call_events(call, text_of(payload["output"]), running)


def codex_call_events(call: Record, output: str, running: dict[str, Record]) -> Iterator[Event]:
    name = call["name"]
    arguments = json.loads(call["arguments"]) if "arguments" in call else {"command": call["input"]}
    header, _, printed = output.partition("Output:\n")
    if name == "write_stdin":
        if not EXIT_CODE.search(header) or str(arguments["session_id"]) not in running:
            return
        arguments = running.pop(str(arguments["session_id"]))
    records = []
    if name in ("exec_command", "write_stdin", "shell_command"):
        process = re.search(r"Process running with session ID (\d+)", header)
        if process:
            running[process.group(1)] = arguments
            return
        code = EXIT_CODE.search(header)
        item = {"id": call["call_id"], "exit_code": int(code.group(1)) if code else 0}
        records = [{"type": "event_msg", "payload": {"type": "item_completed", "item": item}}]
        name = "Bash"
        arguments = {"command": arguments.get("cmd") or arguments.get("command")}
        output = printed
    fields = {"tool_name": name, "tool_input": arguments, "tool_use_id": call["call_id"]}
    yield Event(records, "PostToolUse", {**fields, "tool_response": output}, output=output)
