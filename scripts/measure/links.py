#!/usr/bin/env python3
"""Measures how often `ctxlog sessions for` names the session that wrote a commit.

A person's own commit is credited to whichever session was open, so a commit counts only if a session
that its trailer leads to wrote a third of its added lines.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import corpus

MIN_WRITTEN_SHARE = 1 / 3
# Shorter lines, such as a closing brace, are in every session.
MIN_LINE_LENGTH = 8
CALL_TYPES = ("tool_use", "function_call", "custom_tool_call")


@dataclass
class Case:
    commit: str
    writers: set[str]


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key != "old_string":
                yield from strings_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from strings_in(inner)


def call_inputs(value: Any) -> Iterator[Any]:
    """The inputs of the tool calls anywhere in a record, which includes a subagent's."""
    if isinstance(value, list):
        for inner in value:
            yield from call_inputs(inner)
    elif isinstance(value, dict) and value.get("type") in CALL_TYPES:
        yield value.get("input")
        try:
            yield json.loads(value.get("arguments", "null"))
        except ValueError:
            pass
    elif isinstance(value, dict):
        yield from call_inputs(list(value.values()))


def written_lines(session: corpus.Session) -> set[str]:
    lines = set()
    for text in strings_in(list(call_inputs(list(session.records())))):
        is_patch = "*** Begin Patch" in text
        for line in text.splitlines():
            if not is_patch:
                lines.add(line.strip())
            elif line.startswith("+"):
                lines.add(line[1:].strip())
    return lines


def added_lines(repository: Path, commit: str) -> list[str]:
    patch = corpus.git(repository, "show", "--format=", "--unified=0", commit)
    added = [line[1:].strip() for line in patch.splitlines() if re.match(r"\+(?!\+\+ )", line)]
    return [line for line in added if len(line) >= MIN_LINE_LENGTH]


def find_cases(repository: Path, sessions: list[corpus.Session]) -> list[Case]:
    written = {session.id: written_lines(session) for session in sessions}
    log = corpus.git(
        repository, "log", "--all", "--no-merges", "--grep=Entire-Checkpoint:", "--format=%H %B%x00"
    )
    cases = []
    for entry in log.split("\0")[:-1]:
        commit = entry.split()[0]
        checkpoints = set(re.findall(r"Entire-Checkpoint: (\w+)", entry))
        credited = [session.id for session in sessions if session.checkpoints & checkpoints]
        if not credited:
            continue
        added = added_lines(repository, commit)
        writers = set()
        for session_id in credited:
            own = sum(line in written[session_id] for line in added)
            if added and own >= MIN_WRITTEN_SHARE * len(added):
                writers.add(session_id)
        if writers:
            cases.append(Case(commit, writers))
    return cases


def measure(options: argparse.Namespace, repository: Path) -> Counter[str]:
    sessions = corpus.load_sessions(repository)
    cases = find_cases(repository, sessions)
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        machine = corpus.Machine(Path(folder).resolve(), options.binary, repository)
        if not options.moved:
            machine.relocate(sessions)
        for session in sessions:
            machine.add_transcript(session)
        for case in cases:
            rows = machine.run("sessions", "for", case.commit, "--json").splitlines()
            verdict = "nothing"
            if rows:
                verdict = "right" if json.loads(rows[0])["id"] in case.writers else "wrong"
            verdicts[verdict] += 1
            if options.verbose and verdict != "right":
                print(verdict, case.commit, sorted(case.writers), rows[:2])
    return verdicts


def report(name: str, verdicts: Counter[str]) -> None:
    total = verdicts.total()
    shares = []
    for verdict in ("right", "nothing", "wrong"):
        shares.append(f"{verdicts[verdict]} {verdict} ({verdicts[verdict] / max(total, 1):.1%})")
    print(f"{name}: {total} commits, {', '.join(shares)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--moved", action="store_true", help="leave the transcripts' paths alone")
    parser.add_argument("--verbose", action="store_true", help="print each commit that is missed")
    options = parser.parse_args()
    all_verdicts: Counter[str] = Counter()
    for repository in options.clones:
        verdicts = measure(options, repository)
        report(str(repository), verdicts)
        all_verdicts += verdicts
    report("in all", all_verdicts)


if __name__ == "__main__":
    main()
