//! Small real repositories, written as shell scripts.

use serde_json::Value;

use crate::support::sandbox::Sandbox;

/// `w FILE LINE..` writes a file, `a` adds to one, and `c SUBJECT [BODY]` commits everything.
const PRELUDE: &str = r#"set -e
    a() { mkdir -p "$(dirname "$1")"; printf '%s\n' "${@:2}" >> "$1"; }
    w() { rm -f "$1"; a "$@"; }
    c() { git add -A; git commit -q --allow-empty -m "$1" ${2:+-m "$2"}; }
    on() { git checkout -q "$@"; }
    undo() { git revert --no-edit "$@" > /dev/null; }
    append() { a "$@"; }
    write() { w "$@"; }
    commit() { c "$@"; }
"#;

/// Three commits: a start, a cache that is tried, and its revert.
pub const REVERTED_CACHE: &str = r#"
    w src/config.py 'def load(path):' '    return parse(open(path).read())' '' 'def parse(text):' '    return text.split()'
    w README.md Hello; c Start
    sed -i '1i @functools.lru_cache(maxsize=None)' src/config.py; c 'Memoise the settings loader'
    git revert -n HEAD; c 'Revert "Memoise the settings loader"' "This reverts commit $(git rev-parse HEAD).

Edits to the file went unnoticed."
"#;

impl Sandbox {
    pub fn with_history(script: &str) -> Self {
        let sandbox = Self::new();
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox.script(script);
        sandbox
    }

    #[track_caller]
    pub fn script(&self, script: &str) -> String {
        self.shell(&format!("{PRELUDE}{script}")).success().stdout
    }

    pub fn id(&self, name: &str) -> String {
        self.git(&["rev-parse", name]).trim().to_owned()
    }

    /// The newest first.
    #[track_caller]
    pub fn events(&self) -> Vec<Value> {
        self.rows(&["history"])
    }
}
