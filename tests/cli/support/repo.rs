//! Small real repositories, written as shell scripts.

use serde_json::Value;

use crate::support::sandbox::{Finish, Sandbox};

/// The functions that scripts may call:
///
/// - `write FILE LINE..` replaces a file, and `append FILE LINE..` adds to one.
/// - `commit SUBJECT [BODY]` commits everything.
/// - `checkout` and `revert` are git's, but quiet.
const PRELUDE: &str = r#"set -e
    append() { mkdir -p "$(dirname "$1")"; printf '%s\n' "${@:2}" >> "$1"; }
    write() { rm -f "$1"; append "$@"; }
    commit() { git add -A; git commit -q --allow-empty -m "$1" ${2:+-m "$2"}; }
    checkout() { git checkout -q "$@"; }
    revert() { git revert --no-edit "$@" > /dev/null; }
"#;

/// Three commits: a start, a cache that is tried, and its revert.
pub const REVERTED_CACHE: &str = r#"
    write src/config.py 'def load(path):' '    return parse(open(path).read())' '' \
        'def parse(text):' '    return text.split()'
    write README.md Hello
    commit Start

    sed -i '1i @functools.lru_cache(maxsize=None)' src/config.py
    commit 'Memoise the settings loader'

    git revert -n HEAD
    commit 'Revert "Memoise the settings loader"' "This reverts commit $(git rev-parse HEAD).

Edits to the file went unnoticed."
"#;

impl Sandbox {
    /// A sandbox whose project is a new git repository, in which `script` has run.
    pub fn with_history(script: &str) -> Self {
        let sandbox = Self::new();
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox.script(script);
        sandbox
    }

    /// Runs a script that must succeed, with the functions of [`PRELUDE`], and returns its stdout.
    #[track_caller]
    pub fn script(&self, script: &str) -> String {
        self.shell(&format!("{PRELUDE}{script}")).success().stdout
    }

    /// Writes a shell script that can be run as a program.
    ///
    /// A child process writes it. If this one did, a child that another test is just starting could
    /// still have it open for writing, and running it would fail with "Text file busy".
    pub fn write_program(&self, path: &str, script: &str) {
        self.program("sh")
            .args([
                "-ec",
                r#"mkdir -p "$(dirname "$0")"; cat > "$0"; chmod +x "$0""#,
                path,
            ])
            .finish_with(format!("#!/bin/sh\n{script}\n"))
            .success();
    }

    pub fn commit_id(&self, name: &str) -> String {
        self.git(&["rev-parse", name]).trim().to_owned()
    }

    /// History's events, the newest first.
    #[track_caller]
    pub fn events(&self) -> Vec<Value> {
        self.rows(&["history"])
    }
}
