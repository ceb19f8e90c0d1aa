"""Real agent sessions, from a repository that commits its transcripts with the Entire CLI.

The branch `entire/checkpoints/v1` has `XX/ID/N/full.jsonl` for each commit whose trailer is
`Entire-Checkpoint: XXID`, and beside it a `metadata.json` that names the session.
"""

import json
import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BRANCH = "entire/checkpoints/v1"
TRANSCRIPT_PATH = re.compile(r"(\w\w)/(\w+)/\d+/full\.jsonl")
# Hosts and people keep worktrees in folders like these, below the top or beside it.
WORKTREE_PART = re.compile(r"/\.claude/worktrees/.*|/\.worktrees/.*")

Record = dict[str, Any]


@dataclass
class Session:
    id: str
    text: str
    checkpoints: set[str] = field(default_factory=set)

    def records(self) -> Iterator[Record]:
        for line in self.text.split("\n"):
            try:
                record = json.loads(line)
            except ValueError:
                continue
            if isinstance(record, dict):
                yield record

    def is_codex(self) -> bool:
        return '"session_meta"' in self.text[:200]

    def top(self) -> str | None:
        """The folder in which it began, which is taken for the top of its worktree."""
        match = re.search(r'"cwd": ?"([^"]+)"', self.text)
        if match is None:
            return None
        return WORKTREE_PART.sub("", match.group(1))


def git(repository: Path, *arguments: str) -> str:
    command = ["git", "-C", str(repository), *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")


class Blobs:
    """Reads a repository's objects through one git."""

    def __init__(self, repository: Path) -> None:
        command = ["git", "-C", str(repository), "cat-file", "--batch"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def read(self, name: str) -> str | None:
        assert self.process.stdin is not None and self.process.stdout is not None
        self.process.stdin.write(f"{name}\n".encode())
        self.process.stdin.flush()
        header = self.process.stdout.readline().split()
        if header[-1] == b"missing":
            return None
        return self.process.stdout.read(int(header[-1]) + 1)[:-1].decode(errors="replace")


def find_branch(repository: Path) -> str:
    refs = git(repository, "for-each-ref", "--format=%(refname)").split()
    for ref in refs:
        if ref.endswith(f"/{BRANCH}"):
            return ref
    raise SystemExit(f"{repository} has no branch {BRANCH}")


def load_sessions(repository: Path) -> list[Session]:
    """A session is saved once for each of its commits, so its longest copy is the whole of it."""
    branch = find_branch(repository)
    blobs = Blobs(repository)
    sessions: dict[str, Session] = {}
    for path in git(repository, "ls-tree", "-r", "--name-only", branch).splitlines():
        match = TRANSCRIPT_PATH.fullmatch(path)
        if match is None:
            continue
        text = blobs.read(f"{branch}:{path}")
        metadata = blobs.read(f"{branch}:{path.replace('full.jsonl', 'metadata.json')}")
        if not text or not metadata:
            continue
        session_id = json.loads(metadata)["session_id"]
        session = sessions.setdefault(session_id, Session(session_id, text))
        session.checkpoints.add(match.group(1) + match.group(2))
        if len(text) > len(session.text):
            session.text = text
    return list(sessions.values())


class Machine:
    """A home with the sessions' transcripts, and a clone in which they seem to have run."""

    def __init__(self, folder: Path, binary: Path, repository: Path) -> None:
        self.binary = binary.resolve()
        self.home = folder / "home"
        self.top = folder / "project"
        self.home.mkdir(parents=True)
        # A copy of a repository may lack its largest files, and then cannot be checked out.
        git(folder, "clone", "--shared", "--no-checkout", str(repository.resolve()), str(self.top))
        git(self.top, "fetch", "--quiet", "origin", "+refs/*:refs/remotes/all/*")

    def relocate(self, sessions: list[Session]) -> None:
        """Rewrites the paths in the transcripts to lead into the clone."""
        tops = Counter(top for session in sessions if (top := session.top()))
        for session in sessions:
            own_top = session.top()
            if own_top is None:
                continue
            # A session may begin in a subfolder of the place where others began.
            above = [top for top in tops if f"{own_top}/".startswith(f"{top}/")]
            old_top = max(above, key=lambda top: tops[top])
            pattern = re.escape(old_top) + r"(?![\w.-])"
            session.text = re.sub(pattern, str(self.top), session.text)

    def add_transcript(self, session: Session) -> Path:
        path = self.home / f".claude/projects/project/{session.id}.jsonl"
        if session.is_codex():
            path = self.home / f".codex/sessions/2026/01/01/rollout-{session.id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(session.text)
        return path

    def run(self, *arguments: str, stdin: str = "") -> str:
        environment = {"HOME": str(self.home), "PATH": os.environ["PATH"]}
        result = subprocess.run(
            [str(self.binary), *arguments],
            cwd=self.top,
            env=environment,
            input=stdin.encode(errors="replace"),
            capture_output=True,
            check=False,
        )
        if result.returncode != 0:
            raise SystemExit(f"ctxlog {' '.join(arguments)}: {result.stderr.decode()}")
        return result.stdout.decode()
