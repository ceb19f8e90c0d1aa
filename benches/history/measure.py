#!/usr/bin/env python3
"""usage: measure.py CTXLOG LABELS.tsv CLONE...

Scores `ctxlog history` against labelled commits, and `history search` against plans.tsv beside this script.
A clone's folder is named as its repository is in those files. Exits 1 if a target is missed.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# For each kind of label: the field of an event that flags it, and the lowest F1 that passes.
DETECTORS = [
    ("revert", "revert", 0.9),
    ("suppression", "suppressions", 0.9),
    ("reland", "relands", 0.75),
    ("weakening", "weakened", 0.75),
]


class Clones:
    """The repositories under test, by name."""

    def __init__(self, binary, folders, home):
        self.binary = Path(binary).resolve()
        self.folders = {Path(folder).resolve().name: folder for folder in folders}
        self.env = {"PATH": os.environ["PATH"], "HOME": home, "CTXLOG_DIR": f"{home}/store"}

    def history(self, name, *args):
        command = [self.binary, "history", *args, "--json", "-q"]
        output = subprocess.check_output(command, cwd=self.folders[name], env=self.env)
        return [json.loads(line) for line in output.splitlines()]

    def rows_in(self, path):
        """The rows of a table that are about one of these repositories."""
        with open(path, encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            return [row for row in rows if row["repo"] in self.folders]


def score_detector(kind, field, target, labels, events):
    """Prints a detector's score and its mistakes. Returns whether it meets the target."""
    found = 0
    missed = 0
    false_alarms = 0
    mistakes = []
    for label in labels:
        is_true = label["truth"] == "yes"
        is_flagged = bool(events[label["repo"], label["sha"]][field])
        commit = f"{label['repo']} {label['sha'][:10]} {label['reason']}"
        if is_true and is_flagged:
            found += 1
        elif is_true:
            missed += 1
            mistakes.append(f"  missed: {commit}")
        elif is_flagged:
            false_alarms += 1
            mistakes.append(f"  false: {commit}")
    f1 = 2 * found / max(2 * found + false_alarms + missed, 1)
    flagged = sum(1 for event in events.values() if event[field])
    print(
        f"{kind}: F1 {f1:.2f} (target {target}); "
        f"{found} found, {missed} missed, {false_alarms} false; {flagged} flagged in all"
    )
    for mistake in mistakes:
        print(mistake)
    return f1 >= target


def search_finds(clones, plan, with_file):
    """Whether the commit that undid the plan is among the first five results."""
    args = ["search", plan["plan"], "--limit=5"]
    if with_file:
        args += ["--file", plan["file"]]
    for result in clones.history(plan["repo"], *args):
        if any(commit["sha"].startswith(plan["undone_by"]) for commit in result["commits"]):
            return True
    return False


def score_search(clones, plans, with_file, target):
    """Prints the search's score and its misses. Returns whether it meets the target."""
    missed = [plan for plan in plans if not search_finds(clones, plan, with_file)]
    found = len(plans) - len(missed)
    how = "with a file" if with_file else "from words alone"
    print(f"plans {how}: {found} of {len(plans)} in the top five (target {target:.0%})")
    for plan in missed:
        print(f"  missed: {plan['repo']} {plan['undone_by']} {plan['plan']}")
    return found >= target * len(plans)


def main(binary, labels_file, *folders):
    with tempfile.TemporaryDirectory() as home:
        clones = Clones(binary, folders, home)
        labels = clones.rows_in(labels_file)
        plans = clones.rows_in(Path(__file__).with_name("plans.tsv"))
        events = {}
        for name in clones.folders:
            for event in clones.history(name):
                events[name, event["fullSha"]] = event

        passed = []
        for kind, field, target in DETECTORS:
            its_labels = [label for label in labels if label["kind"] == kind]
            if its_labels:
                passed.append(score_detector(kind, field, target, its_labels, events))
        passed.append(score_search(clones, plans, with_file=True, target=0.9))
        passed.append(score_search(clones, plans, with_file=False, target=0.75))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
