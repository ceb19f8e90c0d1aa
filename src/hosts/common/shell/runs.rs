//! Whether one run of a command makes the failure of an earlier one a thing of the past.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::gist::gist_steps;
use super::script::Step;
use crate::paths;
use crate::text::quote;

/// These start the program that matters, so `uv run pytest` and `pytest` are the same run.
const LAUNCHERS: &[&str] = &[
    "bash", "bun", "bundle", "exec", "npm", "pnpm", "poetry", "python", "python3", "run", "sh",
    "uv", "yarn", "-m",
];
/// Only these flags choose what is run. Others, such as `-q`, change how it is reported.
const CHOOSING_FLAGS: &[&str] = &[
    "-k",
    "-p",
    "-t",
    "-run",
    "--filter",
    "--grep",
    "--lib",
    "--package",
    "--project",
    "--test",
    "--testNamePattern",
    "--testPathPattern",
    "--testPathPatterns",
];
/// These leave something out, perhaps just what failed.
const EXCLUDING_FLAGS: &[&str] = &[
    "--ignore",
    "--deselect",
    "--exclude",
    "--skip",
    "--testPathIgnorePatterns",
];
/// A run is stored, so it is short.
const MAX_WORDS: usize = 12;
const MAX_WORD_BYTES: usize = 200;
const MAX_RUNS: usize = 6;

/// These say what they do only in their second argument, as in `gh pr edit`.
const GROUPING_PROGRAMS: &[&str] = &["aws", "az", "gcloud", "gh", "glab"];

/// One step of a script that matters, reduced to what it runs and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    words: Vec<String>,
    folder: PathBuf,
}

/// The runs of a script. `cwd` is the shell's folder, before the script or after it.
pub fn runs(script: &str, cwd: &Path) -> Vec<Run> {
    let steps = gist_steps(script).into_iter().take(MAX_RUNS);
    steps.map(|step| Run::of(&step, cwd)).collect()
}

impl Run {
    fn of(step: &Step, cwd: &Path) -> Self {
        let mut words = Vec::new();
        for word in &step.words {
            let name = word.split('=').next().unwrap_or_default();
            let is_launcher = words.is_empty() && LAUNCHERS.contains(&word.as_str());
            let is_option = word.starts_with('-')
                && !CHOOSING_FLAGS.contains(&name)
                && !EXCLUDING_FLAGS.contains(&name);
            let is_everything = [".", "./...", "run"].contains(&word.as_str());
            if !is_launcher && !is_option && !is_everything && words.len() < MAX_WORDS {
                let word = word.trim_start_matches("./").trim_end_matches("/...");
                words.push(quote::excerpt(word, MAX_WORD_BYTES));
            }
        }
        // Some hosts report the folder in which the script has left the shell.
        let folder = if cwd.ends_with(&step.folder) {
            cwd.to_owned()
        } else {
            paths::clean(&cwd.join(&step.folder))
        };
        Self { words, folder }
    }

    /// Whether this run does all that `other` does, as running all tests does for one of them.
    pub fn covers(&self, other: &Self) -> bool {
        if self.words.is_empty() || !other.folder.starts_with(&self.folder) {
            return self == other;
        }
        let (choice, command) = other.without_leading_choice();
        let (own_choice, own_command) = self.without_leading_choice();
        (own_choice.is_empty() || own_choice == choice)
            && own_command.len() <= command.len()
            && own_command.iter().zip(command).all(is_same_or_within)
    }

    /// Splits `--filter web` off `--filter web test`.
    fn without_leading_choice(&self) -> (&[String], &[String]) {
        let length = match self.words.first() {
            Some(flag) if flag.starts_with('-') && flag.contains('=') => 1,
            Some(flag) if flag.starts_with('-') => self.words.len().min(2),
            _ => 0,
        };
        self.words.split_at(length)
    }

    /// Whether both run the same program on the same first argument, as two `git push` do.
    pub fn is_like(&self, other: &Self) -> bool {
        let program = self.words.first().map_or("", String::as_str);
        let count = if GROUPING_PROGRAMS.contains(&program) {
            3
        } else {
            2
        };
        self.words
            .iter()
            .take(count)
            .eq(other.words.iter().take(count))
    }

    /// Whether this run picks a file or a test that `text` names.
    pub fn picks_something_in(&self, text: &str) -> bool {
        /// A shorter word is in too many texts.
        const MIN_NAME_BYTES: usize = 6;
        let excludes = self
            .words
            .iter()
            .any(|word| EXCLUDING_FLAGS.iter().any(|flag| word.starts_with(flag)));
        if excludes {
            return false;
        }
        let arguments = self.words.iter().skip(1);
        let mut names = arguments.map(|word| paths::file_name(word));
        names.any(|name| name.len() >= MIN_NAME_BYTES && text.contains(name))
    }
}

/// Whether the second word is the first, or a file or a test within it.
fn is_same_or_within((outer, inner): (&String, &String)) -> bool {
    let rest = inner.strip_prefix(outer.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || rest.starts_with("::"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(later: &str, earlier: &str) -> bool {
        let cwd = Path::new("/repo");
        runs(later, cwd)[0].covers(&runs(earlier, cwd)[0])
    }

    #[test]
    fn a_run_covers_what_it_includes_however_it_is_spelled() {
        for (later, earlier) in [
            ("pytest", "python -m pytest -x tests/a.py::b | tail -15"),
            ("uv run pytest -q tests/", "pytest tests/a.py"),
            ("npm test", "cd web && npm run test -- a.test.ts 2>&1"),
            ("pnpm build", "pnpm --filter web build"),
            ("go test ./...", "go test -v -run TestA ./api/..."),
            ("cargo test --offline", "cargo test --lib wake"),
        ] {
            assert!(covers(later, earlier), "{later} after {earlier}");
        }
    }

    #[test]
    fn a_run_does_not_cover_more_or_other_work() {
        for (later, earlier) in [
            ("pytest tests/a.py", "pytest"),
            ("pytest tests/a", "pytest tests/ab"),
            ("cd api && npm test", "cd web && npm test"),
            ("pnpm --filter api build", "pnpm --filter web build"),
            ("npm test", "npm run test:e2e"),
            ("cargo test --lib", "cargo test"),
            ("cargo build", "cargo test"),
            ("pytest --ignore tests/a.py", "pytest"),
        ] {
            assert!(!covers(later, earlier), "{later} after {earlier}");
        }
    }
}
