#!/usr/bin/env python3
"""Measures how often `recall` finds the session that answers a question.

Usage: recall.py BINARY CLONE QUESTIONS [CLONE QUESTIONS].. [--misses]

A file of questions has tab-separated columns: the starts of the right sessions' ids, a question,
and the same as keywords. Every kind of result counts towards a session's rank. A question
whose sessions are `none` should have no result.
"""

import argparse
import csv
import json
import tempfile
from collections import Counter
from pathlib import Path

from corpus import Machine, load_sessions

FORMS = ["question", "keywords"]


def rank_of(machine: Machine, query: str, right: tuple[str, ...]) -> int | None:
    rows = machine.run("recall", "--json", "--limit=5", "--", query).splitlines()
    for rank, line in enumerate(rows, 1):
        row = json.loads(line)
        if row["kind"] == "session" and row["id"].startswith(right):
            return rank
    return None


def measure(machine: Machine, questions: Path, shows_misses: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    with questions.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in rows:
        if row["sessions"] == "none":
            counts["unanswerable"] += 1
            for form in FORMS:
                counts[f"{form} silent"] += not machine.run("recall", "--json", "--", row[form])
            continue
        counts["all"] += 1
        for form in FORMS:
            rank = rank_of(machine, row[form], tuple(row["sessions"].split(",")))
            counts[f"{form} first"] += rank == 1
            counts[f"{form} in five"] += rank is not None
            if shows_misses and rank != 1:
                print(f"{row['sessions']} has rank {rank} for: {row[form]}")
    return counts


def summary(counts: Counter[str]) -> str:
    lines = []
    for form in FORMS:
        if counts["all"]:
            first, in_five = counts[f"{form} first"], counts[f"{form} in five"]
            lines.append(f"as {form}, {first} first and {in_five} in the first five of {counts['all']}")
        if counts["unanswerable"]:
            lines.append(f"as {form}, {counts[f'{form} silent']} of {counts['unanswerable']} rightly have no result")
    return "".join(f"\n  {line}" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("pairs", type=Path, nargs="+", metavar="CLONE QUESTIONS")
    parser.add_argument("--misses", action="store_true", help="print each query that is not first")
    arguments = parser.parse_args()

    total: Counter[str] = Counter()
    for clone, questions in zip(arguments.pairs[::2], arguments.pairs[1::2], strict=True):
        sessions = load_sessions(clone)
        with tempfile.TemporaryDirectory() as folder:
            machine = Machine(Path(folder), arguments.binary, clone)
            machine.relocate(sessions)
            for session in sessions:
                machine.add_transcript(session)
            counts = measure(machine, questions, arguments.misses)
        print(f"{questions.stem}:{summary(counts)}")
        total += counts
    print(f"in all:{summary(total)}")


if __name__ == "__main__":
    main()
